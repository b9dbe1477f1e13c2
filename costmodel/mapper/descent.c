#include "costmodel/mapper/descent.h"

#include "base/checked.h"
#include "costmodel/mapper/chunks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const ts_problem *problem_of(const ts_descent *descent) {
    return descent->layout->target->problem;
}

static void copy_draft(ts_draft *to, const ts_draft *from) {
    memcpy(to->trips, from->trips, (size_t)from->plan.keep_count * sizeof *from->trips);
    memcpy(&to->plan, &from->plan, ts_plan_bytes(&from->plan));
}

static ts_dim_set loops_allowed(const ts_descent *descent, const ts_plan *plan, int keep) {
    if (keep == plan->keep_count - 1)
        return problem_of(descent)->live;
    return ts_loops_between(problem_of(descent), &plan->keeps[keep], plan->keeps[keep + 1].level,
                            plan->keeps[keep + 1].operand);
}

static void settle_splits(const ts_descent *descent, ts_plan *plan, int dim) {
    int64_t extent = problem_of(descent)->dims[dim].extent;
    for (int f = 0; f < descent->layout->batch.fanout_count; f++) {
        if (plan->ways[f][dim] > 1) {
            int64_t ways = plan->ways[f][dim];
            int64_t part = ts_ceil_div(extent, ways);
            plan->ways[f][dim] = (int32_t)ts_ceil_div(extent, part);
            extent = part;
        }
    }
    plan->shares[dim] = extent;
}

/* A loop that the mapspace has no place for moves outwards to the next that it has. */
static void settle_chunks(const ts_descent *descent, ts_draft *draft, const ts_dim_set *allowed, int dim) {
    ts_plan *plan = &draft->plan;
    int64_t share = plan->shares[dim];
    int64_t outside[TS_MAX_KEEPS + 1];
    outside[plan->keep_count] = 1;
    for (int k = plan->keep_count - 1; k >= 0; k--)
        if (!ts_mul(outside[k + 1], draft->trips[k][dim], &outside[k]))
            outside[k] = share;
    int64_t chunk = 1;
    for (int k = 0; k < plan->keep_count; k++) {
        if (k > 0 && !ts_has(allowed[k - 1], dim)) {
            plan->keeps[k].chunks[dim] = chunk;
            continue;
        }
        chunk = outside[k] == 1 ? share
                                : ts_min(share, chunk * ts_ceil_div(ts_ceil_div(share, chunk), outside[k]));
        int64_t grain = descent->layout->grain[dim];
        if (k == 0 && chunk < share && chunk > grain / 2 && grain > 1) {
            int64_t aligned = grain * ts_ceil_div(chunk, grain);
            chunk = ts_ceil_div(share, aligned) == ts_ceil_div(share, chunk) ? aligned : chunk;
        }
        plan->keeps[k].chunks[dim] = chunk;
    }
}

/* Works out the chunks. False if the keeps cannot stand in this order. */
static bool settle(const ts_descent *descent, ts_draft *draft) {
    const ts_problem *problem = problem_of(descent);
    ts_plan *plan = &draft->plan;
    ts_dim_set allowed[TS_MAX_KEEPS];
    int innermost[TS_MAX_OPERANDS] = {0}; /* the level of each operand's latest keep, plus 1 */
    for (int k = 0; k < plan->keep_count; k++) {
        ts_plan_keep *keep = &plan->keeps[k];
        if (innermost[keep->operand] && keep->level >= innermost[keep->operand])
            return false;
        innermost[keep->operand] = keep->level + 1;
        keep->loop_level = k == 0 ? keep->level : (int)ts_min(keep->level, keep[-1].loop_level);
        allowed[k] = loops_allowed(descent, plan, k);
    }
    TS_FOR_EACH(d, problem->live) {
        settle_splits(descent, plan, d);
        settle_chunks(descent, draft, allowed, d);
    }
    for (const ts_plan_keep *keep = plan->keeps; keep < plan->keeps + plan->keep_count; keep++) {
        const ts_plan_keep *outer = plan->keeps;
        while (outer < keep && outer->level >= keep->level)
            outer++;
        TS_FOR_EACH(d, outer < keep ? problem->operands[keep->operand].dims : 0)
            if (outer->chunks[d] != keep->chunks[d])
                return false;
    }
    return true;
}

