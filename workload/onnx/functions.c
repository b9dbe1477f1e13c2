#include "workload/onnx/functions.h"

#include "base/checked.h"
#include "base/hash.h"
#include "workload/onnx/node.h"

#include <string.h>

enum { MAX_EXPANDED_BYTES = 256 << 20 };

/* Of a body with all its calls expanded. */
typedef struct ts_onnx_extent {
    int64_t nodes;
    int64_t bytes; /* as the file would hold them, without large tensors */
    int depth;     /* 0 until it is measured */
} extent;

const char *ts_onnx_domain(const char *domain) {
    return !domain || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

static uint64_t hash_of(const char *domain, const char *name, const char *overload) {
    const char *const texts[] = {ts_onnx_domain(domain), ts_onnx_text(name), ts_onnx_text(overload)};
    uint64_t hash = TS_HASH_START;
    for (int i = 0; i < TS_COUNT_OF(texts); i++)
        hash = ts_hash_bytes(hash, texts[i], strlen(texts[i]) + 1);
    return ts_hash_word(hash, 0);
}

static int position_of(const ts_onnx_functions *functions, const char *domain, const char *name,
                       const char *overload) {
    size_t probe = 0;
    uint64_t hash = hash_of(domain, name, overload);
    for (int at; (at = ts_index_next(&functions->index, hash, &probe)) >= 0;) {
        const Onnx__Function *function = functions->model->functions[at];
        if (strcmp(ts_onnx_domain(function->domain), ts_onnx_domain(domain)) == 0 &&
            strcmp(ts_onnx_text(function->name), ts_onnx_text(name)) == 0 &&
            strcmp(ts_onnx_text(function->overload), ts_onnx_text(overload)) == 0)
            return at;
    }
    return -1;
}

const Onnx__Function *ts_onnx_function_of(const ts_onnx_functions *functions, const Onnx__Node *node) {
    int at =
        functions->index.count ? position_of(functions, node->domain, node->op_type, node->overload) : -1;
    return at < 0 ? NULL : functions->model->functions[at];
}

static ts_status measure(ts_onnx_functions *functions, Onnx__Node *const *nodes, size_t count, int depth,
                         extent *sum, ts_error *err);

static ts_status measure_call(ts_onnx_functions *functions, int at, int depth, extent *sum, ts_error *err) {
    const Onnx__Function *function = functions->model->functions[at];
    extent *own = &functions->extents[at];
    if (own->depth == 0 && depth < TS_ONNX_MAX_CALL_DEPTH) {
        extent body = {0};
        TS_TRY(measure(functions, function->node, function->n_node, depth + 1, &body, err));
        body.bytes += (int64_t)onnx__function__get_packed_size(function);
        body.depth++;
        *own = body;
    }
    if (own->depth == 0 || depth + own->depth > TS_ONNX_MAX_CALL_DEPTH)
        return TS_FAIL(err, TS_ERANGE, "function '%s': calls nest more than %d deep, or never end",
                       ts_onnx_text(function->name), TS_ONNX_MAX_CALL_DEPTH);
    sum->nodes += own->nodes;
    sum->bytes += own->bytes;
    sum->depth = (int)ts_max(sum->depth, own->depth);
    return TS_OK;
}

static ts_status measure(ts_onnx_functions *functions, Onnx__Node *const *nodes, size_t count, int depth,
                         extent *sum, ts_error *err) {
    for (size_t i = 0; i < count; i++) {
        const Onnx__Node *node = nodes[i];
        int at =
            functions->index.count ? position_of(functions, node->domain, node->op_type, node->overload) : -1;
        if (at >= 0)
            TS_TRY(measure_call(functions, at, depth, sum, err));
        for (size_t a = 0; a < node->n_attribute; a++) {
            const Onnx__Graph *branch = node->attribute[a]->g;
            if (branch)
                TS_TRY(measure(functions, branch->node, branch->n_node, depth, sum, err));
        }
        if (++sum->nodes > TS_ONNX_MAX_NODES || sum->bytes > MAX_EXPANDED_BYTES)
            return TS_FAIL(
                err, TS_ERANGE,
                "with its functions written out, the model is over the limit of %d nodes or %d MiB",
                TS_ONNX_MAX_NODES, MAX_EXPANDED_BYTES >> 20);
    }
    return TS_OK;
}

ts_status ts_onnx_functions_open(const Onnx__Model *model, ts_arena *arena, ts_onnx_functions *out,
                                 ts_error *err) {
    *out = (ts_onnx_functions){.model = model, .extents = TS_NEW(arena, extent, model->n_functions)};
    if (!out->extents)
        return TS_NO_MEMORY(err);
    for (size_t i = 0; i < model->n_functions; i++) {
        const Onnx__Function *function = model->functions[i];
        if (position_of(out, function->domain, function->name, function->overload) >= 0)
            return TS_FAIL(err, TS_EINPUT, "function '%s' is defined twice", ts_onnx_text(function->name));
        if (function->n_attribute_proto > TS_ONNX_MAX_ATTRIBUTES)
            return TS_FAIL(err, TS_ERANGE, "function '%s' has more than %d attributes",
                           ts_onnx_text(function->name), TS_ONNX_MAX_ATTRIBUTES);
        if (!ts_index_add(&out->index, arena, hash_of(function->domain, function->name, function->overload),
                          (int)i))
            return TS_NO_MEMORY(err);
    }
    return measure(out, model->graph->node, model->graph->n_node, 0, &(extent){0}, err);
}

static const Onnx__Attribute *find_attribute(Onnx__Attribute *const *list, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(ts_onnx_text(list[i]->name), name) == 0)
            return list[i];
    return NULL;
}

ts_status ts_onnx_resolve_attributes(const ts_onnx_functions *functions, ts_onnx_scope *scope,
                                     const Onnx__Node *node, Onnx__Node *out) {
    const Onnx__Node *call = scope->call;
    const Onnx__Function *function = ts_onnx_function_of(functions, call);
    *out = *node;
    out->n_attribute = 0;
    out->attribute = TS_NEW(&scope->arena, Onnx__Attribute *, node->n_attribute);
    Onnx__Attribute *copies = TS_NEW(&scope->arena, Onnx__Attribute, node->n_attribute);
    if (!out->attribute || !copies)
        return TS_NO_MEMORY(scope->err);
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__Attribute *source = node->attribute[i];
        const char *reference = ts_onnx_text(source->ref_attr_name);
        if (*reference)
            source = find_attribute(call->attribute, call->n_attribute, reference);
        if (!source)
            source = find_attribute(function->attribute_proto, function->n_attribute_proto, reference);
        if (!source)
            continue;
        copies[i] = *source;
        copies[i].name = node->attribute[i]->name;
        if (*reference) /* its nodes were not measured in this place */
            copies[i].g = NULL;
        out->attribute[out->n_attribute++] = &copies[i];
    }
    return TS_OK;
}
