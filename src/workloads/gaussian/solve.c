// One trial: solve the system several times over, time it, and have the accuracy of the answer
// judged.
#include "check/findings.h"
#include "core/elements.h"
#include "gpu/timing.h"
#include "gpubench/scale.h"
#include "workloads/gaussian/accuracy.h"

#include <inttypes.h>
#include <string.h>

#define GAUSSIAN_TIMED_REPEATS BY_BUILD(15, 1)

// Someone with a file waits for the answer, so its solves are repeated only briefly.
static const double FILE_REPEAT_SECONDS = 0.03;

struct repeated_solves {
    struct solve_attempt *attempt;
    size_t solves;
    char *first, *latest; // answers as the device holds them
    struct stopwatch load, download;
    uint64_t free_bytes; // once the first solve has loaded its kernels
};

static bool still_wanted(void *run) {
    return run_continues(run);
}

enum lu_method gaussian_method(const struct device *device, enum gaussian_variant variant) {
    static const enum lu_method methods[] = {[GAUSSIAN_CLUSTER] = LU_CLUSTER,
                                             [GAUSSIAN_BLOCKED] = LU_BLOCKED,
                                             [GAUSSIAN_FAN] = LU_FAN,
                                             [GAUSSIAN_CUSOLVER] = LU_CUSOLVER};
    return variant == GAUSSIAN_AUTO ? lu_best_method(device) : methods[variant];
}

static bool set_up(struct solve_attempt *attempt, const struct trial *trial) {
    struct run *run = attempt->run;
    struct gpu *gpu = run->gpu;
    const struct gaussian_settings *settings = attempt->settings;
    struct lu_plan plan = {
        .method = gaussian_method(&gpu->device, trial->variant),
        .precision = trial->precision,
        .n = (int)trial->size.x,
        .fan1_threads = (unsigned)settings->fan1_block,
        .fan2_columns = (unsigned)trial->shape.x,
        .fan2_rows = (unsigned)trial->shape.y,
        .continues = still_wanted,
        .context = run,
    };
    if (settings->fit_seconds > 0) {
        TRY(fit_plan(run, settings->fit_seconds, &plan));
        value_set(attempt->result->params, PARAM_SIZE, value_integer(plan.n));
    }
    TRY(lu_make(gpu, &plan, &attempt->solver));
    if (attempt->solver.plan.method == LU_CLUSTER || attempt->solver.plan.method == LU_BLOCKED) {
        const int ran =
            attempt->solver.plan.method == LU_CLUSTER ? GAUSSIAN_CLUSTER : GAUSSIAN_BLOCKED;
        result_set_variant(attempt->result, run->job->workload->variants[ran].name);
    }
    TRY(settings->path
            ? system_from_file(gpu, &settings->file, &settings->facts.scaling, &attempt->system)
            : system_generate(gpu, settings->matrix, plan.n, run->job->seed, &attempt->system));
    return gpu_allocate_host(gpu, &attempt->x, rhs_count(attempt) * plan.n * sizeof(double));
}

static void report_remarks(const struct remarks *remarks, struct result *result) {
    for (size_t i = 0; i < remarks->count; i++) {
        if (remarks->items[i].warning) {
            result_finding(result, FINDING_INPUT_AMBIGUOUS, "%s", remarks->items[i].text);
        } else {
            result_note(result, "%s", remarks->items[i].text);
        }
    }
}

static void describe_input(const struct solve_attempt *attempt) {
    const struct gaussian_settings *settings = attempt->settings;
    struct value *params = attempt->result->params;
    const char *generated = settings->matrix == SYSTEM_RANDOM ? "random" : "rodinia";
    value_set(params, "matrix", value_text(settings->path ? "file" : generated));
    if (settings->path) {
        value_set(params, "file", value_text(settings->path));
    }
    if (settings->rhs_path) {
        value_set(params, "rhs", value_text(settings->rhs_path));
    }
    if (rhs_count(attempt) > 1) {
        value_set(params, "rhs_count", value_integer((int64_t)rhs_count(attempt)));
    }
    report_remarks(&settings->file.remarks, attempt->result);
    if (attempt->solver.plan.method == LU_FAN) {
        value_set(params, "fan1_block", value_integer((int64_t)settings->fan1_block));
    }
    if (settings->path && settings->file.rhs_origin == RHS_ROW_SUMS) {
        result_note(attempt->result, "The file has no right-hand side, so b = A times ones and "
                                     "the solution is all ones. --rhs FILE gives another b.");
    }
}

