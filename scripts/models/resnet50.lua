local resnet = require "models.parts.resnet"

return resnet("resnet50", "bottleneck", { 3, 4, 6, 3 })
