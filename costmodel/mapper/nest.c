#include "costmodel/mapper/nest.h"

#include "base/checked.h"
#include "costmodel/cost/check.h"

/* Keep `placed` stands for the whole op, outside all others. */
static int64_t chunk_of(const ts_tree *tree, int placed, int keep, int dim) {
    return keep == placed ? ts_tree_share(tree, dim)
                          : ts_tree_value(tree, tree->keeps[keep].row + TS_ROW_MOST + dim);
}

static ts_dim_set loops_above(const ts_tree *tree, int placed, int keep) {
    ts_dim_set dims = 0;
    TS_FOR_EACH(d, tree->target->problem->live)
    dims |= (ts_dim_set)(chunk_of(tree, placed, keep, d) < chunk_of(tree, placed, keep + 1, d)) << d;
    return dims;
}

bool ts_nest_obeys_order(const ts_tree *tree, int placed, bool is_leaf) {
    int inside = 0; /* the place in the order of the outermost loop seen so far in this memory */
    for (int keep = 0; tree->pins && keep < placed - !is_leaf; keep++) {
        const ts_level_pins *pins = &tree->pins->levels[tree->keeps[keep].level];
        if (keep == 0 || tree->keeps[keep].level != tree->keeps[keep - 1].level)
            inside = pins->order_count;
        ts_dim_set loops = loops_above(tree, placed, keep);
        for (int i = pins->order_count - 1; i >= 0; i--) {
            if (!ts_has(loops, pins->order[i]))
                continue;
            if (i >= inside)
                return false;
            inside = i;
        }
    }
    return true;
}

typedef struct {
    const ts_tree *tree;
    int placed;
    ts_mapping *out;
    bool overflowed;
    int fanouts_done;
    int ordered; /* loops of the current memory's pinned order that are written */
} writer;

static void add_step(writer *w, ts_step step) {
    if (w->out->step_count == TS_MAX_STEPS)
        w->overflowed = true;
    else
        w->out->steps[w->out->step_count++] = step;
}

static void add_splits_above(writer *w, int level) {
    const ts_tree *tree = w->tree;
    for (; w->fanouts_done < tree->batch.fanouts_above[level]; w->fanouts_done++) {
        TS_FOR_EACH(d, tree->target->problem->live) {
            int64_t ways = ts_tree_ways(tree, d, w->fanouts_done, w->fanouts_done + 1);
            if (ways > 1)
                add_step(w, (ts_step){ways, TS_STEP_SPLIT, .dim = (uint8_t)d,
                                      .level = (uint8_t)tree->fanout_levels[w->fanouts_done]});
        }
    }
}

static void add_loop(writer *w, int keep, int dim) {
    const ts_tree *tree = w->tree;
    int64_t tile = 1;
    if (ts_has(tree->target->problem->live, dim)) {
        int64_t extent =
            ts_ceil_div(tree->target->problem->dims[dim].extent, ts_tree_ways(tree, dim, 0, w->fanouts_done));
        int64_t below = ts_tree_ways(tree, dim, w->fanouts_done, tree->batch.fanout_count);
        tile = ts_min(extent, chunk_of(tree, w->placed, keep, dim) * below);
    }
    add_step(w, (ts_step){tile, TS_STEP_LOOP, .dim = (uint8_t)dim});
}

/* A pinned loop is written even if it makes one trip, so that the order reads as it was given. */
static ts_dim_set add_pinned_loops(writer *w, int keep) {
    const ts_tree *tree = w->tree;
    int level = tree->keeps[keep].level;
    const ts_level_pins *pins = &tree->pins->levels[level];
    ts_dim_set inside = 0;
    ts_dim_set written = 0;
    for (int inner = keep - 1; inner >= 0 && tree->keeps[inner].level == level; inner--)
        inside |= loops_above(tree, w->placed, inner);
    if (keep == w->placed - 1 || tree->keeps[keep + 1].level != level)
        w->ordered = 0;
    for (; w->ordered < pins->order_count && !ts_has(inside, pins->order[w->ordered]); w->ordered++) {
        add_loop(w, keep, pins->order[w->ordered]);
        written |= 1U << pins->order[w->ordered];
    }
    return written;
}

bool ts_nest_write(const ts_tree *tree, int placed, ts_mapping *out) {
    writer w = {tree, placed, out, false, 0, 0};
    out->binding = tree->target->binding;
    out->step_count = 0;
    for (int keep = placed - 1; keep >= 0; keep--) {
        const ts_placed_keep *at = &tree->keeps[keep];
        add_splits_above(&w, at->level);
        ts_dim_set written = tree->pins ? add_pinned_loops(&w, keep) : 0;
        TS_FOR_EACH(d, loops_above(tree, placed, keep) & ~written)
        add_loop(&w, keep, d);
        add_step(&w, (ts_step){at->buffers, TS_STEP_KEEP, .level = (uint8_t)at->level,
                               .operand = (uint8_t)at->operand});
    }
    add_splits_above(&w, tree->target->depth);
    return !w.overflowed && ts_mapping_keep_extras(tree->target, out);
}
