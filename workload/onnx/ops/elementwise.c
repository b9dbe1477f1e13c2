/* Elementwise ops and casts, with the arithmetic that exporters do on shapes. */
#include "base/checked.h"
#include "workload/onnx/node.h"
#include "workload/ops/functions.h"

#include <math.h>
#include <string.h>

static bool is(const ts_onnx_node *n, const char *function) {
    return strcmp(n->op->function, function) == 0;
}

/* False on overflow, and for a function that is not followed. */
static bool compute_integer(const ts_onnx_node *n, int64_t a, int64_t b, int64_t *out) {
    if (is(n, "add"))
        return ts_add(a, b, out);
    if (is(n, "sub"))
        return !__builtin_sub_overflow(a, b, out);
    if (is(n, "mul") || is(n, "neg"))
        return ts_mul(a, is(n, "neg") ? -1 : b, out);
    if (is(n, "div") && b != 0 && a != INT64_MIN)
        *out = a / b;
    else if (is(n, "mod") && a >= 0 && b > 0) /* where both of ONNX's conventions agree */
        *out = a % b;
    else if (is(n, "min") || is(n, "max"))
        *out = is(n, "min") ? ts_min(a, b) : ts_max(a, b);
    else if (is(n, "equal"))
        *out = a == b;
    else
        return false;
    return true;
}

