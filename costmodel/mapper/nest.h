/* Writes a plan as a loop nest. */
#ifndef TS_COSTMODEL_MAPPER_NEST_H
#define TS_COSTMODEL_MAPPER_NEST_H

#include "costmodel/mapper/layout.h"

/* Whether the loops between the keeps can run in the pinned orders. In a whole plan, those above the
 * outermost keep count too, and every memory with a pinned tile or order must keep something. */
bool ts_nest_obeys_pins(const ts_layout *layout, const ts_plan *plan, bool is_whole);

/* `out->steps` has room for TS_MAX_STEPS; false if that is too few. */
bool ts_nest_write(const ts_layout *layout, const ts_plan *plan, ts_mapping *out);

#endif
