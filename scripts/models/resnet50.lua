-- ResNet-50 on 224 x 224 images, with the stride on each block's 3 x 3 convolution (the "v1.5" form).
local ts = require "tilescout"

---A convolution and its batch norm.
---@param g ts.Builder
---@param name string
---@param x ts.Tensor
---@param filters integer
---@param kernel integer
---@param stride integer
---@return ts.Tensor
local function conv(g, name, x, filters, kernel, stride)
  local w = g:weight(name .. ".weight", { filters, x.shape[2], kernel, kernel })
  x = g:conv(x, w, { name = name, stride = stride, pad = kernel // 2 })
  return g:batch_norm(x, { name = name .. ".norm" })
end

---@param g ts.Builder
---@param name string
---@param x ts.Tensor
---@param width integer
---@param stride integer
---@return ts.Tensor
local function bottleneck(g, name, x, width, stride)
  local shortcut = x
  if x.shape[2] ~= 4 * width then shortcut = conv(g, name .. ".downsample", x, 4 * width, 1, stride) end
  x = g:relu(conv(g, name .. ".conv1", x, width, 1, 1))
  x = g:relu(conv(g, name .. ".conv2", x, width, 3, stride))
  return g:relu(g:add(conv(g, name .. ".conv3", x, 4 * width, 1, 1), shortcut))
end

---@param options ts.ModelSizes
---@return ts.Graph
return function(options)
  return ts.graph("resnet50", function(g)
    local x = g:input("image", { options.batch or 1, 3, 224, 224 })
    x = g:max_pool(g:relu(conv(g, "conv1", x, 64, 7, 2)), { kernel = 3, stride = 2, pad = 1 })
    for stage, blocks in ipairs { 3, 4, 6, 3 } do
      for block = 0, blocks - 1 do
        local stride = (stage > 1 and block == 0) and 2 or 1
        x = bottleneck(g, ("layer%d.%d"):format(stage, block), x, 32 << stage, stride)
      end
    end
    x = g:flatten(g:global_avg_pool(x))
    return g:matmul(x, g:weight("fc.weight", { 2048, 1000 }), { name = "fc", bias = g:weight("fc.bias", { 1000 }) })
  end)
end
