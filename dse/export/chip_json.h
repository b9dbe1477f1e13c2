/* A resolved chip as JSON and back, exact to the last bit. Keys name their units, and null is "no limit". */
#ifndef TS_DSE_EXPORT_CHIP_JSON_H
#define TS_DSE_EXPORT_CHIP_JSON_H

#include "hwspec/chip.h"

#include <jansson.h>

/* A new reference, or NULL if memory runs out. Dump it at jansson's default precision. */
json_t *ts_chip_to_json(const ts_chip *chip);

/* Checks everything, since people edit these files. `path` is where the value lies in its document ("chip");
 * TS_EINPUT starts with the path at fault, as in "chip.levels[2].size_bytes: ...". */
ts_status ts_chip_from_json(const json_t *value, const char *path, ts_chip *out, ts_error *err);

#endif
