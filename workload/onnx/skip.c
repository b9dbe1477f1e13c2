/* Goes on past a node that cannot be lowered, to list every fault or to make a partial graph. */
#include "workload/onnx/importer.h"
#include "workload/onnx/node.h"

static const char *lost_input(const ts_onnx_scope *scope, const Onnx__Node *node) {
    for (size_t i = 0; i < node->n_input; i++) {
        const ts_onnx_slot *slot = ts_onnx_scope_defined(scope, node->input[i]);
        if (slot && slot->is_lost)
            return slot->name;
    }
    return NULL;
}

/* Whether all that a node reads is weights. A branch or a loop may read more than its node's inputs. */
static bool reads_only_weights(const ts_onnx_importer *im, const ts_onnx_scope *scope,
                               const Onnx__Node *node) {
    for (size_t i = 0; i < node->n_attribute; i++)
        if (node->attribute[i]->g)
            return false;
    for (size_t i = 0; i < node->n_input; i++) {
        const ts_onnx_slot *slot = ts_onnx_scope_defined(scope, node->input[i]);
        if (slot && (slot->value.tensor == TS_NO_TENSOR || slot->value.sequence ||
                     im->b.tensors[slot->value.tensor].role != TS_ROLE_WEIGHT))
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

static void keep_tensor(ts_onnx_importer *im, int tensor) {
    if (tensor != TS_NO_TENSOR && im->b.tensors[tensor].role == TS_ROLE_ACTIVATION)
        im->b.tensors[tensor].is_output = true;
}

static void keep_value(ts_onnx_importer *im, const ts_onnx_scope *scope, const char *name) {
    const ts_onnx_slot *slot = ts_onnx_scope_defined(scope, name);
    if (!slot)
        return;
    keep_tensor(im, slot->value.tensor);
    for (int i = 0; slot->value.sequence && i < slot->value.sequence->count; i++)
        keep_tensor(im, slot->value.sequence->items[i].tensor);
}

/* What a skipped node or its branches would have read must still be made and stored. */
static void keep_inputs(ts_onnx_importer *im, const ts_onnx_scope *scope, const Onnx__Node *node) {
    for (size_t i = 0; i < node->n_input; i++)
        keep_value(im, scope, node->input[i]);
    for (size_t a = 0; a < node->n_attribute; a++) {
        const Onnx__Graph *branch = node->attribute[a]->g;
        for (size_t i = 0; branch && i < branch->n_node; i++)
            keep_inputs(im, scope, branch->node[i]);
        for (size_t i = 0; branch && i < branch->n_output; i++)
            keep_value(im, scope, ts_onnx_text(branch->output[i]->name));
    }
}

static ts_status skip(ts_onnx_importer *im, const ts_onnx_scope *scope, const Onnx__Node *node,
                      const char *name) {
    const char *domain = ts_onnx_domain(node->domain);
    ts_error type;
    ts_error_set(&type, TS_OK, "%s%s%s", domain, *domain ? ":" : "", ts_onnx_text(node->op_type));
    keep_inputs(im, scope, node);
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

ts_status ts_onnx_lower_or_leave_out(ts_onnx_importer *im, ts_onnx_scope *scope, const Onnx__Node *node,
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
