/* The importer of SCALE-Sim topologies: a table with a convolution or a GEMM in each row. The layers are
 * independent: each has an input, a weight and an output of its own. */
#ifndef TS_WORKLOAD_CSV_CSV_H
#define TS_WORKLOAD_CSV_CSV_H

#include "base/warning.h"
#include "workload/options.h"

/* Errors and warnings start with the path and the line. On success, free *out with ts_graph_free. */
ts_status ts_csv_load(const char *path, const ts_model_sizes *sizes, const ts_warning_sink *warnings,
                      ts_graph *out, ts_error *err);

/* The same for a file's bytes. */
ts_status ts_csv_parse(const void *bytes, size_t size, const char *path, const ts_model_sizes *sizes,
                       const ts_warning_sink *warnings, ts_graph *out, ts_error *err);

#endif
