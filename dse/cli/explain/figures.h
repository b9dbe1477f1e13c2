/* Figures of an explanation, as text. All that `explain` prints is read from its JSON, so the two agree. A
 * key that is asked for must be there. */
#ifndef TS_DSE_CLI_EXPLAIN_FIGURES_H
#define TS_DSE_CLI_EXPLAIN_FIGURES_H

#include "base/units.h"

#include <jansson.h>

json_t *ts_member(const json_t *object, const char *key);
double ts_number_at(const json_t *object, const char *key);
const char *ts_text_at(const json_t *object, const char *key);

ts_short_text ts_count_at(const json_t *object, const char *key);
ts_short_text ts_quantity_at(const json_t *object, const char *key, ts_unit unit);

/* "12.5%", and with a sign "-12.5%" or "0%". Only nothing at all reads "0%". */
ts_short_text ts_share_text(double share);
ts_short_text ts_change_text(double change, double base);

/* Cut off with "..." if it is too long for a cell. */
typedef struct {
    char text[256];
} ts_phrase;

/* "a, b, c" of a list of strings. */
ts_phrase ts_list_text(const json_t *list);

/* "m 32 x k 64" of extents by dimension. */
ts_phrase ts_extents_text(const json_t *extents);

/* "dram, 97% busy" of an op's row. */
ts_phrase ts_limit_text(const json_t *op);

/* Whether two ops' rows, which may be null, have the same figures, as a model's repeated layers do. */
bool ts_ops_look_alike(const json_t *a, const json_t *b);

enum { TS_MAX_ROW_GROUPS = 10 };

typedef struct {
    const json_t *first;
    int count;
} ts_row_group;

/* Gathers the first `count` rows into groups of alike ones, in order, until the groups run out. */
int ts_group_rows(const json_t *rows, size_t count, bool (*alike)(const json_t *, const json_t *),
                  ts_row_group *groups);

#endif
