/* The arithmetic that exporters do on shapes, followed as the model loads. Each function returns false if it
 * cannot be sure of a runtime's answer: on overflow, or for a function or a type that is not followed. */
#ifndef TS_WORKLOAD_ONNX_OPS_ARITHMETIC_H
#define TS_WORKLOAD_ONNX_OPS_ARITHMETIC_H

#include "workload/onnx/values.h"

/* `function` is an elementwise one of workload/ops/functions.c, or "fmod", whose result has the sign of `a`.
 * `element` is the type of `a`, and a function of one operand ignores `b`. */
bool ts_onnx_apply(const char *function, ts_element element, ts_onnx_number a, ts_onnx_number b,
                   ts_onnx_number *out);

bool ts_onnx_convert(ts_element from, ts_element to, ts_onnx_number number, ts_onnx_number *out);

#endif
