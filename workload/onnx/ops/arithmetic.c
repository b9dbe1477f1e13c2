#include "workload/onnx/ops/arithmetic.h"

#include "base/checked.h"

#include <math.h>
#include <string.h>

static bool is(const char *function, const char *name) {
    return strcmp(function, name) == 0;
}

/* These keep a number only if its type holds it. Narrower types do not record their sign or rounding here. */
static bool store_integer(ts_element element, int64_t value, ts_onnx_number *out) {
    *out = ts_onnx_integer(element == TS_BOOL ? value != 0 : value);
    return element == TS_BOOL || element == TS_INT64 || (element == TS_INT32 && value == (int32_t)value);
}

static bool store_real(ts_element element, double value, ts_onnx_number *out) {
    *out = (ts_onnx_number){.real = element == TS_FP32 ? (float)value : value};
    return (element == TS_FP32 || element == TS_FP64) && !isnan(value);
}

static bool divide(const char *function, int64_t a, int64_t b, int64_t *out) {
    if (b == 0 || a == INT64_MIN)
        return false;
    *out = is(function, "div") ? a / b : a % b;
    if (is(function, "mod") && *out != 0 && (*out < 0) != (b < 0))
        *out += b;
    return true;
}

static bool power(int64_t base, double exponent, int64_t *out) {
    bool is_exact = exponent >= 0 && exponent < 64 && exponent == floor(exponent);
    *out = 1;
    for (int i = 0; is_exact && i < (int)exponent; i++)
        is_exact = ts_mul(*out, base, out);
    return is_exact;
}

static bool apply_to_integers(const char *function, int64_t a, int64_t b, int64_t *out) {
    if (is(function, "add"))
        return ts_add(a, b, out);
    if (is(function, "sub"))
        return !__builtin_sub_overflow(a, b, out);
    if (is(function, "mul") || is(function, "logical_and"))
        return ts_mul(a, b, out);
    if (is(function, "neg") || is(function, "abs"))
        return ts_mul(a, is(function, "neg") || a < 0 ? -1 : 1, out);
    if (is(function, "div") || is(function, "mod") || is(function, "fmod"))
        return divide(function, a, b, out);
    if (is(function, "logical_not"))
        *out = !a;
    else if (is(function, "logical_or") || is(function, "logical_xor"))
        *out = is(function, "logical_or") ? a || b : !a != !b;
    else
        return false;
    return true;
}

/* NaN for a function that is not followed. Every runtime rounds these alike, unlike exp or log. */
static double apply_to_reals(const char *function, double a, double b) {
    static const struct {
        const char *name;
        double (*apply)(double);
    } unary[] = {{"floor", floor}, {"ceil", ceil}, {"round", nearbyint}, {"sqrt", sqrt}, {"abs", fabs}};
    for (int f = 0; f < TS_COUNT_OF(unary); f++)
        if (is(function, unary[f].name))
            return unary[f].apply(a);
    if (is(function, "add") || is(function, "sub"))
        return is(function, "add") ? a + b : a - b;
    if (is(function, "mul") || is(function, "div"))
        return is(function, "mul") ? a * b : a / b;
    if (is(function, "neg") || is(function, "reciprocal"))
        return is(function, "neg") ? -a : 1 / a;
    if (is(function, "pow"))
        return pow(a, b);
    return is(function, "fmod") ? fmod(a, b) : NAN;
}

/* `order` is the sign of a - b. */
static bool apply_to_order(const char *function, int order, ts_onnx_number a, ts_onnx_number b,
                           ts_onnx_number *out) {
    static const struct {
        const char *name;
        bool by_order[3];
    } comparisons[] = {{"less", {true, false, false}},
                       {"less_equal", {true, true, false}},
                       {"equal", {false, true, false}},
                       {"greater_equal", {false, true, true}},
                       {"greater", {false, false, true}}};
    for (int f = 0; f < TS_COUNT_OF(comparisons); f++)
        if (is(function, comparisons[f].name))
            return store_integer(TS_BOOL, comparisons[f].by_order[order + 1], out);
    *out = (order < 0) == is(function, "min") ? a : b;
    return is(function, "min") || is(function, "max");
}

bool ts_onnx_apply(const char *function, ts_element element, ts_onnx_number a, ts_onnx_number b,
                   ts_onnx_number *out) {
    bool is_float = ts_elements[element].is_float;
    int order =
        is_float ? (a.real > b.real) - (a.real < b.real) : (a.integer > b.integer) - (a.integer < b.integer);
    if (isnan(a.real) || isnan(b.real))
        return false;
    if (apply_to_order(function, order, a, b, out))
        return true;
    if (is_float)
        return store_real(element, apply_to_reals(function, a.real, b.real), out);
    int64_t integer = 0;
    bool is_known = is(function, "pow") ? power(a.integer, b.real, &integer)
                                        : apply_to_integers(function, a.integer, b.integer, &integer);
    return is_known && store_integer(element, integer, out);
}

bool ts_onnx_convert(ts_element from, ts_element to, ts_onnx_number number, ts_onnx_number *out) {
    if (ts_elements[to].is_float)
        return store_real(to, number.real, out);
    if (!ts_elements[from].is_float)
        return store_integer(to, number.integer, out);
    return fabs(number.real) < 0x1p63 &&
           store_integer(to, to == TS_BOOL ? number.real != 0 : (int64_t)number.real, out);
}
