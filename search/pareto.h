/* Exact Pareto fronts over costs: finite numbers, each the lower the better. */
#ifndef TS_SEARCH_PARETO_H
#define TS_SEARCH_PARETO_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TS_MAX_OBJECTIVES = 8 };

typedef struct {
    int64_t id;
    double costs[TS_MAX_OBJECTIVES];
} ts_front_member;

/* Zeroed but for `dimensions`, a front is empty. Members with equal costs are all kept, so the set does not
 * depend on the order of adding. */
typedef struct {
    int dimensions;
    size_t count;
    ts_front_member *members;
    size_t displaced; /* those that the last add pushed out; they follow the members in the array */
    size_t capacity;
} ts_front;

/* Whether `a` is nowhere worse than `b`, and better somewhere. */
bool ts_dominates(const double *a, const double *b, int dimensions);

bool ts_front_dominates(const ts_front *front, const double *costs);
bool ts_front_has(const ts_front *front, int64_t id);

/* Adds a member unless one dominates it, and removes those that it dominates. */
ts_status ts_front_add(ts_front *front, int64_t id, const double *costs, ts_error *err);

/* The volume that the members dominate, up to `reference`. Time grows as count^(dimensions - 1). */
ts_status ts_front_hypervolume(const ts_front *front, const double *reference, double *out, ts_error *err);

void ts_front_free(ts_front *front);

#endif
