/* Finds an expression among a builder's ops. Casts between wide floats are seen through. */
#ifndef TS_WORKLOAD_REWRITE_PATTERN_H
#define TS_WORKLOAD_REWRITE_PATTERN_H

#include "workload/rewrite/rewrite.h"

enum { TS_PATTERN_PARTS = 5, TS_PATTERN_VARIABLES = 3, TS_MATCH_OPS = 40 };

typedef enum {
    TS_PATTERN_TENSOR, /* `variable`, the same wherever it appears. Variable 0 has the shape of the result. */
    TS_PATTERN_WEIGHT, /* the same, and a weight */
    TS_PATTERN_NUMBER, /* an immediate near `number`; any if that is NaN */
    TS_PATTERN_CALL,   /* an op of `function` on the parts; those of "add" and "mul" in either order */
    TS_PATTERN_REDUCE, /* likewise; all reductions are over the same axes, and keep them */
    TS_PATTERN_HALF,   /* a view of half of the last axis of its part */
    TS_PATTERN_JOIN,   /* a view that joins its two parts into the shape of the result */
    TS_PATTERN_ONE_OF, /* the first of the parts that fits */
} ts_pattern_kind;

typedef struct ts_pattern {
    ts_pattern_kind kind;
    const char *function;
    int variable;
    double number;
    const struct ts_pattern *parts[TS_PATTERN_PARTS]; /* the unused ones are NULL */
} ts_pattern;

typedef struct {
    int tensors[TS_PATTERN_VARIABLES]; /* TS_NO_TENSOR for a variable that the match lacks */
    uint32_t axes;                     /* of the reductions, or of a scan */
    int op_count;
    const ts_op *ops[TS_MATCH_OPS]; /* the first is the root */
} ts_match;

/* Whether `root` and ops before it compute the pattern, and nothing else needs their intermediate results. */
bool ts_pattern_match(const ts_rewriter *r, const ts_pattern *pattern, const ts_op *root, ts_match *out);

#endif
