local ts = require "tilescout"
local check = require "support.check"

check.test("sizes are exact integers", function()
  local sizes = {
    ["1 GB"] = 1000000000, ["1 GiB"] = 1 << 30, ["1 Gb"] = 125000000, ["5 GiB"] = 5368709120,
    ["1.5 MiB"] = 1572864, ["64KiB"] = 65536, [" 2 kB "] = 2000, ["1e3 B"] = 1000, ["0.001 MB"] = 1000,
    ["9007199254740993 B"] = 9007199254740993, ["8191 PiB"] = 8191 << 50, ["16 bit"] = 2,
  }
  for text, bytes in pairs(sizes) do
    check.equal({ text, ts.bytes(text), math.type(ts.bytes(text)) }, { text, bytes, "integer" })
  end
  check.equal(math.type(ts.bytes(2 ^ 10)), "integer")
end)

check.test("other quantities come in base units, rounded once", function()
  local quantities = {
    ["34 GB/s"] = { 34e9, "B/s" }, ["400 Gb/s"] = { 50e9, "B/s" }, ["100 Gbps"] = { 12.5e9, "B/s" },
    ["1.2 GHz"] = { 1.2e9, "Hz" }, ["32 B/cycle"] = { 32, "B/cycle" }, ["64 bit/cycle"] = { 8, "B/cycle" },
    ["133 ns"] = { 133e-9, "s" }, ["4 us"] = { 4e-6, "s" }, ["4 µs"] = { 4e-6, "s" }, ["0.07 pJ"] = { 7e-14, "J" },
    ["5 pJ/bit"] = { 40e-12, "J/B" }, ["750 mW"] = { 0.75, "W" }, ["120 mm2"] = { 120, "mm2" },
    ["20 cycles"] = { 20, "cycles" }, ["34 GB / s"] = { 34e9, "B/s" }, ["7"] = { 7, "" },
  }
  for text, want in pairs(quantities) do check.equal({ ts.quantity(text) }, want) end
end)

check.test("the largest prefixes that are printed can be read", function()
  check.equal(ts.bytes "7 EiB", 7 << 60)
  check.equal({ ts.quantity "2 PHz" }, { 2e15, "Hz" })
  check.equal({ ts.quantity "3 kJ/B" }, { 3000, "J/B" })
end)

check.test("what is not a size is refused, with the place and the text", function()
  for _, text in ipairs { "2 mib", "2 mB", "1,5 MiB", "MiB", "16", "1 GHz", "-1 KiB", "0.5 B", "8192 PiB", "1e999 B",
    "nan B", "0x10 B", "1.2.3 B" } do
    check.fails(function() ts.bytes(text) end, "test_units.lua:", text)
  end
end)

check.finish()
