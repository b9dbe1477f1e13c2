/* Goes through nodes in order, into the functions that they call and the branches that shapes choose. */
#include "workload/onnx/importer.h"
#include "workload/onnx/node.h"

#include <string.h>

enum { MAX_NAME_BYTES = 128 << 20 };

static ts_status join(ts_onnx_importer *im, const char *first, const char *second, const char **out) {
    im->name_bytes += strlen(first) + strlen(second);
    if (im->name_bytes > MAX_NAME_BYTES)
        return TS_FAIL(im->err, TS_ERANGE, "the names inside its functions come to more than %d MiB",
                       MAX_NAME_BYTES >> 20);
    *out = ts_arena_printf(&im->arena, "%s%s", first, second);
    return *out ? TS_OK : TS_NO_MEMORY(im->err);
}

ts_status ts_onnx_full_name(ts_onnx_importer *im, const ts_onnx_scope *scope, const char *name,
                            const char **out) {
    *out = name;
    return *scope->prefix ? join(im, scope->prefix, name, out) : TS_OK;
}

ts_status ts_onnx_read_initializers(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Graph *graph) {
    for (size_t i = 0; i < graph->n_initializer; i++) {
        const char *name = ts_onnx_text(graph->initializer[i]->name);
        ts_onnx_value value;
        ts_status status = ts_onnx_read_tensor(&im->b, graph->initializer[i], name, &value);
        if (status != TS_OK) {
            ts_error_locate(im->err, "initializer '%s'", name);
            return status;
        }
        TS_TRY(ts_onnx_scope_define(scope, name, &value));
    }
    return TS_OK;
}

/* A node with no name goes by its first output's. */
static const char *own_name(const Onnx__Node *node) {
    if (*ts_onnx_text(node->name))
        return node->name;
    return node->n_output ? node->output[0] : ts_onnx_text(node->op_type);
}

/* NULL if the input is absent or undefined. */
static const ts_onnx_slot *input_slot(const ts_onnx_scope *scope, const Onnx__Node *node, size_t index) {
    const ts_onnx_slot *slot = NULL;
    for (; scope && index < node->n_input && *node->input[index]; scope = scope->outer) {
        slot = ts_onnx_scope_find(scope, node->input[index]);
        if (slot && slot->is_defined)
            return slot;
    }
    return NULL;
}

static const char *lost_input(const ts_onnx_scope *scope, const Onnx__Node *node) {
    for (size_t i = 0; i < node->n_input; i++) {
        const ts_onnx_slot *slot = input_slot(scope, node, i);
        if (slot && slot->is_lost)
            return slot->name;
    }
    return NULL;
}

/* Gives a node's output the value that the scope inside it has. */
static ts_status pass_out(ts_onnx_scope *scope, const char *name, const ts_onnx_scope *inner,
                          const char *inner_name) {
    const ts_onnx_slot *slot = NULL;
    if (!*name)
        return TS_OK;
    TS_TRY(ts_onnx_scope_look_up(inner, inner_name, &slot));
    if (!slot->is_lost && slot->value.tensor == TS_NO_TENSOR)
        return TS_FAIL(scope->err, TS_EINPUT, "its output '%s' is an input that is absent", name);
    ts_onnx_slot copy = *slot; /* it may be this scope's own, and move */
    return ts_onnx_scope_pass(scope, name, &copy);
}

static ts_status run_function(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Function *function,
                              ts_onnx_scope *inner) {
    const Onnx__Node *call = inner->call;
    if (call->n_input > function->n_input || call->n_output > function->n_output)
        return TS_FAIL(im->err, TS_EINPUT,
                       "it has %zu inputs and %zu outputs, but its function has %zu and %zu", call->n_input,
                       call->n_output, function->n_input, function->n_output);
    TS_TRY(ts_onnx_scope_survey(inner, function->node, function->n_node, function->value_info,
                                function->n_value_info));
    for (size_t i = 0; i < call->n_output; i++) {
        const ts_onnx_slot *outside = ts_onnx_scope_find(scope, call->output[i]);
        if (*call->output[i])
            TS_TRY(ts_onnx_scope_export(inner, function->output[i], outside ? outside->declared : NULL));
    }
    for (size_t i = 0; i < function->n_input; i++) {
        const ts_onnx_slot *slot = &(const ts_onnx_slot){.value.tensor = TS_NO_TENSOR};
        if (i < call->n_input && *call->input[i])
            TS_TRY(ts_onnx_scope_look_up(scope, call->input[i], &slot));
        TS_TRY(ts_onnx_scope_pass(inner, function->input[i], slot));
    }
    TS_TRY(ts_onnx_walk(im, inner, function->node, function->n_node));
    for (size_t i = 0; i < call->n_output; i++)
        TS_TRY(pass_out(scope, call->output[i], inner, function->output[i]));
    return TS_OK;
}

