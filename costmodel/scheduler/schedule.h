/* A schedule: the one type that the cost model, the store and every exporter read. */
#ifndef TS_COSTMODEL_SCHEDULER_SCHEDULE_H
#define TS_COSTMODEL_SCHEDULER_SCHEDULE_H

#include "costmodel/cost/price.h"
#include "costmodel/scheduler/stages.h"

/* One inference whose inputs, weights and outputs start and end in the outermost memory. */
typedef struct {
    double latency_s;
    double energy_j;
    double bound_s; /* no op-by-op schedule of this graph on this chip is faster */
    int64_t dram_bytes;
} ts_metrics;

/* One stage with the whole chip to itself. */
typedef struct {
    const ts_stage *stage;
    ts_placement placement;
    ts_mapping mapping;
    ts_cost cost;
    double gap; /* that was proved for the schedule's objective; negative if the mapping was given */
} ts_segment;

typedef struct {
    ts_metrics metrics;
    double cycles;
    int segment_count;
    ts_segment *segments; /* in time, each starting when the one before ends */
} ts_schedule;

/* One operand moving tile by tile between a memory that buffers it and the next one out. */
typedef struct {
    int operand;
    int outer, inner; /* memories; an output moves outwards */
    bool is_first;    /* `outer` is the home */
    int dma;          /* the engine of `inner` that moves it */
    ts_counts counts; /* at `inner` */
} ts_stream;

typedef struct {
    ts_target target;
    ts_count_table counts;
    int stream_count;
    ts_stream streams[TS_MAX_OPERANDS * TS_MAX_LEVELS];
} ts_segment_detail;

/* Prices a segment from its stage, placement and mapping. TS_EINPUT if they break a rule, and TS_EINFEASIBLE
 * if a memory overflows. `detail` borrows the chip and the segment. */
ts_status ts_segment_price(const ts_chip *chip, const ts_segment *segment, ts_cost *cost,
                           ts_segment_detail *detail, ts_error *err);

/* Traffic in a sub-byte format may end within a byte. Rounded up, it is never below the tensor's size. */
static inline double ts_whole_bytes(double bytes) {
    return ts_whole_cycles(bytes);
}

/* Sums the segments' costs into the metrics. */
ts_status ts_schedule_total(const ts_chip *chip, const ts_stages *stages, ts_schedule *schedule,
                            ts_error *err);

/* For a schedule that comes from outside, with a segment for each stage that has its homes and its mapping:
 * checks that the homes agree and fit, and fills in everything else. */
ts_status ts_schedule_evaluate(const ts_chip *chip, const ts_stages *stages, ts_schedule *schedule,
                               ts_error *err);

#endif
