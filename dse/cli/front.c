/* tilescout front: lists the designs of a stored run. */
#include "dse/cli/commands.h"
#include "dse/cli/listing.h"
#include "dse/cli/partial.h"

static ts_status front(const ts_args *args, ts_error *err) {
    bool as_csv = ts_args_flag(args, "csv");
    bool as_json = ts_args_flag(args, "json");
    if (as_csv && as_json)
        return TS_FAIL(err, TS_EUSAGE, "give --csv or --json, not both");
    const ts_listing listing = {.format = as_csv    ? TS_LIST_CSV
                                          : as_json ? TS_LIST_JSON
                                                    : TS_LIST_TABLE,
                                .filter = ts_args_flag(args, "all") ? TS_ROWS_SCHEDULED : TS_ROWS_FRONT};
    ts_store *store = NULL;
    ts_stored_run run;
    TS_TRY(ts_store_open(args->words[0], TS_STORE_READ, &ts_interrupted, &store, err));
    ts_status status = ts_store_find_run(store, ts_args_text(args, "run", NULL), args->arena, &run, err);
    if (status == TS_OK)
        status = ts_print_listing(store, &run, &listing, err);
    if (status == TS_OK && listing.format == TS_LIST_TABLE)
        ts_print_skipped(run.skipped);
    if (status == TS_OK)
        status = ts_warn_if_infeasible(store, run.id, err);
    ts_stored_run_free(&run);
    ts_store_close(store);
    return status;
}

static const ts_option options[] = {
    {.name = "run", .value = "NAME", .help = "which run (default: the latest)"},
    {.name = "all", .help = "every scheduled design, dominated and infeasible ones too"},
    {.name = "csv", .help = "print CSV, in base units"},
    {.name = "json", .help = "print JSON, in base units"},
    {0},
};

const ts_command ts_command_front = {
    .name = "front",
    .usage = "DB",
    .summary = "list the Pareto front of a run",
    .min_words = 1,
    .max_words = 1,
    .options = {options},
    .run = front,
};
