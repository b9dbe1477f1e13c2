#include "workload/onnx/values.h"

#include "base/checked.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    bool is_supported;
    ts_element element;
    int raw_bytes; /* of one number; 0 if its numbers are not followed */
    bool is_signed;
} data_type_info;

static const data_type_info data_types[] = {
    [1] = {true, TS_FP32, 4, true},    /* FLOAT */
    [2] = {true, TS_INT8, 1, false},   /* UINT8 */
    [3] = {true, TS_INT8, 1, true},    /* INT8 */
    [4] = {true, TS_INT16, 2, false},  /* UINT16 */
    [5] = {true, TS_INT16, 2, true},   /* INT16 */
    [6] = {true, TS_INT32, 4, true},   /* INT32 */
    [7] = {true, TS_INT64, 8, true},   /* INT64 */
    [9] = {true, TS_BOOL, 1, false},   /* BOOL */
    [10] = {true, TS_FP16, 2, true},   /* FLOAT16 */
    [11] = {true, TS_FP64, 8, true},   /* DOUBLE */
    [12] = {true, TS_INT32, 0, false}, /* UINT32 */
    [13] = {true, TS_INT64, 0, false}, /* UINT64 */
    [16] = {true, TS_BF16, 2, true},   /* BFLOAT16 */
    [17] = {true, TS_FP8, 0, true},    /* FLOAT8E4M3FN */
    [18] = {true, TS_FP8, 0, true},    /* FLOAT8E4M3FNUZ */
    [19] = {true, TS_FP8, 0, true},    /* FLOAT8E5M2 */
    [20] = {true, TS_FP8, 0, true},    /* FLOAT8E5M2FNUZ */
    [21] = {true, TS_INT4, 0, false},  /* UINT4 */
    [22] = {true, TS_INT4, 0, true},   /* INT4 */
    [23] = {true, TS_FP4, 0, true},    /* FLOAT4E2M1 */
    [24] = {true, TS_FP8, 0, false},   /* FLOAT8E8M0 */
    [25] = {true, TS_INT2, 0, false},  /* UINT2 */
    [26] = {true, TS_INT2, 0, true},   /* INT2 */
};

ts_status ts_onnx_element(int64_t data_type, ts_element *out, ts_error *err) {
    if (data_type < 0 || data_type >= TS_COUNT_OF(data_types) || !data_types[data_type].is_supported)
        return TS_FAIL(err, TS_EINPUT,
                       "data type %" PRId64 " is not supported; strings and complex numbers are not",
                       data_type);
    *out = data_types[data_type].element;
    return TS_OK;
}

ts_status ts_onnx_constant(ts_builder *b, const char *name, ts_shape shape, ts_element element,
                           const ts_onnx_number *numbers, ts_onnx_value *out) {
    *out = (ts_onnx_value){.element = element, .numbers = numbers};
    return ts_builder_tensor(b, name, TS_ROLE_WEIGHT, shape, (ts_format){.element = element}, &out->tensor);
}

/* Decodes an fp16 or a bf16. */
static ts_onnx_number half_number(ts_element element, uint16_t bits) {
    int fraction_bits = ts_elements[element].precision_bits - 1;
    int top = (1 << ts_elements[element].exponent_bits) - 1;
    int exponent = bits >> fraction_bits & top;
    int fraction = bits & ((1 << fraction_bits) - 1);
    double size = exponent ? ldexp(fraction + (1 << fraction_bits), exponent - top / 2 - fraction_bits)
                           : ldexp(fraction, 1 - top / 2 - fraction_bits);
    if (exponent == top)
        size = fraction ? NAN : INFINITY;
    return (ts_onnx_number){.real = bits > INT16_MAX ? -size : size};
}

static bool is_half(ts_element element) {
    return element == TS_FP16 || element == TS_BF16;
}

static ts_onnx_number raw_number(const data_type_info *type, const uint8_t *bytes) {
    uint64_t bits = type->is_signed && bytes[type->raw_bytes - 1] >= 0x80 ? UINT64_MAX : 0;
    for (int i = type->raw_bytes - 1; i >= 0; i--)
        bits = bits << 8 | bytes[i];
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double real;
    } wide = {bits};
    if (is_half(type->element))
        return half_number(type->element, (uint16_t)bits);
    if (ts_elements[type->element].is_float)
        return (ts_onnx_number){.real = type->element == TS_FP32 ? narrow.real : wide.real};
    return ts_onnx_integer((int64_t)bits);
}

/* False unless the tensor holds exactly `count` numbers. */
static bool read_number(const Onnx__Tensor *tensor, size_t count, size_t i, ts_onnx_number *out) {
    const data_type_info *type = &data_types[tensor->data_type];
    size_t raw_bytes = (size_t)type->raw_bytes;
    if (tensor->raw_data.len == count * raw_bytes)
        *out = raw_number(type, tensor->raw_data.data + i * raw_bytes);
    else if (type->element == TS_FP32 && tensor->n_float_data == count)
        *out = (ts_onnx_number){.real = tensor->float_data[i]};
    else if (type->element == TS_FP64 && tensor->n_double_data == count)
        *out = (ts_onnx_number){.real = tensor->double_data[i]};
    else if (is_half(type->element) && tensor->n_int32_data == count)
        *out = half_number(type->element, (uint16_t)tensor->int32_data[i]);
    else if (type->element == TS_INT64 && tensor->n_int64_data == count)
        *out = ts_onnx_integer(tensor->int64_data[i]);
    else if (!ts_elements[type->element].is_float && type->element != TS_INT64 &&
             tensor->n_int32_data == count)
        *out = ts_onnx_integer(tensor->int32_data[i]);
    else
        return false;
    return true;
}

static ts_status note_external_file(ts_builder *b, const Onnx__Tensor *tensor, const char *name,
                                    ts_onnx_value *value) {
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        const Onnx__Entry *entry = tensor->external_data[i];
        if (entry->key && entry->value && strcmp(entry->key, "location") == 0) {
            value->absent = ts_arena_printf(
                &b->arena, "tensor '%s' is in the external file '%s', which is not read", name, entry->value);
            return value->absent ? TS_OK : TS_NO_MEMORY(b->err);
        }
    }
    return TS_OK;
}

ts_status ts_onnx_read_tensor(ts_builder *b, const Onnx__Tensor *tensor, const char *name,
                              ts_onnx_value *out) {
    if (tensor->n_dims > TS_MAX_RANK)
        return TS_FAIL(b->err, TS_ERANGE, "it has %zu axes, and the limit is %d", tensor->n_dims,
                       TS_MAX_RANK);
    ts_shape shape = {.rank = (int)tensor->n_dims};
    for (int a = 0; a < shape.rank; a++)
        shape.sizes[a] = tensor->dims[a];
    ts_element element = TS_FP32;
    TS_TRY(ts_onnx_element(tensor->data_type, &element, b->err));
    TS_TRY(ts_onnx_constant(b, name, shape, element, NULL, out));
    size_t count = (size_t)b->tensors[out->tensor].elements;
    if ((count > TS_ONNX_MAX_KNOWN && element != TS_INT64) || !data_types[tensor->data_type].raw_bytes)
        return TS_OK;
    ts_onnx_number first;
    if (count && !read_number(tensor, count, 0, &first))
        return note_external_file(b, tensor, name, out);
    ts_onnx_number *numbers = TS_NEW(&b->arena, ts_onnx_number, count);
    if (!numbers)
        return TS_NO_MEMORY(b->err);
    for (size_t i = 0; i < count; i++)
        read_number(tensor, count, i, &numbers[i]);
    out->numbers = numbers;
    return TS_OK;
}
