/* The choices of the outermost keep, which come first when no operand fits on chip.
 *
 * Its tile bounds every other and must fit its memory, so it decides how often the other operands come from
 * their homes. Left to the end, as it otherwise is, that cost would be missing from every bound above it. */
#ifndef TS_COSTMODEL_MAPPER_OUTERMOST_H
#define TS_COSTMODEL_MAPPER_OUTERMOST_H

#include "costmodel/mapper/tree.h"

/* Whether a layout's tree should start that way. It holds the same mappings either way. */
bool ts_outermost_matters(const ts_layout *layout);

/* A dimension along which the chosen keep's trips are still vague, or -1. */
int ts_outermost_vague_dim(const ts_tree *tree, const ts_cursor *cursor);

/* As ts_tree_choices and ts_tree_writes, for the questions TS_CHOOSE_TOP and TS_CHOOSE_TOP_TRIPS. */
int ts_outermost_choices(const ts_tree *tree, const ts_cursor *cursor, ts_question question, ts_choice *out);
int ts_outermost_writes(const ts_tree *tree, const ts_cursor *cursor, ts_question question, ts_choice choice,
                        ts_write *out);

#endif
