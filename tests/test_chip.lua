local ts = require "tilescout"
local check = require "support.check"

---@param fields table
---@param changes? table
---@return any
local function with(fields, changes)
  for key, value in pairs(changes or {}) do fields[key] = value end
  return fields
end

---A mesh of cores under an L2, with any field of any part changed: edge { l1 = { banks = 4 } }.
---@param c? table
local function edge(c)
  c = c or {}
  return ts.chip(with({
    name = "edge", clock = "1.2 GHz", process = "7nm", execution = "overlapped",
    ts.memory(with({ name = "dram", kind = "lpddr5", size = "16 GiB", bandwidth = 34e9 }, c.dram)),
    ts.memory(with({ name = "l2", size = 2 << 20, bandwidth = "512 B/cycle" }, c.l2)),
    ts.fanout(with({ name = "noc", count = { 4, 4 }, topology = "mesh", link = "32 B/cycle" }, c.noc)),
    ts.memory(with({ name = "l1", size = "256 KiB", banks = 16, bandwidth = "128 B/cycle" }, c.l1)),
    ts.matrix(with({ name = "mxu", shape = { m = 1, n = 32, k = 32 }, rate = { int8 = 1, bf16 = 0.5 } }, c.mxu)),
    ts.vector(with({ name = "vpu", lanes = 64 }, c.vpu)),
  }, c.chip))
end

local function macs(engine, format)
  local mode = engine.formats[format]
  return mode.blocks_per_cycle * mode.m * mode.n * mode.k
end

check.test("units resolve to bytes and cycles", function()
  local chip = edge { l1 = { latency = "10 ns", setup = "7 cycles", size = "5 GiB" } }
  local dram, noc, l1 = chip.levels[1], chip.levels[3], chip.levels[4]
  check.near(dram.bytes_per_cycle, 34 / 1.2 * 0.8)
  check.near(l1.latency_cycles, 12)
  check.equal({ l1.size_bytes, math.type(l1.size_bytes), l1.setup_cycles }, { 5368709120, "integer", 7 })
  check.equal({ dram.dram, l1.dram }, { true, false })
  check.equal({ noc.instances, l1.instances, chip.engines[2].instances }, { 1, 16, 16 })
  check.equal({ noc.networks[1].name, noc.networks[1].entry_bytes_per_cycle }, { "noc", 128 })
  check.equal({ macs(chip.engines[1], "int8"), macs(chip.engines[1], "bf16") }, { 1024, 512 })
end)

check.test("whole floats give the same chip as integers", function()
  local function chip(n) return edge { mxu = { shape = { n = n, k = 16 } }, vpu = { lanes = ts.assumed(n) } } end
  check.equal({ chip(2 ^ 4) == chip(16), chip(32 / 2) == chip(16), chip(17) == chip(16) }, { true, true, false })
end)

check.test("figures that a script gives are used as they are", function()
  local chip = edge {
    dram = { efficiency = 0.5, bandwidth = "16 B/cycle", energy = "2 pJ/bit", area = 3, static_power = "1 W" },
    l2 = { bandwidth = "10 B/cycle", write_bandwidth = "4 B/cycle", area = 2, static_power = 0, holds = "weight" },
    noc = { energy = "1 pJ/B", hop_latency = "3 cycles", area = 1, static_power = 0 },
    l1 = { read_energy = "1 pJ/B", write_energy = "3 pJ/B", area = "0.5 mm2", static_power = "10 mW", dma_engines = 5 },
    mxu = { shape = { n = 8, k = 8, bf16 = { k = 2 } }, energy = { int8 = "0.25 pJ" }, area = 0.25, static_power = 0,
      startup = 0, accumulator_rows = 4, accumulator_bits = 24, fold = false },
    vpu = { runs = { "map", "scan" }, energy = "1 pJ", area = 0, static_power = 0, rate = { fp16 = 2 } },
  }
  local dram, l2, noc, l1 = table.unpack(chip.levels)
  local mxu, vpu = table.unpack(chip.engines)
  check.equal({ dram.bytes_per_cycle, dram.read_j_per_byte, dram.write_j_per_byte }, { 8, 16e-12, 16e-12 })
  check.equal({ l2.read_bytes_per_cycle, l2.write_bytes_per_cycle, l2.holds }, { 10, 4, { "weight" } })
  check.equal({ noc.networks[1].j_per_byte_hop, noc.networks[1].hop_cycles }, { 1e-12, 3 })
  check.equal({ l1.read_j_per_byte, l1.write_j_per_byte, l1.dma_engines }, { 1e-12, 3e-12, 5 })
  check.equal({ mxu.formats.int8.j_per_op, mxu.formats.int8.k, mxu.formats.bf16.k }, { 0.25e-12, 8, 2 })
  check.equal({ mxu.startup_cycles, mxu.accumulator_rows, mxu.accumulator_bits, mxu.fold }, { 0, 4, 24, false })
  check.equal(vpu.runs, { "map", "scan" })
  check.equal(vpu.formats, { fp16 = { blocks_per_cycle = 2, m = 1, n = 64, k = 1, j_per_op = 1e-12 } })
  check.near(chip.area_mm2, 3 + 2 + 1 + 16 * 0.75)
  check.near(chip.static_w, 1.16)
end)