static ts_status run_branch(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Node *node,
                            const Onnx__Graph *branch, ts_onnx_scope *inner) {
    if (branch->n_output != node->n_output)
        return TS_FAIL(im->err, TS_EINPUT, "it has %zu outputs, but its branch has %zu", node->n_output,
                       branch->n_output);
    TS_TRY(
        ts_onnx_scope_survey(inner, branch->node, branch->n_node, branch->value_info, branch->n_value_info));
    for (size_t i = 0; i < branch->n_output; i++)
        TS_TRY(ts_onnx_scope_export(inner, ts_onnx_text(branch->output[i]->name), branch->output[i]));
    TS_TRY(ts_onnx_read_initializers(im, inner, branch));
    TS_TRY(ts_onnx_walk(im, inner, branch->node, branch->n_node));
    for (size_t i = 0; i < node->n_output; i++)
        TS_TRY(pass_out(scope, node->output[i], inner, ts_onnx_text(branch->output[i]->name)));
    return TS_OK;
}

/* Exporters guard a squeeze or a pad with an If on sizes. Any other If is control flow, which is not
 * modelled; a stored flag may be replaced when the model runs. */
static const Onnx__Graph *chosen_branch(const ts_onnx_importer *im, const ts_onnx_scope *scope,
                                        const Onnx__Node *node) {
    if (*ts_onnx_domain(node->domain) || strcmp(ts_onnx_text(node->op_type), "If") != 0)
        return NULL;
    const ts_onnx_slot *slot = input_slot(scope, node, 0);
    const ts_tensor *condition = slot && slot->value.numbers ? &im->b.tensors[slot->value.tensor] : NULL;
    if (!condition || condition->elements != 1 || condition->producer < 0)
        return NULL;
    const char *wanted = slot->value.numbers->integer ? "then_branch" : "else_branch";
    for (size_t i = 0; i < node->n_attribute; i++)
        if (strcmp(ts_onnx_text(node->attribute[i]->name), wanted) == 0)
            return node->attribute[i]->g;
    return NULL;
}

/* Whether all that a node reads is weights. A branch or a loop may read more than its node's inputs. */
static bool reads_only_weights(const ts_onnx_importer *im, const ts_onnx_scope *scope,
                               const Onnx__Node *node) {
    for (size_t i = 0; i < node->n_attribute; i++)
        if (node->attribute[i]->g)
            return false;
    for (size_t i = 0; i < node->n_input; i++) {
        const ts_onnx_slot *slot = input_slot(scope, node, i);
        if (slot &&
            (slot->value.tensor == TS_NO_TENSOR || im->b.tensors[slot->value.tensor].role != TS_ROLE_WEIGHT))
            return false;
    }
    return node->n_input > 0;
}

/* An output of a node that is left out is an input of the graph if the file declares it, and else is lost. */
static ts_status stand_in(ts_onnx_importer *im, ts_onnx_scope *scope, const char *name, ts_tensor_role role) {
    const ts_onnx_slot *slot = ts_onnx_scope_find(scope, name);
    const Onnx__ValueInfo *declared = slot ? slot->declared : NULL;
    ts_onnx_value value = {.absent = "they come from an op that is not supported"};
    ts_shape shape;
    if (!*name || (slot && slot->is_defined))
        return TS_OK;
    if (!declared || im->imposed_batch > 1 || !ts_onnx_declared_shape(declared, &im->symbols, &shape) ||
        ts_onnx_element(declared->type->tensor_type->elem_type, &value.element, im->err) != TS_OK)
        return ts_onnx_scope_define(scope, name, NULL);
    const char *full_name = NULL;
    TS_TRY(ts_onnx_full_name(im, scope, name, &full_name));
    TS_TRY(ts_builder_tensor(&im->b, full_name, role, shape, (ts_format){.element = value.element},
                             &value.tensor));
    return ts_onnx_scope_define(scope, name, &value);
}

