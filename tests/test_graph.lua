local ts = require "tilescout"
local check = require "support.check"

---A graph of the method `op` on an int8 input and further arguments.
---@param op string
---@param shape integer[]
---@param ... any
---@return ts.Graph
local function unary(op, shape, ...)
  local arguments = table.pack(...)
  return ts.graph(op, function(g) return g[op](g, g:input("x", shape, "int8"), table.unpack(arguments)) end)
end

---The same with a weight; its op and its output are named "y".
---@param op string
---@param x integer[]
---@param w integer[]
---@param options? table
---@return ts.Graph
local function layer(op, x, w, options)
  options = options or {}
  options.name = "y"
  return ts.graph(op, function(g) return g[op](g, g:input("x", x, "int8"), g:weight("w", w, "int8"), options) end)
end

---@param graph ts.Graph
---@param field string
---@return any[]
local function of_each_op(graph, field)
  local values = {}
  for i, op in ipairs(graph.ops) do values[i] = op[field] end
  return values
end

check.test("layers have exact shapes and counts", function()
  local big = { 300007, 300007 }
  local cases = { -- the graph, its output, MACs, MACs without padding, least bytes
    { layer("matmul", { 127, 137 }, { 137, 131 }), { 127, 131 }, 2279269, 2279269, 51983 },
    { layer("conv", { 1, 12, 10, 14 }, { 18, 4, 3, 5 }, { groups = 3 }), { 1, 18, 8, 10 }, 86400, 86400, 4200 },
    { layer("conv", { 1, 16, 15, 15 }, { 32, 1, 3, 3 }, { groups = 16, stride = 2, pad = 1 }),
      { 1, 32, 8, 8 }, 18432, 15488, 5936 },
    { layer("conv", { 1, 4, 20, 17 }, { 6, 4, 3, 3 }, { dilation = { 2, 3 } }),
      { 1, 6, 16, 11 }, 38016, 38016, 2632 },
    { layer("conv", { 1, 64, 56, 56 }, { 128, 64, 1, 1 }, { stride = 2 }),
      { 1, 128, 28, 28 }, 6422528, 6422528, 158720 },
    { layer("conv", { 1, 3, 10, 13 }, { 8, 3, 3, 3 }, { stride = { 2, 1 }, pad = { 0, 2, 1, 3 } }),
      { 1, 8, 5, 16 }, 17280, 13104, 390 + 216 + 640 },
    { layer("conv", { 1, 3, 10, 13 }, { 8, 3, 3, 3 }, { stride = 2, pad = "same_upper" }),
      { 1, 8, 5, 7 }, 7560, 24 * 14 * 19, 390 + 216 + 280 },
    { layer("conv_transpose", { 1, 4, 5 }, { 4, 3, 2 }, { stride = 2 }), { 1, 3, 10 }, 120, 120, 20 + 24 + 30 },
    { layer("matmul", { 2, 1, 5, 7 }, { 3, 7, 11 }), { 2, 3, 5, 11 }, 2310, 2310, 70 + 231 + 330 },
    { layer("matmul", { 4, 5, 7 }, { 7 }), { 4, 5 }, 140, 140, 167 },
    { layer("gemm", { 7, 5 }, { 11, 7 }, { transpose_a = true, transpose_b = true }), { 5, 11 }, 385, 385, 167 },
    { layer("matmul", { 65536, 2048 }, { 2048, 65536 }), { 65536, 65536 }, 1 << 43, 1 << 43, 4563402752 },
    { layer("matmul", big, big), big, 27001890044100343, 27001890044100343, 3 * 300007 * 300007 },
  }
  for _, case in ipairs(cases) do
    local graph = case[1]
    check.equal({ graph, graph.outputs.y, graph.macs, graph.effective_macs, graph.ops[1].min_bytes }, case)
  end
end)

