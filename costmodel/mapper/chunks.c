#include "costmodel/mapper/chunks.h"

#include "costmodel/mapper/batch.h"

#include <assert.h>
#include <math.h>

static int64_t multiple_at_most(int64_t whole, int64_t unit, int64_t limit) {
    if (limit < unit)
        return 0;
    int64_t units = ts_ceil_div(whole, unit);
    int64_t trips = ts_ceil_div(units, limit / unit);
    assert(trips > 0);
    return unit * ts_ceil_div(units, trips);
}

int64_t ts_chunk_at_most(const ts_chunk_sizes *sizes, int64_t limit) {
    if (limit >= sizes->whole)
        return sizes->whole;
    int64_t size = multiple_at_most(sizes->whole, sizes->unit, limit);
    if (sizes->grain > sizes->unit)
        size = ts_max(size, multiple_at_most(sizes->whole, sizes->grain, limit));
    while (sizes->exact && size > 0 && sizes->whole % size != 0)
        size = multiple_at_most(sizes->whole, sizes->unit, size - 1);
    return size;
}

int ts_chunk_ranges(const ts_chunk_sizes *sizes, ts_size_range range, ts_size_range *out) {
    assert(range.least > 0);
    int count = 0;
    int64_t least = range.least;
    int64_t most = ts_chunk_at_most(sizes, range.most);
    while (most >= least) {
        int left = TS_LANES - count;
        int64_t floor = most;
        if (left == 1) {
            floor = least;
        } else if (most < sizes->whole && (most - least) / sizes->unit >= left &&
                   sizes->whole / least - sizes->whole / most >= left) {
            /* Square roots round the same way everywhere, which pow need not. */
            double ratio = sqrt((double)most / (double)least);
            for (int parts = 2; parts * 3 < left * 2; parts *= 2)
                ratio = sqrt(ratio);
            floor = ts_min(most, (int64_t)((double)most / ratio) + 1);
        }
        int64_t second = ts_chunk_at_most(sizes, most - 1);
        int64_t next = second < floor ? second : ts_chunk_at_most(sizes, floor - 1);
        out[count++] = (ts_size_range){.least = second < floor ? most : floor, .most = most};
        most = next;
    }
    return count;
}
