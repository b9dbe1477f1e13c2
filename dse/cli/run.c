/* tilescout run: runs a script. */
#include "dse/cli/commands.h"
#include "dse/lua/host.h"

static ts_status run(const ts_args *args, ts_error *err) {
    ts_lua_options options = {
        .cancel = &ts_interrupted, .words = args->words + 1, .word_count = args->word_count - 1};
    lua_State *L = NULL;
    TS_TRY(ts_lua_open(&options, &L, err));
    ts_status status = ts_lua_run_file(L, args->words[0], err);
    ts_lua_close(L);
    return status;
}

const ts_command ts_command_run = {
    .name = "run",
    .usage = "SCRIPT [NAME=VALUE...]",
    .summary = "run a Lua script",
    .min_words = 1,
    .max_words = TS_ANY_WORDS,
    .run = run,
};