check.test("a bias adds bytes and no MACs", function()
  local graph = ts.graph("biased", function(g)
    local options = { name = "y", groups = 3, bias = g:weight("b", { 18 }, "int8") }
    return g:conv(g:input("x", { 1, 12, 10, 14 }, "int8"), g:weight("w", { 18, 4, 3, 5 }, "int8"), options)
  end)
  check.equal(of_each_op(graph, "name"), { "y", "y/bias" })
  check.equal(graph.ops[1].dims, { n = 1, g = 3, k = 6, c = 4, p = 8, q = 10, r = 3, s = 5 })
  check.equal({ graph.macs, graph.params, graph.ops[2].min_bytes }, { 86400, 1080 + 18, 2 * 1440 + 18 })
end)

check.test("other ops carry work and traffic, and views carry none", function()
  local image = { 1, 4, 6, 6 }
  local cases = { -- the graph, its output, and its first op's kind, vector operations and least bytes
    { unary("relu", image), image, "map", 144, 288 },
    { unary("mul", image, 0.5), image, "map", 144, 288 },
    { unary("batch_norm", image), image, "map", 144, 288 + 8 },
    { unary("instance_norm", image), image, "scan", 4 * 144, 288 + 8 },
    { unary("layer_norm", image), image, "scan", 4 * 144, 288 + 12 },
    { unary("rms_norm", image, { axis = 2 }), image, "scan", 3 * 144, 288 + 36 },
    { unary("softmax", image), image, "scan", 10 * 144, 288 },
    { unary("lrn", image, 3), image, "reduction", 3 * 144, 288 },
    { unary("max_pool", image, { kernel = 3, stride = 2 }), { 1, 4, 2, 2 }, "reduction", 144, 100 + 16 },
    { unary("avg_pool", image, { kernel = 3, stride = 2, ceil_mode = true }), { 1, 4, 3, 3 }, "reduction", 324, 180 },
    { unary("global_avg_pool", image), { 1, 4, 1, 1 }, "reduction", 144, 148 },
    { unary("reduce_sum", image, { axes = { 1, -1 } }), { 1, 6 }, "reduction", 144, 150 },
    { unary("dequantize", image, "fp32"), image, "map", 288, 5 * 144 },
    { unary("resize", image, { 1, 4, 12, 12 }), { 1, 4, 12, 12 }, "map", 576, 144 + 576 },
    { unary("resize", image, { 1, 4, 3, 3 }), { 1, 4, 3, 3 }, "map", 36, 36 + 36 },
    { unary("resize", image, { 1, 4, 3, 3 }, { mode = "linear" }), { 1, 4, 3, 3 }, "reduction", 144, 144 + 36 },
    { unary("resize", image, { 1, 4, 9, 9 }, { mode = "linear" }), { 1, 4, 9, 9 }, "gather", 4 * 324, 144 + 324 },
    { unary("pad", image, { 0, 0, 1, 0, 0, 0, 1, 2 }), { 1, 4, 8, 8 }, "map", 256, 144 + 256 },
    { unary("expand", image, { 2, 1, 1, 1 }), { 2, 4, 6, 6 }, "map", 288, 144 + 288 },
    { unary("transpose", image, { 0, 2, 3, 1 }), { 1, 6, 6, 4 }, "map", 144, 288 },
    { unary("transpose", image, { 1, 2, 0, 3 }), { 4, 6, 1, 6 }, "view", 0, 0 },
    { unary("slice", image, 3, { start = 1, step = 2 }), { 1, 4, 6, 3 }, "map", 72, 144 },
    { unary("slice", image, 1, { stop = -1 }), { 1, 3, 6, 6 }, "view", 0, 0 },
    { unary("reshape", image, { -1, 9 }), { 16, 9 }, "view", 0, 0 },
    { unary("flatten", image), { 1, 144 }, "view", 0, 0 },
  }
  for _, case in ipairs(cases) do
    local graph, op = case[1], case[1].ops[1]
    check.equal({ graph, select(2, next(graph.outputs)), op.kind, op.vector_ops, op.min_bytes }, case)
  end
end)

