/* The rules that a nest must keep to be priced. */
#ifndef TS_COSTMODEL_COST_CHECK_H
#define TS_COSTMODEL_COST_CHECK_H

#include "costmodel/cost/target.h"

/* TS_EINPUT, naming the step and the rule. Capacity is left to the price. */
ts_status ts_mapping_check(const ts_target *target, const ts_mapping *mapping, ts_error *err);

/* Gives each extra operand that has no keep one beside its carrier's, with as many buffers. `mapping->steps`
 * has room for TS_MAX_STEPS; false if that is too few. */
bool ts_mapping_keep_extras(const ts_target *target, ts_mapping *mapping);

/* The outermost loop that a keep is held across, or the keep itself. */
int ts_mapping_held_from(const ts_mapping *mapping, int keep);

/* How many of the nearest loops leave a keep's tile alone: its operand lacks them, or they make one trip. */
int ts_mapping_most_held(const ts_problem *problem, const ts_mapping *mapping, int keep);

/* The step that keeps an operand in a memory, or -1. */
int ts_mapping_find_keep(const ts_mapping *mapping, int operand, int level);

#endif
