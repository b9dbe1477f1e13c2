#include "costmodel/mapper/mapper.h"

#include "base/checked.h"
#include "costmodel/mapper/state.h"
#include "costmodel/mapper/warmup.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Each pass looks only for mappings that beat the best so far by its tolerance. The early ones are quick and
 * range widely, so a search that runs out of steps has not spent them all in one corner. */
static const double TOLERANCES[] = {0.3, 0.1, 0.03, 0.01, 0.002, 0};

/* Steps for the warm-up and for the tree. A problem whose like has been searched before starts from that
 * result, and gets `repeat_steps` in the tree. */
static const struct {
    int64_t warm_up_steps, reuse_steps, tree_steps, repeat_steps;
    int first_pass;
} EFFORTS[TS_EFFORT_COUNT] = {
    [TS_EFFORT_QUICK] = {60, 2000, 50, 10, 0},
    [TS_EFFORT_NORMAL] = {240, 16000, 100, 10, 1},
    [TS_EFFORT_HIGH] = {3000, 100000, 30000, 10000, 1},
    [TS_EFFORT_EXACT] = {2000, 100000, 20000000, 20000000, 1},
};

/* When an op is bound by one resource, a great many mappings come within a few cycles of the best. So even an
 * exact search spends only so many steps on gains below this, and the gap says what was proved. */
static const double FINE_TOLERANCE = 0.01;
enum { PATIENCE_FOR_A_GRAPH = 10000000, LEAST_PATIENCE = 50000 };

/* A search with pinned tiles or splits has no warm-up, and must find its first mappings in the tree. */
enum { LEAST_PINNED_STEPS = 20000 };

ts_mapper *ts_mapper_new(void) {
    ts_mapper *mapper = aligned_alloc(alignof(ts_mapper), sizeof *mapper);
    ts_batch_kernel kernels[TS_MAX_KERNELS];
    ts_batch_kernels(kernels);
    if (mapper)
        mapper->bound = kernels[0].bound;
    return mapper;
}

void ts_mapper_free(ts_mapper *mapper) {
    free(mapper);
}

static void list_bindings(ts_mapper *mapper, const ts_map_request *request) {
    mapper->request = *request;
    mapper->wants_front = request->objective == TS_MIN_BOTH;
    if (request->pins)
        mapper->request.hints = NULL; /* they may break the pins */
    if (mapper->wants_front)
        mapper->request.rest = (ts_estimate){0, 0};
    mapper->planted = -1;
    mapper->binding_count = ts_list_bindings(
        request->chip, request->problem, request->pins ? request->pins->barred_engines : 0, mapper->bindings);
}

ts_estimate ts_map_bound(ts_mapper *mapper, const ts_map_request *request) {
    ts_estimate least = {INFINITY, INFINITY};
    list_bindings(mapper, request);
    for (int i = 0; i < mapper->binding_count; i++) {
        if (!ts_mapper_plant(mapper, i))
            continue;
        ts_estimate root = ts_mapper_root_bound(mapper);
        least = (ts_estimate){fmin(least.cycles, root.cycles), fmin(least.energy_j, root.energy_j)};
    }
    return least;
}

/* Every root was too large. Names the memory that comes nearest to fitting. */
static ts_status fail_unfit(ts_mapper *mapper, ts_error *err) {
    const ts_map_request *request = &mapper->request;
    ts_map_result *result = mapper->result;
    ts_error_set(&mapper->refusal, TS_EINFEASIBLE, "no engine of chip '%s' can run a %s in %s",
                 request->chip->name, ts_op_kind_names[request->problem->kind],
                 ts_elements[request->problem->element].name);
    for (int i = 0; i < mapper->binding_count; i++) {
        if (!ts_mapper_plant(mapper, i))
            continue;
        ts_mapper_root_bound(mapper);
        int level = mapper->target.depth - 1;
        while (level > 0 && mapper->layout.batch.held[level][0] <= mapper->layout.batch.room[level])
            level--;
        const ts_level *memory = &request->chip->levels[level];
        int64_t lacks = ts_bytes_short(request->chip, request->placement, level,
                                       (int64_t)mapper->layout.batch.held[level][0]);
        if (result->short_bytes > 0 && result->short_bytes <= lacks)
            continue;
        result->short_bytes = lacks;
        ts_error_set(err, TS_EINFEASIBLE,
                     "nothing can fit: with the smallest tiles '%s' needs %" PRId64 " bytes, has %" PRId64
                     ", short by %" PRId64,
                     memory->name, memory->memory.size_bytes + lacks, memory->memory.size_bytes, lacks);
    }
    if (result->short_bytes == 0)
        *err = mapper->refusal;
    return err->code;
}

static void rank_roots(ts_mapper *mapper) {
    mapper->root_count = 0;
    for (int i = 0; i < mapper->binding_count; i++) {
        if (!ts_mapper_plant(mapper, i))
            continue;
        ts_estimate least = ts_mapper_root_bound(mapper);
        ts_root root = {i, least, ts_score_of(&mapper->request, least)};
        if (isinf(root.bound.first))
            continue;
        int at = mapper->root_count++;
        for (; at > 0 && ts_is_better(root.bound, mapper->roots[at - 1].bound); at--)
            mapper->roots[at] = mapper->roots[at - 1];
        mapper->roots[at] = root;
    }
}

static bool may_descend(const ts_map_request *request) {
    for (int level = 0; request->pins && level < request->chip->level_count; level++)
        if (ts_pins_shape_tiles(&request->pins->levels[level]))
            return false;
    return !request->without_descents;
}

