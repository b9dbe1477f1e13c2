#include "tests/support/test.h"

#include "base/arena.h"
#include "base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 30, MAX_ARGUMENTS = 64, SECONDS_UNTIL_HUNG = 600, OPEN_FOLDERS = 16 };

static ts_arena strings;
static char *folder;

void test_check_contains(const char *text, const char *piece, const char *file, int line) {
    if (!text || !strstr(text, piece)) {
        print_error("\"%s\" is not in:\n%s\n", piece, text ? text : "(null)");
        _fail(file, line);
    }
}

void test_check_ok(ts_status status, const ts_error *err, const char *file, int line) {
    if (status != TS_OK) {
        print_error("%s\n", err->message);
        _fail(file, line);
    }
}

void test_check_near(double got, double want, double tolerance, const char *file, int line) {
    if (got != want && !(isfinite(want) && fabs(got - want) <= tolerance * fabs(want))) {
        print_error("got %.17g, want %.17g\n", got, want);
        _fail(file, line);
    }
}

static char *keep(char *text) {
    char *kept = ts_arena_printf(&strings, "%s", text);
    free(text);
    assert_non_null(kept);
    return kept;
}

const char *test_format(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    assert_true(length >= 0);
    return keep(text);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position) {
    (void)status, (void)type, (void)position;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *test_path(const char *name) {
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = mkdtemp(ts_arena_printf(&strings, "%s/tilescout-XXXXXX", parent ? parent : "/tmp"));
        assert_non_null(folder);
        atexit(remove_folder);
    }
    return test_format("%s/%s", folder, name);
}

const char *test_write(const char *name, const char *text) {
    const char *path = test_path(name);
    ts_error err;
    assert_ok(ts_file_replace(path, text, strlen(text), &err), &err);
    return path;
}

const char *test_read(const char *path) {
    char *text = NULL;
    size_t size = 0;
    ts_error err;
    assert_ok(ts_file_read(path, MAX_FILE_BYTES, &text, &size, &err), &err);
    return keep(text);
}

const char *test_shared(const char *name) {
    const char *shared = getenv("TILESCOUT_SHARED");
    if (!shared || !*shared) {
        print_message("%s is reference data: set TILESCOUT_SHARED to its folder\n", name);
        if (getenv("TILESCOUT_REQUIRE_SHARED"))
            fail();
        skip();
    }
    const char *path = test_format("%s/%s", shared, name);
    if (access(path, R_OK) != 0)
        fail_msg("cannot read %s", path);
    return path;
}

static void redirect(int descriptor, const char *path, int flags) {
    int opened = open(path, flags | O_CLOEXEC, 0600);
    if (opened < 0 || dup2(opened, descriptor) < 0)
        _exit(126);
}

test_process test_start(const char *const *arguments, const char *out_path) {
    static int started;
    const char *program = getenv("TILESCOUT");
    const char *argv[MAX_ARGUMENTS + 2] = {program ? program : "build/tilescout"};
    for (int i = 0; arguments[i]; i++) {
        assert_true(i < MAX_ARGUMENTS);
        argv[i + 1] = arguments[i];
    }
    started++;
    test_process process = {.out_path = test_write(test_format("stdout-%d", started), ""),
                            .err_path = test_write(test_format("stderr-%d", started), "")};
    process.pid = fork();
    assert_true(process.pid >= 0);
    if (process.pid == 0) {
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
        redirect(STDOUT_FILENO, out_path ? out_path : process.out_path, O_WRONLY | O_CREAT | O_TRUNC);
        redirect(STDERR_FILENO, process.err_path, O_WRONLY);
        alarm(SECONDS_UNTIL_HUNG);
        execv(argv[0], (char *const *)argv);
        perror(argv[0]);
        _exit(127);
    }
    return process;
}

test_result test_wait(test_process process) {
    int status = 0;
    assert_int_equal(waitpid(process.pid, &status, 0), process.pid);
    test_result result = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                          .out = test_read(process.out_path),
                          .err = test_read(process.err_path)};
    /* A sanitizer exits with 1, which would pass for the refusal that many tests expect. */
    if (strstr(result.err, "Sanitizer") || strstr(result.err, "runtime error:"))
        fail_msg("%s", result.err);
    return result;
}

json_t *test_json(test_result result) {
    if (result.status != 0)
        fail_msg("exit status %d: %s", result.status, result.err);
    json_error_t error;
    json_t *value = json_loads(result.out, JSON_REJECT_DUPLICATES, &error);
    if (!value)
        fail_msg("not JSON (%s):\n%s", error.text, result.out);
    return value;
}
