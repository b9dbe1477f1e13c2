/* The tiles that a nest's loops and splits make of one dimension. However long the dimension, they come in
 * a few sizes, so sums over them take no longer for a larger tensor. */
#ifndef TS_COSTMODEL_COST_CUTS_H
#define TS_COSTMODEL_COST_CUTS_H

#include "costmodel/cost/engine.h"

/* Each loop adds at most one size, and each split at most doubles them. */
enum { TS_MAX_SIZES = 64 };

typedef struct {
    int count;
    int64_t tiles, total; /* how many, and their sizes added up */
    struct {
        int64_t size, times;
    } sizes[TS_MAX_SIZES];
} ts_tiles;

/* Which tiles of a nest to count. */
typedef struct {
    const ts_problem *problem;
    const ts_step *steps;
    int step_count;      /* those above the point of interest */
    uint32_t all_of;     /* a bit for each fanout whose copies all count; of the others, only the first */
    int first_trip_from; /* loops from this step on count only their first trip */
} ts_selection;

/* False if there are more than TS_MAX_SIZES sizes. */
bool ts_tiles_of(const ts_selection *selection, int dim, ts_tiles *out);

/* Positions along a window that all pairs of tiles touch, padding included. `taps` is NULL if it has none. */
int64_t ts_tiles_reach(const ts_window_axis *window, const ts_tiles *dim, const ts_tiles *taps);

/* Of those, over every tile of every copy, the positions that are padding. */
int64_t ts_tiles_padding(const ts_selection *selection, const ts_window_axis *window);

/* Blocks that cover all tiles of a fold, given the tiles of each dimension. */
int64_t ts_tiles_blocks(ts_fold fold, const ts_tiles *tiles);

#endif
