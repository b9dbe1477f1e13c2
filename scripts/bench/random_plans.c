#include "scripts/bench/random_plans.h"

#include "base/checked.h"
#include "base/hash.h"

#include <string.h>

static int draw(uint64_t *seed, int count) {
    *seed = ts_hash_word(*seed, 0);
    return (int)(*seed % (uint64_t)count);
}

/* Any order in which each operand's inner keeps come before its outer ones. */
static void draw_chain(const ts_layout *layout, uint64_t *seed, ts_plan *plan) {
    int operands = layout->target->problem->operand_count;
    unsigned levels[TS_MAX_OPERANDS];
    for (int o = 0; o < operands; o++) {
        levels[o] = layout->must_keep[o] | (layout->may_keep[o] & (unsigned)draw(seed, 1 << TS_MAX_LEVELS));
        plan->keep_count += __builtin_popcount(levels[o]);
    }
    int loop_level = TS_MAX_LEVELS;
    for (int keep = 0; keep < plan->keep_count;) {
        int o = draw(seed, operands);
        if (!levels[o])
            continue;
        int level = 31 - __builtin_clz(levels[o]);
        levels[o] &= ~(1U << level);
        loop_level = (int)ts_min(loop_level, level);
        plan->keeps[keep++] =
            (ts_plan_keep){.level = level, .operand = o, .buffers = 1, .loop_level = loop_level, .slide = -1};
    }
}

/* No loop may move the tile of a late keep that rises above it. */
static bool may_loop_above(const ts_problem *problem, const ts_plan *plan, int keep, int dim) {
    for (const ts_plan_keep *later = &plan->keeps[keep + 1]; later < plan->keeps + plan->keep_count; later++)
        if (later->level > plan->keeps[keep].loop_level &&
            ts_has(problem->operands[later->operand].dims, dim))
            return false;
    return true;
}

static bool may_split(const ts_layout *layout, const ts_plan *plan, int fanout, int64_t factor) {
    TS_FOR_EACH(d, layout->target->problem->live)
        factor *= plan->ways[fanout][d];
    return factor <= layout->copies[fanout];
}

/* Gives a prime factor to a fanout, or to the tiles of one keep and all outside it, or to the outermost
 * loops. Those take a large part, or few plans would fit. */
static void place_factor(const ts_layout *layout, uint64_t *seed, ts_plan *plan, int dim, int64_t factor) {
    int fanout = draw(seed, 3 * layout->batch.fanout_count + 1);
    if (fanout < layout->batch.fanout_count && may_split(layout, plan, fanout, factor)) {
        plan->ways[fanout][dim] *= (int32_t)factor;
        return;
    }
    plan->shares[dim] *= factor;
    int first = draw(seed, plan->keep_count + 3);
    while (first > 0 && first < plan->keep_count &&
           !may_loop_above(layout->target->problem, plan, first - 1, dim))
        first++;
    for (int keep = first; keep < plan->keep_count; keep++)
        plan->keeps[keep].chunks[dim] *= factor;
}

void bench_random_plan(const ts_layout *layout, uint64_t *seed, ts_plan *out) {
    const ts_problem *problem = layout->target->problem;
    memset(out, 0, sizeof *out);
    draw_chain(layout, seed, out);
    for (int d = 0; d < TS_MAX_DIMS; d++) {
        out->shares[d] = 1;
        for (int f = 0; f < TS_MAX_LEVELS; f++)
            out->ways[f][d] = 1;
        for (int keep = 0; keep < out->keep_count; keep++)
            out->keeps[keep].chunks[d] = 1;
    }
    TS_FOR_EACH(d, problem->live) {
        int64_t rest = problem->dims[d].extent;
        for (int64_t prime = 2; rest > 1; prime++)
            for (; rest % prime == 0; rest /= prime)
                place_factor(layout, seed, out, d, prime);
    }
}

uint64_t bench_plan_hash(const ts_plan *plan) {
    uint64_t hash = ts_hash_bytes(TS_HASH_START, plan->ways, sizeof plan->ways);
    for (const ts_plan_keep *keep = plan->keeps; keep < plan->keeps + plan->keep_count; keep++)
        hash += ts_hash_word(ts_hash_bytes(TS_HASH_START, keep->chunks, sizeof keep->chunks),
                             (uint64_t)keep->level * TS_MAX_OPERANDS + (uint64_t)keep->operand);
    return hash;
}
