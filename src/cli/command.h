// What a command is, and what its command line is parsed into.
#pragma once

#include "check/findings.h"
#include "gpubench/error.h"
#include "gpubench/options.h"
#include "gpubench/workload.h"
#include "run/plan.h"

enum { EXIT_BAD_INPUT = 2, EXIT_CANNOT_RUN = 3, EXIT_SIGNAL_BASE = 128 };

// --format, --json, --output and --quiet.
struct output_settings {
    const char *format;
    bool json;
    struct text_list files;
    bool quiet;
    bool to_standard_error; // the work itself writes to standard output
    double deadline;        // by clock_seconds, for an output that blocks; 0 for none
};

// A parsed command line.
struct invocation {
    const struct command *command;
    int argc; // the whole command line, for the report
    char **argv;
    double started; // by clock_seconds: --timeout counts from here
    void *settings; // what the command's own option table filled
    struct output_settings output;
    struct run_settings run;
    struct job_settings job;
    struct text_list allowed; // as typed
    struct policy policy;
    char **arguments; // the bare ones
    size_t argument_count;

    // Lists of texts, gathered from the whole command line.
    struct value *files_read, *files_written; // --output is in neither
    struct value *work_words;                 // all but the choice of GPUs and the outputs
};

struct command {
    const char *name;
    const char *summary;
    enum command_group group;
    const char *description;
    const char *arguments; // the bare arguments in the usage line; NULL where it takes none
    const struct example *examples;
    const struct option_spec *options;
    size_t settings_size;
    bool uses_gpus;      // takes the run_settings options
    bool draws_seed;     // as a workload does
    bool takes_policy;   // --strict and --allow, which every command that uses GPUs takes
    bool without_report; // takes none of the output_settings options
    const struct workload *workload; // where the command is one workload

    // Returns the exit status. A message left in `error` is printed by the caller.
    int (*main)(const struct invocation *invocation, struct error *error);
};

static inline bool command_draws_seed(const struct command *command) {
    return command->draws_seed || (command->workload && command->workload->draws_seed);
}

// The exit status that an error stands for.
static inline int exit_code_for(const struct error *error) {
    return error->kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_CANNOT_RUN;
}
