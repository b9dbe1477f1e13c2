/* Turns traffic into time, energy and bytes held; docs/model.md has the equations. The exact price and the
 * mapper's bounds both come through here, and no result falls when any traffic rises, so a lower bound on
 * the traffic gives a lower bound on the cost. */
#ifndef TS_COSTMODEL_COST_LEDGER_H
#define TS_COSTMODEL_COST_LEDGER_H

#include "costmodel/cost/lanes.h"
#include "costmodel/cost/target.h"

/* Words that pass one point of a path, as three factors. */
typedef struct {
    ts_lanes sweep;  /* in one pass over the tiles of the dimensions that index the operand */
    ts_lanes passes; /* such passes, in time and over copies */
    ts_lanes copies; /* that go at the same time */
} ts_traffic;

typedef struct {
    ts_lanes bytes;
    ts_lanes words, fresh; /* an output's: all, and those that start from zero and so are not read back */
} ts_volume;

typedef struct {
    ts_volume all, busiest; /* of all instances together; of the first, which has the most */
    ts_lanes tile_bytes;    /* the busiest's mean for one tile */
} ts_flow;

typedef struct {
    ts_lanes kept;  /* 1 or 0 */
    ts_lanes maybe; /* 1 while the mapper has not decided: the flow above is then the least possible */
    ts_lanes buffers, transfers, tile_words;
    ts_lanes depth; /* transfers that can be under way or in use at once; a bound takes the most buffers */
} ts_keep;

/* One operand under one mapping. Flow s is just above stop s, and the last is the engine's. */
typedef struct {
    ts_flow flows[TS_MAX_LEVELS + 1];
    ts_keep keeps[TS_MAX_LEVELS];
    unsigned bypassed; /* a bit for each stop that every lane passes by; its keep is not filled in */
    ts_lanes remote;   /* the part of a spread operand that is not where it is needed */
} ts_route;

enum { TS_LOAD_IN, TS_LOAD_OUT, TS_LOAD_ENGINE, TS_LOAD_FIRST, TS_LOAD_LAST, TS_LOAD_COUNT };

typedef struct {
    ts_lanes loads[TS_MAX_RESOURCES][TS_LOAD_COUNT]; /* cycles */
    ts_lanes held[TS_MAX_LEVELS];                    /* bytes of each instance */
    ts_lanes latency[2], one_tile[2];                /* of the slowest path in, and out */
    ts_lanes serial;                                 /* cycles that the engine waits for single buffers */
    ts_lanes energy_j;
    /* For each keep: the cycles that one buffer waits for its later transfers, and its part of the work. */
    int keep_count;
    struct {
        ts_lanes cycles, part;
    } turns[TS_MAX_LEVELS * TS_MAX_LEADS + TS_MAX_OPERANDS];
} ts_ledger;

/* The transfers from one memory to the next that keeps the operand, as if nothing else moved. */
typedef struct {
    ts_lanes cycles, tile_cycles, cycles_per_byte, latency;
} ts_leg;

typedef struct {
    ts_lanes cycles, energy_j;
    ts_lanes compute, epilogue, fill, drain;
    ts_lanes working, moving; /* the engine with its waits; the busiest resource between the memories */
} ts_outcome;

/* `distinct` is the part of the operand that the traffic belongs to. A result is narrow on its last trip,
 * unless other copies still hold partial sums of it. */
TS_INLINE ts_volume ts_volume_of(const ts_target *target, int operand, ts_traffic traffic, ts_lanes distinct,
                                 ts_lanes final_bytes) {
    ts_lanes words = traffic.sweep * traffic.passes;
    if (operand != TS_OUTPUT)
        return (ts_volume){words * final_bytes, words, words};
    ts_lanes bytes =
        ts_positive(words - distinct) * target->work.partial_bytes[TS_OUTPUT] + distinct * final_bytes;
    return (ts_volume){bytes, words, distinct * traffic.copies};
}

/* `share` is the busiest instance's part of the operand, and `tiles` the number that make up its sweep. */
TS_INLINE ts_flow ts_flow_of(const ts_target *target, int operand, ts_traffic all, ts_traffic busiest,
                             ts_lanes share, ts_lanes tiles) {
    const ts_operand *spec = &target->problem->operands[operand];
    ts_lanes width = ts_all(spec->element_bytes);
    ts_lanes elements = ts_all((double)spec->elements);
    if (operand == TS_OUTPUT)
        width = ts_if_less(ts_all(1), all.copies, ts_all(target->work.partial_bytes[TS_OUTPUT]), width);
    ts_flow flow = {ts_volume_of(target, operand, all, elements, width),
                    ts_volume_of(target, operand, busiest, elements * share, width),
                    busiest.sweep * busiest.copies * width / tiles};
    if (spec->density < 1) {
        flow.all.bytes *= spec->density;
        flow.busiest.bytes *= spec->density;
        flow.tile_bytes *= spec->density;
    }
    return flow;
}

