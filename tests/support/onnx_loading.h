/* Loads the ONNX files that tests write, and looks at the graph. */
#ifndef TS_TESTS_SUPPORT_ONNX_LOADING_H
#define TS_TESTS_SUPPORT_ONNX_LOADING_H

#include "tests/support/onnx_writer.h"
#include "tests/support/test.h"
#include "workload/onnx/onnx.h"

extern ts_graph onnx_graph; /* the last one loaded */

void onnx_load(const char *path, const ts_model_sizes *sizes);
/* `pieces` are between bars. */
void onnx_refuse(const char *path, const ts_model_sizes *sizes, const char *pieces);
ts_tensor onnx_tensor(const char *name);
const char *onnx_shape(const char *name);
/* Each op as "type:format of its result". */
const char *onnx_outline(void);
/* A node of an input and, unless `w` is NULL, a weight. */
const char *onnx_one_node(const char *type, const char *x, const char *w, const char *attributes);
/* Operands are between spaces: "2,3" is an int8 input, "i2,3" an int32 one, "w2,3" a weight, "=2,3" a list of
 * numbers and "-" absent. */
void onnx_add_node(onnx_writer *file, const char *type, const char *operands, const char *outputs,
                   const char *attributes);

#endif
