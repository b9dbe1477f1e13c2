#include "costmodel/mapper/mapper.h"

#include "base/checked.h"
#include "costmodel/mapper/bindings.h"
#include "costmodel/mapper/descent.h"
#include "costmodel/mapper/nest.h"
#include "costmodel/mapper/tree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each pass looks only for mappings that beat the best so far by its tolerance. The early ones are quick and
 * range widely, so a search that runs out of steps has not spent them all in one corner. */
static double TOLERANCES[] = {0.3, 0.1, 0.03, 0.01, 0.002, 0};

static struct {
    int64_t descent_steps, steps;
    double tolerance;
} EFFORTS[TS_EFFORT_COUNT] = {
    [TS_EFFORT_QUICK] = {100, 150, 0.1},
    [TS_EFFORT_NORMAL] = {600, 100, 0.01},
    [TS_EFFORT_HIGH] = {3000, 30000, 0.002},
    [TS_EFFORT_EXACT] = {10000, 20000000, 0},
};

/* A search that has no mapping yet goes on for this long at any effort. */
enum { STEPS_TO_FIND_ONE = 2000000, STEPS_OF_A_LEAF = 4 };

/* A chunk's range narrows at least twofold in ratio with each step, so no path is longer than this. */
enum { MAX_TRAIL = 1 << 15 };

typedef struct {
    ts_choice choice;
    ts_score bound;
} child;

struct ts_mapper {
    ts_layout layout;
    ts_tree tree;
    ts_descent descent;
    ts_plan best_plan;
    ts_target target;
    ts_batch_bound *bound;
    int binding_count;
    ts_binding bindings[TS_MAX_BINDINGS];
    child roots[TS_MAX_BINDINGS]; /* choice.operand is the index of a binding */
    ts_write writes[TS_LANES][TS_MAX_WRITES];
    ts_write trail[MAX_TRAIL]; /* the old values of rows, to go back up the tree */
    int trail_length;
    ts_step best_steps[TS_MAX_STEPS], leaf_steps[TS_MAX_STEPS];

    const ts_map_request *request;
    ts_map_result *result;
    ts_score best;
    double tolerance;
    double unexplored; /* the least bound of what this pass has passed over */
    bool is_stopped;
    ts_error refusal; /* the latest */
};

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

static ts_estimate lane_estimate(const ts_mapper *mapper, int lane) {
    if (mapper->layout.batch.overflow[lane] > 1 || isinf(mapper->layout.batch.cycles[lane]))
        return (ts_estimate){INFINITY, INFINITY};
    return ts_lane_estimate(mapper->request->chip, &mapper->layout.batch, lane);
}

static void insert_sorted(child *children, int count, child added) {
    for (; count > 0 && ts_is_better(added.bound, children[count - 1].bound); count--)
        children[count] = children[count - 1];
    children[count] = added;
}

/* The second objective counts for a twentieth, so that a loose pass still breaks ties by it. */
static bool is_worth_visiting(ts_mapper *mapper, ts_score bound) {
    ts_score best = mapper->best;
    if (!ts_is_better(bound, best))
        return false;
    double gain = best.first / bound.first - 1 + fmax(0, best.second / bound.second - 1) / 20;
    if (!mapper->is_stopped && !(gain < mapper->tolerance && mapper->tolerance > 0))
        return true;
    mapper->unexplored = fmin(mapper->unexplored, bound.first);
    return false;
}

static void take_steps(ts_mapper *mapper, int steps) {
    const ts_map_request *request = mapper->request;
    int64_t limit = EFFORTS[request->effort].steps;
    mapper->result->steps += steps;
    mapper->is_stopped =
        mapper->result->steps >= (isinf(mapper->best.first) ? ts_max(limit, STEPS_TO_FIND_ONE) : limit) ||
        (request->cancel && atomic_load_explicit(request->cancel, memory_order_relaxed));
}

static void offer(ts_mapper *mapper, const ts_plan *plan) {
    ts_mapping mapping = {.steps = mapper->leaf_steps};
    ts_cost cost;
    take_steps(mapper, STEPS_OF_A_LEAF);
    if (!ts_nest_write(&mapper->layout, plan, &mapping) ||
        ts_price(&mapper->target, &mapping, &cost, NULL, &mapper->refusal) != TS_OK || cost.overfull >= 0)
        return;
    ts_score price = ts_score_of(mapper->request, (ts_estimate){cost.cycles, cost.energy_j});
    if (!ts_is_better(price, mapper->best))
        return;
    mapper->best = price;
    mapper->result->cost = cost;
    mapper->result->mapping = (ts_mapping){mapping.binding, mapping.step_count, mapper->best_steps};
    mapper->result->plan = memcpy(&mapper->best_plan, plan, ts_plan_bytes(plan));
    memcpy(mapper->best_steps, mapping.steps, (size_t)mapping.step_count * sizeof *mapping.steps);
}

