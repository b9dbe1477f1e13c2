/* The fused ops of transformer exports: shapes, work and bytes by formula. Operands are int8 unless said. */
#include "base/checked.h"
#include "tests/support/onnx_loading.h"
#include "workload/counts.h"

#include <string.h>

#define MICROSOFT "com.microsoft:"

static const ts_model_sizes no_sizes;

static const char *save_node(const char *type, const char *operands, const char *outputs,
                             const char *attributes) {
    onnx_writer file = {.opset = 23};
    onnx_add_node(&file, type, operands, outputs, attributes);
    return onnx_save(&file, outputs);
}

/* The types of the ops that are not views, and their bytes. */
static const char *running_ops(int64_t *bytes) {
    const char *text = "";
    *bytes = 0;
    for (const ts_op *op = onnx_graph.ops; op < onnx_graph.ops + onnx_graph.op_count; op++) {
        if (op->kind != TS_OP_VIEW)
            text = test_format("%s%s%s", text, *text ? " " : "", op->type);
        *bytes += ts_op_min_bytes(&onnx_graph, op);
    }
    return text;
}

static void attention_ops_have_exact_shapes_and_counts(void **state) {
    (void)state;
    /* 4 heads of 8 features, 3 queries and, with the past, 10 keys. A causal mask leaves 8 + 9 + 10 pairs. */
    enum { PAIR = 4 * 2 * 8, DENSE = 30 * PAIR, CAUSAL = 27 * PAIR, PROJECTION = 3 * 16 * 96 };
    static const char plain[] = "scores softmax context";
    static const char cached[] = "transpose transpose scores softmax context"; /* of the new positions */
    static const struct {
        const char *type, *operands, *outputs, *attributes, *ops, *present;
        int macs, effective_macs;
    } rows[] = {
        {"Attention", "1,3,32 1,10,16 1,10,16", "y", "q_num_heads=4 kv_num_heads=2", plain, NULL, DENSE,
         DENSE},
        {"Attention", "1,3,32 1,10,16 1,10,16", "y", "q_num_heads=4 kv_num_heads=2 is_causal=1", plain, NULL,
         DENSE, (1 + 2 + 3) * PAIR},
        {"Attention", "1,3,32 1,3,16 1,3,16 3,10 1,2,7,8 1,2,7,8", "y,p",
         "q_num_heads=4 kv_num_heads=2 is_causal=1", cached, "[1,2,10,8]", DENSE, CAUSAL},
        {MICROSOFT "GroupQueryAttention", "1,3,32 1,3,16 1,3,16 1,2,7,8 1,2,7,8 i1 i1", "y,p",
         "num_heads=4 kv_num_heads=2", cached, "[1,2,10,8]", DENSE, CAUSAL},
        {MICROSOFT "GroupQueryAttention", "1,3,32 1,3,16 1,3,16 1,2,64,8 1,2,64,8 i1 =10", "y,p",
         "num_heads=4 kv_num_heads=2 local_window_size=4", cached, "[1,2,64,8]", DENSE, 3 * 4 * PAIR},
        {MICROSOFT "GroupQueryAttention", "1,3,64 - - 1,2,7,8 1,2,7,8 i1 =10 w64,4 w64,4", "y,p",
         "num_heads=4 kv_num_heads=2 do_rotary=1", "transpose rope rope scores softmax context", "[1,2,10,8]",
         DENSE, CAUSAL},
        {MICROSOFT "MultiHeadAttention", "1,3,32 1,10,32 1,10,32 w96 i1,10 1,4,3,10", "y", "num_heads=4",
         "bias bias bias scores softmax context", NULL, DENSE, DENSE},
        {MICROSOFT "MultiHeadAttention", "1,3,32 1,10,4,2,8", "y", "num_heads=4", plain, NULL, DENSE, DENSE},
        {MICROSOFT "MultiHeadAttention", "1,3,4,3,8 - - - i1 - 1,4,7,8 1,4,7,8", "y,p",
         "num_heads=4 unidirectional=1", cached, "[1,4,10,8]", DENSE, CAUSAL},
        {MICROSOFT "Attention", "1,3,16 w16,96 w96 i1,3", "y", "num_heads=4",
         "matmul bias scores softmax context", NULL, PROJECTION + 9 * PAIR, PROJECTION + 9 * PAIR},
        {MICROSOFT "Attention", "1,3,16 w16,96 - - 2,1,4,7,8", "y,p", "num_heads=4 unidirectional=1",
         "matmul transpose transpose scores softmax context", "[2,1,4,10,8]", PROJECTION + DENSE,
         PROJECTION + CAUSAL},
        {"RotaryEmbedding", "1,3,32 w64,4 w64,4 i1,3", "y", "num_heads=4", "gather gather rope", NULL, 0, 0},
        {MICROSOFT "RotaryEmbedding", "1,3,32 i1 w64,4 w64,4", "y", "", "rope", NULL, 0, 0},
    };
    for (int i = 0; i < TS_COUNT_OF(rows); i++) {
        int64_t bytes = 0;
        onnx_load(save_node(rows[i].type, rows[i].operands, rows[i].outputs, rows[i].attributes), &no_sizes);
        assert_string_equal(running_ops(&bytes), rows[i].ops);
        assert_string_equal(onnx_shape("y"), "[1,3,32]");
        if (rows[i].present)
            assert_string_equal(onnx_shape("p"), rows[i].present);
        assert_int_equal(onnx_graph.macs, rows[i].macs);
        assert_int_equal(onnx_graph.effective_macs, rows[i].effective_macs);
    }
}

