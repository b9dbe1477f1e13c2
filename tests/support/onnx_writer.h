/* Writes small ONNX files for tests. Lists are text, separated by commas. */
#ifndef TS_TESTS_SUPPORT_ONNX_WRITER_H
#define TS_TESTS_SUPPORT_ONNX_WRITER_H

#include "base/arena.h"
#include "workload/onnx/onnx.pb-c.h"

enum { ONNX_FLOAT = 1, ONNX_INT8 = 3, ONNX_INT32 = 6, ONNX_INT64 = 7, ONNX_FLOAT16 = 10, ONNX_INT4 = 22 };

/* Start with {.opset = N}. */
typedef struct {
    int64_t opset;
    Onnx__Graph *graph;
    size_t function_count;
    Onnx__Function **functions;
    ts_arena arena;
} onnx_writer;

/* Each axis is a number, a symbol, or "?" for neither. */
void onnx_input(onnx_writer *w, const char *name, int type, const char *shape);
/* The same for a value that a node makes. */
void onnx_declare(onnx_writer *w, const char *name, int type, const char *shape);
/* An initializer with no values. */
Onnx__Tensor *onnx_weight(onnx_writer *w, const char *name, int type, const char *shape);
Onnx__Tensor *onnx_integers(onnx_writer *w, const char *name, const char *values);
void onnx_make_external(onnx_writer *w, Onnx__Tensor *tensor, const char *file);

/* The node is named after its first output, with "_node" added. `type` may be "domain:Type". Attributes are
 * between spaces: "group=3 strides=[2,1] auto_pad=VALID", and in a function "axis=@name". */
Onnx__Node *onnx_node(onnx_writer *w, const char *type, const char *inputs, const char *outputs,
                      const char *attributes);

/* Each takes all that has been written so far, and leaves the graph empty. `name` is "domain:Type". */
void onnx_function(onnx_writer *w, const char *name, const char *inputs, const char *outputs,
                   const char *defaults);
Onnx__Graph *onnx_branch(onnx_writer *w, const char *outputs);
/* Adds a graph attribute. */
void onnx_attach(onnx_writer *w, Onnx__Node *node, const char *name, Onnx__Graph *branch);

/* Writes test_path("model.onnx") with these graph outputs, frees the writer, and returns the path. */
const char *onnx_save(onnx_writer *w, const char *outputs);

#endif
