/* How the ONNX importer finds shapes: symbols, constant folding, functions and branches. */
#include "base/checked.h"
#include "tests/support/onnx_loading.h"

static const ts_model_sizes no_sizes;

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
    onnx_load(path, &both);
    assert_int_equal(onnx_graph.macs, 946176);
    assert_string_equal(onnx_shape("y"), "[2,77,4,24]");
    onnx_load(path, &(ts_model_sizes){.batch = 3, .dim_count = 1, .dims = {{"seq", 5}}});
    assert_string_equal(onnx_shape("y"), "[3,5,4,24]");
    onnx_refuse(path, &no_sizes, "'x'|--dim batch=N|--dim seq=N");
    onnx_refuse(path, &(ts_model_sizes){.dim_count = 1, .dims = {{"sequence", 7}}}, "'sequence'|batch, seq");
    onnx_refuse(path, &(ts_model_sizes){.batch = 3, .dim_count = 1, .dims = {{"batch", 2}}}, "is 3|is 2");
    onnx_refuse(symbolic_model("batch,seq,64", "0,0,5,-1"), &both, "'y_node'|[2,77,96]|[2,77,5,-1]");
}

static void a_fixed_batch_changes_only_where_samples_stay_apart(void **state) {
    (void)state;
    const ts_model_sizes four = {.batch = 4};
    onnx_load(symbolic_model("1,4,64", "1,-1"), &four);
    assert_string_equal(onnx_shape("y"), "[4,384]");
    assert_int_equal(onnx_graph.macs, INT64_C(4) * 4 * 64 * 96);
    onnx_refuse(symbolic_model("1,4,64", "-1,96"), &four, "'y_node'|fixes the batch");
    onnx_refuse(symbolic_model("1,4,64", "4,-1"), &four, "'y_node'|fixes the batch");
    onnx_refuse(symbolic_model("2,4,64", "2,-1"), &four, "'batch' is given|'x'");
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
    onnx_load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(onnx_shape("y"), "[6,2,2,5,1]");
    assert_string_equal(onnx_outline(), "reshape:fp32");
    assert_int_equal(onnx_graph.params, 0);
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
        onnx_load(onnx_one_node("Relu", test_format("a,none,%s", rows[i].axis), NULL, ""), &sizes);
        assert_string_equal(onnx_shape("y"), rows[i].y);
    }
    onnx_refuse(onnx_one_node("Relu", "none,a - b", NULL, ""), &sizes, "'x'|axis 1 is 'a - b'");
    onnx_refuse(onnx_one_node("Relu", "none,b / a", NULL, ""), &sizes, "axis 1 is 'b / a'");
    onnx_refuse(onnx_one_node("Relu", "a,b // none", NULL, ""), &sizes, "axis 1 is 'b // none'");
    onnx_refuse(onnx_one_node("Relu", "none,a + b**40", NULL, ""), &sizes, "axis 1 is 'a + b**40'");
    onnx_refuse(onnx_one_node("Relu", "past + new,batch-size,num frames", NULL, ""), &no_sizes,
                "--dim past=N|--dim new=N|--dim batch-size=N|--dim num frames=N");
    onnx_load(onnx_one_node("Relu", "past + 1", NULL, ""),
              &(ts_model_sizes){.dim_count = 1, .dims = {{"past + 1", 9}}});
    assert_string_equal(onnx_shape("y"), "[9]");
    onnx_refuse(onnx_one_node("Relu", "a,a + 1", NULL, ""),
                &(ts_model_sizes){.dim_count = 2, .dims = {{"a", 1}, {"a + 1", 9}}},
                "'a + 1' is 9|make it 2");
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
    onnx_load(sized_by_last_position("131072"), &no_sizes);
    assert_string_equal(onnx_shape("y"), "[131071]");
    onnx_refuse(sized_by_last_position("1099511627776"), &no_sizes, "'end'|too large to follow");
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
    onnx_load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(onnx_outline(), "matmul:fp32 add:fp32 reshape:fp32");
    assert_string_equal(onnx_shape("y"), "[8,3]");
    assert_int_equal(onnx_graph.macs, 48);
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
    onnx_load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(onnx_shape("y"), "[1,4,4,4]");
    assert_int_equal(onnx_graph.macs, (33 * 33 + 17 * 17 + 8 * 8 + 4 * 4) * 4 * 4 * 9);
    assert_string_equal(onnx_graph.ops[3].name, "y_node/y_node/out_node");
    assert_int_equal(onnx_graph.params, 144);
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
    onnx_load(nested_calls(32, false, "Relu"), &no_sizes);
    assert_string_equal(onnx_outline(), "relu:fp32");
    onnx_refuse(nested_calls(33, false, "Relu"), &no_sizes, "function 'F0'|32 deep");
    onnx_refuse(nested_calls(2, false, "local:F1"), &no_sizes, "function 'F|never end");
    onnx_refuse(nested_calls(30, true, "Relu"), &no_sizes, "limit of 1000000 nodes");
    onnx_refuse(nested_calls(2, true, "Odd"), &no_sizes,
                "Odd (domain ai.onnx): 'y_node/h_node/h_node'|and 1 more");

    onnx_writer file = {.opset = 17};
    for (int level = 0; level < 100; level++) {
        Onnx__Graph *inner = onnx_branch(&file, "y");
        onnx_attach(&file, onnx_node(&file, "If", "c", "y", ""), "then_branch", inner);
    }
    onnx_refuse(onnx_save(&file, "y"), &no_sizes, "byte |nest more than 64 deep");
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
        onnx_load(onnx_save(&file, "y"), &no_sizes);
        assert_string_equal(onnx_shape("y"), rows == 1 ? "[5]" : "[2,5]");
    }
}

