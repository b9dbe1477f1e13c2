-- ts.explore as a script sees it.

local ts = require "tilescout"
local check = require "support.check"
local small = require "support.small_space"

local layer = small.matmul("layer", 127, 131, 137)

---Explores a grid of the small space with one workload, in a database of its own.
---@param changes table
---@return ts.FrontDesign[]
local function explore(changes)
  local fields = small.experiment { workloads = layer, strategy = "grid", db = os.tmpname() }
  for key, value in pairs(changes) do fields[key] = value end
  local succeeded, result = pcall(ts.explore, fields)
  os.remove(fields.db)
  if not succeeded then error(result, 0) end
  return result
end

---The values that a parameter takes, as the chip function sees them.
---@param values any
---@return any[]
local function values_of(values)
  local seen = {}
  local front = explore {
    space = { x = values },
    chip = function(p) return p.x ~= nil and small.chip {} end,
    minimize = "area",
  }
  for i, design in ipairs(front) do seen[i] = design.params.x end
  return seen
end

---@param front ts.FrontDesign[]
---@return ts.FrontDesign[]
local function without_numbers(front)
  for _, design in ipairs(front) do design.design = nil end
  return front
end

check.test("ranges, powers of two and lists give values in base units", function()
  check.equal(values_of(ts.range(-1, 6, 3)), { -1, 2, 5 })
  check.equal(values_of(ts.range("1 GB/s", "2 GB/s", "1 GB/s")), { 1000000000, 2000000000 })
  check.equal(values_of(ts.range("8 B/cycle", "16 B/cycle", "8 B/cycle")), { "8 B/cycle", "16 B/cycle" })
  check.equal(values_of(ts.pow2("1 KiB", "5 KiB")), { 1024, 2048, 4096 })
  check.equal(values_of(ts.pow2(3, 12)), { 3, 6, 12 })
  check.equal(values_of { "5 GiB", "32 B/cycle", "7nm", 1.5, false, { k = "1 KiB" }, { 2, 4 } },
    { 5368709120, "32 B/cycle", "7nm", 1.5, false, { k = 1024 }, { 2, 4 } })
  check.equal(math.type(values_of { 2 ^ 4 }[1]), "integer")
end)

check.test("a bad range is refused", function()
  check.fails(function() ts.range(8, 1) end, "test_explore.lua:", "the high end is 1")
  check.fails(function() ts.range(1, 8, 0) end, "the step is 0")
  check.fails(function() ts.range(1, 2.5) end, "whole number")
  check.fails(function() ts.range("1 MiB", "4 MiB") end, "the step is missing")
  check.fails(function() ts.range("1 MiB", "4 GHz", "1 MiB") end, "same kind of unit")
  check.fails(function() ts.range(math.mininteger, math.maxinteger) end, "more than 1,000,000,000 values")
  check.fails(function() ts.pow2(0, 8) end, "above 0")
  check.fails(function() ts.pow2(10, 100) end, "no power of two")
  check.equal(#ts.pow2(1, math.maxinteger), 63)
end)

check.test("a mistake in an experiment is named", function()
  local cycle = {}
  cycle[1] = cycle
  local huge = {}
  for i = 1, 20 do huge["p" .. i] = ts.range(1, 10) end
  for _, row in ipairs {
    { { budjet = 3 }, "did you mean 'budget'?" },
    { { budget = 0 }, "'budget' is 0" },
    { { space = { rows = {} } }, "'rows' is an empty list" },
    { { space = { rows = 16 } }, "'rows' is 16" },
    { { space = { rows = { 16, 2 ^ 4 } } }, "value 2 repeats value 1" },
    { { space = { rows = { 0 / 0 } } }, "'rows': value 1 is nan" },
    { { space = { rows = { cycle } } }, "four deep" },
    { { space = { gbuf = { "1 MiB", "1 GHz" } } }, "value 2 is a" },
    { { space = { rows = { 8 }, colums = { 8 } } }, "read the parameter 'colums'; did you mean 'columns'?" },
    { { space = { x = { 1 } }, chip = small.chip {}, where = function(p) return p.x end }, "the parameter 'x'" },
    { { space = huge }, "about 1e+20 chips" },
    { { space = { rows = ts.range(1, 1000000), columns = ts.range(1, 1000000) } }, "about 1e+12 chips" },
    { { baseline = { rows = 8 } }, "'columns' is missing" },
    { { minimize = { "latancy" } }, "did you mean 'latency'?" },
    { { minimize = {} }, "no objective" },
    { { maximize = "area" }, "'area' is given twice" },
    { { minimize = { cost = function() end } }, "the objective 'cost' is missing" },
    { { limits = { area = "5 ms" } }, "'area'" },
    { { chip = layer }, "must be a chip" },
    { { workloads = { small.chip {} } }, "workload 1 is a chip" },
    { { workloads = { { layer, weight = 0 } } }, "'weight' is 0" },
    { { where = function(p) return p.absent + 1 end }, "(with columns = 8, gbuf = 65536, rows = 8)" },
  } do
    check.fails(function() explore(row[1]) end, "test_explore.lua:", row[2])
  end
end)

check.test("a parameter may be read for only one value of another", function()
  local front = explore {
    space = { kind = ts.range(1, 40), rows = { 8, 16 } },
    chip = function(p) return small.chip { rows = p.kind == 23 and p.rows or 4 } end,
    budget = 1,
  }
  check.equal(front[1].params, { kind = 1, rows = 8 })
end)

check.test("pruning leaves the front of a full grid as it was", function()
  for _, goals in ipairs {
    { minimize = { "latency", "energy", "area" } },
    { minimize = { "latency", "area" }, limits = { area = small.chip { rows = 32, columns = 32 }.area_mm2 } },
    { minimize = "edp", maximize = "area" },
    { minimize = "area", maximize = "latency" },
    { minimize = { "power", "area" } },
  } do
    goals.window = 2
    local whole = without_numbers(explore(goals))
    goals.prune = true
    assert(#whole > 0)
    check.equal(without_numbers(explore(goals)), whole)
  end
end)

check.test("workloads add by weight", function()
  local other = small.matmul("other", 64, 64, 64)
  local function latency(workloads)
    return explore { space = { rows = { 16 } }, workloads = workloads, minimize = "latency" }[1].objectives.latency
  end
  check.near(latency { { layer, weight = 0.25 }, other }, 0.25 * latency(layer) + latency { other })
end)

check.test("workloads may depend on parameters, and are built once for each of their values", function()
  local built = 0
  local front = explore {
    space = { batch = { 1, 2, 3 }, rows = { 8, 16 } },
    workloads = function(p)
      built = built + 1
      return small.matmul("batched", 32 * p.batch, 16, 16)
    end,
    minimize = "area",
    maximize = { macs = function(m) return m.macs end },
  }
  check.equal(built, 3)
  check.equal(front[1].params, { batch = 3, rows = 8 })
  check.equal(front[#front].objectives.macs, 96 * 16 * 16)
end)

check.test("the baseline is evaluated once, in the space or outside it", function()
  local function front_with(rows)
    local found = {}
    for i, design in ipairs(explore {
      space = { rows = ts.range(8, 24, 8) },
      baseline = { rows = rows },
      where = function(p) return p.rows > 8 end,
      minimize = "dram_bytes",
      workloads = small.matmul("tiny", 8, 8, 8),
    }) do
      found[i] = design.params.rows .. (design.is_baseline and "*" or "")
    end
    return found
  end
  check.equal(front_with(24), { "24*", "16" })
  check.equal(front_with(8), { "8*", "16", "24" })
  check.equal(front_with(12), { "12*", "16", "24" })
end)

check.finish()
