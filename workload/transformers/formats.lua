-- The number formats that a config names: its dtype and its quantization_config.

---@class ts.ConfigFormats
---@field dtype string
---@field weights? string Of the quantised matrices.
---@field inputs? string What their inputs are quantised to first.
---@field kv? string
---@field only_experts? boolean
---@field skipped string[] Patterns for the modules that stay in `dtype`.

local DTYPES = { float32 = "fp32", float16 = "fp16", bfloat16 = "bf16", float64 = "fp64" }
local ADVICE = "give --weights or --dtype to choose the formats yourself"

---Each group has a 16-bit scale and a zero point. A scale for a whole channel takes no room.
---@param q ts.Config
---@return table
local function grouped(q)
  q:defaults { bits = 4, group_size = 128, zero_point = true }
  local bits_key, group = q:either("bits", "w_bit"), q:size(q:either("group_size", "q_group_size"), -1)
  local bits = q:size(bits_key)
  if bits ~= 2 and bits ~= 4 and bits ~= 8 then q:fail(bits_key, "it must be 2, 4 or 8; " .. ADVICE) end
  if group < 1 then return { weights = "int" .. bits } end
  return { weights = ("int%d/%d:%d"):format(bits, group, 16 + (q:flag "zero_point" and bits or 0)) }
end

---@type table<string, fun(q: ts.Config): table>
local METHODS = {
  gptq = grouped,
  awq = grouped,
  mxfp4 = function() return { weights = "mxfp4", only_experts = true } end,
  fp8 = function(q)
    local sides = q:integers("weight_block_size", 1)
    if #sides ~= 0 and #sides ~= 2 then q:fail("weight_block_size", "it must be two sizes") end
    return { weights = #sides == 2 and ("fp8/%d:32"):format(sides[1] * sides[2]) or "fp8", inputs = "fp8",
      kv = q:get "kv_cache_scheme" and "fp8" or nil }
  end,
}

---A module's name, in which * stands for anything, as a pattern for the end of a name or of a parent's name.
---@param name string
---@return string
local function pattern(name)
  name = name:gsub("^model%.", ""):gsub("^language_model%.", ""):gsub("^model%.", "")
  return "%." .. name:gsub("[^%w*]", "%%%0"):gsub("%*+", "[^.]*", 4) .. "%."
end

---@param c ts.Config
---@param uses_quantisation boolean
---@return ts.ConfigFormats
return function(c, uses_quantisation)
  local formats = { dtype = "bf16", skipped = {} }
  local q
  for _, source in ipairs { c:object "text_config", c } do
    if source:get "quantization_config" then q = source:object "quantization_config" end
    local key = source:either("torch_dtype", "dtype")
    if source:get(key) then formats.dtype = source:choice(key, DTYPES) end
  end
  if not (uses_quantisation and q) then return formats end
  for key, value in pairs(q:choice("quant_method", METHODS, ADVICE)(q)) do formats[key] = value end
  for _, key in ipairs { "modules_in_block_to_quantize", "dynamic", "lm_head" } do
    if q:is_ignored(key) then q:fail(key, "that is not supported; " .. ADVICE) end
  end
  for i, name in ipairs(q:names(q:either("modules_to_not_convert", "ignored_layers")) or {}) do
    formats.skipped[i] = pattern(name)
  end
  c:assume(("as quantization_config says, %s are %s%s; the other weights are %s"):format(
    formats.only_experts and "the experts" or "the blocks' matrices, but for routers,", formats.weights,
    formats.inputs and " with inputs in " .. formats.inputs or "", formats.dtype))
  return formats
end
