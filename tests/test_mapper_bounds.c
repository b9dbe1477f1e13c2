/* On ops too large to search in full: no bound on a random path down the mapper's tree exceeds the price of
 * the leaf that the path reaches, and every kernel gives the same bits. */
#include "base/checked.h"
#include "costmodel/cost/check.h"
#include "costmodel/cost/price.h"
#include "costmodel/mapper/bindings.h"
#include "costmodel/mapper/nest.h"
#include "costmodel/mapper/tree.h"
#include "tests/support/cases.h"
#include "tests/support/census.h"
#include "tests/support/test.h"

#include <math.h>
#include <string.h>

#ifndef CASES
#define CASES 16000
#endif

static test_case c;
static ts_target target;
static ts_layout layout;
static ts_tree tree;
static ts_write writes[TS_LANES][TS_MAX_WRITES];

/* The highest of each bound along a path. */
typedef struct {
    double cycles, energy_j, held[TS_MAX_LEVELS];
    bool overflows;
} peaks;

static void bound_with_every_kernel(int count) {
    ts_batch *batch = &layout.batch;
    ts_batch_kernel kernels[TS_MAX_KERNELS];
    double first[3 + TS_MAX_LEVELS][TS_LANES];
    for (int k = 0, kernel_count = ts_batch_kernels(kernels); k < kernel_count; k++) {
        kernels[k].bound(&target, batch, count);
        const double *results[3 + TS_MAX_LEVELS] = {batch->cycles, batch->energy_j, batch->overflow};
        for (int r = 0; r < 3 + target.depth; r++) {
            const double *result = r < 3 ? results[r] : batch->held[r - 3];
            if (k == 0)
                memcpy(first[r], result, sizeof first[r]);
            else
                assert_memory_equal(first[r], result, (size_t)count * sizeof(double));
        }
    }
}

static void raise_peaks(peaks *path, int lane) {
    const ts_batch *batch = &layout.batch;
    assert_false(isnan(batch->cycles[lane] + batch->energy_j[lane] + batch->overflow[lane]));
    path->cycles = fmax(path->cycles, batch->cycles[lane]);
    path->energy_j = fmax(path->energy_j, batch->energy_j[lane]);
    path->overflows |= batch->overflow[lane] > 1;
    for (int level = 0; level < target.depth; level++)
        path->held[level] = fmax(path->held[level], batch->held[level][lane]);
}

/* Bounds up to eight choices side by side, and moves to one whose range of tiles is not empty, if any. */
static bool step_down(ts_cursor *cursor, ts_question question, peaks *path) {
    ts_choice all[TS_MAX_CHOICES];
    int count = ts_tree_choices(&tree, cursor, &question, all);
    if (count == 0)
        return false;
    const ts_choice *choices = all + test_draw(&c, 0, ts_max(0, count - TS_LANES));
    int write_counts[TS_LANES];
    count = (int)ts_min(count, TS_LANES);
    for (int lane = 0; lane < count; lane++)
        write_counts[lane] = ts_tree_writes(&tree, cursor, question, choices[lane], writes[lane]);
    static double before[TS_MAX_ROWS];
    for (int lane = 0; lane < count; lane++)
        for (const ts_write *write = writes[lane]; write < writes[lane] + write_counts[lane]; write++)
            before[write->row] = layout.batch.rows[write->row][0];
    for (int lane = 0; lane < count; lane++)
        for (const ts_write *write = writes[lane]; write < writes[lane] + write_counts[lane]; write++)
            layout.batch.rows[write->row][lane] = write->value;
    layout.batch.unsplit = ts_tree_unsplit(&tree, cursor->splits + (question.kind == TS_CHOOSE_WAYS));
    bound_with_every_kernel(count);
    for (int lane = 0; lane < count; lane++)
        for (const ts_write *write = writes[lane]; write < writes[lane] + write_counts[lane]; write++)
            ts_fill_row(&layout.batch, write->row, before[write->row]);

    int lane = (int)test_draw(&c, 0, count - 1);
    for (int tried = 1; isinf(layout.batch.cycles[lane]); tried++, lane = (lane + 1) % count)
        if (tried == count)
            return false;
    raise_peaks(path, lane);
    for (const ts_write *write = writes[lane]; write < writes[lane] + write_counts[lane]; write++)
        ts_fill_row(&layout.batch, write->row, write->value);
    *cursor = ts_tree_descend(&tree, *cursor, question, choices[lane]);
    return true;
}

