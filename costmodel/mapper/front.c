#include "costmodel/mapper/front.h"

#include "costmodel/mapper/score.h"

#include <math.h>
#include <string.h>

void ts_mapping_front_clear(ts_mapping_front *front) {
    front->count = 0;
    for (int i = 0; i <= TS_MAX_FRONT; i++)
        front->spare[i] = front->storage[i];
}

static double ratio(double a, double b) {
    return a == b ? 1 : a / b;
}

static double lag_of(const ts_cost *point, ts_estimate estimate) {
    return fmax(ratio(point->cycles, estimate.cycles), ratio(point->energy_j, estimate.energy_j));
}

double ts_mapping_front_lag(const ts_mapping_front *front, ts_estimate estimate) {
    double lag = INFINITY;
    /* Along the front one ratio rises and the other falls, so the best lies where they cross. */
    for (int low = 0, high = front->count; low < high;) {
        int middle = (low + high) / 2;
        const ts_cost *point = &front->points[middle].cost;
        lag = fmin(lag, lag_of(point, estimate));
        if (ratio(point->cycles, estimate.cycles) < ratio(point->energy_j, estimate.energy_j))
            low = middle + 1;
        else
            high = middle;
    }
    return lag;
}

static void drop(ts_mapping_front *front, int at) {
    size_t after = (size_t)(--front->count - at);
    front->spare[front->count] = front->points[at].mapping.steps;
    memmove(&front->points[at], &front->points[at + 1], after * sizeof *front->points);
    memmove(&front->losses[at], &front->losses[at + 1], after * sizeof *front->losses);
}

/* Drops the inner point that a neighbour stands in for best. */
static void thin(ts_mapping_front *front) {
    int dropped = 1;
    int heir = 0;
    double least = INFINITY;
    for (int i = 1; i + 1 < front->count; i++) {
        ts_estimate own = {front->points[i].cost.cycles, front->points[i].cost.energy_j};
        for (int neighbour = i - 1; neighbour <= i + 1; neighbour += 2) {
            double loss = front->losses[i] * lag_of(&front->points[neighbour].cost, own);
            if (loss < least) {
                least = loss;
                dropped = i;
                heir = neighbour;
            }
        }
    }
    front->losses[heir] = fmax(front->losses[heir], least);
    drop(front, dropped);
}

void ts_mapping_front_add(ts_mapping_front *front, const ts_mapping *mapping, const ts_cost *cost) {
    if (ts_mapping_front_lag(front, (ts_estimate){cost->cycles, cost->energy_j}) <= 1 + TS_ROUNDING)
        return;
    int at = 0;
    double loss = 1;
    while (at < front->count && front->points[at].cost.cycles < cost->cycles)
        at++;
    while (at < front->count && front->points[at].cost.energy_j >= cost->energy_j * (1 - TS_ROUNDING)) {
        loss = fmax(loss, front->losses[at]);
        drop(front, at);
    }
    ts_step *steps = front->spare[front->count];
    size_t after = (size_t)(front->count++ - at);
    memmove(&front->points[at + 1], &front->points[at], after * sizeof *front->points);
    memmove(&front->losses[at + 1], &front->losses[at], after * sizeof *front->losses);
    memcpy(steps, mapping->steps, (size_t)mapping->step_count * sizeof *steps);
    front->points[at] = (ts_priced){{mapping->binding, mapping->step_count, steps}, *cost};
    front->losses[at] = loss;
    if (front->count > TS_MAX_FRONT)
        thin(front);
}

double ts_mapping_front_loss(const ts_mapping_front *front) {
    double loss = 1;
    for (int i = 0; i < front->count; i++)
        loss = fmax(loss, front->losses[i]);
    return loss;
}