check.test("prices follow the published figures", function()
  local function read_pj(size, process)
    return edge { l1 = { size = size }, chip = { process = process } }.levels[4].read_j_per_byte * 1e12
  end
  check.near(read_pj("8 KiB"), 0.94)
  check.near(read_pj("32 KiB"), 1.06)
  check.near(read_pj("1 MiB"), 1.75)
  check.near(read_pj("1 MiB", "45nm"), 12.5)
  check.near(read_pj("16 KiB", "45nm"), math.sqrt(1.25 * 2.5))
  check.near(edge { dram = { kind = "hbm2" } }.levels[1].read_j_per_byte, 8 * 3.97e-12)
  -- A bare multiply-add times 1.5, and 4 bytes read and written in a 256-byte column for every 32 of them.
  check.near(edge().engines[1].formats.int8.j_per_op * 1e12, 0.1 * 1.5 + 8 * 0.94 * math.sqrt(256 / 8192) / 32)
end)

check.test("nothing is free: area and static power rise with each parameter", function()
  local sweeps = {
    dram_bandwidth = function(x) return { dram = { bandwidth = x * 1e9 } } end,
    sram_size = function(x) return { l1 = { size = x * 1024 } } end,
    sram_bandwidth = function(x) return { l1 = { bandwidth = x .. " B/cycle" } } end,
    banks = function(x) return { l1 = { banks = x } } end,
    dma_engines = function(x) return { l2 = { dma_engines = x } } end,
    link = function(x) return { noc = { link = x .. " B/cycle" } } end,
    columns = function(x) return { noc = { count = { x, 4 } } } end,
    block = function(x) return { mxu = { shape = { n = x, k = 8 } } } end,
    rate = function(x) return { mxu = { rate = { int8 = x, bf16 = 8 } } } end,
    accumulators = function(x) return { mxu = { accumulator_rows = x } } end,
    lanes = function(x) return { vpu = { lanes = x } } end,
  }
  for name, sweep in pairs(sweeps) do
    for power = 0, 13 do
      local less, more = edge(sweep(1 << power)), edge(sweep(2 << power))
      check.equal({ name, more.area_mm2 > less.area_mm2, more.static_w > less.static_w }, { name, true, true })
    end
  end
  check.equal(edge { dram = { size = "32 GiB" } }.static_w > edge().static_w, true)
  check.equal(edge { noc = { multicast = true } }.area_mm2 > edge().area_mm2, true)
  check.equal(edge { noc = { reduction = true } }.area_mm2 > edge().area_mm2, true)
end)

check.test("a larger memory costs more for each byte and each hop, but is never slower", function()
  for power = 4, 28 do
    local less, more = edge { l1 = { size = 1 << power } }.levels, edge { l1 = { size = 2 << power } }.levels
    check.equal(more[4].read_j_per_byte > less[4].read_j_per_byte, true)
    check.equal(more[3].networks[1].j_per_byte_hop > less[3].networks[1].j_per_byte_hop, true)
    check.equal({ more[4].latency_cycles, more[4].setup_cycles }, { less[4].latency_cycles, less[4].setup_cycles })
  end
end)

check.test("what is unlimited has a finite price, and says so", function()
  local none = { size = "unlimited", bandwidth = math.huge }
  local chip = edge { dram = none, l1 = none, noc = { link = "unlimited" } }
  check.equal({ chip.levels[4].size_bytes, chip.levels[4].bytes_per_cycle }, {})
  check.equal(chip.area_mm2 < 2000 and chip.static_w < 50 and chip.levels[4].read_j_per_byte < 1e-11, true)
  check.equal(chip.assumptions["technology.unlimited.sram_mib"], "64")
  check.equal(edge().assumptions["technology.unlimited.sram_mib"], nil)
end)

