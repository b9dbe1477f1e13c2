-- A chip as simpler models see it, from the JSON `file` that ideal_chip.py describes. A word is a byte, and only
-- words in memories and multiply-adds cost anything.

local ts = require "tilescout"

---@param p { file: string }
---@return ts.Chip
return function(p)
  local description = ts.json.read_lines(p.file)[1].chip
  local chip = { clock = "1 GHz", execution = "ideal", static_power = 0 }
  for i, level in ipairs(description.levels) do
    if level.columns then
      chip[i] = ts.fanout {
        name = level.name, count = { level.columns, level.rows }, multicast = true, reduction = true,
        energy = 0, hop_latency = 0,
      }
    else
      chip[i] = ts.memory {
        name = level.name, size = level.words or "unlimited", holds = level.holds,
        bandwidth = level.words_per_cycle and level.words_per_cycle .. " B/cycle" or "unlimited",
        read_energy = level.read_pj * 1e-12, write_energy = level.write_pj * 1e-12,
        latency = 0, setup = 0, dma_engines = 3, -- one for each tensor, so that none is ever the limit
      }
    end
  end
  table.insert(chip, ts.matrix {
    name = "mac", shape = { m = 1, n = 1, k = 1 }, accumulate = false, accumulator_bits = 8, startup = 0,
    energy = description.mac_pj * 1e-12,
  })
  return ts.chip(chip)
end
