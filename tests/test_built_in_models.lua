local ts = require "tilescout"
local check = require "support.check"
local schedules = require "support.schedules"
local deformable = require "models.parts.deformable"
local layers = require "models.parts.layers"

-- Parameters and MACs of the PyTorch modules, from torchvision and transformers.
local published = {
  resnet18 = { 11689512, 1814073344 },
  resnet50 = { 25557032, 4089184256 },
  mobilenetv2 = { 3504872, 300774272 },
  vit_b16 = { 86567656, 17563828224 },
  bert_base = { 109482240, 11174215680 },
}

---The cells of each row of the manual's tables that matches.
---@param pattern string
---@return string[][]
local function documented(pattern)
  local rows = {}
  for line in io.lines "docs/built-in-models.md" do
    if line:find(pattern) then
      local cells = {}
      for cell in line:gsub("[`,]", ""):gmatch "| ([^|]*) " do cells[#cells + 1] = cell end
      rows[#rows + 1] = cells
    end
  end
  return rows
end

check.test("models have the published counts, and their work grows with the batch", function()
  for name, counts in pairs(published) do
    local one, three = ts.load(name), ts.load(name, { batch = 3 })
    check.equal({ name, one.params, one.macs }, { name, counts[1], counts[2] })
    check.equal({ name, three.params, three.macs }, { name, counts[1], 3 * counts[2] })
  end
  check.equal(ts.load("uniad", { batch = 2 }).macs, 2 * ts.load("uniad").macs)
end)

check.test("bert_base takes as many tokens as it has positions", function()
  local tokens, width = 512, 768
  check.equal(ts.load("bert_base", { tokens = tokens }).macs,
    12 * tokens * width * (12 * width + 2 * tokens) + width * width)
  check.fails(function() ts.load("bert_base", { tokens = 513 }) end, "1 to 512 tokens")
end)

check.test("deformable attention has the MACs of transformers' module, and gathers four taps a sample", function()
  local graph = ts.graph("deformable", function(g)
    local maps = {}
    for level = 1, 4 do maps[level] = g:input("map" .. level, { 1, 256, 128 >> level, 160 >> level }) end
    local found = deformable(g, "a", g:input("queries", { 1, 300, 256 }), g:input("places", { 1, 300, 2 }), maps, 8, 4)
    return layers.linear(g, "out", found, 256)
  end)
  local gathered = 0
  for _, op in ipairs(graph.ops) do
    if op.kind == "gather" then gathered = gathered + graph.tensors[op.output].elements * op.dims.t end
  end
  check.equal(graph.macs, 494796800)
  check.equal(gathered, 300 * 256 * 4 * 4 * 4)
end)

check.test("grid_sample gives a value for each place of the grid", function()
  local function sample(grid, mode)
    return ts.graph("sample", function(g)
      return g:grid_sample(g:input("x", { 2, 3, 8, 9 }), g:input("grid", grid), { name = "y", mode = mode })
    end)
  end
  check.equal(sample({ 2, 5, 7, 2 }, "nearest").outputs, { y = { 2, 3, 5, 7 } })
  check.fails(function() sample { 2, 5, 7, 3 } end, "g:grid_sample 'y'", "does not fit")
end)

check.test("each model of the manual has the counts that it gives, and schedules on the M100", function()
  local rows = documented "^| `[%w_]+` |"
  assert(#rows >= 6)
  for _, row in ipairs(rows) do
    local graph = ts.load(row[1], { dtype = "int8" })
    check.equal({ row[1], graph.params, graph.macs }, { row[1], tonumber(row[3]), tonumber(row[4]) })
    schedules.tune(graph, ts.chips.m100(), { effort = "quick" })
  end
end)

check.test("the manual's modules of uniad are true, and are the whole of it", function()
  local graph = ts.load "uniad"
  local all_params, all_macs = 0, 0
  for _, row in ipairs(documented "| `%a+%.` |") do
    local prefix, params, macs = row[2], 0, 0
    for name, tensor in pairs(graph.tensors) do
      if tensor.role == "weight" and name:sub(1, #prefix) == prefix then params = params + tensor.elements end
    end
    for _, op in ipairs(graph.ops) do
      if op.name:sub(1, #prefix) == prefix then macs = macs + op.macs end
    end
    check.equal({ prefix, ("%.1f"):format(params / 1e6), ("%.1f"):format(2 * macs / 1e9) }, { prefix, row[3], row[5] })
    all_params, all_macs = all_params + params, all_macs + macs
    if prefix == "image." then
      check.near(params / 1e6, 30, 0.1)
      check.near(2 * macs / 1e9, 2381.6, 0.1)
    end
  end
  check.equal({ all_params, all_macs }, { graph.params, graph.macs })
end)

check.finish()
