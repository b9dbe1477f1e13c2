#include "costmodel/cost/window.h"

#include "base/checked.h"

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* How many of first, first + step, ... (`count` of them) lie in [0, size). */
static int64_t inside_count(int64_t first, int64_t step, int64_t count, int64_t size) {
    int64_t from = first < 0 ? ts_ceil_div(-first, step) : 0;
    int64_t to = first < size ? ts_min(count, ts_ceil_div(size - first, step)) : 0;
    return ts_max(0, to - from);
}

static int64_t first_position(const ts_axis *axis, ts_span dim, ts_span taps) {
    return axis->offset + axis->stride * dim.start + axis->dilation * taps.start;
}

static int64_t points_inside(const ts_axis *axis, ts_span dim, ts_span taps) {
    if (dim.size <= 0 || taps.size <= 0)
        return 0;
    int64_t first = first_position(axis, dim, taps);
    int64_t points = 0;
    if (taps.size <= dim.size) {
        for (int64_t j = 0; j < taps.size; j++)
            points += inside_count(first + j * axis->dilation, axis->stride, dim.size, axis->size);
    } else {
        for (int64_t i = 0; i < dim.size; i++)
            points += inside_count(first + i * axis->stride, axis->dilation, taps.size, axis->size);
    }
    return points;
}

ts_window_axis ts_window_make(ts_axis axis, int64_t dim_extent, int64_t window_extent) {
    int64_t common = greatest_common_divisor(axis.stride, axis.dilation);
    ts_window_axis window = {
        .axis = axis, .dim_period = axis.dilation / common, .window_period = axis.stride / common};
    ts_span dim = {0, dim_extent};
    ts_span taps = {0, window_extent};
    window.needed = window.widest = ts_window_touches(&window, dim, taps);
    if (!ts_window_is_inside(&window, dim, taps))
        window.padded_points = dim_extent * window_extent - points_inside(&axis, dim, taps);
    return window;
}

int64_t ts_window_reach(const ts_window_axis *window, int64_t dim_size, int64_t window_size) {
    return dim_size * window_size -
           ts_max(0, dim_size - window->dim_period) * ts_max(0, window_size - window->window_period);
}

bool ts_window_is_inside(const ts_window_axis *window, ts_span dim, ts_span taps) {
    const ts_axis *axis = &window->axis;
    int64_t first = first_position(axis, dim, taps);
    return first >= 0 &&
           first + axis->stride * (dim.size - 1) + axis->dilation * (taps.size - 1) < axis->size;
}

int64_t ts_window_touches(const ts_window_axis *window, ts_span dim, ts_span taps) {
    if (ts_window_is_inside(window, dim, taps))
        return ts_window_reach(window, dim.size, taps.size);
    /* The points that repeat an earlier point's position are themselves a box. */
    ts_span repeat_dim = {dim.start + window->dim_period, dim.size - window->dim_period};
    ts_span repeat_taps = {taps.start, taps.size - window->window_period};
    return points_inside(&window->axis, dim, taps) - points_inside(&window->axis, repeat_dim, repeat_taps);
}
