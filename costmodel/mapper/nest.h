/* Writes a leaf of the tree as a loop nest. */
#ifndef TS_COSTMODEL_MAPPER_NEST_H
#define TS_COSTMODEL_MAPPER_NEST_H

#include "costmodel/mapper/tree.h"

/* Whether the loops between the first `placed` keeps can run in the pinned orders. At a leaf, those above the
 * outermost count too. */
bool ts_nest_obeys_order(const ts_tree *tree, int placed, bool is_leaf);

/* `out->steps` has room for TS_MAX_STEPS; false if that is too few. */
bool ts_nest_write(const ts_tree *tree, int placed, ts_mapping *out);

#endif
