#include "costmodel/mapper/outermost.h"

bool ts_outermost_matters(const ts_layout *layout) {
    const ts_problem *problem = layout->target->problem;
    if (problem->kind != TS_OP_CONTRACTION || layout->pins)
        return false;
    for (int o = 0; o < problem->lead_count; o++) {
        const ts_operand *operand = &problem->operands[o];
        if (!layout->must_keep[o] || operand->dims == problem->live)
            return false;
        TS_FOR_EACH(level, layout->may_keep[o])
            if (2 * (double)operand->elements * operand->element_bytes <= layout->batch.room[level])
                return false;
    }
    return true;
}

static int top_row(const ts_tree *tree, ts_choice top) {
    return tree->layout->batch.keep_rows[top.level][top.operand];
}

static ts_size_range trips_along(const ts_tree *tree, const ts_cursor *cursor, int dim) {
    const ts_batch *batch = &tree->layout->batch;
    int row = top_row(tree, cursor->top);
    int64_t share = tree->plan.shares[dim];
    double most = batch->rows[row + TS_ROW_MOST + dim][0];
    return (ts_size_range){most < (double)share ? ts_ceil_div(share, (int64_t)most) : 1,
                           ts_ceil_div(share, (int64_t)batch->rows[row + TS_ROW_LEAST + dim][0])};
}

int ts_outermost_vague_dim(const ts_tree *tree, const ts_cursor *cursor) {
    const ts_operand *operands = tree->layout->target->problem->operands;
    ts_dim_set in_all = operands[TS_OUTPUT].dims & operands[TS_INPUT].dims & operands[TS_WEIGHT].dims;
    int vaguest = -1;
    double widest = 1.05;
    TS_FOR_EACH(d, operands[cursor->top.operand].dims & ~in_all) {
        ts_size_range trips = trips_along(tree, cursor, d);
        if ((double)trips.most > widest * (double)trips.least) {
            widest = (double)trips.most / (double)trips.least;
            vaguest = d;
        }
    }
    return vaguest;
}

int ts_outermost_choices(const ts_tree *tree, const ts_cursor *cursor, ts_question question, ts_choice *out) {
    const ts_layout *layout = tree->layout;
    int count = 0;
    if (question.kind == TS_CHOOSE_TOP) {
        for (int o = 0; o < layout->target->problem->operand_count; o++)
            TS_FOR_EACH(level, layout->may_keep[o])
                for (int buffers = layout->most_buffers;
                     buffers > 0 && !(layout->must_keep[o] & ((1U << level) - 1)); buffers--)
                    out[count++] = (ts_choice){
                        .level = (int16_t)level, .operand = (int16_t)o, .buffers = (int16_t)buffers};
        return count;
    }
    /* Each range of chunks that is worth trying, stretched up to the next size that takes fewer trips. */
    int64_t share = tree->plan.shares[question.dim];
    ts_size_range trips = trips_along(tree, cursor, question.dim);
    ts_size_range ranges[TS_LANES];
    ts_chunk_sizes sizes = {.whole = share, .unit = 1, .grain = 1};
    count = ts_chunk_ranges(
        &sizes, (ts_size_range){ts_ceil_div(share, trips.most), ts_ceil_div(share, trips.least)}, ranges);
    for (int i = 0; i < count; i++) {
        int64_t fewest = ts_ceil_div(share, ranges[i].most);
        out[i] = (ts_choice){.range.most = fewest == 1 ? share : ts_ceil_div(share, fewest - 1) - 1};
        if (i > 0)
            out[i - 1].range.least = out[i].range.most + 1;
    }
    out[count - 1].range.least = ts_ceil_div(share, trips.most);
    return count;
}

int ts_outermost_writes(const ts_tree *tree, const ts_cursor *cursor, ts_question question, ts_choice choice,
                        ts_write *out) {
    const ts_layout *layout = tree->layout;
    int count = 0;
    if (question.kind == TS_CHOOSE_TOP) {
        TS_FOR_EACH(level, layout->may_keep[choice.operand] & ((2U << choice.level) - 1))
            out[count++] = (ts_write){layout->batch.keep_rows[level][choice.operand] + TS_ROW_MAYBE, 0};
        out[count++] = (ts_write){top_row(tree, choice) + TS_ROW_KEPT, 1};
        out[count++] = (ts_write){top_row(tree, choice) + TS_ROW_WAITS, choice.buffers == 1};
        out[count++] = (ts_write){top_row(tree, choice) + TS_ROW_BUFFERS, choice.buffers};
        return count;
    }
    out[count++] =
        (ts_write){top_row(tree, cursor->top) + TS_ROW_LEAST + question.dim, (double)choice.range.least};
    out[count++] = (ts_write){TS_ROW_ENGINE + TS_ROW_MOST + question.dim, (double)choice.range.most};
    for (int o = 0; o < layout->target->problem->operand_count; o++)
        TS_FOR_EACH(level, cursor->open[o])
            out[count++] = (ts_write){layout->batch.keep_rows[level][o] + TS_ROW_MOST + question.dim,
                                      (double)choice.range.most};
    return count;
}
