#include "costmodel/mapper/tree.h"

#include "base/checked.h"
#include "costmodel/mapper/chunks.h"

static const double NO_LIMIT = 0x1p60;
static const ts_level_pins NO_PINS;

static const ts_level_pins *pins_at(const ts_tree *tree, int level) {
    return tree->pins ? &tree->pins->levels[level] : &NO_PINS;
}

static void fill_row(ts_batch *batch, int row, double value) {
    for (int lane = 0; lane < TS_LANES; lane++)
        batch->rows[row][lane] = value;
}

static int open_keep(ts_tree *tree, int row, bool kept, bool maybe) {
    fill_row(&tree->batch, row + TS_ROW_KEPT, kept);
    fill_row(&tree->batch, row + TS_ROW_MAYBE, maybe);
    fill_row(&tree->batch, row + TS_ROW_WAITS, 0);
    fill_row(&tree->batch, row + TS_ROW_BUFFERS, 1);
    TS_FOR_EACH(d, tree->target->problem->live) {
        fill_row(&tree->batch, row + TS_ROW_LEAST + d, 1);
        fill_row(&tree->batch, row + TS_ROW_MOST + d, NO_LIMIT);
    }
    return row + TS_KEEP_ROWS;
}

static int plant_memory(ts_tree *tree, int level, int row) {
    const ts_target *target = tree->target;
    const ts_level_pins *pins = pins_at(tree, level);
    tree->batch.room[level] =
        (double)(target->chip->levels[level].memory.size_bytes - target->placement->reserved[level]);
    for (int o = 0; o < target->problem->operand_count; o++) {
        const ts_path *path = &target->paths[o];
        if (ts_path_find(path, level) < 0)
            continue;
        tree->batch.keep_rows[level][o] =
            path->carrier == o ? row : tree->batch.keep_rows[level][path->carrier];
        if (path->carrier != o)
            continue;
        bool must = level == path->feed || ts_has(pins->keeps, o);
        bool may = must || !ts_has(pins->bypasses, o);
        tree->must_keep[level] |= (unsigned)must << o;
        tree->may_keep[level] |= (unsigned)may << o;
        row = open_keep(tree, row, must, may && !must);
    }
    return row;
}

static int64_t copies_of(const ts_tree *tree, int fanout) {
    const ts_fanout *spec = &tree->target->chip->levels[tree->fanout_levels[fanout]].fanout;
    return (int64_t)spec->columns * spec->rows;
}

static int plant_fanout(ts_tree *tree, int level, int row) {
    int f = tree->batch.fanout_count++;
    tree->fanout_levels[f] = level;
    tree->batch.fanout_rows[f] = row;
    tree->batch.room[level] = 0;
    fill_row(&tree->batch, row + TS_ROW_SPARE, tree->dim_count ? (double)copies_of(tree, f) : 1);
    TS_FOR_EACH(d, tree->target->problem->live)
    fill_row(&tree->batch, row + TS_ROW_WAYS + d, 1);
    return row + TS_FANOUT_ROWS;
}

/* Splits of a reduction rarely pay, so they go first and are soon pruned. Long dimensions go last, where they
 * can take up whatever copies are left. */
static void order_dims(ts_tree *tree) {
    const ts_problem *problem = tree->target->problem;
    ts_dim_set kept = problem->operands[TS_OUTPUT].dims;
    tree->dim_count = 0;
    for (int pass = 0; pass < 2; pass++) {
        int first = tree->dim_count;
        TS_FOR_EACH(d, pass ? kept : problem->live & ~kept) {
            int at = tree->dim_count++;
            for (; at > first && problem->dims[tree->dims[at - 1]].extent > problem->dims[d].extent; at--)
                tree->dims[at] = tree->dims[at - 1];
            tree->dims[at] = d;
        }
    }
}

ts_cursor ts_tree_plant(ts_tree *tree, const ts_target *target, const ts_pins *pins) {
    ts_batch *batch = &tree->batch;
    tree->target = target;
    tree->pins = pins;
    order_dims(tree);
    for (int f = 0; f < target->work.fold_count; f++)
        TS_FOR_EACH(d, target->work.folds[f].dims)
    tree->grain[d] = ts_has(target->work.folds[f].folded, d) ? target->work.folds[f].block : 1;
    batch->fanout_count = 0;
    batch->engine_row = 0;
    int row = open_keep(tree, batch->engine_row, true, false);
    for (int level = 0; level < target->depth; level++) {
        batch->fanouts_above[level] = batch->fanout_count;
        tree->may_keep[level] = tree->must_keep[level] = 0;
        row = target->chip->levels[level].kind == TS_LEVEL_FANOUT ? plant_fanout(tree, level, row)
                                                                  : plant_memory(tree, level, row);
    }
    batch->fanouts_above[target->depth] = batch->fanout_count;
    batch->unsplit = ts_tree_unsplit(tree, 0);
    return (ts_cursor){.level = target->depth - 1};
}

