/* SCALE-Sim topologies: what a row means, the ways in which people save them, and the reference files. */
#include "base/checked.h"
#include "base/sheet.h"
#include "tests/support/test.h"
#include "workload/csv/csv.h"
#include "workload/shape.h"

#include <stdlib.h>
#include <string.h>

#define HEADER                                                                                               \
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides,"
#define C1 "c1,12,12,3,3,3,8,1,"
#define C2 "c2,10,10,1,1,8,4,1,"

enum { C1_AND_C2_MACS = 21600 + 3200 };

typedef struct {
    ts_status status;
    ts_graph graph;
    ts_error err;
    const char *warnings; /* one on each line */
} loaded;

static void keep_warning(void *context, const char *message) {
    loaded *result = context;
    result->warnings = test_format("%s%s\n", result->warnings, message);
}

/* The result lasts until the next call. */
static const loaded *load_bytes(const char *bytes, size_t size, int64_t batch) {
    static loaded result;
    ts_graph_free(&result.graph);
    result.warnings = "";
    result.status = ts_csv_parse(bytes, size, "net.csv", &(ts_model_sizes){.batch = batch},
                                 &(ts_warning_sink){keep_warning, &result}, &result.graph, &result.err);
    return &result;
}

/* `warning` is a piece of the warnings, or NULL if there must be none. */
static const ts_graph *check_loads(const char *text, int64_t macs, const char *warning) {
    const loaded *result = load_bytes(text, strlen(text), 0);
    if (result->status != TS_OK || result->graph.macs != macs)
        fail_msg("%s\ngives %lld MACs %s", text, (long long)result->graph.macs,
                 result->status == TS_OK ? "" : result->err.message);
    if (warning)
        assert_contains(result->warnings, warning);
    else
        assert_string_equal(result->warnings, "");
    return &result->graph;
}

static void check_refused(const char *text, const char *message) {
    const loaded *result = load_bytes(text, strlen(text), 0);
    if (result->status == TS_OK)
        fail_msg("%s\nloads", text);
    assert_contains(result->err.message, test_format("net.csv: %s", message));
}

static const char *shape_of(const ts_graph *graph, const ts_access *access) {
    const ts_tensor *tensor = &graph->tensors[access->tensor];
    return test_format("%s", TS_SHAPE_TEXT(ts_tensor_shape(tensor)));
}

static void every_way_of_saving_gives_the_same_graph(void **state) {
    (void)state;
    static const char *const texts[] = {
        HEADER "\nc1,12,12,3,3,3,8,1\nc2,10,10,1,1,8,4,1\n",
        HEADER "\r\n" C1 "\r\n" C2 "\r\n",
        HEADER "\r" C1 "\r" C2 "\r\x1a",
        "\xef\xbb\xbf" HEADER "\n" C1 "\n" C2 "\n",
        HEADER "\n c1 , 12 ,12,3,3,3,8,1 , \n\tc2\t,\t10\t,\t10\t,\t1\t,\t1\t,\t8\t,\t4\t,\t1\t,\t\n",
        "\n,,,\n" HEADER "\n\n" C1 "\n,,,,,,,,\n \t\n" C2,
        C1 "\n" C2 "\n",
        "\xef\xbb\xbf" C1 "\n" C2 "\n",
        "c1;12;12;3;3;3;8;1\nc2;10,0;10,00;1;1;8;4;1\n",
        "c1\t12\t12\t3\t3\t3\t8\t1\t\nc2\t 10\t10\t1\t1\t8\t4\t1\n",
        "sep=|\nc1|12|12|3|3|3|8|1\nc2|10|10|1|1|8|4|1\n",
        "\"c1\", \"12\" ,\"12\",3,3,3,8,1,\"\"\nc2,1e1,10.0,+1,01,8,4,\xc2\xa0"
        "1\n",
        "My net; a title, with marks\nversion,2\n# and a note\n" HEADER "\n" C1 "\n" HEADER "\n" C2,
        "R\xe9seau\nLAYER_NAME,ifmap_height,IFMAP-WIDTH,\"Filter\nHeight\",filterWidth,channels,FILTERS,"
        "stride\n" C1 "\n" C2,
        "," HEADER "\n," C1 "\n," C2,
    };
    uint64_t plain = ts_graph_hash(check_loads(HEADER "\n" C1 "\n" C2 "\n", C1_AND_C2_MACS, NULL));
    for (int i = 0; i < TS_COUNT_OF(texts); i++)
        assert_int_equal(ts_graph_hash(check_loads(texts[i], C1_AND_C2_MACS, NULL)), plain);
}