static void record_mismatch(struct solve_attempt *attempt, int index, uint64_t first,
                            uint64_t latest) {
    const int digits = 2 * (int)precision_bytes(attempt->solver.matrix.precision);
    struct value *fault = value_record();
    value_set(fault, "index", value_integer(index));
    value_set(fault, "expected", value_format("0x%0*" PRIx64, digits, first));
    value_set(fault, "actual", value_format("0x%0*" PRIx64, digits, latest));
    result_fault(attempt->result, fault);
    attempt->mismatches++;
}

// Every method is deterministic, so each answer must have the first one's bits. That ties every
// timed solve to the one that is checked, and catches faults too small for any residual.
static bool fetch_answer(struct repeated_solves *repeats) {
    struct solve_attempt *attempt = repeats->attempt;
    struct gpu *gpu = attempt->run->gpu;
    const int n = attempt->system.n;
    const size_t size = precision_bytes(attempt->solver.matrix.precision);
    TRY(stopwatch_start(gpu, &repeats->download) &&
        gpu_copy(gpu, repeats->latest, attempt->solver.x, n * size) &&
        stopwatch_stop(gpu, &repeats->download));
    if (repeats->solves == 1) {
        memcpy(repeats->first, repeats->latest, n * size);
    }
    if (attempt->mismatches > 0) {
        return true;
    }
    for (int i = 0; i < n; i++) {
        uint64_t first = 0;
        uint64_t latest = 0;
        memcpy(&first, repeats->first + i * size, size);
        memcpy(&latest, repeats->latest + i * size, size);
        if (first != latest) {
            record_mismatch(attempt, i, first, latest);
        }
    }
    if (attempt->mismatches > 0) {
        result_judge(attempt->result, STATUS_FAIL,
                     "solving the same system again changed %" PRIu64 " of its %d unknowns",
                     attempt->mismatches, n);
        run_publish(attempt->run, attempt->trial);
    }
    return true;
}

static bool reload(struct gpu *gpu, void *context) {
    struct repeated_solves *repeats = context;
    const struct solve_attempt *attempt = repeats->attempt;
    const struct lu_solver *solver = &attempt->solver;
    const uint64_t x_bytes = solver->matrix.n * precision_bytes(solver->matrix.precision);
    uint64_t total_bytes = 0;
    TRY(repeats->solves == 0 || fetch_answer(repeats));
    TRY(repeats->solves != 1 || gpu_memory(gpu, &repeats->free_bytes, &total_bytes));
    return gpu_fill(gpu, solver->x, POISON_BYTE, x_bytes) && stopwatch_start(gpu, &repeats->load) &&
           system_load(gpu, &attempt->system, &solver->matrix) &&
           stopwatch_stop(gpu, &repeats->load);
}

static bool queue_solve(struct gpu *gpu, void *context) {
    (void)gpu;
    struct repeated_solves *repeats = context;
    repeats->solves++;
    return lu_solve(&repeats->attempt->solver);
}

// Flips the sign of one unknown.
static bool inject_fault(const struct solve_attempt *attempt) {
    const size_t size = precision_bytes(attempt->solver.matrix.precision);
    const uint64_t index = injection_place(&attempt->run->job->inject, attempt->system.n);
    char *top_word = (char *)attempt->solver.x + (index + 1) * size - sizeof(uint32_t);
    return gpu_flip_bits(attempt->run->gpu, top_word, UINT32_C(1) << 31);
}

struct solve_costs {
    struct summary solve;
    double load, download;
    uint64_t free_bytes_before, free_bytes_during;
};

