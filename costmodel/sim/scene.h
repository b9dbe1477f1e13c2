/* A nest laid on a chip: its copies, where they sit, and the legs by which each operand travels. The lanes of
 * one replay share it. */
#ifndef TS_COSTMODEL_SIM_SCENE_H
#define TS_COSTMODEL_SIM_SCENE_H

#include "costmodel/sim/checks.h"
#include "costmodel/sim/cursor.h"
#include "costmodel/sim/fabric.h"
#include "costmodel/sim/issue.h"
#include "costmodel/sim/replay.h"

/* An operand between a keep, or the engine, and the keep or home that serves it. Copies are numbered by their
 * turns in the splits above the step, the last split fastest. */
typedef struct ts_sim_leg {
    int operand, step;
    int upper, lower;          /* levels, as in a ts_journey */
    struct ts_sim_leg *source; /* NULL for the home */
    struct ts_sim_leg *served; /* NULL for the engine's leg */
    int copies;
    int64_t depth;      /* buffers of each copy; 0 for the engine's leg */
    ts_buffer *buffers; /* copy by copy */
    /* The first of a counter for each copy: its tiles that have arrived, its output tiles that have left, and
     * the tiles of the source that it has no more use for. */
    int arrived, left, passed;
    bool is_sum_below, is_sum_above; /* at that end, other copies hold sums of the same words */
} ts_sim_leg;

typedef struct {
    const ts_chip *chip;
    const ts_problem *problem;
    const ts_placement *placement;
    const ts_mapping *mapping;
    ts_arena *arena;
    ts_events *events;
    ts_fabric fabric;
    ts_issuer issuer;
    ts_marks marks;
    ts_coverage coverage;
    int ways[TS_MAX_STEPS]; /* of each split, the copies that ever get work; 1 for other steps */
    int leg_count;
    ts_sim_leg legs[TS_MAX_STEPS + TS_MAX_OPERANDS];
    ts_sim_leg *feeds[TS_MAX_OPERANDS]; /* the engine's */
    bool home_gets_sums;
    uint32_t keeps_get_sums; /* a bit for each level whose keep of the output is sent partial sums */
    int64_t taken_bytes[TS_MAX_LEVELS]; /* of each instance, before any buffer */
    int64_t most_slices;
    ts_replay *out; /* its slices' names are in `arena` */
} ts_scene;

/* Fills in a scene that has its first six fields. */
ts_status ts_scene_lay_out(ts_scene *scene, ts_error *err);

/* Sets a cursor before the first tile that reaches the leg in one copy. False if memory runs out. */
bool ts_scene_cursor(ts_scene *scene, const ts_sim_leg *leg, int copy, ts_cursor *out);

ts_site ts_scene_site(const ts_scene *scene, const ts_sim_leg *leg, int copy);

/* The copies that one multicast or reduction joins, into room for all the leg's. Returns their number, or 0
 * unless `copy` is the first of them. */
int ts_scene_group(const ts_scene *scene, const ts_sim_leg *leg, int copy, int *members);

/* Whether the copy's sums are added to those of another copy when they reach the source. */
bool ts_scene_adds_to_others(const ts_scene *scene, const ts_sim_leg *leg, const ts_cursor *cursor);

static inline ts_buffer *ts_leg_buffer(const ts_sim_leg *leg, int copy, int64_t tile) {
    return &leg->buffers[copy * leg->depth + tile % leg->depth];
}

static inline int ts_leg_source_copy(const ts_sim_leg *leg, int copy) {
    return copy / (leg->copies / leg->source->copies);
}

/* Records a slice, or counts it as left out. */
void ts_scene_note(ts_scene *scene, int resource, ts_slice slice);

#endif