check.test("split, concat, gather and long sums", function()
  local graph = ts.graph("parts", function(g)
    local rows = g:gather(g:weight("table", { 1000, 8 }), g:input("ids", { 5 }, "int32"))
    local a, b = g:split(rows, 1, { 3, 5 })
    return g:concat({ b, a, b }, -1, { name = "joined" }), g:add(a, a, a, a, a, a, a, a, { name = "sum" })
  end)
  check.equal(graph.outputs, { joined = { 5, 13 }, sum = { 5, 3 } })
  check.equal(of_each_op(graph, "vector_ops"), { 40, 0, 0, 0, 5 * 15, 2 * 15 })
  check.equal(graph.ops[1].min_bytes, 80 + 20 + 80)
end)

check.test("work on weights alone is folded, and counted once in params", function()
  local graph = ts.graph("folded", function(g)
    local w = g:weight("w", { 4, 8 })
    g:weight("unread", { 100 })
    local h = g:matmul(g:input("x", { 2, 8 }), g:transpose(g:mul(w, g:weight("gain", { 8 })), { 1, 0 }))
    return g:matmul(w, g:matmul(h, w), { transpose_b = true })
  end)
  check.equal(of_each_op(graph, "type"), { "matmul", "matmul", "matmul" })
  check.equal(graph.ops[3].inputs, { "matmul2", "w" })
  check.equal({ graph.params, graph.tensors.unread }, { 40 })
end)

check.test("names are made unique", function()
  local graph = ts.graph("names", function(g)
    local x = g:relu(g:relu(g:input("x", { 4 }), { name = "a" }), { name = "a" })
    return g:relu(g:relu(x, { name = "a_2" }))
  end)
  check.equal(of_each_op(graph, "name"), { "a", "a_3", "a_2", "relu1" })
end)

check.test("mistakes name the file, the line and the op", function()
  local wide = { 1 << 21, 1 << 21 }
  ---@type any[][]
  local cases = {
    { function() layer("conv", { 1, 12, 10, 14 }, { 18, 4, 3, 5 }, { groups = 5 }) end, "'y'", "12 channels", "5" },
    { function() layer("conv", { 1, 4, 4, 17 }, { 6, 4, 3, 3 }, { dilation = { 2, 3 } }) end, "height 5", "height 4" },
    { function() layer("matmul", { 2, 5, 7 }, { 3, 7, 11 }) end, "g:matmul 'y'", "[2,5,7]", "[3,7,11]" },
    { function() layer("matmul", wide, wide) end, "g:matmul 'y'", "MACs overflows" },
    { function() layer("conv", { 1, 4, 8 }, { 4, 4, 3 }, { strides = 2 }) end, "'strides'", "mean 'stride'" },
    { function() layer("conv", { 1, 4, 8 }, { 4, 4, 3 }, { stride = 1.5 }) end, "'stride' is 1.5" },
    { function() layer("conv", { 1, 4, 8, 8 }, { 4, 4, 3, 3 }, { pad = { 1, 1, 1 } }) end, "'pad' has 3" },
    { function() layer("add", { 2, 3 }, { 4 }) end, "[2,3] and [4]" },
    { function() layer("gather", { 2, 3 }, { 4 }, { axis = 2 }) end, "axis 2" },
    { function() unary("rleu", { 4 }) end, "g:rleu", "mean 'relu'" },
    { function() unary("relu", { 4, 0 }) end, "g:input 'x'", "entry 2" },
    { function() unary("relu", { 4 }, 1) end, "2 operands" },
    { function() unary("matmul", { 4 }) end, "argument 2 is missing" },
    { function() unary("reshape", { 4, 6 }, { 5, -1 }) end, "[4,6] to [5,-1]" },
    { function() unary("transpose", { 4, 6 }, { 0, 0 }) end, "each axis" },
    { function() unary("max_pool", { 1, 4, 6 }) end, "'kernel' is missing" },
    { function()
      ts.graph("c", function(g) return g:concat({ g:input("x", { 2 }), g:input("y", { 2 }, "int8") }, 0) end)
    end, "bf16 and int8" },
    { function() ts.graph("w", function(g) return g:relu(g:weight("w", { 4 })) end) end, "no op reads an input" },
    { function() ts.graph("none", function() end) end, "returns nothing" },
    { function() ts.graph("e", function(g) return g:einsum("ij->k", g:input("x", { 2, 2 })) end) end, "'k'" },
  }
  for _, case in ipairs(cases) do
    assert(check.fails(table.unpack(case)):find "^tests/test_graph.lua:%d+: ")
  end
end)

