/* The branch and bound. It chooses the splits, and then either narrows a node's ranges or adds a keep to its
 * chain: it bounds both halves of each range, and cuts the one that comes nearest to ruling them out. */
#ifndef TS_COSTMODEL_MAPPER_SEARCH_H
#define TS_COSTMODEL_MAPPER_SEARCH_H

#include "costmodel/mapper/chain.h"
#include "costmodel/mapper/mapper.h"

/* A subtree too deep for its nodes to fit in this is passed over, and counts in the gap. */
enum { TS_NODE_STACK_BYTES = 1 << 21 };

typedef struct {
    double tolerance;
    /* Of what has been passed over: the least bound, and the most that the front lagged behind one. */
    double least_skipped, most_lag;
    ts_splits splits;
    bool starts_outermost;
    bool has_open_lanes;      /* no keep has been loaded since the layout was cleared */
    uint32_t stale[TS_LANES]; /* where each lane differs from the node at hand, as in ts_node_load */
    ts_node trial;
    size_t stack_bytes;
    alignas(ts_node) char stack[TS_NODE_STACK_BYTES];
} ts_pass;

/* Looks through the tree for mappings that beat the best so far by `tolerance`, until the steps run out. */
void ts_search_pass(ts_mapper *mapper, double tolerance);

#endif
