#include "costmodel/mapper/room.h"
#include "costmodel/mapper/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double K_TILES = 0.3, K_WIDTH = 0.2, K_PLACE = 1.7, K_ENOUGH = 0, K_POWER = 2;
long TRACE, N_SPLITS, N_NODES, N_LINKS, N_LEAVES, N_PROBES;

/* The factor by which a bound is better than what has been found, and whether only in breaking a tie. */
typedef struct {
    double factor;
    bool is_tied;
} lead;

static lead lead_of(const ts_mapper *mapper, ts_estimate bound) {
    if (isinf(bound.cycles))
        return (lead){0, false};
    if (mapper->wants_front)
        return (lead){ts_mapping_front_lag(&mapper->front, bound), false};
    ts_score score = ts_score_of(&mapper->request, bound);
    if (!ts_is_better(score, mapper->best))
        return (lead){0, false};
    if (score.first < mapper->best.first * (1 - TS_ROUNDING))
        return (lead){mapper->best.first / score.first, false};
    return (lead){mapper->best.second / score.second, true};
}

static void skip(ts_mapper *mapper, ts_estimate bound, lead ahead) {
    ts_pass *pass = &mapper->pass;
    pass->least_skipped = fmin(pass->least_skipped, ts_score_of(&mapper->request, bound).first);
    pass->most_lag = fmax(pass->most_lag, ahead.factor);
}

static bool is_worth_visiting(ts_mapper *mapper, ts_estimate bound) {
    lead ahead = lead_of(mapper, bound);
    if (ahead.factor <= 1 + TS_ROUNDING)
        return false;
    if (!mapper->is_stopped && ahead.factor > 1 + mapper->pass.tolerance)
        return true;
    skip(mapper, bound, ahead);
    return false;
}

static ts_estimate higher(ts_estimate a, ts_estimate b) {
    return (ts_estimate){a.cycles > b.cycles ? a.cycles : b.cycles,
                         a.energy_j > b.energy_j ? a.energy_j : b.energy_j};
}

static void bound_lanes(ts_mapper *mapper, int count) {
    mapper->bound(&mapper->target, &mapper->layout.batch, count);
    ts_mapper_take_steps(mapper, 1);
}

typedef struct {
    int choice;
    ts_estimate bound;
} child;

/* Bounds the lanes, and merges those that may pay into `children`, best first. Returns their new number. */
static int rank_lanes(ts_mapper *mapper, const int *choices, int lanes, ts_estimate floor, child *children,
                      int count) {
    if (lanes > 0)
        bound_lanes(mapper, lanes);
    for (int lane = 0; lane < lanes; lane++) {
        child added = {choices[lane], higher(ts_mapper_lane(mapper, lane), floor)};
        if (!is_worth_visiting(mapper, added.bound))
            continue;
        ts_score score = ts_score_of(&mapper->request, added.bound);
        int at = count++;
        for (; at > 0 && ts_is_better(score, ts_score_of(&mapper->request, children[at - 1].bound)); at--)
            children[at] = children[at - 1];
        children[at] = added;
    }
    return count;
}

static void forget_lanes(ts_pass *pass) {
    for (int lane = 0; lane < TS_LANES; lane++)
        pass->stale[lane] = TS_EVERYTHING;
}

static void load_trial(ts_pass *pass, int lane, uint32_t changed) {
    ts_node_load(&pass->splits, &pass->trial, lane, changed | pass->stale[lane]);
    pass->stale[lane] = changed;
}

static void visit(ts_mapper *mapper, ts_node *node, ts_estimate bound);

/* Visits a copy of the trial node, which may grow by a keep. */
static void visit_trial(ts_mapper *mapper, ts_estimate bound) {
    ts_pass *pass = &mapper->pass;
    size_t bytes = ts_node_bytes(&pass->trial);
    if (pass->stack_bytes + sizeof(ts_node) > sizeof pass->stack) {
        skip(mapper, bound, lead_of(mapper, bound));
        return;
    }
    ts_node *node = memcpy(pass->stack + pass->stack_bytes, &pass->trial, bytes);
    pass->stack_bytes += bytes;
    visit(mapper, node, bound);
    pass->stack_bytes -= bytes;
}

