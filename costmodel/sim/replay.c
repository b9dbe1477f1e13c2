#include "costmodel/sim/replay.h"

#include "base/checked.h"
#include "costmodel/sim/lanes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A chunk is short beside both the op and its typical task, but no shorter than the chip can tell. */
enum { CHUNKS_OF_AN_OP = 512, CHUNKS_OF_A_TASK = 8 };
static const double SHORTEST_CHUNK_CYCLES = 1;

double ts_replay_tiles(const ts_problem *problem, const ts_mapping *mapping) {
    ts_tile largest = ts_tile_whole(problem);
    double reaching = 1;
    double tiles = 0;
    for (const ts_step *step = mapping->steps; step < mapping->steps + mapping->step_count; step++) {
        if (step->kind == TS_STEP_KEEP) {
            tiles += reaching;
            continue;
        }
        int64_t *extent = &largest.spans[step->dim].size;
        int64_t clipped = ts_min(*extent, step->size);
        int64_t quotient = ts_ceil_div(*extent, step->size);
        reaching *= (double)(step->kind == TS_STEP_LOOP ? quotient : clipped);
        *extent = step->kind == TS_STEP_LOOP ? clipped : quotient;
    }
    return tiles + reaching;
}

/* A home that is sent partial sums holds the whole output at their width. */
static ts_status take_room(ts_scene *scene, ts_error *err) {
    const ts_operand *output = &scene->problem->operands[TS_OUTPUT];
    for (int l = 0; l < scene->chip->level_count; l++) {
        const ts_level *level = &scene->chip->levels[l];
        double wider = 0;
        if (scene->home_gets_sums && l == scene->placement->homes[TS_OUTPUT])
            wider = (double)output->elements * (scene->issuer.sum_bytes - output->element_bytes) /
                    (double)level->instances;
        if (!ts_add(scene->placement->reserved[l], (int64_t)fmin(wider, 0x1p62), &scene->taken_bytes[l]))
            scene->taken_bytes[l] = INT64_MAX;
        if (level->kind == TS_LEVEL_MEMORY && scene->taken_bytes[l] > level->memory.size_bytes)
            return TS_FAIL(err, TS_EINPUT,
                           "over capacity: the tensors that live in '%s' take %" PRId64
                           " bytes of its %" PRId64,
                           level->name, scene->taken_bytes[l], level->memory.size_bytes);
    }
    return TS_OK;
}

/* Tallies without `pacing`. */
static ts_status play(ts_scene *scene, const ts_pacing *pacing, const atomic_bool *cancel,
                      ts_events_result *result, ts_error *err) {
    scene->events = ts_events_new(scene->arena, cancel);
    if (!scene->events)
        return TS_NO_MEMORY(err);
    memset(scene->out->bytes, 0, sizeof scene->out->bytes);
    TS_TRY(ts_scene_lay_out(scene, err));
    TS_TRY(take_room(scene, err));
    for (const ts_sim_leg *leg = scene->legs; leg < scene->legs + scene->leg_count; leg++)
        if (leg->depth > 0)
            TS_TRY(ts_add_transfer_lanes(scene, leg, err));
    TS_TRY(ts_add_compute_lanes(scene, err));
    TS_TRY(pacing ? ts_events_run(scene->events, *pacing, result, err)
                  : ts_events_tally(scene->events, result, err));
    return ts_coverage_check(&scene->coverage, scene->problem, err);
}

/* The tally finds the time of the busiest resource, which sets the length of a chunk, and which memories
 * need room for sums. Under ideal execution the second pass is a tally again, to check that room. */
static ts_status play_twice(const ts_scene *blank, ts_scene *scene, const ts_replay_options *options,
                            ts_error *err) {
    const ts_chip *chip = blank->chip;
    ts_replay *out = blank->out;
    ts_events_result result;
    *scene = *blank;
    TS_TRY(play(scene, NULL, options->cancel, &result, err));
    double chunks = fmax(CHUNKS_OF_AN_OP, CHUNKS_OF_A_TASK * (double)result.most_tasks);
    ts_pacing pacing = {fmax(SHORTEST_CHUNK_CYCLES, result.cycles / chunks) / options->fineness,
                        chip->execution == TS_BULK_SYNCHRONOUS, chip->sync_cycles};
    bool home_gets_sums = scene->home_gets_sums;
    uint32_t keeps_get_sums = scene->keeps_get_sums;
    ts_arena_free(blank->arena);
    *scene = *blank;
    scene->home_gets_sums = home_gets_sums;
    scene->keeps_get_sums = keeps_get_sums;
    TS_TRY(play(scene, chip->execution == TS_IDEAL ? NULL : &pacing, options->cancel, &result, err));
    /* The last bits of a long sum must not cost a cycle. */
    out->cycles = fmax(1, ceil(result.cycles * (1 - 1e-11) - 1e-6));
    out->busiest_cycles = result.busiest_cycles;
    out->events = result.events;
    if (result.busiest >= 0)
        snprintf(out->busiest, sizeof out->busiest, "%s",
                 ts_events_resource_name(scene->events, result.busiest));
    return TS_OK;
}

static bool keep_slices(ts_replay *replay, ts_arena *arena) {
    if (replay->slice_count == 0) {
        replay->slices = NULL;
        return true;
    }
    replay->slices = ts_arena_copy(arena, replay->slices, (size_t)replay->slice_count, sizeof(ts_slice));
    for (int64_t i = 0; replay->slices && i < replay->slice_count; i++) {
        replay->slices[i].part = ts_arena_printf(arena, "%s", replay->slices[i].part);
        if (!replay->slices[i].part)
            return false;
    }
    return replay->slices != NULL;
}

ts_status ts_replay_nest(const ts_chip *chip, const ts_problem *problem, const ts_placement *placement,
                         const ts_mapping *mapping, const ts_replay_options *options, ts_arena *arena,
                         ts_replay *out, ts_error *err) {
    ts_arena scratch = {0};
    ts_slice *slices = calloc((size_t)options->most_slices + 1, sizeof *slices);
    uint8_t *marks = malloc(TS_MAX_GAPPED_SPAN);
    const ts_scene blank = {chip,
                            problem,
                            placement,
                            mapping,
                            &scratch,
                            .marks = {marks, false},
                            .most_slices = options->most_slices,
                            .out = out};
    ts_scene scene;
    *out = (ts_replay){.slices = slices};
    ts_status status = slices && marks ? play_twice(&blank, &scene, options, err) : TS_NO_MEMORY(err);
    if (status == TS_OK && !keep_slices(out, arena))
        status = TS_NO_MEMORY(err);
    if (status != TS_OK)
        *out = (ts_replay){0};
    ts_arena_free(&scratch);
    free(marks);
    free(slices);
    return status;
}
