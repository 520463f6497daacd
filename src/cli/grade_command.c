// Runs `WORKLOAD --kernel` on each hand-in, in a process of its own, and writes one CSV file.
#include "cli/command.h"
#include "cli/hand_ins.h"
#include "core/allocate.h"
#include "core/output_file.h"
#include "core/text.h"
#include "gpubench/scale.h"
#include "report/load.h"
#include "report/renderers.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "grades.csv"

enum { MESSAGE_BYTES_LIMIT = 8000 };

// With several sizes or blocks, the earliest of these decides.
enum grade { WRONG, CRASHED, DOES_NOT_COMPILE, NOT_GRADED, TOO_SLOW, PASSED };

static const struct {
    const char *name, *finding;
} GRADES[] = {
    [WRONG] = {"wrong", "kernel-wrong"},
    [CRASHED] = {"crashed", "kernel-fault"},
    [DOES_NOT_COMPILE] = {"does-not-compile", NULL},
    [NOT_GRADED] = {"not-graded", NULL},
    [TOO_SLOW] = {"too-slow", "kernel-slow"},
    [PASSED] = {"pass", NULL},
};

static const char *const METRICS[] = {"kernel_seconds", "bytes_per_second", "flops_per_second",
                                      "peak_ratio", "tuned_ratio"};

struct grade_settings {
    const char *output;
    const char *passed_on; // the invocation keeps each of these as it was typed
    bool passed_on_flag;
};

struct grader {
    const struct invocation *invocation;
    char *scratch, *starter, *report, *messages; // a folder, and the files in it
};

struct graded_file {
    enum grade grade;
    char *message;
    struct value *metrics; // NULL where there are none
    int exit_status;
};

static void graded_file_free(struct graded_file *graded) {
    free(graded->message);
    value_free(graded->metrics);
}

