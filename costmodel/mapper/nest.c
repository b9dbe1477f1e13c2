#include "costmodel/mapper/nest.h"

#include "base/checked.h"
#include "costmodel/cost/check.h"

static ts_dim_set loops_above(const ts_layout *layout, const ts_plan *plan, int keep) {
    ts_dim_set dims = 0;
    TS_FOR_EACH(d, layout->target->problem->live)
        dims |= (ts_dim_set)(plan->keeps[keep].chunks[d] < ts_plan_chunk(plan, keep + 1, d)) << d;
    return dims;
}

bool ts_nest_obeys_pins(const ts_layout *layout, const ts_plan *plan, bool is_whole) {
    if (!layout->pins)
        return true;
    unsigned used = 0;
    int inside = 0; /* the place in the order of the outermost loop seen so far in this memory */
    for (int keep = 0; keep < plan->keep_count - !is_whole; keep++) {
        int level = plan->keeps[keep].loop_level;
        const ts_level_pins *pins = &layout->pins->levels[level];
        if (!ts_has(used, level))
            inside = pins->order_count;
        used |= 1U << level;
        ts_dim_set loops = loops_above(layout, plan, keep);
        for (int i = pins->order_count - 1; i >= 0; i--) {
            if (!ts_has(loops, pins->order[i]))
                continue;
            if (i >= inside)
                return false;
            inside = i;
        }
    }
    for (int level = 0; is_whole && level < layout->target->depth; level++)
        if (layout->target->chip->levels[level].kind == TS_LEVEL_MEMORY && !ts_has(used, level) &&
            ts_pins_shape_tiles(&layout->pins->levels[level]))
            return false;
    return true;
}

typedef struct {
    const ts_layout *layout;
    const ts_plan *plan;
    ts_mapping *out;
    bool overflowed;
    int fanouts_done;
    int ordered;                     /* loops of the current memory's pinned order that are written */
    int loops;                       /* written so far */
    int loops_outside[TS_MAX_KEEPS]; /* each keep */
} writer;

static void add_step(writer *w, ts_step step) {
    if (w->out->step_count == TS_MAX_STEPS)
        w->overflowed = true;
    else
        w->out->steps[w->out->step_count++] = step;
}

static void add_splits_above(writer *w, int level) {
    for (; w->fanouts_done < w->layout->batch.fanouts_above[level]; w->fanouts_done++) {
        TS_FOR_EACH(d, w->layout->target->problem->live) {
            int64_t ways = w->plan->ways[w->fanouts_done][d];
            if (ways > 1)
                add_step(w, (ts_step){ways, TS_STEP_SPLIT, .dim = (uint8_t)d,
                                      .level = (uint8_t)w->layout->fanout_levels[w->fanouts_done]});
        }
    }
}

static void add_loop(writer *w, int keep, int dim) {
    const ts_problem *problem = w->layout->target->problem;
    int64_t tile = 1;
    if (ts_has(problem->live, dim)) {
        int64_t extent =
            ts_ceil_div(problem->dims[dim].extent, ts_plan_ways(w->plan, dim, 0, w->fanouts_done));
        int64_t below = ts_plan_ways(w->plan, dim, w->fanouts_done, w->layout->batch.fanout_count);
        tile = ts_min(extent, w->plan->keeps[keep].chunks[dim] * below);
    }
    add_step(w, (ts_step){tile, TS_STEP_LOOP, .dim = (uint8_t)dim});
    w->loops++;
}

/* A pinned loop is written even if it makes one trip, so that the order reads as it was given. */
static ts_dim_set add_pinned_loops(writer *w, int keep) {
    const ts_plan *plan = w->plan;
    int level = plan->keeps[keep].loop_level;
    const ts_level_pins *pins = &w->layout->pins->levels[level];
    ts_dim_set inside = 0;
    ts_dim_set written = 0;
    for (int inner = keep - 1; inner >= 0 && plan->keeps[inner].loop_level == level; inner--)
        inside |= loops_above(w->layout, plan, inner);
    for (; w->ordered < pins->order_count && !ts_has(inside, pins->order[w->ordered]); w->ordered++) {
        add_loop(w, keep, pins->order[w->ordered]);
        written |= 1U << pins->order[w->ordered];
    }
    return written;
}

static void add_keep(writer *w, int keep) {
    const ts_plan_keep *at = &w->plan->keeps[keep];
    add_splits_above(w, at->level);
    add_step(w, (ts_step){at->buffers, TS_STEP_KEEP, .level = (uint8_t)at->level,
                          .operand = (uint8_t)at->operand,
                          .held_across = (uint8_t)(w->loops - w->loops_outside[keep])});
}

/* A late keep goes in as soon as the nest has passed the memories outside its own. */
static void add_late_keeps(writer *w, int first, int from_level, int to_level) {
    for (int level = from_level + 1; level <= to_level; level++)
        for (int keep = w->plan->keep_count - 1; keep >= first; keep--)
            if (w->plan->keeps[keep].level == level)
                add_keep(w, keep);
}

bool ts_nest_write(const ts_layout *layout, const ts_plan *plan, ts_mapping *out) {
    writer w = {.layout = layout, .plan = plan, .out = out};
    int level = -1;
    out->binding = layout->target->binding;
    out->step_count = 0;
    for (int keep = plan->keep_count - 1; keep >= 0; keep--) {
        if (plan->keeps[keep].loop_level != level) {
            add_late_keeps(&w, keep + 1, level, plan->keeps[keep].loop_level);
            level = plan->keeps[keep].loop_level;
            add_splits_above(&w, level);
            w.ordered = 0;
        }
        ts_dim_set written = layout->pins ? add_pinned_loops(&w, keep) : 0;
        TS_FOR_EACH(d, loops_above(layout, plan, keep) & ~written)
            add_loop(&w, keep, d);
        w.loops_outside[keep] = w.loops;
        if (plan->keeps[keep].level == level)
            add_keep(&w, keep);
    }
    add_late_keeps(&w, 0, level, layout->target->depth);
    add_splits_above(&w, layout->target->depth);
    return !w.overflowed && ts_mapping_keep_extras(layout->target, out);
}
