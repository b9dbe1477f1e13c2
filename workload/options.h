/* What a user may say about a model as it loads: the MODEL flags, and the options of ts.load. */
#ifndef TS_WORKLOAD_OPTIONS_H
#define TS_WORKLOAD_OPTIONS_H

#include "workload/graph.h"

enum { TS_MAX_BINDINGS = 32 };

typedef struct {
    const char *name;
    int64_t value; /* 0 or more */
} ts_binding;

/* Sizes that the model leaves open. An importer refuses any that its model does not use. */
typedef struct {
    int64_t batch; /* 0 if not given */
    int dim_count;
    ts_binding dims[TS_MAX_BINDINGS];
} ts_model_sizes;

typedef struct {
    bool has_dtype, has_weights;
    ts_format dtype, weights;
} ts_model_formats;

/* Writes a copy of `graph` in other formats. `weights` is for the weights of contractions and the tables of
 * gathers, and `dtype` for all else, and for those too if `weights` is not given. Masks and indices keep
 * their types. A cast that is left with nothing to convert is dropped. */
ts_status ts_graph_reformat(const ts_graph *graph, const ts_model_formats *formats, ts_graph *out,
                            ts_error *err);

#endif