check.test("chips of other shapes are valid", function()
  local one_mac = ts.matrix { name = "mac", shape = { m = 1 } }
  local gbuf = ts.memory { name = "gbuf", size = "256 KiB" }
  local offchip = ts.memory { name = "main", bandwidth = "16 B/cycle" }
  local array = ts.chip { clock = "1 GHz", offchip, gbuf, ts.fanout { name = "pes", count = { 14, 12 } },
    ts.memory { name = "rf", kind = "register", size = 512 }, one_mac }
  check.equal({ array.levels[1].kind, array.levels[1].bytes_per_cycle, array.levels[2].kind }, { "dram", 16, "sram" })
  check.equal({ array.levels[4].setup_cycles, array.engines[1].instances }, { 0, 168 })
  check.equal(array.assumptions.process, "7nm")

  local link = ts.fanout { name = "chips", count = 4, topology = "ring", link = "100 GB/s" }
  local system = ts.chip { clock = "1 GHz", link, offchip, gbuf, one_mac }
  check.near(system.levels[1].networks[1].j_per_byte_hop, 40e-12)
  check.equal(system.levels[2].instances, 4)
  check.equal(ts.chip { clock = "1 GHz", gbuf, link, one_mac }.engines[1].instances, 4)
end)

check.test("a chip with the cores of a GC200 is near its 823 mm2", function()
  local chip = ts.chip { clock = "1.33 GHz", process = "7nm", execution = "bsp",
    ts.fanout { name = "exchange", count = 1472, topology = "crossbar", link = "4 B/cycle" },
    ts.memory { name = "tile", size = "624 KiB", bandwidth = "24 B/cycle" },
    ts.matrix { name = "amp", shape = { n = 16, k = 16 }, rate = { fp16 = 0.25 } },
    ts.vector { name = "fpu", lanes = 4 } }
  check.near(chip.area_mm2, 823, 0.2)
  -- A byte crosses the die once: a router, and 0.13 pJ for each bit and mm.
  check.near(chip.levels[1].networks[1].j_per_byte_hop * 1e12, 0.3 + 8 * 0.13 * math.sqrt(chip.area_mm2))
end)

check.test("m100 has the paper's figures", function()
  local chip = ts.chips.m100()
  local dram, ccb, clusters, _, _, hbsm = table.unpack(chip.levels)
  local cpu, tcu = table.unpack(chip.engines)
  check.equal({ tcu.instances, macs(tcu, "int8"), tcu.formats.int8.k }, { 56, 2048, 32 })
  check.equal(ccb.size_bytes + hbsm.instances * hbsm.size_bytes, 144 << 20)
  check.near(dram.bytes_per_cycle * chip.clock_hz, 256e9 * 0.8)
  check.near(clusters.networks[2].entry_bytes_per_cycle * chip.clock_hz, 256e9)
  check.equal({ cpu.instances, cpu.runs }, { 14, { "gather", "scatter" } })
  check.equal(chip.clock_hz * 8 * 4 * 2048 * 7.92e-3 >= 1492.9e9 / 2, true) -- BEVFormer, on 8 clusters
  check.equal({ chip.assumptions.clock, chip.assumptions["hbsm.size"] }, { "1.5 GHz", nil })
  check.equal(chip.area_mm2 < 399.8, true) -- the whole SoC
  for count = 1, 32 do
    check.equal(ts.chips.m100 { clusters = count, tpbs = 2, tcu = "16x8" }.engines[2].instances, 2 * count)
  end
end)

check.test("the technology table can be replaced in part or whole", function()
  local base, usual = edge(), ts.technology
  local lab = { dram = { lpddr5 = { pj_per_bit = 1, efficiency = ts.stated(0.5, "lab") } } }
  local changed = edge { chip = { technology = lab } }
  check.near(changed.levels[1].read_j_per_byte, 8e-12)
  check.near(changed.levels[1].bytes_per_cycle, 34 / 1.2 * 0.5)
  check.equal(changed.assumptions["technology.dram.lpddr5.pj_per_bit"], "1")
  check.equal(changed.assumptions["technology.dram.lpddr5.efficiency"], nil)
  ts.technology = { sram = { leakage_w_per_mm2 = 0.03 }, process = { own = usual.process["7nm"] } }
  local own = edge { chip = { process = "own" } }
  ts.technology = usual
  check.near(own.levels[2].static_w, 3 * base.levels[2].static_w)
  check.equal({ own.area_mm2, edge() == base }, { base.area_mm2, true })
end)