static void require_below(const char *what, double bound, double price, const ts_mapping *mapping) {
    if (bound <= price * (1 + 1e-13))
        return;
    test_case_print(&c, mapping);
    fail_msg("%s: a bound of %.17g on a price of %.17g", what, bound, price);
}

static void check_leaf(const peaks *path) {
    ts_step steps[TS_MAX_STEPS];
    ts_mapping mapping = {.steps = steps};
    ts_cost cost;
    ts_error err;
    assert_true(ts_nest_write(&layout, &tree.plan, &mapping));
    assert_ok(ts_mapping_check(&target, &mapping, &err), &err);
    assert_ok(ts_price(&target, &mapping, &cost, NULL, &err), &err);
    require_below("cycles", ts_whole_cycles(path->cycles * (1 - 1e-13)), cost.cycles, &mapping);
    require_below("energy", path->energy_j, cost.energy_j, &mapping);
    require_below("overflow", path->overflows, cost.overfull >= 0, &mapping);
    for (int level = 0; level < target.depth; level++)
        require_below("bytes held", path->held[level], (double)cost.held[level], &mapping);
    test_census_note("a bound that meets the price", ts_whole_cycles(path->cycles) == cost.cycles);
    test_census_note("the outermost keep chosen first", tree.starts_outermost);
    test_census_note("an overflow", path->overflows);
    test_census_note("two fanouts", layout.batch.fanout_count > 1);
    test_census_note("windows on the output", c.problem.operands[TS_OUTPUT].window_count > 0);
    for (int i = 0; i < mapping.step_count; i++)
        test_census_note("a tile held across loops", steps[i].held_across > 0);
}

static void check_path(uint64_t seed) {
    static ts_binding bindings[TS_MAX_BINDINGS];
    test_limits limits = {
        .extent = seed % 2 ? 9 : 60, .points = 1000000, .levels = 6, .side = 6, .bytes = 4000};
    test_case_make(&c, seed, limits);
    c.chip.static_w = 0; /* which bounds leave out */
    c.problem.density = c.problem.operands[seed % 2].density = seed % 5 ? 1 : 0.6;
    c.problem.epilogue_steps = (int)test_draw(&c, 0, 1);
    int binding = (int)test_draw(&c, 0, ts_list_bindings(&c.chip, &c.problem, 0, bindings) - 1);
    assert_true(ts_target_bind(&target, &c.chip, &c.problem, &c.placement, &bindings[binding]));
    ts_layout_init(&layout, &target, NULL);
    ts_layout_clear(&layout);
    ts_cursor cursor = ts_tree_root(&tree, &layout);
    peaks path = {0};
    bound_with_every_kernel(1);
    raise_peaks(&path, 0);
    ts_question question = ts_tree_ask(&tree, &cursor);
    while (question.kind != TS_CHOOSE_NOTHING && step_down(&cursor, question, &path))
        question = ts_tree_ask(&tree, &cursor);
    if (question.kind == TS_CHOOSE_NOTHING)
        check_leaf(&path);
}

static void no_bound_exceeds_a_price_below_it(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < CASES; seed++)
        check_path(seed);
    test_census_require(100);
}

/* A rare path: the innermost keep is an extra, which pays fewer set-ups than the engine has tiles. */
static void nor_where_an_extra_is_innermost(void **state) {
    (void)state;
    check_path(95461);
    assert_true(tree.plan.keeps[0].operand >= c.problem.lead_count);
    assert_true(c.problem.operands[tree.plan.keeps[0].operand].ignored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_bound_exceeds_a_price_below_it),
        cmocka_unit_test(nor_where_an_extra_is_innermost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
