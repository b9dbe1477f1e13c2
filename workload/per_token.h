/* What one token costs a valid graph. */
#ifndef TS_WORKLOAD_PER_TOKEN_H
#define TS_WORKLOAD_PER_TOKEN_H

#include "workload/graph.h"

/* Parameters, less the experts that a token is not sent to and the parts that the graph does not run. */
int64_t ts_graph_active_params(const ts_graph *graph);

/* What a token adds to the caches of all layers; 0 if there are none. */
int64_t ts_graph_kv_bytes_per_token(const ts_graph *graph);

/* The weights that a token is multiplied by; 0 if the graph has no phase. */
int64_t ts_graph_linear_macs_per_token(const ts_graph *graph);

/* The part of ts_graph_validate that checks what the functions above rely on. Tensors are counted by then. */
ts_status ts_graph_check_about(const ts_graph *graph, ts_error *err);

#endif
