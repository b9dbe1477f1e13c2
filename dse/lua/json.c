#include "dse/lua/json.h"

#include <lauxlib.h>

static int release(lua_State *L) {
    json_t **holder = luaL_checkudata(L, 1, "JSON value");
    json_decref(*holder);
    *holder = NULL;
    return 0;
}

json_t **ts_lua_push_json_holder(lua_State *L) {
    json_t **holder = lua_newuserdatauv(L, sizeof(json_t *), 0);
    *holder = NULL;
    if (luaL_newmetatable(L, "JSON value")) {
        lua_pushcfunction(L, release);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, -2);
    return holder;
}

void ts_lua_push_json(lua_State *L, json_t *value) {
    luaL_checkstack(L, 2, "JSON nested too deeply");
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    if (json_is_object(value)) {
        lua_createtable(L, 0, (int)json_object_size(value));
        json_object_foreach(value, key, item) {
            ts_lua_push_json(L, item);
            lua_setfield(L, -2, key);
        }
    } else if (json_is_array(value)) {
        lua_createtable(L, (int)json_array_size(value), 0);
        json_array_foreach(value, index, item) {
            ts_lua_push_json(L, item);
            lua_rawseti(L, -2, (lua_Integer)index + 1);
        }
    } else if (json_is_string(value)) {
        lua_pushstring(L, json_string_value(value));
    } else if (json_is_integer(value)) {
        lua_pushinteger(L, json_integer_value(value));
    } else if (json_is_real(value)) {
        lua_pushnumber(L, json_real_value(value));
    } else if (json_is_boolean(value)) {
        lua_pushboolean(L, json_is_true(value));
    } else {
        lua_pushnil(L);
    }
}
