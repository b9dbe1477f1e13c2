#include "workload/ops/functions.h"

#include "base/checked.h"

#include <string.h>

/* These are assumptions about a lane with no special-function unit. An add, multiply, multiply-add, compare,
 * select or conversion is one step, and the rest are built from those. */
enum {
    RECIPROCAL = 3, /* an estimate and a Newton step; also 1 / sqrt */
    DIVIDE = RECIPROCAL + 1,
    EXP = 6,  /* range reduction, a cubic and the exponent; also log */
    TRIG = 8, /* a longer reduction and polynomial; also erf */
    SIGMOID = EXP + 1 + RECIPROCAL,
    TANH = SIGMOID + 2,
    SOFTPLUS = 2 * EXP + 1,
    ROOT = RECIPROCAL + 1,
    POWER = 2 * EXP + 1,
    RANDOM = 6, /* a round of a hash of a counter, and a conversion */
};

#define UNARY(name, steps)                                                                                   \
    { name, TS_ELEMENTWISE, steps, 1, false, false }
#define BINARY(name, steps)                                                                                  \
    { name, TS_ELEMENTWISE, steps, 2, false, false }
#define VARIADIC(name)                                                                                       \
    { name, TS_ELEMENTWISE, 1, 2, true, false }
#define PREDICATE(name, operands)                                                                            \
    { name, TS_ELEMENTWISE, 1, operands, false, true }
#define REDUCING(name, steps)                                                                                \
    { name, TS_REDUCING, steps, 1, false, false }
#define NORMALISING(name, steps)                                                                             \
    { name, TS_NORMALISING, steps, 1, false, false }

const ts_function ts_functions[] = {
    VARIADIC("add"),
    VARIADIC("mul"),
    VARIADIC("max"),
    VARIADIC("min"),
    BINARY("sub", 1),
    BINARY("div", DIVIDE),
    BINARY("mod", DIVIDE + 2),
    BINARY("pow", POWER),
    BINARY("prelu", 2),
    BINARY("bitwise_and", 1),
    BINARY("bitwise_or", 1),
    BINARY("bitwise_xor", 1),
    BINARY("bit_shift", 1),
    UNARY("bitwise_not", 1),
    PREDICATE("is_nan", 1),
    PREDICATE("is_inf", 1),
    PREDICATE("equal", 2),
    PREDICATE("less", 2),
    PREDICATE("less_equal", 2),
    PREDICATE("greater", 2),
    PREDICATE("greater_equal", 2),
    PREDICATE("logical_and", 2),
    PREDICATE("logical_or", 2),
    PREDICATE("logical_xor", 2),
    PREDICATE("logical_not", 1),
    {"where", TS_ELEMENTWISE, 1, 3, false, false},
    {"multiply_add", TS_ELEMENTWISE, 1, 3, false, false},
    {"clamp", TS_ELEMENTWISE, 2, 3, false, false},
    UNARY("abs", 1),
    UNARY("neg", 1),
    UNARY("sign", 2),
    UNARY("floor", 1),
    UNARY("ceil", 1),
    UNARY("round", 1),
    UNARY("square", 1),
    UNARY("reciprocal", RECIPROCAL),
    UNARY("rsqrt", RECIPROCAL),
    UNARY("sqrt", ROOT),
    UNARY("exp", EXP),
    UNARY("log", EXP),
    UNARY("sin", TRIG),
    UNARY("cos", TRIG),
    UNARY("tan", 2 * TRIG + DIVIDE),
    UNARY("asin", TRIG + ROOT),
    UNARY("acos", TRIG + ROOT),
    UNARY("atan", TRIG + RECIPROCAL),
    UNARY("sinh", EXP + RECIPROCAL + 1),
    UNARY("cosh", EXP + RECIPROCAL + 1),
    UNARY("asinh", EXP + ROOT + 2),
    UNARY("acosh", EXP + ROOT + 2),
    UNARY("atanh", EXP + DIVIDE + 3),
    UNARY("erf", TRIG),
    UNARY("relu", 1),
    UNARY("relu6", 2),
    UNARY("leaky_relu", 2),
    UNARY("thresholded_relu", 2),
    UNARY("softsign", DIVIDE + 2),
    UNARY("elu", EXP + 3),
    UNARY("selu", EXP + 4),
    UNARY("sigmoid", SIGMOID),
    UNARY("tanh", TANH),
    UNARY("silu", SIGMOID + 1),
    UNARY("gelu", TRIG + 3),
    UNARY("softplus", SOFTPLUS),
    UNARY("mish", SOFTPLUS + TANH + 1),
    UNARY("hard_sigmoid", 3),
    UNARY("hard_swish", 4),
    UNARY("shrink", 4),
    UNARY("random_uniform", RANDOM),
    UNARY("random_normal", RANDOM + EXP + TRIG),

    REDUCING("sum", 1),
    REDUCING("mean", 1), /* the one scaling of each result is left out, as is the root of l2 */
    REDUCING("max", 1),
    REDUCING("min", 1),
    REDUCING("prod", 1),
    REDUCING("l1", 2),
    REDUCING("l2", 1),
    REDUCING("sum_square", 1),
    REDUCING("lp", POWER + 2),
    REDUCING("range", 2),   /* the least and the greatest */
    REDUCING("arg_max", 3), /* compare, then select the value and its position */
    REDUCING("arg_min", 3),
    REDUCING("log_sum", 1),
    REDUCING("log_sum_exp", EXP + 3),

    NORMALISING("softmax", EXP + 4), /* max, subtract, exp, sum, scale */
    NORMALISING("log_softmax", EXP + 4),
    NORMALISING("layer_norm", 4), /* sum, sum of squares, standardise, scale and shift */
    NORMALISING("instance_norm", 4),
    NORMALISING("group_norm", 4),
    NORMALISING("rms_norm", 3),
    NORMALISING("l1_norm", 3),
    NORMALISING("l2_norm", 2),
    NORMALISING("hardmax", 3),
    NORMALISING("cumulative_sum", 2), /* the two sweeps of a parallel prefix sum */
    NORMALISING("cumulative_prod", 2),
};

const int ts_function_count = TS_COUNT_OF(ts_functions);

const ts_function *ts_function_find(ts_function_family family, const char *name) {
    for (int f = 0; f < ts_function_count; f++)
        if (ts_functions[f].family == family && strcmp(ts_functions[f].name, name) == 0)
            return &ts_functions[f];
    return NULL;
}
