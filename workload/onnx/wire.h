/* From the bytes of an ONNX file to its messages, in memory that does not grow with the weights. */
#ifndef TS_WORKLOAD_ONNX_WIRE_H
#define TS_WORKLOAD_ONNX_WIRE_H

#include "base/arena.h"
#include "workload/onnx/onnx.pb-c.h"

/* The model lives in `arena`. Large tensors come without their values, and every string that is absent is
 * NULL. A damaged file is refused with the offset of the byte at fault. */
ts_status ts_onnx_decode(const void *bytes, size_t size, ts_arena *arena, const Onnx__Model **out,
                         ts_error *err);

#endif
