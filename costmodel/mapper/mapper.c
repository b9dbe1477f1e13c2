#include "costmodel/mapper/mapper.h"

#include "base/checked.h"
#include "costmodel/mapper/search.h"
#include "costmodel/mapper/warmup.h"

#include <inttypes.h>
#include <math.h>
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
    [TS_EFFORT_EXACT] = {2000, 100000, 20000000, 20000000, 5},
};

/* Steps after which a search makes concessions; see search.c. */
enum { PATIENCE_FOR_A_GRAPH = 10000000, LEAST_PATIENCE = 50000 };

/* A pinned search has no warm-up, and must find its first mappings in the tree. */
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
    mapper->request = request;
    mapper->planted = -1;
    mapper->binding_count = ts_list_bindings(
        request->chip, request->problem, request->pins ? request->pins->barred_engines : 0, mapper->bindings);
}

ts_estimate ts_map_bound(ts_mapper *mapper, const ts_map_request *request) {
    ts_estimate least = {INFINITY, INFINITY};
    list_bindings(mapper, request);
    for (int i = 0; i < mapper->binding_count; i++) {
        if (!ts_search_plant(mapper, i))
            continue;
        ts_estimate root = ts_search_root_bound(mapper);
        least = (ts_estimate){fmin(least.cycles, root.cycles), fmin(least.energy_j, root.energy_j)};
    }
    return least;
}

/* Every root was too large. Names the memory that comes nearest to fitting. */
static ts_status fail_unfit(ts_mapper *mapper, ts_error *err) {
    const ts_map_request *request = mapper->request;
    ts_map_result *result = mapper->result;
    ts_error_set(&mapper->refusal, TS_EINFEASIBLE, "no engine of chip '%s' can run a %s in %s",
                 request->chip->name, ts_op_kind_names[request->problem->kind],
                 ts_elements[request->problem->element].name);
    for (int i = 0; i < mapper->binding_count; i++) {
        if (!ts_search_plant(mapper, i))
            continue;
        ts_search_root_bound(mapper);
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
        if (!ts_search_plant(mapper, i))
            continue;
        ts_root root = {i, ts_score_of(mapper->request, ts_search_root_bound(mapper))};
        if (isinf(root.bound.first))
            continue;
        int at = mapper->root_count++;
        for (; at > 0 && ts_is_better(root.bound, mapper->roots[at - 1].bound); at--)
            mapper->roots[at] = mapper->roots[at - 1];
        mapper->roots[at] = root;
    }
}

/* Returns the steps that the tree gets. */
static int64_t warm_up(ts_mapper *mapper) {
    const ts_map_request *request = mapper->request;
    if (request->pins)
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

/* Returns the bound that it proved. */
static double search(ts_mapper *mapper) {
    const ts_map_request *request = mapper->request;
    double proven = mapper->roots[0].bound.first;
    mapper->step_limit = 0;
    mapper->tolerance = 0;
    mapper->patience = fmax(LEAST_PATIENCE, (double)PATIENCE_FOR_A_GRAPH / (request->sibling_count + 1));
    int64_t tree_steps = warm_up(mapper);
    mapper->step_limit = mapper->result->steps + tree_steps;
    for (int pass = EFFORTS[request->effort].first_pass; pass < TS_COUNT_OF(TOLERANCES); pass++) {
        ts_score before = mapper->best;
        proven = fmax(proven, ts_search_pass(mapper, TOLERANCES[pass]));
        if (ts_is_better(mapper->best, before) && !request->pins)
            ts_polish(mapper);
        if (mapper->is_stopped || isinf(mapper->unexplored))
            break;
    }
    return proven;
}

ts_status ts_map(ts_mapper *mapper, const ts_map_request *request, ts_map_result *out, ts_error *err) {
    *out = (ts_map_result){0};
    mapper->result = out;
    mapper->best = (ts_score){INFINITY, INFINITY};
    list_bindings(mapper, request);
    rank_roots(mapper);
    if (mapper->root_count == 0)
        return fail_unfit(mapper, err);
    double proven = search(mapper);
    if (request->cancel && atomic_load(request->cancel))
        return TS_FAIL(err, TS_ECANCELLED, "interrupted");
    if (isinf(mapper->best.first) && mapper->is_stopped)
        return TS_FAIL(err, TS_EINFEASIBLE, "no mapping was found within the budget of %" PRId64 " steps",
                       out->steps);
    if (isinf(mapper->best.first))
        return TS_FAIL(err, TS_EINFEASIBLE, "nothing can fit: every mapping%s overflows a memory",
                       request->pins ? " that the pins allow" : "");
    out->gap = proven < mapper->best.first * (1 - TS_ROUNDING) ? mapper->best.first / proven - 1 : 0;
    return TS_OK;
}
