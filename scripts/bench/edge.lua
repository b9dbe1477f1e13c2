-- The small chip of docs/chips.md: a 4 x 4 mesh of cores with 256 KiB each, under 2 MiB and 34 GB/s.

local ts = require "tilescout"

return ts.chip {
  name = "edge", clock = "1.2 GHz", process = "7nm",
  ts.memory { name = "dram", kind = "lpddr5", size = "16 GiB", bandwidth = "34 GB/s" },
  ts.memory { name = "l2", size = "2 MiB", bandwidth = "512 B/cycle" },
  ts.fanout { name = "noc", count = { 4, 4 }, topology = "mesh", link = "32 B/cycle", multicast = true },
  ts.memory { name = "l1", size = "256 KiB", banks = 16, bandwidth = "128 B/cycle" },
  ts.matrix { name = "mxu", shape = { m = 1, n = 32, k = 32 }, rate = { int8 = 1, bf16 = 0.5 } },
  ts.vector { name = "vpu", lanes = 64 },
}
