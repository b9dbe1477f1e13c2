#include "base/checked.h"
#include "workload/ops/drafts.h"
#include "workload/ops/ops.h"

#include <inttypes.h>

const char *const ts_interpolation_names[TS_INTERPOLATION_COUNT + 1] = {"nearest", "linear", "cubic", NULL};
const int ts_interpolation_taps[TS_INTERPOLATION_COUNT] = {[TS_NEAREST] = 1, [TS_LINEAR] = 2, [TS_CUBIC] = 4};

ts_status ts_build_reshape(ts_builder *b, const char *type, int x, ts_shape shape, int *out) {
    int64_t elements = b->tensors[x].elements;
    int64_t known = 1;
    int free_axis = -1;
    bool fits = true;
    for (int a = 0; a < shape.rank; a++) {
        if (shape.sizes[a] == -1 && free_axis < 0)
            free_axis = a;
        else
            fits = fits && shape.sizes[a] >= 0 && ts_mul(known, shape.sizes[a], &known);
    }
    if (!fits || (free_axis < 0 ? known != elements : known == 0 || elements % known != 0))
        return TS_FAIL(b->err, TS_EINPUT, "cannot reshape %s to %s", TS_SHAPE_TEXT(ts_builder_shape(b, x)),
                       TS_SHAPE_TEXT(shape));
    if (free_axis >= 0)
        shape.sizes[free_axis] = elements / known;
    return ts_builder_view(b, type, &x, 1, shape, out);
}

ts_status ts_build_flatten(ts_builder *b, int x, int64_t axis, int *out) {
    ts_shape input = ts_builder_shape(b, x);
    ts_shape shape = {.rank = 2};
    int cut = input.rank;
    if (axis != input.rank)
        TS_TRY(ts_shape_axis(input.rank, axis, &cut, b->err));
    ts_shape_product(&input, 0, cut, &shape.sizes[0]);
    ts_shape_product(&input, cut, input.rank, &shape.sizes[1]);
    return ts_builder_view(b, "flatten", &x, 1, shape, out);
}

ts_status ts_build_transpose(ts_builder *b, int x, ts_shape order, int *out) {
    ts_shape input = ts_builder_shape(b, x);
    ts_shape shape = {.rank = input.rank};
    int dim_of_axis[TS_MAX_RANK] = {0};
    uint32_t seen = 0;
    int last_long_axis = -1;
    bool moves_data = false;
    for (int a = 0; a < order.rank; a++) {
        int axis = 0;
        TS_TRY(ts_shape_axis(input.rank, order.sizes[a], &axis, b->err));
        seen |= 1U << axis;
        dim_of_axis[axis] = a;
        shape.sizes[a] = input.sizes[axis];
        if (input.sizes[axis] != 1) {
            moves_data |= axis < last_long_axis;
            last_long_axis = axis;
        }
    }
    if (order.rank != input.rank || seen != ts_axis_range(0, input.rank))
        return TS_FAIL(b->err, TS_EINPUT, "the order %s must name each axis of %s once", TS_SHAPE_TEXT(order),
                       TS_SHAPE_TEXT(input));
    if (!moves_data)
        return ts_builder_view(b, "transpose", &x, 1, shape, out);
    ts_draft draft = ts_draft_copy("transpose", shape);
    draft.op.formula = &ts_copy_formula;
    ts_access *access = ts_draft_input(&draft, x);
    for (int axis = 0; axis < input.rank; axis++)
        ts_draft_axis(&draft, access, dim_of_axis[axis]);
    return ts_builder_op(b, &draft, shape, out);
}

ts_status ts_build_concat(ts_builder *b, const int *inputs, int count, int64_t axis, int *out) {
    if (count < 1)
        return TS_FAIL(b->err, TS_EINPUT, "it has no operands");
    ts_shape shape = ts_builder_shape(b, inputs[0]);
    int along = 0;
    TS_TRY(ts_shape_axis(shape.rank, axis, &along, b->err));
    for (int i = 1; i < count; i++) {
        ts_shape part = ts_builder_shape(b, inputs[i]);
        bool fits = part.rank == shape.rank;
        for (int a = 0; fits && a < shape.rank; a++)
            fits = a == along || part.sizes[a] == shape.sizes[a];
        if (!fits)
            return TS_FAIL(b->err, TS_EINPUT, "cannot join %s and %s along axis %d",
                           TS_SHAPE_TEXT(ts_builder_shape(b, inputs[0])), TS_SHAPE_TEXT(part), along);
        ts_element first = b->tensors[inputs[0]].format.element;
        ts_element other = b->tensors[inputs[i]].format.element;
        if (other != first) /* a view would convert for free */
            return TS_FAIL(b->err, TS_EINPUT, "cannot join %s and %s; cast one of them",
                           ts_elements[first].name, ts_elements[other].name);
        if (!ts_add(shape.sizes[along], part.sizes[along], &shape.sizes[along]))
            return TS_FAIL(b->err, TS_ERANGE, "the size of axis %d overflows 64 bits", along);
    }
    return ts_builder_view(b, "concat", inputs, count, shape, out);
}

