/* Tables that note which of their fields a script looks at, so that one it never reads can be reported. All
 * may raise. */
#ifndef TS_DSE_LUA_TRACKED_H
#define TS_DSE_LUA_TRACKED_H

#include <lua.h>

/* Pushes a table that stands for the one at `values`. Each name looked up in it, found or not, becomes a key
 * of the table at `reads`. */
void ts_lua_push_tracked(lua_State *L, int values, int reads);

/* Pushes and returns the name in `reads` that `unread` may be a misspelling of, or nil and NULL. */
const char *ts_lua_push_meant_name(lua_State *L, const char *unread, int values, int reads);

#endif