static bool try_link(ts_pass *pass, const ts_node *node, ts_link link) {
    memcpy(&pass->trial, node, ts_node_bytes(node));
    return ts_chain_extend(&pass->splits, &pass->trial, link) && ts_node_fit(&pass->splits, &pass->trial);
}

static void visit_links(ts_mapper *mapper, const ts_node *node, ts_estimate bound) {
    ts_pass *pass = &mapper->pass;
    ts_link links[TS_MAX_LINKS];
    child children[TS_MAX_LINKS];
    int choices[TS_LANES];
    int link_count = ts_chain_links(&pass->splits, node, pass->starts_outermost, links);
    int count = 0;
    N_LINKS++;
    for (int next = 0; next < link_count;) {
        int lanes = 0;
        for (; next < link_count && lanes < TS_LANES; next++) {
            if (!try_link(pass, node, links[next]))
                continue;
            load_trial(pass, lanes, TS_EVERYTHING);
            choices[lanes++] = next;
        }
        count = rank_lanes(mapper, choices, lanes, bound, children, count);
    }
    for (int i = 0; i < count; i++)
        if (is_worth_visiting(mapper, children[i].bound) && try_link(pass, node, links[children[i].choice]))
            visit_trial(mapper, children[i].bound);
}

/* A range cut in two, with the bound of each half. */
typedef struct {
    ts_variable variable;
    ts_size_range halves[2];
    ts_estimate bounds[2];
    double work; /* a guess at how much is left to do in both, if the node has 1 */
} probe;

static bool take_half(const ts_pass *pass, ts_node *node, const probe *cut, int half) {
    return ts_node_narrow(&pass->splits, node, cut->variable, cut->halves[half]) &&
           (half == 0 || cut->variable.dim == TS_TILES || ts_node_fit(&pass->splits, node));
}

static bool try_half(ts_pass *pass, const ts_node *node, const probe *cut, int half) {
    memcpy(&pass->trial, node, ts_node_bytes(node));
    pass->trial.changed = 0;
    return take_half(pass, &pass->trial, cut, half);
}

enum { PROBES_AT_ONCE = TS_LANES / 2 };

static void bound_probes(ts_mapper *mapper, const ts_node *node, ts_estimate floor, probe *cuts, int count) {
    ts_pass *pass = &mapper->pass;
    ts_estimate *bounds[TS_LANES];
    int lanes = 0;
    N_PROBES++;
    for (probe *cut = cuts; cut < cuts + count; cut++) {
        ts_node_halves(&pass->splits, node, cut->variable, cut->halves);
        for (int half = 0; half < 2; half++) {
            cut->bounds[half] = (ts_estimate){INFINITY, INFINITY};
            if (!try_half(pass, node, cut, half))
                continue;
            load_trial(pass, lanes, pass->trial.changed);
            bounds[lanes++] = &cut->bounds[half];
        }
    }
    if (lanes > 0)
        bound_lanes(mapper, lanes);
    for (int lane = 0; lane < lanes; lane++)
        *bounds[lane] = higher(ts_mapper_lane(mapper, lane), floor);
}

/* The part of a node's lead over the best that one of its halves keeps. */
static double lead_kept(const ts_mapper *mapper, ts_estimate bound, ts_estimate half) {
    lead before = lead_of(mapper, bound);
    lead after = lead_of(mapper, half);
    double floor = 1 + mapper->pass.tolerance;
    if (isinf(before.factor))
        return ts_score_of(&mapper->request, bound).first / ts_score_of(&mapper->request, half).first;
    if (after.is_tied != before.is_tied)
        return 0;
    return (1 / floor - 1 / after.factor) / (1 / floor - 1 / before.factor);
}