static void utf16_loads_in_either_order_with_or_without_a_mark(void **state) {
    (void)state;
    static const uint16_t text[] = u"\ufeffg\u00e9\U0001f600\t6\t10\t14\r\n";
    for (int is_big = 0; is_big <= 1; is_big++) {
        char bytes[sizeof text];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)(text[i / 2] >> ((int)(i % 2) == is_big ? 0 : 8));
        for (size_t skipped = 0; skipped <= 2; skipped += 2) {
            const loaded *result = load_bytes(bytes + skipped, sizeof bytes - 2 - skipped, 0);
            assert_ok(result->status, &result->err);
            assert_string_equal(result->graph.ops[0].name, "g\u00e9\U0001f600");
            assert_int_equal(result->graph.macs, 840);
        }
        assert_contains(load_bytes(bytes, sizeof bytes - 3, 0)->err.message, "line 2: it is not text");
    }
}

static void errors_name_the_file_line_column_and_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {HEADER "\n" C1 "\nc2,10,10,1,1,8,4,", "line 3, column 8 (strides): it is missing"},
        {HEADER "\r\n\r\nc1,12,", "line 3, column 3 (IFMAP width): it is missing"},
        {HEADER "\nc1,12,12,3x,3,3,8,1,", "line 2, column 4 (filter height): '3x' is not a whole number"},
        {HEADER "\nc1,12,12,3,3.5,3,8,1,", "line 2, column 5 (filter width): '3.5' is not a whole number"},
        {HEADER "\nc1,12,12,3,3,3,8,0,", "line 2, column 8 (strides): it is 0; it must be 1 or more"},
        {HEADER "\nc1,12,12,3,3,-3,8,1,", "line 2, column 6 (channels): it is -3"},
        {HEADER "\nc1,12,2,3,3,3,8,2,",
         "line 2, column 5 (filter width): 3 is larger than the IFMAP width, 2"},
        {HEADER "\nc1,a,b,c,d,e,f,g", "line 2, column 2 (IFMAP height): 'a' is not"},
        {HEADER "\n" C1 "\nc2;10;10;1;1;8;4;1",
         "line 3, column 1: the row of 'c2;10;10;1;1;8;4;1' has numbers"},
        {"c1,12,12,3,\n" C2, "line 1, column 5 (filter width): it is missing"},
        {"c1,12,\n" C2, "line 1, column 3 (IFMAP width): it is missing"},
        {"c1 12 12 3 3 3 8 1", "line 1, column 1: the row of"},
        {HEADER "\n", "there are no layers"},
        {"", "there are no layers"},
        {"Layer,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Num Filter,Strides\n" C1,
         "line 1: the header needs exactly one column named 'channels'"},
        {"Layer,M,N,K\n\"a\nb\",1,1,1\ng,\"6,10,14",
         "line 4, column 2: a quote opens here and is never closed"},
        {"\"g\"x,6,10,14", "line 1, column 1: there is text after the closing quote"},
        {"g,1e19,1,1", "line 1, column 2 (M): '1e19' is more than 2^63 - 1"},
        {"\ng,3000000,3000000,3000000", "line 2: "},
        {"c,12,12,3,3,3,8,4294967297", "line 1, column 8 (strides): it is 4294967297; it must be at most"},
        {"Saved,2024,12,25\nLayer,M,N,K\ng,6,10,14", "line 1: the row may be a layer or a title"},
        {"PK\3\4", "it is a workbook"},
    };
    for (int i = 0; i < TS_COUNT_OF(cases); i++)
        check_refused(cases[i][0], cases[i][1]);
}

static void thousands_are_read_only_when_there_is_one_reading(void **state) {
    (void)state;
    static const char *const clear[] = {"g,\"1,024\",1,1", "g,1 024,1,1",      "g,1'024,1,1",
                                        "g,1.024e3,1,1",   "g;1.024;1;1",      "g;1,024;1;1",
                                        "g;1.024,0;1;1",   "g;1,024E+03;1;1",  "g\t1,024\t1\t1",
                                        "g,1024.000,1,1",  "g,\"1,024.0\",1,1"};
    for (int i = 0; i < TS_COUNT_OF(clear); i++)
        check_loads(clear[i], 1024, NULL);
    check_loads("g,\"2,000\",1,1", 2000, NULL);
    check_loads("g\t1.024\t1\t1", 1024, NULL);
    check_loads("g;2.000.000;1;1", 2000000, NULL);
    check_refused("g;2.000;1;1", "line 1, column 2 (M): '2.000' may have decimals or thousands");
    check_refused("g;2,000;1;1", "line 1, column 2 (M): '2,000' may have decimals or thousands");
    check_refused("g,1.024,1,1", "line 1, column 2 (M): '1.024' is not a whole number");
    check_refused("g;3,5;1;1", "line 1, column 2 (M): '3,5' is not a whole number");
    check_refused("g,10 24,1,1", "line 1, column 2 (M): '10 24' is not a whole number");
}

