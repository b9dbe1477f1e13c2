/* Finds items by hash. The items live in the caller's array; the index holds their positions. Zeroed, it is
 * empty. */
#ifndef TS_BASE_INDEX_H
#define TS_BASE_INDEX_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    struct ts_index_slot *slots;
    size_t count, capacity;
} ts_index;

/* Yields the positions that were added under `hash`, then -1. Start with *probe = 0. */
int ts_index_next(const ts_index *index, uint64_t hash, size_t *probe);

/* False if memory runs out. */
bool ts_index_add(ts_index *index, ts_arena *arena, uint64_t hash, int position);

/* Empties it, and keeps its memory. */
void ts_index_clear(ts_index *index);

#endif
