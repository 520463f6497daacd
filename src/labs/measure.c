// The order of the work at one size: our kernels, the user's on the test sizes, then its timing.
#include "check/findings.h"
#include "core/allocate.h"
#include "core/peaks.h"
#include "core/units.h"
#include "labs/attempt.h"
#include "labs/diagnosis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WARNING_BYTES_LIMIT = 2000, LOG_LINES_LIMIT = 60 };

struct kernel_comparison {
    struct run *run;
    const struct exercise *exercise;
    struct program *program;
    struct loaded_kernel kernel;
    struct buffers buffers; // of the size that was asked for
    double tuned_seconds;   // NaN where it was not timed
};

struct roof {
    double seconds; // the least that the work can take
    bool set_by_memory;
};

static struct roof record_speed(const struct kernel_comparison *comparison, struct trial *trial,
                                struct summary seconds) {
    const struct problem problem = comparison->buffers.checked.problem;
    const struct device *device = &comparison->run->gpu->device;
    struct result *result = &trial->result;
    const double bytes = (double)(problem_elements_of_a(problem) + problem_elements_of_b(problem) +
                                  problem_elements(problem)) *
                         sizeof(float);
    const double flops = (double)problem_elements(problem) * fmax(2.0 * problem.depth, 1);
    const double memory_seconds = bytes / device->peak_bytes_per_second;
    const double arithmetic_seconds = flops / device_fp32_peak(device);
    const bool is_product = comparison->exercise->operation == OPERATION_MULTIPLY;
    const bool by_memory = !is_product || memory_seconds > arithmetic_seconds;
    const struct roof roof = {by_memory ? memory_seconds : arithmetic_seconds, by_memory};
    result_pass(result);
    result_metric(result, "kernel_seconds", seconds.median);
    result_metric(result, "spread_ratio", seconds.spread);
    result_metric(result, is_product ? "flops_per_second" : "bytes_per_second",
                  (is_product ? flops : bytes) / seconds.median);
    result_metric(result, "peak_ratio", roof.seconds / seconds.median);
    result_metric(result, "tuned_ratio", comparison->tuned_seconds / seconds.median);
    result_metric(result, "working_set_bytes", bytes);
    result_metric(result, "flops_per_byte", flops / bytes);
    return roof;
}

static bool run_ours(struct kernel_comparison *comparison, struct trial *trial) {
    struct kernel_attempt attempt = {
        .run = comparison->run, .trial = trial, .buffers = comparison->buffers};
    struct summary seconds;
    run_phase(comparison->run, "%s", exercise_variants[trial->variant].name);
    TRY(attempt_time(&attempt, &seconds));
    if (attempt.right) {
        if (trial->variant == EXERCISE_TUNED) {
            comparison->tuned_seconds = seconds.median;
        }
        record_speed(comparison, trial, seconds);
    }
    return true;
}

static void describe_launch(const struct kernel_attempt *attempt) {
    const struct launch *launch = &attempt->launch;
    const struct loaded_kernel *kernel = attempt->kernel;
    const struct size_text size =
        exercise_size_text(kernel->exercise, attempt->buffers.checked.problem);
    const double shared = (double)kernel->shared_bytes + launch->shared_bytes;
    struct result *result = &attempt->trial->result;
    if (attempt->right) {
        result_metric(result, "blocks", (double)volume_of(launch->grid));
        result_metric(result, "threads_per_block", (double)volume_of(launch->block));
    }
    value_set(result->details, "block", value_text(sides_text(launch->block).text));
    value_set(result->details, "grid", value_text(sides_text(launch->grid).text));
    value_set(result->details, "registers", value_integer(kernel->registers));
    value_set(result->details, "shared_bytes", value_integer((int64_t)shared));
    value_set(result->details, "local_bytes", value_integer(kernel->local_bytes));
    result_note(result,
                "With %s, your grid was %s%s and your block %s%s.\n"
                "A thread uses %d registers, and a block %s of shared memory.",
                size.text, sides_text(launch->grid).text,
                launch->has_grid ? "" : " (no LAUNCH_GRID: one thread an element)",
                sides_text(launch->block).text,
                launch->has_block ? "" : " (no LAUNCH_BLOCK: the default)", kernel->registers,
                quantity(shared, UNIT_BYTES).text);
    if (kernel->local_bytes > 0) {
        result_note(
            result,
            "A thread keeps %d bytes in local memory, which is slow. Is an array indexed by "
            "a variable, or are there too few registers?",
            kernel->local_bytes);
    }
}

// Until run_user_code is called again, a hang or a fault is the kernel's and not the GPU's.
static bool run_users_attempt(struct kernel_attempt *attempt, struct summary *seconds) {
    struct run *run = attempt->run;
    struct error *error = &run->gpu->error;
    const struct size_text size =
        exercise_size_text(attempt->kernel->exercise, attempt->buffers.checked.problem);
    run_phase(run, "your kernel with %s", size.text);
    run_user_code(run, true);
    if (attempt_check(attempt) && (!seconds || !attempt->right || attempt_time(attempt, seconds))) {
        run_user_code(run, false);
        return true;
    }
    // No kernel can cause an uncorrectable error of the memory or of a link.
    if (error->kind != ERROR_DEVICE || strstr(error->message, "Uncorrectable")) {
        run_user_code(run, false);
        return false;
    }
    const struct error cause = *error;
    const char *meaning = explain_crash(cause.message);
    const char *code = strstr(cause.message, "cudaError");
    return FAIL(error, ERROR_DEVICE, "with %s, the kernel crashed (%.*s)%s%s", size.text,
                code ? (int)strcspn(code, " )") : 0, code ? code : "", meaning ? ": " : "",
                meaning ? meaning : "");
}

