/* A mapping in the mapper's own terms: splits, and a chain of keeps with the loops between them.
 *
 * Tiles are given as chunks: the extent that one innermost copy gets, so a memory's tile is its chunk times
 * the splits below it. Chunks grow outwards along the chain, each a multiple of the one before or the copy's
 * whole share. The first is the engine's tile. A keep may come after those of an outer memory; it is then
 * "late", and its tile stays put while that memory's loops run. */
#ifndef TS_COSTMODEL_MAPPER_PLAN_H
#define TS_COSTMODEL_MAPPER_PLAN_H

#include "costmodel/cost/mapping.h"

enum { TS_MAX_KEEPS = TS_MAX_LEVELS * TS_MAX_LEADS + TS_MAX_OPERANDS };

typedef struct {
    int level, operand, buffers;
    int loop_level; /* the outermost level of this keep and those before it, whose loops stand above it */
    int slide;      /* the dimension of the innermost of those loops, if tiles slide along it; else -1 */
    int64_t chunks[TS_MAX_DIMS];
} ts_plan_keep;

typedef struct {
    int keep_count;
    int32_t ways[TS_MAX_LEVELS][TS_MAX_DIMS]; /* by fanout, outermost first */
    int64_t shares[TS_MAX_DIMS];              /* the extent of the busiest innermost copy */
    ts_plan_keep keeps[TS_MAX_KEEPS];         /* innermost first */
} ts_plan;

/* The bytes of a plan that are in use, which are all that need to be copied. */
static inline size_t ts_plan_bytes(const ts_plan *plan) {
    return offsetof(ts_plan, keeps) + (size_t)plan->keep_count * sizeof *plan->keeps;
}

static inline int64_t ts_plan_chunk(const ts_plan *plan, int keep, int dim) {
    return keep == plan->keep_count ? plan->shares[dim] : plan->keeps[keep].chunks[dim];
}

/* The dimensions that have a loop between a keep and the next. */
static inline ts_dim_set ts_plan_loops(const ts_problem *problem, const ts_plan *plan, int keep) {
    ts_dim_set dims = 0;
    TS_FOR_EACH(d, problem->live)
        dims |= (ts_dim_set)(plan->keeps[keep].chunks[d] < ts_plan_chunk(plan, keep + 1, d)) << d;
    return dims;
}

#endif
