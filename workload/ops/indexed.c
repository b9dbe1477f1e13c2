#include "workload/ops/indexed.h"

#include "workload/ops/drafts.h"
#include "workload/ops/ops.h"

#include <inttypes.h>

static ts_status check_indices(ts_builder *b, int indices) {
    const ts_element_info *type = &ts_elements[b->tensors[indices].format.element];
    if (type->is_float)
        return TS_FAIL(b->err, TS_EINPUT, "the indices are %s, need an integer format", type->name);
    return TS_OK;
}

static ts_status append_axes(ts_builder *b, ts_shape *shape, ts_shape from, int first, int end) {
    if (shape->rank + end - first > TS_MAX_RANK)
        return TS_FAIL(b->err, TS_ERANGE, "a tensor may have at most %d axes", TS_MAX_RANK);
    for (int a = first; a < end; a++)
        shape->sizes[shape->rank++] = from.sizes[a];
    return TS_OK;
}

ts_status ts_select_elements(ts_builder *b, int table, int indices, int64_t axis, ts_selection *out) {
    ts_shape source = ts_builder_shape(b, table);
    int along = 0;
    *out = (ts_selection){.indices = indices, .shape = ts_builder_shape(b, indices)};
    TS_TRY(ts_shape_axis(source.rank, axis, &along, b->err));
    bool fits = out->shape.rank == source.rank;
    for (int a = 0; fits && a < source.rank; a++)
        fits = a == along || out->shape.sizes[a] <= source.sizes[a];
    if (!fits)
        return TS_FAIL(b->err, TS_EINPUT, "the indices %s do not fit the data %s", TS_SHAPE_TEXT(out->shape),
                       TS_SHAPE_TEXT(source));
    return check_indices(b, indices);
}

ts_status ts_select_positions(ts_builder *b, int table, int indices, int64_t batch_axes, ts_selection *out) {
    ts_shape source = ts_builder_shape(b, table);
    ts_shape picks = ts_builder_shape(b, indices);
    int last = picks.rank - 1;
    bool fits = batch_axes >= 0 && batch_axes <= last && picks.sizes[last] >= 1 &&
                picks.sizes[last] <= source.rank - batch_axes;
    for (int a = 0; fits && a < batch_axes; a++)
        fits = picks.sizes[a] == source.sizes[a];
    if (!fits)
        return TS_FAIL(b->err, TS_EINPUT, "the indices %s do not fit the data %s with %" PRId64 " batch axes",
                       TS_SHAPE_TEXT(picks), TS_SHAPE_TEXT(source), batch_axes);
    TS_TRY(check_indices(b, indices));
    *out = (ts_selection){.shape = picks};
    out->shape.rank = last;
    if (picks.sizes[last] == 1) {
        TS_TRY(ts_build_reshape(b, "reshape", indices, out->shape, &out->indices));
    } else {
        ts_draft draft = ts_draft_map("address", 1, out->shape);
        draft.op.kind = TS_OP_REDUCTION;
        ts_draft_dim(&draft, "d", last, picks.sizes[last]);
        TS_TRY(ts_draft_operand(b, &draft, indices, 0));
        TS_TRY(ts_builder_typed_op(b, &draft, out->shape, b->tensors[indices].format.element, &out->indices));
    }
    return append_axes(b, &out->shape, source, (int)(batch_axes + picks.sizes[last]), source.rank);
}

static ts_status add_indices(ts_builder *b, ts_draft *draft, const ts_selection *selection) {
    if (selection->indices == TS_NO_TENSOR)
        return TS_OK;
    return ts_draft_operand(b, draft, selection->indices, selection->first_axis);
}

ts_status ts_build_pick(ts_builder *b, const char *type, int table, const ts_selection *selection, int *out) {
    ts_draft draft = ts_draft_copy(type, selection->shape);
    ts_draft_picked_input(&draft, table);
    TS_TRY(add_indices(b, &draft, selection));
    return ts_builder_op(b, &draft, selection->shape, out);
}

ts_status ts_build_gather(ts_builder *b, int table, int indices, int64_t axis, int *out) {
    ts_shape source = ts_builder_shape(b, table);
    ts_shape picks = ts_builder_shape(b, indices);
    ts_selection selection = {.indices = indices};
    TS_TRY(ts_shape_axis(source.rank, axis, &selection.first_axis, b->err));
    TS_TRY(check_indices(b, indices));
    TS_TRY(append_axes(b, &selection.shape, source, 0, selection.first_axis));
    TS_TRY(append_axes(b, &selection.shape, picks, 0, picks.rank));
    TS_TRY(append_axes(b, &selection.shape, source, selection.first_axis + 1, source.rank));
    return ts_build_pick(b, "gather", table, &selection, out);
}

/* A tensor has one producer, so the scatter makes the new elements alone, and a view joins them to the rest.
 */
ts_status ts_build_scatter(ts_builder *b, int table, const ts_selection *selection, int updates,
                           ts_scatter_options options, int *out) {
    ts_shape shape = ts_builder_shape(b, table);
    TS_TRY(ts_check_shape(b, "the updates", updates, selection->shape));
    if (b->tensors[updates].elements == 0)
        return ts_builder_view(b, "identity", &table, 1, shape, out);
    bool are_updates_fixed = b->tensors[updates].role == TS_ROLE_WEIGHT;
    int trigger = are_updates_fixed && selection->indices != TS_NO_TENSOR ? selection->indices : updates;
    if (!options.is_in_place || b->tensors[table].role == TS_ROLE_WEIGHT)
        TS_TRY(ts_build_fresh(b, "copy", table, trigger, shape, &table));
    if (options.function) {
        int old = TS_NO_TENSOR;
        TS_TRY(ts_build_pick(b, "gather", table, selection, &old));
        TS_TRY(ts_build_elementwise(b, options.function, (int[]){old, updates}, 2, &updates));
    }
    ts_draft draft = ts_draft_map("scatter", 1, selection->shape);
    draft.op.kind = TS_OP_SCATTER;
    draft.op.output.indirect = true;
    TS_TRY(ts_draft_operand(b, &draft, updates, 0));
    TS_TRY(add_indices(b, &draft, selection));
    /* It must follow the table's producer, and run even if its updates and indices are constants. */
    ts_draft_fixed_axis(&draft, ts_draft_input(&draft, table), 0, b->tensors[table].elements);
    int written = TS_NO_TENSOR;
    TS_TRY(ts_builder_typed_op(b, &draft, selection->shape, b->tensors[table].format.element, &written));
    return ts_builder_view(b, "updated", (int[]){table, written}, 2, shape, out);
}
