#include "workload/onnx/symbols.h"

#include "base/suggest.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SYMBOLS = 2 * TS_MAX_SYMBOLS, UNBOUND = -1 };

typedef struct {
    int count;
    const char *names[MAX_SYMBOLS];
    const char *first_inputs[MAX_SYMBOLS];
    int64_t values[MAX_SYMBOLS];
} symbols;

static const Onnx__Shape *declared_shape(const Onnx__ValueInfo *input) {
    return input->type && input->type->tensor_type ? input->type->tensor_type->shape : NULL;
}

static const char *symbol_of(const Onnx__Dimension *dim) {
    return !dim->has_dim_value && dim->dim_param && *dim->dim_param ? dim->dim_param : NULL;
}

static ts_status collect(const Onnx__ValueInfo *input, symbols *found, ts_error *err) {
    const Onnx__Shape *shape = declared_shape(input);
    if (!shape)
        return TS_FAIL(err, TS_EINPUT, "input '%s' is not a tensor with a declared shape", input->name);
    if (shape->n_dim > TS_MAX_RANK)
        return TS_FAIL(err, TS_ERANGE, "input '%s' has more than %d axes", input->name, TS_MAX_RANK);
    for (size_t a = 0; a < shape->n_dim; a++) {
        const Onnx__Dimension *dim = shape->dim[a];
        const char *name = symbol_of(dim);
        if (!name && (!dim->has_dim_value || dim->dim_value < 0))
            return TS_FAIL(err, TS_EINPUT,
                           "input '%s': axis %zu has %s; export the model with a size or a name there",
                           input->name, a, dim->has_dim_value ? "a negative size" : "neither size nor name");
        if (!name || ts_name_index(name, found->names, found->count) >= 0)
            continue;
        if (found->count == MAX_SYMBOLS)
            return TS_FAIL(err, TS_ERANGE, "the inputs have more than %d symbols", MAX_SYMBOLS);
        found->names[found->count] = name;
        found->first_inputs[found->count] = input->name;
        found->values[found->count++] = UNBOUND;
    }
    return TS_OK;
}

static ts_status bind_dims(const ts_model_sizes *sizes, symbols *found, ts_error *err) {
    for (const ts_symbol_binding *dim = sizes->dims; dim < sizes->dims + sizes->dim_count; dim++) {
        int index = ts_name_index(dim->name, found->names, found->count);
        if (index < 0) {
            ts_error_set(err, TS_EINPUT, "dim '%s' is given, but the model has no %s", dim->name,
                         found->count ? "such symbol" : "symbols");
            if (found->count)
                ts_error_suggest(err, dim->name, found->names, found->count);
            return TS_EINPUT;
        }
        found->values[index] = dim->value;
    }
    return TS_OK;
}

/* The symbol on the first axis of every input, or NULL. */
static const char *leading_symbol(const Onnx__ValueInfo *const *inputs, int count) {
    const char *common = NULL;
    for (int i = 0; i < count; i++) {
        const Onnx__Shape *shape = declared_shape(inputs[i]);
        const char *name = shape->n_dim ? symbol_of(shape->dim[0]) : NULL;
        if (!name || (common && strcmp(common, name) != 0))
            return NULL;
        common = name;
    }
    return common;
}

/* The batch is each symbol with "batch" in its name, or failing that the leading one. */
static ts_status bind_batch(int64_t batch, const char *leading, symbols *found, bool *is_bound,
                            ts_error *err) {
    bool is_named = false;
    for (int s = 0; s < found->count; s++)
        is_named |= strcasestr(found->names[s], "batch") != NULL;
    for (int s = 0; s < found->count; s++) {
        const char *name = found->names[s];
        if (is_named ? !strcasestr(name, "batch") : !leading || strcmp(name, leading) != 0)
            continue;
        if (found->values[s] != UNBOUND && found->values[s] != batch)
            return TS_FAIL(err, TS_EINPUT, "'batch' is %" PRId64 ", but dim '%s' is %" PRId64, batch, name,
                           found->values[s]);
        found->values[s] = batch;
        *is_bound = true;
    }
    return TS_OK;
}

static ts_status check_bound(const symbols *found, ts_error *err) {
    int unbound = 0;
    for (int s = 0; s < found->count; s++) {
        if (found->values[s] != UNBOUND)
            continue;
        if (unbound++ == 0)
            ts_error_set(err, TS_EINPUT, "these symbols have no size:");
        ts_error_append(err, "\n  '%s' of input '%s': give --dim %s=N", found->names[s],
                        found->first_inputs[s], found->names[s]);
    }
    if (unbound)
        ts_error_append(err, "\n  (in Lua, ts.load takes them as dim = { NAME = N })");
    return unbound ? TS_EINPUT : TS_OK;
}

static ts_status impose_batch(const Onnx__ValueInfo *const *inputs, int count, int64_t batch,
                              ts_shape *shapes, int64_t *imposed_batch, ts_error *err) {
    bool is_already = count > 0;
    for (int i = 0; i < count; i++)
        is_already = is_already && shapes[i].rank > 0 && shapes[i].sizes[0] == batch;
    if (is_already)
        return TS_OK;
    for (int i = 0; i < count; i++) {
        if (shapes[i].rank < 2 || shapes[i].sizes[0] != 1)
            return TS_FAIL(
                err, TS_EINPUT,
                "'batch' is given, but input '%s' %s has neither a batch symbol nor a first axis of 1",
                inputs[i]->name, TS_SHAPE_TEXT(shapes[i]));
        shapes[i].sizes[0] = batch;
    }
    *imposed_batch = batch;
    return count ? TS_OK : TS_FAIL(err, TS_EINPUT, "'batch' is given, but the model has no inputs");
}

ts_status ts_onnx_bind_inputs(const Onnx__ValueInfo *const *inputs, int count, const ts_model_sizes *sizes,
                              ts_shape *shapes, int64_t *imposed_batch, ts_error *err) {
    symbols found = {0};
    bool has_batch_symbol = false;
    *imposed_batch = 0;
    for (int i = 0; i < count; i++)
        TS_TRY(collect(inputs[i], &found, err));
    TS_TRY(bind_dims(sizes, &found, err));
    if (sizes->batch)
        TS_TRY(bind_batch(sizes->batch, leading_symbol(inputs, count), &found, &has_batch_symbol, err));
    TS_TRY(check_bound(&found, err));
    for (int i = 0; i < count; i++) {
        const Onnx__Shape *declared = declared_shape(inputs[i]);
        shapes[i].rank = (int)declared->n_dim;
        for (int a = 0; a < shapes[i].rank; a++) {
            const char *name = symbol_of(declared->dim[a]);
            shapes[i].sizes[a] = name ? found.values[ts_name_index(name, found.names, found.count)]
                                      : declared->dim[a]->dim_value;
        }
    }
    if (sizes->batch && !has_batch_symbol)
        return impose_batch(inputs, count, sizes->batch, shapes, imposed_batch, err);
    return TS_OK;
}
