local layers = require "models.parts.layers"

---Multi-scale deformable attention, without its output projection. Each head of each query samples every map at
---`points` places near the query's reference point, and takes a weighted sum.
---@param g ts.Builder
---@param name string
---@param queries ts.Tensor [batch, queries, features]
---@param references ts.Tensor [batch, queries, 2]
---@param maps ts.Tensor[] Each [batch, width, rows, columns].
---@param heads integer
---@param points integer
---@return ts.Tensor # [batch, queries, width]
return function(g, name, queries, references, maps, heads, points)
  local batch, count, width = queries.shape[1], queries.shape[2], maps[1].shape[2]
  local places = g:reshape(layers.linear(g, name .. ".offsets", queries, heads * #maps * points * 2),
    { batch, count, heads, #maps, points, 2 })
  places = g:transpose(g:add(places, g:reshape(references, { batch, count, 1, 1, 1, 2 })), { 3, 0, 2, 1, 4, 5 })
  local shares = layers.linear(g, name .. ".shares", queries, heads * #maps * points)
  shares = g:softmax(g:reshape(shares, { batch, count, heads, -1 }))
  shares = g:transpose(g:reshape(shares, { batch, count, heads, #maps, points }), { 3, 0, 2, 1, 4 })

  local w, bias = g:weight(name .. ".value.weight", { width, width, 1, 1 }), g:weight(name .. ".value.bias", { width })
  local sum
  for level, map in ipairs(maps) do
    local own = { start = level - 1, stop = level }
    local values = g:conv(map, w, { name = name .. ".value" .. level, bias = bias })
    local samples = g:grid_sample(g:reshape(values, { batch * heads, -1, map.shape[3], map.shape[4] }),
      g:reshape(g:slice(places, 0, own), { -1, count, points, 2 }), { name = name .. ".sample" .. level })
    samples = g:mul(samples, g:reshape(g:slice(shares, 0, own), { -1, 1, count, points }))
    local part = g:reduce_sum(samples, { axes = { -1 }, name = name .. ".sum" .. level })
    sum = sum and g:add(part, sum) or part
  end
  return g:transpose(g:reshape(sum, { batch, width, count }), { 0, 2, 1 })
end
