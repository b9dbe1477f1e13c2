-- The keys of a config.json, checked as they are read. Each mistake raises a message that names its key.

-- No product of two sizes can wrap. The graph builder checks longer ones.
local MAX_SIZE = (1 << 31) - 1

---@class ts.Config
---@field private values table<string, any> Null is a userdata.
---@field private prefix string Where this object lies in the file: "text_config."
---@field private fallbacks table<string, any>
---@field private is_read table<string, boolean>
---@field notes string[] Assumptions to print; shared by all the objects of a file.
local Config = {}
Config.__index = Config

---@param values table<string, any>
---@param prefix? string
---@param notes? string[]
---@return ts.Config
function Config.new(values, prefix, notes)
  local fields = { values = values, prefix = prefix or "", notes = notes or {}, fallbacks = {}, is_read = {} }
  return setmetatable(fields, Config)
end

---@param value any
---@return string
local function show(value)
  if value == nil then return "missing" end
  if type(value) == "userdata" then return "null" end
  if type(value) == "table" then return #value > 0 and "a list of " .. #value or "an object" end
  if type(value) == "string" then return '"' .. value:sub(1, 60):gsub("[^ -~]", "?") .. '"' end
  return tostring(math.type(value) and math.tointeger(value) or value)
end

---Raises "'KEY' is VALUE; CAUSE".
---@param key string
---@param cause string
function Config:fail(key, cause)
  local value, origin = self.values[key], ""
  if value == nil and self.fallbacks[key] ~= nil then value, origin = self.fallbacks[key], " by default" end
  error(("'%s%s' is %s%s; %s"):format(self.prefix, key, show(value), origin, cause), 0)
end

---@param note string Printed with the results.
function Config:assume(note) self.notes[#self.notes + 1] = note end

---Gives values to absent keys. The first default for a key wins, so a family can go on to call another.
---@param defaults table<string, any>
function Config:defaults(defaults)
  for key, value in pairs(defaults) do
    if self.fallbacks[key] == nil then self.fallbacks[key] = value end
  end
end

---`key`, or its other name if the file has that.
---@param key string
---@param alias string
---@return string
function Config:either(key, alias)
  self.is_read[key] = true
  return self.values[alias] ~= nil and type(self.values[alias]) ~= "userdata" and alias or key
end

---The unchecked value: the default if the key is absent, and nil if it is null.
---@param key string
---@return any
function Config:get(key)
  self.is_read[key] = true
  local value = self.values[key]
  if value == nil then return self.fallbacks[key] end
  if type(value) ~= "userdata" then return value end
end

---Whether the file sets a key to something other than null, false, 0 or nothing, and it has not been read.
---@param key string
---@return boolean
function Config:is_ignored(key)
  local value = self.values[key]
  if self.is_read[key] or not value or value == 0 or type(value) == "userdata" then return false end
  return type(value) ~= "table" or next(value) ~= nil
end

---@private
---@param key string
---@param value any
---@param least integer
---@return integer
function Config:integer(key, value, least)
  local integer = math.type(value) and math.tointeger(value)
  if not integer or integer < least or integer > MAX_SIZE then
    self:fail(key, ("it must hold whole numbers from %d to %d"):format(least, MAX_SIZE))
  end
  return integer --[[@as integer]]
end

---A size. Null is the default too.
---@param key string
---@param least? integer 1 unless given.
---@return integer
function Config:size(key, least)
  local value = self:get(key)
  if value == nil then value = self.fallbacks[key] end
  return self:integer(key, value, least or 1)
end

---A size, or nil if the key is null, or absent with no default.
---@param key string
---@param least? integer
---@return integer?
function Config:optional(key, least)
  if self:get(key) ~= nil then return self:size(key, least) end
end

---A list of whole numbers; one alone is a list of one.
---@param key string
---@param least integer
---@return integer[]
function Config:integers(key, least)
  local value, list = self:get(key), {}
  if value == nil then value = self.fallbacks[key] or {} end
  if type(value) ~= "table" or (#value == 0 and next(value)) then value = { value } end
  for i, item in ipairs(value) do list[i] = self:integer(key, item, least) end
  return list
end

---False if the key is null, as in Python.
---@param key string
---@return boolean
function Config:flag(key)
  local value = self:get(key)
  if value ~= nil and type(value) ~= "boolean" then self:fail(key, "it must be true or false") end
  return value == true
end

---@param key string
---@return string[]?
function Config:names(key)
  local list = self:get(key)
  if list == nil then return nil end
  if type(list) ~= "table" or (#list == 0 and next(list)) then self:fail(key, "it must be a list of names") end
  for _, item in ipairs(list) do
    if type(item) ~= "string" then self:fail(key, "it must be a list of names") end
  end
  return list
end

---What `choices` holds for the key's value.
---@generic T
---@param key string
---@param choices table<string, T>
---@param advice? string
---@return T
function Config:choice(key, choices, advice)
  local value = self:get(key)
  if value == nil then value = self.fallbacks[key] end
  if choices[value] ~= nil then return choices[value] end
  local names = {}
  for name in pairs(choices) do names[#names + 1] = tostring(name) end
  table.sort(names)
  return self:fail(key, "it must be one of " .. table.concat(names, ", ") .. (advice and "; " .. advice or ""))
end

---A nested object, which is empty if the key is absent or null.
---@param key string
---@return ts.Config
function Config:object(key)
  local value = self:get(key)
  if value ~= nil and (type(value) ~= "table" or #value > 0) then self:fail(key, "it must be an object") end
  return Config.new(value or {}, self.prefix .. key .. ".", self.notes)
end

---`whole` divided by the key's size, which must divide it.
---@param whole integer
---@param what string
---@param key string
---@return integer
function Config:share(whole, what, key)
  local parts = self:size(key)
  if whole % parts ~= 0 then self:fail(key, ("it must divide %s, %d"):format(what, whole)) end
  return whole // parts
end

-- Keys that would change the model beyond recognition, and keys that some families just do not have.
local STRUCTURAL = {
  "add_cross_attention", "attention_chunk_size", "index_topk", "is_encoder_decoder", "kv_lora_rank",
  "mm_vision_tower", "n_routed_experts", "num_experts", "num_kv_shared_layers", "num_local_experts", "pruned_heads",
  "shared_expert_intermediate_size", "use_bidirectional_attention", "vision_config",
}
local FOREIGN = { "attention_bias", "head_dim", "layer_types", "mlp_bias", "num_key_value_heads", "sliding_window" }

---Refuses or reports the keys that change shapes, and that the family has not read.
function Config:check_unread()
  for _, key in ipairs(STRUCTURAL) do
    if self:is_ignored(key) then self:fail(key, "that is not supported for this model_type") end
  end
  for _, key in ipairs(FOREIGN) do
    if self:is_ignored(key) then self:assume(("'%s%s' has no effect on this model_type"):format(self.prefix, key)) end
  end
end

return Config