// A grid from the command line was chosen for the size that was asked for, and covers no more.
static bool is_fair(const struct kernel_comparison *comparison, struct problem problem) {
    const struct problem asked = comparison->buffers.checked.problem;
    return !comparison->program->grid.x ||
           (problem.rows <= asked.rows && problem.columns <= asked.columns &&
            problem.depth <= asked.depth);
}

static bool try_test_sizes(struct kernel_comparison *comparison, struct trial *trial, bool *right) {
    struct run *run = comparison->run;
    struct value *passed = value_set(trial->result.details, "sizes_passed", value_list());
    *right = true;
    for (const struct problem *size = comparison->exercise->test_sizes; *right && size->rows;
         size++) {
        if (!is_fair(comparison, *size)) {
            continue;
        }
        const size_t mark = gpu_mark(run->gpu);
        struct kernel_attempt attempt = {run, trial, &comparison->kernel, .right = false};
        TRY(buffers_make(run->gpu, comparison->exercise->operation, *size, &attempt.buffers) &&
            run_users_attempt(&attempt, NULL));
        *right = attempt.right;
        if (attempt.right) {
            value_append(passed, value_text(exercise_size_text(comparison->exercise, *size).text));
        } else {
            describe_launch(&attempt);
        }
        TRY(gpu_release_to(run->gpu, mark));
    }
    return true;
}

static void note_sizes_passed(struct result *result) {
    const struct value *passed = value_get(result->details, "sizes_passed");
    if (passed->count > 0) {
        char *text = must_copy_text("Before that, it was right with");
        VALUE_EACH(size, passed) {
            text_append(&text, " %s%s", size->text, size->next ? ";" : ".");
        }
        result_note(result, "%s", text);
        free(text);
    }
}

static void note_speed(const struct kernel_comparison *comparison, struct result *result,
                       struct roof roof) {
    const struct device *device = &comparison->run->gpu->device;
    if (!isnan(roof.seconds)) {
        result_note(result, "The roof is %s, the peak rate of this GPU's %s.",
                    roof.set_by_memory
                        ? quantity(device->peak_bytes_per_second, UNIT_BYTES_PER_SECOND).text
                        : quantity(device_fp32_peak(device), UNIT_FLOPS_PER_SECOND).text,
                    roof.set_by_memory ? "memory" : "fp32 units");
    }
}

static bool run_users(struct kernel_comparison *comparison, struct trial *trial) {
    struct result *result = &trial->result;
    struct kernel_attempt attempt = {comparison->run, trial, &comparison->kernel,
                                     .buffers = comparison->buffers};
    struct summary seconds;
    bool right = false;
    const struct hand_in *hand_in = &comparison->program->hand_in;
    if (comparison->program->left_out) {
        result_note(result, "The file's host code, such as main(), was left out.");
    }
    struct value *included = value_set(result->details, DETAIL_INCLUDED, value_list());
    for (size_t i = 1; i < hand_in->count; i++) {
        value_append(included, value_text(hand_in->files[i].in_folder));
    }
    if (comparison->program->log[0]) {
        result_note(result, "The compiler warns:\n%.*s", WARNING_BYTES_LIMIT,
                    comparison->program->log);
    }
    if (comparison->program->stores_unset_value) {
        result_finding(result, FINDING_KERNEL_WRONG,
                       "the kernel stores a value that comes from a variable that was never set, "
                       "so it can only be right by luck. Does the sum start at 0?");
        return true;
    }
    run_publish(comparison->run, trial);
    TRY(try_test_sizes(comparison, trial, &right));
    if (right) {
        TRY(run_users_attempt(&attempt, &seconds));
        describe_launch(&attempt);
    }
    if (!right || !attempt.right) {
        note_sizes_passed(result);
        return true;
    }
    note_speed(comparison, result, record_speed(comparison, trial, seconds));
    return true;
}

static bool compile(struct run *run, struct program *program) {
    run_phase(run, "compiling");
    if (program->cubin || program_compile(program, exercise_of(run->job),
                                          run->gpu->device.compute_capability, &run->gpu->error)) {
        return true;
    }
    char *rest = run->first_gpu ? program->log : NULL;
    for (int shown = 0; rest && shown < LOG_LINES_LIMIT;) {
        const char *line = strsep(&rest, "\n");
        if (*line) {
            run_log(run, "%.300s", line);
            shown++;
        }
    }
    return false;
}

bool exercise_run(struct run *run, struct trial *const *trials, size_t count) {
    struct kernel_comparison comparison = {run, exercise_of(run->job), run->job->settings,
                                           .tuned_seconds = NAN};
    TRY(compile(run, comparison.program));
    TRY(kernel_load(run, comparison.program, &comparison.kernel));
    TRY(buffers_make(run->gpu, comparison.exercise->operation,
                     exercise_problem(comparison.exercise, trials[0]->size), &comparison.buffers));

    // Ours come first: they show that the GPU works, and a crash of the user's cannot lose them.
    static const int ORDER[] = {EXERCISE_TUNED, EXERCISE_NAIVE, EXERCISE_KERNEL};
    size_t finished = 0;
    for (size_t turn = 0; turn < COUNT_OF(ORDER); turn++) {
        for (size_t i = 0; i < count; i++) {
            if (trials[i]->variant == ORDER[turn]) {
                TRY(ORDER[turn] == EXERCISE_KERNEL ? run_users(&comparison, trials[i])
                                                   : run_ours(&comparison, trials[i]));
                run_finish(run, trials[i]);
                run_progress(run, (double)++finished / (double)count);
            }
        }
    }
    return true;
}