/* A constant that is spread over `instances` is laid out so that each holds a part that it needs. */
TS_INLINE ts_lanes ts_remote_part(const ts_target *target, int operand, ts_lanes share) {
    double instances = (double)target->chip->levels[target->paths[operand].home].instances;
    return target->problem->operands[operand].is_constant ? ts_positive(1 - 1 / (share * instances))
                                                          : ts_all(1);
}

/* A width that is no binary fraction must not cost a byte more through its last bit. */
TS_INLINE ts_lanes ts_whole_bytes(ts_lanes bytes) {
    return ts_ceiling(bytes * (1 - 0x1p-46));
}

/* Bytes of one buffer. Partial sums are wider than results, and a contraction's feed always holds them. */
TS_INLINE ts_lanes ts_buffer_bytes(const ts_target *target, int operand, const ts_route *route, int stop) {
    const ts_path *path = &target->paths[operand];
    const ts_operand *spec = &target->problem->operands[operand];
    bool is_feed = path->stops[stop].level == path->feed;
    ts_lanes words = route->keeps[stop].tile_words;
    ts_lanes partial = ts_all(target->work.partial_bytes[operand]);
    ts_lanes width = partial;
    if (operand == TS_OUTPUT && !(is_feed && target->problem->kind == TS_OP_CONTRACTION))
        width = ts_if_less(ts_all((double)spec->elements), route->flows[stop + 1].all.words, partial,
                           ts_all(spec->element_bytes));
    if (is_feed)
        words = ts_larger(words, ts_all((double)target->work.block_words[operand]));
    return ts_whole_bytes(words * width);
}

TS_INLINE void ts_ledger_open(const ts_target *target, ts_ledger *ledger) {
    for (int r = 0; r < target->resource_count; r++)
        for (int load = 0; load < TS_LOAD_COUNT; load++)
            ledger->loads[r][load] = ts_all(0);
    for (int level = 0; level < target->depth; level++)
        ledger->held[level] = ts_all(0);
    ledger->latency[0] = ledger->latency[1] = ledger->one_tile[0] = ledger->one_tile[1] = ts_all(0);
    ledger->serial = ts_all(0);
    ledger->keep_count = 0;
    ledger->energy_j = ts_all(target->work.energy_j);
}

/* Sends `weight` times a flow through a port. `fresh` is the flow whose fresh words need no trip back. */
TS_INLINE void ts_charge_port(const ts_target *target, ts_ledger *ledger, ts_leg *leg, int load,
                              bool is_output, const ts_port *port, const ts_port *back, const ts_flow *flow,
                              ts_lanes fresh_all, ts_lanes fresh_busiest, ts_lanes weight) {
    ts_lanes bytes = flow->busiest.bytes * weight;
    ts_lanes tile_bytes = flow->tile_bytes * weight;
    ledger->energy_j += flow->all.bytes * weight * port->j_per_byte;
    for (int u = 0; u < port->use_count; u++) {
        ts_use use = port->uses[u];
        ledger->loads[use.resource][load] += bytes * use.cycles_per_byte;
        leg->cycles = ts_larger(leg->cycles, bytes * use.cycles_per_byte);
        if (load == TS_LOAD_ENGINE)
            continue;
        ledger->loads[use.resource][TS_LOAD_FIRST + is_output] += tile_bytes * use.cycles_per_byte;
        leg->tile_cycles = ts_larger(leg->tile_cycles, tile_bytes * use.cycles_per_byte);
        leg->cycles_per_byte = ts_larger(leg->cycles_per_byte, weight * use.cycles_per_byte);
    }
    if (!is_output)
        return;
    ts_lanes width = weight * target->work.partial_bytes[TS_OUTPUT];
    ts_lanes back_bytes = ts_positive(flow->busiest.words - fresh_busiest) * width;
    ledger->energy_j += ts_positive(flow->all.words - fresh_all) * width * back->j_per_byte;
    for (int u = 0; u < back->use_count; u++)
        ledger->loads[back->uses[u].resource][load] += back_bytes * back->uses[u].cycles_per_byte;
}

#define TS_CHARGE(port, back, flow, fresh_flow, weight)                                                      \
    ts_charge_port(target, ledger, leg, load, is_output, (port), (back), (flow), (fresh_flow)->all.fresh,    \
                   (fresh_flow)->busiest.fresh, (weight))