static void the_output_size_rounds_up_with_a_warning(void **state) {
    (void)state;
    const ts_graph *graph = check_loads(HEADER "\ns2,12,12,3,3,3,8,2,", 7776,
                                        "net.csv: line 2: the output of 's2' is rounded up to 6 x 6, as in "
                                        "SCALE-Sim; ONNX and PyTorch give 5 x 5");
    assert_string_equal(shape_of(graph, &graph->ops[0].output), "[1,8,6,6]");
    assert_string_equal(shape_of(graph, &graph->ops[0].inputs[0]), "[1,3,12,12]");
    assert_int_equal(graph->effective_macs, 17 * 17 * 3 * 8);
    check_loads(HEADER "\ns2,13,13,3,3,3,8,2,", 7776, NULL);
    check_loads(HEADER "\ns2,13,13,3,3,3,8,2,\npoint,4,3,1,1,1,1,2", 7776 + 3 * 2,
                "line 3: the output of 'point'");
}

static void dp_in_a_name_means_depthwise(void **state) {
    (void)state;
    const ts_graph *graph = check_loads(HEADER "\nDP1,10,10,3,3,4,1,1,", 2304, NULL);
    assert_string_equal(shape_of(graph, &graph->ops[0].output), "[1,4,8,8]");
    graph = check_loads(HEADER "\nconv_DP,10,10,3,3,4,4,1,", 9216, NULL);
    assert_string_equal(shape_of(graph, &graph->ops[0].output), "[1,16,8,8]");
    graph = check_loads(HEADER "\ndw,10,10,3,3,4,1,1,", 2304, "line 2: 'dw' has one output channel");
    assert_string_equal(shape_of(graph, &graph->ops[0].output), "[1,1,8,8]");
}

static void a_gemm_is_m_by_k_times_k_by_n(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"Layer,M,N,K,\ng,6,10,14,", NULL},
        {"g,6,10,14", NULL},
        {"m,n,k\n6,10,14", NULL},
        {"K,M,Name,N\n14,6,g,10", "line 1: the columns are read by their names"}};
    for (int i = 0; i < TS_COUNT_OF(cases); i++) {
        const ts_graph *graph = check_loads(cases[i][0], 840, cases[i][1]);
        assert_string_equal(shape_of(graph, &graph->ops[0].inputs[0]), "[6,14]");
        assert_string_equal(shape_of(graph, &graph->ops[0].inputs[1]), "[14,10]");
        assert_string_equal(shape_of(graph, &graph->ops[0].output), "[6,10]");
    }
    check_loads(HEADER "\n" C1 "\nLayer,M,N,K\ng,6,10,14", 21600 + 840, NULL);
}

static void an_extra_column_is_honoured_or_named(void **state) {
    (void)state;
    check_loads("Layer,M,N,K,Sparsity\ng,6,10,14,2:4", 840,
                "line 2: column 5 (Sparsity), which holds '2:4', is ignored in every row; sparse layers");
    check_loads("g,6,10,14,2:4", 840, "line 1: column 5 (unnamed), which holds '2:4'");
    check_loads(HEADER "\n" C1 "3", 21600, "line 2: column 9 (unnamed), which holds '3'");
    check_loads(",Layer,M,N,K\n0,g,6,10,14", 840, "line 2: column 1 (unnamed)");
    const ts_graph *graph = check_loads(HEADER "Stride Width\n" C1 "3\n" C2, 21600 * 4 / 10 + 3200, NULL);
    assert_string_equal(shape_of(graph, &graph->ops[0].output), "[1,8,10,4]");
    assert_int_equal(check_loads("Layer,M,N,K,Batch\ng,6,10,14,3", 3 * 840LL, NULL)->params, 3 * 140);
}

static void unclear_names_go_by_position_with_a_warning(void **state) {
    (void)state;
    check_loads("Layer,IFMAP Width,IFMAP Width,Filter Height,Filter Width,Channels,Num "
                "Filter,Strides\nc,12,5,6,1,1,1,1",
                7LL * 5 * 6, "line 1: column 2 (IFMAP Width) is read as the IFMAP height, by its position");
    check_loads("Layer,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter,Padding\n" C1,
                21600, "line 1: column 8 (Padding) is read as the strides");
}

