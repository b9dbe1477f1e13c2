#include "base/checked.h"
#include "base/hash.h"
#include "search/pareto.h"
#include "tests/support/test.h"

static void add(ts_front *front, int64_t id, const double *costs) {
    ts_error err;
    assert_ok(ts_front_add(front, id, costs, &err), &err);
}

static double hypervolume(const ts_front *front, const double *reference) {
    double volume = -1;
    ts_error err;
    assert_ok(ts_front_hypervolume(front, reference, &volume, &err), &err);
    return volume;
}

static void every_order_of_adding_gives_one_front(void **state) {
    (void)state;
    static const double points[][2] = {{100, 9}, {120, 6}, {120, 7}, {200, 2}, {100, 9}, {200, 3}};
    static const bool belongs[] = {true, true, false, true, true, false};
    enum { COUNT = TS_COUNT_OF(points), ORDERS = 720 };
    for (int order = 0; order < ORDERS; order++) {
        ts_front front = {.dimensions = 2};
        int left[COUNT] = {0, 1, 2, 3, 4, 5};
        for (int count = COUNT, digits = order; count > 0; digits /= count--) {
            add(&front, left[digits % count], points[left[digits % count]]);
            left[digits % count] = left[count - 1];
        }
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(ts_front_has(&front, i), belongs[i]);
        assert_near(hypervolume(&front, (double[]){250, 10}), 740, 0);
        ts_front_free(&front);
    }
}

enum { POINTS = 60, SIDE = 6, MAX_DIMENSIONS = 4 };

/* Whole coordinates in a small cube, so that ties are common. */
static void draw(uint64_t seed, double points[POINTS][MAX_DIMENSIONS]) {
    for (int i = 0; i < POINTS; i++)
        for (int d = 0; d < MAX_DIMENSIONS; d++)
            points[i][d] = (double)(ts_hash_word(seed, ts_hash_word((uint64_t)i, 100U * (uint64_t)d)) % SIDE);
}

static bool is_at_most(const double *a, const double *b, int dimensions) {
    int count = 0;
    for (int d = 0; d < dimensions; d++)
        count += a[d] <= b[d];
    return count == dimensions;
}

/* The unit cells below `side` whose lower corner some point reaches. */
static int count_cells(double points[POINTS][MAX_DIMENSIONS], int dimensions, int side) {
    int cells = 1;
    for (int d = 0; d < dimensions; d++)
        cells *= side;
    int covered = 0;
    for (int cell = 0; cell < cells; cell++) {
        double corner[MAX_DIMENSIONS];
        for (int d = 0, digits = cell; d < dimensions; d++, digits /= side)
            corner[d] = digits % side;
        bool is_covered = false;
        for (int i = 0; i < POINTS; i++)
            is_covered |= is_at_most(points[i], corner, dimensions);
        covered += is_covered;
    }
    return covered;
}

static void fronts_and_volumes_equal_brute_force(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        int dimensions = 1 + (int)(seed % MAX_DIMENSIONS);
        double points[POINTS][MAX_DIMENSIONS];
        draw(seed, points);
        ts_front front = {.dimensions = dimensions};
        bool is_listed[POINTS] = {false}; /* kept up from the reports of displaced members alone */
        for (int i = 0; i < POINTS; i++) {
            add(&front, i, points[i]);
            is_listed[i] = ts_front_has(&front, i);
            for (size_t out = 0; out < front.displaced; out++)
                is_listed[front.members[front.count + out].id] = false;
        }
        for (int i = 0; i < POINTS; i++) {
            bool is_beaten = false;
            for (int j = 0; j < POINTS; j++)
                is_beaten |= is_at_most(points[j], points[i], dimensions) &&
                             !is_at_most(points[i], points[j], dimensions);
            assert_int_equal(ts_front_has(&front, i), !is_beaten);
            assert_int_equal(is_listed[i], !is_beaten);
        }
        /* Some points lie beyond this reference. */
        const double reference[MAX_DIMENSIONS] = {SIDE - 2, SIDE - 2, SIDE - 2, SIDE - 2};
        assert_near(hypervolume(&front, reference), count_cells(points, dimensions, SIDE - 2), 0);
        ts_front_free(&front);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_of_adding_gives_one_front),
        cmocka_unit_test(fronts_and_volumes_equal_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
