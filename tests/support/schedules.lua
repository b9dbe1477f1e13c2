-- Graphs for the tests of schedules, and the rules that every schedule must keep.

local ts = require "tilescout"
local check = require "support.check"
local schedules = {}

---A convolution named "conv". `options.bias = true` gives it one.
---@param input integer[]
---@param weight integer[]
---@param options table
---@return ts.Graph
function schedules.conv(input, weight, options)
  return ts.graph("conv", function(g)
    options.name = "conv"
    options.bias = options.bias and g:weight("b", { weight[1] }, "int8")
    return g:conv(g:input("x", input, "int8"), g:weight("w", weight, "int8"), options)
  end)
end

---@param got number
---@param least number
---@param what string
function schedules.at_least(got, least, what)
  local holds = got >= least
  if not holds then error(("%s: %s is below %s"):format(what, got, least), 2) end
end

---@param graph ts.Graph
---@param schedule ts.Schedule
local function check_ops_run_once(graph, schedule)
  local runs = {}
  for _, segment in ipairs(schedule.segments) do
    for _, name in ipairs { segment.op, table.unpack(segment.fused) } do runs[name] = (runs[name] or 0) + 1 end
  end
  for _, op in ipairs(graph.ops) do
    check.equal({ op.name, runs[op.name] or op.kind == "view" and 1 }, { op.name, 1 })
  end
end

---@param chip ts.Chip
---@param segment ts.Segment
local function check_room(chip, segment)
  local seen = 0
  for _, level in ipairs(chip.levels) do
    local memory = segment.memories[level.name]
    if memory then
      local buffers = 0
      for _, stream in ipairs(segment.streams) do
        if stream.buffered_in == level.name then buffers = buffers + stream.buffers * stream.buffer_bytes end
      end
      schedules.at_least(memory.buffer_bytes, buffers, level.name .. "'s buffers")
      schedules.at_least(level.size_bytes or math.huge, memory.buffer_bytes + memory.resident_bytes, level.name)
      seen = seen + 1
    end
  end
  assert(seen > 0)
end

---Checks a schedule against its graph and chip, and that it reads back to the last digit.
---@param graph ts.Graph
---@param chip ts.Chip
---@param schedule ts.Schedule
function schedules.check(graph, chip, schedule)
  check_ops_run_once(graph, schedule)
  local cycles, bytes, macs, homes = 0, 0, 0, {}
  for _, segment in ipairs(schedule.segments) do
    check.equal(segment.start_cycle, cycles)
    cycles, bytes, macs = cycles + segment.cycles, bytes + segment.dram_bytes, macs + segment.macs
    schedules.at_least(segment.cycles, math.max(segment.compute_cycles, segment.limit_cycles), segment.op)
    check_room(chip, segment)
    for _, operand in pairs(segment.operands) do
      for _, tensor in ipairs(operand.tensors) do
        check.equal(operand.home, homes[tensor] or operand.home)
        homes[tensor] = operand.home
      end
    end
  end
  check.equal({ schedule.cycles, schedule.dram_bytes, schedule.macs, macs }, { cycles, bytes, graph.macs, graph.macs })
  check.equal(schedule.latency_s, cycles / chip.clock_hz)
  schedules.at_least(schedule.latency_s, schedule.bound_s, "latency")

  local again = ts.evaluate(graph, chip, schedule)
  for i, segment in ipairs(again.segments) do
    check.equal(segment.gap, nil)
    segment.gap = schedule.segments[i].gap
    check.equal(segment, schedule.segments[i])
  end
  check.equal(again, schedule)
end

---ts.tune, with its result checked.
---@param graph ts.Graph
---@param chip ts.Chip
---@param options? ts.TuneOptions
---@return ts.Schedule
function schedules.tune(graph, chip, options)
  local schedule = ts.tune(graph, chip, options)
  schedules.check(graph, chip, schedule)
  return schedule
end

return schedules
