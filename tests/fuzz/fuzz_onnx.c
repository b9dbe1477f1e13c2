#include "tests/fuzz/fuzz.h"
#include "workload/onnx/onnx.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* A batch binds the commonest symbol, so that files with one get past their inputs. */
    for (int64_t batch = 0; batch <= 2; batch += 2) {
        ts_graph graph;
        ts_error err;
        ts_status status =
            ts_onnx_parse(bytes, size, "fuzz", &(ts_model_sizes){.batch = batch}, &graph, &err);
        if (status == TS_OK)
            fuzz_use_graph(&graph);
        else
            fuzz_check_refusal(status, &err);
    }
    return 0;
}
