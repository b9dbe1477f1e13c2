-- Timeloop's levels and nests in our terms, and back. Nothing here counts or prices anything.

local ts = require "tilescout"
local rows = require "timeloop.rows"
local expect, set_of = rows.expect, rows.set_of

local translate = { workload = require "timeloop.workload" }

---Parts are named after their level's number, since its own name may not suit a chip.
---@param level integer from 1
---@return string
function translate.memory_name(level) return "level" .. level - 1 end

---@param level integer from 1
---@return string
local function fanout_name(level) return "fanout" .. level - 1 end

---@param work timeloop.Workload
---@param names string[] of tensors
---@return ts.OperandName[]
function translate.operands(work, names)
  local operands = {}
  for _, tensor in ipairs(work.tensors) do
    if set_of(names)[tensor.name] then table.insert(operands, tensor.operand) end
  end
  return operands
end

---A word is a byte. Only words in memories and multiply-adds cost anything. A level that holds nothing leaves
---just its fanout.
---@param row timeloop.Row
---@param holds ts.OperandName[][] for each level
---@return ts.Chip
function translate.chip(row, holds)
  local chip = { name = "timeloop", clock = "1 GHz", execution = "ideal", gaps = "moved", static_power = 0 }
  for i, level in ipairs(row.levels) do
    if #holds[i] > 0 then
      table.insert(chip, ts.memory {
        name = translate.memory_name(i), kind = i == 1 and "dram" or "sram", holds = holds[i],
        size = level.capacity or "unlimited",
        bandwidth = level.bandwidth and ("%.17g B/cycle"):format(level.bandwidth) or "unlimited",
        read_energy = (level.read_pj or 0) * 1e-12, write_energy = (level.write_pj or 0) * 1e-12, free_drains = true,
        latency = 0, setup = 0, dma_engines = 3, -- one for each tensor, so that none is ever the limit
      })
    end
    if level.fanout > 1 then
      table.insert(chip, ts.fanout {
        name = fanout_name(i), count = level.mesh or level.fanout,
        multicast = level.multicast, reduction = level.reduction, energy = 0, hop_latency = 0,
      })
    end
  end
  table.insert(chip, ts.matrix {
    name = "mac", shape = { m = 1, n = 1, k = 1 }, accumulate = false, accumulator_bits = 8, startup = 0,
    energy = (row.mac_pj or 0) * 1e-12,
  })
  return ts.chip(chip)
end

