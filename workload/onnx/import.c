/* Walks an ONNX graph: its initializers and inputs, each node in order, then its outputs. */
#include "workload/names.h"
#include "workload/onnx/node.h"
#include "workload/onnx/onnx.h"
#include "workload/onnx/symbols.h"
#include "workload/onnx/wire.h"

#include <string.h>

enum { MAX_NAMES_LISTED = 3 }; /* of the nodes of one unsupported type */

typedef struct {
    const Onnx__Graph *graph;
    int64_t opset;
    int64_t imposed_batch;
    ts_builder b;
    ts_names readers; /* how many inputs of nodes, and outputs of the graph, name each value */
    ts_names value_index;
    ts_onnx_value *values;
    ts_error *err;
} importer;

static const char *text(const char *optional) {
    return optional ? optional : "";
}

/* A node with no name goes by its first output's. */
static const char *node_name(const Onnx__Node *node) {
    if (*text(node->name))
        return node->name;
    return node->n_output ? node->output[0] : text(node->op_type);
}

static ts_status define(importer *im, const char *name, ts_onnx_value value) {
    if (ts_names_find(&im->value_index, name))
        return TS_FAIL(im->err, TS_EINPUT, "'%s' is defined twice", name);
    size_t count = im->value_index.count;
    im->values = ts_arena_grow(&im->b.arena, im->values, count, sizeof *im->values);
    if (!im->values || !ts_names_add(&im->value_index, &im->b.arena, name, (int)count))
        return TS_NO_MEMORY(im->err);
    im->values[count] = value;
    return TS_OK;
}

static ts_status look_up(const importer *im, const char *name, ts_onnx_value *out) {
    const int *index = ts_names_find(&im->value_index, name);
    if (!index)
        return TS_FAIL(im->err, TS_EINPUT,
                       "'%s' is not an input, an initializer or the output of an earlier node", name);
    *out = im->values[*index];
    return TS_OK;
}

static int reader_count(const importer *im, const char *name) {
    const int *count = ts_names_find(&im->readers, name);
    return count ? *count : 0;
}

static ts_status add_reader(importer *im, const char *name) {
    int *count = ts_names_find(&im->readers, name);
    if (count)
        ++*count;
    return count || ts_names_add(&im->readers, &im->b.arena, name, 1) ? TS_OK : TS_NO_MEMORY(im->err);
}

static ts_status count_readers(importer *im) {
    const Onnx__Graph *graph = im->graph;
    for (size_t i = 0; i < graph->n_node; i++)
        for (size_t j = 0; j < graph->node[i]->n_input; j++)
            TS_TRY(add_reader(im, graph->node[i]->input[j]));
    for (size_t i = 0; i < graph->n_output; i++)
        TS_TRY(add_reader(im, text(graph->output[i]->name)));
    return TS_OK;
}

static ts_status read_initializers(importer *im) {
    for (size_t i = 0; i < im->graph->n_initializer; i++) {
        const char *name = text(im->graph->initializer[i]->name);
        ts_onnx_value value;
        ts_status status = ts_onnx_read_tensor(&im->b, im->graph->initializer[i], name, &value);
        if (status != TS_OK) {
            ts_error_locate(im->err, "initializer '%s'", name);
            return status;
        }
        TS_TRY(define(im, name, value));
    }
    return TS_OK;
}

static ts_status read_inputs(importer *im, const ts_model_sizes *sizes) {
    const Onnx__Graph *graph = im->graph;
    const Onnx__ValueInfo **inputs = TS_NEW(&im->b.arena, const Onnx__ValueInfo *, graph->n_input);
    ts_shape *shapes = TS_NEW(&im->b.arena, ts_shape, graph->n_input);
    if (!inputs || !shapes)
        return TS_NO_MEMORY(im->err);
    int count = 0;
    for (size_t i = 0; i < graph->n_input; i++) {
        if (!*text(graph->input[i]->name))
            return TS_FAIL(im->err, TS_EINPUT, "input %zu has no name", i);
        if (!ts_names_find(&im->value_index, graph->input[i]->name)) /* old files list initializers too */
            inputs[count++] = graph->input[i];
    }
    int64_t imposed_batch = 0;
    TS_TRY(ts_onnx_bind_inputs(inputs, count, sizes, shapes, &imposed_batch, im->err));
    if (imposed_batch)
        im->imposed_batch = imposed_batch;
    for (int i = 0; i < count; i++) {
        ts_onnx_value value = {0};
        if (ts_onnx_element(inputs[i]->type->tensor_type->elem_type, &value.element, im->err) != TS_OK) {
            ts_error_locate(im->err, "input '%s'", inputs[i]->name);
            return TS_EINPUT;
        }
        TS_TRY(ts_builder_tensor(&im->b, inputs[i]->name, TS_ROLE_INPUT, shapes[i],
                                 (ts_format){.element = value.element}, &value.tensor));
        TS_TRY(define(im, inputs[i]->name, value));
    }
    return TS_OK;
}