check.test("a builder and its tensors serve one graph", function()
  local builder, tensor
  ts.graph("first", function(g)
    builder, tensor = g, g:input("x", { 4 })
    return g:relu(tensor)
  end)
  check.fails(function() builder:relu(tensor) end, "finished")
  check.fails(function() return tensor.shape end, "finished")
  check.fails(function() ts.graph("second", function(g) return g:relu(tensor) end) end, "another graph")
end)

check.test("an MLP", function()
  local mlp = ts.graph("mlp", function(g)
    local x = g:input("x", { 128, 768 }, "int8")
    local h = g:gelu(g:matmul(x, g:weight("up", { 768, 3072 }, "int8")))
    return g:einsum("mk,kn->mn", h, g:weight("down", { 3072, 768 }, "int8"))
  end)
  check.equal({ mlp.macs, mlp.ops[3].dims }, { 2 * 128 * 768 * 3072, { m = 128, k = 3072, n = 768 } })
end)

check.test("resnet50 has the published counts, and loads once for the same options", function()
  local model = ts.load "resnet50"
  check.equal({ model.macs, model.params, model.tensors.image.format }, { 4089184256, 25557032, "bf16" })
  check.equal(ts.load("resnet50", { batch = 3 }).macs, 3 * 4089184256)
  assert(ts.load("resnet50", {}) == model and ts.load("resnet50", { dtype = "int8" }) ~= model)
  check.fails(function() ts.load("resnet50", { dtpe = "int8" }) end, "mean 'dtype'")
end)

check.test("formats change for data, and not for indices or masks", function()
  local graph = ts.graph("mixed", function(g)
    local ids = g:add(g:input("ids", { 5 }, "int32"), 1)
    local x = g:cast(g:gather(g:weight("table", { 10, 8 }, "fp32"), ids), "fp16")
    x = g:matmul(x, g:weight("w", { 8, 8 }, "fp16"), { bias = g:weight("b", { 8 }, "fp16") })
    return g:where(g:less(x, 0, { name = "mask" }), x, 0, { name = "y" })
  end)
  local narrow = ts.load(graph, { dtype = "int8", weights = "int4" })
  local want = { ids = "int32", mask = "bool", table = "int4", w = "int4", b = "int8", y = "int8" }
  for name, format in pairs(want) do check.equal({ name, narrow.tensors[name].format }, { name, format }) end
  check.equal({ #narrow.ops, narrow.params, graph.tensors.y.format }, { #graph.ops - 1, graph.params, "fp16" })
  check.equal(ts.load(graph, { weights = "int8" }).tensors.b.format, "fp16")
  local last_cast = ts.load(unary("cast", { 4 }, "fp32", { name = "y" }), { dtype = "fp16" })
  check.equal({ last_cast.ops[1].kind, last_cast.outputs }, { "view", { y = { 4 } } })
end)

check.test("single ops", function()
  check.equal(ts.load("matmul:m=3,n=5,k=7", { batch = 2 }).outputs, { y = { 2, 3, 5 } })
  check.equal(ts.load "conv:c=16,k=32,h=15,w=15,r=3,s=3,stride=2,pad=1,groups=16".effective_macs, 15488)
  check.equal(ts.load "max_pool:c=2,h=8,w=6,r=2,s=2,stride=2".outputs, { y = { 1, 2, 4, 3 } })
  check.equal(ts.load "layer_norm:m=3,n=8".params, 16)
  local mistakes = {
    ["matmul:m=3,n=5"] = "'k' is missing", ["matmul:m=3,m=3"] = "twice", ["matmul:m=0"] = "'m' is '0'",
    ["matmul:m=3x"] = "'3x'", ["matmul:m=99999999999999999999"] = "2^63", ["matmul:z=1"] = "size 'z'",
    ["matmull:m=1"] = "mean 'matmul'", ["conv:c=12,k=18,h=9,w=9,r=3,s=3,groups=5"] = "12 channels",
  }
  for model, message in pairs(mistakes) do check.fails(function() ts.load(model) end, model, message) end
end)

check.finish()