/* What a skipped node would have read must still be made and stored. */
static ts_status skip(ts_onnx_importer *im, const ts_onnx_scope *scope, const Onnx__Node *node,
                      const char *name) {
    const char *domain = ts_onnx_domain(node->domain);
    ts_error type;
    ts_error_set(&type, TS_OK, "%s%s%s", domain, *domain ? ":" : "", ts_onnx_text(node->op_type));
    for (size_t i = 0; i < node->n_input; i++) {
        const ts_onnx_slot *slot = input_slot(scope, node, i);
        int tensor = slot ? slot->value.tensor : TS_NO_TENSOR;
        if (tensor != TS_NO_TENSOR && im->b.tensors[tensor].role == TS_ROLE_ACTIVATION)
            im->b.tensors[tensor].is_output = true;
    }
    const char *reason = *im->err->message ? im->err->message : "the op is not supported";
    return ts_builder_skip(&im->b, (ts_skipped_op){name, type.message, reason});
}

/* Records the node's fault, which is in im->err. */
static ts_status leave_out(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Node *node,
                           const char *name, bool is_its_own_fault) {
    bool is_unsupported = im->err->code == TS_EUNSUPPORTED;
    if (is_unsupported && im->options->skip_unknown) {
        TS_TRY(skip(im, scope, node, name));
    } else if (is_its_own_fault) {
        if (im->imposed_batch && !is_unsupported)
            ts_error_append(im->err, "; the file fixes the batch at 1, so for another, export it again");
        TS_TRY(ts_onnx_note_node(&im->problems, name, ts_onnx_domain(node->domain),
                                 ts_onnx_text(node->op_type), im->err));
    }
    ts_tensor_role role = reads_only_weights(im, scope, node) ? TS_ROLE_WEIGHT : TS_ROLE_INPUT;
    for (size_t i = 0; i < node->n_output; i++) {
        const ts_onnx_slot *slot = ts_onnx_scope_find(scope, node->output[i]);
        if (is_unsupported && !im->problems.of_inputs)
            TS_TRY(stand_in(im, scope, node->output[i], role));
        else if (*node->output[i] && !(slot && slot->is_defined))
            TS_TRY(ts_onnx_scope_define(scope, node->output[i], NULL));
    }
    return TS_OK;
}

static ts_status lower_or_leave_out(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Node *node,
                                    const char *name) {
    const char *lost = im->b.skipped_count || im->problems.worst != TS_OK ? lost_input(scope, node) : NULL;
    if (lost && (ts_onnx_is_user_op(im, node) || ts_onnx_find_op(node))) {
        ts_error_set(im->err, TS_EUNSUPPORTED, "the shape of its input '%s' is not known", lost);
        return leave_out(im, scope, node, name, false);
    }
    int op_count = im->b.op_count;
    int tensor_count = im->b.tensor_count;
    ts_status status = ts_onnx_lower(im, scope, node, name);
    if (status == TS_EUNSUPPORTED) { /* it may have got half way */
        im->b.op_count = op_count;
        im->b.tensor_count = tensor_count;
    }
    im->err->code = status;
    return status == TS_EINPUT || status == TS_EUNSUPPORTED ? leave_out(im, scope, node, name, true) : status;
}

static ts_status visit(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Node *node, const char *name) {
    Onnx__Node resolved;
    if (node->n_attribute > TS_ONNX_MAX_ATTRIBUTES)
        return TS_FAIL(im->err, TS_ERANGE, "it has more than %d attributes", TS_ONNX_MAX_ATTRIBUTES);
    if (scope->call && node->n_attribute) {
        TS_TRY(ts_onnx_resolve_attributes(im->functions, scope, node, &resolved));
        node = &resolved;
    }
    const Onnx__Function *function = ts_onnx_function_of(im->functions, node);
    const Onnx__Graph *branch = function ? NULL : chosen_branch(im, scope, node);
    if ((!function && !branch) || ts_onnx_is_user_op(im, node))
        return lower_or_leave_out(im, scope, node, name);
    ts_onnx_scope inner = {
        .err = im->err, .call = branch ? scope->call : node, .outer = branch ? scope : NULL};
    TS_TRY(join(im, name, "/", &inner.prefix));
    ts_status status =
        branch ? run_branch(im, scope, node, branch, &inner) : run_function(im, scope, function, &inner);
    ts_onnx_scope_free(&inner);
    return status;
}

ts_status ts_onnx_walk(ts_onnx_importer *im, ts_onnx_scope *scope, Onnx__Node *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *name = NULL;
        TS_TRY(ts_onnx_full_name(im, scope, own_name(nodes[i]), &name));
        ts_status status = visit(im, scope, nodes[i], name);
        if (status != TS_OK) {
            ts_error_locate(im->err, "node '%s' (%s)", own_name(nodes[i]), ts_onnx_text(nodes[i]->op_type));
            return status;
        }
    }
    return TS_OK;
}
