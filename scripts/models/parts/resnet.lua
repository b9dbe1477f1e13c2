-- The ResNet family on 224 x 224 images, with a bottleneck's stride on its 3 x 3 convolution (the "v1.5" form).
local ts = require "tilescout"
local layers = require "models.parts.layers"
local conv = layers.conv_norm

---@alias ResNetBranch fun(g: ts.Builder, name: string, x: ts.Tensor, width: integer, stride: integer): ts.Tensor

---@type table<string, ResNetBranch>
local branches = {
  basic = function(g, name, x, width, stride)
    return conv(g, name .. ".conv2", g:relu(conv(g, name .. ".conv1", x, width, 3, stride)), width, 3)
  end,
  bottleneck = function(g, name, x, width, stride)
    x = g:relu(conv(g, name .. ".conv1", x, width, 1))
    x = g:relu(conv(g, name .. ".conv2", x, width, 3, stride))
    return conv(g, name .. ".conv3", x, 4 * width, 1)
  end,
}

---@param model string
---@param block "basic"|"bottleneck"
---@param depths integer[] The blocks of each stage.
---@return fun(options: ts.ModelSizes): ts.Graph
return function(model, block, depths)
  return function(options)
    return ts.graph(model, function(g)
      local x = g:input("image", { options.batch or 1, 3, 224, 224 })
      x = g:max_pool(g:relu(conv(g, "conv1", x, 64, 7, 2)), { kernel = 3, stride = 2, pad = 1 })
      for stage, depth in ipairs(depths) do
        for index = 0, depth - 1 do
          local name, width = ("layer%d.%d"):format(stage, index), 32 << stage
          local stride = (stage > 1 and index == 0) and 2 or 1
          local channels = block == "bottleneck" and 4 * width or width
          local shortcut = x.shape[2] == channels and x or conv(g, name .. ".downsample", x, channels, 1, stride)
          x = g:relu(g:add(branches[block](g, name, x, width, stride), shortcut))
        end
      end
      return layers.linear(g, "fc", g:flatten(g:global_avg_pool(x)), 1000)
    end)
  end
end
