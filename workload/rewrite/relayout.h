/* Turns an access to one layout of some data into the same access to another layout of it. */
#ifndef TS_WORKLOAD_REWRITE_RELAYOUT_H
#define TS_WORKLOAD_REWRITE_RELAYOUT_H

#include "workload/graph.h"

/* An axis that both layouts have, with the elements between its positions in each. */
typedef struct {
    int64_t extent, from, to; /* `to` is 0 if every position is the same element there */
} ts_moved_axis;

/* The axes tile the first layout. */
typedef struct {
    int count;
    ts_moved_axis axes[TS_MAX_DIMS];
} ts_relayout;

/* From the result of a copy to its input. False unless its dims walk the axes of both from end to end. */
bool ts_relayout_of_copy(const ts_op *copy, ts_relayout *out);

/* The other way round. False if elements repeat. */
bool ts_relayout_invert(const ts_relayout *relayout, ts_relayout *out);

bool ts_relayout_moves_nothing(const ts_relayout *relayout);

/* Changes one of the op's accesses. A dim that spans two moved axes becomes two, if `may_split`. An op whose
 * output must list its dims in order has them renumbered. False if no valid op results; `op` is then spoilt.
 */
bool ts_relayout_apply(const ts_relayout *relayout, ts_op *op, ts_access *access, bool may_split);

#endif
