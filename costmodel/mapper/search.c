#include "costmodel/mapper/search.h"

#include "base/checked.h"
#include "costmodel/mapper/nest.h"

#include <math.h>
#include <string.h>

/* When an op is bound by one resource, a great many mappings come within a few cycles of the best. Once its
 * patience is spent even an exact search stops telling them apart, and the gap says what was proved. */
static const double FIRST_CONCESSION = 0.002;
static const double LAST_CONCESSION = 0.01;

/* A search that has no mapping yet goes on for this long at any effort. */
enum { STEPS_TO_FIND_ONE = 2000000, STEPS_OF_A_LEAF = 4 };

typedef struct {
    ts_choice choice;
    ts_score bound;
} child;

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

static bool is_worth_visiting(ts_mapper *mapper, ts_score bound) {
    ts_score best = mapper->best;
    if (!ts_is_better(bound, best))
        return false;
    double gain = (bound.first < best.first * (1 - TS_ROUNDING) ? best.first / bound.first
                                                                : best.second / bound.second) -
                  1;
    if (!mapper->is_stopped && !(gain < mapper->tolerance && mapper->tolerance > 0))
        return true;
    mapper->unexplored = fmin(mapper->unexplored, bound.first);
    return false;
}

static void take_steps(ts_mapper *mapper, int steps) {
    const ts_map_request *request = mapper->request;
    int64_t limit = mapper->step_limit;
    mapper->result->steps += steps;
    double spent = (double)mapper->result->steps / mapper->patience;
    if (spent >= 1)
        mapper->tolerance = fmax(mapper->tolerance, fmin(FIRST_CONCESSION * spent, LAST_CONCESSION));
    mapper->is_stopped =
        mapper->result->steps >= (isinf(mapper->best.first) ? ts_max(limit, STEPS_TO_FIND_ONE) : limit) ||
        (request->cancel && atomic_load_explicit(request->cancel, memory_order_relaxed));
}

void ts_search_offer(ts_mapper *mapper, const ts_plan *plan) {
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
    mapper->best_binding = mapper->planted;
    memcpy(&mapper->best_plan, plan, ts_plan_bytes(plan));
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
    if (mark + count > TS_MAX_TRAIL) {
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
        ts_search_offer(mapper, &mapper->tree.plan);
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

bool ts_search_plant(ts_mapper *mapper, int binding) {
    const ts_map_request *request = mapper->request;
    if (binding == mapper->planted)
        return true;
    mapper->planted = -1;
    if (!ts_target_bind(&mapper->target, request->chip, request->problem, request->placement,
                        &mapper->bindings[binding]) ||
        (request->pins && ts_pins_check(request->pins, &mapper->target, &mapper->refusal) != TS_OK))
        return false;
    ts_layout_init(&mapper->layout, &mapper->target, request->pins);
    mapper->planted = binding;
    return true;
}

ts_estimate ts_search_root_bound(ts_mapper *mapper) {
    ts_layout_clear(&mapper->layout);
    mapper->bound(&mapper->target, &mapper->layout.batch, 1);
    return lane_estimate(mapper, 0);
}

double ts_search_pass(ts_mapper *mapper, double tolerance) {
    mapper->tolerance = tolerance;
    mapper->unexplored = INFINITY;
    mapper->trail_length = 0;
    take_steps(mapper, 0);
    for (const ts_root *root = mapper->roots; root < mapper->roots + mapper->root_count; root++) {
        if (!is_worth_visiting(mapper, root->bound))
            continue;
        ts_search_plant(mapper, root->binding);
        ts_layout_clear(&mapper->layout);
        visit(mapper, ts_tree_root(&mapper->tree, &mapper->layout), root->bound);
    }
    return fmin(mapper->unexplored, mapper->best.first);
}
