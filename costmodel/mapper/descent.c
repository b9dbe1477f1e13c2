#include "costmodel/mapper/descent.h"

#include "base/checked.h"
#include "base/hash.h"
#include "costmodel/mapper/chunks.h"

#include <math.h>
#include <string.h>

static const ts_problem *problem_of(const ts_descent *descent) {
    return descent->layout->target->problem;
}

static void copy_sketch(ts_sketch *to, const ts_sketch *from) {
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
static void settle_chunks(const ts_descent *descent, ts_sketch *sketch, const ts_dim_set *allowed, int dim) {
    ts_plan *plan = &sketch->plan;
    int64_t share = plan->shares[dim];
    int64_t outside[TS_MAX_KEEPS + 1];
    outside[plan->keep_count] = 1;
    for (int k = plan->keep_count - 1; k >= 0; k--)
        if (!ts_mul(outside[k + 1], sketch->trips[k][dim], &outside[k]))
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
static bool settle(const ts_descent *descent, ts_sketch *sketch, ts_dim_set changed) {
    const ts_problem *problem = problem_of(descent);
    ts_plan *plan = &sketch->plan;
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
    TS_FOR_EACH(d, changed & problem->live) {
        settle_splits(descent, plan, d);
        settle_chunks(descent, sketch, allowed, d);
    }
    for (const ts_plan_keep *keep = plan->keeps; keep < plan->keeps + plan->keep_count; keep++) {
        const ts_plan_keep *outer = keep->level == keep->loop_level ? keep : plan->keeps;
        while (outer < keep && outer->level >= keep->level)
            outer++;
        TS_FOR_EACH(d, outer < keep ? problem->operands[keep->operand].dims : 0)
            if (outer->chunks[d] != keep->chunks[d])
                return false;
    }
    return true;
}

static void count_trips(const ts_descent *descent, ts_sketch *sketch) {
    const ts_plan *plan = &sketch->plan;
    for (int k = 0; k < plan->keep_count; k++)
        TS_FOR_EACH(d, problem_of(descent)->live)
            sketch->trips[k][d] = ts_ceil_div(ts_plan_chunk(plan, k + 1, d), plan->keeps[k].chunks[d]);
}

/* Prices the sketches that wait. One that overflows is marked up, steeply enough to lead back to one that
 * fits. Time is a maximum, with wide plateaus, so a 32nd power of the energy tilts it. */
static void flush(ts_descent *descent) {
    ts_batch *batch = &descent->layout->batch;
    int best = -1;
    if (descent->lane_count == 0)
        return;
    descent->bound(descent->layout->target, batch, descent->lane_count);
    descent->steps++;
    for (int lane = 0; lane < descent->lane_count; lane++) {
        ts_score true_score =
            ts_score_of(descent->request, ts_lane_estimate(descent->request->chip, batch, lane));
        ts_score score = true_score;
        double overflow = batch->overflow[lane];
        if (descent->request->objective == TS_MIN_LATENCY)
            score.first *= sqrt(sqrt(sqrt(sqrt(sqrt(score.second)))));
        if (overflow > 1)
            score.first *= 2 * overflow * overflow;
        if (ts_is_better(score, descent->score)) {
            descent->score = score;
            descent->true_score = true_score;
            descent->fits = overflow <= 1;
            best = lane;
        }
    }
    if (best >= 0) {
        copy_sketch(&descent->leader, &descent->lanes[best]);
        descent->leader_changed = descent->changed[best];
        descent->has_moved = true;
    }
    descent->lane_count = 0;
}

/* A copy of the current sketch, to change and then propose. */
static ts_sketch *begin(ts_descent *descent) {
    ts_sketch *sketch = &descent->lanes[descent->lane_count];
    copy_sketch(sketch, &descent->current);
    return sketch;
}

static bool is_current(const ts_descent *descent, const ts_plan *plan, ts_dim_set changed) {
    const ts_plan *current = &descent->current.plan;
    TS_FOR_EACH(d, changed) {
        for (int f = 0; f < descent->layout->batch.fanout_count; f++)
            if (plan->ways[f][d] != current->ways[f][d])
                return false;
        for (int k = 0; k < plan->keep_count; k++)
            if (plan->keeps[k].chunks[d] != current->keeps[k].chunks[d])
                return false;
    }
    return true;
}

/* Only the rows in which a lane differs from the current sketch are written again. */
static void propose(ts_descent *descent, ts_dim_set changed) {
    int lane = descent->lane_count;
    ts_sketch *sketch = &descent->lanes[lane];
    if (!settle(descent, sketch, changed) ||
        (changed != TS_EVERYTHING && is_current(descent, &sketch->plan, changed)))
        return;
    ts_layout_load(descent->layout, &sketch->plan, lane, changed | descent->changed[lane]);
    descent->changed[lane] = changed;
    if (++descent->lane_count == TS_LANES)
        flush(descent);
}

/* The most ways that a fanout has room for along `dims`, given its other splits. */
static int32_t room_for(const ts_descent *descent, const ts_plan *plan, int fanout, ts_dim_set dims) {
    int64_t others = 1;
    TS_FOR_EACH(d, problem_of(descent)->live & ~dims)
        others *= plan->ways[fanout][d];
    return (int32_t)(descent->layout->copies[fanout] / others);
}

/* A dimension that gains ways gives up as many trips, and the one that lost the ways takes them. */
static bool swap_space_for_time(ts_sketch *sketch, const ts_plan *before, int fanouts, int a, int b) {
    const ts_plan *plan = &sketch->plan;
    int gainer = ts_plan_ways(plan, a, 0, fanouts) > ts_plan_ways(before, a, 0, fanouts) ? a : b;
    int64_t factor =
        ts_ceil_div(ts_plan_ways(plan, gainer, 0, fanouts), ts_plan_ways(before, gainer, 0, fanouts));
    for (int k = 0; k < plan->keep_count && factor > 1; k++) {
        int64_t trips = sketch->trips[k][gainer];
        if (trips == 1)
            continue;
        sketch->trips[k][gainer] = ts_ceil_div(trips, factor);
        sketch->trips[k][a + b - gainer] *= ts_min(trips, factor);
        return true;
    }
    return false;
}

/* Tries ways for dimension `a` from `fanout` on, with `b` taking all the room that they leave. */
static void share_room(ts_descent *descent, int a, int b, int fanout, int32_t ways[][2], int64_t extent_a,
                       int64_t extent_b) {
    const ts_plan *plan = &descent->current.plan;
    int fanouts = descent->layout->batch.fanout_count;
    if (fanout == fanouts) {
        for (int swaps = 0; swaps <= 1; swaps++) {
            ts_sketch *sketch = begin(descent);
            for (int f = 0; f < fanouts; f++) {
                sketch->plan.ways[f][a] = ways[f][0];
                sketch->plan.ways[f][b] = ways[f][1];
            }
            if (!swaps || swap_space_for_time(sketch, plan, fanouts, a, b))
                propose(descent, 1U << a | 1U << b);
        }
        return;
    }
    int64_t room = room_for(descent, plan, fanout, 1U << a | 1U << b);
    for (int64_t most = room; most > 0;) {
        int64_t own = ts_fewest_ways(extent_a, most);
        int64_t other = ts_fewest_ways(extent_b, room / own);
        ways[fanout][0] = (int32_t)own;
        ways[fanout][1] = (int32_t)other;
        share_room(descent, a, b, fanout + 1, ways, ts_ceil_div(extent_a, own), ts_ceil_div(extent_b, other));
        most = ts_min(own - 1, room / (room / own + 1));
    }
}

static void trade_splits(ts_descent *descent) {
    const ts_problem *problem = problem_of(descent);
    const ts_plan *plan = &descent->current.plan;
    int32_t ways[TS_MAX_LEVELS][2];

    TS_FOR_EACH(a, problem->live) {
        TS_FOR_EACH(b, problem->live >> a >> 1 << a << 1) {
            if (plan->shares[a] < problem->dims[a].extent || plan->shares[b] < problem->dims[b].extent)
                share_room(descent, a, b, 0, ways, problem->dims[a].extent, problem->dims[b].extent);
        }
    }
}

/* Sets one split, and gives `taker` all the room that is then left. */
static void propose_split(ts_descent *descent, int fanout, int dim, int64_t ways, int taker) {
    ts_plan *plan = &begin(descent)->plan;
    plan->ways[fanout][dim] = (int32_t)ways;
    if (taker != dim)
        plan->ways[fanout][taker] = room_for(descent, plan, fanout, 1U << taker);
    if (plan->ways[fanout][taker] > 0 && ways <= room_for(descent, plan, fanout, 1U << dim))
        propose(descent, 1U << dim | 1U << taker);
}

static void move_splits_of(ts_descent *descent, int fanout) {
    const ts_plan *plan = &descent->current.plan;
    ts_dim_set live = problem_of(descent)->live;
    TS_FOR_EACH(d, live) {
        int64_t ways = plan->ways[fanout][d];
        int64_t room = room_for(descent, plan, fanout, 1U << d);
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

static void move_splits(ts_descent *descent) {
    for (int f = 0; f < descent->layout->batch.fanout_count; f++)
        move_splits_of(descent, f);
}

static void propose_trips(ts_descent *descent, int keep, int dim, int64_t trips) {
    begin(descent)->trips[keep][dim] = trips;
    propose(descent, 1U << dim);
}

static void move_loops(ts_descent *descent) {
    const ts_sketch *current = &descent->current;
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
    const ts_sketch *current = &descent->current;
    const ts_plan *plan = &current->plan;
    for (int from = 0; from < plan->keep_count; from++) {
        TS_FOR_EACH(a, problem_of(descent)->live) {
            int64_t trips = current->trips[from][a];
            for (int to = 0; to < plan->keep_count && trips > 1; to++) {
                TS_FOR_EACH(b, loops_allowed(descent, plan, to)) {
                    if (b == a ? to == from : plan->keeps[0].chunks[b] == 1)
                        continue;
                    for (int64_t factor = trips; factor > 1; factor = factor > 3 ? 2 : 0) {
                        ts_sketch *sketch = begin(descent);
                        sketch->trips[from][a] = ts_ceil_div(trips, factor);
                        sketch->trips[to][b] *= b == a ? factor : ts_min(factor, plan->keeps[0].chunks[b]);
                        propose(descent, 1U << a | 1U << b);
                    }
                }
            }
        }
    }
}

/* Puts each dimension's trips in the outermost place where they make no operand load twice, or else on top.
 */
static void regroup_loops(const ts_descent *descent, ts_sketch *sketch) {
    const ts_problem *problem = problem_of(descent);
    const ts_plan *plan = &sketch->plan;
    TS_FOR_EACH(d, problem->live) {
        int64_t trips = 1;
        int place = -1;
        for (int k = 0; k < plan->keep_count; k++) {
            trips *= sketch->trips[k][d];
            sketch->trips[k][d] = 1;
            place += place == k - 1 && ts_has(problem->operands[plan->keeps[k].operand].dims, d);
        }
        sketch->trips[place < 0 ? plan->keep_count - 1 : place][d] = trips;
    }
}

static ts_plan_keep remove_keep(const ts_descent *descent, ts_sketch *sketch, int at) {
    ts_plan *plan = &sketch->plan;
    ts_plan_keep keep = plan->keeps[at];
    size_t after = (size_t)(--plan->keep_count - at);
    TS_FOR_EACH(d, plan->keep_count ? problem_of(descent)->live : 0)
        sketch->trips[at == 0 ? 1 : at - 1][d] *= sketch->trips[at][d];
    memmove(&plan->keeps[at], &plan->keeps[at + 1], after * sizeof keep);
    memmove(sketch->trips[at], sketch->trips[at + 1], after * sizeof *sketch->trips);
    return keep;
}

/* The new keep has no loops above it. */
static void insert_keep(ts_sketch *sketch, int at, ts_plan_keep keep) {
    ts_plan *plan = &sketch->plan;
    size_t after = (size_t)(plan->keep_count++ - at);
    memmove(&plan->keeps[at + 1], &plan->keeps[at], after * sizeof keep);
    memmove(sketch->trips[at + 1], sketch->trips[at], after * sizeof *sketch->trips);
    plan->keeps[at] = keep;
    for (int d = 0; d < TS_MAX_DIMS; d++)
        sketch->trips[at][d] = 1;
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
            ts_sketch *sketch = begin(descent);
            ts_plan_keep fresh = {level, operand, descent->layout->most_buffers, 0, {0}};
            insert_keep(sketch, to, from < 0 ? fresh : remove_keep(descent, sketch, from));
            if (regroups)
                regroup_loops(descent, sketch);
            if (from < 0 || to != from)
                propose(descent, TS_EVERYTHING);
        }
    }
    if (from < 0)
        return;
    if (!ts_has(descent->layout->must_keep[operand], level)) {
        remove_keep(descent, begin(descent), from);
        propose(descent, TS_EVERYTHING);
    }
}

/* A single buffer makes room for larger tiles, from which no one move leads back. So it is tried last. */
static void move_buffers(ts_descent *descent) {
    for (int k = 0; k < descent->current.plan.keep_count && descent->layout->most_buffers > 1; k++) {
        begin(descent)->plan.keeps[k].buffers = 3 - descent->current.plan.keeps[k].buffers;
        propose(descent, TS_EVERYTHING);
    }
}

static void move_keeps(ts_descent *descent) {
    for (int o = 0; o < problem_of(descent)->operand_count; o++)
        TS_FOR_EACH(level, descent->layout->may_keep[o])
            move_keep(descent, level, o);
}

/* Gives the sketch the keeps that this layout must have, and takes away those that it cannot. */
static void adopt(ts_descent *descent, const ts_plan *seed) {
    const ts_layout *layout = descent->layout;
    ts_sketch *sketch = &descent->current;
    ts_plan *plan = &sketch->plan;
    memset(plan, 0, offsetof(ts_plan, keeps));
    for (int f = 0; f < layout->batch.fanout_count; f++)
        TS_FOR_EACH(d, problem_of(descent)->live)
            plan->ways[f][d] = 1;
    if (seed)
        memcpy(plan, seed, ts_plan_bytes(seed));
    count_trips(descent, sketch);
    for (int k = plan->keep_count - 1; k >= 0; k--)
        if (!ts_has(layout->may_keep[plan->keeps[k].operand], plan->keeps[k].level))
            remove_keep(descent, sketch, k);
    for (int level = layout->target->depth - 1, at = 0; level >= 0; level--) {
        while (at < plan->keep_count && plan->keeps[at].level >= level)
            at++;
        for (int o = 0; o < problem_of(descent)->operand_count; o++)
            if (ts_has(layout->must_keep[o], level) && find_keep(plan, level, o) < 0)
                insert_keep(sketch, at++, (ts_plan_keep){level, o, layout->most_buffers, 0, {0}});
    }
}

/* Gives one or two fanouts wholly to dimensions of the output. */
static void shake(ts_descent *descent, uint64_t choice) {
    const ts_layout *layout = descent->layout;
    ts_plan *plan = &descent->current.plan;
    int count = __builtin_popcount(problem_of(descent)->operands[TS_OUTPUT].dims);
    for (int i = 0; i < 2 && count > 0 && layout->batch.fanout_count > 0; i++) {
        choice = ts_hash_word(choice, 0);
        int fanout = (int)(choice % (uint64_t)layout->batch.fanout_count);
        int dim = layout->dims[layout->dim_count - 1 - (int)((choice >> 16) % (uint64_t)count)];
        TS_FOR_EACH(d, problem_of(descent)->live)
            plan->ways[fanout][d] = d == dim ? (int32_t)layout->copies[fanout] : 1;
    }
}

const ts_plan *ts_descend(ts_descent *descent, ts_start start, int64_t step_limit) {
    /* The last ones are dear or hard to undo, and wait until the others find nothing. */
    static void (*const MOVES[])(ts_descent *) = {move_splits, move_loops,   move_keeps,
                                                  trade_loops, trade_splits, move_buffers};
    enum { CHEAP_MOVES = 4 };
    adopt(descent, start.plan);
    if (start.shake)
        shake(descent, start.shake);
    descent->score = (ts_score){INFINITY, INFINITY};
    descent->fits = false;
    descent->steps = descent->lane_count = 0;
    ts_layout_clear(descent->layout);
    begin(descent);
    propose(descent, TS_EVERYTHING);
    flush(descent);
    int next = start.shake != 0; /* the loops adapt to shaken splits before those can move back */
    for (int failures = 0;
         isfinite(descent->score.first) && failures < TS_COUNT_OF(MOVES) && descent->steps < step_limit;) {
        if (descent->has_moved) {
            copy_sketch(&descent->current, &descent->leader);
            count_trips(descent, &descent->current);
            for (int lane = 0; lane < TS_LANES; lane++)
                descent->changed[lane] |= descent->leader_changed;
        }
        descent->has_moved = false;
        MOVES[failures < CHEAP_MOVES ? next++ % CHEAP_MOVES : failures](descent);
        flush(descent);
        failures = descent->has_moved ? 0 : failures + 1;
    }
    return descent->fits ? &descent->leader.plan : NULL;
}
