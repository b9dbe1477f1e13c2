#include "costmodel/mapper/pins.h"

bool ts_pins_shape_tiles(const ts_level_pins *pins) {
    bool has_size = false;
    for (int d = 0; d < TS_MAX_DIMS; d++)
        has_size |= pins->sizes[d] > 0;
    return has_size || pins->order_count > 0;
}

ts_status ts_pins_check(const ts_pins *pins, const ts_target *target, ts_error *err) {
    for (int level = 0; level < target->chip->level_count; level++) {
        const ts_level_pins *here = &pins->levels[level];
        const char *name = target->chip->levels[level].name;
        bool is_on_a_path = false;
        for (int o = 0; o < target->problem->lead_count; o++) {
            const char *operand = ts_operand_name(target->problem, o);
            bool is_stop = ts_path_find(&target->paths[o], level) >= 0;
            is_on_a_path |= is_stop && !ts_has(here->bypasses, o);
            if (ts_has(here->keeps, o) && !is_stop)
                return TS_FAIL(err, TS_EINPUT, "the pin has '%s' keep the %s, which it cannot", name,
                               operand);
            if (ts_has(here->bypasses, o) && level == target->paths[o].feed)
                return TS_FAIL(err, TS_EINPUT, "the pin has the %s bypass '%s', which feeds it to the engine",
                               operand, name);
        }
        if (!is_on_a_path && (ts_pins_shape_tiles(here) || here->buffers))
            return TS_FAIL(err, TS_EINPUT,
                           "the pin shapes the tiles of '%s', which none of this op's tiles pass", name);
    }
    return TS_OK;
}
