/* The shapes of an ONNX graph's inputs, with the user's sizes put in for its symbols. */
#ifndef TS_WORKLOAD_ONNX_SYMBOLS_H
#define TS_WORKLOAD_ONNX_SYMBOLS_H

#include "workload/onnx/onnx.pb-c.h"
#include "workload/options.h"
#include "workload/shape.h"

/* Fills in a shape for each input. A size that is given but unused is an error, and one message lists every
 * symbol that is unbound. If the file fixes its batch at 1 and the user gives another, the first axis of each
 * input takes it, and *imposed_batch says so; else that is 0. */
ts_status ts_onnx_bind_inputs(const Onnx__ValueInfo *const *inputs, int count, const ts_model_sizes *sizes,
                              ts_shape *shapes, int64_t *imposed_batch, ts_error *err);

#endif
