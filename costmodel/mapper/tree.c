#include "costmodel/mapper/tree.h"

#include "base/checked.h"
#include "costmodel/mapper/outermost.h"
#include "costmodel/mapper/symmetry.h"

#include <math.h>

static const ts_level_pins NO_PINS;

static const ts_level_pins *pins_at(const ts_tree *tree, int level) {
    return tree->layout->pins ? &tree->layout->pins->levels[level] : &NO_PINS;
}

static const ts_problem *problem_of(const ts_tree *tree) {
    return tree->layout->target->problem;
}

static double value_of(const ts_tree *tree, int row) {
    return tree->layout->batch.rows[row][0];
}

static int row_of(const ts_tree *tree, int keep) {
    return tree->layout->batch.keep_rows[tree->plan.keeps[keep].level][tree->plan.keeps[keep].operand];
}

/* Of the busiest copy under the first `fanouts`. */
static int64_t extent_under(const ts_tree *tree, int dim, int fanouts) {
    return ts_ceil_div(problem_of(tree)->dims[dim].extent, ts_plan_ways(&tree->plan, dim, 0, fanouts));
}

ts_cursor ts_tree_root(ts_tree *tree, ts_layout *layout) {
    ts_cursor cursor = {0};
    tree->layout = layout;
    for (int o = 0; o < TS_MAX_OPERANDS; o++)
        cursor.open[o] = layout->may_keep[o];
    TS_FOR_EACH(d, problem_of(tree)->live)
        tree->plan.shares[d] = problem_of(tree)->dims[d].extent;
    tree->starts_outermost = ts_outermost_matters(layout);
    tree->leader = tree->mirror = -1;
    for (int i = layout->dim_count - 1; i > 0 && tree->mirror < 0 && !layout->pins; i--) {
        if (ts_dims_mirror(layout->target, layout->dims[i - 1], layout->dims[i])) {
            tree->leader = layout->dims[i - 1];
            tree->mirror = layout->dims[i];
        }
    }
    return cursor;
}

ts_dim_set ts_tree_unsplit(const ts_tree *tree, int splits) {
    const ts_layout *layout = tree->layout;
    ts_dim_set dims = 0;
    for (int i = layout->dim_count - 1; i >= 0 && (i + 1) * layout->batch.fanout_count > splits; i--)
        dims |= 1U << layout->dims[i];
    return dims;
}

/* The dimension of a keep whose range is widest. If all are settled, -1, and the plan has them. */
static int widest_chunk(ts_tree *tree, int keep) {
    int row = row_of(tree, keep);
    int widest = -1;
    double widest_ratio = 1;
    TS_FOR_EACH(d, problem_of(tree)->live) {
        double most = value_of(tree, row + TS_ROW_MOST + d);
        double least = value_of(tree, row + TS_ROW_LEAST + d);
        tree->plan.keeps[keep].chunks[d] = (int64_t)most;
        if (most > least * widest_ratio) {
            widest = d;
            widest_ratio = most / least;
        }
    }
    return widest;
}

ts_question ts_tree_ask(ts_tree *tree, const ts_cursor *cursor) {
    const ts_layout *layout = tree->layout;
    int fanouts = layout->batch.fanout_count;
    tree->plan.keep_count = cursor->placed;
    if (cursor->splits < layout->dim_count * fanouts)
        return (ts_question){TS_CHOOSE_WAYS, layout->dims[cursor->splits / fanouts], INT64_MAX};
    if (tree->starts_outermost && !cursor->top.buffers)
        return (ts_question){TS_CHOOSE_TOP, 0, 0};
    int dim = tree->starts_outermost && !cursor->placed ? ts_outermost_vague_dim(tree, cursor) : -1;
    if (dim >= 0)
        return (ts_question){TS_CHOOSE_TOP_TRIPS, dim, 0};
    dim = cursor->placed ? widest_chunk(tree, cursor->placed - 1) : -1;
    if (dim >= 0)
        return (ts_question){TS_CHOOSE_CHUNK, dim, 0};
    unsigned open = 0;
    for (int o = 0; o < TS_MAX_OPERANDS; o++)
        open |= cursor->open[o];
    if (!open)
        return (ts_question){TS_CHOOSE_NOTHING, 0, 0};
    bool is_vague = value_of(tree, TS_ROW_MOST_TILES) > 1.5 * value_of(tree, TS_ROW_FEWEST_TILES);
    return (ts_question){is_vague ? TS_CHOOSE_TILES : TS_CHOOSE_KEEP, 0, 0};
}

