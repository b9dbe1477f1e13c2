/* ONNX ops that are not supported: refused, skipped with a mark on every result, or defined in Lua. */
#include "tests/support/experiments.h"
#include "tests/support/onnx_writer.h"

/* Two products of 8,192 MACs each, a custom op between them, and an If after them. */
static const char *odd_model(bool declares_shape) {
    onnx_writer file = {.opset = 17};
    Onnx__Graph *branch = onnx_branch(&file, "c");
    onnx_input(&file, "x", ONNX_INT8, "8,32");
    onnx_input(&file, "flag", ONNX_INT8, "");
    onnx_weight(&file, "w", ONNX_INT8, "32,32");
    onnx_integers(&file, "sizes", "32,32");
    onnx_node(&file, "MatMul", "x,w", "a", "");
    onnx_node(&file, "com.example:Warp", "a,,sizes", "odd1", "taps=[3,5] mode=fast times=2");
    if (declares_shape)
        onnx_declare(&file, "odd1", ONNX_INT8, "8,32");
    onnx_node(&file, "MatMul", "odd1,w", "c", "");
    Onnx__Node *choice = onnx_node(&file, "If", "flag", "odd2", "");
    onnx_attach(&file, choice, "then_branch", branch);
    onnx_attach(&file, choice, "else_branch", branch);
    return onnx_save(&file, "odd2");
}

static const char *skipped_names(const json_t *json) {
    const json_t *skipped = json_object_get(json, "skipped");
    const char *names = "";
    assert_true(json_is_true(json_object_get(json, "partial")));
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        const json_t *op = json_array_get(skipped, i);
        names = test_format("%s%s=%s ", names, json_string_value(json_object_get(op, "name")),
                            json_string_value(json_object_get(op, "type")));
    }
    return names;
}

static void check_marked(const json_t *json) {
    assert_string_equal(skipped_names(json), "odd1_node=com.example:Warp odd2_node=If ");
}

static void check_text(test_result result) {
    assert_int_equal(result.status, 0);
    assert_contains(result.out, "partial");
    assert_contains(result.out, "odd1_node");
    assert_contains(result.out, "odd2_node");
}

static void check_json(test_result result, json_int_t macs) {
    json_t *json = test_json(result);
    check_marked(json_is_array(json) ? json_array_get(json, 0) : json);
    assert_int_equal(json_integer_value(json_object_get(json, "macs")), macs);
    json_decref(json);
}

static void run_lua(const char *text) {
    test_result result =
        TILESCOUT("run", test_write("script.lua", test_format("local ts = require 'tilescout' %s", text)));
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
}

static void check_database(const char *db) {
    check_text(TILESCOUT("front", db));
    check_text(TILESCOUT("front", db, "--all", "--csv"));
    check_json(TILESCOUT("front", db, "--json"), 0);
    const char *columns = "DISTINCT partial, macs, json_extract(skipped, '$[1].name')";
    assert_string_equal(test_query(db, test_format("SELECT %s FROM front", columns)), "1|16384|odd2_node");
    assert_string_equal(test_query(db, test_format("SELECT %s FROM designs WHERE status = 'ok'", columns)),
                        "1|16384|odd2_node");
    json_t *design = test_json(TILESCOUT("export", db, "1"));
    const json_t *workload = json_array_get(json_object_get(design, "workloads"), 0);
    check_marked(design);
    check_marked(json_object_get(workload, "graph"));
    check_marked(json_object_get(workload, "schedule"));
    json_decref(design);
    run_lua(test_format("assert(ts.evaluate('%s').skipped[2].name == 'odd2_node')",
                        test_write("design.json", TILESCOUT("export", db, "1").out)));
}

static void one_error_lists_every_node_and_the_ways_on(void **state) {
    (void)state;
    test_result result = TILESCOUT("inspect", odd_model(true));
    assert_refused(result, "Warp (domain com.example): 'odd1_node'");
    assert_refused(result, "If (domain ai.onnx): 'odd2_node'");
    assert_refused(result, "--skip-unknown");
    assert_refused(result, "`ops` option of ts.load");
    assert_refused(TILESCOUT("inspect", "resnet50", "--skip-unknown"), "only an ONNX file");
}

static void a_partial_model_is_marked_when_inspected_and_tuned(void **state) {
    (void)state;
    const char *model = odd_model(true);
    const char *db = test_path("tuned.db");
    check_text(TILESCOUT("inspect", model, "--skip-unknown"));
    check_json(TILESCOUT("inspect", model, "--skip-unknown", "--dtype", "fp16", "--json"), 16384);
    json_t *json = test_json(TILESCOUT("inspect", model, "--skip-unknown", "--json"));
    const json_t *outputs = json_object_get(json, "outputs"); /* what the skipped ops read is still stored */
    assert_true(json_object_get(outputs, "a") && json_object_get(outputs, "c"));
    json_decref(json);
    check_text(TILESCOUT("tune", model, "--skip-unknown", "--chip", "m100", "--db", db));
    check_json(TILESCOUT("tune", model, "--skip-unknown", "--chip", "m100", "--db", db, "--json"), 16384);
    check_database(db);
    run_lua(test_format("local graph = ts.load('%s', { skip_unknown = true }) "
                        "assert(graph.partial and graph.skipped[1].type == 'com.example:Warp') "
                        "assert(ts.tune(graph, ts.chips.m100()).partial) "
                        "assert(not pcall(ts.load, '%s') and ts.load('resnet50').partial == false)",
                        model, model));
}

