/* Ops that read an image between its pixels, at places that data decides. Each is a map that turns the places
 * into addresses and weights, a gather of every tap of every sample, and a weighted sum over the taps.
 * Conventions are those of ops.h. */
#ifndef TS_WORKLOAD_OPS_SAMPLING_H
#define TS_WORKLOAD_OPS_SAMPLING_H

#include "workload/ops/ops.h"

/* The grid is [batch, positions..., spatial axes of x]. */
ts_status ts_build_grid_sample(ts_builder *b, int x, int grid, ts_interpolation mode, int *out);

typedef struct {
    int64_t height, width; /* of each result, in bins */
    int64_t samples;       /* along each side of a bin */
    const char *function;  /* reduces a bin's samples */
} ts_roi_options;

/* The boxes are [count, 4], and `images` says which of the batch each is in. */
ts_status ts_build_roi_align(ts_builder *b, int x, int boxes, int images, const ts_roi_options *options,
                             int *out);

typedef struct {
    int x, w, offsets;
    int bias, mask; /* optional */
    int64_t groups, offset_groups;
} ts_deform_conv;

/* The offsets are [batch, offset_groups * taps * spatial axes, positions...], and give the result's size. */
ts_status ts_build_deform_conv(ts_builder *b, const ts_deform_conv *conv, int *out);

#endif