static bool solve_repeatedly(struct solve_attempt *attempt, struct solve_costs *costs) {
    struct gpu *gpu = attempt->run->gpu;
    const int n = attempt->system.n;
    struct repeated_solves repeats = {.attempt = attempt};
    const struct timed_work work = {.before = reload,
                                    .queue = queue_solve,
                                    .context = &repeats,
                                    .repeats = GAUSSIAN_TIMED_REPEATS,
                                    .max_seconds = attempt->system.file ? FILE_REPEAT_SECONDS : 0};
    TRY(gpu_allocate_host(gpu, &repeats.first, n * sizeof(double)) &&
        gpu_allocate_host(gpu, &repeats.latest, n * sizeof(double)) &&
        stopwatch_make(gpu, &repeats.load) && stopwatch_make(gpu, &repeats.download));
    TRY(gpu_time(gpu, &work, &costs->solve));
    costs->free_bytes_during = repeats.free_bytes;
    TRY(!attempt->run->job->inject.wanted || inject_fault(attempt));
    TRY(fetch_answer(&repeats));
    for (int i = 0; i < n; i++) {
        attempt->x[i] = lu_get(attempt->solver.matrix.precision, repeats.latest, i);
    }
    return stopwatch_read(gpu, &repeats.load, &costs->load) &&
           stopwatch_read(gpu, &repeats.download, &costs->download);
}

static void report_speed(const struct solve_attempt *attempt, const struct solve_costs *costs) {
    struct result *result = attempt->result;
    const double n = attempt->system.n;
    const double flops = 2 * n * n * n / 3 + 2 * n * n;
    const double bytes = (double)lu_matrix_bytes(&attempt->solver.matrix);
    result_metric(result, "load_seconds", costs->load);
    result_metric(result, "solve_seconds", costs->solve.median);
    result_metric(result, "download_seconds", costs->download);
    double total = costs->load + costs->solve.median + costs->download;
    if (attempt->system.file) {
        result_metric(result, "read_seconds", attempt->settings->facts.read_seconds);
        result_metric(result, "refine_seconds", attempt->refine_seconds);
        total += attempt->settings->facts.read_seconds + attempt->refine_seconds;
    }
    result_metric(result, "total_seconds", total);
    result_metric(result, "flops_per_second", flops / costs->solve.median);
    result_metric(result, "spread_ratio", costs->solve.spread);
    result_metric(result, "working_set_bytes", bytes);
    result_metric(result, "device_bytes",
                  fmax(bytes, (double)costs->free_bytes_before - (double)costs->free_bytes_during));
    result_metric(result, "flops_per_byte", flops / (2 * bytes));
}

static bool run_trial(struct run *run, struct trial *trial) {
    const struct gaussian_settings *settings = run->job->settings;
    struct solve_attempt attempt = {
        .run = run, .settings = settings, .trial = trial, .result = &trial->result};
    struct solve_costs costs;
    uint64_t total_bytes = 0;
    TRY(gpu_memory(run->gpu, &costs.free_bytes_before, &total_bytes));
    TRY(set_up(&attempt, trial));
    describe_input(&attempt);
    run_phase(run, "solving %d equations", attempt.system.n);
    TRY(solve_repeatedly(&attempt, &costs));
    TRY(!settings->verbose || show_factors(&attempt));
    run_phase(run, "checking the solution");
    run_progress(run, 0.5);
    if (!accuracy_judge(&attempt)) {
        if (run->gpu->error.kind == ERROR_INPUT) {
            remarks_append_warnings(&settings->file.remarks, &run->gpu->error);
        }
        return false;
    }
    if (attempt.result->status != STATUS_PASS) {
        return true;
    }
    report_speed(&attempt, &costs);
    show_solution(&attempt);
    const struct solution solution = {attempt.x, attempt.system.n, rhs_count(&attempt)};
    return !settings->solution_path || !run->first_gpu ||
           solution_write(settings->solution_path, &solution, &run->gpu->error);
}

bool gaussian_run(struct run *run, struct trial *const *trials, size_t count) {
    (void)count; // one at a time
    return run_trial(run, trials[0]);
}