static void a_partial_model_is_marked_in_an_experiment(void **state) {
    (void)state;
    const char *db = test_path("explored.db");
    const char *script = test_experiment(
        "explore.lua",
        test_format("budget = 4, workloads = ts.load('%s', { skip_unknown = true })", odd_model(true)));
    check_text(TILESCOUT("run", script, "--db", db));
    check_json(TILESCOUT("run", script, "--db", db, "--json"), 0);
    check_database(db);
}

static void what_follows_an_undeclared_shape_is_skipped_too(void **state) {
    (void)state;
    json_t *json = test_json(TILESCOUT("inspect", odd_model(false), "--skip-unknown", "--json"));
    assert_string_equal(skipped_names(json), "odd1_node=com.example:Warp c_node=MatMul odd2_node=If ");
    assert_int_equal(json_integer_value(json_object_get(json, "macs")), 8192);
    json_decref(json);

    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "4");
    onnx_node(&file, "Odd", "x", "y", "");
    assert_refused(TILESCOUT("inspect", onnx_save(&file, "y"), "--skip-unknown"), "nothing is left");
}

static void a_broken_node_is_never_skipped(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "4,5");
    onnx_node(&file, "Relu", "x", "h", "");
    onnx_node(&file, "MatMul", "h,h", "y", "");
    assert_refused(TILESCOUT("inspect", onnx_save(&file, "y"), "--skip-unknown"), "'y_node' (MatMul)");
}

static test_result inspect_with(const char *warp) {
    const char *text = test_format("local ts = require 'tilescout'\n"
                                   "local ops = { ['com.example:Warp'] = function(g, x, a, values) %s end,\n"
                                   "  If = function(g, x) return g:relu(x[1]) end }\n"
                                   "return ts.load('%s', { ops = ops })",
                                   warp, odd_model(false));
    return TILESCOUT("inspect", test_write("model.lua", text), "--json");
}

static void a_script_defines_an_op(void **state) {
    (void)state;
    json_t *json = test_json(
        inspect_with("assert(x[2] == nil and values[1] == nil and a.mode == 'fast' and a.taps[2] == 5) "
                     "local y = x[1] for _ = 1, a.times do y = g:matmul(y, g:weight('mix', values[3], "
                     "'int8')) end return y"));
    assert_int_equal(json_integer_value(json_object_get(json, "macs")), 4 * 8192);
    assert_true(json_is_false(json_object_get(json, "partial")));
    assert_string_equal(
        json_string_value(json_object_get(json_array_get(json_object_get(json, "ops"), 2), "name")),
        "odd1_node/matmul2");
    json_decref(json);
}

static void a_mistake_in_a_definition_names_the_node_and_the_line(void **state) {
    (void)state;
    test_result result = inspect_with("return g:matmul(g:relu(x[1]), x[1])");
    assert_refused(result, "'odd1_node' (Warp)");
    assert_refused(result, "model.lua:2");
    assert_refused(inspect_with("g:relu(x[1])"), "returns nothing");
    assert_refused(inspect_with("return 7"), "result 1 of its function");
    run_lua(test_format("local kept; local function keep(g, x) kept = g; return g:relu(x[1]) end "
                        "ts.load('%s', { ops = { ['com.example:Warp'] = keep, ['ai.onnx:If'] = keep } }) "
                        "assert(select(2, pcall(kept.input, kept, 'x', { 1 })):find 'finished')",
                        odd_model(false)));
}

static void an_lstm_counts_every_step(void **state) {
    (void)state;
    onnx_writer file = {.opset = 17};
    onnx_input(&file, "x", ONNX_FLOAT, "10,1,16");
    onnx_weight(&file, "w", ONNX_FLOAT, "1,128,16");
    onnx_weight(&file, "r", ONNX_FLOAT, "1,128,32");
    onnx_node(&file, "LSTM", "x,w,r", "y", "hidden_size=32");
    assert_int_equal(test_count(TILESCOUT("inspect", onnx_save(&file, "y"), "--json"), "macs"), 61440);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_error_lists_every_node_and_the_ways_on),
        cmocka_unit_test(a_partial_model_is_marked_when_inspected_and_tuned),
        cmocka_unit_test(a_partial_model_is_marked_in_an_experiment),
        cmocka_unit_test(what_follows_an_undeclared_shape_is_skipped_too),
        cmocka_unit_test(a_broken_node_is_never_skipped),
        cmocka_unit_test(a_script_defines_an_op),
        cmocka_unit_test(a_mistake_in_a_definition_names_the_node_and_the_line),
        cmocka_unit_test(an_lstm_counts_every_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
