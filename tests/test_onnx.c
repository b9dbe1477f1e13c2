/* The ONNX importer, on files that are written here. */
#include "base/checked.h"
#include "base/file.h"
#include "tests/support/onnx_writer.h"
#include "tests/support/test.h"
#include "workload/counts.h"
#include "workload/onnx/node.h"
#include "workload/onnx/onnx.h"
#include "workload/shape.h"

#include <stdlib.h>
#include <string.h>

static const ts_model_sizes no_sizes;
static ts_graph graph; /* the last one loaded */

static void load(const char *path, const ts_model_sizes *sizes) {
    ts_error err;
    ts_graph_free(&graph);
    assert_ok(ts_onnx_load(path, sizes, &graph, &err), &err);
}

/* `pieces` are between bars. */
static void refuse(const char *path, const ts_model_sizes *sizes, const char *pieces) {
    ts_error err;
    ts_graph_free(&graph);
    assert_int_not_equal(ts_onnx_load(path, sizes, &graph, &err), TS_OK);
    assert_contains(err.message, path);
    for (int length = 0; *pieces; pieces += length + (pieces[length] == '|')) {
        length = (int)strcspn(pieces, "|");
        assert_contains(err.message, test_format("%.*s", length, pieces));
    }
}

static ts_tensor tensor(const char *name) {
    for (int t = 0; t < graph.tensor_count; t++)
        if (strcmp(graph.tensors[t].name, name) == 0)
            return graph.tensors[t];
    fail_msg("no tensor '%s'", name);
    return (ts_tensor){0};
}

static const char *shape(const char *name) {
    ts_tensor found = tensor(name);
    return test_format("%s", TS_SHAPE_TEXT(ts_tensor_shape(&found)));
}

/* Each op as "type:format of its result". */
static const char *outline(void) {
    const char *text = "";
    for (const ts_op *op = graph.ops; op < graph.ops + graph.op_count; op++)
        text = test_format("%s%s%s:%s", text, *text ? " " : "", op->type,
                           ts_elements[graph.tensors[op->output.tensor].format.element].name);
    return text;
}

/* A node of an input and, unless `w` is NULL, a weight. */
static const char *one_node(const char *type, const char *x, const char *w, const char *attributes) {
    onnx_writer file = {.opset = 19};
    onnx_input(&file, "x", ONNX_INT8, x);
    if (w)
        onnx_weight(&file, "w", ONNX_INT8, w);
    onnx_node(&file, type, w ? "x,w" : "x", "y", attributes);
    return onnx_save(&file, "y");
}