TS_INLINE void ts_charge_home(const ts_target *target, ts_ledger *ledger, ts_leg *leg, int operand,
                              bool is_output, const ts_route *route) {
    const ts_path *path = &target->paths[operand];
    const ts_flow *flow = &route->flows[0];
    int load = path->in_place ? TS_LOAD_ENGINE : is_output;
    const ts_operand *spec = &target->problem->operands[operand];
    ts_lanes elements = ts_all((double)spec->elements);
    ts_charge_port(target, ledger, leg, load, is_output, &path->home_port, &path->home_back, flow, elements,
                   elements, ts_all(1));
    for (int c = 0; c < path->climb_count; c++)
        TS_CHARGE(&path->climb[c], &path->climb_back[c], flow, flow, route->remote);
    if (is_output) {
        double wider = (target->work.partial_bytes[TS_OUTPUT] - spec->element_bytes) /
                       (double)target->chip->levels[path->home].instances;
        ledger->held[path->home] +=
            ts_if_less(elements, flow->all.words, ts_whole_bytes(elements * wider), ts_all(0));
    }
}

/* Ends the leg that fills a memory and starts the one that it serves, in the lanes where it keeps. */
TS_INLINE void ts_charge_memory(const ts_target *target, ts_ledger *ledger, ts_leg *leg, ts_leg *whole,
                                int operand, bool is_output, const ts_route *route, int s) {
    const ts_stop *stop = &target->paths[operand].stops[s];
    const ts_keep *keep = &route->keeps[s];
    const ts_flow *above = &route->flows[s];
    const ts_flow *below = &route->flows[s + 1];
    int load = is_output;
    TS_CHARGE(&stop->upper, &stop->upper_back, above, above, keep->kept);

    ts_lanes own_bytes = above->busiest.bytes;
    ts_lanes trips = keep->transfers;
    if (is_output) {
        ts_lanes back = ts_positive(above->busiest.words - above->busiest.fresh);
        own_bytes += back * target->work.partial_bytes[TS_OUTPUT];
        trips += keep->transfers * back / ts_larger(above->busiest.words, ts_all(1));
    }
    ts_lanes dma_cycles = trips * stop->setup + own_bytes * leg->cycles_per_byte;
    ledger->loads[stop->dma][load] += keep->kept * dma_cycles;
    ledger->loads[stop->dma][TS_LOAD_FIRST + is_output] +=
        keep->kept * (stop->setup + above->tile_bytes * leg->cycles_per_byte);
    ts_lanes waited =
        ts_larger(leg->cycles, own_bytes * leg->cycles_per_byte) + trips * (stop->setup + leg->latency);
    ts_lanes part = keep->kept / keep->depth;
    waited *= ts_positive(part - 1 / keep->transfers);
    ledger->serial += ts_if_less(ts_all(1), keep->depth, ts_all(0), waited);
    ledger->turns[ledger->keep_count].cycles = waited;
    ledger->turns[ledger->keep_count++].part = part;
    ledger->held[stop->level] +=
        keep->kept * ts_buffer_bytes(target, operand, route, s) * ts_smaller(keep->buffers, keep->transfers);
    ledger->energy_j +=
        keep->maybe * ts_positive(below->all.bytes - above->all.bytes) * stop->cheapest_j_per_byte;

    whole->tile_cycles += keep->kept * leg->tile_cycles;
    whole->latency += keep->kept * (stop->setup + stop->latency);
    ts_lanes goes_on = 1 - keep->kept - keep->maybe;
    leg->cycles *= goes_on;
    leg->cycles_per_byte *= goes_on;
    leg->latency = leg->latency * goes_on + keep->kept * stop->latency;
    leg->tile_cycles *= 1 - keep->kept;
    if (stop->level == target->paths[operand].feed)
        load = TS_LOAD_ENGINE;
    TS_CHARGE(&stop->lower, &stop->lower_back, below, above, keep->kept);
}

TS_INLINE void ts_charge_route_as(const ts_target *target, ts_ledger *ledger, int operand, bool is_output,
                                  const ts_route *route) {
    const ts_path *path = &target->paths[operand];
    ts_leg whole = {.latency = ts_all(path->home_latency)};
    ts_leg current = whole;
    ts_leg *leg = &current;
    ts_charge_home(target, ledger, leg, operand, is_output, route);
    for (int s = 0; s < path->stop_count; s++) {
        const ts_stop *stop = &path->stops[s];
        if (ts_has(route->bypassed, s))
            continue;
        if (!stop->is_fanout) {
            ts_charge_memory(target, ledger, leg, &whole, operand, is_output, route, s);
            continue;
        }
        int load = stop->level > path->feed ? TS_LOAD_ENGINE : is_output;
        ts_lanes weight = stop->above_home ? route->remote : ts_all(1);
        TS_CHARGE(&stop->upper, &stop->upper_back, &route->flows[s], &route->flows[s], weight);
        TS_CHARGE(&stop->lower, &stop->lower_back, &route->flows[s + 1], &route->flows[s + 1], weight);
        leg->latency += stop->latency;
        whole.latency += stop->latency;
    }
    ledger->latency[is_output] = ts_larger(ledger->latency[is_output], whole.latency);
    ledger->one_tile[is_output] = ts_larger(ledger->one_tile[is_output], whole.tile_cycles);
}

