-- A Timeloop einsum as a graph of one op, with the names that each side has for dimensions and tensors.

local ts = require "tilescout"
local expect = require("timeloop.rows").expect

---@alias timeloop.Axis table<string, integer> The coefficient of each dimension in a sum such as 2*P+R.

---@class timeloop.Tensor
---@field name string
---@field operand ts.OperandName
---@field axes timeloop.Axis[]
---@field has table<string, true> Its dimensions.
---@field windows timeloop.Axis[] The axes that are not one bare dimension.

---@class timeloop.Workload
---@field graph ts.Graph
---@field sizes table<string, integer>
---@field dims string[] Sorted.
---@field ours table<string, string> The op's name for each dimension longer than 1.
---@field tensors timeloop.Tensor[] In the einsum's order.

-- A convolution's names for its positions and taps, by the number of its spatial axes.
local POSITIONS = { { "p" }, { "p", "q" }, { "o", "p", "q" } }
local TAPS = { { "r" }, { "r", "s" }, { "t", "r", "s" } }
-- Its other dimensions, by which of input, weight and output have them.
local CHANNELS = { io = "n", iwo = "g", wo = "k", iw = "c" }

---@param given { name: string, index: string[] }
---@param sizes table<string, integer>
---@return timeloop.Tensor
local function parse_tensor(given, sizes)
  local tensor = { name = given.name, axes = {}, has = {}, windows = {} }
  for a, expression in ipairs(given.index) do
    local axis, total = {}, 0
    for term in (expression:gsub("%s", "") .. "+"):gmatch "(.-)%+" do
      local digits, dim = term:match "^(%d+)%*(.*)$"
      local coefficient = math.tointeger(tonumber(digits or 1))
      dim = dim or term
      expect(sizes[dim] and coefficient and coefficient > 0,
        "tensor '%s': in '%s', '%s' is not a dimension, or a positive multiple of one", given.name, expression, term)
      expect(not tensor.has[dim], "tensor '%s' has %s twice", given.name, dim)
      axis[dim], tensor.has[dim], total = coefficient, true, total + coefficient
    end
    tensor.axes[a] = axis
    if total ~= 1 then table.insert(tensor.windows, axis) end
  end
  return tensor
end

---@param work timeloop.Workload
---@param operands timeloop.Tensor[] input, weight and output
---@return fun(g: ts.Builder): ts.Tensor
local function as_einsum(work, operands)
  local terms, shapes = {}, {}
  for i, dim in ipairs(work.dims) do work.ours[dim] = string.char(("a"):byte() + i - 1) end
  for o, tensor in ipairs(operands) do
    terms[o], shapes[o] = "", {}
    for a, axis in ipairs(tensor.axes) do
      local dim = next(axis)
      terms[o], shapes[o][a] = terms[o] .. work.ours[dim], work.sizes[dim]
    end
  end
  return function(g)
    return g:einsum(("%s,%s->%s"):format(table.unpack(terms)), g:input("input", shapes[1], "int8"),
      g:weight("weight", shapes[2], "int8"), { name = "op" })
  end
end

---@param work timeloop.Workload
---@param operands timeloop.Tensor[] input, weight and output
---@return fun(g: ts.Builder): ts.Tensor
local function as_convolution(work, operands)
  local input, weight, output = table.unpack(operands)
  local rank = #input.windows
  expect(rank <= #POSITIONS, "tensor '%s' has %d strided or summed axes; the limit is %d", input.name, rank, #POSITIONS)
  local size, coefficient = {}, {}
  for _, dim in ipairs(work.dims) do
    local users = (input.has[dim] and "i" or "") .. (weight.has[dim] and "w" or "") .. (output.has[dim] and "o" or "")
    local name, factor = CHANNELS[users], 1
    for a, axis in ipairs(input.windows) do
      if axis[dim] then name, factor = ({ io = POSITIONS[rank][a], iw = TAPS[rank][a] })[users], axis[dim] end
    end
    if work.sizes[dim] > 1 then
      expect(name and not size[name], "the einsum is no product or convolution: it has no place for %s", dim)
      work.ours[dim], size[name], coefficient[name] = name, work.sizes[dim], factor
    end
  end
  local groups = size.g or 1
  local image, filter = { size.n or 1, groups * (size.c or 1) }, { groups * (size.k or 1), size.c or 1 }
  local stride, dilation = {}, {}
  for a = 1, rank do
    local position, tap = POSITIONS[rank][a], TAPS[rank][a]
    stride[a], dilation[a], filter[2 + a] = coefficient[position] or 1, coefficient[tap] or 1, size[tap] or 1
    image[2 + a] = stride[a] * ((size[position] or 1) - 1) + dilation[a] * (filter[2 + a] - 1) + 1
  end
  return function(g)
    return g:conv(g:input("input", image, "int8"), g:weight("weight", filter, "int8"),
      { name = "op", groups = groups, stride = stride, dilation = dilation })
  end
end

---@param einsum timeloop.Einsum
---@return timeloop.Workload
return function(einsum)
  local work = { sizes = einsum.dims, dims = {}, ours = {}, tensors = {} }
  local operands, output = {}, nil
  for i, given in ipairs(einsum.tensors) do
    local tensor = parse_tensor(given, einsum.dims)
    work.tensors[i] = tensor
    if tensor.name == einsum.output then output = tensor else table.insert(operands, tensor) end
  end
  -- A window slides over a convolution's input, whichever tensor the einsum lists first.
  if #operands[2].windows > 0 then operands = { operands[2], operands[1] } end
  operands[3] = output
  for o, operand in ipairs { "input", "weight", "output" } do operands[o].operand = operand end
  expect(#operands[2].windows + #operands[3].windows == 0, "only one input may have strided or summed axes")
  for dim in pairs(einsum.dims) do
    expect(operands[1].has[dim] or operands[2].has[dim], "no input has the dimension %s", dim)
    table.insert(work.dims, dim)
  end
  table.sort(work.dims)
  work.graph = ts.graph("einsum", (#operands[1].windows > 0 and as_convolution or as_einsum)(work, operands))
  return work
end
