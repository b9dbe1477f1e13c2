-- scripts/validate/counts.lua, against Timeloop's data and against its rules.

local ts = require "tilescout"
local check = require "support.check"
local timeloop = require "support.timeloop"
local validation = require "support.validation"
local words = validation.words

local function keeps_of(row)
  local keeps = {}
  for i, level in ipairs(row.levels) do keeps[i] = level.keeps end
  return keeps
end

---A window of three words slides over six, and two multipliers share each of them.
local function sliding_case()
  return {
    id = "slide", tags = words "temporal_overlap",
    einsum = validation.einsum({ K = 2, P = 4, R = 3 }, "P+R", "K R", "K P"),
    levels = {
      { name = "Far", fanout = 1, keeps = words "I W O", multicast = true, reduction = true },
      { name = "Near", fanout = 2, keeps = words "I O", multicast = true, reduction = false },
    },
    nest = {
      { level = "Far", temporal = { { "P", 4 } }, spatial = ts.json.list() },
      { level = "Near", temporal = { { "R", 3 } }, spatial = { { "K", 2 } } },
    },
    expected = { macs = 24, levels = {
      Far = {
        I = { tile = 6, reads = 6, fills = 0, updates = 0 }, W = { tile = 6, reads = 24, fills = 0, updates = 0 },
        O = { tile = 8, reads = 0, fills = 0, updates = 8 },
      },
      Near = {
        I = { tile = 3, reads = 12, fills = 6, updates = 0 }, O = { tile = 2, reads = 16, fills = 0, updates = 24 },
      },
    } },
  }
end