static void a_cache_is_read_once_and_never_copied(void **state) {
    (void)state;
    enum { KEYS = 1000, CACHE = 2 * KEYS * 8, SCORES = 4 * KEYS };
    int64_t bytes = 0;
    onnx_load(save_node(MICROSOFT "GroupQueryAttention", "1,1,32 1,1,16 1,1,16 1,2,999,8 1,2,999,8 i1 =1000",
                        "y,k,v", "num_heads=4 kv_num_heads=2"),
              &no_sizes);
    assert_string_equal(running_ops(&bytes), "scores softmax context");
    assert_int_equal(bytes, 2 * (32 + CACHE) + 4 * SCORES);
}

static void other_ops_have_exact_shapes_and_bytes(void **state) {
    (void)state;
    enum { X = 2 * 3 * 8, IDS = 2 * 3 * 4 };
    static const struct {
        const char *type, *operands, *attributes, *ops;
        int macs, bytes;
    } rows[] = {
        {"SimplifiedLayerNormalization", "2,3,8 w8", "", "rms_norm", 0, 2 * X + 8},
        {MICROSOFT "SkipLayerNormalization", "2,3,8 2,3,8 w8 w8 w8", "", "bias add layer_norm", 0,
         7 * X + 3 * 8},
        {MICROSOFT "SkipSimplifiedLayerNormalization", "2,3,8 2,3,8 w8", "", "add rms_norm", 0, 5 * X + 8},
        {MICROSOFT "EmbedLayerNormalization", "i2,3 i2,3 w50,8 w9,8 w2,8 w8 w8", "",
         "gather gather add layer_norm", 0,
         (IDS + 2 * X) + (IDS + 2 * 8 + X) + (3 * X + 3 * 8) + (2 * X + 2 * 8)},
        {MICROSOFT "Gelu", "2,3,8", "", "gelu", 0, 2 * X},
        {MICROSOFT "FastGelu", "2,3,8", "", "gelu", 0, 2 * X},
        {MICROSOFT "BiasGelu", "2,3,8 w8", "", "bias gelu", 0, 4 * X + 8},
        {MICROSOFT "QuickGelu", "2,3,8", "", "silu", 0, 2 * X},
        {MICROSOFT "FusedMatMul", "5,2,3 2,8,5", "transBatchA=1 transA=1 transB=1", "matmul", 5 * X,
         30 + 80 + X},
        {MICROSOFT "MatMulIntegerToFloat", "2,3,5 w5,8 w1 w8", "", "matmul", 5 * X, 30 + 40 + X},
    };
    for (int i = 0; i < TS_COUNT_OF(rows); i++) {
        int64_t bytes = 0;
        onnx_load(save_node(rows[i].type, rows[i].operands, "y", rows[i].attributes), &no_sizes);
        assert_string_equal(running_ops(&bytes), rows[i].ops);
        assert_string_equal(onnx_shape("y"), "[2,3,8]");
        assert_int_equal(onnx_graph.macs, rows[i].macs);
        assert_int_equal(bytes, rows[i].bytes);
    }
}

