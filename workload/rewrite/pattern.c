#include "workload/rewrite/pattern.h"

#include <math.h>
#include <string.h>

static const double TOLERANCE = 0.005; /* a constant may have been rounded to bf16 */
enum { MAX_CASTS = 3 };                /* in a row */

/* What is still to be matched. The list lives on the stack, so that a failure returns to the last choice. */
typedef struct goal {
    const ts_pattern *pattern;
    int tensor; /* TS_NO_TENSOR for an immediate */
    double value;
    const struct goal *next;
} goal;

typedef struct {
    const ts_rewriter *r;
    int result;
    ts_match found;
} matcher;

static bool solve(matcher *m, const goal *g);

static bool add_op(ts_match *found, const ts_op *op) {
    for (int i = 0; i < found->op_count; i++)
        if (found->ops[i] == op)
            return true;
    if (found->op_count == TS_MATCH_OPS)
        return false;
    found->ops[found->op_count++] = op;
    return true;
}

static bool is_closed(const matcher *m) {
    const ts_match *found = &m->found;
    for (int i = 1; i < found->op_count; i++) {
        int tensor = found->ops[i]->output.tensor;
        int reads = 0;
        for (int j = 0; j < found->op_count; j++)
            for (int input = 0; input < found->ops[j]->input_count; input++)
                reads += found->ops[j]->inputs[input].tensor == tensor;
        for (int v = 0; v < TS_PATTERN_VARIABLES; v++)
            if (found->tensors[v] == tensor) /* the fused op would read it */
                return false;
        if (reads != m->r->reads[tensor])
            return false;
    }
    return true;
}

static bool broadcasts_to_result(const matcher *m, int tensor) {
    ts_shape result = ts_builder_shape(m->r->b, m->result);
    ts_shape both;
    return ts_shape_broadcast(ts_builder_shape(m->r->b, tensor), result, &both) && both.rank == result.rank &&
           memcmp(both.sizes, result.sizes, (size_t)result.rank * sizeof *both.sizes) == 0;
}

static bool bind(matcher *m, const goal *g) {
    int *bound = &m->found.tensors[g->pattern->variable];
    int tensor = g->tensor;
    for (int i = 0; i < MAX_CASTS && ts_rewrite_is_float_cast(m->r, ts_rewrite_producer(m->r, tensor)); i++)
        tensor = ts_rewrite_producer(m->r, tensor)->inputs[0].tensor;
    if (*bound != TS_NO_TENSOR)
        return *bound == tensor;
    *bound = tensor;
    if (g->pattern->kind == TS_PATTERN_WEIGHT && m->r->b->tensors[tensor].role != TS_ROLE_WEIGHT)
        return false;
    return g->pattern->variable ? broadcasts_to_result(m, tensor)
                                : ts_rewrite_same_shape(m->r, tensor, m->result);
}

/* `seen` is the reduction's result as its reader sees it. */
static bool take_axes(matcher *m, const ts_op *op, int seen) {
    const ts_tensor *tensor = &m->r->b->tensors[seen];
    uint32_t axes = ts_axis_range(0, op->dim_count);
    for (int a = 0; a < op->output.rank; a++)
        axes &= ~(1U << op->output.axes[a].dim);
    bool fits = tensor->rank == op->dim_count && (!m->found.axes || m->found.axes == axes) &&
                ts_rewrite_same_shape(m->r, op->inputs[0].tensor, m->result);
    for (int a = 0; fits && a < tensor->rank; a++)
        fits = tensor->shape[a] == (axes >> a & 1 ? 1 : op->dims[a].extent);
    m->found.axes = axes;
    return fits;
}

static bool is_half(const ts_builder *b, const ts_op *view) {
    const ts_tensor *whole = &b->tensors[view->inputs[0].tensor];
    const ts_tensor *half = &b->tensors[view->output.tensor];
    int last = whole->rank - 1;
    return last >= 0 && half->rank == whole->rank && half->elements == whole->elements / 2 &&
           half->shape[last] == whole->shape[last] - half->shape[last];
}

