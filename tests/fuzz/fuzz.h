/* What the libFuzzer targets share. A target aborts when a parser breaks its contract. */
#ifndef TS_TESTS_FUZZ_FUZZ_H
#define TS_TESTS_FUZZ_FUZZ_H

#include "workload/graph.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size); /* NOLINT(readability-identifier-naming) */

static inline void fuzz_require(bool holds, const char *rule) {
    if (!holds) {
        fprintf(stderr, "broken: %s\n", rule);
        abort();
    }
}

static inline void fuzz_check_refusal(ts_status status, const ts_error *err) {
    fuzz_require(status == TS_EINPUT || status == TS_ERANGE, "bad input is TS_EINPUT or TS_ERANGE");
    fuzz_require(err->code == status && err->message[0], "a refusal has its code and a message");
}

/* Uses a graph as a command would, and frees it. */
void fuzz_use_graph(ts_graph *graph);

#endif