static int64_t clamp_index(int64_t index, int64_t size, int64_t least, int64_t most) {
    return ts_min(ts_max(index < 0 ? index + size : index, least), most);
}

ts_range ts_range_clamp(int64_t size, int64_t start, int64_t end, int64_t step) {
    bool is_forward = step > 0;
    start = clamp_index(start, size, 0, is_forward ? size : size - 1);
    end = clamp_index(end, size, is_forward ? 0 : -1, is_forward ? size : size - 1);
    int64_t distance = ts_max(is_forward ? end - start : start - end, 0);
    int64_t count = ts_ceil_div(distance, is_forward ? step : -ts_max(step, -INT64_MAX));
    return (ts_range){.start = start, .count = count, .step = count > 1 ? step : 1};
}

ts_status ts_build_slice(ts_builder *b, int x, const ts_range *ranges, int *out) {
    ts_shape input = ts_builder_shape(b, x);
    ts_shape shape = {.rank = input.rank};
    bool moves_data = false;
    for (int a = 0; a < input.rank; a++) {
        shape.sizes[a] = ranges[a].count;
        moves_data |= ranges[a].step != 1;
    }
    if (!moves_data)
        return ts_builder_view(b, "slice", &x, 1, shape, out);
    ts_draft draft = ts_draft_copy("slice", shape);
    ts_access *access = ts_draft_input(&draft, x);
    for (int a = 0; a < input.rank; a++) {
        ts_range range = ranges[a]; /* a reversed range touches what the forward one does */
        ts_axis *axis = ts_draft_axis(&draft, access, a);
        axis->stride = range.step > 0 ? range.step : -range.step;
        axis->offset = range.step > 0 ? range.start : range.start + range.step * (range.count - 1);
        axis->size = input.sizes[a];
    }
    return ts_builder_op(b, &draft, shape, out);
}

ts_status ts_build_split(ts_builder *b, int x, int64_t axis, const int64_t *sizes, int count, int *outs) {
    ts_shape shape = ts_builder_shape(b, x);
    int along = 0;
    TS_TRY(ts_shape_axis(shape.rank, axis, &along, b->err));
    int64_t total = 0;
    bool fits = true;
    for (int i = 0; i < count; i++)
        fits = fits && sizes[i] >= 0 && ts_add(total, sizes[i], &total);
    if (!fits || total != shape.sizes[along])
        return TS_FAIL(b->err, TS_EINPUT, "the %d parts do not add up to axis %d of %s", count, along,
                       TS_SHAPE_TEXT(shape));
    for (int i = 0; i < count; i++) {
        shape.sizes[along] = sizes[i];
        TS_TRY(ts_builder_view(b, "split", &x, 1, shape, &outs[i]));
    }
    return TS_OK;
}

ts_status ts_build_pad(ts_builder *b, int x, const int64_t *begin, const int64_t *end, int *out) {
    ts_shape input = ts_builder_shape(b, x);
    ts_shape shape = input;
    bool grows = false;
    for (int a = 0; a < input.rank; a++) {
        int64_t *size = &shape.sizes[a];
        if (begin[a] < -*size || end[a] < -*size || !ts_add(*size, begin[a], size) ||
            !ts_add(*size, end[a], size) || *size < 0)
            return TS_FAIL(b->err, TS_EINPUT, "cannot pad axis %d of %s by %" PRId64 " and %" PRId64, a,
                           TS_SHAPE_TEXT(input), begin[a], end[a]);
        grows |= begin[a] > 0 || end[a] > 0;
    }
    if (!grows)
        return ts_builder_view(b, "pad", &x, 1, shape, out);
    ts_draft draft = ts_draft_copy("pad", shape);
    ts_access *access = ts_draft_input(&draft, x);
    for (int a = 0; a < input.rank; a++) {
        ts_axis *axis = ts_draft_axis(&draft, access, a);
        axis->offset = -begin[a];
        axis->size = input.sizes[a];
    }
    return ts_builder_op(b, &draft, shape, out);
}

