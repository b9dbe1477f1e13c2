/* Text files as editors and spreadsheets save them. */
#ifndef TS_BASE_ENCODING_H
#define TS_BASE_ENCODING_H

#include "base/arena.h"

/* Converts UTF-8 or UTF-16, with or without a byte order mark, to UTF-8 with no mark, "\n" at the end of each
 * line, and a plain space for each kind of no-break space. What is neither is read as Latin-1. TS_EINPUT if
 * it is not text. `size` is less than 2^31. */
ts_status ts_text_decode(const void *bytes, size_t size, ts_arena *arena, char **text, ts_error *err);

#endif
