/* ts.bytes and ts.quantity. */
#include "dse/lua/fields.h"
#include "dse/lua/modules.h"

static int bytes(lua_State *L) {
    lua_pushinteger(L, ts_value_bytes(L, 1, "ts.bytes: the argument"));
    return 1;
}

static int quantity(lua_State *L) {
    ts_quantity read = ts_value_quantity(L, 1, "ts.quantity: the argument", TS_ANY_UNIT);
    if (read.is_integer)
        lua_pushinteger(L, read.integer);
    else
        lua_pushnumber(L, read.value);
    lua_pushstring(L, ts_units[read.unit].symbol);
    return 2;
}

void ts_lua_open_units(lua_State *L) {
    static const luaL_Reg functions[] = {{"bytes", bytes}, {"quantity", quantity}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
