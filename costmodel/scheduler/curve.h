/* Curves of time against energy. Along one, time rises and energy falls, both strictly. */
#ifndef TS_COSTMODEL_SCHEDULER_CURVE_H
#define TS_COSTMODEL_SCHEDULER_CURVE_H

#include "base/arena.h"

typedef struct {
    double cycles, energy_j;
    int first, second; /* where it came from: in a sum, a point of each term */
} ts_curve_point;

typedef struct {
    int count;
    ts_curve_point *points;
} ts_curve;

/* Writes the points of either curve that none beats to `out`, which has room for all. A tie goes to `a`. */
ts_curve ts_curve_merge(ts_curve a, ts_curve b, ts_curve_point *out);

/* The sums of a point of each that no other sum beats. `scratch` has room for twice the product of the
 * counts, and holds the result. */
ts_curve ts_curve_sum(ts_curve a, ts_curve b, ts_curve_point *scratch);

/* Leaves at most `limit` points, which is 4 or more, spread evenly over the ratios of time and of energy.
 * Among them are both ends, and the point with the least energy + j_per_cycle * cycles. */
void ts_curve_thin(ts_curve *curve, int limit, double j_per_cycle);

/* The position of the point with the least product; the fastest of equals. */
int ts_curve_least_product(ts_curve curve);

/* Energy over time at the least product of the sum of these curves. At that rate, the point of the sum with
 * the least product is made of the cheapest point of each. */
ts_status ts_curves_balance(const ts_curve *curves, int count, double *j_per_cycle, ts_error *err);

#endif