static void layers_have_exact_shapes_and_counts(void **state) {
    (void)state;
    static const struct {
        const char *type, *x, *w, *attributes, *y;
        int64_t macs, effective_macs, min_bytes;
    } rows[] = {
        {"MatMul", "127,137", "137,131", "", "[127,131]", 2279269, 2279269, 51983},
        {"Conv", "1,12,10,14", "18,4,3,5", "group=3", "[1,18,8,10]", 86400, 86400, 1680 + 1080 + 1440},
        {"Conv", "1,16,15,15", "32,1,3,3", "group=16 strides=[2,2] pads=[1,1,1,1]", "[1,32,8,8]", 18432,
         15488, 5936},
        {"Conv", "1,4,20,17", "6,4,3,3", "dilations=[2,3]", "[1,6,16,11]", 38016, 38016, 1360 + 216 + 1056},
        {"Conv", "1,64,56,56", "128,64,1,1", "strides=[2,2]", "[1,128,28,28]", 6422528, 6422528, 158720},
        {"Conv", "1,3,10,13", "8,3,3,3", "strides=[2,1] pads=[0,2,1,3]", "[1,8,5,16]", 17280, 13104,
         390 + 216 + 640},
        {"MatMul", "2,1,5,7", "3,7,11", "", "[2,3,5,11]", 2310, 2310, 70 + 231 + 330},
        {"MatMul", "4,5,7", "7", "", "[4,5]", 140, 140, 140 + 7 + 20},
        {"Gemm", "7,5", "11,7", "transA=1 transB=1", "[5,11]", 385, 385, 35 + 77 + 55},
        {"MatMul", "65536,2048", "2048,65536", "", "[65536,65536]", 8796093022208, 8796093022208, 4563402752},
        {"MatMul", "300007,300007", "300007,300007", "", "[300007,300007]", 27001890044100343,
         27001890044100343, 270012600147},
        {"Einsum", "2,5,7", "2,11,7", "equation=...ik,...jk", "[2,5,11]", 770, 770, 70 + 154 + 110},
        /* Of the 4 x 3 taps along an axis, the first falls on the pad. */
        {"ConvTranspose", "1,4,4,4", "4,3,3,3", "group=2 strides=[2,2] pads=[1,1,1,1] output_padding=[1,1]",
         "[1,6,8,8]", 1728, 1452, 64 + 108 + 384},
        {"MaxPool", "1,2,6,6", NULL, "kernel_shape=[3,3] strides=[2,2] ceil_mode=1", "[1,2,3,3]", 0, 0,
         72 + 18},
        {"AveragePool", "1,1,2", NULL, "kernel_shape=[1] strides=[2] ceil_mode=1", "[1,1,1]", 0, 0, 1 + 1},
    };
    for (int i = 0; i < TS_COUNT_OF(rows); i++) {
        load(one_node(rows[i].type, rows[i].x, rows[i].w, rows[i].attributes), &no_sizes);
        assert_string_equal(shape("y"), rows[i].y);
        assert_int_equal(graph.macs, rows[i].macs);
        assert_int_equal(graph.effective_macs, rows[i].effective_macs);
        assert_int_equal(ts_op_min_bytes(&graph, &graph.ops[0]), rows[i].min_bytes);
    }
}

static void automatic_padding_puts_the_odd_element_where_asked(void **state) {
    (void)state;
    for (int is_lower = 0; is_lower <= 1; is_lower++) {
        const char *attributes = test_format("strides=[2,2] auto_pad=SAME_%s", is_lower ? "LOWER" : "UPPER");
        load(one_node("Conv", "1,3,10,13", "8,3,3,3", attributes), &no_sizes);
        assert_string_equal(shape("y"), "[1,8,5,7]");
        assert_int_equal(graph.macs, 7560);
        assert_int_equal(graph.ops[0].inputs[0].axes[3].offset, -is_lower);
        assert_int_equal(graph.ops[0].inputs[0].axes[4].offset, -1);
    }
}

static void bad_layers_are_refused_by_name(void **state) {
    (void)state;
    static const struct {
        const char *type, *x, *w, *attributes, *message;
    } rows[] = {
        {"Conv", "1,12,10,14", "18,4,3,5", "group=5", "'y_node'|12 channels|group 5"},
        {"Conv", "1,4,4,17", "6,4,3,3", "dilations=[2,3]", "'y_node'|dilated kernel height 5|input height 4"},
        {"MatMul", "2,5,7", "3,7,11", "", "'y_node'|[2,5,7]|[3,7,11]"},
        {"MatMul", "2097152,2097152", "2097152,2097152", "", "'y_node'|MACs overflows"},
        {"Conv", "1,4,8,8", "4,4,3,3", "strides=[0,1]", "stride is 0"},
        {"Conv", "1,4,8,8", "4,4,3,3", "pads=[1,1]", "'pads' has 2 values"},
        {"Conv", "1,4,8,8", "4,4,3,3", "kernel_shape=[5,5]", "'kernel_shape' disagrees"},
        {"Conv", "1,4,8,8", "4,4,3,3", "auto_pad=SAME", "'auto_pad' is 'SAME'"},
        {"Conv", "1,4,8,8", "4,4,3,3", "layout=NHWC", "'layout' is not supported"},
        {"Conv", "1,4,8,8", "4,4,3,3", "strides=2", "'strides' has the wrong type"},
        {"com.example:Conv", "1,4,8,8", "4,4,3,3", "", "Conv (domain com.example)"},
        {"Relu", "1,-1", NULL, "", "input 'x': axis 1"},
        {"Relu", "?,4", NULL, "", "input 'x': axis 0"},
        {"Relu", "4294967296,4294967296", NULL, "", "'x'|overflows"},
    };
    for (int i = 0; i < TS_COUNT_OF(rows); i++)
        refuse(one_node(rows[i].type, rows[i].x, rows[i].w, rows[i].attributes), &no_sizes, rows[i].message);
}

