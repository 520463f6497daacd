#include "cli/parse.h"

#include "cli/help.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/overwrites.h"
#include "core/allocate.h"
#include "core/lists.h"
#include "core/units.h"

#include <argp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USAGE_KEY = 256, FIRST_LONG_KEY };

struct parser {
    struct invocation *invocation;
    struct option_spec *options;
    struct error *error;
};

static int key_of(const struct parser *parser, const struct option_spec *option) {
    return option->letter ? option->letter : FIRST_LONG_KEY + (int)(option - parser->options);
}

static bool store_repeated(struct text_list *list, const char *text, struct error *error) {
    if (list->count == LIST_LIMIT) {
        return FAIL(error, ERROR_INPUT, "it may be given at most %d times", LIST_LIMIT);
    }
    list->items[list->count++] = text;
    return true;
}

static bool store_time_limit(double *seconds, const char *text, struct error *error) {
    TRY(parse_seconds(text, seconds, error));
    return *seconds > 0 || FAIL(error, ERROR_INPUT, "'%s' leaves no time for any work", text);
}

static void *field_of(const struct parser *parser, const struct option_spec *option) {
    struct invocation *invocation = parser->invocation;
    bool own = (size_t)(option - parser->options) < own_option_count(invocation->command);
    return (char *)(own ? invocation->settings : invocation) + option->offset;
}

static bool store_value(const struct parser *parser, const struct option_spec *option,
                        const char *text) {
    struct invocation *invocation = parser->invocation;
    struct error *error = parser->error;
    void *field = field_of(parser, option);
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_COUNT:
        invocation->job.seed_typed |= field == &invocation->job.seed && text != option->preset;
        return parse_count_within(text, option->min, option->max, field, error);
    case OPTION_BYTES:
        return parse_extent(text, (struct extent_rules){.shares = true}, field, error);
    case OPTION_SECONDS:
        return (field == &invocation->run.timeout ? store_time_limit(field, text, error)
                                                  : parse_seconds(text, field, error));
    case OPTION_SHARE:
        return parse_share(text, field, error);
    case OPTION_CHOICE:
        return parse_name(text, NAMES_IN(option->choices), field, error);
    case OPTION_TEXT:
    case OPTION_OPTIONAL_TEXT:
        *(const char **)field = text;
        invocation->run.devices_typed |=
            field == &invocation->run.devices && text != option->preset;
        break;
    case OPTION_REPEATED:
        return store_repeated(field, text, error);
    case OPTION_DURATION:
        return store_time_limit(&invocation->job.duration, text, error);
    case OPTION_SHAPES:
        invocation->job.shapes = text;
        invocation->job.shapes_typed = text != option->preset;
        break;
    }
    return true;
}

static bool store(const struct parser *parser, const struct option_spec *option, const char *text) {
    if (store_value(parser, option, text ? text : "")) {
        return true;
    }
    error_prefix(parser->error, "--%s", option->name);
    return false;
}

static void note_typed(const struct parser *parser, const struct option_spec *option,
                       const char *text) {
    struct invocation *invocation = parser->invocation;
    const char *field = field_of(parser, option);
    const char *output = (const char *)&invocation->output;
    bool shapes_output = field >= output && field < output + sizeof invocation->output;
    if (option->writes_file) {
        value_append(invocation->files_written, value_text(text));
    } else if (!shapes_output && field != (const char *)&invocation->run.devices) {
        value_append(invocation->work_words,
                     value_format("--%s%s%s", option->name, text ? "=" : "", text ? text : ""));
        if (text_equal(option->argument, "FILE")) {
            value_append(invocation->files_read, value_text(text));
        }
    }
}

static bool store_argument(const struct parser *parser, char *text) {
    struct invocation *invocation = parser->invocation;
    const struct command *command = invocation->command;
    if (!command->arguments || (command->workload && invocation->argument_count > 0)) {
        bool meant_as_place = invocation->job.inject && !invocation->job.inject[0];
        return FAIL(parser->error, ERROR_INPUT, "unexpected argument '%.200s'; %s", text,
                    meant_as_place ? "a place is written --inject-fault=WHERE" : "see --help");
    }
    invocation->arguments[invocation->argument_count++] = text;
    return true;
}

static const struct option_spec *option_with_key(const struct parser *parser, int key) {
    for (const struct option_spec *option = parser->options; option->name; option++) {
        if (key == key_of(parser, option)) {
            return option;
        }
    }
    return NULL;
}

static error_t note_key(int key, char *text, struct argp_state *state) {
    const struct parser *parser = state->input;
    const struct option_spec *option = option_with_key(parser, key);
    if (option) {
        note_typed(parser, option, text);
    } else if (key == ARGP_KEY_ARG) {
        value_append(parser->invocation->files_read, value_text(text));
        value_append(parser->invocation->work_words, value_text(text));
    }
    return option || key == ARGP_KEY_ARG ? 0 : ARGP_ERR_UNKNOWN;
}

