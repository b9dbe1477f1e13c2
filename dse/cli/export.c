/* tilescout export: hands a stored design over. */
#include "base/checked.h"
#include "base/file.h"
#include "dse/cli/commands.h"
#include "dse/store/read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const formats[] = {"json"};

static bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Called while the database is open, when its log and the log's index exist too. */
static ts_status protect_database(const char *db, const char *path, ts_arena *arena, ts_error *err) {
    static const char *const endings[] = {"", "-wal", "-shm"};
    for (int i = 0; i < TS_COUNT_OF(endings); i++) {
        const char *part = ts_arena_printf(arena, "%s%s", db, endings[i]);
        if (!part)
            return TS_NO_MEMORY(err);
        if (is_same_file(part, path))
            return TS_FAIL(err, TS_EINPUT, "%s: that is the database itself; give -o another path", path);
    }
    return TS_OK;
}

static ts_status write_design(const ts_stored_design *design, const char *path, ts_error *err) {
    json_t *document = ts_design_to_json(design);
    char *text = document ? json_dumps(document, JSON_INDENT(1)) : NULL;
    json_decref(document);
    if (!text)
        return TS_NO_MEMORY(err);
    size_t size = strlen(text);
    text[size++] = '\n';
    ts_status status = TS_OK;
    if (path)
        status = ts_file_replace(path, text, size, err);
    else
        fwrite(text, 1, size, stdout);
    free(text);
    return status;
}

static ts_status export(const ts_args *args, ts_error *err) {
    const char *db = args->words[0];
    const char *path = ts_args_text(args, "output", NULL);
    int64_t number = 0;
    int format = 0;
    TS_TRY(ts_word_integer(args->words[1], "DESIGN", 0, INT64_MAX, &number, err));
    TS_TRY(ts_args_choice(args, "format", formats, TS_COUNT_OF(formats), &format, err));

    ts_store *store = NULL;
    ts_stored_design design;
    TS_TRY(ts_store_open(db, TS_STORE_READ, &ts_interrupted, &store, err));
    ts_status status = ts_store_load_design(store, number, &design, err);
    if (status == TS_OK && path)
        status = protect_database(db, path, args->arena, err);
    ts_store_close(store);
    if (status == TS_OK) {
        status = ts_design_restore_schedules(&design, &ts_interrupted, err);
        if (status != TS_OK)
            ts_error_locate(err, "%s: design %" PRId64, db, number);
    }
    if (status == TS_OK)
        status = write_design(&design, path, err);
    ts_stored_design_free(&design);
    return status;
}

static const ts_option options[] = {
    {.name = "format", .value = "FORMAT", .help = "json (the default)"},
    {.name = "output",
     .letter = 'o',
     .value = "PATH",
     .help = "the file to create or replace (default: stdout)"},
    {0},
};

const ts_command ts_command_export = {
    .name = "export",
    .usage = "DB DESIGN",
    .summary = "write a design's chip, graphs and schedules",
    .details =
        "DESIGN is a number that `front` or `tune` printed. A design that is not on the front is scheduled\n"
        "again from its stored chip and graphs.",
    .min_words = 2,
    .max_words = 2,
    .options = {options},
    .run = export,
};
