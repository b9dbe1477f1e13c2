/* The mapper against exhaustive search, the roofline, and itself on a better chip. */
#include "base/checked.h"
#include "costmodel/cost/check.h"
#include "costmodel/mapper/mapper.h"
#include "costmodel/mapper/outermost.h"
#include "hwspec/check.h"
#include "tests/support/census.h"
#include "tests/support/mapspace.h"
#include "tests/support/test.h"

#include <math.h>
#include <string.h>

#ifndef CASES
#define CASES 500
#endif
#ifndef MOST_MAPPINGS
#define MOST_MAPPINGS 6000
#endif

static const double ROUNDING = 1e-11;
static const ts_pins NO_PINS;

static test_case c;
static ts_mapper *mapper;

static struct {
    ts_cost cost;
    ts_mapping mapping;
    ts_step steps[TS_MAX_STEPS];
} optima[TS_MIN_BOTH];
static bool has_overflowed;

static double first_score(ts_objective objective, const ts_cost *cost) {
    return (objective == TS_MIN_ENERGY ? 1 : cost->cycles) *
           (objective == TS_MIN_LATENCY ? 1 : cost->energy_j);
}

static bool beats(ts_objective objective, const ts_cost *a, const ts_cost *b) {
    double ratio = first_score(objective, a) / first_score(objective, b);
    if (fabs(ratio - 1) < ROUNDING)
        ratio = objective == TS_MIN_LATENCY ? a->energy_j / b->energy_j : a->cycles / b->cycles;
    return ratio < 1 - ROUNDING;
}

static void consider(const ts_target *target, const ts_mapping *mapping) {
    ts_cost cost;
    ts_error err;
    assert_ok(ts_price(target, mapping, &cost, NULL, &err), &err);
    has_overflowed |= cost.overfull >= 0;
    for (ts_objective objective = 0; objective < TS_MIN_BOTH && cost.overfull < 0; objective++) {
        if (!beats(objective, &cost, &optima[objective].cost))
            continue;
        assert_ok(ts_mapping_check(target, mapping, &err), &err);
        optima[objective].cost = cost;
        optima[objective].mapping =
            (ts_mapping){mapping->binding, mapping->step_count, optima[objective].steps};
        memcpy(optima[objective].steps, mapping->steps, (size_t)mapping->step_count * sizeof(ts_step));
    }
}

static void check_roofline(const ts_target *target, const ts_cost *cost) {
    const ts_engine *engine = &c.chip.engines[target->binding.engine];
    const ts_engine_mode *mode = &engine->modes[TS_INT16];
    double work = (double)c.op.points * c.op.steps;
    double peak = mode->rate * (double)(mode->m * mode->n * mode->k * engine->instances);
    double energy_j = work * mode->j_per_op + cost->cycles * c.chip.static_w / c.chip.clock_hz;
    double bytes[TS_MAX_LEVELS] = {0};
    assert_true(cost->cycles >= work / peak * (1 - ROUNDING));
    for (int o = 0; o < c.problem.operand_count; o++) {
        const ts_level *home = &c.chip.levels[c.placement.homes[o]];
        double size = (double)c.problem.operands[o].elements * c.problem.operands[o].element_bytes;
        bytes[c.placement.homes[o]] += size / (double)home->instances;
        energy_j += size * (o == TS_OUTPUT ? home->memory.write_j_per_byte : home->memory.read_j_per_byte);
        assert_true(cost->cycles >= bytes[c.placement.homes[o]] / home->memory.bandwidth * (1 - ROUNDING));
    }
    assert_true(cost->energy_j >= energy_j * (1 - ROUNDING));
}

/* Whatever it finds is a valid nest, at the price given, above the roofline. Infinite if nothing fits. */
static ts_map_result map(ts_objective objective, ts_effort effort, const ts_pins *pins) {
    static ts_target target;
    ts_map_request request = {.chip = &c.chip,
                              .problem = &c.problem,
                              .placement = &c.placement,
                              .pins = pins,
                              .objective = objective,
                              .effort = effort};
    ts_map_result result;
    ts_error err;
    ts_cost cost;
    ts_status status = ts_map(mapper, &request, &result, &err);
    if (status == TS_EINFEASIBLE)
        return (ts_map_result){.cost = {.cycles = INFINITY, .energy_j = INFINITY}};
    assert_ok(status, &err);
    assert_true(ts_target_bind(&target, &c.chip, &c.problem, &c.placement, &result.mapping.binding));
    assert_ok(ts_mapping_check(&target, &result.mapping, &err), &err);
    assert_ok(ts_price(&target, &result.mapping, &cost, NULL, &err), &err);
    assert_true(cost.overfull < 0 && cost.cycles == result.cost.cycles &&
                cost.energy_j == result.cost.energy_j);
    check_roofline(&target, &cost);
    return result;
}