/* Returns the steps that the tree gets. */
static int64_t warm_up(ts_mapper *mapper) {
    const ts_map_request *request = &mapper->request;
    if (!may_descend(request))
        return ts_max(LEAST_PINNED_STEPS, EFFORTS[request->effort].tree_steps);
    bool is_repeat = request->hints && ts_has(request->hints->searched, request->objective);
    if (is_repeat)
        ts_warm_up_from_hints(mapper);
    is_repeat &= isfinite(mapper->best.first);
    if (!is_repeat)
        ts_warm_up_widely(mapper, EFFORTS[request->effort].warm_up_steps);
    ts_warm_up_for_reuse(mapper, EFFORTS[request->effort].reuse_steps / (is_repeat ? 8 : 1));
    if (request->hints)
        request->hints->searched |= 1U << request->objective;
    return is_repeat ? EFFORTS[request->effort].repeat_steps : EFFORTS[request->effort].tree_steps;
}

/* Finds both ends of the front and its middle. Returns the steps that the tree gets. */
static int64_t warm_up_front(ts_mapper *mapper) {
    int64_t tree_steps = 0;
    int64_t steps = 0;
    ts_mapping_front_clear(&mapper->front);
    for (ts_objective objective = TS_MIN_LATENCY; objective <= TS_MIN_EDP; objective++) {
        mapper->request.objective = objective;
        mapper->best = (ts_score){INFINITY, INFINITY};
        mapper->result->steps = 0;
        rank_roots(mapper);
        tree_steps += warm_up(mapper);
        steps += mapper->result->steps;
    }
    mapper->result->steps = steps;
    /* The last descent may have failed where an earlier one found a mapping. */
    if (isinf(mapper->best.first) && mapper->front.count > 0) {
        const ts_cost *cost = &mapper->front.points[0].cost;
        mapper->best = ts_score_of(&mapper->request, (ts_estimate){cost->cycles, cost->energy_j});
    }
    return tree_steps;
}

/* The gap, given a value that the objective does not go below and the most that the front can lag. */
static double gap_of(const ts_mapper *mapper, double least, double lag) {
    double factor =
        mapper->wants_front ? lag * ts_mapping_front_loss(&mapper->front) : mapper->best.first / least;
    return factor > 1 + TS_ROUNDING ? factor - 1 : 0;
}

/* Returns the gap that it proved. */
static double search(ts_mapper *mapper) {
    const ts_map_request *request = &mapper->request;
    const ts_pass *pass = &mapper->pass;
    mapper->step_limit = 0;
    int64_t tree_steps = mapper->wants_front ? warm_up_front(mapper) : warm_up(mapper);
    if (getenv("KS"))
        tree_steps = atol(getenv("KS"));
    if (getenv("KV"))
        fprintf(stderr, "warm %ld best %g root %g\n", (long)mapper->result->steps, mapper->best.first,
                mapper->roots[0].bound.first);
    int64_t patience = ts_max(LEAST_PATIENCE, PATIENCE_FOR_A_GRAPH / (request->sibling_count + 1));
    double least = mapper->roots[0].bound.first;
    double lag = INFINITY;
    mapper->step_limit = mapper->result->steps + tree_steps;
    for (int i = EFFORTS[request->effort].first_pass; i < TS_COUNT_OF(TOLERANCES); i++) {
        double tolerance = fmax(TOLERANCES[i], request->enough_gap);
        ts_score before = mapper->best;
        if (tolerance < FINE_TOLERANCE)
            mapper->step_limit = ts_min(mapper->step_limit, mapper->result->steps + patience);
        ts_search_pass(mapper, tolerance);
        least = fmax(least, fmin(pass->least_skipped, mapper->best.first));
        lag = fmin(lag, pass->most_lag);
        if (ts_is_better(mapper->best, before) && may_descend(request))
            ts_polish(mapper);
        if (mapper->is_stopped || isinf(pass->least_skipped) || tolerance == request->enough_gap)
            break;
    }
    return gap_of(mapper, least, lag);
}

/* Of the points of a front, the result is the one with the least product. */
static void hand_over_front(ts_mapper *mapper, ts_map_result *out) {
    out->front = mapper->front.points;
    out->front_count = mapper->front.count;
    const ts_priced *best = out->front;
    for (const ts_priced *point = best + 1; point < out->front + out->front_count; point++)
        if (ts_is_better(
                ts_score_of(&mapper->request, (ts_estimate){point->cost.cycles, point->cost.energy_j}),
                ts_score_of(&mapper->request, (ts_estimate){best->cost.cycles, best->cost.energy_j})))
            best = point;
    out->mapping = best->mapping;
    out->cost = best->cost;
}

ts_status ts_map(ts_mapper *mapper, const ts_map_request *request, ts_map_result *out, ts_error *err) {
    *out = (ts_map_result){0};
    mapper->result = out;
    mapper->best = (ts_score){INFINITY, INFINITY};
    list_bindings(mapper, request);
    rank_roots(mapper);
    if (mapper->root_count == 0)
        return fail_unfit(mapper, err);
    out->gap = search(mapper);
    if (request->cancel && atomic_load(request->cancel))
        return TS_FAIL(err, TS_ECANCELLED, "interrupted");
    if (isinf(mapper->best.first) && mapper->is_stopped)
        return TS_FAIL(err, TS_EINFEASIBLE, "no mapping was found within the budget of %" PRId64 " steps",
                       out->steps);
    if (isinf(mapper->best.first))
        return TS_FAIL(err, TS_EINFEASIBLE, "nothing can fit: every mapping%s overflows a memory",
                       request->pins ? " that the pins allow" : "");
    if (mapper->wants_front)
        hand_over_front(mapper, out);
    return TS_OK;
}
