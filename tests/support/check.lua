-- Assertions for the tests written in Lua:
--
--   local check = require "support.check"
--   check.test("sizes are exact", function() check.equal(ts.bytes "1 KiB", 1024) end)
--   check.finish()

local check = {}
local run, failed = 0, 0

---@param value any
---@return string
local function show(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if math.type(value) == "float" then return ("%.17g"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = tostring(key) .. " = " .. show(item) end
  table.sort(parts)
  return "{ " .. table.concat(parts, ", ") .. " }"
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, item in pairs(a) do
    if not same(item, b[key]) then return false end
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  return true
end

---Tables are compared by their contents.
---@param got any
---@param want any
function check.equal(got, want)
  if not same(got, want) then error(("got %s, want %s"):format(show(got), show(want)), 2) end
end

---@param got number
---@param want number
---@param tolerance? number relative; 1e-9 unless given
function check.near(got, want, tolerance)
  local is_near = math.abs(got - want) <= (tolerance or 1e-9) * math.abs(want)
  if not is_near then error(("got %s, want about %s"):format(show(got), show(want)), 2) end
end

---Checks that `body` raises an error that contains each of the given pieces of plain text.
---@param body function
---@param ... string
---@return string message
function check.fails(body, ...)
  local succeeded, raised = pcall(body)
  if succeeded then error("no error was raised", 2) end
  local message = tostring(raised)
  for _, piece in ipairs { ... } do
    if not message:find(piece, 1, true) then error(("%s is not in %s"):format(show(piece), show(message)), 2) end
  end
  return message
end

---@param name string
---@param body function
function check.test(name, body)
  local passed, message = xpcall(body, debug.traceback)
  run, failed = run + 1, failed + (passed and 0 or 1)
  print((passed and "[       OK ] " or "[  FAILED  ] ") .. name)
  if not passed then print(message) end
end

---A test of a file in $TILESCOUT_SHARED. Without that folder it is skipped, unless $TILESCOUT_REQUIRE_SHARED is set.
---@param name string
---@param file string
---@param body fun(path: string)
function check.shared_test(name, file, body)
  local folder = os.getenv "TILESCOUT_SHARED" or ""
  if folder == "" and not os.getenv "TILESCOUT_REQUIRE_SHARED" then return print("[  SKIPPED ] " .. name) end
  check.test(name, function()
    assert(folder ~= "", "TILESCOUT_SHARED is not set")
    body(folder .. "/" .. file)
  end)
end

---Ends every test file. The runner looks for the line that it prints.
function check.finish()
  if failed > 0 or run == 0 then error(("%d of %d tests failed"):format(failed, run), 2) end
  print(("[  PASSED  ] %d test(s)."):format(run))
end

return check