/* For each extent that a copy can be left with, the fewest ways that give it. */
static int list_ways(const ts_tree *tree, const ts_cursor *cursor, ts_question *question, ts_choice *out) {
    const ts_layout *layout = tree->layout;
    int f = cursor->splits % layout->batch.fanout_count;
    const int64_t *pinned = pins_at(tree, layout->fanout_levels[f])->sizes;
    int64_t spare = (int64_t)value_of(tree, layout->batch.fanout_rows[f] + TS_ROW_SPARE);
    if (pinned[question->dim]) {
        question->next = 0;
        out[0] = (ts_choice){.range = {pinned[question->dim], pinned[question->dim]}};
        return pinned[question->dim] <= spare;
    }
    for (int i = cursor->splits / layout->batch.fanout_count + 1; layout->pins && i < layout->dim_count; i++)
        spare /= ts_max(1, pinned[layout->dims[i]]);
    bool is_tied = question->dim == tree->mirror;
    for (int above = 0; above < f && is_tied; above++)
        is_tied = tree->plan.ways[above][tree->mirror] == tree->plan.ways[above][tree->leader];
    if (is_tied)
        spare = ts_min(spare, tree->plan.ways[f][tree->leader]);
    int64_t extent = extent_under(tree, question->dim, f);
    int count = 0;
    for (question->next = ts_min(question->next, spare); question->next > 0 && count < TS_MAX_CHOICES;) {
        int64_t ways = ts_fewest_ways(extent, question->next);
        if (!layout->pins || ts_pins_allow_extent(layout->pins, layout->target, layout->fanout_levels[f],
                                                  question->dim, ts_ceil_div(extent, ways)))
            out[count++] = (ts_choice){.range = {ways, ways}};
        question->next = ways - 1;
    }
    return count;
}

/* Few tiles make a long fill, and many a long set-up. Only a range lets a bound see both. */
static int list_tile_counts(const ts_tree *tree, ts_choice *out) {
    int64_t least = (int64_t)value_of(tree, TS_ROW_FEWEST_TILES);
    int64_t most = 1;
    int64_t fewest = 1;
    TS_FOR_EACH(d, problem_of(tree)->live) {
        int64_t share = tree->plan.shares[d];
        most *= share;
        fewest *=
            ts_ceil_div(share, (int64_t)fmin(value_of(tree, TS_ROW_ENGINE + TS_ROW_MOST + d), (double)share));
    }
    least = ts_max(least, fewest);
    for (int count = 1;; count++) {
        bool is_last = count == TS_LANES || least / 5 * 2 + 1 > most - least;
        out[count - 1] =
            (ts_choice){.range = {least, is_last ? most : least + least / 5 * 2 + least % 5 / 3}};
        if (is_last || out[count - 1].range.most == most)
            return count;
        least = out[count - 1].range.most + 1;
    }
}

/* The chunk that a pinned tile stands for: 0 if there is no pin, and -1 if the splits below do not divide it.
 */
static int64_t pinned_chunk(const ts_tree *tree, int level, int dim) {
    const ts_batch *batch = &tree->layout->batch;
    int64_t tile = pins_at(tree, level)->sizes[dim];
    if (tile == 0 || tree->layout->target->chip->levels[level].kind != TS_LEVEL_MEMORY)
        return 0;
    int above = batch->fanouts_above[level];
    if (tile >= extent_under(tree, dim, above))
        return tree->plan.shares[dim];
    int64_t below = ts_plan_ways(&tree->plan, dim, above, batch->fanout_count);
    return tile % below == 0 ? tile / below : -1;
}

static int loop_level_of(const ts_tree *tree, int keep, int level) {
    return keep == 0 ? level : (int)ts_min(level, tree->plan.keeps[keep - 1].loop_level);
}

/* The sizes that a keep may take. Below a pinned tile they must divide it. */
static ts_chunk_sizes chunk_sizes(const ts_tree *tree, int keep, int level, int dim) {
    ts_chunk_sizes sizes = {.whole = tree->plan.shares[dim], .unit = 1, .grain = tree->layout->grain[dim]};
    if (keep > 0)
        sizes.unit = sizes.grain = tree->plan.keeps[keep - 1].chunks[dim];
    for (int outer = loop_level_of(tree, keep, level) - 1; tree->layout->pins && outer >= 0 && !sizes.exact;
         outer--) {
        int64_t pinned = pinned_chunk(tree, outer, dim);
        if (pinned > 0 && pinned < sizes.whole) {
            sizes.whole = pinned;
            sizes.exact = true;
        }
    }
    return sizes;
}

