/* The branch and bound, depth first. It chooses the splits, and then cuts a node's ranges or adds a keep to
 * its chain, whichever looks more like ruling it out. */
#ifndef TS_COSTMODEL_MAPPER_SEARCH_H
#define TS_COSTMODEL_MAPPER_SEARCH_H

#include "costmodel/mapper/mapper.h"

/* Looks through the tree for mappings that beat the best so far by `tolerance`, until the steps run out. */
void ts_search_pass(ts_mapper *mapper, double tolerance);

#endif
