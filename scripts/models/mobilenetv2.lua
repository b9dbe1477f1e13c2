-- MobileNetV2 on 224 x 224 images.
local ts = require "tilescout"
local layers = require "models.parts.layers"
local conv = layers.conv_norm

-- Expansion, channels, blocks, and the first block's stride.
local stages = {
  { 1, 16, 1, 1 }, { 6, 24, 2, 2 }, { 6, 32, 3, 2 }, { 6, 64, 4, 2 },
  { 6, 96, 3, 1 }, { 6, 160, 3, 2 }, { 6, 320, 1, 1 },
}

---@param options ts.ModelSizes
---@return ts.Graph
return function(options)
  return ts.graph("mobilenetv2", function(g)
    local x = g:relu6(conv(g, "stem", g:input("image", { options.batch or 1, 3, 224, 224 }), 32, 3, 2))
    for stage, sizes in ipairs(stages) do
      local expansion, channels, blocks, stride = table.unpack(sizes)
      for block = 1, blocks do
        local name, hidden = ("stage%d.%d"):format(stage, block), expansion * x.shape[2]
        local y = expansion == 1 and x or g:relu6(conv(g, name .. ".expand", x, hidden, 1))
        y = g:relu6(conv(g, name .. ".depthwise", y, hidden, 3, block == 1 and stride or 1, hidden))
        y = conv(g, name .. ".project", y, channels, 1)
        x = block == 1 and y or g:add(y, x)
      end
    end
    x = g:relu6(conv(g, "head", x, 1280, 1))
    return layers.linear(g, "classifier", g:flatten(g:global_avg_pool(x)), 1000)
  end)
end