static const char *symbolic_model(const char *input, const char *target) {
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, input);
    onnx_weight(&file, "w", ONNX_FLOAT, "64,96");
    onnx_integers(&file, "target", target);
    onnx_node(&file, "MatMul", "x,w", "h", "");
    onnx_node(&file, "Reshape", "h,target", "y", "");
    return onnx_save(&file, "y");
}

static void symbols_are_bound_by_name(void **state) {
    (void)state;
    const ts_model_sizes both = {.dim_count = 2, .dims = {{"batch", 2}, {"seq", 77}}};
    const char *path = symbolic_model("batch,seq,64", "0,0,4,-1");
    load(path, &both);
    assert_int_equal(graph.macs, 946176);
    assert_string_equal(shape("y"), "[2,77,4,24]");
    load(path, &(ts_model_sizes){.batch = 3, .dim_count = 1, .dims = {{"seq", 5}}});
    assert_string_equal(shape("y"), "[3,5,4,24]");
    refuse(path, &no_sizes, "'x'|--dim batch=N|--dim seq=N");
    refuse(path, &(ts_model_sizes){.dim_count = 1, .dims = {{"sequence", 7}}}, "'sequence'|batch, seq");
    refuse(path, &(ts_model_sizes){.batch = 3, .dim_count = 1, .dims = {{"batch", 2}}}, "is 3|is 2");
    refuse(symbolic_model("batch,seq,64", "0,0,5,-1"), &both, "'y_node'|[2,77,96]|[2,77,5,-1]");
}

static void a_fixed_batch_changes_only_where_samples_stay_apart(void **state) {
    (void)state;
    const ts_model_sizes four = {.batch = 4};
    load(symbolic_model("1,4,64", "1,-1"), &four);
    assert_string_equal(shape("y"), "[4,384]");
    assert_int_equal(graph.macs, INT64_C(4) * 4 * 64 * 96);
    refuse(symbolic_model("1,4,64", "-1,96"), &four, "'y_node'|fixes the batch");
    refuse(symbolic_model("1,4,64", "4,-1"), &four, "'y_node'|fixes the batch");
    refuse(symbolic_model("2,4,64", "2,-1"), &four, "'batch' is given|'x'");
}

static void shapes_computed_in_the_graph_are_folded(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "2,6,10");
    onnx_integers(&file, "picks", "-1,0");
    onnx_integers(&file, "divisors", "5,1");
    onnx_integers(&file, "rest", "-1");
    onnx_node(&file, "Shape", "x", "s", "");
    onnx_node(&file, "Gather", "s,picks", "picked", "");
    onnx_node(&file, "Div", "picked,divisors", "divided", "");
    onnx_node(&file, "Concat", "rest,divided,divisors", "target", "axis=0");
    onnx_node(&file, "Reshape", "x,target", "y", "");
    load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(shape("y"), "[6,2,2,5,1]");
    assert_string_equal(outline(), "reshape:fp32");
    assert_int_equal(graph.params, 0);
}

