/* Steepest descent over whole plans. It gives the branch and bound a good mapping to beat, so that most of
 * the tree is pruned at once. It stays inside the mapspace, and knows nothing of pins. */
#ifndef TS_COSTMODEL_MAPPER_DESCENT_H
#define TS_COSTMODEL_MAPPER_DESCENT_H

#include "costmodel/mapper/layout.h"
#include "costmodel/mapper/score.h"

/* A plan whose loops are given by their trips, which survive a change of splits or of order. */
typedef struct {
    int64_t trips[TS_MAX_KEEPS][TS_MAX_DIMS]; /* of the loops just above each keep */
    ts_plan plan;
} ts_sketch;

typedef struct {
    ts_layout *layout;
    const ts_map_request *request;
    ts_batch_bound *bound;
    int64_t steps; /* batches that it took */

    ts_sketch current, leader, lanes[TS_LANES];
    ts_dim_set changed[TS_LANES], leader_changed; /* where each differs from the current sketch */
    int lane_count;
    ts_score score, true_score; /* of the leader; the first is what the descent goes by */
    bool fits, has_moved;
} ts_descent;

typedef struct {
    const ts_plan *plan; /* may be for other homes; NULL for one with no loops or splits */
    uint64_t shake;      /* unless 0, picks a fanout whose splits are first thrown away */
} ts_start;

/* Stops at a local optimum, or after about `step_limit` steps. Returns the plan reached, or NULL if it does
 * not fit. Leaves the batch dirty. */
const ts_plan *ts_descend(ts_descent *descent, ts_start start, int64_t step_limit);

#endif
