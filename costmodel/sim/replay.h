/* Replays one op's nest on the whole chip, tile by tile. docs/simulator.md says what is modelled. */
#ifndef TS_COSTMODEL_SIM_REPLAY_H
#define TS_COSTMODEL_SIM_REPLAY_H

#include "costmodel/cost/mapping.h"

#include <stdatomic.h>

enum {
    TS_MAX_REPLAYED_COPIES = 1 << 14, /* that a nest uses, and instances of a spread home */
    TS_MAX_SPREAD_PAIRS = 1 << 16,    /* for each stream, the pairs of such a copy and such an instance */
    TS_PART_NAME_BYTES = 3 * TS_NAME_BYTES,
};

typedef enum {
    TS_SLICE_COMPUTE,
    TS_SLICE_FOLDED,
    TS_SLICE_LOAD,
    TS_SLICE_RETURN,
    TS_SLICE_DRAIN
} ts_slice_kind;

/* A time for which an engine or a DMA engine had one tile. */
typedef struct {
    const char *part; /* such as "mxu[3]" or "l1[3].dma0" */
    ts_slice_kind kind;
    int operand;
    int64_t tile; /* counted from 0, by that copy */
    double start_cycle, end_cycle;
} ts_slice;

typedef struct {
    int64_t most_slices;       /* to record; those that end first */
    int fineness;              /* 1 or more; chunks are this many times shorter than usual */
    const atomic_bool *cancel; /* may be NULL */
} ts_replay_options;

typedef struct {
    double cycles; /* whole */
    char busiest[TS_PART_NAME_BYTES];
    double busiest_cycles;
    double bytes[TS_MAX_LEVELS][TS_MAX_OPERANDS]; /* read and written, over all instances */
    int64_t events;
    ts_slice *slices;
    int64_t slice_count, slices_left_out;
} ts_replay;

/* At least the number of times that a copy reaches a keep or the engine. A replay's time goes with it. */
double ts_replay_tiles(const ts_problem *problem, const ts_mapping *mapping);

/* The steps name dimensions, operands and levels that exist, in the order of the levels, with sizes of 1 or
 * more. Only the slices go in the arena. TS_EINPUT: a rule is broken. TS_ERANGE: it is past a limit above. */
ts_status ts_replay_nest(const ts_chip *chip, const ts_problem *problem, const ts_placement *placement,
                         const ts_mapping *mapping, const ts_replay_options *options, ts_arena *arena,
                         ts_replay *out, ts_error *err);

#endif
