#include "costmodel/scheduler/curve.h"

#include <math.h>
#include <stdlib.h>

static bool comes_before(ts_curve_point a, ts_curve_point b) {
    return a.cycles < b.cycles || (a.cycles == b.cycles && a.energy_j < b.energy_j);
}

static void add_unless_beaten(ts_curve *curve, ts_curve_point point) {
    if (curve->count == 0 || point.energy_j < curve->points[curve->count - 1].energy_j)
        curve->points[curve->count++] = point;
}

/* `shift` is added to each point of b, and names its origin. */
static ts_curve merge_shifted(ts_curve a, ts_curve b, const ts_curve_point *shift, ts_curve_point *out) {
    ts_curve merged = {0, out};
    int i = 0;
    for (int j = 0; j < b.count; j++) {
        ts_curve_point point = b.points[j];
        if (shift)
            point = (ts_curve_point){point.cycles + shift->cycles, point.energy_j + shift->energy_j, j,
                                     shift->second};
        for (; i < a.count && !comes_before(point, a.points[i]); i++)
            add_unless_beaten(&merged, a.points[i]);
        add_unless_beaten(&merged, point);
    }
    for (; i < a.count; i++)
        add_unless_beaten(&merged, a.points[i]);
    return merged;
}

ts_curve ts_curve_merge(ts_curve a, ts_curve b, ts_curve_point *out) {
    return merge_shifted(a, b, NULL, out);
}

ts_curve ts_curve_sum(ts_curve a, ts_curve b, ts_curve_point *scratch) {
    ts_curve sum = {0, scratch};
    for (int j = 0; j < b.count; j++) {
        const ts_curve_point shift = {b.points[j].cycles, b.points[j].energy_j, .second = j};
        sum = merge_shifted(sum, a, &shift, j % 2 ? scratch : scratch + (size_t)a.count * (size_t)b.count);
    }
    return sum;
}

/* Close to half the logarithm of their ratio, but exactly rounded, and so the same on every machine. */
static double ratio_step(double a, double b) {
    return fabs(a - b) / (a + b);
}

void ts_curve_thin(ts_curve *curve, int limit, double j_per_cycle) {
    ts_curve_point *points = curve->points;
    int count = curve->count;
    if (count <= limit)
        return;
    double time_span = 0;
    double energy_span = 0;
    int cheapest = 0;
    for (int i = 1; i < count; i++) {
        time_span += ratio_step(points[i].cycles, points[i - 1].cycles);
        energy_span += ratio_step(points[i].energy_j, points[i - 1].energy_j);
        if (points[i].energy_j + j_per_cycle * points[i].cycles <
            points[cheapest].energy_j + j_per_cycle * points[cheapest].cycles)
            cheapest = i;
    }
    /* The way from end to end is 2 long. The first point of each of limit - 2 stretches stays. */
    ts_curve_point previous = points[0];
    double way = 0;
    int last_stretch = 0;
    curve->count = 1;
    for (int i = 1; i < count; i++) {
        way += ratio_step(points[i].cycles, previous.cycles) / time_span +
               ratio_step(points[i].energy_j, previous.energy_j) / energy_span;
        previous = points[i];
        int stretch = (int)fmin(way / 2 * (limit - 2), limit - 3);
        if (stretch > last_stretch || i == cheapest || i == count - 1)
            points[curve->count++] = points[i];
        last_stretch = stretch;
    }
}

int ts_curve_least_product(ts_curve curve) {
    const ts_curve_point *least = curve.points;
    for (const ts_curve_point *point = curve.points; point < curve.points + curve.count; point++)
        if (point->cycles * point->energy_j < least->cycles * least->energy_j)
            least = point;
    return (int)(least - curve.points);
}

/* An edge of a convex hull: the time that it adds, and the energy that it saves. */
typedef struct {
    double cycles, energy_j;
} trade;

static int compare_trades(const void *first, const void *second) {
    const trade *a = first;
    const trade *b = second;
    double rates[] = {a->energy_j / a->cycles, b->energy_j / b->cycles};
    if (rates[0] != rates[1])
        return rates[0] > rates[1] ? -1 : 1;
    return (a->cycles > b->cycles) - (a->cycles < b->cycles);
}

/* Writes the edges of the curve's lower hull, best trade first, and returns their number. */
static size_t list_trades(ts_curve curve, trade *out) {
    size_t count = 0;
    for (int i = 1; i < curve.count; i++) {
        trade next = {curve.points[i].cycles - curve.points[i - 1].cycles,
                      curve.points[i - 1].energy_j - curve.points[i].energy_j};
        for (; count > 0 && compare_trades(&next, &out[count - 1]) < 0; count--)
            next = (trade){next.cycles + out[count - 1].cycles, next.energy_j + out[count - 1].energy_j};
        out[count++] = next;
    }
    return count;
}

/* The least product lies at a corner of the sum's hull, whose edges are those of the terms. */
ts_status ts_curves_balance(const ts_curve *curves, int count, double *j_per_cycle, ts_error *err) {
    size_t room = 1;
    for (int c = 0; c < count; c++)
        room += (size_t)curves[c].count;
    trade *trades = calloc(room, sizeof *trades);
    if (!trades)
        return TS_NO_MEMORY(err);
    ts_curve_point corner = {0};
    size_t trade_count = 0;
    for (int c = 0; c < count; c++) {
        corner.cycles += curves[c].points[0].cycles;
        corner.energy_j += curves[c].points[0].energy_j;
        trade_count += list_trades(curves[c], trades + trade_count);
    }
    qsort(trades, trade_count, sizeof *trades, compare_trades);
    ts_curve_point least = corner;
    for (size_t t = 0; t < trade_count; t++) {
        corner.cycles += trades[t].cycles;
        corner.energy_j -= trades[t].energy_j;
        if (corner.cycles * corner.energy_j < least.cycles * least.energy_j)
            least = corner;
    }
    free(trades);
    *j_per_cycle = least.cycles > 0 ? least.energy_j / least.cycles : 0;
    return TS_OK;
}