static void count_trips(const ts_descent *descent, ts_draft *draft) {
    const ts_plan *plan = &draft->plan;
    for (int k = 0; k < plan->keep_count; k++)
        TS_FOR_EACH(d, problem_of(descent)->live)
            draft->trips[k][d] = ts_ceil_div(ts_plan_chunk(plan, k + 1, d), plan->keeps[k].chunks[d]);
}

/* Prices the drafts that wait. One that overflows is marked up, steeply enough to lead back to one that fits.
 */
static void flush(ts_descent *descent) {
    ts_batch *batch = &descent->layout->batch;
    int best = -1;
    if (descent->lane_count == 0)
        return;
    descent->bound(descent->layout->target, batch, descent->lane_count);
    descent->steps++;
    for (int lane = 0; lane < descent->lane_count; lane++) {
        ts_score score = ts_score_of(descent->request, ts_lane_estimate(descent->request->chip, batch, lane));
        double overflow = batch->overflow[lane];
        if (overflow > 1)
            score.first *= 2 * overflow * overflow;
        if (ts_is_better(score, descent->score)) {
            descent->score = score;
            descent->fits = overflow <= 1;
            best = lane;
        }
    }
    if (best >= 0) {
        copy_draft(&descent->leader, &descent->lanes[best]);
        descent->has_moved = true;
    }
    descent->lane_count = 0;
}

/* A copy of the current draft, to change and then propose. */
static ts_draft *begin(ts_descent *descent) {
    ts_draft *draft = &descent->lanes[descent->lane_count];
    copy_draft(draft, &descent->current);
    return draft;
}

static void propose(ts_descent *descent) {
    ts_draft *draft = &descent->lanes[descent->lane_count];
    if (!settle(descent, draft) ||
        (draft->plan.keep_count == descent->current.plan.keep_count && isfinite(descent->score.first) &&
         memcmp(&draft->plan, &descent->current.plan, ts_plan_bytes(&draft->plan)) == 0))
        return;
    ts_layout_load(descent->layout, &draft->plan, descent->lane_count);
    if (++descent->lane_count == TS_LANES)
        flush(descent);
}

/* The most ways that a fanout has room for along `dim`, given its other splits. */
static int32_t room_for(const ts_descent *descent, const ts_plan *plan, int fanout, int dim) {
    int64_t others = 1;
    TS_FOR_EACH(d, problem_of(descent)->live & ~(1U << dim))
        others *= plan->ways[fanout][d];
    return (int32_t)(descent->layout->copies[fanout] / others);
}

/* Sets one split, and gives `taker` all the room that is then left. */
static void propose_split(ts_descent *descent, int fanout, int dim, int64_t ways, int taker) {
    ts_plan *plan = &begin(descent)->plan;
    plan->ways[fanout][dim] = (int32_t)ways;
    if (taker != dim)
        plan->ways[fanout][taker] = room_for(descent, plan, fanout, taker);
    if (plan->ways[fanout][taker] > 0 && ways <= room_for(descent, plan, fanout, dim))
        propose(descent);
}

static void move_splits_of(ts_descent *descent, int fanout) {
    const ts_plan *plan = &descent->current.plan;
    ts_dim_set live = problem_of(descent)->live;
    TS_FOR_EACH(d, live) {
        int64_t ways = plan->ways[fanout][d];
        int64_t room = room_for(descent, plan, fanout, d);
        if (room > ways)
            propose_split(descent, fanout, d, room, d);
        if (room > 2 * ways)
            propose_split(descent, fanout, d, 2 * ways, d);
        if (room > ways + 1 && ways > 1)
            propose_split(descent, fanout, d, ways + 1, d);
        TS_FOR_EACH(other, live) {
            if (other != d && plan->ways[fanout][other] > 1 && plan->shares[d] > 1 && room <= ways)
                propose_split(descent, fanout, d, ways + 1, other);
            if (ways > 1 && (other == d || plan->shares[other] > 1))
                propose_split(descent, fanout, d, 1, other);
            if (ways > 3 && (other == d || plan->shares[other] > 1))
                propose_split(descent, fanout, d, ways / 2, other);
        }
        if (ways > 2)
            propose_split(descent, fanout, d, ways - 1, d);
    }
}