static void packed_weights_count_their_bits_scales_and_zero_points(void **state) {
    (void)state;
    enum { K = 64, N = 6, BLOCKS = K * N / 32 };
    onnx_writer file = {.opset = 21};
    onnx_input(&file, "ids", ONNX_INT64, "3");
    onnx_weight(&file, "table", ONNX_INT8, "10,32");
    onnx_weight(&file, "table_scales", ONNX_FLOAT16, "10,4");
    onnx_weight(&file, "w", ONNX_INT8, "6,2,16");
    onnx_weight(&file, "scales", ONNX_FLOAT16, "6,2");
    onnx_weight(&file, "zeros", ONNX_INT8, "6,1");
    onnx_node(&file, MICROSOFT "GatherBlockQuantized", "table,ids,table_scales", "x", "block_size=16");
    onnx_node(&file, MICROSOFT "MatMulNBits", "x,w,scales,zeros", "y", "K=64 N=6 bits=4 block_size=32");
    onnx_load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(onnx_outline(), "gather:int4 dequantize:fp16 matmul:fp16");
    assert_string_equal(onnx_shape("y"), "[3,6]");
    assert_int_equal(onnx_graph.macs, 3 * K * N);
    assert_int_equal(onnx_graph.params, 10 * K + K * N);
    assert_int_equal(onnx_tensor("w").bytes, K * N / 2 + BLOCKS * (16 + 4) / 8);
    assert_int_equal(onnx_tensor("table").bytes, 10 * K / 2 + 10 * 4 * 2);
}

static void a_spelled_gelu_is_known_by_its_fp16_constants(void **state) {
    (void)state;
    static const char *const names[] = {"root", "one", "half"};
    static uint8_t bits[][2] = {{0xa8, 0x3d}, {0x00, 0x3c}, {0x00, 0x38}};
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT16, "4,8");
    for (int i = 0; i < TS_COUNT_OF(names); i++) {
        Onnx__Tensor *constant = onnx_weight(&file, names[i], ONNX_FLOAT16, "1");
        constant->has_raw_data = true;
        constant->raw_data = (ProtobufCBinaryData){sizeof bits[i], bits[i]};
    }
    onnx_node(&file, "Div", "x,root", "a", "");
    onnx_node(&file, "Erf", "a", "b", "");
    onnx_node(&file, "Add", "b,one", "c", "");
    onnx_node(&file, "Mul", "x,c", "d", "");
    onnx_node(&file, "Mul", "d,half", "y", "");
    onnx_load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(onnx_outline(), "gelu:fp16");
}

static void a_gather_of_one_constant_index_is_a_view(void **state) {
    (void)state;
    int64_t bytes = 0;
    onnx_load(save_node("Gather", "2,3,8 =-1", "y", "axis=1"), &no_sizes);
    assert_string_equal(running_ops(&bytes), "");
    assert_string_equal(onnx_shape("y"), "[2,1,8]");
}

static void sizes_that_disagree_are_refused(void **state) {
    (void)state;
    static const char *const rows[][4] = {
        {"Attention", "1,3,32 1,3,32 1,3,32", "", "0 heads|q_num_heads"},
        {MICROSOFT "GroupQueryAttention", "1,3,32 1,3,16 1,3,16 1,2,7,8 1,2,7,8 i1 =12",
         "num_heads=4 kv_num_heads=2", "total_sequence_length is 12|the past has 7"},
        {MICROSOFT "GroupQueryAttention", "1,3,64", "num_heads=4 kv_num_heads=2 do_rotary=1", "cos_cache"},
        {MICROSOFT "MultiHeadAttention", "1,3,32 1,3,32", "num_heads=4", "value"},
        {MICROSOFT "MatMulNBits", "3,64 w6,2,16 w6,2", "K=64 N=6 bits=8 block_size=32", "does not hold|int8"},
        {MICROSOFT "MatMulNBits", "3,64 w6,2,12 w6,2", "K=64 N=6 bits=3 block_size=32", "'bits' is 3"},
    };
    for (int i = 0; i < TS_COUNT_OF(rows); i++)
        onnx_refuse(save_node(rows[i][0], rows[i][1], "y", rows[i][2]), &no_sizes, rows[i][3]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attention_ops_have_exact_shapes_and_counts),
        cmocka_unit_test(a_cache_is_read_once_and_never_copied),
        cmocka_unit_test(other_ops_have_exact_shapes_and_bytes),
        cmocka_unit_test(packed_weights_count_their_bits_scales_and_zero_points),
        cmocka_unit_test(a_spelled_gelu_is_known_by_its_fp16_constants),
        cmocka_unit_test(a_gather_of_one_constant_index_is_a_view),
        cmocka_unit_test(sizes_that_disagree_are_refused),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ts_graph_free(&onnx_graph);
    return failures;
}
