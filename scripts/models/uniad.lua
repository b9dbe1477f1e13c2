-- One frame of a driving stack shaped like UniAD's perception. docs/built-in-models.md says which sizes are assumed.
local ts = require "tilescout"
local deformable = require "models.parts.deformable"
local layers = require "models.parts.layers"
local conv, linear, add_norm = layers.conv_norm, layers.linear, layers.add_norm

local CAMERAS, ROWS, COLUMNS = 6, 928, 1600
local REGNET = { widths = { 168, 392, 784, 1624 }, depths = { 2, 4, 10, 1 }, group = 56 } -- RegNetX-6.4GF
local WIDTH, HEADS, HIDDEN, DEPTH = 256, 8, 512, 6
local SIDE = 200 -- of the bird's-eye view (BEV), in cells
local CELLS_IN_VIEW, VIEWS_OF_A_CELL = 10000, 2
local TRACK_QUERIES, MAP_QUERIES = 900, 300

---@param g ts.Builder
---@param images ts.Tensor
---@return ts.Tensor[] # The result of each stage.
local function regnet(g, images)
  local x, stages = g:relu(conv(g, "image.stem", images, 32, 3, 2)), {}
  for stage, width in ipairs(REGNET.widths) do
    for block = 1, REGNET.depths[stage] do
      local name, stride = ("image.stage%d.%d"):format(stage, block), block == 1 and 2 or 1
      local shortcut = block > 1 and x or conv(g, name .. ".downsample", x, width, 1, stride)
      x = g:relu(conv(g, name .. ".conv1", x, width, 1))
      x = g:relu(conv(g, name .. ".conv2", x, width, 3, stride, width // REGNET.group))
      x = g:relu(g:add(conv(g, name .. ".conv3", x, width, 1), shortcut))
    end
    stages[stage] = x
  end
  return stages
end

---@param g ts.Builder
---@param stages ts.Tensor[]
---@return ts.Tensor[] # Maps at 1/8, 1/16, 1/32 and 1/64 of the image.
local function feature_pyramid(g, stages)
  local maps, above = {}, nil
  for level = 3, 1, -1 do
    local x = conv(g, "image.lateral" .. level, stages[level + 1], WIDTH, 1)
    above = above and g:add(x, g:resize(above, x.shape)) or x
    maps[level] = conv(g, "image.pyramid" .. level, above, WIDTH, 3)
  end
  maps[4] = conv(g, "image.pyramid4", g:relu(maps[3]), WIDTH, 3, 2)
  return maps
end

---@param g ts.Builder
---@param bev ts.Tensor [batch, cells, width]
---@return ts.Tensor # [batch, width, side, side]
local function as_map(g, bev)
  return g:reshape(g:transpose(bev, { 0, 2, 1 }), { -1, WIDTH, SIDE, SIDE })
end

---Each cell samples the last frame's BEV and this one's.
---@param g ts.Builder
---@param name string
---@param bev ts.Tensor
---@param history { map: ts.Tensor, cells: ts.Tensor, places: ts.Tensor }
---@return ts.Tensor
local function temporal_attention(g, name, bev, history)
  local both = g:concat({ history.cells, bev }, 2)
  local found = deformable(g, name, both, history.places, { history.map, as_map(g, bev) }, HEADS, 4)
  return add_norm(g, name .. ".norm", bev, linear(g, name .. ".out", found, WIDTH))
end

---Aligns the last frame's BEV with the car's motion, and blends it into the learned queries.
---@param g ts.Builder
---@param batch integer
---@return ts.Tensor bev
---@return table history
local function temporal_fusion(g, batch)
  local places = g:input("cell_places", { batch, SIDE * SIDE, 2 })
  local map = g:grid_sample(g:input("last_bev", { batch, WIDTH, SIDE, SIDE }),
    g:reshape(places, { batch, SIDE, SIDE, 2 }), { name = "temporal.align" })
  local history = { map = map, cells = g:transpose(g:reshape(map, { batch, WIDTH, -1 }), { 0, 2, 1 }), places = places }
  local bev = g:add(g:weight("bev.queries", { SIDE * SIDE, WIDTH }), g:input("motion", { batch, 1, WIDTH }))
  return temporal_attention(g, "temporal.attention", bev, history), history
end

---@param g ts.Builder
---@param bev ts.Tensor
---@param history table
---@param maps ts.Tensor[]
---@return ts.Tensor
local function bevformer(g, bev, history, maps)
  local batch = bev.shape[1]
  local in_view = g:input("cells_in_view", { CAMERAS, CELLS_IN_VIEW }, "int32")
  local views = g:input("views_of_cells", { SIDE * SIDE, VIEWS_OF_A_CELL }, "int32")
  local pixels = g:input("pixels_of_cells", { batch * CAMERAS, CELLS_IN_VIEW, 2 })
  for layer = 1, DEPTH do
    local name = "bev.layer" .. layer
    bev = temporal_attention(g, name .. ".temporal", bev, history)
    local queries = g:reshape(g:gather(bev, in_view, { axis = 1 }), { batch * CAMERAS, CELLS_IN_VIEW, WIDTH })
    local found = deformable(g, name .. ".cameras", queries, pixels, maps, HEADS, 8)
    found = g:reduce_mean(g:gather(g:reshape(found, { batch, -1, WIDTH }), views, { axis = 1 }), { axes = { 2 } })
    bev = add_norm(g, name .. ".cameras.norm", bev, linear(g, name .. ".cameras.out", found, WIDTH))
    bev = add_norm(g, name .. ".norm", bev, layers.mlp(g, name .. ".mlp", bev, HIDDEN, g.relu))
  end
  return bev
end

---Queries attend to each other and sample the BEV. Each layer refines their boxes.
---@param g ts.Builder
---@param task string
---@param count integer
---@param map ts.Tensor
---@return ts.Tensor queries
---@return ts.Tensor boxes
local function decoder(g, task, count, map)
  local x = g:input(task .. "_queries", { map.shape[1], count, WIDTH })
  local boxes = g:input(task .. "_boxes", { map.shape[1], count, 10 })
  for layer = 1, DEPTH do
    local name = task .. ".layer" .. layer
    x = add_norm(g, name .. ".norm1", x, layers.self_attention(g, name .. ".attention", x, HEADS))
    local found = deformable(g, name .. ".bev", x, g:slice(boxes, 2, { stop = 2 }), { map }, HEADS, 4)
    x = add_norm(g, name .. ".norm2", x, linear(g, name .. ".bev.out", found, WIDTH))
    x = add_norm(g, name .. ".norm3", x, layers.mlp(g, name .. ".mlp", x, HIDDEN, g.relu))
    boxes = g:add(linear(g, name .. ".box.out", g:relu(layers.mlp(g, name .. ".box", x, WIDTH, g.relu)), 10), boxes)
  end
  return x, boxes
end

---@param options ts.ModelSizes
---@return ts.Graph
return function(options)
  return ts.graph("uniad", function(g)
    local batch = options.batch or 1
    local maps = feature_pyramid(g, regnet(g, g:input("images", { batch * CAMERAS, 3, ROWS, COLUMNS })))
    local queries, history = temporal_fusion(g, batch)
    local bev = as_map(g, bevformer(g, queries, history, maps))
    local tracks, boxes = decoder(g, "track", TRACK_QUERIES, bev)
    local classes = linear(g, "track.classes", tracks, 10)
    local elements, outlines = decoder(g, "map", MAP_QUERIES, bev)
    local masks = g:matmul(elements, g:reshape(bev, { batch, WIDTH, -1 }), { name = "map.masks" })
    return bev, tracks, boxes, classes, outlines, masks
  end)
end