/* Two dimensions trade places between this fanout and the next, by a common factor or wholly. */
static void trade_splits(ts_descent *descent, int fanout) {
    const ts_plan *plan = &descent->current.plan;
    TS_FOR_EACH(a, problem_of(descent)->live) {
        TS_FOR_EACH(b, plan->ways[fanout][a] > 1 ? problem_of(descent)->live & ~(1U << a) : 0) {
            int32_t inner = plan->ways[fanout + 1][b];
            for (int32_t factor = inner; factor > 1; factor = factor > 2 ? 2 : 0) {
                ts_plan *traded = &begin(descent)->plan;
                traded->ways[fanout + 1][b] = inner / factor;
                traded->ways[fanout + 1][a] = room_for(descent, traded, fanout + 1, a);
                traded->ways[fanout][a] = (int32_t)ts_ceil_div(plan->ways[fanout][a], factor);
                traded->ways[fanout][b] = (int32_t)ts_min(room_for(descent, traded, fanout, b),
                                                          (int64_t)plan->ways[fanout][b] * factor);
                propose(descent);
            }
        }
    }
}

static void move_splits(ts_descent *descent) {
    for (int f = 0; f < descent->layout->batch.fanout_count; f++) {
        move_splits_of(descent, f);
        if (f > 0)
            trade_splits(descent, f - 1);
    }
}

static void propose_trips(ts_descent *descent, int keep, int dim, int64_t trips) {
    begin(descent)->trips[keep][dim] = trips;
    propose(descent);
}

static void move_loops(ts_descent *descent) {
    const ts_draft *current = &descent->current;
    const ts_plan *plan = &current->plan;
    for (int k = 0; k < plan->keep_count; k++) {
        TS_FOR_EACH(d, loops_allowed(descent, plan, k)) {
            int64_t trips = current->trips[k][d];
            int64_t chunk = plan->keeps[0].chunks[d];
            if (chunk > 1)
                propose_trips(descent, k, d, ts_max(trips + 1, ts_ceil_div(trips * chunk, chunk - 1) - 1));
            if (chunk > 3)
                propose_trips(descent, k, d, trips == 1 ? 4 : trips * (descent->fits ? 2 : 4));
            if (trips > 1)
                propose_trips(descent, k, d, trips - 1);
            if (trips > 3)
                propose_trips(descent, k, d, trips / 2);
            if (trips > 2)
                propose_trips(descent, k, d, 1);
        }
    }
}

/* The trips of one loop, or half of them, go to another. */
static void trade_loops(ts_descent *descent) {
    const ts_draft *current = &descent->current;
    const ts_plan *plan = &current->plan;
    for (int from = 0; from < plan->keep_count; from++) {
        TS_FOR_EACH(a, problem_of(descent)->live) {
            int64_t trips = current->trips[from][a];
            for (int to = 0; to < plan->keep_count && trips > 1; to++) {
                TS_FOR_EACH(b, loops_allowed(descent, plan, to)) {
                    if (b == a ? to == from : plan->keeps[0].chunks[b] == 1)
                        continue;
                    for (int64_t factor = trips; factor > 1; factor = factor > 3 ? 2 : 0) {
                        ts_draft *draft = begin(descent);
                        draft->trips[from][a] = ts_ceil_div(trips, factor);
                        draft->trips[to][b] *= b == a ? factor : ts_min(factor, plan->keeps[0].chunks[b]);
                        propose(descent);
                    }
                }
            }
        }
    }
}

/* Puts each dimension's trips in the outermost place where they make no operand load twice, or else on top.
 */
static void regroup_loops(const ts_descent *descent, ts_draft *draft) {
    const ts_problem *problem = problem_of(descent);
    const ts_plan *plan = &draft->plan;
    TS_FOR_EACH(d, problem->live) {
        int64_t trips = 1;
        int place = -1;
        for (int k = 0; k < plan->keep_count; k++) {
            trips *= draft->trips[k][d];
            draft->trips[k][d] = 1;
            place += place == k - 1 && ts_has(problem->operands[plan->keeps[k].operand].dims, d);
        }
        draft->trips[place < 0 ? plan->keep_count - 1 : place][d] = trips;
    }
}

static ts_plan_keep remove_keep(const ts_descent *descent, ts_draft *draft, int at) {
    ts_plan *plan = &draft->plan;
    ts_plan_keep keep = plan->keeps[at];
    size_t after = (size_t)(--plan->keep_count - at);
    TS_FOR_EACH(d, plan->keep_count ? problem_of(descent)->live : 0)
        draft->trips[at == 0 ? 1 : at - 1][d] *= draft->trips[at][d];
    memmove(&plan->keeps[at], &plan->keeps[at + 1], after * sizeof keep);
    memmove(draft->trips[at], draft->trips[at + 1], after * sizeof *draft->trips);
    return keep;
}

