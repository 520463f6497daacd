#include "cli/command.h"
#include "cli/output.h"
#include "core/units.h"
#include "fleet/compare.h"
#include "run/plan.h"

#define DEFAULT_TOLERANCE "10%"

static int compare_main(const struct invocation *invocation, struct error *error) {
    const struct compare_settings *settings = invocation->settings;
    double tolerance = 0;
    if (!parse_share(settings->tolerance ? settings->tolerance : DEFAULT_TOLERANCE, &tolerance,
                     error)) {
        error_prefix(error, "--tolerance");
        return exit_code_for(error);
    }
    if (!output_validate(&invocation->output, error)) {
        return exit_code_for(error);
    }
    const struct compare_request request = {.paths = (const char *const *)invocation->arguments,
                                            .path_count = invocation->argument_count,
                                            .settings = settings,
                                            .tolerance = tolerance,
                                            .policy = &invocation->policy,
                                            .outputs = &invocation->output.files};
    struct report *report =
        compare_saved(&request, collection_start(invocation->argc, invocation->argv), error);
    bool written = report && output_write(&invocation->output, report, error);
    int code = written ? status_exit_code(report->status) : exit_code_for(error);
    record_free(&report_type, report);
    return code;
}

static const struct example examples[] = {
    {"compare results/ -o fleet.html", "name the failed and slow GPUs of a fleet"},
    {"compare results/ --expect-gpus 8 --max-age 1d", "every node is whole, and tested today"},
    {"compare today.json --baseline january.json --tolerance 5%", "look for regressions"},
    {"compare history/ --strict --allow odd-vbios", "fail on any warning but that one"},
    {0},
};

static const struct option_spec options[] = {
    {.name = "baseline",
     .kind = OPTION_REPEATED,
     .offset = offsetof(struct compare_settings, baselines),
     .argument = "FILE",
     .help = "an earlier report, or a folder of them, to find regressions and absent GPUs; may be "
             "repeated"},
    {.name = "tolerance",
     .kind = OPTION_TEXT,
     .offset = offsetof(struct compare_settings, tolerance),
     .argument = "SHARE",
     .help = "how much slower a GPU may be than others of its model, or than the baseline "
             "(default: " DEFAULT_TOLERANCE ")"},
    {.name = "expect-gpus",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct compare_settings, expected_gpus),
     .argument = "N",
     .min = 1,
     .max = MAX_GPUS,
     .help = "fail a node with fewer GPUs (default: as many as other nodes with the same cards)"},
    {.name = "max-age",
     .kind = OPTION_SECONDS,
     .offset = offsetof(struct compare_settings, max_age),
     .argument = "T",
     .help = "every GPU needs a run that is no older than this, such as 12h or 7d (default: 3d)"},
    {.name = "skip-damaged",
     .kind = OPTION_FLAG,
     .offset = offsetof(struct compare_settings, skip_damaged),
     .help =
         "name the files that cannot be read and go on; the verdict is then incomplete at best"},
    {0},
};

const struct command compare_command = {
    .name = "compare",
    .summary = "find failed GPUs, slow GPUs and regressions in saved runs",
    .group = GROUP_SAVED_RUNS,
    .description =
        "Reads saved runs and prints a work list. It names each GPU that failed, that is slower "
        "than others of its model or than in the baseline, that is missing, that was tested less "
        "or less recently than the rest, or that is set up differently. With runs from three days "
        "or more it shows each GPU's trend. A GPU counts as slow only when the shortfall exceeds "
        "both the tolerance and the spread of that figure from run to run. A folder stands for "
        "the *.json files under it, and - for standard input. It needs no GPU.",
    .arguments = "FILE...",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct compare_settings),
    .takes_policy = true,
    .main = compare_main,
};
