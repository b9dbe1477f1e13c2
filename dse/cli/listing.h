/* Prints the designs of a stored run on stdout. */
#ifndef TS_DSE_CLI_LISTING_H
#define TS_DSE_CLI_LISTING_H

#include "dse/store/read.h"

typedef enum { TS_LIST_TABLE, TS_LIST_CSV, TS_LIST_JSON } ts_list_format;

typedef struct {
    ts_list_format format;
    ts_row_filter filter; /* any but the front shows each design's status too */
    /* If `shown` is not 0, only so many of the `total` rows are printed: evenly spaced, both ends included.
     */
    int64_t shown, total;
} ts_listing;

ts_status ts_print_listing(ts_store *store, const ts_stored_run *run, const ts_listing *listing,
                           ts_error *err);

/* If the run has no feasible design, says so on stderr, with the nearest miss. */
ts_status ts_warn_if_infeasible(ts_store *store, int64_t run, ts_error *err);

#endif