static void sequences_are_cut_edited_and_joined(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "2,7,3");
    onnx_integers(&file, "last", "-1");
    onnx_integers(&file, "sizes", "1,6");
    onnx_node(&file, "Constant", "", "three", "value_int=3");
    onnx_node(&file, "SplitToSequence", "x,three", "threes", "axis=1");
    onnx_node(&file, "SequenceAt", "threes,last", "rest", "");
    onnx_node(&file, "SplitToSequence", "x,sizes", "listed", "axis=1 keepdims=0");
    onnx_node(&file, "SequenceAt", "listed,last", "six", "");
    onnx_node(&file, "SequenceInsert", "threes,six,last", "longer", "");
    onnx_node(&file, "SequenceErase", "longer", "shorter", "");
    onnx_node(&file, "ConcatFromSequence", "shorter", "joined", "axis=1");
    onnx_node(&file, "SplitToSequence", "x", "rows", "axis=1 keepdims=0");
    onnx_node(&file, "ConcatFromSequence", "rows", "stacked", "axis=-1 new_axis=1");
    onnx_node(&file, "SequenceLength", "rows", "seven", "");
    onnx_node(&file, "SequenceEmpty", "", "none", "dtype=7");
    onnx_node(&file, "SequenceInsert", "none,seven", "one", "");
    onnx_node(&file, "SequenceInsert", "one,three", "two", "");
    onnx_node(&file, "ConcatFromSequence", "two", "shape", "axis=0 new_axis=1");
    onnx_node(&file, "Expand", "rest,shape", "spread", "");
    onnx_load(onnx_save(&file, "rest,six,joined,stacked,spread"), &no_sizes);
    assert_string_equal(onnx_shape("rest"), "[2,1,3]");
    assert_string_equal(onnx_shape("six"), "[2,6,3]");
    assert_string_equal(onnx_shape("joined"), "[2,12,3]");
    assert_string_equal(onnx_shape("stacked"), "[2,3,7]");
    assert_string_equal(onnx_shape("spread"), "[2,7,3]");
}

static void a_sequence_is_never_taken_for_a_tensor(void **state) {
    (void)state;
    static const struct {
        const char *type, *inputs, *message;
    } cases[] = {
        {"Relu", "pair", "'pair' is a sequence"},
        {"SequenceAt", "x,two", "'x' is not a sequence"},
        {"SequenceAt", "pair,two", "position 2 is outside a sequence of 2"},
        {"SequenceErase", "pair", "output 'y' is a sequence"},
        {"SplitToSequence", "x", "at most 1024"},
    };
    for (int i = 0; i < TS_COUNT_OF(cases); i++) {
        onnx_writer file = {.opset = 17};
        onnx_input(&file, "x", ONNX_FLOAT, "1025");
        onnx_integers(&file, "two", "2");
        onnx_node(&file, "SequenceConstruct", "x,x", "pair", "");
        onnx_node(&file, cases[i].type, cases[i].inputs, "y", "");
        onnx_refuse(onnx_save(&file, "y"), &no_sizes, cases[i].message);
    }
}

