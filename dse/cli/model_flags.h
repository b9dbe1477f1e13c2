/* MODEL and its flags, for every command that takes one. */
#ifndef TS_DSE_CLI_MODEL_FLAGS_H
#define TS_DSE_CLI_MODEL_FLAGS_H

#include "dse/cli/command.h"
#include "dse/lua/graph.h"

/* For a command's `details`. */
#define TS_MODEL_HELP                                                                                        \
    "MODEL is a .onnx file, a Hugging Face config.json or its folder, a SCALE-Sim .csv file,\n"              \
    "a .lua file, a built-in name such as resnet50, or one op such as\n"                                     \
    "matmul:m=512,n=512,k=512 or conv:c=64,k=64,h=56,w=56,r=3,s=3,pad=1."

/* For a command's `options`. */
extern const ts_option ts_model_flags[];

/* Loads `model` with those flags. The graph lives until L is closed. TS_EUSAGE: a malformed flag. */
ts_status ts_args_model(const ts_args *args, const char *model, lua_State *L, const ts_graph **out,
                        ts_error *err);

#endif
