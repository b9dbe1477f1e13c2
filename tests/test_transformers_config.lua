-- What the keys of a config.json do. Each count is worked out here from the layer sizes.
local ts = require "tilescout"
local check = require "support.check"
local configs = require "support.configs"
local small, op = configs.small, configs.op

local ATTENTION, MLP, TABLE = 2 * 64 * 64 + 2 * 64 * 32, 3 * 64 * 96, 100 * 64
local LLAMA = 2 * (ATTENTION + MLP + 2 * 64) + 64 + 2 * TABLE
local DECODE = { phase = "decode", tokens = 128 }

check.test("one decoded token of a model whose heads are wider than its width implies", function()
  local function load(more)
    return configs.load([[{"model_type": "llama", "hidden_size": 512, "num_attention_heads": 8,
      "intermediate_size": 1408, "num_hidden_layers": 4, "vocab_size": 1000]] .. more .. "}",
      { phase = "decode", tokens = 128, dtype = "fp16" })
  end
  local graph = load [[, "num_key_value_heads": 2, "head_dim": 96]]
  local function macs(name) return op(graph, "layers.3." .. name).macs end
  check.equal({ macs "self_attn.q_proj", macs "self_attn.o_proj", macs "self_attn.k_proj", macs "self_attn.v_proj" },
    { 393216, 393216, 98304, 98304 })
  check.equal(macs "mlp.gate_proj" + macs "mlp.up_proj" + macs "mlp.down_proj", 2162688)
  check.equal(macs "self_attn" + macs "self_attn/context", 196608)
  check.equal({ op(graph, "lm_head").macs, graph.macs, graph.kv_bytes_per_token }, { 512000, 13881344, 3072 })
  check.equal(load([[, "num_key_value_heads": 2, "head_dim": null]]).kv_bytes_per_token, 2048)
  check.equal(load([[, "num_key_value_heads": 2]]).kv_bytes_per_token, 2048)
  check.equal(load([[, "head_dim": 96]]).kv_bytes_per_token, 12288)
  check.fails(function() load [[, "num_key_value_heads": 3]] end, "'num_key_value_heads' is 3")
  check.fails(function() load [[, "model_type": "mamba"]] end, "'model_type' is \"mamba\"", "ts.families")
end)

check.test("each key moves the parameters by its own tensors", function()
  local experts = [["num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8]]
  local sparse = 64 * 4 + 4 * 3 * 64 * 8 - MLP
  for _, row in ipairs {
    { "llama", nil, 0 },
    { "llama", [["tie_word_embeddings": true]], -TABLE },
    { "llama", [["attention_bias": true]], 2 * (64 + 32 + 32 + 64) },
    { "llama", [["mlp_bias": true]], 2 * (96 + 96 + 64) },
    { "llama", [["architectures": ["LlamaModel"] ]], -TABLE },
    { "llama", [["architectures": ["LlamaForSequenceClassification"], "id2label": {"0": "a"}]], 64 - TABLE },
    { "llama", [["architectures": ["LlamaForTokenClassification"], "num_labels": 1]], 65 - TABLE },
    { "mistral", [["mlp_bias": true]], 0 },
    { "mistral", [["num_key_value_heads": null]], 2 * 2 * 64 * 32 },
    { "qwen2", nil, 2 * (64 + 32 + 32) },
    { "qwen3", nil, 2 * (7 * ATTENTION + 2 * 128) },
    { "gemma", [["head_dim": 16]], -TABLE },
    { "gemma2", [["head_dim": 16, "tie_word_embeddings": false]], 2 * 2 * 64 },
    { "qwen3_moe", experts, 2 * (2 * 16 + sparse) },
    { "qwen3_moe", experts .. [[, "decoder_sparse_step": 2]], 2 * 2 * 16 + sparse },
    { "qwen3_moe", experts .. [[, "decoder_sparse_step": 2, "mlp_only_layers": [1] ]], 2 * 2 * 16 },
    { "qwen2_moe", experts .. [[, "shared_expert_intermediate_size": 96]], 2 * (128 + sparse + MLP + 64) },
  } do
    check.equal({ row[1], row[2], small(row[1], row[2]).params - LLAMA }, row)
  end
end)

check.test("encoders and GPT-2 take their heads and sizes from the file", function()
  local blocks = 2 * (4 * 65 * 64 + 65 * 96 + 97 * 64 + 4 * 64)
  local body, dense = blocks + (100 + 512 + 2 + 2) * 64, 65 * 64
  for class, head in pairs { BertModel = dense, BertForMaskedLM = dense + 128 + 100, BertForQuestionAnswering = 130,
    BertForPreTraining = 2 * dense + 128 + 100 + 130, BertForSequenceClassification = dense + 130 } do
    check.equal(small("bert", ('"architectures": ["%s"]'):format(class)).params, body + head)
  end
  check.equal(small("gpt2", [["n_inner": 96, "n_positions": 10]]).params, blocks + (100 + 10 + 2) * 64)
  local vit = small("vit", [["image_size": [32, 48], "qkv_bias": false]], { batch = 2 })
  check.equal(vit.params, blocks - 2 * 3 * 64 + (3 * 256 + 1 + 1 + 7 + 2) * 64 + dense)
  check.equal(op(vit, "layers.0.self_attn").macs, 2 * 7 * 7 * 64)
  check.fails(function() small("gpt2", nil, { tokens = 1025 }) end, "only 1024 positions")
end)

check.test("latent attention caches the latent, and decode never expands it", function()
  local keys = [["kv_lora_rank": 24, "qk_nope_head_dim": 8, "qk_rope_head_dim": 4, "v_head_dim": 12, "q_lora_rank": ]]
  local decode = small("deepseek_v3", keys .. "null", DECODE)
  local prefill = small("deepseek_v3", keys .. "null", { tokens = 10 })
  local attention = 64 * 4 * 12 + 64 * 28 + 24 + 24 * 4 * 20 + 4 * 12 * 64
  check.equal({ decode.params, prefill.params }, { LLAMA + 2 * (attention - ATTENTION), decode.params })
  check.equal(decode.kv_bytes_per_token, 2 * 2 * 28)
  check.equal(decode.macs, decode.linear_macs_per_token + 2 * 4 * 128 * (28 + 24))
  check.equal(prefill.macs, 10 * (decode.linear_macs_per_token - TABLE) + TABLE + 2 * 4 * 100 * (12 + 12))
  check.equal(small("deepseek_v3", keys .. "16").params - decode.params, 2 * (64 * 16 + 16 + (16 - 64) * 48))
end)

check.test("a window limits what decode reads and what prefill needs", function()
  local function keys_read(model_type, more)
    local graph = small(model_type, more, DECODE)
    return { op(graph, "layers.0.self_attn").dims.n, op(graph, "layers.1.self_attn").dims.n }
  end
  check.equal(keys_read("mistral", [["sliding_window": 16]]), { 16, 16 })
  check.equal(keys_read("mistral", [["sliding_window": null]]), { 128, 128 })
  check.equal(keys_read("gemma2", [["sliding_window": 16]]), { 16, 128 })
  check.equal(keys_read("gemma2", [["sliding_window": 16, "layer_types": ["full_attention", "sliding_attention"] ]]),
    { 128, 16 })
  check.equal(keys_read("qwen2", [["sliding_window": 16, "max_window_layers": 1]]), { 128, 128 })
  check.equal(keys_read("qwen2", [["sliding_window": 16, "max_window_layers": 1, "use_sliding_window": true]]),
    { 128, 16 })
  local step = op(small("mistral", [["sliding_window": 16]], DECODE), "layers.0.self_attn")
  check.equal({ step.macs, step.effective_macs }, { 64 * 128, 64 * 16 })
  local scores = op(small("mistral", [["sliding_window": 3]], { tokens = 10 }), "layers.0.self_attn")
  check.equal({ scores.macs, scores.effective_macs }, { 64 * 100, 64 * (1 + 2 + 8 * 3) })
end)

check.test("a file's own formats are its dtype and its quantization_config", function()
  local function formats(model_type, more, options)
    local graph, list = small(model_type, more, options), {}
    for i, name in ipairs { "layers.0.self_attn.q_proj", "layers.1.mlp.experts.up_proj", "lm_head" } do
      local inputs = op(graph, name).inputs
      list[i] = graph.tensors[inputs[1]].format .. " " .. graph.tensors[inputs[2]].format
    end
    return list
  end
  local function quantised(keys) return [["torch_dtype": "float16", "quantization_config": {]] .. keys .. "}" end
  local plain = "fp16 fp16"
  check.equal(formats("mixtral", [["dtype": "float32"]]), { "fp32 fp32", "fp32 fp32", "fp32 fp32" })
  check.equal(formats("mixtral", quantised [["quant_method": "gptq", "bits": 4, "group_size": 32]]),
    { "fp16 int4/32:20", "fp16 int4/32:20", plain })
  check.equal(formats("mixtral", quantised [["quant_method": "awq", "modules_to_not_convert": ["self_attn"] ]]),
    { plain, "fp16 int4/128:20", plain })
  check.equal(formats("mixtral", quantised [["quant_method": "fp8", "weight_block_size": [128, 128] ]]),
    { "fp8 fp8/16384:32", "fp8 fp8/16384:32", plain })
  check.equal(formats("mixtral", quantised [["quant_method": "fp8",
    "ignored_layers": ["vision_tower.layers.0.self_attn", "language_model.model.layers.*.mlp"] ]]),
    { "fp8 fp8", plain, plain })
  check.equal(formats("gpt_oss", quantised [["quant_method": "mxfp4"]]), { plain, "fp16 mxfp4", plain })
  check.fails(function() small("llama", quantised [["quant_method": "hqq"]]) end,
    "'quantization_config.quant_method' is \"hqq\"", "--weights")
  check.equal(formats("mixtral", quantised [["quant_method": "hqq"]], { weights = "nvfp4" })[1], "fp16 nvfp4")
end)

check.test("files load as Python writes them", function()
  local text = '\xef\xbb\xbf\r\n{"model_type": "gpt2",\r\n"a": [NaN, -Infinity, Infinity, 123456789012345678901234],'
  check.equal(configs.load(text .. '"b": "\\" NaN \\\\"}').params, 124439808)
  check.fails(function() configs.load(text .. '"n_embd": NaN}') end, "'n_embd' is \"NaN\"")
  check.fails(function() configs.load(text) end, ":3: not valid JSON")
  check.fails(function() configs.load('{"a":' .. ("["):rep(100000)) end, "not valid JSON")
end)

check.test("what is not understood is refused by its key", function()
  for _, row in ipairs {
    { "llama", [["hidden_size": 64.5]], "'hidden_size' is 64.5" },
    { "llama", [["hidden_size": "64"]], "'hidden_size' is \"64\"" },
    { "llama", [["num_hidden_layers": 2000000000]], "at most 4096" },
    { "llama", [["tie_word_embeddings": "no"]], "'tie_word_embeddings'" },
    { "llama", [["num_local_experts": 8]], "'num_local_experts' is 8" },
    { "llama", [["hidden_act": "geglu"]], "'hidden_act'" },
    { "llama", [["hidden_size": 2147483644, "intermediate_size": 2147483647]], "overflows" },
    { "gpt2", [["add_cross_attention": true]], "'add_cross_attention'" },
    { "gpt2", [["architectures": ["GPT2DoubleHeadsModel"] ]], "'architectures'" },
    { "bert", [["position_embedding_type": "relative_key"]], "'position_embedding_type'" },
    { "bert", [["pruned_heads": {"0": [1]}]], "'pruned_heads'" },
    { "mixtral", [["num_experts_per_tok": 9]], "only 8 experts" },
    { "gemma2", [["layer_types": ["full_attention"] ]], "there are 2 layers" },
    { "gemma2", [["layer_types": ["full_attention", "linear_attention"] ]], "entry 1" },
    { "llava", [["text_config": {"num_attention_heads": 0}]], "'text_config.num_attention_heads' is 0" },
  } do
    check.fails(function() small(row[1], row[2]) end, row[3])
  end
  check.fails(function() small("bert", nil, DECODE) end, "'phase' is given")
  check.fails(function() small("llama", nil, { skew = 1 }) end, "'skew' is given")
end)

check.test("a script can add a family", function()
  function ts.families.mine(c)
    local m = ts.families.llama(c)
    m.norm = c:flag "typo" and m.norm or "layer_norm"
    if c:flag "typo" then rawset(m, "qk_nrom", true) end
    return m
  end
  check.equal(small("mine").params, LLAMA + 5 * 64)
  check.fails(function() small("mine", [["typo": true]]) end, "unknown field 'qk_nrom'")
end)

check.finish()
