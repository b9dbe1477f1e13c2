/* A schedule: the one type that the cost model, the store and every exporter read. */
#ifndef TS_COSTMODEL_SCHEDULER_SCHEDULE_H
#define TS_COSTMODEL_SCHEDULER_SCHEDULE_H

#include <stdint.h>

/* One inference whose inputs, weights and outputs start and end in the outermost memory. */
typedef struct {
    double latency_s;
    double energy_j;
    double bound_s; /* no schedule of this graph on this chip is faster */
    int64_t dram_bytes;
} ts_metrics;

typedef struct {
    ts_metrics metrics;
} ts_schedule;

#endif
