#include "base/index.h"

#include <string.h>

struct ts_index_slot {
    uint32_t hash;
    int position_after; /* position + 1, so that a zeroed slot is empty */
};

int ts_index_next(const ts_index *index, uint64_t hash, size_t *probe) {
    while (index->capacity) {
        struct ts_index_slot slot = index->slots[((uint32_t)hash + (*probe)++) & (index->capacity - 1)];
        if (slot.position_after == 0 || slot.hash == (uint32_t)hash)
            return slot.position_after - 1;
    }
    return -1;
}

static void place(ts_index *index, struct ts_index_slot slot) {
    size_t at = slot.hash;
    while (index->slots[at & (index->capacity - 1)].position_after)
        at++;
    index->slots[at & (index->capacity - 1)] = slot;
    index->count++;
}

bool ts_index_add(ts_index *index, ts_arena *arena, uint64_t hash, int position) {
    if (2 * (index->count + 1) > index->capacity) {
        ts_index larger = {.capacity = index->capacity ? 2 * index->capacity : 64};
        larger.slots = TS_NEW(arena, struct ts_index_slot, larger.capacity);
        if (!larger.slots)
            return false;
        for (size_t i = 0; i < index->capacity; i++)
            if (index->slots[i].position_after)
                place(&larger, index->slots[i]);
        *index = larger;
    }
    place(index, (struct ts_index_slot){(uint32_t)hash, position + 1});
    return true;
}

void ts_index_clear(ts_index *index) {
    if (index->capacity)
        memset(index->slots, 0, index->capacity * sizeof *index->slots);
    index->count = 0;
}
