#include "tests/support/onnx_writer.h"

#include "base/file.h"
#include "base/hash.h"
#include "tests/support/test.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ITEMS = 64, ATTRIBUTE_INT = 2, ATTRIBUTE_STRING = 3, ATTRIBUTE_GRAPH = 5, ATTRIBUTE_INTS = 7 };

static void *allocate(onnx_writer *w, size_t count, size_t size) {
    void *memory = ts_arena_alloc(&w->arena, count, size);
    if (!memory)
        abort();
    return memory;
}

static void *new_message(onnx_writer *w, const ProtobufCMessageDescriptor *type) {
    void *message = allocate(w, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static void *new_list(onnx_writer *w) {
    return allocate(w, MAX_ITEMS, sizeof(int64_t));
}

static char *copy(onnx_writer *w, const char *text) {
    return memcpy(allocate(w, strlen(text) + 1, 1), text, strlen(text) + 1);
}

static char **split(onnx_writer *w, const char *text, const char *separator, size_t *count) {
    char **words = new_list(w);
    char *rest = *text ? copy(w, text) : NULL;
    for (*count = 0; rest; ++*count)
        words[*count] = strsep(&rest, separator);
    return words;
}

static int64_t *split_integers(onnx_writer *w, const char *text, size_t *count) {
    char **words = split(w, text, ",", count);
    int64_t *values = new_list(w);
    for (size_t i = 0; i < *count; i++)
        values[i] = strtoll(words[i], NULL, 10);
    return values;
}

static bool is_number(const char *word) {
    return isdigit((unsigned char)*word) || *word == '-';
}

static Onnx__Graph *graph_of(onnx_writer *w) {
    if (!w->graph) {
        w->graph = new_message(w, &onnx__graph__descriptor);
        w->graph->node = new_list(w);
        w->graph->initializer = new_list(w);
        w->graph->input = new_list(w);
        w->graph->output = new_list(w);
        w->graph->value_info = new_list(w);
    }
    return w->graph;
}

static Onnx__ValueInfo *new_value(onnx_writer *w, const char *name, int type, const char *shape) {
    Onnx__Shape *dims = new_message(w, &onnx__shape__descriptor);
    char **words = split(w, shape, ",", &dims->n_dim);
    dims->dim = new_list(w);
    for (size_t a = 0; a < dims->n_dim; a++) {
        Onnx__Dimension *dim = dims->dim[a] = new_message(w, &onnx__dimension__descriptor);
        dim->has_dim_value = is_number(words[a]);
        dim->dim_value = strtoll(words[a], NULL, 10);
        dim->dim_param = !is_number(words[a]) && *words[a] != '?' ? words[a] : NULL;
    }
    Onnx__TensorType *tensor = new_message(w, &onnx__tensor_type__descriptor);
    tensor->has_elem_type = true;
    tensor->elem_type = type;
    tensor->shape = dims;
    Onnx__ValueInfo *input = new_message(w, &onnx__value_info__descriptor);
    input->name = copy(w, name);
    input->type = new_message(w, &onnx__type__descriptor);
    input->type->tensor_type = tensor;
    return input;
}

void onnx_input(onnx_writer *w, const char *name, int type, const char *shape) {
    Onnx__Graph *graph = graph_of(w);
    graph->input[graph->n_input++] = new_value(w, name, type, shape);
}

void onnx_declare(onnx_writer *w, const char *name, int type, const char *shape) {
    Onnx__Graph *graph = graph_of(w);
    graph->value_info[graph->n_value_info++] = new_value(w, name, type, shape);
}

Onnx__Tensor *onnx_weight(onnx_writer *w, const char *name, int type, const char *shape) {
    Onnx__Tensor *tensor = new_message(w, &onnx__tensor__descriptor);
    tensor->name = copy(w, name);
    tensor->has_data_type = true;
    tensor->data_type = type;
    tensor->dims = split_integers(w, shape, &tensor->n_dims);
    Onnx__Graph *graph = graph_of(w);
    graph->initializer[graph->n_initializer++] = tensor;
    return tensor;
}

Onnx__Tensor *onnx_integers(onnx_writer *w, const char *name, const char *values) {
    Onnx__Tensor *tensor = onnx_weight(w, name, ONNX_INT64, "0");
    tensor->int64_data = split_integers(w, values, &tensor->n_int64_data);
    tensor->dims[0] = (int64_t)tensor->n_int64_data;
    return tensor;
}

void onnx_make_external(onnx_writer *w, Onnx__Tensor *tensor, const char *file) {
    Onnx__Entry *entry = new_message(w, &onnx__entry__descriptor);
    entry->key = copy(w, "location");
    entry->value = copy(w, file);
    tensor->external_data = new_list(w);
    tensor->external_data[tensor->n_external_data++] = entry;
    tensor->n_int64_data = 0;
}

static Onnx__Attribute *new_attribute(onnx_writer *w, char *text) {
    Onnx__Attribute *attribute = new_message(w, &onnx__attribute__descriptor);
    attribute->name = text;
    char *value = strchrnul(text, '=');
    *value++ = '\0';
    attribute->has_type = true;
    if (*value == '@') {
        attribute->ref_attr_name = value + 1;
    } else if (*value == '[') {
        attribute->type = ATTRIBUTE_INTS;
        attribute->ints = split_integers(w, value + 1, &attribute->n_ints);
    } else if (is_number(value)) {
        attribute->type = ATTRIBUTE_INT;
        attribute->has_i = true;
        attribute->i = strtoll(value, NULL, 10);
    } else {
        attribute->type = ATTRIBUTE_STRING;
        attribute->s = value;
    }
    return attribute;
}

static Onnx__Attribute **new_attributes(onnx_writer *w, const char *text, size_t *count) {
    char **words = split(w, text, " ", count);
    Onnx__Attribute **attributes = new_list(w);
    for (size_t i = 0; i < *count; i++)
        attributes[i] = new_attribute(w, words[i]);
    return attributes;
}

Onnx__Node *onnx_node(onnx_writer *w, const char *type, const char *inputs, const char *outputs,
                      const char *attributes) {
    Onnx__Node *node = new_message(w, &onnx__node__descriptor);
    size_t parts = 0;
    char **names = split(w, type, ":", &parts);
    node->op_type = names[parts == 2];
    node->domain = parts == 2 ? names[0] : NULL;
    node->input = split(w, inputs, ",", &node->n_input);
    node->output = split(w, outputs, ",", &node->n_output);
    node->name = copy(w, test_format("%s_node", node->output[0]));
    node->attribute = new_attributes(w, attributes, &node->n_attribute);
    Onnx__Graph *graph = graph_of(w);
    graph->node[graph->n_node++] = node;
    return node;
}

Onnx__Graph *onnx_branch(onnx_writer *w, const char *outputs) {
    Onnx__Graph *graph = graph_of(w);
    char **names = split(w, outputs, ",", &graph->n_output);
    for (size_t i = 0; i < graph->n_output; i++) {
        graph->output[i] = new_message(w, &onnx__value_info__descriptor);
        graph->output[i]->name = names[i];
    }
    w->graph = NULL;
    return graph;
}

void onnx_attach(onnx_writer *w, Onnx__Node *node, const char *name, Onnx__Graph *branch) {
    Onnx__Attribute *attribute = new_attribute(w, copy(w, test_format("%s=0", name)));
    attribute->type = ATTRIBUTE_GRAPH;
    attribute->g = branch;
    node->attribute[node->n_attribute++] = attribute;
}

void onnx_function(onnx_writer *w, const char *name, const char *inputs, const char *outputs,
                   const char *defaults) {
    Onnx__Function *function = new_message(w, &onnx__function__descriptor);
    const Onnx__Graph *body = onnx_branch(w, "");
    size_t parts = 0;
    char **names = split(w, name, ":", &parts);
    function->domain = names[0];
    function->name = names[1];
    function->input = split(w, inputs, ",", &function->n_input);
    function->output = split(w, outputs, ",", &function->n_output);
    function->attribute_proto = new_attributes(w, defaults, &function->n_attribute_proto);
    function->n_node = body->n_node;
    function->node = body->node;
    if (!w->functions)
        w->functions = new_list(w);
    w->functions[w->function_count++] = function;
}

/* `make fuzz` names a folder in which to collect the tests' files. */
static void keep_as_seed(const uint8_t *bytes, size_t size) {
    const char *folder = getenv("TILESCOUT_KEEP_ONNX");
    if (!folder)
        return;
    const char *path = test_format("%s/%" PRIx64, folder, ts_hash_bytes(TS_HASH_START, bytes, size));
    ts_error err;
    assert_ok(ts_file_replace(path, bytes, size, &err), &err);
}

const char *onnx_save(onnx_writer *w, const char *outputs) {
    Onnx__Opset opset = ONNX__OPSET__INIT;
    opset.has_version = true;
    opset.version = w->opset;
    Onnx__Opset *opsets[] = {&opset};
    Onnx__Model model = ONNX__MODEL__INIT;
    model.graph = onnx_branch(w, outputs);
    model.n_opset_import = 1;
    model.opset_import = opsets;
    model.n_functions = w->function_count;
    model.functions = w->functions;
    uint8_t *bytes = allocate(w, onnx__model__get_packed_size(&model), 1);
    const char *path = test_path("model.onnx");
    ts_error err;
    assert_ok(ts_file_replace(path, bytes, onnx__model__pack(&model, bytes), &err), &err);
    keep_as_seed(bytes, onnx__model__get_packed_size(&model));
    ts_arena_free(&w->arena);
    *w = (onnx_writer){.opset = w->opset};
    return path;
}