/* The range of a new keep's chunk; empty if the pins or the outermost keep rule the keep out. */
static ts_size_range first_range(const ts_tree *tree, int keep, ts_choice choice, int dim) {
    const ts_problem *problem = problem_of(tree);
    ts_chunk_sizes sizes = chunk_sizes(tree, keep, choice.level, dim);
    bool opens_level = keep == 0 || choice.level < tree->plan.keeps[keep - 1].loop_level;
    bool may_grow =
        keep == 0 || (opens_level && tree->layout->pins) ||
        ts_has(ts_loops_between(problem, &tree->plan.keeps[keep - 1], choice.level, choice.operand), dim);
    ts_size_range range = {sizes.unit, may_grow ? sizes.whole : sizes.unit};
    if (tree->starts_outermost) {
        int row = tree->layout->batch.keep_rows[choice.level][choice.operand];
        int64_t limit = (int64_t)fmin(value_of(tree, row + TS_ROW_MOST + dim), (double)range.most);
        return (ts_size_range){ts_max(range.least, (int64_t)value_of(tree, row + TS_ROW_LEAST + dim)),
                               ts_chunk_at_most(&sizes, limit)};
    }
    int64_t pinned = tree->layout->pins ? pinned_chunk(tree, choice.level, dim) : 0;
    if (!pinned || !(opens_level || ts_has(problem->operands[choice.operand].dims, dim)))
        return range;
    bool nests = pinned >= range.least && pinned <= range.most &&
                 (pinned % sizes.unit == 0 || pinned == sizes.whole) &&
                 (!sizes.exact || sizes.whole % pinned == 0);
    return nests ? (ts_size_range){pinned, pinned} : (ts_size_range){1, 0};
}

/* Whether two buffers of everything fit, however large the tiles. One buffer then gains nothing. */
static bool is_roomy(const ts_tree *tree, int level) {
    const ts_target *target = tree->layout->target;
    int64_t extents[TS_MAX_DIMS];
    TS_FOR_EACH(d, target->problem->live)
        extents[d] = extent_under(tree, d, tree->layout->batch.fanouts_above[level]);
    double bytes = 0;
    for (int o = 0; o < target->problem->operand_count; o++) {
        const ts_operand *operand = &target->problem->operands[o];
        int64_t words = 1;
        TS_FOR_EACH(d, operand->plain)
            words *= extents[d];
        for (const ts_window_axis *w = operand->windows; w < operand->windows + operand->window_count; w++)
            words *=
                ts_window_reach(w, extents[w->axis.dim], w->axis.window < 0 ? 1 : extents[w->axis.window]);
        bytes += 2 * ((double)ts_max(words, target->work.block_words[o]) * target->work.partial_bytes[o] + 1);
        if (o == TS_OUTPUT && target->paths[o].home == level)
            bytes += (double)operand->elements * target->work.partial_bytes[o];
    }
    return bytes <= tree->layout->batch.room[level];
}

/* Whether a keep at `level` can still come next: no loop that it would rise above indexes it. */
static bool may_be_late(const ts_tree *tree, int placed, int level, int operand) {
    const ts_plan *plan = &tree->plan;
    int first_outer = 0;
    while (first_outer < placed && plan->keeps[first_outer].level >= level)
        first_outer++;
    TS_FOR_EACH(d, first_outer < placed ? problem_of(tree)->operands[operand].dims : 0)
        if (plan->keeps[first_outer].chunks[d] != plan->keeps[placed - 1].chunks[d])
            return false;
    return true;
}

/* Whether all keeps still to come are in this memory and no loop can part them, so that one order will do. */
static bool are_inseparable(const ts_tree *tree, const ts_cursor *cursor, int level) {
    const ts_problem *problem = problem_of(tree);
    for (int o = 0; o < problem->operand_count; o++)
        if (cursor->open[o] &&
            (cursor->open[o] != 1U << level || problem->operands[o].plain != problem->live))
            return false;
    return !problem->coupled;
}

static bool is_top(const ts_cursor *cursor, ts_choice choice) {
    return cursor->top.buffers && cursor->top.level == choice.level && cursor->top.operand == choice.operand;
}

static bool may_come_next(const ts_tree *tree, const ts_cursor *cursor, ts_choice choice) {
    const ts_problem *problem = problem_of(tree);
    const uint16_t *must = tree->layout->must_keep;
    if ((cursor->open[choice.operand] & must[choice.operand]) >> choice.level > 1 ||
        !may_be_late(tree, cursor->placed, choice.level, choice.operand))
        return false;
    for (int o = 0; o < problem->operand_count; o++) {
        TS_FOR_EACH(level, o == choice.operand ? 0 : cursor->open[o] & must[o]) {
            bool is_twin =
                o < choice.operand && level == choice.level && are_inseparable(tree, cursor, level);
            bool passes_a_pin = cursor->placed == 0 && tree->layout->pins && level > choice.level;
            if (is_twin || passes_a_pin || is_top(cursor, choice) ||
                !may_be_late(tree, cursor->placed, level, o))
                return false;
        }
    }
    TS_FOR_EACH(d, tree->layout->pins || tree->starts_outermost ? problem->live : 0) {
        ts_size_range range = first_range(tree, cursor->placed, choice, d);
        if (range.least > range.most)
            return false;
    }
    return true;
}