/* NaN for a function that is not followed. */
static double compute_real(const ts_onnx_node *n, double a, double b) {
    if (is(n, "add") || is(n, "sub"))
        return is(n, "add") ? a + b : a - b;
    if (is(n, "mul") || is(n, "div"))
        return is(n, "mul") ? a * b : a / b;
    if (is(n, "floor") || is(n, "ceil"))
        return is(n, "floor") ? floor(a) : ceil(a);
    return is(n, "sqrt") ? sqrt(a) : NAN;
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

static bool compute_map(const ts_onnx_node *n, const int64_t *position, const void *context,
                        ts_onnx_number *out) {
    (void)context;
    int rank = n->b->tensors[n->outputs[0].tensor].rank;
    ts_onnx_number a = ts_onnx_number_at(n, 0, position, rank);
    if (is(n, "where")) {
        *out = ts_onnx_number_at(n, a.integer ? 1 : 2, position, rank);
        return true;
    }
    ts_onnx_number b = ts_onnx_number_at(n, n->input_count - 1, position, rank);
    int64_t integer = 0;
    if (n->input_count > 2)
        return false;
    if (ts_elements[n->inputs[0].element].is_float)
        return store_real(n->outputs[0].element, compute_real(n, a.real, b.real), out);
    return compute_integer(n, a.integer, b.integer, &integer) &&
           store_integer(n->outputs[0].element, integer, out);
}

static ts_status identity(ts_onnx_node *n) {
    *ts_onnx_result(n) = ts_onnx_input(n, 0);
    ts_onnx_pass_numbers(n);
    return TS_OK;
}

static ts_status map(ts_onnx_node *n) {
    const ts_function *function = ts_function_find(TS_ELEMENTWISE, n->op->function);
    int *inputs = NULL;
    TS_TRY(ts_onnx_all_inputs(n, &inputs));
    if (function->is_variadic && n->input_count == 1)
        return identity(n);
    if (function->gives_bool || is(n, "where"))
        ts_onnx_set_type(n, function->gives_bool ? TS_BOOL : n->inputs[1].element);
    TS_TRY(ts_build_elementwise(n->b, function->name, inputs, n->input_count, ts_onnx_result(n)));
    return ts_onnx_fold(n, compute_map, NULL);
}

static ts_status prelu(ts_onnx_node *n) {
    int inputs[] = {ts_onnx_input(n, 0), ts_onnx_parameter(n, 1)};
    return ts_build_elementwise(n->b, "prelu", inputs, TS_COUNT_OF(inputs), ts_onnx_result(n));
}

static ts_status clip(ts_onnx_node *n) {
    int inputs[] = {ts_onnx_input(n, 0), ts_onnx_parameter(n, 1), ts_onnx_parameter(n, 2)};
    return ts_build_elementwise(n->b, "clamp", inputs, TS_COUNT_OF(inputs), ts_onnx_result(n));
}

static ts_status dropout(ts_onnx_node *n) {
    if (ts_onnx_input(n, 2) != TS_NO_TENSOR) {
        const ts_onnx_number *training = n->inputs[2].numbers;
        if (!training || n->b->tensors[ts_onnx_input(n, 2)].elements != 1 || training->integer)
            return TS_FAIL(n->err, TS_EINPUT, "it may be in training mode; export the model for inference");
    }
    return identity(n);
}

static bool compute_cast(const ts_onnx_node *n, const int64_t *position, const void *context,
                         ts_onnx_number *out) {
    (void)context;
    ts_element to = n->outputs[0].element;
    ts_onnx_number from = ts_onnx_number_at(n, 0, position, ts_onnx_input_shape(n, 0).rank);
    if (ts_elements[to].is_float)
        return store_real(to, from.real, out);
    if (!ts_elements[n->inputs[0].element].is_float)
        return store_integer(to, from.integer, out);
    return fabs(from.real) < 0x1p63 &&
           store_integer(to, to == TS_BOOL ? from.real != 0 : (int64_t)from.real, out);
}

static ts_status cast(ts_onnx_node *n) {
    ts_element to = n->inputs[n->input_count - 1].element;
    if (n->input_count == 1)
        TS_TRY(ts_onnx_element(ts_onnx_int(n, "to", 0), &to, n->err));
    ts_onnx_set_type(n, to);
    TS_TRY(ts_build_cast(n->b, "cast", ts_onnx_input(n, 0), to, ts_onnx_result(n)));
    return ts_onnx_fold(n, compute_cast, NULL);
}

const ts_onnx_op ts_onnx_elementwise_ops[] = {
    {"Add", map, 2, 2, "add", "broadcast"},
    {"Sub", map, 2, 2, "sub", "broadcast"},
    {"Mul", map, 2, 2, "mul", "broadcast"},
    {"Div", map, 2, 2, "div", "broadcast"},
    {"Mod", map, 2, 2, "mod", "fmod"},
    {"Pow", map, 2, 2, "pow", "broadcast"},
    {"Sum", map, 1, TS_ONNX_MANY, "add", NULL},
    {"Max", map, 1, TS_ONNX_MANY, "max", NULL},
    {"Min", map, 1, TS_ONNX_MANY, "min", NULL},
    {"Equal", map, 2, 2, "equal", NULL},
    {"Less", map, 2, 2, "less", NULL},
    {"LessOrEqual", map, 2, 2, "less_equal", NULL},
    {"Greater", map, 2, 2, "greater", NULL},
    {"GreaterOrEqual", map, 2, 2, "greater_equal", NULL},
    {"And", map, 2, 2, "logical_and", NULL},
    {"Or", map, 2, 2, "logical_or", NULL},
    {"Xor", map, 2, 2, "logical_xor", NULL},
    {"Not", map, 1, 1, "logical_not", NULL},
    {"Where", map, 3, 3, "where", NULL},
    {"Abs", map, 1, 1, "abs", NULL},
    {"Neg", map, 1, 1, "neg", NULL},
    {"Sign", map, 1, 1, "sign", NULL},
    {"Floor", map, 1, 1, "floor", NULL},
    {"Ceil", map, 1, 1, "ceil", NULL},
    {"Round", map, 1, 1, "round", NULL},
    {"Reciprocal", map, 1, 1, "reciprocal", NULL},
    {"Sqrt", map, 1, 1, "sqrt", NULL},
    {"Exp", map, 1, 1, "exp", NULL},
    {"Log", map, 1, 1, "log", NULL},
    {"Sin", map, 1, 1, "sin", NULL},
    {"Cos", map, 1, 1, "cos", NULL},
    {"Erf", map, 1, 1, "erf", NULL},
    {"Relu", map, 1, 1, "relu", NULL},
    {"LeakyRelu", map, 1, 1, "leaky_relu", "alpha"},
    {"Elu", map, 1, 1, "elu", "alpha"},
    {"Selu", map, 1, 1, "selu", "alpha gamma"},
    {"Sigmoid", map, 1, 1, "sigmoid", NULL},
    {"Tanh", map, 1, 1, "tanh", NULL},
    {"Swish", map, 1, 1, "silu", "alpha"},
    {"Gelu", map, 1, 1, "gelu", "approximate"},
    {"Softplus", map, 1, 1, "softplus", NULL},
    {"Mish", map, 1, 1, "mish", NULL},
    {"HardSigmoid", map, 1, 1, "hard_sigmoid", "alpha beta"},
    {"HardSwish", map, 1, 1, "hard_swish", NULL},
    {"PRelu", prelu, 2, 2, NULL, NULL},
    {"Clip", clip, 1, 3, NULL, "min max"},
    {"Identity", identity, 1, 1, NULL, NULL},
    {"Dropout", dropout, 1, 3, NULL, "ratio seed is_test"},
    {"Cast", cast, 1, 1, NULL, "saturate round_mode"},
    {"CastLike", cast, 2, 2, NULL, "saturate round_mode"},
    {0},
};
