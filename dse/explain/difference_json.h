/* How two designs differ. docs/explain.md has the keys. */
#ifndef TS_DSE_EXPLAIN_DIFFERENCE_JSON_H
#define TS_DSE_EXPLAIN_DIFFERENCE_JSON_H

#include "dse/explain/design_open.h"

/* A new reference, or NULL if memory runs out. Ops are paired by workload and name. `workloads` has the one
 * to compare of each design, or -1 for all, which are then paired by position. */
json_t *ts_explain_difference(const ts_open_design *first, const ts_open_design *second,
                              const int *workloads);

#endif