ts_dim_set ts_tree_unsplit(const ts_tree *tree, int splits) {
    ts_dim_set dims = 0;
    for (int i = tree->dim_count - 1; i >= 0 && (i + 1) * tree->batch.fanout_count > splits; i--)
        dims |= 1U << tree->dims[i];
    return dims;
}

int64_t ts_tree_ways(const ts_tree *tree, int dim, int from, int to) {
    int64_t ways = 1;
    for (int f = from; f < to; f++)
        ways *= ts_tree_value(tree, tree->batch.fanout_rows[f] + TS_ROW_WAYS + dim);
    return ways;
}

int64_t ts_tree_share(const ts_tree *tree, int dim) {
    return ts_ceil_div(tree->target->problem->dims[dim].extent,
                       ts_tree_ways(tree, dim, 0, tree->batch.fanout_count));
}

/* The dimension of the newest keep whose range is widest, or -1 if all are settled. */
static int widest_chunk(const ts_tree *tree, ts_cursor cursor) {
    int widest = -1;
    double widest_ratio = 1;
    if (cursor.placed == 0)
        return -1;
    int row = tree->keeps[cursor.placed - 1].row;
    TS_FOR_EACH(d, tree->target->problem->live) {
        double ratio =
            tree->batch.rows[row + TS_ROW_MOST + d][0] / tree->batch.rows[row + TS_ROW_LEAST + d][0];
        if (ratio > widest_ratio) {
            widest = d;
            widest_ratio = ratio;
        }
    }
    return widest;
}

ts_question ts_tree_ask(const ts_tree *tree, ts_cursor *cursor) {
    int fanouts = tree->batch.fanout_count;
    if (cursor->splits < tree->dim_count * fanouts)
        return (ts_question){TS_CHOOSE_WAYS, tree->dims[cursor->splits / fanouts], INT64_MAX};
    int dim = widest_chunk(tree, *cursor);
    if (dim >= 0)
        return (ts_question){TS_CHOOSE_CHUNK, dim, 0};
    while (cursor->level >= 0 && cursor->here == tree->may_keep[cursor->level]) {
        cursor->level--;
        cursor->here = 0;
    }
    return (ts_question){cursor->level < 0 ? TS_CHOOSE_NOTHING : TS_CHOOSE_KEEP, 0, 0};
}

/* For each extent that a copy can be left with, the fewest ways that give it. */
static int list_ways(const ts_tree *tree, ts_cursor cursor, ts_question *question, ts_choice *out) {
    int f = cursor.splits % tree->batch.fanout_count;
    const ts_level_pins *pins = pins_at(tree, tree->fanout_levels[f]);
    int64_t spare = ts_tree_value(tree, tree->batch.fanout_rows[f] + TS_ROW_SPARE);
    if (pins->sizes[question->dim]) {
        question->next = 0;
        out[0] = (ts_choice){.most = pins->sizes[question->dim]};
        return out[0].most <= spare;
    }
    for (int i = cursor.splits / tree->batch.fanout_count + 1; i < tree->dim_count; i++)
        spare /= ts_max(1, pins->sizes[tree->dims[i]]);
    int64_t extent = ts_ceil_div(tree->target->problem->dims[question->dim].extent,
                                 ts_tree_ways(tree, question->dim, 0, f));
    int count = 0;
    for (question->next = ts_min(question->next, spare); question->next > 0 && count < TS_MAX_CHOICES;
         count++) {
        out[count] = (ts_choice){.most = ts_ceil_div(extent, ts_ceil_div(extent, question->next))};
        question->next = out[count].most - 1;
    }
    return count;
}

/* The chunk that a pinned tile stands for: 0 if there is no pin, and -1 if the splits below do not divide it.
 */
static int64_t pinned_chunk(const ts_tree *tree, int level, int dim) {
    const ts_batch *batch = &tree->batch;
    int64_t tile =
        tree->target->chip->levels[level].kind == TS_LEVEL_MEMORY ? pins_at(tree, level)->sizes[dim] : 0;
    if (tile == 0)
        return 0;
    int above = batch->fanouts_above[level];
    if (tile >= ts_ceil_div(tree->target->problem->dims[dim].extent, ts_tree_ways(tree, dim, 0, above)))
        return ts_tree_share(tree, dim);
    int64_t below = ts_tree_ways(tree, dim, above, batch->fanout_count);
    return tile % below == 0 ? tile / below : -1;
}

