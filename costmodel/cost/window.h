/* How many positions of one axis a tile touches, when the axis is strided, padded, or slides a window.
 * Positions that no point reads are never counted: a transfer skips them. */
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

ts_window_axis ts_window_make(ts_axis axis, int64_t dim_extent, int64_t window_extent);

/* Positions that a tile of these sizes touches, padding included. */
int64_t ts_window_reach(const ts_window_axis *window, int64_t dim_size, int64_t window_size);

/* Whether the tile stays clear of the padding. */
bool ts_window_is_inside(const ts_window_axis *window, ts_span dim, ts_span taps);

/* Positions inside the tensor that the tile touches. */
int64_t ts_window_touches(const ts_window_axis *window, ts_span dim, ts_span taps);

#endif