static error_t store_key(int key, char *text, struct argp_state *state) {
    const struct parser *parser = state->input;
    if (key == 'h' || key == USAGE_KEY) {
        argp_state_help(state, stdout,
                        key == 'h' ? ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK : ARGP_HELP_USAGE);
        if (key == 'h') {
            help_closing(stdout, parser->invocation->command);
        }
        if (flush_standard_output(parser->error)) {
            exit(EXIT_SUCCESS);
        }
        return EINVAL;
    }
    if (key == ARGP_KEY_ARG) {
        return store_argument(parser, text) ? 0 : EINVAL;
    }
    const struct option_spec *option = option_with_key(parser, key);
    if (!option) {
        return ARGP_ERR_UNKNOWN;
    }
    return store(parser, option, text) ? 0 : EINVAL;
}

// The help texts are made only when they are shown. argp frees what this returns.
static char *help_text(int key, const char *text, void *input) {
    const struct parser *parser = input;
    if (!parser) {
        return (char *)text;
    }
    if (key == ARGP_KEY_HELP_DUP_ARGS_NOTE) {
        return NULL;
    }
    const struct option_spec *option = option_with_key(parser, key);
    return option && option->preset ? must_format("%s (default: %s)", text, option->preset)
                                    : (char *)text;
}

static bool store_presets(const struct parser *parser) {
    for (const struct option_spec *option = parser->options; option->name; option++) {
        TRY(!option->preset || store(parser, option, option->preset));
    }
    return true;
}

static bool run_argp(struct parser *parser, argp_parser_t on_key, int argc, char *const *argv) {
    const struct command *command = parser->invocation->command;
    struct argp_option table[LIST_LIMIT] = {{"help", 'h', .doc = "show this help", .group = -1},
                                            {"usage", USAGE_KEY, .flags = OPTION_HIDDEN}};
    size_t count = 0;
    for (const struct option_spec *option = parser->options; option->name; option++, count++) {
        table[count + 2] = (struct argp_option){
            .name = option->name,
            .key = key_of(parser, option),
            .arg = option->kind == OPTION_FLAG ? NULL : option->argument,
            .flags = option->kind == OPTION_OPTIONAL_TEXT ? OPTION_ARG_OPTIONAL : 0,
            .doc = option->help,
            .group = count < own_option_count(command) ? 1 : 2,
        };
    }

    // argp reorders its arguments and takes the program's name from the first.
    char name[64];
    char usage[64];
    snprintf(name, sizeof name, "gpubench %s", command->name);
    snprintf(usage, sizeof usage, command->workload ? "[%s]" : "%s",
             command->arguments ? command->arguments : "");
    char **copy = (char **)must_allocate((size_t)argc + 1, sizeof *copy);
    memcpy((void *)copy, (const void *)argv, (size_t)argc * sizeof *copy);
    copy[0] = name;
    struct argp argp = {table, on_key, command->arguments ? usage : NULL, command->description,
                        .help_filter = help_text};
    argp_err_exit_status = EXIT_BAD_INPUT;
    error_t failure = argp_parse(&argp, argc, copy, ARGP_NO_HELP, NULL, parser);
    free((void *)copy);
    return failure == 0 ||
           (failure != EINVAL && FAIL(parser->error, ERROR_CANNOT_RUN, "%s", strerror(failure)));
}

// A pass of its own, since it allocates: should memory run out, the format in which to say so is
// known by now.
static bool note_words(struct parser *parser, int argc, char *const *argv) {
    struct invocation *invocation = parser->invocation;
    invocation->files_read = value_list();
    invocation->files_written = value_list();
    invocation->work_words = value_list();
    return run_argp(parser, note_key, argc, argv);
}

bool parse_arguments(struct invocation *invocation, int argc, char *const *argv,
                     struct error *error) {
    invocation->settings = must_allocate(1, invocation->command->settings_size);
    invocation->arguments = (char **)must_allocate((size_t)argc, sizeof *invocation->arguments);
    struct parser parser = {invocation, command_options(invocation->command), error};
    bool parsed = store_presets(&parser) && run_argp(&parser, store_key, argc, argv) &&
                  note_words(&parser, argc, argv);
    free(parser.options);
    for (size_t i = 0; parsed && i < invocation->allowed.count; i++) {
        if (!policy_allow(&invocation->policy, invocation->allowed.items[i], error)) {
            error_prefix(error, "--allow");
            return false;
        }
    }
    return parsed && refuse_overwrites(invocation, error);
}

bool draw_seed(struct invocation *invocation, struct error *error) {
    if (!command_draws_seed(invocation->command) || invocation->job.seed_typed) {
        return true;
    }
    uint32_t seed = 0; // short enough to read out and type
    if (getentropy(&seed, sizeof seed) != 0) {
        return FAIL(error, ERROR_CANNOT_RUN, "cannot draw a seed: %s; give one with --seed",
                    strerror(errno));
    }
    invocation->job.seed = seed;
    value_append(invocation->work_words, value_format("--seed=%" PRIu32, seed));
    return true;
}

void invocation_free(struct invocation *invocation) {
    free(invocation->settings);
    free((void *)invocation->arguments);
    value_free(invocation->files_read);
    value_free(invocation->files_written);
    value_free(invocation->work_words);
}
