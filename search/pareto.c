#include "search/pareto.h"

#include <stdlib.h>
#include <string.h>

bool ts_dominates(const double *a, const double *b, int dimensions) {
    bool is_better = false;
    for (int i = 0; i < dimensions; i++) {
        if (a[i] > b[i])
            return false;
        is_better |= a[i] < b[i];
    }
    return is_better;
}

bool ts_front_dominates(const ts_front *front, const double *costs) {
    for (size_t i = 0; i < front->count; i++)
        if (ts_dominates(front->members[i].costs, costs, front->dimensions))
            return true;
    return false;
}

bool ts_front_has(const ts_front *front, int64_t id) {
    for (size_t i = 0; i < front->count; i++)
        if (front->members[i].id == id)
            return true;
    return false;
}

ts_status ts_front_add(ts_front *front, int64_t id, const double *costs, ts_error *err) {
    front->displaced = 0;
    if (ts_front_dominates(front, costs))
        return TS_OK;
    if (front->count == front->capacity) {
        size_t capacity = 2 * front->capacity + 16;
        ts_front_member *larger = realloc(front->members, capacity * sizeof *larger);
        if (!larger)
            return TS_NO_MEMORY(err);
        front->members = larger;
        front->capacity = capacity;
    }
    ts_front_member *members = front->members;
    members[front->count] = (ts_front_member){.id = id};
    memcpy(members[front->count++].costs, costs, (size_t)front->dimensions * sizeof *costs);
    for (size_t i = front->count; i-- > 0;) {
        if (ts_dominates(costs, members[i].costs, front->dimensions)) {
            ts_front_member beaten = members[i];
            members[i] = members[--front->count];
            members[front->count] = beaten;
            front->displaced++;
        }
    }
    return TS_OK;
}

static void insert_sorted(ts_front_member *sorted, size_t count, const ts_front_member *member, int axis) {
    for (; count > 0 && sorted[count - 1].costs[axis] > member->costs[axis]; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = *member;
}

/* Sweeps the last dimension. Between two of its values, the cross-section is the hypervolume of the members
 * passed so far, in one dimension less. `members` is sorted by that dimension, and is followed by room for
 * `stride` members for each dimension left. */
static double sweep(ts_front_member *members, size_t count, size_t stride, int dimensions,
                    const double *reference) {
    int axis = dimensions - 1;
    if (axis == 0)
        return count ? reference[0] - members[0].costs[0] : 0;
    ts_front_member *passed = members + stride;
    double volume = 0;
    for (size_t i = 0; i < count; i++) {
        if (axis > 1)
            insert_sorted(passed, i, &members[i], axis - 1);
        else if (i == 0 || members[i].costs[0] < passed[0].costs[0])
            passed[0] = members[i]; /* on a line, only the best counts */
        double depth =
            (i + 1 < count ? members[i + 1].costs[axis] : reference[axis]) - members[i].costs[axis];
        if (depth > 0)
            volume += depth * sweep(passed, i + 1, stride, axis, reference);
    }
    return volume;
}

ts_status ts_front_hypervolume(const ts_front *front, const double *reference, double *out, ts_error *err) {
    ts_front_member *inside = calloc(front->count * (size_t)front->dimensions + 1, sizeof *inside);
    if (!inside)
        return TS_NO_MEMORY(err);
    size_t count = 0;
    for (size_t i = 0; i < front->count; i++)
        if (ts_dominates(front->members[i].costs, reference, front->dimensions))
            insert_sorted(inside, count++, &front->members[i], front->dimensions - 1);
    *out = sweep(inside, count, count, front->dimensions, reference);
    free(inside);
    return TS_OK;
}

void ts_front_free(ts_front *front) {
    free(front->members);
    *front = (ts_front){.dimensions = front->dimensions};
}