static void fill_row(ts_mapper *mapper, ts_write write) {
    ts_fill_row(&mapper->layout.batch, write.row, write.value);
}

/* Bounds up to TS_LANES choices in one batch, and merges those that may pay into `children`. */
static int bound_choices(ts_mapper *mapper, ts_cursor cursor, ts_question question, const ts_choice *choices,
                         int count, child *children, int child_count) {
    ts_batch *batch = &mapper->layout.batch;
    int write_counts[TS_LANES];
    for (int lane = 0; lane < count; lane++)
        write_counts[lane] =
            ts_tree_writes(&mapper->tree, &cursor, question, choices[lane], mapper->writes[lane]);
    for (int lane = 0; lane < count; lane++) {
        for (ts_write *write = mapper->writes[lane]; write < mapper->writes[lane] + write_counts[lane];
             write++) {
            double old = batch->rows[write->row][lane];
            batch->rows[write->row][lane] = write->value;
            write->value = old;
        }
    }
    batch->unsplit = ts_tree_unsplit(&mapper->tree, cursor.splits + (question.kind == TS_CHOOSE_WAYS));
    mapper->bound(&mapper->target, batch, count);
    take_steps(mapper, 1);
    for (int lane = 0; lane < count; lane++) {
        for (int w = write_counts[lane] - 1; w >= 0; w--)
            batch->rows[mapper->writes[lane][w].row][lane] = mapper->writes[lane][w].value;
        ts_score bound = ts_score_of(mapper->request, lane_estimate(mapper, lane));
        if (ts_is_better(bound, mapper->best))
            insert_sorted(children, child_count++, (child){choices[lane], bound});
    }
    return child_count;
}

static void visit(ts_mapper *mapper, ts_cursor cursor, ts_score bound);

static void visit_child(ts_mapper *mapper, ts_cursor cursor, ts_question question, child next) {
    ts_write *writes = mapper->writes[0];
    int count = ts_tree_writes(&mapper->tree, &cursor, question, next.choice, writes);
    int mark = mapper->trail_length;
    if (mark + count > MAX_TRAIL) {
        mapper->unexplored = fmin(mapper->unexplored, next.bound.first);
        return;
    }
    for (int w = 0; w < count; w++) {
        mapper->trail[mapper->trail_length++] =
            (ts_write){writes[w].row, mapper->layout.batch.rows[writes[w].row][0]};
        fill_row(mapper, writes[w]);
    }
    visit(mapper, ts_tree_descend(&mapper->tree, cursor, question, next.choice), next.bound);
    while (mapper->trail_length > mark)
        fill_row(mapper, mapper->trail[--mapper->trail_length]);
}

static void visit(ts_mapper *mapper, ts_cursor cursor, ts_score bound) {
    ts_question question = ts_tree_ask(&mapper->tree, &cursor);
    bool is_leaf = question.kind == TS_CHOOSE_NOTHING;
    if ((is_leaf || question.kind == TS_CHOOSE_KEEP) &&
        !ts_nest_obeys_pins(&mapper->layout, &mapper->tree.plan, is_leaf))
        return;
    if (is_leaf) {
        offer(mapper, &mapper->tree.plan);
        return;
    }
    do {
        ts_choice choices[TS_MAX_CHOICES];
        child children[TS_MAX_CHOICES];
        int count = ts_tree_choices(&mapper->tree, &cursor, &question, choices);
        int child_count = 0;
        if (count == 1 && question.kind == TS_CHOOSE_CHUNK)
            children[child_count++] = (child){choices[0], bound};
        for (int first = child_count; first < count; first += TS_LANES)
            child_count = bound_choices(mapper, cursor, question, choices + first,
                                        (int)ts_min(TS_LANES, count - first), children, child_count);
        for (int i = 0; i < child_count; i++)
            if (is_worth_visiting(mapper, children[i].bound))
                visit_child(mapper, cursor, question, children[i]);
    } while (question.next > 0);
}

