/* How a search spends its steps: descents first, then passes over the tree with less and less tolerance. */
#ifndef TS_COSTMODEL_MAPPER_EFFORT_H
#define TS_COSTMODEL_MAPPER_EFFORT_H

#include "costmodel/mapper/mapper.h"

/* Searches the mapper's roots, of which there is one at least. Returns the gap that it proved. */
double ts_spend_effort(ts_mapper *mapper);

#endif
