/* A bump allocator: many allocations, one release. A zeroed ts_arena is empty and ready. One thread at a
 * time. */
#ifndef TS_BASE_ARENA_H
#define TS_BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct ts_arena_block ts_arena_block;

typedef struct {
    ts_arena_block *newest;
} ts_arena;

/* `count` zeroed items, aligned for any type. NULL if memory runs out or the size overflows. */
void *ts_arena_alloc(ts_arena *arena, size_t count, size_t item_size);
#define TS_NEW(arena, type, count) ((type *)ts_arena_alloc((arena), (size_t)(count), sizeof(type)))

/* Copies into the arena; NULL if memory runs out. */
void *ts_arena_copy(ts_arena *arena, const void *items, size_t count, size_t item_size);
char *ts_arena_printf(ts_arena *arena, const char *format, ...) TS_PRINTF(2, 3);

/* Makes room for one more item in an array of `count` items that only this call has ever grown. Returns the
 * array, which may have moved, or NULL. It doubles, so the arena holds at most four times the items. */
void *ts_arena_grow(ts_arena *arena, void *items, size_t count, size_t item_size);

/* Takes over memory from malloc, to free it with the rest. False if memory runs out; it then stays the
 * caller's. */
bool ts_arena_adopt(ts_arena *arena, void *memory);

/* Frees everything and leaves the arena empty. */
void ts_arena_free(ts_arena *arena);

#endif
