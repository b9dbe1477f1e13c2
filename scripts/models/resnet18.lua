local resnet = require "models.parts.resnet"

return resnet("resnet18", "basic", { 2, 2, 2, 2 })