typedef struct {
    const char *label;
    const char *names[MAX_NAMES_LISTED];
    int count;
} unsupported_type;

static ts_status check_supported(importer *im) {
    ts_arena *arena = &im->b.arena;
    ts_names index_of = {0};
    unsupported_type *types = NULL;
    for (size_t i = 0; i < im->graph->n_node; i++) {
        const Onnx__Node *node = im->graph->node[i];
        if (ts_onnx_find_op(node))
            continue;
        const char *label = ts_arena_printf(arena, "%s (domain %s)", text(node->op_type),
                                            *text(node->domain) ? node->domain : "ai.onnx");
        const int *known = label ? ts_names_find(&index_of, label) : NULL;
        int index = known ? *known : (int)index_of.count;
        if (!known)
            types = ts_arena_grow(arena, types, index_of.count, sizeof *types);
        if (!label || !types || (!known && !ts_names_add(&index_of, arena, label, index)))
            return TS_NO_MEMORY(im->err);
        types[index].label = label;
        if (types[index].count++ < MAX_NAMES_LISTED)
            types[index].names[types[index].count - 1] = node_name(node);
    }
    if (!types)
        return TS_OK;
    ts_error_set(im->err, TS_EINPUT, "these ops are not supported:");
    for (const unsupported_type *type = types; type < types + index_of.count; type++) {
        ts_error_append(im->err, "\n  %s:", type->label);
        for (int i = 0; i < type->count && i < MAX_NAMES_LISTED; i++)
            ts_error_append(im->err, "%s '%s'", i ? "," : "", type->names[i]);
        if (type->count > MAX_NAMES_LISTED)
            ts_error_append(im->err, " and %d more", type->count - MAX_NAMES_LISTED);
    }
    return TS_EINPUT;
}

static ts_status open_node(importer *im, ts_onnx_node *n) {
    const Onnx__Node *proto = n->proto;
    if (n->input_count < n->op->min_inputs || n->input_count > n->op->max_inputs || n->output_count == 0)
        return TS_FAIL(im->err, TS_EINPUT, "it cannot have %d inputs and %d outputs", n->input_count,
                       n->output_count);
    if (im->opset < 1 && !strchr(n->op->type, ':'))
        return TS_FAIL(im->err, TS_EINPUT, "the file names no version of the standard ops; is it cut off?");
    if (proto->n_attribute > TS_ONNX_MAX_ATTRIBUTES)
        return TS_FAIL(im->err, TS_ERANGE, "it has more than %d attributes", TS_ONNX_MAX_ATTRIBUTES);
    n->inputs = TS_NEW(&im->b.arena, ts_onnx_value, n->input_count);
    n->outputs = TS_NEW(&im->b.arena, ts_onnx_value, n->output_count);
    if (!n->inputs || !n->outputs)
        return TS_NO_MEMORY(im->err);
    for (int i = 0; i < n->input_count; i++) {
        n->inputs[i].tensor = TS_NO_TENSOR;
        if (*proto->input[i])
            TS_TRY(look_up(im, proto->input[i], &n->inputs[i]));
        else if (i < n->op->min_inputs)
            return TS_FAIL(im->err, TS_EINPUT, "input %d is missing", i);
    }
    for (int i = 0; i < n->output_count; i++)
        n->outputs[i].tensor = TS_NO_TENSOR;
    TS_TRY(ts_builder_begin(&im->b, node_name(proto), NULL));
    if (n->input_count) {
        ts_onnx_set_type(n, n->inputs[0].element);
        n->is_only_reader = reader_count(im, proto->input[0]) == 1;
    }
    return TS_OK;
}