#undef TS_CHARGE

TS_INLINE void ts_charge_route(const ts_target *target, ts_ledger *ledger, int operand,
                               const ts_route *route) {
    if (operand == TS_OUTPUT)
        ts_charge_route_as(target, ledger, TS_OUTPUT, true, route);
    else
        ts_charge_route_as(target, ledger, operand, false, route);
}

TS_INLINE ts_lanes ts_busy_cycles(const ts_ledger *ledger, int resource) {
    const ts_lanes *loads = ledger->loads[resource];
    return loads[TS_LOAD_IN] + loads[TS_LOAD_OUT] + loads[TS_LOAD_ENGINE];
}

/* What the busiest engine does. A bound may know the number of tiles only as a range. */
typedef struct {
    ts_lanes blocks, outputs, fewest_tiles, most_tiles;
} ts_engine_load;

TS_INLINE ts_outcome ts_ledger_settle(const ts_target *target, const ts_ledger *ledger,
                                      ts_engine_load engine) {
    const ts_chip *chip = target->chip;
    const ts_work *work = &target->work;
    ts_outcome out = {.compute =
                          engine.blocks * work->block_cycles + engine.fewest_tiles * work->startup_cycles,
                      .epilogue = engine.outputs * work->epilogue_cycles};
    if (work->epilogue_engine == target->binding.engine) {
        out.compute += out.epilogue;
        out.epilogue = ts_all(0);
    }
    ts_lanes most[TS_LOAD_COUNT] = {[TS_LOAD_ENGINE] = ts_larger(out.compute, out.epilogue),
                                    [TS_LOAD_FIRST] = ledger->one_tile[0],
                                    [TS_LOAD_LAST] = ledger->one_tile[1]};
    ts_lanes busiest = ts_all(0);
    ts_lanes exchange = ts_all(0);
    for (int r = 0; r < target->resource_count; r++) {
        const ts_lanes *loads = ledger->loads[r];
        ts_resource resource = target->resources[r];
        /* The first set-up each way is already part of the latency. */
        double counted = resource.kind == TS_BUSY_DMA && chip->execution != TS_IDEAL
                             ? chip->levels[resource.level].memory.setup_cycles
                             : 0;
        for (int load = 0; load < TS_LOAD_COUNT; load++)
            most[load] = ts_larger(most[load], loads[load] - counted);
        ts_lanes moving =
            ts_positive(loads[TS_LOAD_IN] - counted) + ts_positive(loads[TS_LOAD_OUT] - counted);
        busiest = ts_larger(busiest, moving + loads[TS_LOAD_ENGINE]);
        exchange = ts_larger(exchange, moving);
    }
    ts_lanes computing = most[TS_LOAD_ENGINE];
    ts_lanes latency = ledger->latency[0] + ledger->latency[1];
    out.working = computing;
    if (chip->execution == TS_IDEAL) {
        out.cycles = ts_larger(computing, busiest);
    } else if (chip->execution == TS_BULK_SYNCHRONOUS) {
        out.fill = ledger->latency[0];
        out.drain = ledger->latency[1];
        out.cycles = computing + exchange + latency + (engine.fewest_tiles + 1) * chip->sync_cycles;
    } else {
        out.fill = ledger->latency[0] + most[TS_LOAD_FIRST];
        out.drain = ledger->latency[1] + most[TS_LOAD_LAST];
        /* The engine's share is written apart, so that a bound keeps its whole start-up. */
        ts_lanes one_tile =
            ts_larger(computing / engine.most_tiles,
                      work->startup_cycles +
                          ts_larger(engine.blocks / engine.most_tiles, ts_all(1)) * work->block_cycles);
        out.working = out.fill + computing + ledger->serial + out.drain;
        ts_lanes by_inputs = ledger->latency[0] + most[TS_LOAD_IN] + one_tile + out.drain;
        ts_lanes by_output = out.fill + one_tile + most[TS_LOAD_OUT] + ledger->latency[1];
        out.cycles = ts_larger(ts_larger(out.working, busiest + latency), ts_larger(by_inputs, by_output));
        for (int k = 0; k < ledger->keep_count; k++)
            out.cycles = ts_larger(out.cycles, out.fill + ledger->turns[k].cycles +
                                                   computing * ledger->turns[k].part + out.drain);
    }
    out.moving = exchange;
    out.energy_j = ledger->energy_j;
    return out;
}

#endif
