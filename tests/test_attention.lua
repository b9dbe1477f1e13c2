-- g:attention and g:rope: shapes, bands against loops, and errors.
local check = require "support.check"
local ts = require "tilescout"

local BATCH, HEADS, KV_HEADS, D, DV = 2, 6, 2, 8, 5

---@param queries integer
---@param keys integer
---@param options ts.AttentionOptions
---@return ts.Graph
local function attention(queries, keys, options)
  options.name = "a"
  return ts.graph("attention", function(g)
    return g:attention(g:input("q", { BATCH, HEADS, queries, D }, "int8"),
      g:input("k", { BATCH, KV_HEADS, keys, D }, "int8"), g:input("v", { BATCH, KV_HEADS, keys, DV }, "int8"), options)
  end)
end

---@return integer pairs, integer keys those that some query sees
local function count_by_loops(queries, keys, causal, window)
  local count, seen = 0, 0
  for key = 0, keys - 1 do
    local before = count
    for position = keys - queries, keys - 1 do
      if not (causal and key > position) and math.abs(key - position) < window then count = count + 1 end
    end
    if count > before then seen = seen + 1 end
  end
  return count, seen
end

check.test("the heads of a group are rows of one product", function()
  local graph = attention(3, 7, {})
  check.equal(graph.outputs, { a = { BATCH, HEADS, 3, DV } })
  check.equal(#graph.ops, 3)
  check.equal(graph.ops[1].dims, { b = BATCH, h = KV_HEADS, g = 3, m = 3, n = 7, k = D })
  check.equal(graph.ops[2].kind, "scan")
  check.equal(graph.ops[3].inputs[2], "v")
end)

check.test("masked work and bytes equal those counted by loops", function()
  for keys = 1, 6 do
    for queries = 1, keys do
      for _, window in ipairs { 1, 2, 3, 6, math.maxinteger } do
        for _, causal in ipairs { true, false } do
          local graph = attention(queries, keys, { causal = causal, window = window })
          local count, seen = count_by_loops(queries, keys, causal, window)
          check.equal(graph.macs, BATCH * HEADS * queries * keys * (D + DV))
          check.equal(graph.effective_macs, BATCH * HEADS * count * (D + DV))
          check.equal(graph.ops[2].vector_ops, BATCH * HEADS * count * 10)
          check.equal(graph.ops[1].min_bytes, BATCH * (HEADS * (queries * D + count) + KV_HEADS * seen * D))
        end
      end
    end
  end
end)

check.test("a mask is an operand of the softmax, and widens nothing", function()
  local graph = ts.graph("masked", function(g)
    local x = g:input("x", { 1, 2, 4, 8 }, "int8")
    return g:attention(x, x, x, { name = "a", mask = g:input("mask", { 4, 4 }, "fp32"), softcap = 50 })
  end)
  check.equal(graph.ops[2].inputs[2], "mask")
  check.equal(graph.ops[2].vector_ops, 2 * 4 * 4 * (10 + 1 + 12))
  check.equal({ graph.tensors[graph.ops[2].output].format, graph.tensors.a.format }, { "int8", "int8" })
end)

check.test("shapes that do not fit are refused", function()
  check.fails(function() attention(5, 4, { causal = true }) end, "g:attention 'a'", "5 queries and 4 keys")
  check.fails(function()
    ts.graph("bad", function(g)
      local kv = g:input("kv", { 1, 4, 8, 8 })
      return g:attention(g:input("q", { 1, 6, 8, 8 }), kv, kv)
    end)
  end, "q is [1,6,8,8]", "a multiple")
end)

check.test("rope reads each table once, and leaves the other features where they are", function()
  local graph = ts.graph("rope", function(g)
    local cos, sin = g:weight("cos", { 5, 4 }, "int8"), g:weight("sin", { 5, 4 }, "int8")
    return g:rope(g:input("x", { 3, 5, 12 }, "int8"), { name = "r", cos = cos, sin = sin, rotated = 8 })
  end)
  local work, bytes = 0, 0
  for _, op in ipairs(graph.ops) do work, bytes = work + op.vector_ops, bytes + op.min_bytes end
  check.equal(graph.outputs, { r = { 3, 5, 12 } })
  check.equal({ work, bytes }, { 3 * 5 * 8 * 3, 2 * 3 * 5 * 8 + 2 * 5 * 4 })
  check.fails(function() ts.graph("odd", function(g) return g:rope(g:input("x", { 4, 7 })) end) end, "even count")
end)

check.finish()