static void dimensions_may_be_expressions_or_zero(void **state) {
    (void)state;
    static const struct {
        const char *axis, *y;
    } rows[] = {
        {"b + a", "[7,0,17]"},         {"(a - 1)*2 + b", "[7,0,22]"},
        {"b//4 + a % 4", "[7,0,5]"},   {"floor(a/2 - 1) + b", "[7,0,12]"},
        {"ceiling(b/4)", "[7,0,3]"},   {"a**2 - Max(b)", "[7,0,39]"},
        {"(a - b)//2 + 2", "[7,0,0]"},
    };
    const ts_model_sizes sizes = {.dim_count = 3, .dims = {{"a", 7}, {"b", 10}, {"none", 0}}};
    for (int i = 0; i < TS_COUNT_OF(rows); i++) {
        load(one_node("Relu", test_format("a,none,%s", rows[i].axis), NULL, ""), &sizes);
        assert_string_equal(shape("y"), rows[i].y);
    }
    refuse(one_node("Relu", "none,a - b", NULL, ""), &sizes, "'x'|axis 1 is 'a - b'");
    refuse(one_node("Relu", "none,b / a", NULL, ""), &sizes, "axis 1 is 'b / a'");
    refuse(one_node("Relu", "a,b // none", NULL, ""), &sizes, "axis 1 is 'b // none'");
    refuse(one_node("Relu", "none,a + b**40", NULL, ""), &sizes, "axis 1 is 'a + b**40'");
    refuse(one_node("Relu", "past + new,batch-size,num frames", NULL, ""), &no_sizes,
           "--dim past=N|--dim new=N|--dim batch-size=N|--dim num frames=N");
    load(one_node("Relu", "past + 1", NULL, ""),
         &(ts_model_sizes){.dim_count = 1, .dims = {{"past + 1", 9}}});
    assert_string_equal(shape("y"), "[9]");
    refuse(one_node("Relu", "a,a + 1", NULL, ""),
           &(ts_model_sizes){.dim_count = 2, .dims = {{"a", 1}, {"a + 1", 9}}}, "'a + 1' is 9|make it 2");
}

static const char *sized_by_last_position(const char *length) {
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, length);
    onnx_integers(&file, "last", "-1");
    onnx_integers(&file, "zero", "0")->n_dims = 0;
    onnx_integers(&file, "one", "1")->n_dims = 0;
    onnx_node(&file, "Size", "x", "n", "");
    onnx_node(&file, "Range", "zero,n,one", "positions", "");
    onnx_node(&file, "Gather", "positions,last", "end", "");
    onnx_node(&file, "ConstantOfShape", "end", "y", "");
    return onnx_save(&file, "y");
}

static void large_constants_are_followed_when_a_shape_needs_them(void **state) {
    (void)state;
    load(sized_by_last_position("131072"), &no_sizes);
    assert_string_equal(shape("y"), "[131071]");
    refuse(sized_by_last_position("1099511627776"), &no_sizes, "'end'|too large to follow");
}

static void only_products_are_run_for_a_shape_or_on_constants(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "4,6");
    onnx_weight(&file, "u", ONNX_FLOAT, "4,2");
    onnx_weight(&file, "v", ONNX_FLOAT, "2,6");
    onnx_node(&file, "MatMul", "u,v", "w", "");
    onnx_node(&file, "Add", "x,w", "sum", "");
    onnx_node(&file, "Exp", "sum", "e", "");
    onnx_node(&file, "Concat", "e,e", "twice", "axis=0");
    onnx_node(&file, "Shape", "twice", "s", "end=1");
    onnx_integers(&file, "rest", "-1");
    onnx_node(&file, "Concat", "s,rest", "target", "axis=0");
    onnx_node(&file, "Reshape", "sum,target", "y", "");
    load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(outline(), "matmul:fp32 add:fp32 reshape:fp32");
    assert_string_equal(shape("y"), "[8,3]");
    assert_int_equal(graph.macs, 48);
}

static void functions_take_attributes_from_their_calls(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_node(&file, "Conv", "in,filter,bias", "out", "strides=@step pads=@border");
    onnx_function(&file, "local:Layer", "in,filter,bias", "out", "step=[2,2]");
    onnx_node(&file, "local:Layer", "x,w", "h", "step=@first");
    onnx_node(&file, "local:Layer", "h,w", "y", "border=[1,1,1,1]");
    onnx_function(&file, "local:Block", "x,w", "y", "");
    onnx_input(&file, "x", ONNX_FLOAT, "1,4,35,35");
    onnx_weight(&file, "w", ONNX_FLOAT, "4,4,3,3");
    onnx_node(&file, "local:Block", "x,w", "h", "first=[1,1]");
    onnx_node(&file, "local:Block", "h,w", "y", "");
    load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(shape("y"), "[1,4,4,4]");
    assert_int_equal(graph.macs, (33 * 33 + 17 * 17 + 8 * 8 + 4 * 4) * 4 * 4 * 9);
    assert_string_equal(graph.ops[3].name, "y_node/y_node/out_node");
    assert_int_equal(graph.params, 144);
}

