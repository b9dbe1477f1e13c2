/* ts.range, ts.pow2, and the reading of a space. */
#include "dse/lua/space.h"

#include "dse/lua/fields.h"
#include "dse/lua/modules.h"

#include <math.h>
#include <stdio.h>

#define RANGE "range"
enum { MAX_CHOICES = 4096, MAX_NESTING = 4, MAX_NAME_BYTES = 64 };

typedef struct {
    int64_t first, step;
    int32_t count;
    ts_unit unit;
} range;

/* A whole number, in the unit of the argument before it if there is one. */
static ts_quantity read_end(lua_State *L, int index, const char *label, const ts_quantity *like) {
    ts_quantity read = ts_value_quantity(L, index, label, TS_ANY_UNIT);
    if (!read.is_integer || (read.unit == TS_UNIT_NONE && lua_type(L, index) == LUA_TSTRING))
        ts_value_fail(L, index, label, "a whole number, or a quantity that is whole in its base unit");
    if (like && read.unit != like->unit)
        ts_value_fail(L, index, label, "in the same kind of unit as the low end");
    return read;
}

static int make_range(lua_State *L) {
    ts_quantity low = read_end(L, 1, "ts.range: the low end", NULL);
    ts_quantity high = read_end(L, 2, "ts.range: the high end", &low);
    bool has_step = !lua_isnoneornil(L, 3) || low.unit != TS_UNIT_NONE;
    int64_t step = has_step ? read_end(L, 3, "ts.range: the step", &low).integer : 1;
    if (step < 1)
        ts_value_fail(L, 3, "ts.range: the step", "above 0");
    if (high.integer < low.integer)
        ts_value_fail(L, 2, "ts.range: the high end", "no less than the low end");
    int64_t span = 0;
    if (__builtin_sub_overflow(high.integer, low.integer, &span) || span / step >= TS_MAX_VALUES)
        ts_lua_fail(L, "ts.range: it has more than %s values; give a larger step",
                    ts_count_text(TS_MAX_VALUES).text);
    range *made = lua_newuserdatauv(L, sizeof *made, 0);
    *made = (range){low.integer, step, (int32_t)(span / step + 1), low.unit};
    luaL_setmetatable(L, RANGE);
    return 1;
}

static int make_pow2(lua_State *L) {
    ts_quantity low = read_end(L, 1, "ts.pow2: the low end", NULL);
    ts_quantity high = read_end(L, 2, "ts.pow2: the high end", &low);
    if (low.integer < 1)
        ts_value_fail(L, 1, "ts.pow2: the low end", "above 0");
    if (high.integer < low.integer)
        ts_value_fail(L, 2, "ts.pow2: the high end", "no less than the low end");
    lua_newtable(L);
    int64_t value = low.integer;
    for (int count = 1;; count++, value *= 2) {
        if (low.unit == TS_UNIT_NONE)
            lua_pushinteger(L, value);
        else
            lua_pushfstring(L, "%I %s", (lua_Integer)value, ts_units[low.unit].symbol);
        lua_rawseti(L, -2, count);
        if (value > high.integer / 2)
            break;
    }
    if (value != high.integer && (value & (value - 1)) != 0)
        ts_lua_fail(L,
                    "ts.pow2: the low end is no power of two, and doubling it does not reach the high end");
    return 1;
}

