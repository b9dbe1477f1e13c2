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
} ts_draft;

typedef struct {
    ts_layout *layout;
    const ts_map_request *request;
    ts_batch_bound *bound;
    int64_t steps; /* batches so far */

    ts_draft current, leader, lanes[TS_LANES];
    int lane_count;
    ts_score score; /* of the leader; raised if it overflows a memory */
    bool fits, has_moved;
} ts_descent;

/* Starts from `seed`, which may be for other homes, or if that is NULL from a plan with no loops. Stops at a
 * local optimum, or once `steps` reaches `step_limit`. Returns the plan reached, or NULL if it does not fit.
 * Leaves the batch dirty. */
const ts_plan *ts_descend(ts_descent *descent, const ts_plan *seed, int64_t step_limit);

#endif