static const char *nested_calls(int depth, bool is_doubled, const char *innermost) {
    onnx_writer file = {.opset = 17};
    for (int level = 0; level < depth; level++) {
        const char *callee = level ? test_format("local:F%d", level - 1) : innermost;
        onnx_node(&file, callee, "x", "h", "");
        onnx_node(&file, is_doubled ? callee : "Identity", "h", "y", "");
        onnx_function(&file, test_format("local:F%d", level), "x", "y", "");
    }
    onnx_input(&file, "x", ONNX_FLOAT, "4");
    onnx_node(&file, test_format("local:F%d", depth - 1), "x", "y", "");
    return onnx_save(&file, "y");
}

static void nesting_has_limits(void **state) {
    (void)state;
    load(nested_calls(32, false, "Relu"), &no_sizes);
    assert_string_equal(outline(), "relu:fp32");
    refuse(nested_calls(33, false, "Relu"), &no_sizes, "function 'F0'|32 deep");
    refuse(nested_calls(2, false, "local:F1"), &no_sizes, "function 'F|never end");
    refuse(nested_calls(30, true, "Relu"), &no_sizes, "limit of 1000000 nodes");
    refuse(nested_calls(2, true, "Odd"), &no_sizes,
           "Odd (domain ai.onnx): 'y_node/h_node/h_node'|and 1 more");

    onnx_writer file = {.opset = 17};
    for (int level = 0; level < 100; level++) {
        Onnx__Graph *inner = onnx_branch(&file, "y");
        onnx_attach(&file, onnx_node(&file, "If", "c", "y", ""), "then_branch", inner);
    }
    refuse(onnx_save(&file, "y"), &no_sizes, "byte |nest more than 64 deep");
}

static void an_if_on_sizes_takes_its_branch(void **state) {
    (void)state;
    for (int rows = 1; rows <= 2; rows++) {
        onnx_writer file = {.opset = 17};
        onnx_integers(&file, "first", "0");
        onnx_node(&file, "Squeeze", "x,first", "flat", "");
        Onnx__Graph *squeezed = onnx_branch(&file, "flat");
        Onnx__Graph *unchanged = onnx_branch(&file, "x");
        onnx_input(&file, "x", ONNX_FLOAT, test_format("%d,5", rows));
        onnx_integers(&file, "one", "1");
        onnx_node(&file, "Shape", "x", "s", "end=1");
        onnx_node(&file, "Equal", "s,one", "is_one", "");
        Onnx__Node *choice = onnx_node(&file, "If", "is_one", "y", "");
        onnx_attach(&file, choice, "then_branch", squeezed);
        onnx_attach(&file, choice, "else_branch", unchanged);
        load(onnx_save(&file, "y"), &no_sizes);
        assert_string_equal(shape("y"), rows == 1 ? "[5]" : "[2,5]");
    }
}

