#include "cli/options.h"

#include "core/allocate.h"
#include "gpubench/report.h"

#include <stdio.h>
#include <string.h>

enum { MAX_OPTIONS = 48, HELP_BYTES = 512 };

// The table comes first, so that a pointer to it frees the help too.
struct joined_options {
    struct option_spec table[MAX_OPTIONS];
    char help[MAX_OPTIONS][HELP_BYTES];
    const char *format_names[LIST_LIMIT];
    size_t count;
};

#define FIELD(name) offsetof(struct invocation, name)

static void add(struct joined_options *options, struct option_spec option) {
    char *help = options->help[options->count];
    snprintf(help, HELP_BYTES, "%s", option.help ? option.help : "");
    option.help = help;
    options->table[options->count++] = option;
}

// Adds to the help of the newest option.
PRINTF_LIKE(2) static void say(struct joined_options *options, const char *format, ...) {
    char *help = options->help[options->count - 1];
    size_t used = strlen(help);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(help + used, HELP_BYTES - used, format, arguments);
    va_end(arguments);
}

static void add_size(struct joined_options *options, const struct workload *workload) {
    static const char *const MEANINGS[] = {
        [SIZE_BYTES] = "bytes, or a share of free memory such as 80%",
        [SIZE_LENGTH] = "the length, in elements",
        [SIZE_SIDE] = "the side of the matrix",
        [SIZE_SIDES] = "the side of the matrix, or NXxNY",
        [SIZE_PRODUCT] = "the side of the matrices, or MxNxK for an M by K times a K by N",
    };
    add(options, (struct option_spec){"size", 's', OPTION_TEXT, FIELD(job.sizes), "LIST",
                                      .help = MEANINGS[workload->size_kind]});
    say(options, "; A..B doubles from one end to the other");
    if (workload->default_size) {
        say(options, " (default: %s)", workload->default_size);
    }
}

static void add_variant(struct joined_options *options, const struct workload *workload) {
    add(options, (struct option_spec){"variant", 0, OPTION_TEXT, FIELD(job.variants), "LIST",
                                      .help = "what runs:"});
    bool all_by_default = true;
    for (const struct variant *variant = workload->variants; variant->name; variant++) {
        say(options, " %s,", variant->name);
        all_by_default &= !variant->on_request;
    }
    say(options, " or all%s", all_by_default ? " (default: all)" : "");
}

static void add_precision(struct joined_options *options, const struct workload *workload) {
    add(options, (struct option_spec){"precision", 0, OPTION_TEXT, FIELD(job.precisions), "LIST",
                                      .help = "number formats:"});
    for (int precision = 0; precision < PRECISION_COUNT; precision++) {
        if (workload->precisions & PRECISION_BIT(precision)) {
            say(options, " %s,", precision_name((enum precision)precision));
        }
    }
    say(options, " or all");
}

static void add_kernel_options(struct joined_options *options) {
    bool has_block = false;
    for (size_t i = 0; i < options->count; i++) {
        has_block |= strcmp(options->table[i].name, "block") == 0;
    }
    add(options, (struct option_spec){"kernel", 0, OPTION_TEXT, FIELD(job.kernel.file), "FILE",
                                      .help = "compile the CUDA kernel in FILE, check it, and time "
                                              "it beside our naive and tuned kernels"});
    add(options, (struct option_spec){"starter", 0, OPTION_FLAG, FIELD(job.kernel.starter),
                                      .help = "print a correct, slow kernel to start a FILE from"});
    if (!has_block) {
        add(options,
            (struct option_spec){
                "block", 0, OPTION_TEXT, FIELD(job.kernel.block), "LIST",
                .help =
                    "with --kernel: the threads in a block, in place of the file's LAUNCH_BLOCK"});
    }
    add(options,
        (struct option_spec){
            "grid", 0, OPTION_TEXT, FIELD(job.kernel.grid), "X[xY]",
            .help = "with --kernel: the blocks in the grid, in place of the file's LAUNCH_GRID"});
}

static void add_job_options(struct joined_options *options, const struct workload *workload) {
    if (workload->with_kernel) {
        add_kernel_options(options);
    }
    if (workload->size_kind != SIZE_NONE) {
        add_size(options, workload);
    }
    if (workload_has_variants(workload)) {
        add_variant(options, workload);
    }
    if (workload->precisions) {
        add_precision(options, workload);
    }
    if (!workload->without_context) {
        add(options, (struct option_spec){"even-if-busy", 0, OPTION_FLAG, FIELD(job.even_if_busy),
                                          .help = "take the free memory although a job is running "
                                                  "on the GPU, which may kill that job"});
    }
    if (workload->inject_help) {
        add(options,
            (struct option_spec){
                "inject-fault", 0, OPTION_OPTIONAL_TEXT, FIELD(job.inject), "WHERE",
                .help = "corrupt one real value on the device, to see the check fire. WHERE: "});
        say(options, "%s", workload->inject_help);
    }
}

