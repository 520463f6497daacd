#include "cli/help.h"

#include "cli/commands.h"
#include "report/text/wrap.h"

static const char *const GROUP_HEADINGS[] = {
    [GROUP_VERDICTS] = "Start here",           [GROUP_TESTS] = "Test one part",
    [GROUP_LABS] = "Solve, measure and learn", [GROUP_SAVED_RUNS] = "Work with saved runs",
    [GROUP_SET_UP] = "Set up a shell",
};

void help_overview(FILE *stream) {
    fputs("Usage: gpubench COMMAND [OPTION...]\n"
          "Shows whether a GPU is clean, correct and as fast as it should be.\n\n"
          "Commands:",
          stream);
    struct command command;
    const char *heading = NULL;
    for (size_t i = 0; command_at(i, &command); i++) {
        if (heading != GROUP_HEADINGS[command.group]) {
            heading = GROUP_HEADINGS[command.group];
            fprintf(stream, "\n %s\n", heading);
        }
        fprintf(stream, "  %-16s%s\n", command.name, command.summary);
    }
    fputs("\nExamples:\n"
          "  gpubench check                        a verdict on every GPU in a few seconds\n"
          "  gpubench health                       the cards' records, safe beside a job\n"
          "  gpubench matmul-stress --duration 1h  a burn-in with every product checked\n"
          "  gpubench COMMAND --help               a command's options and examples\n"
          "  gpubench --version\n\n"
          "Exit status: 0 pass, 1 fail (suspect the GPU), 2 bad command line or input,\n"
          "3 could not run, 4 incomplete, 128+n stopped by signal n.\n",
          stream);
}

void help_closing(FILE *stream, const struct command *command) {
    const struct workload *workload = command->workload;
    if (workload && workload_has_variants(workload)) {
        fputs("\nVariants:\n", stream);
        for (const struct variant *variant = workload->variants; variant->name; variant++) {
            text_paragraph(stream, "  %s%s: %s", variant->name,
                           variant->on_request ? "" : " (default)", variant->help);
        }
    }
    if (workload) {
        fputs("\nMetrics:\n", stream);
        for (const struct metric *metric = workload->metrics; metric->name; metric++) {
            text_paragraph(stream, "  %s: %s", metric->name, metric->help);
        }
    }
    if (workload && workload->lists_findings) {
        fputs("\nFindings, each with its severity and what to do next:\n", stream);
        for (const struct finding_row *row = finding_rows; row < finding_rows + FINDING_COUNT;
             row++) {
            text_paragraph(stream, "  %s (%s, %s): %s", row->code, severity_names[row->severity],
                           action_names[row->action], row->meaning);
        }
    }
    fputs("\nExamples:\n", stream);
    for (const struct example *example = command->examples; example && example->command;
         example++) {
        fprintf(stream, "  gpubench %s\n", example->command);
        text_paragraph(stream, "      %s", example->purpose);
    }
}
