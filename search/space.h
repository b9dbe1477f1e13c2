/* A design space as the strategies see it: each parameter is a count of values, and a point picks one index
 * for each. What the values mean is the caller's business. */
#ifndef TS_SEARCH_SPACE_H
#define TS_SEARCH_SPACE_H

#include <stdbool.h>
#include <stdint.h>

enum { TS_MAX_PARAMETERS = 64, TS_MAX_VALUES = 1000000000 };

typedef struct {
    int32_t count;   /* 1 to TS_MAX_VALUES */
    bool is_ordered; /* neighbouring indices are neighbouring values */
} ts_parameter;

typedef struct {
    int count;
    ts_parameter parameters[TS_MAX_PARAMETERS];
} ts_space;

typedef struct {
    int32_t index[TS_MAX_PARAMETERS];
} ts_point;

/* The number of points, or INT64_MAX if there are more. */
int64_t ts_space_size(const ts_space *space);

/* The decimal logarithm of the number of points, however many. */
double ts_space_log10_size(const ts_space *space);

bool ts_space_contains(const ts_space *space, const ts_point *point);

/* Names a point in 63 bits: by its position in the grid while the size is below INT64_MAX, and by a hash
 * beyond that, where a collision costs no more than one point never tried. */
uint64_t ts_space_key(const ts_space *space, const ts_point *point);

/* The point at a position of the grid, in which the last parameter changes fastest. */
void ts_space_point_at(const ts_space *space, int64_t position, ts_point *out);

#endif
