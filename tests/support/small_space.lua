-- A space of 48 small chips and a workload of three awkward layers, for the tests of experiments.

local ts = require "tilescout"
local small = {}

---An array of multipliers under one buffer.
---@param p { rows: integer?, columns: integer?, gbuf: ts.Quantity?, clock: ts.Quantity?, dram: ts.Quantity? }
---@return ts.Chip
function small.chip(p)
  return ts.chip {
    name = "small", clock = p.clock or "1 GHz",
    ts.memory { name = "dram", kind = "lpddr5", size = p.dram or "1 GiB", bandwidth = "16 B/cycle" },
    ts.memory { name = "gbuf", size = p.gbuf or "256 KiB", bandwidth = "256 B/cycle" },
    ts.matrix { name = "array", shape = { m = p.rows or 16, n = p.columns or 16, k = 1 } },
    ts.vector { name = "vpu", lanes = 16 },
  }
end

---@param name string of the graph and of its one op
---@param m integer
---@param n integer
---@param k integer
---@return ts.Graph
function small.matmul(name, m, n, k)
  return ts.graph(name, function(g)
    return g:matmul(g:input("a", { m, k }, "int8"), g:weight("b", { k, n }, "int8"), { name = name })
  end)
end

---@param name string
---@param input integer[]
---@param weight integer[]
---@param options table
---@return ts.Graph
local function conv(name, input, weight, options)
  return ts.graph(name, function(g)
    return g:conv(g:input("x", input, "int8"), g:weight("w", weight, "int8"), options)
  end)
end

---The fields of an experiment on the space, with `changes` in place of those of the same names.
---@param changes? table
---@return ts.Experiment
function small.experiment(changes)
  local fields = {
    name = "small",
    space = { rows = ts.pow2(8, 64), columns = ts.pow2(8, 64), gbuf = ts.pow2("64 KiB", "256 KiB") },
    chip = small.chip,
    workloads = {
      small.matmul("primes", 127, 131, 137),
      conv("grouped", { 1, 12, 10, 14 }, { 18, 4, 3, 5 }, { groups = 3 }),
      conv("depthwise", { 1, 16, 15, 15 }, { 32, 1, 3, 3 }, { groups = 16, stride = 2, pad = 1 }),
    },
    minimize = { "latency", "energy", "area" },
    effort = "quick",
    prune = false,
  }
  for key, value in pairs(changes or {}) do fields[key] = value end
  return fields
end

return small
