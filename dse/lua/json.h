/* JSON values in Lua. Every function may raise. */
#ifndef TS_DSE_LUA_JSON_H
#define TS_DSE_LUA_JSON_H

#include <jansson.h>
#include <lua.h>

#define TS_LUA_JSON_LIST "JSON list"

/* Pushes a holder for one reference, which Lua releases when it collects the holder. It starts as NULL. */
json_t **ts_lua_push_json_holder(lua_State *L);

/* Pushes the value as plain tables, with nil for null. */
void ts_lua_push_json(lua_State *L, json_t *value);

/* The same with a light userdata for null, which tells a null from an absent key. */
void ts_lua_push_json_with_nulls(lua_State *L, json_t *value);

/* Converts plain tables into *out, which is in a holder. An empty table becomes an object, unless its
 * metatable is TS_LUA_JSON_LIST. */
void ts_lua_to_json(lua_State *L, int index, const char *label, json_t **out);

#endif
