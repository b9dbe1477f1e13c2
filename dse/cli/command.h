/* What a command is, and how it reads its part of the command line. Its --help is made from the same rows. */
#ifndef TS_DSE_CLI_COMMAND_H
#define TS_DSE_CLI_COMMAND_H

#include "base/arena.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Written as --name VALUE or --name=VALUE. A list of options ends in a row of zeros. */
typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls its value; NULL for a flag */
    const char *help;
    char letter;  /* a short form, or 0 */
    bool repeats; /* may be given more than once */
} ts_option;

typedef struct ts_command ts_command;

typedef struct {
    const ts_command *command;
    const char **words; /* what is not an option, in order */
    int word_count;
    struct ts_given_option {
        const ts_option *option;
        const char *value;
    } * given;
    int given_count;
    bool wants_help;
    ts_arena *arena; /* lives until the command returns; the command may use it too */
} ts_args;

enum { TS_MAX_OPTION_LISTS = 4, TS_ANY_WORDS = -1 };

struct ts_command {
    const char *name;
    const char *usage;   /* of its words: "SCRIPT [NAME=VALUE...]" */
    const char *summary; /* one line */
    const char *details; /* more for --help, or NULL */
    int min_words, max_words;
    const ts_option *options[TS_MAX_OPTION_LISTS]; /* several lists, so that commands can share one */
    /* main prints the error, and exits with 2 for TS_EUSAGE, 130 for TS_ECANCELLED and 1 for the rest. */
    ts_status (*run)(const ts_args *args, ts_error *err);
};

/* Set by Ctrl-C. Long work polls it and returns TS_ECANCELLED. */
extern atomic_bool ts_interrupted;

/* Reads the arguments that follow the command's name. TS_EUSAGE if they are wrong. */
ts_status ts_args_parse(const ts_command *command, int count, char *const *arguments, ts_arena *arena,
                        ts_args *out, ts_error *err);
void ts_command_print_help(const ts_command *command, FILE *stream);

bool ts_args_flag(const ts_args *args, const char *name);
const char *ts_args_text(const ts_args *args, const char *name, const char *fallback);

/* Every value of an option that repeats, in order. */
ts_status ts_args_all(const ts_args *args, const char *name, const char ***values, int *count, ts_error *err);

/* These leave *value as it is if the option is absent, and return TS_EUSAGE if its value is wrong. */
ts_status ts_args_integer(const ts_args *args, const char *name, int64_t low, int64_t high, int64_t *value,
                          ts_error *err);
ts_status ts_args_choice(const ts_args *args, const char *name, const char *const *names, int count,
                         int *value, ts_error *err);

/* Reads a whole decimal integer from a word. `label` starts the message of TS_EUSAGE. */
ts_status ts_word_integer(const char *word, const char *label, int64_t low, int64_t high, int64_t *value,
                          ts_error *err);

#endif
