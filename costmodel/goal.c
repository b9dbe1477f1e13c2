#include "costmodel/goal.h"

const char *const ts_effort_names[TS_EFFORT_COUNT] = {"quick", "normal", "high", "exact"};
const char *const ts_objective_names[TS_OBJECTIVE_COUNT] = {"latency", "energy", "edp", "both"};
const char *const ts_tune_objective_names[TS_OBJECTIVE_COUNT] = {"latency", "energy", "edp", "pareto"};
