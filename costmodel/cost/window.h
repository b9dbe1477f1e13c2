/* How many positions of one axis a tile takes, when the axis is strided, padded, or slides a window. Unless
 * the axis is boxed, a transfer skips the positions that no point reads. */
#ifndef TS_COSTMODEL_COST_WINDOW_H
#define TS_COSTMODEL_COST_WINDOW_H

#include "workload/graph.h"

typedef struct {
    ts_axis axis; /* `dim` is never -1 */
    /* Points (i, j) and (i + dim_period, j - window_period) touch the same position. */
    int64_t dim_period, window_period;
    int64_t needed;        /* positions inside the tensor that the whole op touches */
    int64_t is_boxed;      /* 1: a tile takes every position from its first to its last */
    int64_t widest;        /* positions inside the tensor that the whole op takes as one tile */
    int64_t padded_points; /* pairs (i, j) that land on padding */
} ts_window_axis;

/* Indices start .. start + size - 1 of one dimension. */
typedef struct {
    int64_t start, size;
} ts_span;

/* A tile along one axis: the spans of its dimension and of its taps. */
typedef struct {
    ts_span spans[2];
} ts_patch;

ts_window_axis ts_window_make(ts_axis axis, int64_t dim_extent, int64_t window_extent);

/* Makes its tiles take their gaps too. `whole` is the op's. */
void ts_window_box(ts_window_axis *window, ts_patch whole);

/* Positions that a tile of these sizes touches, padding included. */
int64_t ts_window_reach(const ts_window_axis *window, int64_t dim_size, int64_t window_size);

/* Whether the tile stays clear of the padding. */
bool ts_window_is_inside(const ts_window_axis *window, ts_span dim, ts_span taps);

/* Positions inside the tensor that the tile touches. */
int64_t ts_window_touches(const ts_window_axis *window, ts_span dim, ts_span taps);

/* Positions that both tiles take; with `is_clipped`, only those inside the tensor. */
int64_t ts_window_shared(const ts_window_axis *window, const ts_patch *a, const ts_patch *b, bool is_clipped);

#endif
