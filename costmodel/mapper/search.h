/* The state of one search, and the branch and bound itself. Only this folder uses it. */
#ifndef TS_COSTMODEL_MAPPER_SEARCH_H
#define TS_COSTMODEL_MAPPER_SEARCH_H

#include "costmodel/mapper/bindings.h"
#include "costmodel/mapper/descent.h"
#include "costmodel/mapper/tree.h"

/* A subtree deeper than this many row writes is passed over, and counts in the gap. */
enum { TS_MAX_TRAIL = 1 << 15 };

typedef struct {
    int binding; /* its place in the list */
    ts_score bound;
} ts_root;

struct ts_mapper {
    ts_layout layout;
    ts_tree tree;
    ts_descent descent;
    ts_target target;
    ts_batch_bound *bound;
    int binding_count, root_count, planted;
    ts_binding bindings[TS_MAX_BINDINGS];
    ts_root roots[TS_MAX_BINDINGS]; /* those that may fit, most promising first */
    ts_write writes[TS_LANES][TS_MAX_WRITES];
    ts_write trail[TS_MAX_TRAIL]; /* the old values of rows, to go back up the tree */
    int trail_length;
    ts_step best_steps[TS_MAX_STEPS], leaf_steps[TS_MAX_STEPS];

    const ts_map_request *request;
    ts_map_result *result;
    ts_score best;
    ts_plan best_plan;
    int best_binding;

    int64_t step_limit;
    double patience, tolerance;
    double unexplored; /* the least bound of what this pass has passed over */
    bool is_stopped;
    ts_error refusal; /* the latest */
};

/* Binds the target and lays it out. False if the binding cannot serve; if pins are why, `refusal` says so. */
bool ts_search_plant(ts_mapper *mapper, int binding);

/* The bound of the planted binding with every choice open; infinite if nothing can fit. */
ts_estimate ts_search_root_bound(ts_mapper *mapper);

/* Prices a plan of the planted binding exactly, and keeps it if it is the best so far. */
void ts_search_offer(ts_mapper *mapper, const ts_plan *plan);

/* Looks through the tree for mappings that beat the best so far by `tolerance`, until the steps run out.
 * Returns a value that the objective provably does not go below. */
double ts_search_pass(ts_mapper *mapper, double tolerance);

#endif