static void non_zero_of_a_constant_is_folded(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "1");
    onnx_integers(&file, "list", "0,0,0,0,0,0,5,0,0,0,0,-1");
    onnx_integers(&file, "grid", "3,4");
    onnx_integers(&file, "flat", "-1");
    onnx_node(&file, "Reshape", "list,grid", "mask", "");
    onnx_node(&file, "NonZero", "mask", "places", "");
    onnx_node(&file, "Reshape", "places,flat", "shape", "");
    onnx_node(&file, "Expand", "x,shape", "y", "");
    onnx_load(onnx_save(&file, "y"), &no_sizes);
    assert_string_equal(onnx_shape("y"), "[1,2,2,3]");
    onnx_refuse(onnx_one_node("NonZero", "2,3", NULL, ""), &no_sizes, "NonZero|decide a shape");
}

static void patterns_and_choices_can_decide_a_shape(void **state) {
    (void)state;
    static const struct {
        const char *type, *inputs, *attributes, *shape;
    } cases[] = {
        {"OneHot", "places,three,values", "", "[4,9,4,4,4,9]"},
        {"OneHot", "places,three,values", "axis=0", "[4,4,9,4,4,9]"},
        {"EyeLike", "matrix", "k=1 dtype=7", "[0,1,0,0,0,1]"},
        {"ArgMax", "grid", "axis=1", "[1,0]"},
        {"ArgMax", "grid", "axis=1 select_last_index=1", "[2,0]"},
        {"ArgMin", "grid", "keepdims=0", "[0,1,1]"},
        {"ScatterElements", "list,places,values", "", "[2,4,7,8,3,9]"},
    };
    for (int i = 0; i < TS_COUNT_OF(cases); i++) {
        onnx_writer file = {.opset = 17};
        onnx_input(&file, "x", ONNX_FLOAT, "1");
        onnx_input(&file, "matrix", ONNX_FLOAT, "2,3");
        onnx_integers(&file, "places", "1,-1");
        onnx_integers(&file, "three", "3");
        onnx_integers(&file, "values", "4,9");
        onnx_integers(&file, "list", "2,7,7,8,3,5");
        onnx_integers(&file, "rows", "2,3");
        onnx_integers(&file, "flat", "-1");
        onnx_node(&file, "Reshape", "list,rows", "grid", "");
        onnx_node(&file, cases[i].type, cases[i].inputs, "numbers", cases[i].attributes);
        onnx_node(&file, "Reshape", "numbers,flat", "shape", "");
        onnx_node(&file, "Expand", "x,shape", "y", "");
        onnx_load(onnx_save(&file, "y"), &no_sizes);
        assert_string_equal(onnx_shape("y"), cases[i].shape);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_bound_by_name),
        cmocka_unit_test(a_fixed_batch_changes_only_where_samples_stay_apart),
        cmocka_unit_test(shapes_computed_in_the_graph_are_folded),
        cmocka_unit_test(dimensions_may_be_expressions_or_zero),
        cmocka_unit_test(large_constants_are_followed_when_a_shape_needs_them),
        cmocka_unit_test(only_products_are_run_for_a_shape_or_on_constants),
        cmocka_unit_test(functions_take_attributes_from_their_calls),
        cmocka_unit_test(nesting_has_limits),
        cmocka_unit_test(an_if_on_sizes_takes_its_branch),
        cmocka_unit_test(sequences_are_cut_edited_and_joined),
        cmocka_unit_test(a_sequence_is_never_taken_for_a_tensor),
        cmocka_unit_test(non_zero_of_a_constant_is_folded),
        cmocka_unit_test(patterns_and_choices_can_decide_a_shape),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ts_graph_free(&onnx_graph);
    return failed;
}