void ts_lua_open_space(lua_State *L) {
    static const luaL_Reg functions[] = {{"range", make_range}, {"pow2", make_pow2}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    luaL_newmetatable(L, RANGE);
}

/* Each value goes straight into its container, so that a raise leaks nothing. `key` is NULL for a list. */
static json_t *put(lua_State *L, json_t *container, const char *key, json_t *value) {
    if ((key ? json_object_set_new(container, key, value) : json_array_append_new(container, value)) != 0) {
        ts_error err;
        ts_error_set(&err, TS_ENOMEM, "out of memory");
        ts_lua_raise(L, &err);
    }
    return value;
}

static json_t *number_value(ts_quantity number) {
    return number.is_integer ? json_integer(number.integer) : json_real(number.value);
}

/* What counts cycles stays text, since only the chip knows its clock. */
static bool counts_cycles(ts_unit unit) {
    return unit == TS_UNIT_BYTES_PER_CYCLE || unit == TS_UNIT_CYCLES;
}

/* `unit` is set only for a quantity that becomes a number. */
static json_t *text_value(const char *text, ts_unit *unit) {
    ts_quantity read;
    ts_error ignored;
    if (ts_quantity_parse(text, &read, &ignored) != TS_OK || read.unit == TS_UNIT_NONE ||
        counts_cycles(read.unit))
        return json_string(text);
    *unit = read.unit;
    return number_value(read);
}

static void put_value(lua_State *L, json_t *container, const char *key, const char *label, int depth,
                      ts_unit *unit);

static void put_table(lua_State *L, json_t *container, const char *key, const char *label, int depth) {
    int table = lua_gettop(L);
    luaL_checkstack(L, LUA_MINSTACK, label);
    bool is_list = lua_rawlen(L, table) > 0;
    int count = is_list ? ts_value_list(L, table, label, 1, MAX_CHOICES) : ts_value_push_keys(L, table);
    json_t *inner = put(L, container, key, is_list ? json_array() : json_object());
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(L, is_list ? table : table + 1, i);
        const char *name = is_list ? NULL : ts_value_string(L, -1, label);
        if (name)
            lua_rawget(L, table);
        ts_unit ignored = TS_UNIT_NONE;
        put_value(L, inner, name, label, depth + 1, &ignored);
    }
    lua_settop(L, table);
}

/* Pops the value. */
static void put_value(lua_State *L, json_t *container, const char *key, const char *label, int depth,
                      ts_unit *unit) {
    if (lua_type(L, -1) == LUA_TNUMBER)
        put(L, container, key, number_value(ts_value_quantity(L, -1, label, TS_ANY_UNIT)));
    else if (lua_type(L, -1) == LUA_TSTRING)
        put(L, container, key, text_value(ts_value_string(L, -1, label), unit));
    else if (lua_isboolean(L, -1))
        put(L, container, key, json_boolean(lua_toboolean(L, -1)));
    else if (lua_istable(L, -1) && depth < MAX_NESTING)
        put_table(L, container, key, label, depth);
    else
        ts_value_fail(L, -1, label, "a number, a string, a boolean, or a table of those up to four deep");
    lua_pop(L, 1);
}

/* The size of a value for the sake of order, or NaN if it has none. */
static double magnitude(const json_t *value) {
    ts_quantity read;
    ts_error ignored;
    if (json_is_string(value) && ts_quantity_parse(json_string_value(value), &read, &ignored) == TS_OK)
        return read.value;
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool is_monotonic(const json_t *choices) {
    bool rises = true;
    bool falls = true;
    for (size_t i = 1; i < json_array_size(choices); i++) {
        double change = magnitude(json_array_get(choices, i)) - magnitude(json_array_get(choices, i - 1));
        rises &= change > 0;
        falls &= change < 0;
    }
    return rises || falls;
}

static ts_parameter read_choices(lua_State *L, const char *label, json_t *description,
                                 ts_named_parameter *out) {
    if (!lua_istable(L, -1))
        ts_value_fail(L, -1, label, "a list of values, a ts.range or a ts.pow2");
    int count = ts_value_list(L, -1, label, 1, MAX_CHOICES);
    out->choices = put(L, description, "values", json_array());
    for (int i = 0; i < count; i++) {
        char entry[256];
        snprintf(entry, sizeof entry, "%s: value %d", label, i + 1);
        ts_unit unit = out->unit;
        lua_rawgeti(L, -1, i + 1);
        put_value(L, out->choices, NULL, entry, 0, &unit);
        if (out->unit != TS_UNIT_NONE && unit != out->unit)
            ts_lua_fail(L, "%s is %s, after one that is %s", entry, ts_units[unit].noun,
                        ts_units[out->unit].noun);
        out->unit = unit;
        for (int earlier = 0; earlier < i; earlier++)
            if (json_equal(json_array_get(out->choices, (size_t)earlier),
                           json_array_get(out->choices, (size_t)i)))
                ts_lua_fail(L, "%s repeats value %d", entry, earlier + 1);
    }
    return (ts_parameter){count, is_monotonic(out->choices)};
}

/* Reads the values on top of the stack. */
static void read_parameter(lua_State *L, const char *name, ts_named_space *space) {
    char label[160];
    snprintf(label, sizeof label, "ts.explore: the parameter '%.*s'", MAX_NAME_BYTES, name);
    json_t *description = put(L, space->description, name, json_object());
    ts_named_parameter *parameter = &space->parameters[space->shape.count];
    ts_parameter *shape = &space->shape.parameters[space->shape.count++];
    parameter->name = json_object_iter_key(json_object_iter_at(space->description, name));
    const range *steps = luaL_testudata(L, -1, RANGE);
    if (steps) {
        parameter->unit = steps->unit;
        parameter->first = steps->first;
        parameter->step = steps->step;
        *shape = (ts_parameter){steps->count, true};
        put(L, description, "first", json_integer(steps->first));
        put(L, description, "step", json_integer(steps->step));
        put(L, description, "count", json_integer(steps->count));
    } else {
        *shape = read_choices(L, label, description, parameter);
    }
    if (parameter->unit != TS_UNIT_NONE)
        put(L, description, "unit", json_string(ts_units[parameter->unit].symbol));
}

void ts_lua_read_space(lua_State *L, int index, ts_named_space *space) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index) || lua_rawlen(L, index) > 0)
        ts_value_fail(L, index, "ts.explore: 'space'", "a table of name = values");
    int count = ts_value_push_keys(L, index);
    if (count > TS_MAX_PARAMETERS)
        ts_lua_fail(L, "ts.explore: the space has %d parameters; it may have %d", count, TS_MAX_PARAMETERS);
    space->description = json_object();
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(L, -1, i);
        const char *name = ts_value_string(L, -1, "ts.explore: the name of a parameter");
        lua_rawget(L, index);
        read_parameter(L, name, space);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static json_t *value_at(const ts_named_space *space, int position, int32_t index) {
    const ts_named_parameter *parameter = &space->parameters[position];
    if (index == space->shape.parameters[position].count)
        return json_incref(json_object_get(space->baseline, parameter->name));
    if (parameter->choices)
        return json_incref(json_array_get(parameter->choices, (size_t)index));
    json_int_t value = parameter->first + parameter->step * index;
    if (counts_cycles(parameter->unit))
        return json_sprintf("%" JSON_INTEGER_FORMAT " %s", value, ts_units[parameter->unit].symbol);
    return json_integer(value);
}