/* The sizes that keep number `placed` may take. Below a pinned tile they must divide it. */
static ts_chunk_sizes chunk_sizes(const ts_tree *tree, int placed, int level, int dim) {
    ts_chunk_sizes sizes = {.whole = ts_tree_share(tree, dim), .unit = 1, .grain = tree->grain[dim]};
    if (placed > 0)
        sizes.unit = sizes.grain = ts_tree_value(tree, tree->keeps[placed - 1].row + TS_ROW_MOST + dim);
    for (int outer = level - 1; tree->pins && outer >= 0 && !sizes.exact; outer--) {
        int64_t pinned = pinned_chunk(tree, outer, dim);
        if (pinned > 0 && pinned < sizes.whole) {
            sizes.whole = pinned;
            sizes.exact = true;
        }
    }
    return sizes;
}

/* The range of a new keep's chunk; empty if the pins rule the keep out. A loop between two keeps is of no use
 * if the inner one's operand lacks its dimension, or if both are in one memory and it plainly indexes the
 * outer. */
static ts_choice first_range(const ts_tree *tree, ts_cursor cursor, int operand, int dim) {
    const ts_operand *operands = tree->target->problem->operands;
    ts_chunk_sizes sizes = chunk_sizes(tree, cursor.placed, cursor.level, dim);
    ts_choice range = {.least = sizes.unit, .most = sizes.whole};
    int64_t pinned = tree->pins ? pinned_chunk(tree, cursor.level, dim) : 0;
    if (pinned && (cursor.here == 0 || ts_has(operands[operand].dims, dim))) {
        bool nests = pinned > 0 && pinned >= sizes.unit &&
                     (pinned % sizes.unit == 0 || pinned == sizes.whole) &&
                     (!sizes.exact || sizes.whole % pinned == 0);
        return (ts_choice){.least = pinned, .most = nests ? pinned : -2};
    }
    if (cursor.placed == 0)
        return range;
    bool is_absent_inside = !ts_has(operands[tree->keeps[cursor.placed - 1].operand].dims, dim);
    if (cursor.here ? is_absent_inside || ts_has(operands[operand].plain, dim)
                    : is_absent_inside && !tree->pins)
        range.most = range.least;
    return range;
}

/* Whether two buffers of everything fit, however large the tiles. One buffer then gains nothing. */
static bool is_roomy(const ts_tree *tree, int level) {
    const ts_target *target = tree->target;
    int above = tree->batch.fanouts_above[level];
    int64_t extents[TS_MAX_DIMS];
    TS_FOR_EACH(d, target->problem->live)
    extents[d] = ts_ceil_div(target->problem->dims[d].extent, ts_tree_ways(tree, d, 0, above));
    double bytes = 0;
    for (int o = 0; o < target->problem->operand_count; o++) {
        const ts_operand *operand = &target->problem->operands[o];
        int64_t words = 1;
        TS_FOR_EACH(d, operand->plain)
        words *= extents[d];
        for (const ts_window *w = operand->windows; w < operand->windows + operand->window_count; w++)
            words *=
                ts_window_reach(w, extents[w->axis.dim], w->axis.window < 0 ? 1 : extents[w->axis.window]);
        bytes += 2 * ((double)ts_max(words, target->work.block_words[o]) * target->work.partial_bytes[o] + 1);
        if (o == TS_OUTPUT && target->paths[o].home == level)
            bytes += (double)operand->elements * target->work.partial_bytes[o];
    }
    return bytes <= tree->batch.room[level];
}

static bool may_come_next(const ts_tree *tree, ts_cursor cursor, int operand) {
    const ts_operand *operands = tree->target->problem->operands;
    /* Keeps that no loop can separate need only one order. */
    TS_FOR_EACH(twin, tree->must_keep[cursor.level] & ~cursor.here & ((1U << operand) - 1))
    if (operands[twin].plain == tree->target->problem->live &&
        operands[operand].plain == operands[twin].plain)
        return false;
    TS_FOR_EACH(d, tree->pins ? tree->target->problem->live : 0) {
        ts_choice range = first_range(tree, cursor, operand, d);
        if (range.least > range.most)
            return false;
    }
    return true;
}

static int list_keeps(const ts_tree *tree, ts_cursor cursor, ts_choice *out) {
    const ts_level_pins *pins = pins_at(tree, cursor.level);
    int most = tree->target->chip->execution == TS_BULK_SYNCHRONOUS ? 1 : 2;
    int least = most == 2 && is_roomy(tree, cursor.level) ? 2 : 1;
    if (pins->buffers)
        least = most = pins->buffers;
    int count = 0;
    if (!(tree->must_keep[cursor.level] & ~cursor.here) &&
        (cursor.here || !tree->pins || !ts_pins_shape_tiles(pins)))
        out[count++] = (ts_choice){.operand = -1};
    TS_FOR_EACH(o, tree->may_keep[cursor.level] & ~cursor.here)
    for (int buffers = most; buffers >= least && may_come_next(tree, cursor, o); buffers--)
        out[count++] = (ts_choice){.operand = o, .buffers = buffers};
    return count;
}

