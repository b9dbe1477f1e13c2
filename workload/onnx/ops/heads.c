#include "workload/onnx/ops/heads.h"

#include <inttypes.h>

static const ts_shape swap_heads_and_positions = {TS_HEADS_RANK, {0, 2, 1, 3}};

ts_status ts_onnx_split_heads(ts_onnx_node *n, const char *attribute, int64_t heads, int *x) {
    ts_shape shape = ts_builder_shape(n->b, *x);
    if (shape.rank == TS_HEADS_RANK)
        return TS_OK;
    if (shape.rank != 3 || heads < 1 || shape.sizes[2] % heads != 0)
        return TS_FAIL(n->err, TS_EINPUT,
                       "cannot split '%s' %s into %" PRId64
                       " heads (attribute '%s'): need [batch, positions, "
                       "heads x features]",
                       n->b->tensors[*x].name, TS_SHAPE_TEXT(shape), heads, attribute);
    ts_shape split = {TS_HEADS_RANK, {shape.sizes[0], shape.sizes[1], heads, shape.sizes[2] / heads}};
    TS_TRY(ts_build_reshape(n->b, "reshape", *x, split, x));
    return ts_build_transpose(n->b, *x, swap_heads_and_positions, x);
}

ts_status ts_onnx_join_heads(ts_onnx_node *n, int *x) {
    TS_TRY(ts_build_transpose(n->b, *x, swap_heads_and_positions, x));
    ts_shape shape = ts_builder_shape(n->b, *x);
    shape = (ts_shape){3, {shape.sizes[0], shape.sizes[1], shape.sizes[2] * shape.sizes[3]}};
    return ts_build_reshape(n->b, "reshape", *x, shape, x);
}

ts_status ts_onnx_append(ts_onnx_node *n, int past, int *x) {
    return past == TS_NO_TENSOR ? TS_OK : ts_build_concat(n->b, (int[]){past, *x}, 2, TS_AXIS_POSITIONS, x);
}

void ts_onnx_set_output(ts_onnx_node *n, int index, int tensor) {
    if (index < n->output_count)
        n->outputs[index].tensor = tensor;
}

ts_status ts_onnx_narrow(ts_onnx_node *n, int axis, int64_t start, int64_t count, int *x) {
    ts_shape shape = ts_builder_shape(n->b, *x);
    if (axis >= shape.rank || start < 0 || count < 0 || count > shape.sizes[axis] - start)
        return TS_FAIL(n->err, TS_EINPUT,
                       "'%s' %s lacks %" PRId64 " positions from %" PRId64 " on in axis %d",
                       n->b->tensors[*x].name, TS_SHAPE_TEXT(shape), count, start, axis);
    if (count == shape.sizes[axis])
        return TS_OK;
    ts_range ranges[TS_MAX_RANK];
    for (int a = 0; a < shape.rank; a++)
        ranges[a] = a == axis ? (ts_range){start, count, 1} : (ts_range){0, shape.sizes[a], 1};
    return ts_build_slice(n->b, *x, ranges, x);
}

ts_status ts_onnx_pick_angles(ts_onnx_node *n, int ids, int64_t count, int tables[2]) {
    bool is_picked = ids != TS_NO_TENSOR && n->b->tensors[ids].rank == 2;
    for (int *table = tables; table < tables + 2; table++) {
        if (*table == TS_NO_TENSOR || n->b->tensors[*table].rank != 2)
            return TS_FAIL(n->err, TS_EINPUT, "it needs cos_cache and sin_cache, each [positions, pairs]");
        ts_shape shape = {TS_HEADS_RANK,
                          {is_picked ? ts_onnx_size(n, ids, 0) : 1, 1, count, ts_onnx_size(n, *table, 1)}};
        TS_TRY(is_picked ? ts_build_gather(n->b, *table, ids, 0, table)
                         : ts_onnx_narrow(n, 0, 0, count, table));
        TS_TRY(ts_build_reshape(n->b, "reshape", *table, shape, table));
    }
    return TS_OK;
}
