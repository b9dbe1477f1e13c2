/* The named values of a graph, of one call of a function, or of a branch. */
#ifndef TS_WORKLOAD_ONNX_SCOPE_H
#define TS_WORKLOAD_ONNX_SCOPE_H

#include "base/index.h"
#include "workload/onnx/values.h"

typedef struct {
    const char *name;
    const Onnx__ValueInfo *declared; /* or NULL */
    ts_onnx_value value;
    int readers; /* inputs of nodes, and outputs of the scope, that name it */
    bool is_defined;
    bool is_lost; /* defined, but what makes it could not be lowered, and its shape is unknown */
} ts_onnx_slot;

/* Set `err` and the three after it, and zero the rest, to start. */
typedef struct ts_onnx_scope {
    ts_error *err;
    const char *prefix;                /* of the names of its ops and tensors */
    const Onnx__Node *call;            /* in a function, the node that has the attributes that it refers to */
    const struct ts_onnx_scope *outer; /* of a branch, which sees its values */
    ts_arena arena;
    ts_index index;
    ts_onnx_slot *slots;
} ts_onnx_scope;

static inline const char *ts_onnx_text(const char *optional) {
    return optional ? optional : "";
}

/* Counts the readers among these nodes, those in their branches too, and notes the declared shapes. */
ts_status ts_onnx_scope_survey(ts_onnx_scope *scope, Onnx__Node *const *nodes, size_t node_count,
                               Onnx__ValueInfo *const *declared, size_t declared_count);
/* An output of the scope is one more reader. `declared` may be NULL. */
ts_status ts_onnx_scope_export(ts_onnx_scope *scope, const char *name, const Onnx__ValueInfo *declared);

/* A slot is valid until the next name is added. This one is NULL if the scope has not met the name. */
const ts_onnx_slot *ts_onnx_scope_find(const ts_onnx_scope *scope, const char *name);
/* NULL unless it is defined, here or in an outer scope. The next gives an error in that case. */
const ts_onnx_slot *ts_onnx_scope_defined(const ts_onnx_scope *scope, const char *name);
ts_status ts_onnx_scope_look_up(const ts_onnx_scope *scope, const char *name, const ts_onnx_slot **out);

/* With NULL, the value is lost. */
ts_status ts_onnx_scope_define(ts_onnx_scope *scope, const char *name, const ts_onnx_value *value);
/* Defines a name as a value of another scope. */
ts_status ts_onnx_scope_pass(ts_onnx_scope *scope, const char *name, const ts_onnx_slot *source);

void ts_onnx_scope_free(ts_onnx_scope *scope);

#endif
