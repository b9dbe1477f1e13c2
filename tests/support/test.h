/* cmocka, and what the C tests share. Tests run from the root of the repository. Every string returned here
 * lives until the test program ends, and every function fails the test if it cannot do its job. */
#ifndef TS_TESTS_SUPPORT_TEST_H
#define TS_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#include <jansson.h>
#include <sys/types.h>

#define assert_contains(text, piece) test_check_contains((text), (piece), __FILE__, __LINE__)
/* Fails with the error's message unless the call returns TS_OK. */
#define assert_ok(call, err) test_check_ok((call), (err), __FILE__, __LINE__)
/* The tolerance is relative. */
#define assert_near(got, want, tolerance) test_check_near((got), (want), (tolerance), __FILE__, __LINE__)

void test_check_contains(const char *text, const char *piece, const char *file, int line);
void test_check_ok(ts_status status, const ts_error *err, const char *file, int line);
void test_check_near(double got, double want, double tolerance, const char *file, int line);

const char *test_format(const char *format, ...) TS_PRINTF(1, 2);

/* A path in this program's own temporary folder, which is removed when it ends. */
const char *test_path(const char *name);
/* Writes the text to test_path(name), and returns that path. */
const char *test_write(const char *name, const char *text);
const char *test_read(const char *path);

/* The path of a file in the folder of reference data, $TILESCOUT_SHARED. Without that variable the test is
 * skipped, unless $TILESCOUT_REQUIRE_SHARED is set, as in CI. A file missing from the folder is a failure. */
const char *test_shared(const char *name);

typedef struct {
    int status; /* the exit status, or 128 + the signal that ended it */
    const char *out, *err;
} test_result;

typedef struct {
    pid_t pid;
    const char *out_path, *err_path;
} test_process;

/* Start the program under test, $TILESCOUT, with arguments that end in NULL. `out_path` may be NULL. */
test_process test_start(const char *const *arguments, const char *out_path);
test_result test_wait(test_process process);

/* TILESCOUT("chips", "m100") runs it to its end; TILESCOUT_START leaves it running. */
#define TILESCOUT_START(...) test_start((const char *const[]){__VA_ARGS__, NULL}, NULL)
#define TILESCOUT(...) test_wait(TILESCOUT_START(__VA_ARGS__))

/* The JSON that a successful run printed. The caller releases it. */
json_t *test_json(test_result result);

#endif
