-- Timeloop's rules for counts, legality and cost, sharing nothing with the cost model or the scripts under test.

local timeloop = {}

---@param list string[]
---@param item string
---@return boolean
local function has(list, item)
  for _, other in ipairs(list) do
    if other == item then return true end
  end
  return false
end

---@param tensor { index: string[] }
---@return table<string, integer>[] coefficients for each axis
local function axes_of(tensor)
  local axes = {}
  for a, expression in ipairs(tensor.index) do
    axes[a] = {}
    for factor, dim in expression:gmatch "(%d*)%*?(%a%w*)" do axes[a][dim] = tonumber(factor) or 1 end
  end
  return axes
end

---Every loop, outermost first, with its step; and what the loops of each level and all inside it span.
---@param nest table[]
---@return { level: integer, is_spatial: boolean, dim: string, bound: integer, step: integer }[]
---@return table<string, integer>[]
local function flatten(nest)
  local loops, spans, inside = {}, {}, {}
  for level = #nest, 1, -1 do
    for _, slot in ipairs { "spatial", "temporal" } do
      for i = #nest[level][slot], 1, -1 do
        local dim, bound = table.unpack(nest[level][slot][i])
        if bound > 1 then
          table.insert(loops, 1,
            { level = level, is_spatial = slot == "spatial", dim = dim, bound = bound, step = inside[dim] or 1 })
        end
        inside[dim] = (inside[dim] or 1) * bound
      end
    end
    spans[level] = {}
    for dim, span in pairs(inside) do spans[level][dim] = span end
  end
  return loops, spans
end

---@param loops table[]
---@param is_counted fun(loop: table): any
---@return integer
local function product(loops, is_counted)
  local result = 1
  for _, loop in ipairs(loops) do result = result * (is_counted(loop) and loop.bound or 1) end
  return result
end

---@param axes table<string, integer>[]
---@param dim string
---@return boolean
local function indexes(axes, dim)
  for _, axis in ipairs(axes) do
    if axis[dim] then return true end
  end
  return false
end

