/* Reductions, softmax and norms. */
#include "workload/onnx/node.h"

static ts_status reduce(ts_onnx_node *n) {
    int rank = ts_onnx_input_shape(n, 0).rank;
    ts_onnx_list axes;
    uint32_t mask = 0;
    TS_TRY(ts_onnx_integers(n, "axes", 1, &axes));
    TS_TRY(ts_shape_axes(rank, axes.items, axes.count, &mask, n->err));
    if (!ts_onnx_int(n, "noop_with_empty_axes", 0) && axes.count == 0)
        mask = ts_axis_range(0, rank);
    const char *type = ts_arena_printf(&n->b->arena, "reduce_%s", n->op->function);
    if (!type)
        return TS_NO_MEMORY(n->err);
    return ts_build_reduce(n->b, type, n->op->function, ts_onnx_input(n, 0), mask,
                           ts_onnx_int(n, "keepdims", 1) != 0, ts_onnx_result(n));
}

static ts_status softmax(ts_onnx_node *n) {
    bool is_flattening = n->opset < 13; /* then it runs over every axis from `axis` on */
    int rank = ts_onnx_input_shape(n, 0).rank;
    int axis = 0;
    TS_TRY(ts_shape_axis(rank, ts_onnx_int(n, "axis", is_flattening ? 1 : -1), &axis, n->err));
    return ts_build_normalise(n->b, n->op->function, ts_onnx_input(n, 0),
                              ts_axis_range(axis, is_flattening ? rank : axis + 1), TS_NO_TENSOR,
                              TS_NO_TENSOR, ts_onnx_result(n));
}

static ts_status layer_norm(ts_onnx_node *n) {
    int rank = ts_onnx_input_shape(n, 0).rank;
    int axis = 0;
    TS_TRY(ts_shape_axis(rank, ts_onnx_int(n, "axis", -1), &axis, n->err));
    return ts_build_normalise(n->b, n->op->function, ts_onnx_input(n, 0), ts_axis_range(axis, rank),
                              ts_onnx_parameter(n, 1), ts_onnx_parameter(n, 2), ts_onnx_result(n));
}

static ts_status batch_norm(ts_onnx_node *n) {
    TS_TRY(ts_onnx_only(n, "training_mode", 0));
    TS_TRY(ts_onnx_only(n, "spatial", 1));
    TS_TRY(ts_onnx_only(n, "is_test", 1));
    if (n->output_count > 1)
        return TS_FAIL(n->err, TS_EINPUT, "it has the outputs of training; export the model for inference");
    return ts_build_batch_norm(n->b, ts_onnx_input(n, 0), ts_onnx_parameter(n, 1), ts_onnx_parameter(n, 2),
                               ts_onnx_parameter(n, 3), ts_onnx_parameter(n, 4), ts_onnx_result(n));
}

static ts_status instance_norm(ts_onnx_node *n) {
    return ts_build_instance_norm(n->b, ts_onnx_input(n, 0), ts_onnx_parameter(n, 1), ts_onnx_parameter(n, 2),
                                  ts_onnx_result(n));
}

const ts_onnx_op ts_onnx_reduction_ops[] = {
    {"ReduceSum", reduce, 1, 2, "sum", NULL},
    {"ReduceMean", reduce, 1, 2, "mean", NULL},
    {"ReduceMax", reduce, 1, 2, "max", NULL},
    {"ReduceMin", reduce, 1, 2, "min", NULL},
    {"ReduceProd", reduce, 1, 2, "prod", NULL},
    {"ReduceL1", reduce, 1, 2, "l1", NULL},
    {"ReduceL2", reduce, 1, 2, "l2", NULL},
    {"ReduceSumSquare", reduce, 1, 2, "sum_square", NULL},
    {"ReduceLogSumExp", reduce, 1, 2, "log_sum_exp", NULL},
    {"Softmax", softmax, 1, 1, "softmax", NULL},
    {"LogSoftmax", softmax, 1, 1, "log_softmax", NULL},
    {"LayerNormalization", layer_norm, 2, 3, "layer_norm", "epsilon stash_type"},
    {"RMSNormalization", layer_norm, 2, 2, "rms_norm", "epsilon stash_type"},
    {"BatchNormalization", batch_norm, 5, 5, NULL, "epsilon momentum"},
    {"InstanceNormalization", instance_norm, 3, 3, NULL, "epsilon"},
    {0},
};
