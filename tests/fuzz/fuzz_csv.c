#include "base/sheet.h"
#include "base/text.h"
#include "tests/fuzz/fuzz.h"
#include "workload/csv/csv.h"

#include <string.h>

static void check_warning(void *context, const char *message) {
    (void)context;
    fuzz_require(strncmp(message, "fuzz.csv: line ", strlen("fuzz.csv: line ")) == 0,
                 "a warning has a place");
}

static void check_sheet(const ts_sheet *sheet) {
    for (int r = 0; r < sheet->row_count; r++) {
        const ts_sheet_row *row = &sheet->rows[r];
        fuzz_require(row->line > (r ? row[-1].line : 0), "lines rise");
        fuzz_require(*ts_sheet_cell(row, row->cell_count - 1), "a row ends in text");
        for (int column = 0; column < row->cell_count; column++)
            fuzz_require(ts_text_is_utf8(row->cells[column]), "a cell is UTF-8");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const ts_warning_sink warnings = {check_warning, NULL};
    const ts_model_sizes sizes = {.batch = (int64_t)(size % 3)};
    ts_arena arena = {0};
    ts_sheet sheet = {0};
    ts_graph graph;
    ts_error err;
    if (ts_sheet_parse(bytes, size, &arena, &sheet, &err) == TS_OK)
        check_sheet(&sheet);
    ts_status status = ts_csv_parse(bytes, size, "fuzz.csv", &sizes, &warnings, &graph, &err);
    if (status == TS_OK) {
        fuzz_require(graph.op_count >= 1 && graph.op_count <= sheet.row_count, "each layer has a row");
        for (int o = 0; o < graph.op_count; o++)
            fuzz_require(graph.ops[o].effective_macs > 0, "each layer has work");
        fuzz_use_graph(&graph);
    } else {
        fuzz_check_refusal(status, &err);
    }
    ts_arena_free(&arena);
    return 0;
}