// Gives its exit status, or -1.
static int run_kernel(const struct grader *grader, const char *path) {
    const struct invocation *invocation = grader->invocation;
    const char **words =
        (const char **)must_allocate(invocation->work_words->count + 8, sizeof *words);
    const char *const fixed[] = {
        "gpubench",    invocation->arguments[0], "--kernel", path, "--quiet", "--output",
        grader->report};
    size_t count = COUNT_OF(fixed);
    memcpy((void *)words, (const void *)fixed, sizeof fixed);
    VALUE_EACH(word, invocation->work_words) {
        if (strcmp(word->text, invocation->arguments[0]) != 0 &&
            strcmp(word->text, invocation->arguments[1]) != 0) {
            words[count++] = word->text;
        }
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, grader->messages,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    int status = -1;
    unlink(grader->report);
    if (posix_spawn(&child, "/proc/self/exe", &actions, NULL, (char *const *)words, environ) == 0) {
        waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    free((void *)words);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// The end of the run's standard error, which names the cause.
static char *read_messages(const struct grader *grader, const char *lead) {
    char text[MESSAGE_BYTES_LIMIT + 1] = "";
    FILE *file = fopen(grader->messages, "re");
    if (file) {
        fseek(file, -MESSAGE_BYTES_LIMIT, SEEK_END);
        size_t length = fread(text, 1, MESSAGE_BYTES_LIMIT, file);
        text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
        fclose(file);
    }
    const bool named = strncmp(text, "gpubench: ", strlen("gpubench: ")) == 0;
    return must_format("%s%s", lead, text + (named ? strlen("gpubench: ") : 0));
}

static enum grade grade_of(const struct result *result) {
    for (enum grade grade = WRONG; grade < PASSED; grade++) {
        LIST_EACH(finding, result->findings) {
            if (text_equal(finding->code, GRADES[grade].finding)) {
                return grade;
            }
        }
    }
    return result->status == STATUS_PASS ? PASSED : NOT_GRADED;
}

// Where the hand-ins share a folder, a file could include another student's kernel.
static const char *included_hand_in(const struct result *result) {
    VALUE_EACH(name, value_get(result->details, DETAIL_INCLUDED)) {
        if (!is_header_name(name->text)) {
            return name->text;
        }
    }
    return NULL;
}

static void grade_report(const struct report *report, bool shares_folder,
                         struct graded_file *graded) {
    const struct result *worst = NULL;
    LIST_EACH(result, report->results) {
        if (text_equal(result->variant, "kernel")) {
            worst = !worst || grade_of(result) <= grade_of(worst) ? result : worst;
        } else if (value_get_number(result->metrics, "mismatches") > 0) {
            graded->message = must_format("the GPU failed: %s", result->reason);
            return;
        }
    }
    if (worst && shares_folder && included_hand_in(worst)) {
        graded->message = must_format("it includes %s, which may be another student's; if it is "
                                      "not, put the two in a folder of their own",
                                      included_hand_in(worst));
        return;
    }
    const char *reason = worst ? worst->reason : report->reason;
    graded->grade = worst ? grade_of(worst) : NOT_GRADED;
    graded->message = must_copy_text(reason ? reason : "");
    graded->metrics = worst && worst->metrics ? value_copy(worst->metrics) : NULL;
}

static struct graded_file grade_file(const struct grader *grader, const char *path,
                                     bool shares_folder) {
    struct graded_file graded = {NOT_GRADED, .exit_status = run_kernel(grader, path)};
    if (graded.exit_status == EXIT_BAD_INPUT) {
        graded.grade =
            REPORTS_ARE_SIMULATED && path != grader->starter ? NOT_GRADED : DOES_NOT_COMPILE;
        graded.message = read_messages(
            grader, graded.grade == NOT_GRADED
                        ? "the simulator cannot compile it, though a GPU's compiler may: "
                        : "");
        return graded;
    }
    struct error error = {0};
    struct report *report = load_report(grader->report, false, &error);
    if (report) {
        grade_report(report, shares_folder, &graded);
    } else {
        graded.message = read_messages(grader, "the run left no report: ");
    }
    report_free(report);
    return graded;
}

static void write_starter(FILE *file, const void *text) {
    fputs(text, file);
}

// A bad option or a broken machine must not turn into a bad grade for everyone.
static bool try_starter(const struct grader *grader, const char *text, struct error *error) {
    TRY(output_file_write(grader->starter, write_starter, text, error));
    struct graded_file graded = grade_file(grader, grader->starter, false);
    const bool ran =
        (graded.grade != DOES_NOT_COMPILE && graded.grade != NOT_GRADED) ||
        FAIL(error, graded.exit_status == EXIT_CANNOT_RUN ? ERROR_CANNOT_RUN : ERROR_INPUT,
             "nobody was graded, since the starter kernel cannot run: %.900s", graded.message);
    graded_file_free(&graded);
    return ran;
}

static void write_row(FILE *table, const char *name, const struct graded_file *graded) {
    csv_write_text(table, name);
    fprintf(table, ",%s,", GRADES[graded->grade].name);
    for (size_t i = 0; i < COUNT_OF(METRICS); i++) {
        const double figure = value_get_number(graded->metrics, METRICS[i]);
        if (!isnan(figure)) {
            fprintf(table, "%.9g", figure);
        }
        fputc(',', table);
    }
    csv_write_text(table, graded->message);
    fputc('\n', table);
    fflush(table);

    printf("%-17s'", GRADES[graded->grade].name);
    text_put_line(stdout, name);
    puts("'");
    fflush(stdout);
}

// Gives how many were not graded.
static size_t write_table(const struct grader *grader, const struct value *hand_ins, FILE *table) {
    size_t not_graded = 0;
    fputs("file,grade,", table);
    for (size_t i = 0; i < COUNT_OF(METRICS); i++) {
        fprintf(table, "%s,", METRICS[i]);
    }
    fputs("message\n", table);
    VALUE_EACH(hand_in, hand_ins) {
        const char *name = value_get_text(hand_in, "file");
        const char *why = value_get_text(hand_in, "why");
        char *path = must_format("%s/%s", grader->invocation->arguments[1], name);
        struct graded_file graded =
            why ? (struct graded_file){NOT_GRADED, .message = must_copy_text(why)}
                : grade_file(grader, path, !strchr(name, '/'));
        write_row(table, name, &graded);
        not_graded += graded.grade == NOT_GRADED;
        graded_file_free(&graded);
        free(path);
    }
    return not_graded;
}

static bool grade_all(const struct grader *grader, const struct value *hand_ins, const char *output,
                      bool may_replace, struct error *error) {
    FILE *table = fopen(output, may_replace ? "we" : "wxe");
    const size_t not_graded = table ? write_table(grader, hand_ins, table) : 0;
    const bool written = table && !ferror(table);
    if (!table || fclose(table) != 0 || !written) {
        return FAIL(error, ERROR_CANNOT_RUN, "cannot write %.300s: %s", output, strerror(errno));
    }
    return not_graded == 0 ||
           FAIL(error, ERROR_CANNOT_RUN, "%zu of %zu could not be graded; %.300s says why",
                not_graded, hand_ins->count, output);
}

static bool grader_open(struct grader *grader, struct error *error) {
    const char *temporary = getenv("TMPDIR");
    grader->scratch =
        must_format("%s/gpubench-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(grader->scratch)) {
        return FAIL(error, ERROR_CANNOT_RUN, "cannot make %.300s: %s", grader->scratch,
                    strerror(errno));
    }
    grader->starter = must_format("%s/starter.cu", grader->scratch);
    grader->report = must_format("%s/report.json", grader->scratch);
    grader->messages = must_format("%s/messages", grader->scratch);
    return true;
}

static void grader_close(const struct grader *grader) {
    char *const paths[] = {grader->starter, grader->report, grader->messages, grader->scratch};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i]) {
            remove(paths[i]);
        }
        free(paths[i]);
    }
}