static int list_keeps(const ts_tree *tree, const ts_cursor *cursor, ts_choice *out) {
    unsigned known = 0;
    unsigned roomy = 0;
    unsigned owed = 0;
    int count = 0;
    for (int o = 0; o < problem_of(tree)->operand_count; o++)
        owed |= cursor->open[o] & tree->layout->must_keep[o];
    if (!owed && !cursor->top.buffers)
        out[count++] = (ts_choice){.buffers = 0};
    for (int o = 0; o < problem_of(tree)->operand_count; o++) {
        TS_FOR_EACH(level, cursor->open[o]) {
            ts_choice choice = {.level = (int16_t)level, .operand = (int16_t)o};
            if (!may_come_next(tree, cursor, choice))
                continue;
            if (!ts_has(known, level))
                roomy |= (unsigned)is_roomy(tree, level) << level;
            known |= 1U << level;
            int pinned = is_top(cursor, choice) ? cursor->top.buffers : pins_at(tree, level)->buffers;
            choice.buffers = (int16_t)(pinned ? pinned : tree->layout->most_buffers);
            out[count++] = choice;
            choice.buffers = 1;
            if (!pinned && tree->layout->most_buffers > 1 && !ts_has(roomy, level))
                out[count++] = choice;
        }
    }
    return count;
}

static int list_chunks(const ts_tree *tree, int keep, int dim, ts_choice *out) {
    const ts_plan *plan = &tree->plan;
    ts_chunk_sizes sizes = chunk_sizes(tree, keep, plan->keeps[keep].level, dim);
    ts_size_range range = {(int64_t)value_of(tree, row_of(tree, keep) + TS_ROW_LEAST + dim),
                           plan->keeps[keep].chunks[dim]};
    if (keep == 0) {
        int64_t trips = (int64_t)value_of(tree, TS_ROW_MOST_TILES);
        TS_FOR_EACH(d, problem_of(tree)->live & ~(1U << dim))
            trips /= ts_ceil_div(plan->shares[d], plan->keeps[0].chunks[d]);
        range.least = ts_max(range.least, ts_ceil_div(plan->shares[dim], ts_max(trips, 1)));
    }
    ts_size_range ranges[TS_LANES];
    int count = ts_chunk_ranges(&sizes, range, ranges);
    for (int i = 0; i < count; i++)
        out[i] = (ts_choice){.range = ranges[i]};
    return count;
}

int ts_tree_choices(const ts_tree *tree, const ts_cursor *cursor, ts_question *question, ts_choice *out) {
    if (question->kind == TS_CHOOSE_WAYS)
        return list_ways(tree, cursor, question, out);
    if (question->kind == TS_CHOOSE_TOP || question->kind == TS_CHOOSE_TOP_TRIPS)
        return ts_outermost_choices(tree, cursor, *question, out);
    if (question->kind == TS_CHOOSE_TILES)
        return list_tile_counts(tree, out);
    if (question->kind == TS_CHOOSE_KEEP)
        return list_keeps(tree, cursor, out);
    return list_chunks(tree, cursor->placed - 1, question->dim, out);
}

/* The first keep's tile is the engine's, and no keep still to come has a smaller one. But an operand that may
 * need no more keeps could travel in the tiles of its last, so its open memories stay at those. */
static int write_chunk(const ts_tree *tree, const ts_cursor *cursor, int level, int operand, int dim,
                       ts_size_range range, ts_write *out) {
    const ts_layout *layout = tree->layout;
    int row = layout->batch.keep_rows[level][operand];
    int count = 0;
    out[count++] = (ts_write){row + TS_ROW_LEAST + dim, (double)range.least};
    out[count++] = (ts_write){row + TS_ROW_MOST + dim, (double)range.most};
    if (cursor->placed == 1) {
        out[count++] = (ts_write){TS_ROW_ENGINE + TS_ROW_LEAST + dim, (double)range.least};
        out[count++] = (ts_write){TS_ROW_ENGINE + TS_ROW_MOST + dim, (double)range.most};
    }
    if ((double)range.least == value_of(tree, row + TS_ROW_LEAST + dim))
        return count;
    for (int o = 0; o < problem_of(tree)->operand_count; o++) {
        unsigned owed = cursor->open[o] & layout->must_keep[o];
        TS_FOR_EACH(outer, cursor->open[o]) {
            int least_row = layout->batch.keep_rows[outer][o] + TS_ROW_LEAST + dim;
            if ((o == operand || owed >> outer) && value_of(tree, least_row) < (double)range.least)
                out[count++] = (ts_write){least_row, (double)range.least};
        }
    }
    return count;
}

