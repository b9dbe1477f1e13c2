/* Exact counts of a tensor's size and an op's work, in closed form. */
#ifndef TS_WORKLOAD_COUNTS_H
#define TS_WORKLOAD_COUNTS_H

#include "workload/graph.h"

/* Fills in elements and bytes. TS_ERANGE if one passes 64 bits. */
ts_status ts_tensor_count(ts_tensor *tensor, ts_error *err);

/* Fills in points, macs and effective_macs. TS_ERANGE if a count or a position passes 64 bits. The other
 * functions need an op that has passed this. */
ts_status ts_op_count(ts_op *op, ts_error *err);

/* Whether some point of the op lands on padding along this axis. */
bool ts_axis_is_clipped(const ts_op *op, const ts_axis *axis);

/* Whether one dim walks the axis from end to end, a position at a time. */
bool ts_axis_is_plain(const ts_op *op, const ts_axis *axis);

/* The pairs of row < rows and column < columns that are inside the band; all of them if it is not set.
 * rows * columns must fit in 64 bits. */
int64_t ts_band_points(ts_band band, int64_t rows, int64_t columns);

/* The distinct elements that an access touches: no padding, and nothing that a stride or the band skips. */
int64_t ts_access_elements(const ts_op *op, const ts_access *access);

/* Steps of one vector lane over the points inside the band; 0 for a contraction or a view. */
int64_t ts_op_vector_ops(const ts_op *op);

/* The bytes that an op of a valid graph must read and write, each moved once; 0 for a view. */
int64_t ts_op_min_bytes(const ts_graph *graph, const ts_op *op);

#endif
