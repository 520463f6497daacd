#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/parse.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "gpubench/scale.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static struct command command;
static struct invocation invocation = {.command = &command};

// Given back when memory runs out, so that the report of that can be made.
static void *spare_memory;

static void report_no_memory(void) {
    free(spare_memory);
    spare_memory = NULL;
    output_write_failure(&invocation, "out of host memory");
}

static bool find_command(const char *name, struct error *error) {
    for (size_t i = 0; command_at(i, &command); i++) {
        if (strcmp(command.name, name) == 0) {
            return true;
        }
    }
    return FAIL(error, ERROR_INPUT, "'%.64s' is not a command; `gpubench --help` lists them", name);
}

static int run_command(int argc, char **argv, struct error *error) {
    bool ready = find_command(argv[0], error) && parse_arguments(&invocation, argc, argv, error) &&
                 draw_seed(&invocation, error);
    int code = ready ? command.main(&invocation, error) : exit_code_for(error);
    if (code == EXIT_CANNOT_RUN) {
        output_write_failure(&invocation, error->message);
    }
    invocation_free(&invocation);
    return code;
}

int main(int argc, char **argv) {
    // A closed pipe or a file over its size limit is an error to report, not a reason to die.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    workloads_register(workloads);
    spare_memory = malloc(64 * KIB);
    on_out_of_memory(report_no_memory);
    invocation.started = clock_seconds();
    invocation.argc = argc;
    invocation.argv = argv;
    if (argc < 2) {
        help_overview(stderr);
        return EXIT_BAD_INPUT;
    }

    struct error error = {0};
    int code = EXIT_SUCCESS;
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        printf("gpubench %s%s\n", GPUBENCH_VERSION, REPORTS_ARE_SIMULATED ? " (simulator)" : "");
    } else if (strcmp(argv[1], "help") == 0 && argc > 2) {
        code = run_command(2, (char *[]){argv[2], "--help"}, &error);
    } else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
               strcmp(argv[1], "help") == 0) {
        help_overview(stdout);
    } else {
        code = run_command(argc - 1, argv + 1, &error);
    }
    if (code == EXIT_SUCCESS && !flush_standard_output(&error)) {
        code = EXIT_CANNOT_RUN;
    }
    if (code != EXIT_SUCCESS && error.kind != ERROR_NONE) {
        output_message("%s", error.message);
    }
    return code;
}