static void rate(const ts_mapper *mapper, ts_estimate bound, probe *cut) {
    cut->work = 0;
    for (int half = 0; half < 2; half++) {
        double kept = lead_kept(mapper, bound, cut->bounds[half]);
        cut->work += pow(kept, K_POWER);
    }
    cut->work += cut->variable.dim == TS_TILES
                     ? K_TILES
                     : K_WIDTH * sqrt(sqrt((double)cut->halves[0].least / (double)cut->halves[1].most));
}

typedef enum { RULED_OUT, NARROWED, CUT } verdict;

/* Probes a node's ranges, and drops each half that cannot pay. If none goes, `best` is the one to cut. */
static verdict probe_ranges(ts_mapper *mapper, ts_node *node, ts_estimate *bound, probe *best) {
    ts_pass *pass = &mapper->pass;
    ts_variable variables[TS_MAX_VARIABLES];
    int count = ts_node_variables(&pass->splits, node, variables);
    verdict result = CUT;
    best->work = INFINITY;
    for (int next = 0; next < count && best->work > K_ENOUGH;) {
        probe cuts[PROBES_AT_ONCE];
        int probes = 0;
        for (; next < count && probes < PROBES_AT_ONCE; next++)
            if (!ts_is_settled(ts_node_range(node, variables[next])))
                cuts[probes++].variable = variables[next];
        ts_estimate before = *bound;
        bound_probes(mapper, node, before, cuts, probes);
        for (probe *cut = cuts; cut < cuts + probes; cut++) {
            bool lower = is_worth_visiting(mapper, cut->bounds[0]);
            bool upper = is_worth_visiting(mapper, cut->bounds[1]);
            if (lower && upper) {
                rate(mapper, before, cut);
                if (cut->work < best->work)
                    *best = *cut;
                continue;
            }
            node->changed = 0;
            if (lower == upper || !take_half(pass, node, cut, upper))
                return RULED_OUT;
            *bound = higher(*bound, cut->bounds[upper]);
            for (int lane = 0; lane < TS_LANES; lane++)
                pass->stale[lane] |= node->changed;
            result = NARROWED;
        }
    }
    return result;
}

static void visit(ts_mapper *mapper, ts_node *node, ts_estimate bound) {
    ts_pass *pass = &mapper->pass;
    forget_lanes(pass);
    while (is_worth_visiting(mapper, bound)) {
        probe cut;
        N_NODES++;
        verdict result = probe_ranges(mapper, node, &bound, &cut);
        if (TRACE && mapper->result->steps > TRACE && mapper->result->steps < TRACE + 300) {
            fprintf(stderr, "%*s%d b=%.4g,%.4g w=%.3f v=%d.%d T[%ld,%ld] %s", (int)(pass->stack_bytes / 1000),
                    "", result, bound.cycles, bound.energy_j, cut.work, cut.variable.keep, cut.variable.dim,
                    node->tiles.least, node->tiles.most, node->is_closed ? "C" : "");
            TS_FOR_EACH(d, mapper->target.problem->live)
                fprintf(stderr, " %ld", pass->splits.plan.shares[d]);
            for (int k = 0; k < node->keep_count; k++) {
                fprintf(stderr, " | L%d%c b%ld-%ld", node->keeps[k].level, "OIW"[node->keeps[k].operand],
                        node -> keeps[k].buffers.least, node->keeps[k].buffers.most);
                TS_FOR_EACH(d, mapper->target.problem->live)
                    fprintf(stderr, " %ld-%ld", node->keeps[k].chunks[d].least,
                            node->keeps[k].chunks[d].most);
            }
            fprintf(stderr, "\n");
        }
        if (result == RULED_OUT)
            return;
        if (result == NARROWED)
            continue;
        if (!node->is_closed && cut.work > K_PLACE) {
            visit_links(mapper, node, bound);
            return;
        }
        if (isinf(cut.work)) {
            N_LEAVES++;
            ts_node_settle(&pass->splits, node);
            ts_mapper_offer(mapper, &pass->splits.plan);
            return;
        }
        int first = ts_is_better(ts_score_of(&mapper->request, cut.bounds[1]),
                                 ts_score_of(&mapper->request, cut.bounds[0]));
        if (try_half(pass, node, &cut, first))
            visit_trial(mapper, cut.bounds[first]);
        forget_lanes(pass);
        bound = cut.bounds[!first];
        if (!take_half(pass, node, &cut, !first))
            return;
    }
}

