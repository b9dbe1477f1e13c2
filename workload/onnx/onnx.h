/* The ONNX importer. It needs shapes only: weights may be absent, and no other file is ever opened. */
#ifndef TS_WORKLOAD_ONNX_ONNX_H
#define TS_WORKLOAD_ONNX_ONNX_H

#include "workload/options.h"

/* Messages start with the path. On success, free *out with ts_graph_free. */
ts_status ts_onnx_load(const char *path, const ts_model_sizes *sizes, ts_graph *out, ts_error *err);

/* The same for a file's bytes. `name` is the graph's. */
ts_status ts_onnx_parse(const void *bytes, size_t size, const char *name, const ts_model_sizes *sizes,
                        ts_graph *out, ts_error *err);

#endif
