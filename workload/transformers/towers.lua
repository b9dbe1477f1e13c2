-- Images, and the parameters of the vision towers of multimodal models. Sums are in floats, which cannot wrap.
local towers = {}

---@param c ts.Config
---@param key string
---@return integer[] size Height and width.
local function pair(c, key)
  local sizes = c:integers(key, 1)
  if #sizes < 1 or #sizes > 2 then c:fail(key, "it must be a size, or a height and a width") end
  return { sizes[1], sizes[2] or sizes[1] }
end

---@param c ts.Config
---@return ts.Image
function towers.image(c)
  local size, patch = pair(c, "image_size"), pair(c, "patch_size")
  if patch[1] > size[1] or patch[2] > size[2] then c:fail("patch_size", "it must not exceed image_size") end
  return { channels = c:size "num_channels", size = size, patch = patch }
end

local function linear(inputs, outputs) return (inputs + 1.0) * outputs end

---Two layer norms, attention and an MLP, all with biases.
local function block(width, mlp)
  return 4 * width + 4 * linear(width, width) + linear(width, mlp) + linear(mlp, width)
end

---@param c ts.Config
---@param params number
---@return integer
local function exact(c, params)
  if params >= 2 ^ 53 then c:fail("vision_config", "it has more than 2^53 parameters") end
  return math.floor(params)
end

local CLIP_BASE = { hidden_size = 768, intermediate_size = 3072, num_hidden_layers = 12, image_size = 224,
  patch_size = 32, num_channels = 3, model_type = "clip_vision_model", vision_use_head = true }
local CLIP_LARGE = { hidden_size = 1024, intermediate_size = 4096, num_hidden_layers = 24, image_size = 336,
  patch_size = 14 }

---CLIP or SigLIP, and the projector.
---@param c ts.Config
---@param text_width integer
---@return integer
function towers.llava(c, text_width)
  c:defaults { multimodal_projector_bias = true, vision_feature_layer = -2 }
  local v = c:object "vision_config"
  if not c:get "vision_config" then v:defaults(CLIP_LARGE) end
  if v:get "model_type" == "siglip_vision_model" then v:defaults { patch_size = 16 } end
  v:defaults(CLIP_BASE)
  local width, mlp, image = v:size "hidden_size", v:size "intermediate_size", towers.image(v)
  local patches = (image.size[1] // image.patch[1]) * (image.size[2] // image.patch[2])
  local params = (1.0 * image.channels * image.patch[1] * image.patch[2] + patches + 2) * width
    + v:size "num_hidden_layers" * block(width, mlp)
  if v:choice("model_type", { clip_vision_model = "clip", siglip_vision_model = "siglip" }) == "clip" then
    params = params + 4 * width -- the class token, its position, and a first norm
  else -- the patches' bias, and a head that is a block with a probe in place of one norm
    params = params + width + (v:flag "vision_use_head" and block(width, mlp) - width or 0)
  end
  local features = 1.0 * width * #c:integers("vision_feature_layer", -(1 << 16))
  return exact(c, params + (features + text_width + (c:flag "multimodal_projector_bias" and 2 or 0)) * text_width)
end

---@param c ts.Config
---@return integer
function towers.qwen3_vl(c)
  local v = c:object "vision_config"
  v:defaults { depth = 27, hidden_size = 1152, intermediate_size = 4304, in_channels = 3, patch_size = 16,
    spatial_merge_size = 2, temporal_patch_size = 2, out_hidden_size = 3584, num_position_embeddings = 2304,
    deepstack_visual_indexes = { 8, 16, 24 } }
  local width = v:size "hidden_size"
  local merged = width * v:size "spatial_merge_size" ^ 2
  local merger = linear(merged, merged) + linear(merged, v:size "out_hidden_size")
  return exact(c, linear(v:size "patch_size" ^ 2 * v:size "in_channels" * v:size "temporal_patch_size", width)
    + 1.0 * v:size "num_position_embeddings" * width + v:size "depth" * block(width, v:size "intermediate_size")
    + (2 * width + merger) + #v:integers("deepstack_visual_indexes", 0) * (2 * merged + merger))
end

return towers