static bool is_listed(const char *list, const char *word) {
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

static ts_status check_attributes(const ts_onnx_node *n) {
    for (size_t i = 0; i < n->proto->n_attribute; i++) {
        const char *name = text(n->proto->attribute[i]->name);
        if (!(n->attributes_read >> i & 1) && !is_listed(text(n->op->harmless), name))
            return TS_FAIL(n->err, TS_EINPUT, "attribute '%s' is not supported here", name);
    }
    return TS_OK;
}

/* A model made for one sample does the same to each of a batch only if all that it computes has the batch as
 * its first axis. */
static ts_status check_batch(const importer *im, int tensor) {
    const ts_tensor *t = &im->b.tensors[tensor];
    if (im->imposed_batch && t->role == TS_ROLE_ACTIVATION &&
        (t->rank == 0 || t->shape[0] != im->imposed_batch))
        return TS_FAIL(im->err, TS_EINPUT, "its result %s does not start with the batch",
                       TS_SHAPE_TEXT(ts_tensor_shape(t)));
    return TS_OK;
}

static ts_status define_outputs(importer *im, const ts_onnx_node *n, int first_tensor) {
    int source = ts_onnx_input(n, 0);
    bool reads_quantised =
        source != TS_NO_TENSOR && im->b.tensors[source].format.element != n->inputs[0].element;
    for (int i = 0; i < n->output_count; i++) {
        const char *name = n->proto->output[i];
        ts_onnx_value value = n->outputs[i];
        if (value.tensor == TS_NO_TENSOR && *name && reader_count(im, name) > 0)
            return TS_FAIL(im->err, TS_EINPUT, "its output %d, '%s', is not supported", i, name);
        if (value.tensor == TS_NO_TENSOR || !*name)
            continue;
        if (reads_quantised && value.tensor >= first_tensor)
            value.quantised_from = first_tensor;
        TS_TRY(check_batch(im, value.tensor));
        TS_TRY(ts_builder_name_result(&im->b, value.tensor, name));
        TS_TRY(define(im, name, value));
    }
    return TS_OK;
}

static ts_status lower_node(importer *im, const Onnx__Node *proto) {
    ts_onnx_node n = {.proto = proto,
                      .op = ts_onnx_find_op(proto),
                      .b = &im->b,
                      .err = im->err,
                      .opset = im->opset,
                      .imposed_batch = im->imposed_batch,
                      .input_count = (int)proto->n_input,
                      .output_count = (int)proto->n_output};
    int first_tensor = im->b.tensor_count;
    TS_TRY(open_node(im, &n));
    ts_status status = n.op->lower(&n);
    if (n.mistyped)
        return TS_FAIL(im->err, TS_EINPUT, "attribute '%s' has the wrong type", n.mistyped);
    TS_TRY(status);
    TS_TRY(check_attributes(&n));
    return define_outputs(im, &n, first_tensor);
}

static ts_status mark_outputs(importer *im) {
    if (im->graph->n_output == 0)
        return TS_FAIL(im->err, TS_EINPUT, "the graph has no outputs");
    for (size_t i = 0; i < im->graph->n_output; i++) {
        const char *name = text(im->graph->output[i]->name);
        ts_onnx_value value;
        TS_TRY(look_up(im, name, &value));
        TS_TRY(ts_builder_begin(&im->b, name, NULL));
        TS_TRY(ts_build_cast(&im->b, "dequantize", value.tensor, value.element, &value.tensor));
        TS_TRY(ts_builder_output(&im->b, value.tensor, name));
    }
    return TS_OK;
}

/* Unsupported ops and unbound symbols come in one message, so that the user learns of all at once. */
static ts_status start(importer *im, const ts_model_sizes *sizes) {
    ts_status status = read_initializers(im);
    if (status == TS_OK)
        status = read_inputs(im, sizes);
    const ts_error earlier = status == TS_OK ? (ts_error){0} : *im->err;
    ts_status support = check_supported(im);
    if (support != TS_OK && status != TS_OK)
        ts_error_append(im->err, "\nand %s", earlier.message);
    TS_TRY(support);
    TS_TRY(status);
    return count_readers(im);
}

static ts_status walk(importer *im, const ts_model_sizes *sizes) {
    TS_TRY(start(im, sizes));
    for (size_t i = 0; i < im->graph->n_node; i++) {
        const Onnx__Node *node = im->graph->node[i];
        ts_status status = lower_node(im, node);
        if (status == TS_OK)
            continue;
        ts_error_locate(im->err, "node '%s' (%s)", node_name(node), node->op_type);
        if (im->imposed_batch)
            ts_error_append(im->err, "; the file fixes the batch at 1, so for another, export it again");
        return status;
    }
    return mark_outputs(im);
}

static ts_status import(const Onnx__Model *model, const char *name, const ts_model_sizes *sizes,
                        ts_graph *out, ts_error *err) {
    importer blank = {.graph = model->graph, .b.err = err, .err = err};
    for (size_t i = 0; i < model->n_opset_import; i++) {
        const char *domain = text(model->opset_import[i]->domain);
        if (!*domain || strcmp(domain, "ai.onnx") == 0)
            blank.opset = model->opset_import[i]->version;
    }
    importer im = blank;
    ts_status status = walk(&im, sizes);
    if (status == TS_OK && im.imposed_batch) { /* an axis may have matched the batch by chance */
        ts_model_sizes own_sizes = *sizes;
        own_sizes.batch = 0;
        blank.imposed_batch = 1;
        status = walk(&blank, &own_sizes);
        ts_builder_free(&blank.b);
    }
    if (status == TS_OK)
        status = ts_builder_finish(&im.b, name, out);
    ts_builder_free(&im.b);
    return status;
}

ts_status ts_onnx_parse(const void *bytes, size_t size, const char *name, const ts_model_sizes *sizes,
                        ts_graph *out, ts_error *err) {
    ts_arena arena = {0};
    const Onnx__Model *model = NULL;
    ts_status status = ts_onnx_decode(bytes, size, &arena, &model, err);
    if (status == TS_OK)
        status = import(model, name, sizes, out, err);
    ts_arena_free(&arena);
    return status;
}
