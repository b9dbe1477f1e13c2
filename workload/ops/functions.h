/* What vector engines compute, and how many steps of one lane each point takes. */
#ifndef TS_WORKLOAD_OPS_FUNCTIONS_H
#define TS_WORKLOAD_OPS_FUNCTIONS_H

#include <stdbool.h>

typedef enum { TS_ELEMENTWISE, TS_REDUCING, TS_NORMALISING } ts_function_family;

typedef struct {
    const char *name;
    ts_function_family family;
    int steps;
    int operands;     /* of an elementwise function */
    bool is_variadic; /* takes any number of operands, and `steps` for each after the first */
    bool gives_bool;
} ts_function;

extern const ts_function ts_functions[];
extern const int ts_function_count;

/* NULL if the family has no such function. */
const ts_function *ts_function_find(ts_function_family family, const char *name);

#endif
