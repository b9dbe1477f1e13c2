#include "workload/ops/ops.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Adds the axis of `dim`, unless the operand is broadcast along it. */
static void add_unless_broadcast(ts_draft *draft, ts_access *access, int dim, int64_t size) {
    if (size == draft->op.dims[dim].extent)
        ts_draft_axis(draft, access, dim);
}

/* An operand of a matrix product, as batch axes around a matrix or a vector. */
typedef struct {
    ts_shape batch;
    bool is_vector, has_k_last;
    int64_t k, free;
} factor;

static factor factor_of(ts_shape shape, bool has_k_last) {
    if (shape.rank == 1)
        return (factor){.is_vector = true, .k = shape.sizes[0], .free = 1};
    factor f = {.batch = shape, .has_k_last = has_k_last};
    f.batch.rank -= 2;
    f.k = shape.sizes[f.batch.rank + has_k_last];
    f.free = shape.sizes[f.batch.rank + !has_k_last];
    return f;
}

static void add_factor(ts_draft *draft, int tensor, const factor *f, int batch_rank, int free_dim,
                       int k_dim) {
    ts_access *access = ts_draft_input(draft, tensor);
    for (int a = 0; a < f->batch.rank; a++)
        add_unless_broadcast(draft, access, batch_rank - f->batch.rank + a, f->batch.sizes[a]);
    ts_draft_axis(draft, access, f->has_k_last ? free_dim : k_dim);
    ts_draft_axis(draft, access, f->has_k_last ? k_dim : free_dim);
}

ts_status ts_build_matmul(ts_builder *b, int left, int right, int bias, ts_matmul_options options, int *out) {
    ts_shape left_shape = ts_builder_shape(b, left);
    ts_shape right_shape = ts_builder_shape(b, right);
    if (left_shape.rank == 0 || right_shape.rank == 0)
        return TS_FAIL(b->err, TS_EINPUT, "cannot multiply %s by %s: each needs an axis",
                       TS_SHAPE_TEXT(left_shape), TS_SHAPE_TEXT(right_shape));
    factor rows = factor_of(left_shape, !options.transpose_a);
    factor columns = factor_of(right_shape, options.transpose_b);
    ts_shape shape;
    if (!ts_shape_broadcast(rows.batch, columns.batch, &shape) || rows.k != columns.k)
        return TS_FAIL(b->err, TS_EINPUT, "cannot multiply %s by %s: %s", TS_SHAPE_TEXT(left_shape),
                       TS_SHAPE_TEXT(right_shape),
                       rows.k != columns.k ? "the inner sizes differ" : "the batch axes do not broadcast");

    ts_draft draft = {.op = {.type = "matmul", .kind = TS_OP_CONTRACTION, .steps = 1}};
    int batch_rank = shape.rank;
    for (int a = 0; a < batch_rank; a++)
        ts_draft_dim(&draft, "b", a ? a : -1, shape.sizes[a]);
    int m = ts_draft_dim(&draft, "m", -1, rows.free);
    int n = ts_draft_dim(&draft, "n", -1, columns.free);
    int k = ts_draft_dim(&draft, "k", -1, rows.k);
    add_factor(&draft, left, &rows, batch_rank, m, k);
    add_factor(&draft, right, &columns, batch_rank, n, k);
    for (int dim = 0; dim <= n; dim++)
        ts_draft_axis(&draft, &draft.op.output, dim);
    if (!rows.is_vector)
        shape.sizes[shape.rank++] = rows.free;
    if (!columns.is_vector)
        shape.sizes[shape.rank++] = columns.free;
    TS_TRY(ts_builder_op(b, &draft, shape, out));
    if (bias == TS_NO_TENSOR)
        return TS_OK;
    return ts_build_affine(b, "bias", *out, shape.rank - b->tensors[bias].rank, &bias, 1, out);
}

/* An einsum's index is a letter, or for the axes under "..." a number from 1, counted from the right. */
enum { LABEL_COUNT = 128, MAX_EINSUM_INPUTS = 2 };

typedef struct {
    int rank;
    unsigned char labels[TS_MAX_RANK];
} term;

typedef struct {
    term inputs[MAX_EINSUM_INPUTS], output;
    int ellipsis_rank;
    int uses[LABEL_COUNT];
    int64_t extents[LABEL_COUNT];
} einsum;

static ts_status add_label(term *t, int label, ts_error *err) {
    if (memchr(t->labels, label, (size_t)t->rank))
        return TS_FAIL(err, TS_EINPUT, "an index is repeated in one term; diagonals are not supported");
    if (t->rank == TS_MAX_RANK)
        return TS_FAIL(err, TS_ERANGE, "a term may have at most %d indices", TS_MAX_RANK);
    t->labels[t->rank++] = (unsigned char)label;
    return TS_OK;
}

