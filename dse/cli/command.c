#include "dse/cli/command.h"

#include "base/suggest.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

atomic_bool ts_interrupted;

enum { MAX_OPTIONS = 64, OPTION_BYTES = 96, HELP_COLUMN = 26 };

static const ts_option help_option = {"help", NULL, "show this help", 'h', false};

static int list_options(const ts_command *command, const ts_option *options[MAX_OPTIONS]) {
    int count = 0;
    for (int list = 0; list < TS_MAX_OPTION_LISTS; list++) {
        for (const ts_option *option = command->options[list]; option && option->name; option++) {
            assert(count + 1 < MAX_OPTIONS);
            options[count++] = option;
        }
    }
    options[count++] = &help_option;
    return count;
}

/* Finds the option that "--name", "--name=value" or "-x" names. */
static ts_status find_option(const ts_command *command, const char *argument, const ts_option **out,
                             ts_error *err) {
    const ts_option *options[MAX_OPTIONS];
    char spellings[MAX_OPTIONS][OPTION_BYTES];
    const char *names[MAX_OPTIONS];
    char written[OPTION_BYTES];
    snprintf(written, sizeof written, "%.*s", (int)strcspn(argument, "="), argument);
    int count = list_options(command, options);
    for (int i = 0; i < count; i++) {
        snprintf(spellings[i], OPTION_BYTES, "--%s", options[i]->name);
        names[i] = spellings[i];
        if (strcmp(written, names[i]) == 0 ||
            (options[i]->letter && written[1] == options[i]->letter && !written[2])) {
            *out = options[i];
            return TS_OK;
        }
    }
    ts_error_set(err, TS_EUSAGE, "unknown option '%s'", written);
    ts_error_suggest(err, written, names, count);
    return TS_EUSAGE;
}

/* Reads the option at arguments[*at], and moves *at to its last argument. */
static ts_status take_option(ts_args *args, int count, char *const *arguments, int *at, ts_error *err) {
    const ts_option *option = NULL;
    TS_TRY(find_option(args->command, arguments[*at], &option, err));
    const char *equals = strchr(arguments[*at], '=');
    const char *value = equals ? equals + 1 : "";
    if (!option->value && equals)
        return TS_FAIL(err, TS_EUSAGE, "--%s takes no value", option->name);
    if (option->value && !equals && *at + 1 < count && strncmp(arguments[*at + 1], "--", 2) != 0)
        value = arguments[++*at];
    if (option->value && !*value)
        return TS_FAIL(err, TS_EUSAGE, "--%s needs a value: %s", option->name, option->value);
    if (option->value && !option->repeats && ts_args_flag(args, option->name))
        return TS_FAIL(err, TS_EUSAGE, "--%s is given twice", option->name);
    args->wants_help |= option == &help_option;
    args->given[args->given_count++] = (struct ts_given_option){option, value};
    return TS_OK;
}

ts_status ts_args_parse(const ts_command *command, int count, char *const *arguments, ts_arena *arena,
                        ts_args *out, ts_error *err) {
    *out = (ts_args){.command = command,
                     .words = TS_NEW(arena, const char *, count + 1),
                     .given = TS_NEW(arena, struct ts_given_option, count + 1),
                     .arena = arena};
    if (!out->words || !out->given)
        return TS_NO_MEMORY(err);
    bool only_words = false;
    for (int at = 0; at < count && !out->wants_help; at++) {
        if (only_words || arguments[at][0] != '-' || !arguments[at][1])
            out->words[out->word_count++] = arguments[at];
        else if (strcmp(arguments[at], "--") == 0)
            only_words = true;
        else
            TS_TRY(take_option(out, count, arguments, &at, err));
    }
    if (out->wants_help)
        return TS_OK;
    if (out->word_count < command->min_words)
        return TS_FAIL(err, TS_EUSAGE, "%s needs %s", command->name, command->usage);
    if (command->max_words != TS_ANY_WORDS && out->word_count > command->max_words)
        return TS_FAIL(err, TS_EUSAGE, "unexpected argument '%s'; %s takes %s",
                       out->words[command->max_words], command->name, command->usage);
    return TS_OK;
}

void ts_command_print_help(const ts_command *command, FILE *stream) {
    fprintf(stream, "Usage: tilescout %s %s [OPTIONS]\n\n%c%s.\n", command->name, command->usage,
            toupper((unsigned char)command->summary[0]), command->summary + 1);
    if (command->details)
        fprintf(stream, "\n%s\n", command->details);
    fputs("\nOptions:\n", stream);
    const ts_option *options[MAX_OPTIONS];
    int count = list_options(command, options);
    for (int i = 0; i < count; i++) {
        const ts_option *option = options[i];
        int width = option->letter ? fprintf(stream, "  -%c, ", option->letter) : fprintf(stream, "      ");
        width += fprintf(stream, "--%s%s%s", option->name, option->value ? " " : "",
                         option->value ? option->value : "");
        if (width + 2 > HELP_COLUMN) {
            fputc('\n', stream);
            width = 0;
        }
        fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

const char *ts_args_text(const ts_args *args, const char *name, const char *fallback) {
    for (int i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i].option->name, name) == 0)
            return args->given[i].value;
    return fallback;
}

bool ts_args_flag(const ts_args *args, const char *name) {
    return ts_args_text(args, name, NULL) != NULL;
}

ts_status ts_args_all(const ts_args *args, const char *name, const char ***values, int *count,
                      ts_error *err) {
    *count = 0;
    *values = TS_NEW(args->arena, const char *, args->given_count + 1);
    if (!*values)
        return TS_NO_MEMORY(err);
    for (int i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i].option->name, name) == 0)
            (*values)[(*count)++] = args->given[i].value;
    return TS_OK;
}

ts_status ts_word_integer(const char *word, const char *label, int64_t low, int64_t high, int64_t *value,
                          ts_error *err) {
    char *end = NULL;
    errno = 0;
    int64_t read = strtoll(word, &end, 10);
    if (end == word || *end || errno || read < low || read > high)
        return TS_FAIL(err, TS_EUSAGE, "%s is '%s'; it must be an integer from %" PRId64 " to %" PRId64,
                       label, word, low, high);
    *value = read;
    return TS_OK;
}

ts_status ts_args_integer(const ts_args *args, const char *name, int64_t low, int64_t high, int64_t *value,
                          ts_error *err) {
    const char *text = ts_args_text(args, name, NULL);
    char label[OPTION_BYTES];
    snprintf(label, sizeof label, "--%s", name);
    return text ? ts_word_integer(text, label, low, high, value, err) : TS_OK;
}

ts_status ts_args_choice(const ts_args *args, const char *name, const char *const *names, int count,
                         int *value, ts_error *err) {
    const char *text = ts_args_text(args, name, NULL);
    if (!text)
        return TS_OK;
    int choice = ts_name_index(text, names, count);
    if (choice < 0) {
        ts_error_set(err, TS_EUSAGE, "--%s cannot be '%s'", name, text);
        ts_error_suggest(err, text, names, count);
        return TS_EUSAGE;
    }
    *value = choice;
    return TS_OK;
}
