#include "costmodel/scheduler/schedule.h"

#include "costmodel/cost/check.h"
#include "costmodel/scheduler/residency.h"
#include "costmodel/scheduler/roofline.h"

#include <stdlib.h>

static void list_streams(const ts_chip *chip, ts_segment_detail *detail) {
    detail->stream_count = 0;
    for (int o = 0; o < detail->target.problem->operand_count; o++) {
        int outer = detail->target.paths[o].home;
        bool is_first = true;
        for (int level = outer; level < detail->target.depth; level++) {
            const ts_counts *counts = &detail->counts.at[level][o];
            if (!counts->is_kept)
                continue;
            detail->streams[detail->stream_count++] =
                (ts_stream){o, outer, level, is_first, ts_dma_of(&chip->levels[level].memory, o), *counts};
            outer = level;
            is_first = false;
        }
    }
}

ts_status ts_segment_price(const ts_chip *chip, const ts_segment *segment, ts_cost *cost,
                           ts_segment_detail *detail, ts_error *err) {
    const ts_problem *problem = segment->stage->problem;
    const ts_binding *binding = &segment->mapping.binding;
    if (!ts_target_bind(&detail->target, chip, problem, &segment->placement, binding))
        return TS_FAIL(err, TS_EINPUT, "engine '%s' cannot run a %s in %s on operands with these homes",
                       chip->engines[binding->engine].name, ts_op_kind_names[problem->kind],
                       ts_elements[problem->element].name);
    TS_TRY(ts_mapping_check(&detail->target, &segment->mapping, err));
    TS_TRY(ts_price(&detail->target, &segment->mapping, cost, &detail->counts, err));
    if (cost->overfull >= 0)
        return ts_fail_overfull(&detail->target, cost, &detail->counts, err);
    list_streams(chip, detail);
    return TS_OK;
}

ts_status ts_schedule_total(const ts_chip *chip, const ts_stages *stages, ts_schedule *schedule,
                            ts_error *err) {
    ts_metrics bound;
    TS_TRY(ts_roofline(chip, stages, &bound, err));
    double dram_bytes = 0;
    schedule->cycles = 0;
    schedule->metrics = (ts_metrics){.bound_s = bound.latency_s};
    for (int s = 0; s < schedule->segment_count; s++) {
        const ts_cost *cost = &schedule->segments[s].cost;
        schedule->cycles += cost->cycles;
        schedule->metrics.energy_j += cost->energy_j;
        dram_bytes += ts_whole_bytes(cost->dram_bytes);
    }
    if (dram_bytes >= 0x1p63 || schedule->cycles >= 0x1p63)
        return TS_FAIL(err, TS_ERANGE, "the %s of '%s' pass 2^63",
                       dram_bytes >= 0x1p63 ? "DRAM bytes" : "cycles", stages->graph->name);
    schedule->metrics.latency_s = schedule->cycles / chip->clock_hz;
    schedule->metrics.dram_bytes = (int64_t)dram_bytes;
    return TS_OK;
}

/* Follows the residents from one segment to the next. `homes` has each storage's level plus 1, once known. */
static ts_status settle_homes(const ts_chip *chip, const ts_stages *stages, int s, ts_segment *segment,
                              uint8_t *homes, ts_residents *residents, ts_error *err) {
    const ts_stage *stage = &stages->stages[s];
    int outermost = ts_outermost_memory(chip);
    for (int o = 0; o < stage->problem->operand_count; o++) {
        const ts_storage *storage = stage->storages[o];
        uint8_t *known = &homes[storage - stages->storages];
        int home = segment->placement.homes[o];
        int must = storage->is_external ? outermost : *known - 1;
        const char *name = ts_operand_name(stage->problem, o);
        if (!ts_level_is_home(&chip->levels[home]))
            return TS_FAIL(err, TS_EINPUT,
                           "the %s cannot live in '%s', which is not a memory that holds every role", name,
                           chip->levels[home].name);
        if (must >= 0 && home != must)
            return TS_FAIL(err, TS_EINPUT, "the %s lives in '%s', not in '%s'", name, chip->levels[must].name,
                           chip->levels[home].name);
        if (!*known && home != outermost && !ts_residents_add(residents, storage, home))
            return TS_FAIL(err, TS_ERANGE, "more than %d tensors are on chip at once", TS_MAX_RESIDENTS);
        *known = (uint8_t)(home + 1);
    }
    ts_residents_place(residents, chip, stages, stage, &segment->placement);
    ts_residents_retire(residents, s);
    int64_t short_bytes = 0;
    return ts_placement_check(chip, &segment->placement, &short_bytes, err);
}

ts_status ts_schedule_evaluate(const ts_chip *chip, const ts_stages *stages, ts_schedule *schedule,
                               ts_error *err) {
    uint8_t *homes = calloc((size_t)stages->storage_count + 1, 1);
    ts_segment_detail *detail = malloc(sizeof *detail);
    ts_residents residents = {0};
    ts_status status = homes && detail ? TS_OK : TS_NO_MEMORY(err);
    for (int s = 0; s < schedule->segment_count && status == TS_OK; s++) {
        ts_segment *segment = &schedule->segments[s];
        status = settle_homes(chip, stages, s, segment, homes, &residents, err);
        if (status == TS_OK)
            status = ts_segment_price(chip, segment, &segment->cost, detail, err);
        if (status != TS_OK)
            ts_error_locate(err, "op '%s'", ts_stage_name(stages->graph, segment->stage));
    }
    free(homes);
    free(detail);
    return status == TS_OK ? ts_schedule_total(chip, stages, schedule, err) : status;
}