static ts_status add_ellipsis(term *t, int rank, ts_error *err) {
    for (int label = rank; label >= 1; label--)
        TS_TRY(add_label(t, label, err));
    return TS_OK;
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static ts_status parse_term(const char *text, size_t length, int ellipsis_rank, term *t, ts_error *err) {
    for (size_t i = 0; i < length; i++) {
        if (is_letter(text[i])) {
            TS_TRY(add_label(t, text[i], err));
        } else if (strncmp(text + i, "...", 3) == 0) {
            TS_TRY(add_ellipsis(t, ellipsis_rank, err));
            i += 2;
        } else if (text[i] != ' ') {
            return TS_FAIL(err, TS_EINPUT, "a term may hold only letters and '...'");
        }
    }
    return TS_OK;
}

static ts_status parse_input(einsum *e, const char *text, size_t length, ts_shape shape, term *t,
                             ts_error *err) {
    int ellipsis_rank = shape.rank;
    for (size_t i = 0; i < length; i++)
        ellipsis_rank -= is_letter(text[i]);
    TS_TRY(parse_term(text, length, ellipsis_rank, t, err));
    if (t->rank != shape.rank)
        return TS_FAIL(err, TS_EINPUT, "the term '%.*s' does not fit its operand %s", (int)length, text,
                       TS_SHAPE_TEXT(shape));
    if (ellipsis_rank > e->ellipsis_rank)
        e->ellipsis_rank = ellipsis_rank;
    for (int a = 0; a < t->rank; a++) {
        int64_t *extent = &e->extents[t->labels[a]];
        if (e->uses[t->labels[a]]++ == 0 || *extent == 1)
            *extent = shape.sizes[a];
        else if (shape.sizes[a] != 1 && shape.sizes[a] != *extent)
            return TS_FAIL(err, TS_EINPUT,
                           "axis %d of %s differs from the size %" PRId64 " in the first operand", a,
                           TS_SHAPE_TEXT(shape), *extent);
    }
    return TS_OK;
}

static ts_status parse_equation(ts_builder *b, const char *text, const int *inputs, int count, einsum *e) {
    for (int i = 0; i < count; i++) {
        size_t length = strcspn(text, ",-");
        if ((text[length] == ',') != (i + 1 < count))
            return TS_FAIL(b->err, TS_EINPUT, "it needs one term for each of the %d operands", count);
        TS_TRY(parse_input(e, text, length, ts_builder_shape(b, inputs[i]), &e->inputs[i], b->err));
        text += length + (i + 1 < count);
    }
    if (*text == '\0') { /* the implicit output: the indices that appear once, in order */
        TS_TRY(add_ellipsis(&e->output, e->ellipsis_rank, b->err));
        for (int label = 'A'; label <= 'z'; label++)
            if (e->uses[label] == 1)
                TS_TRY(add_label(&e->output, label, b->err));
        return TS_OK;
    }
    if (text[1] != '>')
        return TS_FAIL(b->err, TS_EINPUT, "expected '->' before the output");
    TS_TRY(parse_term(text + 2, strlen(text + 2), e->ellipsis_rank, &e->output, b->err));
    for (int a = 0; a < e->output.rank; a++)
        if (!e->uses[e->output.labels[a]])
            return TS_FAIL(b->err, TS_EINPUT, "the output index '%c' is in no operand", e->output.labels[a]);
    return TS_OK;
}

/* The dim of an index, added at its first use. Dim names are lower case, so 'A' becomes "a_". */
static int dim_of(ts_draft *draft, const einsum *e, int label, int dims_plus_one[LABEL_COUNT]) {
    if (!dims_plus_one[label]) {
        char name[] = {(char)tolower(label), isupper(label) ? '_' : '\0', '\0'};
        bool is_named = is_letter((char)label);
        dims_plus_one[label] =
            1 + ts_draft_dim(draft, is_named ? name : "b", is_named ? -1 : label, e->extents[label]);
    }
    return dims_plus_one[label] - 1;
}

ts_status ts_build_einsum(ts_builder *b, const char *equation, const int *inputs, int count, int *out) {
    if (count < 1 || count > MAX_EINSUM_INPUTS)
        return TS_FAIL(b->err, TS_EINPUT,
                       "it has %d operands, need 1 or 2: the order of more decides their cost", count);
    einsum e = {0};
    ts_status status = parse_equation(b, equation, inputs, count, &e);
    if (status != TS_OK) {
        ts_error_locate(b->err, "equation '%s'", equation);
        return status;
    }
    ts_shape shape = {.rank = e.output.rank};
    if (count == 1 && e.output.rank == e.inputs[0].rank) {
        for (int a = 0; a < shape.rank; a++)
            while (e.inputs[0].labels[shape.sizes[a]] != e.output.labels[a])
                shape.sizes[a]++;
        return ts_build_transpose(b, inputs[0], shape, out);
    }
    ts_draft draft = {
        .op = {.type = "einsum", .kind = count == 1 ? TS_OP_REDUCTION : TS_OP_CONTRACTION, .steps = 1}};
    int dims_plus_one[LABEL_COUNT] = {0};
    for (int a = 0; a < shape.rank; a++) {
        shape.sizes[a] = e.extents[e.output.labels[a]];
        ts_draft_axis(&draft, &draft.op.output, dim_of(&draft, &e, e.output.labels[a], dims_plus_one));
    }
    for (int i = 0; i < count; i++) {
        ts_access *access = ts_draft_input(&draft, inputs[i]);
        for (int a = 0; a < e.inputs[i].rank; a++)
            add_unless_broadcast(&draft, access, dim_of(&draft, &e, e.inputs[i].labels[a], dims_plus_one),
                                 b->tensors[inputs[i]].shape[a]);
    }
    return ts_builder_op(b, &draft, shape, out);
}