static void require(bool holds, const char *rule, const ts_map_result *result, ts_objective objective) {
    if (holds)
        return;
    test_case_print(&c, &result->mapping);
    test_case_print(&c, &optima[objective].mapping);
    fail_msg("%s, for %s: %g cycles and %.12g J with gap %g, against %g and %.12g", rule,
             ts_objective_names[objective], result->cost.cycles, result->cost.energy_j, result->gap,
             optima[objective].cost.cycles, optima[objective].cost.energy_j);
}

static void check_lower_efforts(ts_objective objective, const ts_pins *pins) {
    const ts_cost *best = &optima[objective].cost;
    for (ts_effort effort = TS_EFFORT_QUICK; effort < TS_EFFORT_EXACT; effort++) {
        ts_map_result result = map(objective, effort, pins);
        double found = first_score(objective, &result.cost);
        require(!beats(objective, &result.cost, best), "less effort did better", &result, objective);
        require(found <= (1 + result.gap + ROUNDING) * first_score(objective, best), "the gap is too small",
                &result, objective);
        test_census_note("a search that fell short", found > first_score(objective, best));
    }
}

static void note_optimum(const ts_mapping *mapping) {
    unsigned memories = 0;
    for (int i = 0; i < mapping->step_count; i++) {
        const ts_step *step = &mapping->steps[i];
        const ts_level *level = &c.chip.levels[step->level];
        int64_t extents[TS_MAX_DIMS];
        ts_mapping_tile_at(&c.problem, mapping, i, extents);
        bool is_split = step->kind == TS_STEP_SPLIT;
        bool is_keep = step->kind == TS_STEP_KEEP;
        memories |= (unsigned)is_keep << step->level;
        test_census_note("a ragged loop", step->kind == TS_STEP_LOOP && extents[step->dim] % step->size);
        test_census_note("a ragged split", is_split && extents[step->dim] % step->size);
        test_census_note("two networks", is_split && level->fanout.network_count > 1);
        test_census_note("set-up time", is_keep && level->memory.setup_cycles > 0);
        test_census_note("two buffers", is_keep && step->size == 2);
    }
    test_census_note("keeps in two memories", memories & (memories - 1));
}

static bool starts_outermost(void) {
    static ts_target target;
    static ts_layout layout;
    assert_true(ts_target_bind(&target, &c.chip, &c.problem, &c.placement, &(ts_binding){0}));
    ts_layout_init(&layout, &target, NULL);
    return ts_outermost_matters(&layout);
}

/* False if the case has too many mappings to list. */
static bool compare_case(const ts_pins *pins) {
    if (test_list_mapspace(&c, pins, MOST_MAPPINGS, NULL) > MOST_MAPPINGS)
        return false;
    memset(optima, 0, sizeof optima);
    for (ts_objective objective = 0; objective < TS_MIN_BOTH; objective++)
        optima[objective].cost.cycles = optima[objective].cost.energy_j = INFINITY;
    has_overflowed = false;
    test_list_mapspace(&c, pins, MOST_MAPPINGS, consider);
    for (ts_objective objective = 0; objective < TS_MIN_BOTH; objective++) {
        ts_map_result result = map(objective, TS_EFFORT_EXACT, pins);
        const ts_cost *best = &optima[objective].cost;
        require(!beats(objective, best, &result.cost), "it missed the optimum", &result, objective);
        require(!beats(objective, &result.cost, best), "it left the mapspace", &result, objective);
        require(result.gap == 0, "it left a gap", &result, objective);
        note_optimum(&result.mapping);
        check_lower_efforts(objective, pins);
    }
    return true;
}

static void compare_with_exhaustive_search(const ts_pins *pins) {
    for (uint64_t seed = 0; seed < CASES; seed++) {
        test_limits limits = {.extent = 7, .points = 48, .levels = 4, .side = 3, .bytes = 64};
        test_case_make(&c, seed + (pins ? 1000000 : 0), limits);
        c.problem.epilogue_steps = (int)test_draw(&c, 0, 1);
        if (!compare_case(pins))
            continue;
        bool fits = isfinite(optima[0].cost.cycles);
        test_census_note("no mapping that fits", !fits);
        test_census_note("tight room", fits && has_overflowed);
        test_census_note("a convolution",
                         fits && c.family == TEST_CONV && c.problem.operands[1].window_count);
        test_census_note("two engines", fits && c.chip.engine_count > 1);
        test_census_note("objectives that disagree", optima[0].cost.cycles < optima[1].cost.cycles);
    }
    test_census_require(3);
}

