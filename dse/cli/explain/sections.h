/* The parts of what `explain` prints, each from the JSON that dse/explain/ makes for it. */
#ifndef TS_DSE_CLI_EXPLAIN_SECTIONS_H
#define TS_DSE_CLI_EXPLAIN_SECTIONS_H

#include "base/error.h"

#include <jansson.h>

/* overview.c */
void ts_print_design_title(const json_t *overview);
ts_status ts_print_overview(const json_t *overview, const json_t *ops, ts_error *err);
void ts_print_caveats(const json_t *overview);

/* op.c, which calls the next two */
ts_status ts_print_op(const json_t *overview, const json_t *op, ts_error *err);

/* nest.c */
void ts_print_nest(const json_t *nest);

/* what_if.c */
ts_status ts_print_what_ifs(const json_t *overview, const json_t *op, ts_error *err);

/* difference.c */
ts_status ts_print_difference(const json_t *difference, ts_error *err);

#endif