static void weights_need_no_values(void **state) {
    (void)state;
    enum { EXTERNAL, GRAPH_INPUT, CONSTANT_NODE, THROUGH_IDENTITY, TRANSPOSED, LARGE, WAYS };
    static uint8_t values[1 << 20];
    for (int way = 0; way < WAYS; way++) {
        onnx_writer file = {.opset = 17};
        onnx_input(&file, "x", ONNX_FLOAT, "1,8,16,16");
        if (way == GRAPH_INPUT) {
            onnx_input(&file, "w", ONNX_FLOAT, "16,8,3,3");
        } else if (way == EXTERNAL) {
            onnx_make_external(&file, onnx_weight(&file, "w", ONNX_FLOAT, "16,8,3,3"), "w.bin");
        } else if (way == CONSTANT_NODE) {
            Onnx__Attribute *value = onnx_node(&file, "Constant", "", "w", "value=0")->attribute[0];
            value->type = TS_ONNX_TENSOR;
            value->t = onnx_weight(&file, "value", ONNX_FLOAT, "16,8,3,3");
            file.graph->n_initializer = 0;
        } else {
            Onnx__Tensor *v =
                onnx_weight(&file, "v", ONNX_FLOAT, way == TRANSPOSED ? "3,3,8,16" : "16,8,3,3");
            v->has_raw_data = way == LARGE;
            v->raw_data = (ProtobufCBinaryData){sizeof values, values};
            onnx_node(&file, way == TRANSPOSED ? "Transpose" : "Identity", "v", "w", "");
        }
        onnx_node(&file, "Conv", "x,w", "y", "pads=[1,1,1,1]");
        load(onnx_save(&file, "y"), &no_sizes);
        assert_string_equal(outline(), "conv:fp32");
        assert_int_equal(graph.macs, 294912);
        assert_int_equal(graph.params, 1152);
        assert_int_equal(graph.tensors[graph.ops[0].inputs[1].tensor].bytes, 4608);
    }
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "4,4");
    onnx_make_external(&file, onnx_integers(&file, "target", "2,8"), "w.bin");
    onnx_node(&file, "Reshape", "x,target", "y", "");
    refuse(onnx_save(&file, "y"), &no_sizes, "'target'|'w.bin'");
}

static void one_error_lists_all_that_is_wrong(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "rows,32");
    onnx_node(&file, "com.example:Warp", "x", "odd1", "");
    onnx_node(&file, "If", "odd1", "odd2", "");
    refuse(onnx_save(&file, "odd2"), &no_sizes,
           "Warp (domain com.example): 'odd1_node'|If (domain ai.onnx): 'odd2_node'|--dim rows=N");

    onnx_input(&file, "x", ONNX_FLOAT, "4,4");
    onnx_node(&file, "com.example:Warp", "x", "a", "");
    onnx_declare(&file, "a", ONNX_FLOAT, "4,4");
    onnx_node(&file, "Relu", "a", "b", "leak=1");
    onnx_node(&file, "Transpose", "x", "c", "perm=[0,2]");
    refuse(onnx_save(&file, "b,c"), &no_sizes,
           "'a_node'|'b_node' (Relu): attribute 'leak'|'c_node'|--skip-unknown|Lua");

    onnx_input(&file, "x", ONNX_FLOAT, "1,1,4");
    onnx_node(&file, "AveragePool", "x", "y,places", "kernel_shape=[2]");
    refuse(onnx_save(&file, "y,places"), &no_sizes, "output 1, 'places', is not supported");

    onnx_node(&file, "Relu", "b", "a", "");
    onnx_node(&file, "Relu", "a", "b", "");
    refuse(onnx_save(&file, "b"), &no_sizes, "'a_node'|'b' is not");
}

static const char *quantised_model(void) {
    onnx_writer file = {.opset = 21};
    onnx_input(&file, "x", ONNX_FLOAT, "1,4,8,8");
    onnx_weight(&file, "scale", ONNX_FLOAT, "");
    onnx_weight(&file, "zero", ONNX_INT8, "");
    onnx_weight(&file, "w", ONNX_INT8, "6,4,3,3");
    onnx_weight(&file, "b", ONNX_INT32, "6");
    onnx_node(&file, "QuantizeLinear", "x,scale,zero", "xq", "");
    onnx_node(&file, "DequantizeLinear", "xq,scale,zero", "xf", "");
    onnx_node(&file, "DequantizeLinear", "w,scale,zero", "wf", "");
    onnx_node(&file, "DequantizeLinear", "b,scale", "bf", "");
    onnx_node(&file, "Conv", "xf,wf,bf", "h", "strides=[2,1]");
    onnx_node(&file, "QuantizeLinear", "h,scale,zero", "hq", "");
    onnx_node(&file, "DequantizeLinear", "hq,scale,zero", "y", "");
    return onnx_save(&file, "y");
}