static void add_seed(struct joined_options *options, bool drawn) {
    add(options,
        (struct option_spec){"seed", 0, OPTION_COUNT, FIELD(job.seed), "N", drawn ? NULL : "1",
                             .max = SEED_LIMIT, .help = "inputs are a function of the seed"});
    say(options, "%s", drawn ? " (default: a new one for each run)" : "");
}

static void add_run_options(struct joined_options *options, const struct workload *workload) {
    add(options,
        (struct option_spec){"device", 'd', OPTION_TEXT, FIELD(run.devices), "LIST",
                             !workload || workload->all_gpus_by_default ? "all" : "0",
                             .help = "CUDA indices, UUIDs or unique UUID prefixes, or all"});
    add(options, (struct option_spec){"timeout", 0, OPTION_SECONDS, FIELD(run.timeout), "T",
                                      .help = "write the report by then, whatever the GPU does "
                                              "(default: follows from the work)"});
    add(options,
        (struct option_spec){"expect-gpus", 0, OPTION_COUNT, FIELD(run.expected_gpus), "N",
                             .min = 1, .max = MAX_GPUS, .help = "fail if fewer GPUs are visible"});
    if (!workload || workload->shows & SHOWS(RECORDS)) {
        add(options,
            (struct option_spec){"expect-model", 0, OPTION_TEXT, FIELD(run.expected_model), "TEXT",
                                 .help = "fail unless each GPU is a whole card whose name has "
                                         "these words, such as h100 or 'a100 80gb'"});
    }
    add(options,
        (struct option_spec){
            "require", 0, OPTION_REPEATED, FIELD(run.requirements), "LIMIT",
            .help =
                "fail a result that misses a limit such as 'vecsub.tuned.bytes_per_second>=2e12' "
                "(the variant, and a precision after it, are optional); may be repeated"});
}

static void add_policy_options(struct joined_options *options) {
    add(options, (struct option_spec){"strict", 0, OPTION_FLAG, FIELD(policy.strict),
                                      .help = "fail a GPU that has a warning"});
    add(options, (struct option_spec){
                     "allow", 0, OPTION_REPEATED, FIELD(allowed), "CODES",
                     .help = "list these findings, but do not judge them: they are known at this "
                             "site. `gpubench health --help` lists the codes"});
}

static void add_output_options(struct joined_options *options) {
    add(options,
        (struct option_spec){"format", 0, OPTION_TEXT, FIELD(output.format), "F",
                             .choices = options->format_names, .help = "standard output as"});
    for (size_t i = 0; formats[i].name; i++) {
        options->format_names[i] = formats[i].name;
        say(options, " %s%s", formats[i].name, formats[i + 1].name ? "," : " (default: text)");
    }
    add(options, (struct option_spec){"json", 0, OPTION_FLAG, FIELD(output.json),
                                      .help = "the same as --format json"});
    add(options, (struct option_spec){"output", 'o', OPTION_REPEATED, FIELD(output.files), "FILE",
                                      .help = "also write a file, by its ending:"});
    for (const struct format *format = formats; format->name; format++) {
        say(options, " %s%s", format->ending, format[1].name ? "" : "; may be repeated");
    }
    add(options, (struct option_spec){"quiet", 'q', OPTION_FLAG, FIELD(output.quiet),
                                      .help = "no progress, and text output cut to the verdict"});
}

size_t own_option_count(const struct command *command) {
    size_t count = 0;
    while (command->options && command->options[count].name) {
        count++;
    }
    return count;
}

struct option_spec *command_options(const struct command *command) {
    struct joined_options *options = must_allocate(1, sizeof *options);
    for (size_t i = 0; i < own_option_count(command); i++) {
        add(options, command->options[i]);
    }
    if (command->workload) {
        add_job_options(options, command->workload);
    }
    if (command_draws_seed(command) ||
        (command->workload && workload_has_variants(command->workload))) {
        add_seed(options, command_draws_seed(command));
    }
    if (command->uses_gpus) {
        add_run_options(options, command->workload);
    }
    if (command->uses_gpus || command->takes_policy) {
        add_policy_options(options);
    }
    if (!command->without_report) {
        add_output_options(options);
    }
    return options->table;
}