ts_status ts_build_expand(ts_builder *b, int x, ts_shape shape, int *out) {
    ts_shape input = ts_builder_shape(b, x);
    ts_shape result;
    int64_t elements = 0;
    bool fits = ts_shape_broadcast(input, shape, &result);
    for (int a = 0; a < result.rank; a++)
        fits = fits && result.sizes[a] >= 0;
    if (!fits)
        return TS_FAIL(b->err, TS_EINPUT, "cannot expand %s to %s", TS_SHAPE_TEXT(input),
                       TS_SHAPE_TEXT(shape));
    if (ts_shape_product(&result, 0, result.rank, &elements) && elements == b->tensors[x].elements)
        return ts_builder_view(b, "expand", &x, 1, result, out);
    ts_draft draft = ts_draft_copy("expand", result);
    draft.op.formula = &ts_copy_formula;
    TS_TRY(ts_draft_operand(b, &draft, x, result.rank - input.rank));
    return ts_builder_op(b, &draft, result, out);
}

/* An axis that grows by a whole factor splits into (source, copy), and the input lacks the copy; the
 * neighbours that interpolation reads at a tile's edge are left out. An axis that shrinks is read at a whole
 * stride: rounded down for nearest, so that each output has its own source, and up for a window of taps. */
static void add_resized_axis(ts_draft *draft, int a, int64_t from, int64_t to, int taps) {
    int dim = ts_draft_dim(draft, "d", a, ts_min(from, to));
    ts_draft_axis(draft, &draft->op.output, dim);
    ts_axis *axis = ts_draft_axis(draft, &draft->inputs[0], dim);
    axis->size = from;
    if (to > from) {
        ts_draft_axis(draft, &draft->op.output, ts_draft_dim(draft, "u", a, to / from));
        draft->op.steps *= taps;
    } else if (to < from && taps == 1) {
        axis->stride = from / to;
    } else if (to < from) {
        axis->stride = ts_ceil_div(from, to);
        axis->window = ts_draft_dim(draft, "r", a, taps);
        draft->op.kind = TS_OP_REDUCTION;
    }
}

static int64_t taps_along(ts_resize_options options, int64_t from, int64_t to) {
    int64_t taps = ts_interpolation_taps[options.mode];
    if (options.antialias && taps > 1 && to < from && ts_mul(taps, from, &taps))
        return ts_ceil_div(taps, to);
    return ts_interpolation_taps[options.mode];
}

ts_status ts_build_resize(ts_builder *b, int x, ts_shape shape, ts_resize_options options, int *out) {
    ts_shape input = ts_builder_shape(b, x);
    bool fits = shape.rank == input.rank;
    bool is_affine = !options.is_cropped;
    int64_t steps = 1;
    for (int a = 0; fits && a < input.rank; a++) {
        fits = shape.sizes[a] >= 1 && input.sizes[a] >= 1;
        is_affine &= fits && (shape.sizes[a] < input.sizes[a] || shape.sizes[a] % input.sizes[a] == 0);
        if (fits && shape.sizes[a] != input.sizes[a])
            fits = ts_mul(steps, taps_along(options, input.sizes[a], shape.sizes[a]), &steps) &&
                   steps <= INT32_MAX;
    }
    if (!fits)
        return TS_FAIL(b->err, TS_EINPUT, "cannot resize %s to %s", TS_SHAPE_TEXT(input),
                       TS_SHAPE_TEXT(shape));
    ts_draft draft = {.op = {.type = "resize", .kind = TS_OP_MAP, .steps = 1},
                      .keeps_format = options.mode == TS_NEAREST};
    if (is_affine) {
        ts_draft_input(&draft, x);
        for (int a = 0; a < input.rank; a++)
            add_resized_axis(&draft, a, input.sizes[a], shape.sizes[a],
                             (int)taps_along(options, input.sizes[a], shape.sizes[a]));
    } else {
        draft.op.steps = (int)steps;
        ts_draft_pointwise(&draft, shape);
        ts_draft_picked_input(&draft, x);
    }
    return ts_builder_op(b, &draft, shape, out);
}
