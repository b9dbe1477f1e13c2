/* What users call the parts of a chip and a problem, for reading mappings and pins. */
#ifndef TS_COSTMODEL_COST_NAMES_H
#define TS_COSTMODEL_COST_NAMES_H

#include "costmodel/cost/mapping.h"

/* Each list is in the order of the indices, ends in NULL, and borrows its strings. */
typedef struct {
    const char *levels[TS_MAX_LEVELS + 1], *engines[TS_MAX_ENGINES + 1];
    const char *dims[TS_MAX_DIMS + 1], *operands[TS_MAX_OPERANDS + 1];
} ts_problem_names;

ts_problem_names ts_names_of(const ts_chip *chip, const ts_problem *problem);

#endif