static void no_row_is_left_out_in_silence(void **state) {
    (void)state;
    check_loads(HEADER "\nStage 1,\n" C1, 21600, "line 2: the row of 'Stage 1' is not a layer");
    check_loads(HEADER "\n" C1 "\nTotal,12,12,3,3,3,8,1", 21600, "line 3: the row of 'Total' is not a layer");
    check_loads("Schicht,Zeilen,Spalten,Tiefe\ng,6,10,14", 840,
                "line 1: the row of 'Schicht' is not a layer");
    check_loads("Layer,M,N,K\nunit,-,-,-\ng,6,10,14", 840, "line 2: the row of 'unit' is not a layer");
    check_loads(HEADER "\n#" C1, 21600, "line 2: '#c1' is a layer, not a comment");
}

static void a_batch_shares_the_weights(void **state) {
    (void)state;
    static const char text[] = HEADER "\n" C1 "\nLayer,M,N,K\ng,6,10,14";
    const ts_graph *graph = &load_bytes(text, strlen(text), 5)->graph;
    assert_int_equal(graph->macs, 5 * (21600 + 840));
    assert_int_equal(graph->params, 216 + 140);
}

static void limits_are_stated(void **state) {
    (void)state;
    char *text = malloc(TS_SHEET_BYTES + 1);
    assert_non_null(text);
    memset(text, ',', TS_SHEET_BYTES + 1);
    assert_contains(load_bytes(text, TS_SHEET_BYTES + 1, 0)->err.message, "larger than the limit of 8 MiB");
    text[TS_SHEET_COLUMNS] = 'x';
    assert_contains(load_bytes(text, TS_SHEET_COLUMNS + 1, 0)->err.message,
                    "column 1025: a table may have at most");
    size_t size = 2 * (size_t)(TS_SHEET_ROWS + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = "x\n"[i % 2];
    assert_contains(load_bytes(text, size, 0)->err.message, "line 100001: a table may have at most");
    free(text);
}

static void every_command_shows_the_warnings(void **state) {
    (void)state;
    const char *path = test_write("strided.CSV", "s2,12,12,3,3,3,8,2");
    const char *script = test_write("load.lua", test_format("require('tilescout').load('%s')", path));
    const test_result results[] = {
        TILESCOUT("inspect", path, "--json"),
        TILESCOUT("tune", path, "--chip", "m100", "--db", test_path("tuned.db"), "--dtype", "int8"),
        TILESCOUT("run", script)};
    for (int i = 0; i < TS_COUNT_OF(results); i++) {
        assert_int_equal(results[i].status, 0);
        assert_contains(results[i].err,
                        test_format("tilescout: warning: %s: line 1: the output of 's2'", path));
        assert_null(strstr(results[i].out, "rounded"));
    }
    assert_contains(TILESCOUT("inspect", path, "--dim", "n=1").err, "dim 'n' is given");
}

static void reference_topologies_match_and_schedule(void **state) {
    (void)state;
    json_t *answers = json_load_file(test_shared("workloads/expected.json"), 0, NULL);
    const char *name = NULL;
    const json_t *expected = NULL;
    int files = 0;
    json_object_foreach(answers, name, expected) {
        if (strncmp(name, "csv/", strlen("csv/")) != 0)
            continue;
        const char *path = test_shared(test_format("workloads/%s", name));
        const char *text = test_read(path);
        const loaded *result = load_bytes(text, strlen(text), 0);
        json_t *macs = json_object_get(expected, "macs");
        assert_ok(result->status, &result->err);
        assert_int_equal(result->graph.macs, json_integer_value(macs));
        assert_int_equal(result->graph.op_count, json_integer_value(json_object_get(expected, "layers")));
        assert_int_equal(strstr(result->warnings, "rounded up") == NULL,
                         json_equal(macs, json_object_get(expected, "macs_floor")));
        json_t *schedule = test_json(TILESCOUT("tune", path, "--chip", "m100", "--db", test_path("tuned.db"),
                                               "--dtype", "int8", "--json"));
        assert_true(json_equal(json_object_get(schedule, "macs"), macs));
        json_decref(schedule);
        files++;
    }
    assert_int_equal(files, 12);
    json_decref(answers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_graph),
        cmocka_unit_test(utf16_loads_in_either_order_with_or_without_a_mark),
        cmocka_unit_test(errors_name_the_file_line_column_and_cause),
        cmocka_unit_test(thousands_are_read_only_when_there_is_one_reading),
        cmocka_unit_test(the_output_size_rounds_up_with_a_warning),
        cmocka_unit_test(dp_in_a_name_means_depthwise),
        cmocka_unit_test(a_gemm_is_m_by_k_times_k_by_n),
        cmocka_unit_test(an_extra_column_is_honoured_or_named),
        cmocka_unit_test(unclear_names_go_by_position_with_a_warning),
        cmocka_unit_test(no_row_is_left_out_in_silence),
        cmocka_unit_test(a_batch_shares_the_weights),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(every_command_shows_the_warnings),
        cmocka_unit_test(reference_topologies_match_and_schedule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
