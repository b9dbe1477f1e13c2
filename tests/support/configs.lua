-- config.json files for tests, written on the spot.
local ts = require "tilescout"
local configs = {}

---Loads a config from its text.
---@param text string
---@param options? ts.LoadOptions
---@return ts.Graph
function configs.load(text, options)
  local path = os.tmpname()
  assert(assert(io.open(path, "wb")):write(text)):close()
  local is_loaded, result = pcall(ts.load, path, options)
  os.remove(path)
  if not is_loaded then error(result, 0) end
  return result
end

---A model of width 64 with 4 heads, 2 KV heads, an MLP of 96, 2 layers and 100 words. Later keys replace those.
---@param model_type string
---@param more? string Keys as JSON, without the braces.
---@param options? ts.LoadOptions
---@return ts.Graph
function configs.small(model_type, more, options)
  return configs.load(([[{"model_type": "%s", "hidden_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2,
    "intermediate_size": 96, "num_hidden_layers": 2, "vocab_size": 100%s}]])
    :format(model_type, more and "," .. more or ""), options)
end

---@param graph ts.Graph
---@param name string
---@return ts.GraphOp
function configs.op(graph, name)
  for _, op in ipairs(graph.ops) do
    if op.name == name then return op end
  end
  error("there is no op " .. name)
end

return configs
