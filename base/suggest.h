/* Help for a misspelt name. A list of names has `count` entries or, if `count` is -1, ends in NULL. */
#ifndef TS_BASE_SUGGEST_H
#define TS_BASE_SUGGEST_H

#include "base/error.h"

/* The position of `name` in the list, or -1. */
int ts_name_index(const char *name, const char *const *names, int count);

/* The first of the names closest to `name`, or NULL if none is close enough to be what was meant. */
const char *ts_nearest_name(const char *name, const char *const *names, int count);

/* Appends "; did you mean 'b'? (valid: a, b, c)" to the message. */
void ts_error_suggest(ts_error *err, const char *name, const char *const *names, int count);

#endif