int ts_tree_choices(const ts_tree *tree, ts_cursor cursor, ts_question *question, ts_choice *out) {
    if (question->kind == TS_CHOOSE_WAYS)
        return list_ways(tree, cursor, question, out);
    if (question->kind == TS_CHOOSE_KEEP)
        return list_keeps(tree, cursor, out);
    const ts_placed_keep *keep = &tree->keeps[cursor.placed - 1];
    ts_chunk_sizes sizes = chunk_sizes(tree, cursor.placed - 1, keep->level, question->dim);
    return ts_chunk_ranges(&sizes, ts_tree_value(tree, keep->row + TS_ROW_LEAST + question->dim),
                           ts_tree_value(tree, keep->row + TS_ROW_MOST + question->dim), out);
}

/* The innermost keep's tile is the engine's, and no keep still to come has a smaller one. */
static int write_chunk(const ts_tree *tree, ts_cursor cursor, int row, int dim, ts_choice range,
                       ts_write *out) {
    int count = 0;
    out[count++] = (ts_write){row + TS_ROW_LEAST + dim, (double)range.least};
    out[count++] = (ts_write){row + TS_ROW_MOST + dim, (double)range.most};
    if (cursor.placed == 1) {
        out[count++] = (ts_write){tree->batch.engine_row + TS_ROW_LEAST + dim, (double)range.least};
        out[count++] = (ts_write){tree->batch.engine_row + TS_ROW_MOST + dim, (double)range.most};
    }
    if ((double)range.least == tree->batch.rows[row + TS_ROW_LEAST + dim][0])
        return count;
    for (int level = cursor.level; level >= 0; level--)
        TS_FOR_EACH(o, tree->may_keep[level] & ~(level == cursor.level ? cursor.here : 0))
    out[count++] = (ts_write){tree->batch.keep_rows[level][o] + TS_ROW_LEAST + dim, (double)range.least};
    return count;
}

static int write_keep(const ts_tree *tree, ts_cursor cursor, ts_choice choice, ts_write *out) {
    const int *rows = tree->batch.keep_rows[cursor.level];
    int count = 0;
    if (choice.operand < 0) {
        TS_FOR_EACH(o, tree->may_keep[cursor.level] & ~cursor.here)
        out[count++] = (ts_write){rows[o] + TS_ROW_MAYBE, 0};
        return count;
    }
    int row = rows[choice.operand];
    out[count++] = (ts_write){row + TS_ROW_KEPT, 1};
    out[count++] = (ts_write){row + TS_ROW_MAYBE, 0};
    out[count++] = (ts_write){row + TS_ROW_WAITS, choice.buffers == 1};
    out[count++] = (ts_write){row + TS_ROW_BUFFERS, choice.buffers};
    ts_cursor child = {cursor.splits, cursor.level, cursor.placed + 1, cursor.here | 1U << choice.operand};
    TS_FOR_EACH(d, tree->target->problem->live)
    count += write_chunk(tree, child, row, d, first_range(tree, cursor, choice.operand, d), out + count);
    return count;
}

int ts_tree_writes(const ts_tree *tree, ts_cursor cursor, ts_question question, ts_choice choice,
                   ts_write *out) {
    if (question.kind == TS_CHOOSE_KEEP)
        return write_keep(tree, cursor, choice, out);
    if (question.kind == TS_CHOOSE_CHUNK)
        return write_chunk(tree, cursor, tree->keeps[cursor.placed - 1].row, question.dim, choice, out);
    int row = tree->batch.fanout_rows[cursor.splits % tree->batch.fanout_count];
    int64_t spare = ts_tree_value(tree, row + TS_ROW_SPARE) / choice.most;
    out[0] = (ts_write){row + TS_ROW_WAYS + question.dim, (double)choice.most};
    out[1] =
        (ts_write){row + TS_ROW_SPARE, question.dim == tree->dims[tree->dim_count - 1] ? 1 : (double)spare};
    return 2;
}

ts_cursor ts_tree_descend(ts_tree *tree, ts_cursor cursor, ts_question question, ts_choice choice) {
    if (question.kind == TS_CHOOSE_WAYS) {
        cursor.splits++;
    } else if (question.kind == TS_CHOOSE_KEEP && choice.operand < 0) {
        cursor.level--;
        cursor.here = 0;
    } else if (question.kind == TS_CHOOSE_KEEP) {
        tree->keeps[cursor.placed++] = (ts_placed_keep){cursor.level, choice.operand, choice.buffers,
                                                        tree->batch.keep_rows[cursor.level][choice.operand]};
        cursor.here |= 1U << choice.operand;
    }
    return cursor;
}