check.test("mistakes name the part, the field and the cure", function()
  local loop = {}
  loop.int8 = loop
  local mistakes = {
    { { l1 = { bandwith = 16 } }, "unknown field 'bandwith'", "did you mean 'bandwidth'", "banks" },
    { { l1 = { bandwidth = 16 } }, "'l1': 'bandwidth' is 16", "16 GB/s" },
    { { l1 = { bandwidth = 0 } }, "'bandwidth' is 0", "B/cycle" },
    { { l1 = { bandwidth = -1 } }, "'bandwidth' is -1", "B/cycle" },
    { { l1 = { bandwidth = "2 MiB" } }, "'bandwidth' is \"2 MiB\"", "GB/s" },
    { { l1 = { size = 0 } }, "'size' is 0" },
    { { l1 = { latency = 20 } }, "'latency' is 20", "20 cycles" },
    { { l1 = { setup = "1e300 s" } }, "'l1'", "set-up is inf cycles" },
    { { noc = { link = "1e-300 GB/s" } }, "'noc'", "the least is 1e-09" },
    { { l1 = { energy = 1.5 } }, "'energy' is 1.5", "pJ/B" },
    { { l1 = { efficiency = 0 } }, "'l1'", "efficiency is 0" },
    { { l1 = { holds = { "weights" } } }, "did you mean 'weight'" },
    { { l1 = { name = "l2" } }, "'l2'", "another part" },
    { { l1 = { name = ("x"):rep(32) } }, "the limit is 31" },
    { { l2 = { private = true } }, "'l2'", "no engine" },
    { { dram = { holds = "input" } }, "'dram'", "first memory" },
    { { dram = { kind = "lpdr5" } }, "'dram': 'kind'", "did you mean 'lpddr5'" },
    { { noc = { attach = { 16 } } }, "node 16", "0 to 15" },
    { { noc = { attach = { 3, 3 } } }, "node 3 twice" },
    { { noc = { count = { 2, 2, 2 } } }, "'count' has 3 entries" },
    { { noc = { count = { 1 << 20, 1 << 20 } } }, "1099511627776 nodes" },
    { { noc = { networks = { { name = "a" } } } }, "'topology' belongs inside" },
    { { mxu = { shape = { n = 33 / 2 } } }, "'n' is 16.5", "a positive integer" },
    { { mxu = { shape = { n = 0 } } }, "'n' is 0", "a positive integer" },
    { { mxu = { shape = { n = 0 / 0 } } }, "'n' is nan", "a positive integer" },
    { { mxu = { shape = { n = "16" } } }, "'n' is \"16\"", "a positive integer" },
    { { mxu = { shape = { 1, 32, 32 } } }, "has no name" },
    { { mxu = { shape = { int8 = { n = 4 } } } }, "no block for bf16" },
    { { mxu = { shape = { m = 8 }, accumulator_rows = 4 } }, "'accumulator_rows' is 4", "m = 8" },
    { { mxu = { energy = { fp8 = "1 pJ" } } }, "has fp8, but 'rate' does not" },
    { { mxu = { rate = {} } }, "'mxu'", "needs a 'rate'" },
    { { mxu = { rate = loop } }, "nested too deeply" },
    { { chip = { clock = 1000 } }, "'clock' is 1000", "1.2 GHz" },
    { { chip = { process = "6nm" } }, "'process' cannot be \"6nm\"", "7nm" },
    { { chip = { [7] = { name = "l0" } } }, "entry 7 is a table" },
    { { chip = { [9] = ts.vector { name = "v", lanes = 1 } } }, "entry 7 is nil" },
    { { chip = { [7] = ts.memory { name = "l0", size = 64 } } }, "'l0'", "no engine follows" },
    { { chip = { technology = { sram = { block_facter = 1 } } } }, "did you mean 'block_factor'" },
    { { chip = { technology = { sram = { block_factor = -1 } } } }, "technology.sram.block_factor is -1" },
    { { chip = { technology = { dram = { lppdr5 = { efficiency = 1 } } } } }, "'lppdr5'", "needs every figure" },
  }
  for _, mistake in ipairs(mistakes) do
    check.fails(function() edge(mistake[1]) end, "test_chip.lua:", table.unpack(mistake, 2))
  end
  check.fails(function() ts.chip { clock = "1 GHz", ts.memory { name = "m", size = 64 } } end, "no compute engine")
  check.fails(function() ts.chips.m100(with({}, { clustres = 3 })) end, "'clustres'", "did you mean 'clusters'")
  check.fails(function() ts.chips.m100 { tcu = "64" } end, "'tcu' is 64", "KxN")
  check.fails(function() ts.unknown(5, 1, 4) end, "between the low end and the high end")
  check.fails(function() ts.unknown("2 GHz", "1 GHz", "3 GB") end, "same kind of unit")
end)

check.finish()
