/* Arithmetic on TS_LANE_WIDTH doubles at once, which the including file sets. Every operation is exactly
 * rounded, so all widths and instruction sets give the same bits. */
#ifndef TS_COSTMODEL_COST_LANES_H
#define TS_COSTMODEL_COST_LANES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifndef TS_LANE_WIDTH
#define TS_LANE_WIDTH 1
#endif
#if TS_LANE_WIDTH > 1 && defined(__x86_64__)
#include <immintrin.h>
#endif

#define TS_INLINE static inline __attribute__((always_inline))

#if TS_LANE_WIDTH == 1
typedef double ts_lanes;

/* a < b ? yes : no */
TS_INLINE ts_lanes ts_if_less(ts_lanes a, ts_lanes b, ts_lanes yes, ts_lanes no) {
    return a < b ? yes : no;
}
#else
typedef double ts_lanes __attribute__((vector_size(8 * TS_LANE_WIDTH), may_alias));
typedef int64_t ts_lane_bits __attribute__((vector_size(8 * TS_LANE_WIDTH)));

TS_INLINE ts_lanes ts_if_less(ts_lanes a, ts_lanes b, ts_lanes yes, ts_lanes no) {
    ts_lane_bits is_less = (ts_lane_bits)(a < b);
    return (ts_lanes)((is_less & (ts_lane_bits)yes) | (~is_less & (ts_lane_bits)no));
}
#endif

TS_INLINE ts_lanes ts_all(double value) {
    return value - (ts_lanes){0};
}

/* The compiler has no portable spelling of these three that it turns into one instruction. */
#if TS_LANE_WIDTH == 8 && defined(__AVX512F__)
#define ts_larger _mm512_max_pd
#define ts_smaller _mm512_min_pd
#define ts_ceiling(x) _mm512_roundscale_pd((x), _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC)
#elif TS_LANE_WIDTH == 4 && defined(__AVX__)
#define ts_larger _mm256_max_pd
#define ts_smaller _mm256_min_pd
#define ts_ceiling _mm256_ceil_pd
#else
TS_INLINE ts_lanes ts_larger(ts_lanes a, ts_lanes b) {
    return ts_if_less(b, a, a, b);
}

TS_INLINE ts_lanes ts_smaller(ts_lanes a, ts_lanes b) {
    return ts_if_less(a, b, a, b);
}

/* x >= 0. From 2^52 up every double is whole, so adding it rounds. */
TS_INLINE ts_lanes ts_ceiling(ts_lanes x) {
    ts_lanes nearest = x + 0x1p52 - 0x1p52;
    return ts_if_less(x, ts_all(0x1p52), ts_if_less(nearest, x, nearest + 1, nearest), x);
}
#endif

/* Whether any lane is not 0. */
TS_INLINE bool ts_any(ts_lanes x) {
#if TS_LANE_WIDTH == 8 && defined(__AVX512F__)
    return _mm512_test_epi64_mask((__m512i)x, (__m512i)x) != 0;
#else
    uint64_t bits[TS_LANE_WIDTH];
    uint64_t any = 0;
    memcpy(bits, &x, sizeof x);
    for (int lane = 0; lane < TS_LANE_WIDTH; lane++)
        any |= bits[lane];
    return any != 0;
#endif
}

TS_INLINE ts_lanes ts_positive(ts_lanes x) {
    return ts_larger(x, ts_all(0));
}

/* `flag` is 0 or 1. */
TS_INLINE ts_lanes ts_if(ts_lanes flag, ts_lanes yes, ts_lanes no) {
    return ts_if_less(ts_all(0), flag, yes, no);
}

#endif
