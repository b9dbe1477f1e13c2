/* The shapes that an ONNX file declares, with the user's sizes put in for its symbols. */
#ifndef TS_WORKLOAD_ONNX_SYMBOLS_H
#define TS_WORKLOAD_ONNX_SYMBOLS_H

#include "workload/onnx/onnx.pb-c.h"
#include "workload/options.h"
#include "workload/shape.h"

enum { TS_ONNX_MAX_SYMBOLS = 2 * TS_MAX_SYMBOLS };

/* The symbols of a graph's inputs. Set `arena` and zero the rest to start. */
typedef struct {
    ts_arena *arena;
    int count;
    const char *names[TS_ONNX_MAX_SYMBOLS];
    const char *first_inputs[TS_ONNX_MAX_SYMBOLS];
    int64_t values[TS_ONNX_MAX_SYMBOLS];
    /* If the file fixes its batch at 1 and the user gives another, the first axis of each input takes it, and
     * this says so; else it is 0. */
    int64_t imposed_batch;
} ts_onnx_symbols;

/* Fills in a shape for each input. A size that is given but unused is an error, and one message lists every
 * symbol that is unbound. */
ts_status ts_onnx_bind_inputs(const Onnx__ValueInfo *const *inputs, int count, const ts_model_sizes *sizes,
                              ts_onnx_symbols *symbols, ts_shape *shapes, ts_error *err);

/* The declared shape of any other value. False unless every size in it is known. */
bool ts_onnx_declared_shape(const Onnx__ValueInfo *info, const ts_onnx_symbols *symbols, ts_shape *out);

#endif
