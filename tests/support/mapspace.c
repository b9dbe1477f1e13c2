#include "tests/support/mapspace.h"

#include "base/checked.h"
#include "costmodel/cost/check.h"
#include "tests/support/test.h"

enum { MAX_CHAIN = 16 };

typedef struct {
    int level, operand, buffers;
    int64_t chunks[TS_MAX_DIMS];
} chain_keep;

typedef struct {
    const test_case *c;
    bool is_pinned;
    int64_t count, limit;
    test_mapping_visitor *visit;
    ts_binding binding;
    ts_target target;
    int64_t ways[TS_MAX_LEVELS][TS_MAX_DIMS], shares[TS_MAX_DIMS];
    chain_keep chain[MAX_CHAIN]; /* innermost first */
} lister;

/* The memory among whose loops a keep of the chain stands: its own, or an outer one that it has risen into.
 */
static int standing(const lister *l, int keep) {
    int level = l->chain[keep].level;
    for (int inner = 0; inner < keep; inner++)
        level = (int)ts_min(level, l->chain[inner].level);
    return level;
}

static void write_loops(const lister *l, int keep, int length, ts_mapping *mapping, int *loops) {
    for (int d = 0; d < l->c->op.dim_count; d++) {
        int64_t tile = l->chain[keep].chunks[d];
        if (tile == (keep + 1 == length ? l->shares[d] : l->chain[keep + 1].chunks[d]))
            continue;
        for (int below = standing(l, keep); below < l->target.depth; below++)
            tile *= l->ways[below][d];
        mapping->steps[mapping->step_count++] = (ts_step){tile, TS_STEP_LOOP, .dim = (uint8_t)d};
        ++*loops;
    }
}

static void emit(lister *l, int length) {
    ts_step steps[TS_MAX_STEPS];
    ts_mapping mapping = {l->binding, 0, steps};
    int loops = 0;
    int loops_above[MAX_CHAIN] = {0};
    for (int level = 0; level < l->target.depth; level++) {
        for (int d = 0; d < l->c->op.dim_count; d++)
            if (l->ways[level][d] > 1)
                steps[mapping.step_count++] =
                    (ts_step){l->ways[level][d], TS_STEP_SPLIT, .dim = (uint8_t)d, .level = (uint8_t)level};
        for (int keep = length - 1; keep >= 0; keep--) {
            const chain_keep *at = &l->chain[keep];
            if (standing(l, keep) == level) {
                write_loops(l, keep, length, &mapping, &loops);
                loops_above[keep] = loops;
            }
            if (at->level == level)
                steps[mapping.step_count++] = (ts_step){at->buffers, TS_STEP_KEEP, .level = (uint8_t)level,
                                                        .operand = (uint8_t)at->operand,
                                                        .held_across = (uint8_t)(loops - loops_above[keep])};
        }
    }
    assert_true(ts_mapping_keep_extras(&l->target, &mapping));
    l->visit(&l->target, &mapping);
}

/* Whether no smaller multiple of `unit` covers `whole` in as few trips. */
static bool is_smallest(int64_t size, int64_t unit, int64_t whole) {
    return size % unit == 0 && (size == unit || ts_ceil_div(whole, size - unit) > ts_ceil_div(whole, size));
}

static int64_t block_along(const lister *l, int dim) {
    const ts_work *work = &l->target.work;
    for (int f = 0; f < work->fold_count; f++)
        if (ts_has(work->folds[f].folded, dim))
            return work->folds[f].block;
    return 1;
}

static bool may_loop_below(const lister *l, int keep, int dim) {
    const chain_keep *outer = &l->chain[keep];
    const chain_keep *inner = outer - 1;
    const ts_operand *operands = l->c->problem.operands;
    if ((l->is_pinned && outer->level < standing(l, keep - 1)) ||
        (outer->operand == TS_INPUT && ts_has(l->c->problem.coupled, dim)))
        return true;
    return ts_has(operands[inner->operand].dims, dim) &&
           !(outer->level == inner->level && ts_has(operands[outer->operand].plain, dim));
}

static bool is_chunk(const lister *l, int keep, int dim, int64_t size) {
    const chain_keep *at = &l->chain[keep];
    int64_t share = l->shares[dim];
    if (keep == 0)
        return size == share || is_smallest(size, 1, share) || is_smallest(size, block_along(l, dim), share);
    for (const chain_keep *inner = l->chain; inner < at; inner++)
        if (inner->level < at->level && inner->chunks[dim] != size &&
            ts_has(l->c->problem.operands[at->operand].dims, dim))
            return false;
    int64_t below = at[-1].chunks[dim];
    return size == below ||
           (may_loop_below(l, keep, dim) && (size == share || is_smallest(size, below, share)));
}

static void list_keeps(lister *l, int length);

