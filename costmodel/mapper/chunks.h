/* The chunk sizes worth trying along one dimension. For each number of trips that is the smallest size that
 * gives it, since a larger one takes more room for the same transfers; and the smallest that also fills the
 * engine's blocks. */
#ifndef TS_COSTMODEL_MAPPER_CHUNKS_H
#define TS_COSTMODEL_MAPPER_CHUNKS_H

#include "costmodel/mapper/tree.h"

typedef struct {
    int64_t whole; /* the extent to cut; always a size itself */
    int64_t unit;  /* sizes are multiples of this */
    int64_t grain; /* a multiple of `unit`, whose multiples are tried too */
    bool exact;    /* sizes must divide `whole` */
} ts_chunk_sizes;

/* The largest size up to `limit`, or 0. */
int64_t ts_chunk_at_most(const ts_chunk_sizes *sizes, int64_t limit);

/* Covers the sizes from `least` to `most` with up to TS_LANES ranges of about equal ratio, largest first. */
int ts_chunk_ranges(const ts_chunk_sizes *sizes, int64_t least, int64_t most, ts_choice *out);

#endif