/* Makes a binding's root the current node, and bounds it in lane 0. */
static bool plant(ts_mapper *mapper, const ts_binding *binding, ts_cursor *cursor) {
    const ts_map_request *request = mapper->request;
    if (!ts_target_bind(&mapper->target, request->chip, request->problem, request->placement, binding) ||
        (request->pins && ts_pins_check(request->pins, &mapper->target, &mapper->refusal) != TS_OK))
        return false;
    ts_layout_init(&mapper->layout, &mapper->target, request->pins);
    *cursor = ts_tree_root(&mapper->tree, &mapper->layout);
    mapper->bound(&mapper->target, &mapper->layout.batch, 1);
    return true;
}

static void list_bindings(ts_mapper *mapper, const ts_map_request *request) {
    mapper->request = request;
    mapper->binding_count = ts_list_bindings(
        request->chip, request->problem, request->pins ? request->pins->barred_engines : 0, mapper->bindings);
}

ts_estimate ts_map_bound(ts_mapper *mapper, const ts_map_request *request) {
    ts_estimate least = {INFINITY, INFINITY};
    list_bindings(mapper, request);
    for (int i = 0; i < mapper->binding_count; i++) {
        ts_cursor cursor;
        if (!plant(mapper, &mapper->bindings[i], &cursor))
            continue;
        ts_estimate root = lane_estimate(mapper, 0);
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
        ts_cursor cursor;
        if (!plant(mapper, &mapper->bindings[i], &cursor))
            continue;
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

static void descend(ts_mapper *mapper, const ts_binding *binding, const ts_plan *seed, int64_t limit) {
    ts_descent *descent = &mapper->descent;
    ts_cursor cursor;
    if (mapper->result->steps >= limit || !plant(mapper, binding, &cursor) ||
        !ts_is_better(ts_score_of(mapper->request, lane_estimate(mapper, 0)), mapper->best))
        return;
    descent->layout = &mapper->layout;
    descent->request = mapper->request;
    descent->bound = mapper->bound;
    descent->steps = mapper->result->steps;
    const ts_plan *plan = ts_descend(descent, seed, limit);
    mapper->result->steps = descent->steps;
    if (plan && ts_is_better(descent->score, mapper->best))
        offer(mapper, plan);
}

static void find_incumbent(ts_mapper *mapper, int root_count) {
    const ts_map_request *request = mapper->request;
    int64_t limit = EFFORTS[request->effort].descent_steps;
    for (const ts_seed *seed = request->seeds; seed < request->seeds + request->seed_count; seed++)
        descend(mapper, seed->binding, seed->plan, limit);
    for (const child *root = mapper->roots; root < mapper->roots + root_count; root++) {
        const ts_binding *binding = &mapper->bindings[root->choice.operand];
        const ts_binding *best = &mapper->result->mapping.binding;
        bool has_seed = isfinite(mapper->best.first) && binding->engine == best->engine;
        if (!has_seed || memcmp(binding, best, sizeof *best) != 0)
            descend(mapper, binding, has_seed ? &mapper->best_plan : NULL, limit);
    }
}

ts_status ts_map(ts_mapper *mapper, const ts_map_request *request, ts_map_result *out, ts_error *err) {
    *out = (ts_map_result){0};
    mapper->result = out;
    mapper->best = (ts_score){INFINITY, INFINITY};
    mapper->is_stopped = false;
    mapper->trail_length = 0;
    list_bindings(mapper, request);
    int root_count = 0;
    ts_cursor cursor;
    for (int i = 0; i < mapper->binding_count; i++)
        if (plant(mapper, &mapper->bindings[i], &cursor) && isfinite(lane_estimate(mapper, 0).cycles))
            insert_sorted(mapper->roots, root_count++,
                          (child){{.operand = (int16_t)i}, ts_score_of(request, lane_estimate(mapper, 0))});
    if (root_count == 0)
        return fail_unfit(mapper, err);
    if (!request->pins)
        find_incumbent(mapper, root_count);
    take_steps(mapper, 0);

    double proven = mapper->roots[0].bound.first;
    for (int pass = request->effort == TS_EFFORT_EXACT ? 5 : 0;
         pass < TS_COUNT_OF(TOLERANCES) && !mapper->is_stopped; pass++) {
        mapper->tolerance = TOLERANCES[pass];
        mapper->unexplored = INFINITY;
        for (const child *root = mapper->roots; root < mapper->roots + root_count; root++)
            if (is_worth_visiting(mapper, root->bound) &&
                plant(mapper, &mapper->bindings[root->choice.operand], &cursor))
                visit(mapper, cursor, root->bound);
        proven = fmax(proven, fmin(mapper->unexplored, mapper->best.first));
        if (isinf(mapper->unexplored) || mapper->tolerance <= EFFORTS[request->effort].tolerance)
            break;
    }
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
