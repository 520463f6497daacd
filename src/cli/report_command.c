#include "cli/command.h"
#include "cli/output.h"
#include "fleet/merge.h"
#include "report/choose.h"

struct report_settings {
    const char *devices;
};

static int report_main(const struct invocation *invocation, struct error *error) {
    if (!output_validate(&invocation->output, error)) {
        return exit_code_for(error);
    }
    struct report *report = merge_saved(
        (const char *const *)invocation->arguments, invocation->argument_count,
        &invocation->output.files, collection_start(invocation->argc, invocation->argv), error);
    const struct report_settings *settings = invocation->settings;
    bool written = report && report_choose_gpus(report, settings->devices, error) &&
                   output_write(&invocation->output, report, error);
    int code = written ? status_exit_code(report->status) : exit_code_for(error);
    report_free(report);
    return code;
}

static const struct example examples[] = {
    {"report run.json -o run.html", "draw a saved run as a web page"},
    {"report results/ --format csv", "put every run under a folder in one table"},
    {"report results/ --device GPU-ac150201 -o card.html", "one card's page, for its vendor"},
    {0},
};

static const struct option_spec options[] = {
    {"device", 'd', OPTION_TEXT, offsetof(struct report_settings, devices), "LIST", "all",
     .help = "only these GPUs: their numbers in the report, serial numbers, UUIDs or unique UUID "
             "prefixes"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "draw saved runs again, in any format",
    .group = GROUP_SAVED_RUNS,
    .description =
        "Reads reports that were saved as JSON and draws them as one, with no GPU. A folder stands "
        "for the *.json files under it, and - for standard input. The exit status is that of the "
        "worst run.",
    .arguments = "FILE...",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct report_settings),
    .main = report_main,
};