local function random_case()
  local row = { einsum = validation.random_einsum { 1, 2, 3, 4, 6, 12 }, levels = {}, nest = {} }
  local left, dims, depth = {}, {}, math.random(4)
  for dim, size in pairs(row.einsum.dims) do left[dim], dims[#dims + 1] = size, dim end
  table.sort(dims)
  local function draw(odds, takes_all)
    local loops, copies = ts.json.list(), 1
    for _, dim in ipairs(dims) do
      local bound = takes_all and left[dim] or math.random(odds) == 1 and math.random(2, 3) or 1
      if left[dim] % bound == 0 then
        table.insert(loops, math.random(#loops + 1), { dim, bound })
        left[dim], copies = left[dim] // bound, copies * bound
      end
    end
    return loops, copies
  end
  for i = 1, depth do
    local spatial, copies = draw(4)
    local keeps = i == 1 and "I W O" or ("I W O"):gsub("%u", function() return math.random(3) == 1 and "" end)
    row.nest[i] = { level = "L" .. i, spatial = spatial, temporal = (draw(1, i == depth)) }
    row.levels[i] = { name = "L" .. i, fanout = copies + math.random(0, 1), keeps = words(keeps),
      multicast = math.random(4) > 1, reduction = math.random(4) > 1 }
  end
  return row
end

check.test("a row needs no truth, and gets one line", function()
  local row = sliding_case()
  local expected = row.expected
  check.equal(timeloop.counts(row, row.nest, keeps_of(row)), expected)
  row.expected, row.tags, row.id = nil, nil, nil
  local result = validation.run_on("counts", { row, row }, "rows=1")
  check.equal({ result.status, result.err, result.rows }, { 0, "", { { counts = expected }, { counts = expected } } })
end)

check.test("only the counts of an input may differ, and only under a tag that says why", function()
  for _, case in ipairs {
    { "I", 6, "", 0, "1 of 1 cases equal" }, { "I", 7, "holes", 0, "Near I fills: 6, Timeloop 7" },
    { "I", 7, "bypass", 1, "slide (UNEXPECTED)" }, { "O", 7, "holes", 1, "Near O fills: 0, Timeloop 7" },
  } do
    local row = sliding_case()
    row.expected.levels.Near[case[1]].fills, row.tags = case[2], words(case[3])
    local result = validation.run_on("counts", { row })
    check.equal(result.status, case[4])
    assert(result.out:find(case[5], 1, true), result.out)
  end
end)

check.test("a byte order mark, CRLF and blank lines change nothing", function()
  local line = ts.json.encode(sliding_case())
  local result = validation.run_on("counts", "\xef\xbb\xbf" .. line .. "\r\n \r\n\r\n" .. line, "rows=1")
  check.equal(result.rows, { { counts = sliding_case().expected }, { counts = sliding_case().expected } })
end)

check.test("a bad line is named with its cause", function()
  local function refused(text, message, arguments)
    local result = validation.run_on("counts", text, arguments)
    check.equal({ result.status, result.out }, { 1, "" })
    assert(result.err:find(message, 1, true), result.err)
  end
  local good = ts.json.encode(sliding_case()) .. "\n\n"
  for message, damage in pairs {
    ["levels[1].multicast is missing"] = function(row) row.levels[2].multicast = nil end,
    ["levels[1].keeps: there is no tensor 'X'"] = function(row) row.levels[2].keeps = words "X" end,
    ["levels[1].instances must be 1"] = function(row) row.levels[2].instances = 2 end,
    ["einsum.dims.K is 2.5; it must be a positive integer"] = function(row) row.einsum.dims.K = 2.5 end,
    ["nest: the bounds of P multiply to 4, and its size is 8"] = function(row) row.einsum.dims.P = 8 end,
    ["nest[1].spatial needs 2 children, and the fanout is 1"] = function(row) row.levels[2].fanout = 1 end,
    ["tensor 'I': in 'P-R', 'P-R' is not a dimension"] = function(row) row.einsum.tensors[1].index = { "P-R" } end,
    ["the einsum is no product or convolution"] = function(row) row.einsum.tensors[1].index = { "P+K", "R" } end,
    ["expected is missing"] = function(row) row.expected = nil end,
  } do
    local row = sliding_case()
    damage(row)
    refused(good .. ts.json.encode(row), "FILE:3: " .. message)
  end
  refused(good .. good:sub(1, 40), "FILE:3: not one whole JSON value")
  refused(good .. "null", "FILE:3: the row is null; it must be an object")
  refused("\n", "FILE: there are no rows")
  refused(good, "there is no argument 'row'", "row=1")
end)

check.test("seeded cases follow Timeloop's rules, but for discarded overlaps and diagonal multicast", function()
  math.randomseed(3)
  local cases, whole = {}, 0
  for i = 1, 600 do cases[i] = random_case() end
  local result = validation.run_on("counts", cases, "rows=1")
  check.equal({ result.err, #result.rows }, { "", #cases })
  for i, row in ipairs(cases) do
    local expected, peculiar = timeloop.counts(row, row.nest, keeps_of(row))
    local counts = result.rows[i].counts
    for name, level in pairs(peculiar.I and expected.levels or {}) do
      if level.I then level.I.reads, level.I.fills = counts.levels[name].I.reads, counts.levels[name].I.fills end
    end
    whole = whole + (peculiar.I and 0 or 1)
    check.equal({ i, counts }, { i, expected })
  end
  assert(whole > #cases * 0.7, whole)
end)

check.shared_test("the counts equal Timeloop's, but where the docs say why", "timeloop/counts.jsonl", function(path)
  local cases, result = ts.json.read_lines(path), validation.run("counts", path, "rows=1")
  check.equal({ result.err, #result.rows }, { "", #cases })
  for i, row in ipairs(cases) do
    local by_the_rules, peculiar = timeloop.counts(row, row.nest, keeps_of(row))
    check.equal(by_the_rules, row.expected)
    if not peculiar.I then check.equal({ row.id, result.rows[i].counts }, { row.id, row.expected }) end
  end
  local summary = validation.run("counts", path)
  assert(summary.status == 0, summary.out)
end)

check.finish()