---Timeloop keeps a tile's overlap with the one before only when it moves as under the innermost loop. This is the
---number of nearest loops over which keeping every overlap does the same.
---@param tensor timeloop.Tensor
---@param loops { dim: string, bound: integer, step: integer }[] above the keep, outermost first
---@param spans table<string, integer> of the tile
---@return integer
local function held_across(tensor, loops, spans)
  local rewinds = {}
  for j = #loops, 1, -1 do
    local loop, innermost = loops[j], loops[#loops]
    local slides, overlaps = true, true
    for a, axis in ipairs(tensor.axes) do
      local advance, reach = (axis[loop.dim] or 0) * loop.step, 0
      local move = advance - (rewinds[a] or 0)
      for dim, coefficient in pairs(axis) do reach = reach + coefficient * (spans[dim] - 1) end
      slides = slides and move == (axis[innermost.dim] or 0) * innermost.step
      overlaps = overlaps and math.abs(move) <= reach
      rewinds[a] = (rewinds[a] or 0) + (loop.bound - 1) * advance
    end
    if overlaps and not slides then return #loops - j end
  end
  return #loops
end

---@param row timeloop.Row a case of counts
---@param work timeloop.Workload
---@return ts.Step[]
function translate.steps(row, work)
  local steps, loops, spans = {}, {}, {}
  for dim, size in pairs(work.sizes) do spans[dim] = size end
  for i, level in ipairs(row.levels) do
    for _, tensor in ipairs(work.tensors) do
      if i > 1 and set_of(level.keeps)[tensor.name] then
        -- A tensor without windows takes the default: the nearest loops that leave its tile alone.
        local held = #tensor.windows > 0 and held_across(tensor, loops, spans) or nil
        table.insert(steps, { keep = tensor.operand, memory = translate.memory_name(i), held_across = held })
      end
    end
    local copies = 1
    for _, slot in ipairs { "temporal", "spatial" } do
      for _, loop in ipairs(row.nest[i][slot]) do
        local dim, bound = loop[1], loop[2]
        spans[dim] = spans[dim] // bound
        if bound > 1 and slot == "temporal" then
          table.insert(steps, { loop = work.ours[dim], tile = spans[dim] })
          table.insert(loops, { dim = dim, bound = bound, step = spans[dim] })
        elseif bound > 1 then
          table.insert(steps, { split = work.ours[dim], fanout = fanout_name(i), ways = bound })
          copies = copies * bound
        end
      end
    end
    expect(copies <= level.fanout, "nest[%d].spatial needs %d children, and the fanout is %d", i - 1, copies,
      level.fanout)
  end
  return steps
end

---@param holds any
---@param what string
local function expect_form(holds, what)
  expect(holds, "the mapping lies outside Timeloop's mapspace: %s", what)
end

---@param loops timeloop.Loop[]
---@param dim string
---@return timeloop.Loop?
local function find_loop(loops, dim)
  for _, loop in ipairs(loops) do
    if loop[1] == dim then return loop end
  end
end

---Steps that keep the constraints `exact_tiles`, `even` and `on_axes`, as Timeloop's nest and keeps.
---@param row timeloop.Row
---@param work timeloop.Workload
---@param steps ts.Step[]
---@return timeloop.Nest nest
---@return string[][] keeps
function translate.nest(row, work, steps)
  local nest, kept, level_of, theirs, spans = {}, {}, {}, {}, {}
  for i, level in ipairs(row.levels) do
    nest[i] = { level = level.name, temporal = ts.json.list(), spatial = ts.json.list(), on_x = ts.json.list() }
    kept[i], level_of[translate.memory_name(i)], level_of[fanout_name(i)] = {}, i, i
  end
  for dim, name in pairs(work.ours) do theirs[name], spans[dim] = dim, work.sizes[dim] end
  local innermost = 1
  for _, step in ipairs(steps) do
    if step.keep then innermost = level_of[step.memory] end
  end

  local function cut(dim, bound)
    expect_form(spans[dim] % bound == 0, "a tile or a split of " .. dim .. " is ragged")
    spans[dim] = spans[dim] // bound
  end
  -- Below the innermost keep, the order and level of loops change nothing, so those of one dimension merge.
  local function add_loop(level, dim, bound)
    local loops = nest[math.min(level, innermost)].temporal
    local same = find_loop(loops, dim)
    expect_form(not same or same == loops[#loops] or level >= innermost, "one level has two loops over " .. dim)
    if same then same[2] = same[2] * bound else table.insert(loops, { dim, bound }) end
    cut(dim, bound)
  end

  local level = 1
  for _, step in ipairs(steps) do
    local dim = theirs[step.loop or step.split]
    if step.keep then
      level = level_of[step.memory]
      expect_form(#nest[level].temporal == 0, "a loop of " .. nest[level].level .. " lies above one of its keeps")
      kept[level][step.keep] = true
    elseif step.loop and step.trips > 1 then
      expect_form(step.trips * step.tile == spans[dim], "a tile of " .. dim .. " is ragged")
      add_loop(level, dim, step.trips)
    elseif step.split and step.ways > 1 then
      local entry = nest[level_of[step.fanout]]
      expect_form(step.across == "columns" or step.across == "rows", "a split of " .. dim .. " lies on no axis")
      expect_form(not find_loop(entry.spatial, dim), "one level splits " .. dim .. " twice")
      table.insert(entry.spatial, { dim, step.ways })
      if step.across == "columns" then table.insert(entry.on_x, dim) end
      cut(dim, step.ways)
      level = level_of[step.fanout] + 1
    end
  end
  for _, dim in ipairs(work.dims) do
    if (spans[dim] or 1) > 1 then add_loop(innermost, dim, spans[dim]) end -- the engine's own tile
  end

  local keeps = {}
  for i in ipairs(row.levels) do
    keeps[i] = ts.json.list()
    for _, tensor in ipairs(work.tensors) do
      if i == 1 or kept[i][tensor.operand] then table.insert(keeps[i], tensor.name) end
    end
  end
  return nest, keeps
end

return translate
