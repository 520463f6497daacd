// The man page, drawn from the tables that also drive the parser and --help.
#include "cli/commands.h"
#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>

static const char opening[] =
    ".TH GPUBENCH 1 \"\" \"gpubench " GPUBENCH_VERSION "\" \"User Commands\"\n"
    ".SH NAME\n"
    "gpubench \\- show whether an NVIDIA GPU is clean, correct and as fast as it should be\n"
    ".SH SYNOPSIS\n"
    ".B gpubench\n.I command\n.RI [ option ...]\n"
    ".SH DESCRIPTION\n"
    "Every figure that gpubench gives comes from a run whose answer was verified.\n"
    "Results go to standard output, progress and messages to standard error.\n"
    ".PP\n"
    "In sizes, K, M, G, T and KiB are powers of 1024, and KB a power of 1000.\n"
    "Lists are separated by commas, and 1K..1G doubles from one end to the other.\n"
    "Times read 90, 90s, 500ms, 2m or 1h.\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nThe work asked for was done and verified.\n"
    ".TP\n.B 1\nWrong data, a device fault, a hang or a missed threshold: suspect the GPU.\n"
    ".TP\n.B 2\nA bad command line or input file.\n"
    ".TP\n.B 3\nIt could not run: no driver, no GPU, a busy GPU, too little memory, or output that "
    "cannot be written.\n"
    ".TP\n.B 4\nNothing wrong was found, but less was covered than was asked.\n"
    ".TP\n.B 128+n\nStopped by signal n.\nFinished results are still written.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B CUDA_VISIBLE_DEVICES\nThe GPUs that can be chosen, and their numbering.\n"
    ".TP\n.B NO_COLOR\nTurns colour off.\n"
    ".SH SEE ALSO\n"
    ".BR nvidia\\-smi (1),\n"
    "and the pages installed in share/doc/gpubench.\n";

static void print_escaped(const char *text) {
    for (const char *c = text; *c; c++) {
        if (*c == '.' && (c == text || c[-1] == '\n')) {
            fputs("\\&", stdout);
        }
        const char *escape = *c == '\\' ? "\\e" : *c == '-' ? "\\-" : *c == '\'' ? "\\(aq" : NULL;
        if (escape) {
            fputs(escape, stdout);
        } else {
            putchar(*c);
        }
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_escaped(text);
    fputs(after, stdout);
}

static void print_option(const struct option_spec *option) {
    puts(".TP");
    if (option->letter) {
        printf("\\fB\\-%c\\fR, ", option->letter);
    }
    print_between("\\fB\\-\\-", option->name, "\\fR");
    if (option->kind == OPTION_OPTIONAL_TEXT) {
        print_between("[=\\fI", option->argument, "\\fR]");
    } else if (option->kind != OPTION_FLAG) {
        print_between(" \\fI", option->argument, "\\fR");
    }
    print_between("\n", option->help, "");
    if (option->preset) {
        print_between(" (default: ", option->preset, ")");
    }
    putchar('\n');
}

// How many of the first `limit` commands take this option, with the same meaning and default.
static size_t commands_taking(const struct option_spec *wanted, size_t limit) {
    size_t count = 0;
    struct command command;
    for (size_t i = 0; i < limit && command_at(i, &command); i++) {
        struct option_spec *options = command_options(&command);
        for (const struct option_spec *option = options; option->name; option++) {
            count += text_equal(option->name, wanted->name) &&
                     text_equal(option->help, wanted->help) &&
                     text_equal(option->preset, wanted->preset);
        }
        free(options);
    }
    return count;
}

// An option that most commands take is described once.
static bool is_shared(const struct option_spec *option) {
    size_t count = 0;
    for (struct command command; command_at(count, &command);) {
        count++;
    }
    return 2 * commands_taking(option, count) > count;
}

static void print_shared_options(void) {
    puts(".SH SHARED OPTIONS");
    struct command command;
    for (size_t i = 0; command_at(i, &command); i++) {
        struct option_spec *options = command_options(&command);
        for (const struct option_spec *option = options; option->name; option++) {
            if (is_shared(option) && commands_taking(option, i) == 0) {
                print_option(option);
            }
        }
        free(options);
    }
}

static void print_options(const struct command *command) {
    struct option_spec *options = command_options(command);
    for (const struct option_spec *option = options; option->name; option++) {
        if (!is_shared(option)) {
            print_option(option);
        }
    }
    const char *lead = ".PP\nShared options:\n";
    for (const struct option_spec *option = options; option->name; option++) {
        if (is_shared(option)) {
            fputs(lead, stdout);
            print_between(".B \\-\\-", option->name, "\n");
            lead = "";
        }
    }
    free(options);
}

static void print_command(const struct command *command) {
    print_between(".SS ", command->name, "");
    if (command->arguments) {
        bool optional = command->workload != NULL;
        print_between(optional ? " [" : " ", command->arguments, optional ? "]" : "");
    }
    print_between("\n", command->description, "\n");
    print_options(command);
    if (command->workload && workload_has_variants(command->workload)) {
        puts(".PP\nVariants:");
        for (const struct variant *variant = command->workload->variants; variant->name;
             variant++) {
            print_between(".TP\n.B ", variant->name, "\n");
            print_between("", variant->help, "\n");
        }
    }
    if (command->workload) {
        puts(".PP\nMetrics:");
        for (const struct metric *metric = command->workload->metrics; metric->name; metric++) {
            print_between(".TP\n.B ", metric->name, "\n");
            print_between("", metric->help, "\n");
        }
    }
    puts(".PP\nExamples:");
    for (const struct example *example = command->examples; example->command; example++) {
        print_between(".TP\n\\fBgpubench ", example->command, "\\fR\n");
        print_between("", example->purpose, "\n");
    }
}

static void print_findings(void) {
    puts(".SH FINDINGS\nEach has a stable code, a severity and what to do next.");
    for (const struct finding_row *row = finding_rows; row < finding_rows + FINDING_COUNT; row++) {
        print_between(".TP\n\\fB", row->code, "\\fR");
        print_between(" (", severity_names[row->severity], ", ");
        print_between("", action_names[row->action], ")\n");
        print_between("", row->meaning, "\n");
    }
}

static int manual_main(const struct invocation *invocation, struct error *error) {
    (void)invocation;
    (void)error;
    fputs(opening, stdout);
    print_shared_options();
    puts(".SH COMMANDS");
    struct command command;
    for (size_t i = 0; command_at(i, &command); i++) {
        print_command(&command);
    }
    print_findings();
    fputs(closing, stdout);
    return EXIT_SUCCESS;
}

const struct command manual_command = {
    .name = "manual",
    .summary = "print the man page",
    .group = GROUP_SET_UP,
    .description = "Prints the man page, in roff. make install puts it where man finds it.",
    .examples = (const struct example[]){{"manual | man -l -", "read it"}, {0}},
    .without_report = true,
    .main = manual_main,
};