static void visit_splits(ts_mapper *mapper, int chosen, ts_estimate bound) {
    enum { MOST_CHILDREN = 64 };
    ts_pass *pass = &mapper->pass;
    ts_splits *splits = &pass->splits;
    ts_node_open(splits, &pass->trial);
    if (chosen == splits->count) {
        N_SPLITS++;
        for (int lane = 0; lane < TS_LANES; lane++)
            ts_splits_load(splits, chosen, lane);
        visit_trial(mapper, bound);
        forget_lanes(pass);
        pass->has_open_lanes = false;
        return;
    }
    for (int ways = ts_splits_next(splits, chosen, INT32_MAX);
         ways > 0 && is_worth_visiting(mapper, bound);) {
        child children[MOST_CHILDREN];
        int count = 0;
        if (!pass->has_open_lanes)
            ts_layout_clear(&mapper->layout);
        pass->has_open_lanes = true;
        while (ways > 0 && count + TS_LANES <= MOST_CHILDREN) {
            int choices[TS_LANES];
            int lanes = 0;
            for (; ways > 0 && lanes < TS_LANES; lanes++) {
                ts_splits_choose(splits, chosen, ways);
                ts_splits_load(splits, chosen + 1, lanes);
                ts_splits_choose(splits, chosen, 1);
                choices[lanes] = ways;
                ways = ts_splits_next(splits, chosen, ways - 1);
            }
            count = rank_lanes(mapper, choices, lanes, bound, children, count);
        }
        for (int i = 0; i < count; i++) {
            ts_splits_choose(splits, chosen, children[i].choice);
            if (is_worth_visiting(mapper, children[i].bound))
                visit_splits(mapper, chosen + 1, children[i].bound);
        }
        ts_splits_choose(splits, chosen, 1);
    }
}

void ts_search_pass(ts_mapper *mapper, double tolerance) {
    ts_pass *pass = &mapper->pass;
    if (getenv("KP"))
        K_PLACE = atof(getenv("KP"));
    if (getenv("KTR"))
        TRACE = atol(getenv("KTR"));
    if (getenv("KL"))
        K_TILES = atof(getenv("KL"));
    if (getenv("KD"))
        K_WIDTH = atof(getenv("KD"));
    if (getenv("KE"))
        K_ENOUGH = atof(getenv("KE"));
    if (getenv("KW"))
        K_POWER = atof(getenv("KW"));
    pass->tolerance = tolerance;
    pass->least_skipped = INFINITY;
    pass->most_lag = 1;
    pass->stack_bytes = 0;
    ts_mapper_take_steps(mapper, 0);
    for (const ts_root *root = mapper->roots; root < mapper->roots + mapper->root_count; root++) {
        if (!is_worth_visiting(mapper, root->estimate))
            continue;
        ts_mapper_plant(mapper, root->binding);
        ts_layout_clear(&mapper->layout);
        ts_splits_open(&pass->splits, &mapper->layout);
        pass->has_open_lanes = true;
        pass->starts_outermost = getenv("KT") ? atoi(getenv("KT")) : ts_outermost_matters(&mapper->layout);
        visit_splits(mapper, 0, root->estimate);
    }
    if (getenv("KV"))
        fprintf(stderr,
                "  tol %g steps %ld best %.8g skipped %.8g splits %ld nodes %ld links %ld leaves %ld probes "
                "%ld\n",
                tolerance, (long)mapper->result->steps, mapper->best.first, pass->least_skipped, N_SPLITS,
                N_NODES, N_LINKS, N_LEAVES, N_PROBES);
    N_SPLITS = N_NODES = N_LINKS = N_LEAVES = N_PROBES = 0;
}