static bool fits_op(matcher *m, const goal *g, const ts_op *op, int count) {
    const ts_pattern *pattern = g->pattern;
    if (pattern->kind == TS_PATTERN_HALF || pattern->kind == TS_PATTERN_JOIN)
        return op->kind == TS_OP_VIEW && op->input_count == count &&
               (pattern->kind == TS_PATTERN_HALF ? is_half(m->r->b, op)
                                                 : ts_rewrite_same_shape(m->r, op->output.tensor, m->result));
    if (!ts_op_computes(op, pattern->function) || op->formula->operand_count != count ||
        (op->kind == TS_OP_REDUCTION) != (pattern->kind == TS_PATTERN_REDUCE))
        return false;
    if (op->kind == TS_OP_SCAN)
        m->found.axes = op->coupled;
    return op->kind != TS_OP_REDUCTION || take_axes(m, op, g->tensor);
}

static bool solve_operands(matcher *m, const goal *g, const ts_op *op, int count, bool is_swapped) {
    goal operands[TS_FORMULA_OPERANDS];
    const goal *next = g->next;
    for (int i = count - 1; i >= 0; i--) {
        int place = is_swapped ? count - 1 - i : i;
        ts_formula_operand operand =
            op->kind == TS_OP_VIEW ? (ts_formula_operand){.input = place} : op->formula->operands[place];
        int tensor = operand.input < 0 ? TS_NO_TENSOR : op->inputs[operand.input].tensor;
        operands[i] = (goal){g->pattern->parts[i], tensor, operand.value, next};
        next = &operands[i];
    }
    return solve(m, next);
}

static bool solve_op(matcher *m, const goal *g) {
    const ts_op *op = ts_rewrite_producer(m->r, g->tensor);
    for (int i = 0; i < MAX_CASTS && g->tensor != m->result; i++) {
        bool restores_axes = g->pattern->kind == TS_PATTERN_REDUCE && ts_rewrite_is_reshape(m->r, op);
        if (!restores_axes && !ts_rewrite_is_float_cast(m->r, op))
            break;
        if (!add_op(&m->found, op))
            return false;
        op = ts_rewrite_producer(m->r, op->inputs[0].tensor);
    }
    int count = 0;
    while (count < TS_FORMULA_OPERANDS && g->pattern->parts[count])
        count++;
    if (!op || !fits_op(m, g, op, count) || !add_op(&m->found, op))
        return false;
    bool commutes =
        g->pattern->kind == TS_PATTERN_CALL && (ts_op_computes(op, "add") || ts_op_computes(op, "mul"));
    return solve_operands(m, g, op, count, false) || (commutes && solve_operands(m, g, op, count, true));
}

static bool solve_first(matcher *m, const goal *g) {
    const ts_pattern *pattern = g->pattern;
    if (pattern->kind == TS_PATTERN_ONE_OF) {
        for (int i = 0; i < TS_PATTERN_PARTS && pattern->parts[i]; i++)
            if (solve(m, &(goal){pattern->parts[i], g->tensor, g->value, g->next}))
                return true;
        return false;
    }
    if ((pattern->kind == TS_PATTERN_NUMBER) != (g->tensor == TS_NO_TENSOR))
        return false;
    if (pattern->kind == TS_PATTERN_NUMBER)
        return (isnan(pattern->number) ||
                fabs(g->value - pattern->number) <= TOLERANCE * fabs(pattern->number)) &&
               solve(m, g->next);
    if (pattern->kind == TS_PATTERN_TENSOR || pattern->kind == TS_PATTERN_WEIGHT)
        return bind(m, g) && solve(m, g->next);
    return solve_op(m, g);
}

/* Recursion is bounded by the size of the pattern. A failure leaves the match as it was. */
static bool solve(matcher *m, const goal *g) {
    if (!g)
        return is_closed(m);
    int tensors[TS_PATTERN_VARIABLES];
    memcpy(tensors, m->found.tensors, sizeof tensors);
    uint32_t axes = m->found.axes;
    int op_count = m->found.op_count;
    if (solve_first(m, g))
        return true;
    memcpy(m->found.tensors, tensors, sizeof tensors);
    m->found.axes = axes;
    m->found.op_count = op_count;
    return false;
}

bool ts_pattern_match(const ts_rewriter *r, const ts_pattern *pattern, const ts_op *root, ts_match *out) {
    matcher m = {.r = r, .result = root->output.tensor};
    for (int v = 0; v < TS_PATTERN_VARIABLES; v++)
        m.found.tensors[v] = TS_NO_TENSOR;
    if (!solve(&m, &(goal){.pattern = pattern, .tensor = m.result}))
        return false;
    *out = m.found;
    return true;
}
