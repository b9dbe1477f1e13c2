/* The middle part of the mapper's tree: which keep comes next in a node's chain. It leaves out loops and
 * orders that cannot be better than another that it keeps; docs/mapper.md says why each rule loses nothing.
 */
#ifndef TS_COSTMODEL_MAPPER_CHAIN_H
#define TS_COSTMODEL_MAPPER_CHAIN_H

#include "costmodel/mapper/node.h"

typedef enum { TS_LINK_NEXT, TS_LINK_OUTERMOST, TS_LINK_CLOSE } ts_link_kind;

typedef struct {
    uint8_t kind; /* a ts_link_kind */
    uint8_t level, operand;
} ts_link;

enum { TS_MAX_LINKS = TS_MAX_KEEPS + 1 };

/* Every way to go on from a node that is not closed. Returns their number. Unless tiles are pinned, the
 * outermost keep comes first, since it decides the traffic of the homes. */
int ts_chain_links(const ts_splits *splits, const ts_node *node, ts_link *out);

/* False if no plan is left. */
bool ts_chain_extend(const ts_splits *splits, ts_node *node, ts_link link);

#endif
