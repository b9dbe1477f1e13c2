/* The mapspace of docs/model.md, listed in full, with no bounds and none of the mapper's short cuts. */
#ifndef TS_TESTS_SUPPORT_MAPSPACE_H
#define TS_TESTS_SUPPORT_MAPSPACE_H

#include "tests/support/cases.h"

typedef void test_mapping_visitor(const ts_target *target, const ts_mapping *mapping);

/* Returns the number of mappings, whether they fit or not, and gives up soon after `limit`. `visit` may be
 * NULL. `is_pinned` lists the mapspace of a search with pins that fix nothing. */
int64_t test_list_mapspace(const test_case *c, bool is_pinned, int64_t limit, test_mapping_visitor *visit);

#endif