static void list_chunks(lister *l, int keep, int dim) {
    if (dim == l->c->op.dim_count) {
        for (l->chain[keep].buffers = 1; l->chain[keep].buffers <= 2; l->chain[keep].buffers++)
            list_keeps(l, keep + 1);
        return;
    }
    for (int64_t size = 1; size <= l->shares[dim] && l->count <= l->limit; size++) {
        l->chain[keep].chunks[dim] = size;
        if (is_chunk(l, keep, dim, size))
            list_chunks(l, keep, dim + 1);
    }
}

/* The outermost memory that keeps the operand so far, or one past its feed. */
static int kept_up_to(const lister *l, int length, int operand) {
    int level = l->target.paths[operand].feed + 1;
    for (int keep = 0; keep < length; keep++)
        if (l->chain[keep].operand == operand)
            level = l->chain[keep].level;
    return level;
}

static void list_keeps(lister *l, int length) {
    bool is_complete = true;
    int innermost = 0;
    assert_true(length < MAX_CHAIN);
    for (int o = 0; o < l->c->problem.operand_count; o++)
        if (!l->target.paths[o].in_place)
            innermost = (int)ts_max(innermost, l->target.paths[o].feed);
    for (int o = 0; o < l->c->problem.operand_count; o++) {
        const ts_path *path = &l->target.paths[o];
        if (path->in_place || path->carrier != o)
            continue;
        int inner = kept_up_to(l, length, o);
        is_complete &= inner <= path->feed;
        for (int level = inner > path->feed ? path->feed : 0; level < inner; level++) {
            if (l->c->chip.levels[level].kind != TS_LEVEL_MEMORY || ts_path_find(path, level) < 0 ||
                (l->is_pinned && length == 0 && level < innermost))
                continue;
            l->chain[length] = (chain_keep){.level = level, .operand = o};
            list_chunks(l, length, 0);
        }
    }
    l->count += is_complete;
    if (is_complete && l->visit)
        emit(l, length);
}

static int64_t copies_of(const lister *l, int level) {
    const ts_level *spec = &l->c->chip.levels[level];
    return spec->kind == TS_LEVEL_FANOUT ? spec->fanout.columns * spec->fanout.rows : 1;
}

static void list_splits(lister *l, int level, int dim, int64_t used) {
    if (level == l->target.depth) {
        list_keeps(l, 0);
        return;
    }
    if (dim == l->c->op.dim_count) {
        list_splits(l, level + 1, 0, 1);
        return;
    }
    int64_t extent = l->shares[dim];
    for (int64_t ways = 1; ways * used <= copies_of(l, level) && l->count <= l->limit; ways++) {
        l->ways[level][dim] = ways;
        l->shares[dim] = ts_ceil_div(extent, ways);
        if (is_smallest(ways, 1, extent))
            list_splits(l, level, dim + 1, used * ways);
    }
    l->shares[dim] = extent;
}

/* The first of the widest; -1 if none qualifies. */
static int widest(const ts_fanout *fanout, bool must_multicast, bool must_reduce) {
    int best = -1;
    for (int n = 0; n < fanout->network_count; n++) {
        const ts_network *network = &fanout->networks[n];
        if ((network->multicast || !must_multicast) && (network->reduction || !must_reduce) &&
            (best < 0 || network->entry_bandwidth > fanout->networks[best].entry_bandwidth))
            best = n;
    }
    return best;
}

static void list_networks(lister *l, int level, int operand) {
    const test_case *c = l->c;
    if (level > c->chip.engines[l->binding.engine].level) {
        if (ts_target_bind(&l->target, &c->chip, &c->problem, &c->placement, &l->binding))
            list_splits(l, 0, 0, 1);
        return;
    }
    if (c->chip.levels[level].kind != TS_LEVEL_FANOUT || operand == c->problem.operand_count) {
        list_networks(l, level + 1, 0);
        return;
    }
    const ts_fanout *fanout = &c->chip.levels[level].fanout;
    bool can_share = operand < c->problem.lead_count && c->problem.operands[operand].dims != c->problem.live;
    for (int n = 0; n < fanout->network_count; n++) {
        l->binding.networks[operand][level] = (uint8_t)n;
        if (n == widest(fanout, false, false) ||
            (can_share && n == widest(fanout, operand != TS_OUTPUT, operand == TS_OUTPUT)))
            list_networks(l, level, operand + 1);
    }
}

int64_t test_list_mapspace(const test_case *c, bool is_pinned, int64_t limit, test_mapping_visitor *visit) {
    lister l = {.c = c, .is_pinned = is_pinned, .limit = limit, .visit = visit};
    for (int d = 0; d < c->op.dim_count; d++)
        l.shares[d] = c->op.dims[d].extent;
    for (l.binding.engine = 0; l.binding.engine < c->chip.engine_count; l.binding.engine++)
        list_networks(&l, 0, 0);
    return l.count;
}
