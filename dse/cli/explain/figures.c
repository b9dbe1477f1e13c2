#include "dse/cli/explain/figures.h"

#include "base/checked.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

json_t *ts_member(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    assert(value);
    return value;
}

double ts_number_at(const json_t *object, const char *key) {
    return json_number_value(ts_member(object, key));
}

const char *ts_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(ts_member(object, key));
    return text ? text : "";
}

ts_short_text ts_count_at(const json_t *object, const char *key) {
    return ts_count_text(json_integer_value(ts_member(object, key)));
}

ts_short_text ts_quantity_at(const json_t *object, const char *key, ts_unit unit) {
    const json_t *value = ts_member(object, key);
    return ts_quantity_text(json_is_null(value) ? INFINITY : json_number_value(value), unit);
}

static ts_short_text percent_text(const char *sign, double share) {
    ts_short_text out = {"0%"};
    if (share >= 0.0005)
        snprintf(out.text, sizeof out.text, "%s%.1f%%", sign, 100 * share);
    else if (share > 0)
        snprintf(out.text, sizeof out.text, "%s%.2f%%", sign, 100 * share);
    return out;
}

ts_short_text ts_share_text(double share) {
    return percent_text("", share);
}

ts_short_text ts_change_text(double change, double base) {
    if (base == 0)
        return change == 0 ? (ts_short_text){"0%"} : (ts_short_text){""};
    return percent_text(change < 0 ? "-" : "+", fabs(change / base));
}

TS_PRINTF(2, 3) static void append(ts_phrase *phrase, const char *format, ...) {
    size_t used = strlen(phrase->text);
    va_list args;
    va_start(args, format);
    int length = vsnprintf(phrase->text + used, sizeof phrase->text - used, format, args);
    va_end(args);
    if (length < 0 || used + (size_t)length < sizeof phrase->text)
        return;
    size_t end = sizeof phrase->text - sizeof "...";
    while ((phrase->text[end] & 0xC0) == 0x80) /* within a character */
        end--;
    memcpy(phrase->text + end, "...", sizeof "...");
}

ts_phrase ts_list_text(const json_t *list) {
    ts_phrase out = {""};
    for (size_t i = 0; i < json_array_size(list); i++)
        append(&out, "%s%s", i ? ", " : "", json_string_value(json_array_get(list, i)));
    return out;
}

ts_phrase ts_extents_text(const json_t *extents) {
    ts_phrase out = {""};
    const char *name = NULL;
    const json_t *extent = NULL;
    json_object_foreach((json_t *)extents, name, extent) {
        append(&out, "%s%s %" JSON_INTEGER_FORMAT, out.text[0] ? " x " : "", name,
               json_integer_value(extent));
    }
    return out.text[0] ? out : (ts_phrase){"one element"};
}

ts_phrase ts_limit_text(const json_t *op) {
    ts_phrase out = {""};
    append(&out, "%s, %.0f%% busy", ts_text_at(op, "limit"),
           100 * ts_number_at(op, "limit_cycles") / ts_number_at(op, "cycles"));
    return out;
}

bool ts_ops_look_alike(const json_t *a, const json_t *b) {
    static const char *const keys[] = {"workload", "type", "cycles", "energy_j", "dram_bytes", "limit"};
    if (json_is_null(a) || json_is_null(b))
        return json_is_null(a) && json_is_null(b);
    for (int i = 0; i < TS_COUNT_OF(keys); i++)
        if (!json_equal(ts_member(a, keys[i]), ts_member(b, keys[i])))
            return false;
    return true;
}

int ts_group_rows(const json_t *rows, size_t count, bool (*alike)(const json_t *, const json_t *),
                  ts_row_group *groups) {
    int group_count = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        int at = 0;
        while (at < group_count && !alike(groups[at].first, row))
            at++;
        if (at == group_count && group_count < TS_MAX_ROW_GROUPS)
            groups[group_count++] = (ts_row_group){row, 0};
        if (at < group_count)
            groups[at].count++;
    }
    return group_count;
}