static void quantised_graphs_keep_their_real_formats(void **state) {
    (void)state;
    load(quantised_model(), &no_sizes);
    assert_string_equal(outline(), "quantize:int8 conv:int8 bias:int8 dequantize:fp32");
    assert_int_equal(tensor("w").bytes, 216);
    assert_int_equal(tensor("b").bytes, 24);
    assert_int_equal(graph.params, 216 + 6);

    onnx_writer file = {.opset = 21};
    onnx_input(&file, "x", ONNX_FLOAT16, "1,4096");
    onnx_weight(&file, "w", ONNX_INT4, "4096,4096");
    onnx_weight(&file, "scales", ONNX_FLOAT16, "32,4096");
    onnx_node(&file, "DequantizeLinear", "w,scales", "wf", "axis=0 block_size=128");
    onnx_node(&file, "MatMul", "x,wf", "y", "");
    load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(outline(), "matmul:fp16");
    assert_int_equal(ts_op_min_bytes(&graph, &graph.ops[0]), 8667136);
}

static void names_are_mended(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "4");
    onnx_node(&file, "Relu", "x", "a\xff", "");
    onnx_node(&file, "Relu", "a\xff", "a\xfe", "");
    onnx_node(&file, "Identity", "x", "same", "");
    load(onnx_save(&file, "a\xfe,same"), &no_sizes);
    assert_string_equal(graph.ops[0].name, "a?_node");
    assert_string_equal(graph.ops[1].name, "a?_node_2");
    assert_true(tensor("a?").is_output && tensor("same").is_output && !tensor("x").is_output);
}

static void damage_is_refused_or_harmless(void **state) {
    (void)state;
    char *bytes = NULL;
    size_t size = 0;
    ts_error err;
    ts_graph_free(&graph);
    assert_ok(ts_file_read(quantised_model(), SIZE_MAX / 2, &bytes, &size, &err), &err);
    for (size_t cut = 0; cut < size; cut++) {
        assert_int_equal(ts_onnx_parse(bytes, cut, "cut", &no_sizes, &graph, &err), TS_EINPUT);
        assert_contains(err.message, test_format("byte %zu", cut));
    }
    for (size_t bit = 0; bit < 8 * size; bit++) {
        uint8_t *byte = (uint8_t *)bytes + bit / 8;
        *byte ^= 1U << bit % 8;
        ts_status status = ts_onnx_parse(bytes, size, "flipped", &no_sizes, &graph, &err);
        assert_true(status == TS_OK || status == TS_EINPUT || status == TS_ERANGE);
        ts_graph_free(&graph);
        *byte ^= 1U << bit % 8;
    }
    free(bytes);
    refuse(test_write("text.onnx", "version https://git-lfs.github.com/spec/v1\n"), &no_sizes,
           "byte 0|not ONNX");
    refuse(test_write("empty.onnx", ""), &no_sizes, "empty");
    refuse(test_path("absent.onnx"), &no_sizes, "No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_have_exact_shapes_and_counts),
        cmocka_unit_test(automatic_padding_puts_the_odd_element_where_asked),
        cmocka_unit_test(bad_layers_are_refused_by_name),
        cmocka_unit_test(symbols_are_bound_by_name),
        cmocka_unit_test(a_fixed_batch_changes_only_where_samples_stay_apart),
        cmocka_unit_test(shapes_computed_in_the_graph_are_folded),
        cmocka_unit_test(dimensions_may_be_expressions_or_zero),
        cmocka_unit_test(large_constants_are_followed_when_a_shape_needs_them),
        cmocka_unit_test(only_products_are_run_for_a_shape_or_on_constants),
        cmocka_unit_test(functions_take_attributes_from_their_calls),
        cmocka_unit_test(nesting_has_limits),
        cmocka_unit_test(an_if_on_sizes_takes_its_branch),
        cmocka_unit_test(weights_need_no_values),
        cmocka_unit_test(one_error_lists_all_that_is_wrong),
        cmocka_unit_test(quantised_graphs_keep_their_real_formats),
        cmocka_unit_test(names_are_mended),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ts_graph_free(&graph);
    return failed;
}
