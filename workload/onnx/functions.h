/* The functions that a model defines for itself. */
#ifndef TS_WORKLOAD_ONNX_FUNCTIONS_H
#define TS_WORKLOAD_ONNX_FUNCTIONS_H

#include "workload/onnx/scope.h"

enum { TS_ONNX_MAX_CALL_DEPTH = 32, TS_ONNX_MAX_NODES = 2 * TS_MAX_OPS };

typedef struct {
    const Onnx__Model *model;
    ts_index index;
    struct ts_onnx_extent *extents;
} ts_onnx_functions;

/* Indexes them. Refuses a model whose calls recurse, nest too deep or come to too many nodes. */
ts_status ts_onnx_functions_open(const Onnx__Model *model, ts_arena *arena, ts_onnx_functions *out,
                                 ts_error *err);

/* The function that the node calls, or NULL. */
const Onnx__Function *ts_onnx_function_of(const ts_onnx_functions *functions, const Onnx__Node *node);

/* Writes a node of a function with each attribute that is a reference replaced: by that of the call, else by
 * the function's default, else by nothing. */
ts_status ts_onnx_resolve_attributes(const ts_onnx_functions *functions, ts_onnx_scope *scope,
                                     const Onnx__Node *node, Onnx__Node *out);

/* "" for the standard domain, under either of its names. */
const char *ts_onnx_domain(const char *domain);

#endif