static bool grade(const struct invocation *invocation, struct error *error) {
    const struct grade_settings *settings = invocation->settings;
    const char *output = settings->output ? settings->output : DEFAULT_OUTPUT;
    const struct workload *workload =
        invocation->argument_count == 2 ? workload_find(invocation->arguments[0]) : NULL;
    if (!workload || !workload->with_kernel) {
        return FAIL(error, ERROR_INPUT,
                    "give a workload that takes --kernel, and a folder, as in `gpubench grade "
                    "vecsub handins`");
    }
    if (!settings->output && access(output, F_OK) == 0) {
        return FAIL(error, ERROR_INPUT,
                    "%s exists; pass `-o %s` to replace it, or -o with another name", output,
                    output);
    }
    TRY(output_file_try(output, error));
    struct value *hand_ins = hand_ins_find(invocation->arguments[1], output, error);
    TRY(hand_ins);
    struct grader grader = {.invocation = invocation};
    const bool graded =
        (hand_ins->count > 0 ||
         FAIL(error, ERROR_INPUT, "there is no .cu file in %.300s", invocation->arguments[1])) &&
        grader_open(&grader, error) &&
        try_starter(&grader, workload->with_kernel->starter, error) &&
        grade_all(&grader, hand_ins, output, settings->output != NULL, error);
    grader_close(&grader);
    value_free(hand_ins);
    return graded;
}

static int grade_main(const struct invocation *invocation, struct error *error) {
    return grade(invocation, error) ? EXIT_SUCCESS : exit_code_for(error);
}

static const struct example examples[] = {
    {"grade vecsub handins", "check every .cu file under handins/, and write grades.csv"},
    {"grade matmul-stress handins --require 'matmul-stress.kernel.tuned_ratio>=0.2' -o week3.csv",
     "also ask for a fifth of our kernel's speed"},
    {0},
};

#define PASSED_ON(name, letter, argument, text)                                                    \
    {name,     letter,        OPTION_TEXT, offsetof(struct grade_settings, passed_on),             \
     argument, .help = (text)}

static const struct option_spec options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct grade_settings, output), "FILE",
     .writes_file = true, .help = "the CSV file (default: " DEFAULT_OUTPUT ", unless it exists)"},
    PASSED_ON("require", 0, "LIMIT",
              "a kernel that misses a limit such as 'vecsub.kernel.tuned_ratio>=0.8' is too-slow; "
              "may be repeated"),
    PASSED_ON("size", 's', "LIST", "the sizes that are timed; the worst grade counts"),
    PASSED_ON("block", 0, "LIST", "the threads in a block, in place of each file's LAUNCH_BLOCK"),
    PASSED_ON("threads", 0, "LIST", "for vecsub, the same as --block"),
    PASSED_ON("grid", 0, "X[xY]", "the blocks in the grid, in place of each file's LAUNCH_GRID"),
    PASSED_ON("variant", 0, "LIST", "which of our kernels run beside each file's"),
    PASSED_ON("precision", 0, "LIST", "number formats: fp32"),
    PASSED_ON("seed", 0, "N", "inputs are a function of the seed"),
    PASSED_ON("device", 'd', "LIST", "a CUDA index, UUID or unique UUID prefix (default: 0)"),
    PASSED_ON("timeout", 0, "T", "for each file (default: follows from the work)"),
    PASSED_ON("expect-gpus", 0, "N", "as for the workload"),
    PASSED_ON("allow", 0, "CODES", "as for the workload"),
    {"strict", 0, OPTION_FLAG, offsetof(struct grade_settings, passed_on_flag),
     .help = "as for the workload"},
    {"inject-fault", 0, OPTION_OPTIONAL_TEXT, offsetof(struct grade_settings, passed_on), "WHERE",
     .help = "corrupt one value, to see that a faulty GPU grades nobody"},
    {0},
};

const struct command grade_command = {
    .name = "grade",
    .summary = "check and time a class's kernels, into one CSV file",
    .group = GROUP_LABS,
    .description =
        "Runs `WORKLOAD --kernel` on every .cu file in FOLDER and below it. Each gets a row with "
        "its grade: pass, too-slow, wrong, crashed, does-not-compile or not-graded. The exit "
        "status "
        "is 3 if any hand-in was not graded. This runs the students' code on your GPU.",
    .arguments = "WORKLOAD FOLDER",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct grade_settings),
    .without_report = true,
    .main = grade_main,
};