/* Leaves every memory below the outermost too small for two of any operand. */
static void shrink_memories(void) {
    double smallest = INFINITY;
    int outermost = ts_outermost_memory(&c.chip);
    c.placement = (ts_placement){0};
    for (int o = 0; o < c.problem.operand_count; o++)
        c.placement.homes[o] = (uint8_t)outermost;
    for (int o = 0; o < c.problem.lead_count; o++)
        smallest =
            fmin(smallest, (double)c.problem.operands[o].elements * c.problem.operands[o].element_bytes);
    for (int level = outermost + 1; level < c.chip.level_count; level++)
        if (c.chip.levels[level].kind == TS_LEVEL_MEMORY)
            c.chip.levels[level].memory.size_bytes = (int64_t)fmax(1, 2 * smallest - 1);
}

static void so_it_does_when_no_operand_fits(void **state) {
    (void)state;
    int compared = 0;
    for (uint64_t seed = 0; seed < (uint64_t)100 * CASES && compared < CASES / 20; seed++) {
        test_case_make(&c, seed,
                       (test_limits){.extent = 9, .points = 400, .levels = 3, .side = 2, .bytes = 64});
        shrink_memories();
        ts_map_request request = {&c.chip, &c.problem, &c.placement, .objective = TS_MIN_LATENCY};
        compared +=
            starts_outermost() && isfinite(ts_map_bound(mapper, &request).cycles) && compare_case(NULL);
    }
    assert_int_equal(compared, CASES / 20);
}

static void exact_effort_equals_exhaustive_search(void **state) {
    (void)state;
    compare_with_exhaustive_search(NULL);
}

/* Pins turn off the descent, which could find an optimum that a bad bound would have pruned. */
static void so_does_the_branch_and_bound_alone(void **state) {
    (void)state;
    compare_with_exhaustive_search(&NO_PINS);
}

/* A fanout's networks grow together, since the mapspace depends on which is widest. */
static void improve(ts_level *level) {
    ts_memory *memory = &level->memory;
    double factor = test_one_in(&c, 2) ? 2 : 16;
    if (level->kind == TS_LEVEL_FANOUT) {
        for (int n = 0; n < level->fanout.network_count; n++)
            level->fanout.networks[n].link_bandwidth *= factor;
    } else if (memory->size_bytes < INT64_MAX && !test_one_in(&c, 3)) {
        memory->size_bytes += test_draw(&c, 1, memory->size_bytes);
    } else {
        double *bandwidths[] = {&memory->bandwidth, &memory->read_bandwidth, &memory->write_bandwidth};
        *bandwidths[test_one_in(&c, 2) ? 0 : test_draw(&c, 1, 2)] *= factor;
    }
    ts_chip_fault fault;
    ts_error err;
    assert_ok(ts_chip_complete(&c.chip, &fault, &err), &err);
}

static void more_memory_or_bandwidth_is_never_slower(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < CASES / 2; seed++) {
        test_case_make(&c, seed,
                       (test_limits){.extent = 9, .points = 200, .levels = 3, .side = 4, .bytes = 100});
        double before = map(TS_MIN_LATENCY, TS_EFFORT_EXACT, NULL).cost.cycles;
        for (int change = 0; change < 4; change++) {
            ts_level *level = &c.chip.levels[test_draw(&c, 0, c.chip.level_count - 1)];
            bool is_memory = level->kind == TS_LEVEL_MEMORY;
            int64_t size = is_memory ? level->memory.size_bytes : 0;
            improve(level);
            ts_map_result after = map(TS_MIN_LATENCY, TS_EFFORT_EXACT, NULL);
            if (after.cost.cycles > before) {
                test_case_print(&c, &after.mapping);
                fail_msg("a better %s took %g cycles, up from %g", level->name, after.cost.cycles, before);
            }
            bool gained = after.cost.cycles < before;
            test_census_note("a gain from a network", gained && !is_memory);
            test_census_note("a gain from room", gained && is_memory && level->memory.size_bytes > size);
            test_census_note("a gain from a port", gained && is_memory && level->memory.size_bytes == size);
            before = after.cost.cycles;
        }
    }
    test_census_require(10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_effort_equals_exhaustive_search),
        cmocka_unit_test(so_it_does_when_no_operand_fits),
        cmocka_unit_test(so_does_the_branch_and_bound_alone),
        cmocka_unit_test(more_memory_or_bandwidth_is_never_slower),
    };
    mapper = ts_mapper_new();
    int failures = mapper ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    ts_mapper_free(mapper);
    return failures;
}
