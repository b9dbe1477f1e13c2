-- Runs the scripts of scripts/validate as a user does, on rows in the form of Timeloop's data.

local ts = require "tilescout"
local validation = {}

---@param text string
---@return string path
local function write(text)
  local path = os.tmpname()
  assert(io.open(path, "wb")):write(text):close()
  return path
end

---Runs a script from another folder than the repository's.
---@param script string
---@param path string
---@param words? string
---@return { status: integer, out: string, err: string, rows: table[] } `rows` only after "rows=1"
function validation.run(script, path, words)
  local out, err = os.tmpname(), os.tmpname()
  local _, _, status = os.execute(([[root=$PWD file=$(realpath -m '%s'); cd / &&
    "$TILESCOUT" run "$root/scripts/validate/%s.lua" "file=$file" %s >'%s' 2>'%s']])
    :format(path, script, words or "", out, err))
  local result = { status = status, rows = (words or ""):find "rows=1" and ts.json.read_lines(out) }
  for key, name in pairs { out = out, err = err } do
    local file <close> = assert(io.open(name))
    result[key] = file:read "a"
    os.remove(name)
  end
  return result
end

---@param script string
---@param content string|table[] the file's text, or its rows
---@param words? string
---@return { status: integer, out: string, err: string, rows: table[] }
function validation.run_on(script, content, words)
  local lines = {}
  for i, row in ipairs(type(content) == "table" and content or {}) do lines[i] = ts.json.encode(row) .. "\n" end
  local path = write(type(content) == "string" and content or table.concat(lines))
  local result = validation.run(script, path, words)
  os.remove(path)
  result.err = result.err:gsub(path:gsub("%p", "%%%0"), "FILE")
  return result
end

---@param text string words apart by spaces
---@return string[]
function validation.words(text)
  local list = ts.json.list()
  for word in text:gmatch "%S+" do table.insert(list, word) end
  return list
end

---@param dims table<string, integer>
---@param input string its axes, apart by spaces
---@param weight string
---@param output string
---@return table
function validation.einsum(dims, input, weight, output)
  return { dims = dims, output = "O", tensors = {
    { name = "I", index = validation.words(input) }, { name = "W", index = validation.words(weight) },
    { name = "O", index = validation.words(output) },
  } }
end

---One of a product, a batched product, a convolution and a depthwise one, with sizes from a list.
---@param sizes integer[]
---@return table
function validation.random_einsum(sizes)
  local rows = ("%d*P+%d*R"):format(math.random(3) // 3 + 1, math.random(3) // 3 + 1)
  local columns = ("%d*Q+S"):format(math.random(2))
  local input, weight, output = table.unpack(({
    { "M K", "K N", "M N" }, { "B M K", "B K N", "B M N" },
    { "N C " .. rows .. " " .. columns, "K C R S", "N K P Q" }, { "C " .. rows .. " " .. columns, "C R S", "C P Q" },
    { "C " .. rows, "K C R", "K P" },
  })[math.random(5)])
  local dims = {}
  for dim in (input .. weight):gmatch "%u" do dims[dim] = sizes[math.random(#sizes)] end
  local einsum = validation.einsum(dims, input, weight, output)
  table.insert(einsum.tensors, table.remove(einsum.tensors, math.random(3)))
  return einsum
end

return validation
