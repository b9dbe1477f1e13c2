/* Ops whose results are known once shapes are. */
#include "base/checked.h"
#include "workload/onnx/node.h"

#include <math.h>

static ts_status add_constant(ts_onnx_node *n, ts_shape shape, ts_element element,
                              const ts_onnx_number *numbers) {
    return ts_onnx_constant(n->b, n->proto->output[0], shape, element, numbers, &n->outputs[0]);
}

static ts_status add_integers(ts_onnx_node *n, int rank, const int64_t *values, size_t count) {
    bool is_known = count <= TS_ONNX_MAX_KNOWN;
    ts_onnx_number *numbers = TS_NEW(&n->b->arena, ts_onnx_number, is_known ? count : 0);
    if (!numbers)
        return TS_NO_MEMORY(n->err);
    for (size_t i = 0; is_known && i < count; i++)
        numbers[i] = ts_onnx_integer(values[i]);
    return add_constant(n, (ts_shape){rank, {rank ? (int64_t)count : 0}}, TS_INT64,
                        is_known ? numbers : NULL);
}

static ts_status add_floats(ts_onnx_node *n, int rank, const float *values, size_t count) {
    enum { FLOAT_DATA_TYPE = 1 };
    Onnx__Tensor tensor = {.n_dims = (size_t)rank,
                           .dims = &(int64_t){(int64_t)count},
                           .data_type = FLOAT_DATA_TYPE,
                           .n_float_data = count,
                           .float_data = (float *)values};
    return ts_onnx_read_tensor(n->b, &tensor, n->proto->output[0], &n->outputs[0]);
}

static ts_status constant(ts_onnx_node *n) {
    const Onnx__Attribute *value = ts_onnx_attribute(n, "value", TS_ONNX_TENSOR);
    if (value)
        return ts_onnx_read_tensor(n->b, value->t, n->proto->output[0], &n->outputs[0]);
    value = ts_onnx_attribute(n, "value_int", TS_ONNX_INT);
    if (value)
        return add_integers(n, 0, &value->i, 1);
    value = ts_onnx_attribute(n, "value_ints", TS_ONNX_INTS);
    if (value)
        return add_integers(n, 1, value->ints, value->n_ints);
    value = ts_onnx_attribute(n, "value_float", TS_ONNX_FLOAT);
    if (value)
        return add_floats(n, 0, &value->f, 1);
    value = ts_onnx_attribute(n, "value_floats", TS_ONNX_FLOATS);
    if (value)
        return add_floats(n, 1, value->floats, value->n_floats);
    return TS_FAIL(n->err, TS_EINPUT, "it has no dense, numeric value");
}

static bool compute_fill(const ts_onnx_node *n, const int64_t *position, const void *fill,
                         ts_onnx_number *out) {
    (void)n;
    (void)position;
    *out = *(const ts_onnx_number *)fill;
    return true;
}

static ts_status constant_of_shape(ts_onnx_node *n) {
    static const ts_onnx_number zero;
    ts_onnx_value fill = {.element = TS_FP32, .numbers = &zero};
    const Onnx__Attribute *value = ts_onnx_attribute(n, "value", TS_ONNX_TENSOR);
    if (value) {
        TS_TRY(ts_onnx_read_tensor(n->b, value->t, "value", &fill));
        if (n->b->tensors[fill.tensor].elements != 1)
            return TS_FAIL(n->err, TS_EINPUT, "attribute 'value' must have one element");
    }
    ts_onnx_list sizes;
    ts_shape shape;
    TS_TRY(ts_onnx_integers(n, "shape", 0, &sizes));
    TS_TRY(ts_onnx_list_shape(n, sizes, &shape));
    TS_TRY(add_constant(n, shape, fill.element, NULL));
    return fill.numbers ? ts_onnx_fold(n, compute_fill, fill.numbers) : TS_OK;
}

static ts_status shape_of(ts_onnx_node *n) {
    ts_shape shape = ts_onnx_input_shape(n, 0);
    ts_range axes =
        ts_range_clamp(shape.rank, ts_onnx_int(n, "start", 0), ts_onnx_int(n, "end", shape.rank), 1);
    return add_integers(n, 1, shape.sizes + axes.start, (size_t)axes.count);
}

static ts_status size_of(ts_onnx_node *n) {
    return add_integers(n, 0, &n->b->tensors[ts_onnx_input(n, 0)].elements, 1);
}

static ts_status has_element(ts_onnx_node *n) {
    static const ts_onnx_number answers[] = {{0, 0}, {1, 1}};
    return add_constant(n, (ts_shape){0}, TS_BOOL, &answers[ts_onnx_input(n, 0) != TS_NO_TENSOR]);
}

