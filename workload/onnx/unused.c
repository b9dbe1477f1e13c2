/* Exporters compute whole tensors only to read their shapes. */
#include "workload/onnx/importer.h"

typedef enum { UNREAD, SHAPE_ONLY, RUNS } need;

ts_status ts_onnx_drop_measured_only(ts_onnx_importer *im) {
    ts_builder *b = &im->b;
    if (im->measured_count == 0)
        return TS_OK;
    need *needs = TS_NEW(&im->arena, need, b->tensor_count);
    if (!needs)
        return TS_NO_MEMORY(im->err);
    for (size_t i = 0; i < im->measured_count; i++)
        needs[im->measured[i]] = SHAPE_ONLY;
    for (int o = b->op_count - 1; o >= 0; o--) {
        const ts_op *op = &b->ops[o];
        ts_tensor *result = &b->tensors[op->output.tensor];
        if (result->role == TS_ROLE_WEIGHT)
            continue;
        bool runs =
            needs[op->output.tensor] != SHAPE_ONLY || result->is_output || op->kind == TS_OP_CONTRACTION;
        if (!runs)
            result->role = TS_ROLE_WEIGHT;
        for (int i = 0; i < op->input_count; i++)
            if (needs[op->inputs[i].tensor] != RUNS)
                needs[op->inputs[i].tensor] = runs ? RUNS : SHAPE_ONLY;
    }
    return TS_OK;
}