/* The count of values if this is none of them. */
static int32_t index_of(const ts_named_space *space, int position, const json_t *value) {
    const ts_named_parameter *parameter = &space->parameters[position];
    int32_t count = space->shape.parameters[position].count;
    if (parameter->choices) {
        int32_t index = 0;
        while (index < count && !json_equal(json_array_get(parameter->choices, (size_t)index), value))
            index++;
        return index;
    }
    double steps = (magnitude(value) - (double)parameter->first) / (double)parameter->step;
    return steps >= 0 && steps < count && steps == floor(steps) ? (int32_t)steps : count;
}

void ts_lua_read_baseline(lua_State *L, int index, ts_named_space *space) {
    const char *names[TS_MAX_PARAMETERS + 1] = {NULL};
    for (int i = 0; i < space->shape.count; i++)
        names[i] = space->parameters[i].name;
    ts_fields fields = ts_fields_open(L, index, "ts.explore: 'baseline'", names, 0);
    space->baseline = json_object();
    for (int i = 0; i < space->shape.count; i++) {
        ts_field_require(&fields, names[i]);
        ts_field_push(&fields, names[i]);
        ts_unit wanted = space->parameters[i].unit;
        ts_unit unit = wanted;
        ts_label label = ts_field_label(&fields, names[i]);
        put_value(L, space->baseline, names[i], label.text, 0, &unit);
        if (wanted != TS_UNIT_NONE && unit != wanted)
            ts_lua_fail(L, "%s is %s; it must be %s", label.text, ts_units[unit].noun, ts_units[wanted].noun);
        space->baseline_point.index[i] = index_of(space, i, json_object_get(space->baseline, names[i]));
    }
}

json_t *ts_named_space_values(const ts_named_space *space, const ts_point *point) {
    json_t *values = json_object();
    for (int i = 0; i < space->shape.count; i++) {
        if (json_object_set_new(values, space->parameters[i].name, value_at(space, i, point->index[i])) !=
            0) {
            json_decref(values);
            return NULL;
        }
    }
    return values;
}

void ts_named_space_free(ts_named_space *space) {
    json_decref(space->description);
    json_decref(space->baseline);
    space->description = space->baseline = NULL;
}