---The words of a level's tile, those that one instance loads, and whether an overlap was discarded on the way.
---@param axes table<string, integer>[]
---@param loops table[]
---@param span table<string, integer>
---@param level integer
---@return integer, integer, boolean
local function tile_and_loads(axes, loops, span, level)
  local outer, extents, tile = {}, {}, 1
  for _, loop in ipairs(loops) do
    if loop.level < level and not loop.is_spatial then table.insert(outer, loop) end
  end
  for a, axis in ipairs(axes) do
    extents[a] = 1
    for dim, factor in pairs(axis) do extents[a] = extents[a] + factor * ((span[dim] or 1) - 1) end
    tile = tile * extents[a]
  end
  local function v(j, a) return (axes[a][outer[j].dim] or 0) * outer[j].step end
  local loads, passes, discards = tile, 1, false
  for j, loop in ipairs(outer) do
    local is_slide, overlap = true, 1
    for a in ipairs(axes) do
      local move = v(j, a)
      for i = j + 1, #outer do move = move - (outer[i].bound - 1) * v(i, a) end
      is_slide = is_slide and move == v(#outer, a)
      overlap = overlap * math.max(0, extents[a] - math.abs(move))
    end
    loads = loads + passes * (loop.bound - 1) * (is_slide and tile - overlap or tile)
    passes, discards = passes * loop.bound, discards or (overlap > 0 and not is_slide)
  end
  return tile, loads, discards
end

---The distinct positions of a tensor's tile over the spatial loops of one level.
---@param axes table<string, integer>[]
---@param loops table[]
---@param level integer
---@return integer
local function positions(axes, loops, level)
  local count = 1
  for _, axis in ipairs(axes) do
    local offsets = { [0] = true }
    for _, loop in ipairs(loops) do
      if loop.level == level and loop.is_spatial and axis[loop.dim] then
        local moved = {}
        for offset in pairs(offsets) do
          for i = 0, loop.bound - 1 do moved[offset + i * loop.step * axis[loop.dim]] = true end
        end
        offsets = moved
      end
    end
    local distinct = 0
    for _ in pairs(offsets) do distinct = distinct + 1 end
    count = count * distinct
  end
  return count
end

---@param row table its levels and einsum
---@param nest table[]
---@param keeps string[][]
---@return table counts shaped like `expected`
---@return table<string, true> peculiar tensors with a discarded overlap or a diagonal multicast
function timeloop.counts(row, nest, keeps)
  local loops, spans = flatten(nest)
  local counts, peculiar = { macs = product(loops, function() return true end), levels = {} }, {}
  for _, level in ipairs(row.levels) do counts.levels[level.name] = {} end
  for _, tensor in ipairs(row.einsum.tensors) do
    local axes, is_output = axes_of(tensor), tensor.name == row.einsum.output
    local asked = product(loops, function(loop) return not loop.is_spatial end) -- of one instance, by its children
    for l = #row.levels, 1, -1 do
      local level = row.levels[l]
      local function is_here(loop) return loop.is_spatial and loop.level == l end
      if level[is_output and "reduction" or "multicast"] then
        local groups = positions(axes, loops, l)
        local plain = product(loops, function(loop) return is_here(loop) and indexes(axes, loop.dim) end)
        asked, peculiar[tensor.name] = asked * groups, peculiar[tensor.name] or groups ~= plain or nil
      else
        asked = asked * product(loops, is_here)
      end
      if has(keeps[l], tensor.name) then
        local tile, loads, discards = tile_and_loads(axes, loops, spans[l], l)
        local used = product(loops, function(loop) return loop.is_spatial and loop.level < l end)
        local first = not is_output and 0 or used * tile *
          product(loops, function(loop) return not loop.is_spatial and loop.level < l and indexes(axes, loop.dim) end)
        counts.levels[level.name][tensor.name] = {
          tile = tile, reads = used * asked - first, fills = l > 1 and used * loads - first or 0,
          updates = is_output and used * asked or 0,
        }
        asked, peculiar[tensor.name] = loads, peculiar[tensor.name] or discards or nil
      end
    end
  end
  return counts, peculiar
end

---@param level table
---@param entry table of the nest
local function check_slots(level, entry)
  assert(entry.level == level.name, "the levels are out of order")
  local on_x, on_y, spatial = 1, 1, {}
  for _, slot in ipairs { "temporal", "spatial" } do
    local seen = {}
    for _, loop in ipairs(entry[slot]) do
      assert(not seen[loop[1]], "two loops of one dimension in a slot")
      assert(math.type(loop[2]) == "integer" and loop[2] > 1, "a bound is not an integer above 1")
      seen[loop[1]] = true
    end
  end
  for _, loop in ipairs(entry.spatial) do
    if has(entry.on_x, loop[1]) then on_x = on_x * loop[2] else on_y = on_y * loop[2] end
    spatial[loop[1]] = true
  end
  for _, dim in ipairs(entry.on_x) do assert(spatial[dim], "on_x has a dimension that is not spatial") end
  assert(on_x <= level.mesh[1] and on_y <= level.mesh[2], "the splits overflow the mesh")
end

---Raises unless the mapping is legal. Null limits may be anything but a number.
---@param row table a mapping problem
---@param mapping { nest: table[], keeps: string[][] }
---@return number edp
function timeloop.score(row, mapping)
  assert(#mapping.nest == #row.levels and #mapping.keeps == #row.levels, "a level is missing")
  local loops, spans = flatten(mapping.nest)
  for dim, size in pairs(row.einsum.dims) do assert((spans[1][dim] or 1) == size, "a dimension is not factored") end
  for dim in pairs(spans[1]) do assert(row.einsum.dims[dim], "a loop has no dimension") end
  local counts = timeloop.counts(row, mapping.nest, mapping.keeps)
  local energy, cycles = counts.macs * row.mac_pj, product(loops, function(loop) return not loop.is_spatial end)
  for l, level in ipairs(row.levels) do
    check_slots(level, mapping.nest[l])
    for _, name in ipairs(level.keeps) do assert(has(mapping.keeps[l], name), "a tensor must be kept") end
    local held, accesses = 0, 0
    for name, count in pairs(counts.levels[level.name]) do
      assert(has(level.keeps, name) or has(level.optional, name), "a tensor must bypass")
      held, accesses = held + count.tile, accesses + count.reads + count.fills + count.updates
      energy = energy + count.reads * level.read_pj + (count.fills + count.updates) * level.write_pj
    end
    assert(not math.type(level.capacity) or held <= level.capacity, "the tiles overflow a level")
    if math.type(level.bandwidth) then
      local used = product(loops, function(loop) return loop.is_spatial and loop.level < l end)
      cycles = math.max(cycles, math.ceil(accesses / (used * level.bandwidth)))
    end
  end
  return energy * 1.0 * cycles
end

return timeloop
