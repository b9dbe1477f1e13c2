/* What the parts of the importer share: import.c opens and closes the graph, walk.c goes through nodes, calls
 * and branches, lower.c turns one node into ops, skip.c goes on if that fails, and unused.c removes what only
 * shapes need. */
#ifndef TS_WORKLOAD_ONNX_IMPORTER_H
#define TS_WORKLOAD_ONNX_IMPORTER_H

#include "workload/onnx/functions.h"
#include "workload/onnx/onnx.h"
#include "workload/onnx/problems.h"
#include "workload/onnx/symbols.h"

typedef struct {
    const ts_onnx_options *options;
    const ts_onnx_functions *functions;
    int64_t opset;
    int64_t imposed_batch;
    ts_onnx_folding folding;
    ts_onnx_symbols symbols;
    ts_onnx_problems problems;
    ts_builder b;
    ts_arena arena;
    size_t name_bytes; /* of the names made inside functions */
    int *measured;     /* tensors whose shape a node has read */
    size_t measured_count;
    ts_error *err;
} ts_onnx_importer;

/* `name` with the scope's prefix. */
ts_status ts_onnx_full_name(ts_onnx_importer *im, const ts_onnx_scope *scope, const char *name,
                            const char **out);

ts_status ts_onnx_read_initializers(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Graph *graph);

/* A node's fault goes to `problems`, or to the builder's skipped ops, and the walk goes on. So this fails
 * only if nothing more can be learnt. */
ts_status ts_onnx_walk(ts_onnx_importer *im, ts_onnx_scope *scope, Onnx__Node *const *nodes, size_t count);

bool ts_onnx_is_user_op(const ts_onnx_importer *im, const Onnx__Node *node);

/* Adds the ops of a node none of whose inputs is lost, and defines its outputs; on failure, none of them. */
ts_status ts_onnx_lower(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Node *node, const char *name);

/* The same for any node. One that fails is recorded, and its outputs are lost or take their declared shapes.
 */
ts_status ts_onnx_lower_or_leave_out(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Node *node,
                                     const char *name);

/* Folds away the ops whose results lead only to measured tensors. Contractions stay, since they are counted
 * wherever they are. */
ts_status ts_onnx_drop_measured_only(ts_onnx_importer *im);

#endif
