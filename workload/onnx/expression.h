/* The arithmetic that exporters write in the name of a dimension: "2*(sequence//4) + past_sequence". */
#ifndef TS_WORKLOAD_ONNX_EXPRESSION_H
#define TS_WORKLOAD_ONNX_EXPRESSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TS_EXPRESSION_OK,
    TS_EXPRESSION_UNBOUND,   /* a name has no value */
    TS_EXPRESSION_UNDEFINED, /* it overflows, or divides by zero */
    TS_EXPRESSION_MALFORMED, /* also if it is over 1,024 bytes long or 32 deep */
} ts_expression_status;

/* Called for each name, which is not terminated. False if it has no value. */
typedef bool ts_expression_lookup(void *context, const char *name, size_t length, int64_t *value);

/* Takes integers, names, brackets, + - * // % **, floor(a/b), ceiling(a/b), Mod, Min and Max. Division rounds
 * down, as in Python, and a lone / must leave no remainder. */
ts_expression_status ts_expression_evaluate(const char *text, ts_expression_lookup *lookup, void *context,
                                            int64_t *out);

#endif