/* A keep closes its operand's levels from its own inwards, and the outermost or "no more" closes all. */
static ts_cursor after_keep(ts_cursor cursor, ts_choice choice) {
    for (int o = 0; o < TS_MAX_OPERANDS && (choice.buffers == 0 || is_top(&cursor, choice)); o++)
        cursor.open[o] = 0;
    cursor.open[choice.operand] &= (1U << choice.level) - 1;
    cursor.placed += choice.buffers > 0;
    return cursor;
}

static int write_keep(const ts_tree *tree, const ts_cursor *cursor, ts_choice choice, ts_write *out) {
    const ts_batch *batch = &tree->layout->batch;
    ts_cursor child = after_keep(*cursor, choice);
    int count = 0;
    for (int o = 0; o < problem_of(tree)->operand_count; o++)
        TS_FOR_EACH(level, cursor->open[o] & ~child.open[o])
            out[count++] = (ts_write){batch->keep_rows[level][o] + TS_ROW_MAYBE, 0};
    if (choice.buffers == 0)
        return count;
    int row = batch->keep_rows[choice.level][choice.operand];
    out[count++] = (ts_write){row + TS_ROW_KEPT, 1};
    out[count++] = (ts_write){row + TS_ROW_WAITS, choice.buffers == 1};
    out[count++] = (ts_write){row + TS_ROW_BUFFERS, choice.buffers};
    TS_FOR_EACH(d, problem_of(tree)->live)
        count += write_chunk(tree, &child, choice.level, choice.operand, d,
                             first_range(tree, cursor->placed, choice, d), out + count);
    return count;
}

int ts_tree_writes(const ts_tree *tree, const ts_cursor *cursor, ts_question question, ts_choice choice,
                   ts_write *out) {
    const ts_layout *layout = tree->layout;
    if (question.kind == TS_CHOOSE_KEEP)
        return write_keep(tree, cursor, choice, out);
    if (question.kind == TS_CHOOSE_CHUNK) {
        const ts_plan_keep *keep = &tree->plan.keeps[cursor->placed - 1];
        return write_chunk(tree, cursor, keep->level, keep->operand, question.dim, choice.range, out);
    }
    if (question.kind == TS_CHOOSE_TOP || question.kind == TS_CHOOSE_TOP_TRIPS)
        return ts_outermost_writes(tree, cursor, question, choice, out);
    if (question.kind == TS_CHOOSE_TILES) {
        out[0] = (ts_write){TS_ROW_FEWEST_TILES, (double)choice.range.least};
        out[1] = (ts_write){TS_ROW_MOST_TILES, (double)choice.range.most};
        return 2;
    }
    int row = layout->batch.fanout_rows[cursor->splits % layout->batch.fanout_count];
    int64_t spare = (int64_t)value_of(tree, row + TS_ROW_SPARE) / choice.range.most;
    out[0] = (ts_write){row + TS_ROW_WAYS + question.dim, (double)choice.range.most};
    out[1] = (ts_write){row + TS_ROW_SPARE,
                        question.dim == layout->dims[layout->dim_count - 1] ? 1 : (double)spare};
    return 2;
}

ts_cursor ts_tree_descend(ts_tree *tree, ts_cursor cursor, ts_question question, ts_choice choice) {
    if (question.kind == TS_CHOOSE_WAYS) {
        int f = cursor.splits++ % tree->layout->batch.fanout_count;
        tree->plan.ways[f][question.dim] = (int32_t)choice.range.most;
        tree->plan.shares[question.dim] = extent_under(tree, question.dim, f + 1);
    }
    if (question.kind == TS_CHOOSE_TOP) {
        cursor.top = choice;
        cursor.open[choice.operand] &= ~((1U << choice.level) - 1);
    }
    if (question.kind != TS_CHOOSE_KEEP)
        return cursor;
    ts_plan_keep *keep = &tree->plan.keeps[cursor.placed];
    keep->level = choice.level;
    keep->operand = choice.operand;
    keep->buffers = choice.buffers;
    keep->loop_level = loop_level_of(tree, cursor.placed, choice.level);
    return after_keep(cursor, choice);
}
