/* What a graph stands for, beyond its ops: the step of a language model, and what its author assumed. */
#ifndef TS_WORKLOAD_ABOUT_H
#define TS_WORKLOAD_ABOUT_H

#include <stdint.h>

typedef enum { TS_PHASE_NONE, TS_PHASE_PREFILL, TS_PHASE_DECODE, TS_PHASE_COUNT } ts_phase;

/* Starts with "none" and ends in NULL. Users choose among those from TS_PHASE_PREFILL on. */
extern const char *const ts_phase_names[TS_PHASE_COUNT + 1];

typedef struct {
    ts_phase phase;
    int64_t tokens;         /* of the prompt, or of the context with the new token; 0 without a phase */
    int64_t batch;          /* sequences; 0 without a phase */
    int64_t outside_params; /* the part of the graph's `params` that belongs to parts that it does not run */
    const char *notes;      /* assumptions to print, each ending in a newline; may be NULL */
} ts_about;

#endif