enum { START, LIMIT, DELTA };

static bool compute_range(const ts_onnx_node *n, const int64_t *position, const void *context,
                          ts_onnx_number *out) {
    const ts_onnx_number *bounds = context;
    double real = bounds[START].real + (double)position[0] * bounds[DELTA].real;
    if (ts_elements[n->outputs[0].element].is_float)
        *out = (ts_onnx_number){.real = n->outputs[0].element == TS_FP32 ? (float)real : real};
    else
        *out = ts_onnx_integer(bounds[START].integer + position[0] * bounds[DELTA].integer);
    return true;
}

/* False if the step is 0 or the count overflows. */
static bool count_range(const ts_onnx_number *bounds, bool is_float, int64_t *count) {
    if (is_float) {
        double steps = ceil((bounds[LIMIT].real - bounds[START].real) / bounds[DELTA].real);
        *count = steps > 0 && steps < 0x1p62 ? (int64_t)steps : 0;
        return fabs(steps) < 0x1p62;
    }
    int64_t delta = bounds[DELTA].integer;
    int64_t distance = 0;
    if (delta == 0 || delta == INT64_MIN ||
        __builtin_sub_overflow(bounds[delta > 0 ? LIMIT : START].integer,
                               bounds[delta > 0 ? START : LIMIT].integer, &distance))
        return false;
    *count = ts_ceil_div(ts_max(distance, 0), delta > 0 ? delta : -delta);
    return true;
}

static ts_status range(ts_onnx_node *n) {
    ts_onnx_number bounds[DELTA + 1];
    for (int i = START; i <= DELTA; i++)
        TS_TRY(ts_onnx_scalar(n, i, &bounds[i]));
    ts_shape shape = {.rank = 1};
    if (!count_range(bounds, ts_elements[n->inputs[START].element].is_float, &shape.sizes[0]))
        return TS_FAIL(n->err, TS_EINPUT, "cannot count from %g to %g in steps of %g", bounds[START].real,
                       bounds[LIMIT].real, bounds[DELTA].real);
    TS_TRY(add_constant(n, shape, n->inputs[START].element, NULL));
    return ts_onnx_fold(n, compute_range, bounds);
}

/* `found` holds the offsets of the elements that are not zero. */
static bool compute_coordinate(const ts_onnx_node *n, const int64_t *position, const void *found,
                               ts_onnx_number *out) {
    ts_shape input = ts_onnx_input_shape(n, 0);
    int64_t offset = ((const int *)found)[position[1]];
    for (int a = input.rank - 1; a > position[0]; a--)
        offset /= input.sizes[a];
    *out = ts_onnx_integer(offset % input.sizes[position[0]]);
    return true;
}

/* Of a constant only. PyTorch writes some ranges, and indexing by a fixed mask, in this way. */
static ts_status non_zero(ts_onnx_node *n) {
    const ts_onnx_number *numbers = NULL;
    int count = 0;
    TS_TRY(ts_onnx_numbers(n, 0, &numbers, &count));
    ts_shape shape = {2, {ts_onnx_input_shape(n, 0).rank, 0}};
    if (shape.sizes[0] == 0)
        return TS_FAIL(n->err, TS_EUNSUPPORTED, "runtimes disagree on its shape for a scalar");
    if (count > n->folding->work_left)
        return TS_FAIL(n->err, TS_EUNSUPPORTED, "the file has too many constants to follow");
    n->folding->work_left -= count;
    int *found = TS_NEW(n->folding->arena, int, count);
    if (!found)
        return TS_NO_MEMORY(n->err);
    for (int i = 0; i < count; i++)
        if (numbers[i].real != 0)
            found[shape.sizes[1]++] = i;
    TS_TRY(add_constant(n, shape, TS_INT64, NULL));
    return ts_onnx_fold(n, compute_coordinate, found);
}

const ts_onnx_op ts_onnx_constant_ops[] = {
    {"Range", range, 3, 3, NULL, "stash_type"},
    {"Constant", constant, 0, 0, NULL, NULL},
    {"ConstantOfShape", constant_of_shape, 1, 1, NULL, NULL},
    {"Shape", shape_of, 1, 1, NULL, NULL},
    {"NonZero", non_zero, 1, 1, NULL, NULL},
    {"Size", size_of, 1, 1, NULL, NULL},
    {"OptionalHasElement", has_element, 0, 1, NULL, NULL},
    {0},
};
