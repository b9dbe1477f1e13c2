#include "workload/format_names.h"

#include "base/checked.h"
#include "base/suggest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_SCALE_BITS = 16, MAX_DIGITS = 9 };

/* The OCP microscaling formats, and NVIDIA's, whose second scale, for the whole tensor, takes no room. */
static const struct {
    const char *name;
    ts_format format;
} standards[] = {
    {"mxfp4", {TS_FP4, 32, 8}},   {"mxfp6", {TS_FP6, 32, 8}}, {"mxfp8", {TS_FP8, 32, 8}},
    {"mxint8", {TS_INT8, 32, 8}}, {"nvfp4", {TS_FP4, 16, 8}},
};

/* Reads the digits after the separator at *text, and moves past them. 0 if there are none or too many. */
static int32_t read_count(const char **text) {
    const char *digits = *text + 1;
    size_t length = strspn(digits, "0123456789");
    *text = digits + length;
    return length && length <= MAX_DIGITS ? (int32_t)strtol(digits, NULL, 10) : 0;
}

static ts_status refuse_name(const char *name, ts_error *err) {
    const char *names[TS_ELEMENT_COUNT + TS_COUNT_OF(standards)];
    for (int n = 0; n < TS_COUNT_OF(names); n++)
        names[n] = n < TS_ELEMENT_COUNT ? ts_elements[n].name : standards[n - TS_ELEMENT_COUNT].name;
    ts_error_set(err, TS_EINPUT, "unknown number format '%s'", name);
    ts_error_suggest(err, name, names, TS_COUNT_OF(names));
    return TS_EINPUT;
}

ts_status ts_format_parse(const char *name, ts_format *out, ts_error *err) {
    *out = (ts_format){0};
    for (int s = 0; s < TS_COUNT_OF(standards); s++) {
        if (strcasecmp(name, standards[s].name) == 0) {
            *out = standards[s].format;
            return TS_OK;
        }
    }
    ts_format_string element = {""};
    size_t length = strcspn(name, "/");
    if (length < sizeof element.text)
        memcpy(element.text, name, length);
    if (!ts_element_parse(element.text, &out->element))
        return refuse_name(name, err);
    const char *rest = name + length;
    if (!*rest)
        return TS_OK;
    out->block = read_count(&rest);
    out->scale_bits = *rest == ':' ? read_count(&rest) : DEFAULT_SCALE_BITS;
    if (*rest || !out->block || !out->scale_bits || out->scale_bits > TS_MAX_SCALE_BITS)
        return TS_FAIL(err, TS_EINPUT,
                       "the number format '%s' must be like int4/128 (a 16-bit scale for each 128 elements) "
                       "or int4/128:20 (1 to %d bits of scale and zero point)",
                       name, TS_MAX_SCALE_BITS);
    return TS_OK;
}

ts_format_string ts_format_text(ts_format format) {
    ts_format_string out;
    const char *name = ts_elements[format.element].name;
    bool is_named = !format.block;
    for (int s = 0; s < TS_COUNT_OF(standards); s++) {
        if (ts_format_equal(format, standards[s].format)) {
            name = standards[s].name;
            is_named = true;
        }
    }
    if (is_named)
        snprintf(out.text, sizeof out.text, "%s", name);
    else if (format.scale_bits == DEFAULT_SCALE_BITS)
        snprintf(out.text, sizeof out.text, "%s/%d", name, format.block);
    else
        snprintf(out.text, sizeof out.text, "%s/%d:%d", name, format.block, format.scale_bits);
    return out;
}