/* The new keep has no loops above it. */
static void insert_keep(ts_draft *draft, int at, ts_plan_keep keep) {
    ts_plan *plan = &draft->plan;
    size_t after = (size_t)(plan->keep_count++ - at);
    memmove(&plan->keeps[at + 1], &plan->keeps[at], after * sizeof keep);
    memmove(draft->trips[at + 1], draft->trips[at], after * sizeof *draft->trips);
    plan->keeps[at] = keep;
    for (int d = 0; d < TS_MAX_DIMS; d++)
        draft->trips[at][d] = 1;
}

static int find_keep(const ts_plan *plan, int level, int operand) {
    for (int k = 0; k < plan->keep_count; k++)
        if (plan->keeps[k].level == level && plan->keeps[k].operand == operand)
            return k;
    return -1;
}

static void move_keep(ts_descent *descent, int level, int operand) {
    const ts_plan *plan = &descent->current.plan;
    int from = find_keep(plan, level, operand);
    for (int to = 0; to < plan->keep_count + (from < 0); to++) {
        for (int regroups = from >= 0 && to != from; regroups <= 1; regroups++) {
            ts_draft *draft = begin(descent);
            ts_plan_keep fresh = {level, operand, descent->layout->most_buffers, 0, {0}};
            insert_keep(draft, to, from < 0 ? fresh : remove_keep(descent, draft, from));
            if (regroups)
                regroup_loops(descent, draft);
            if (from < 0 || to != from)
                propose(descent);
        }
    }
    if (from < 0)
        return;
    if (!ts_has(descent->layout->must_keep[operand], level)) {
        remove_keep(descent, begin(descent), from);
        propose(descent);
    }
    if (descent->layout->most_buffers > 1) {
        begin(descent)->plan.keeps[from].buffers = 3 - plan->keeps[from].buffers;
        propose(descent);
    }
}

static void move_keeps(ts_descent *descent) {
    for (int o = 0; o < problem_of(descent)->operand_count; o++)
        TS_FOR_EACH(level, descent->layout->may_keep[o])
            move_keep(descent, level, o);
}

/* Gives the draft the keeps that this layout must have, and takes away those that it cannot. */
static void start(ts_descent *descent, const ts_plan *seed) {
    const ts_layout *layout = descent->layout;
    ts_draft *draft = &descent->current;
    ts_plan *plan = &draft->plan;
    memset(plan, 0, offsetof(ts_plan, keeps));
    for (int f = 0; f < layout->batch.fanout_count; f++)
        TS_FOR_EACH(d, problem_of(descent)->live)
            plan->ways[f][d] = 1;
    if (seed)
        memcpy(plan, seed, ts_plan_bytes(seed));
    count_trips(descent, draft);
    for (int k = plan->keep_count - 1; k >= 0; k--)
        if (!ts_has(layout->may_keep[plan->keeps[k].operand], plan->keeps[k].level))
            remove_keep(descent, draft, k);
    for (int level = layout->target->depth - 1, at = 0; level >= 0; level--) {
        while (at < plan->keep_count && plan->keeps[at].level >= level)
            at++;
        for (int o = 0; o < problem_of(descent)->operand_count; o++)
            if (ts_has(layout->must_keep[o], level) && find_keep(plan, level, o) < 0)
                insert_keep(draft, at++, (ts_plan_keep){level, o, layout->most_buffers, 0, {0}});
    }
    descent->score = (ts_score){INFINITY, INFINITY};
    descent->fits = descent->has_moved = false;
    descent->lane_count = 0;
    begin(descent);
    propose(descent);
    flush(descent);
}

const ts_plan *ts_descend(ts_descent *descent, const ts_plan *seed, int64_t step_limit) {
    static void (*const MOVES[])(ts_descent *) = {move_splits, move_loops, move_keeps, trade_loops};
    start(descent, seed);
    for (int move = 0, failures = 0;
         isfinite(descent->score.first) && failures < TS_COUNT_OF(MOVES) && descent->steps < step_limit;
         move = (move + 1) % TS_COUNT_OF(MOVES)) {
        if (descent->has_moved) {
            copy_draft(&descent->current, &descent->leader);
            count_trips(descent, &descent->current);
        }
        descent->has_moved = false;
        MOVES[move](descent);
        flush(descent);
        failures = descent->has_moved ? 0 : failures + 1;
    }
    return descent->fits ? &descent->leader.plan : NULL;
}
