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
    double *first_x, *first_unrefined;
    struct stopwatch load, download;
    uint64_t free_bytes; // once the first solve has loaded its kernels
};

static bool make_system(struct solve_attempt *attempt, const struct lu_plan *plan) {
    struct gpu *gpu = attempt->run->gpu;
    const struct gaussian_settings *settings = attempt->settings;
    struct system *system = &attempt->system;
    TRY(settings->path ? system_from_file(gpu, &settings->file, &settings->facts.scaling,
                                          plan->precision, system)
                       : system_generate(gpu, settings->matrix, plan->precision, plan->n,
                                         attempt->run->job->seed, system));
    return gpu_allocate_host(gpu, &attempt->x, rhs_count(attempt) * plan->n * sizeof(double)) &&
           gpu_allocate_host(gpu, &attempt->unrefined, plan->n * sizeof(double));
}

static void name_variant(const struct solve_attempt *attempt) {
    const enum lu_method method = attempt->solver.lu.plan.method;
    if (method == LU_CLUSTER || method == LU_BLOCKED) {
        const int plain = method == LU_CLUSTER ? GAUSSIAN_CLUSTER : GAUSSIAN_BLOCKED;
        const int ran = attempt->solver.mixed ? GAUSSIAN_MIXED : plain;
        result_set_variant(attempt->result, attempt->run->job->workload->variants[ran].name);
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
    if (*settings->file.note) {
        result_note(attempt->result, "%s", settings->file.note);
    }
    if (attempt->trial->variant == GAUSSIAN_FAN) {
        value_set(params, "fan1_block", value_integer((int64_t)settings->fan1_block));
    }
    if (settings->path && settings->file.rhs_origin == RHS_ROW_SUMS) {
        result_remark(attempt->result, "the file has no right-hand side, so b = A times ones");
        result_note(attempt->result,
                    "With b = A times ones the solution is all ones. --rhs FILE gives another b.");
    }
}

static uint64_t bits_in(enum precision precision, double value) {
    const union {
        float narrow;
        uint32_t bits;
    } fp32 = {(float)value};
    const union {
        double wide;
        uint64_t bits;
    } fp64 = {value};
    return precision == PRECISION_FP64 ? fp64.bits : fp32.bits;
}

static void compare_answers(struct solve_attempt *attempt, const double *first,
                            const double *latest) {
    const enum precision precision = precision_of(attempt);
    const int digits = 2 * (int)precision_bytes(precision);
    if (attempt->mismatches > 0) {
        return;
    }
    for (int i = 0; i < attempt->system.n; i++) {
        const uint64_t expected = bits_in(precision, first[i]);
        const uint64_t actual = bits_in(precision, latest[i]);
        if (expected != actual) {
            struct value *fault = value_record();
            value_set(fault, "index", value_integer(i));
            value_set(fault, "expected", value_format("0x%0*" PRIx64, digits, expected));
            value_set(fault, "actual", value_format("0x%0*" PRIx64, digits, actual));
            result_fault(attempt->result, fault);
            attempt->mismatches++;
        }
    }
    if (attempt->mismatches > 0) {
        result_judge(attempt->result, STATUS_FAIL,
                     "solving the same system again changed %" PRIu64 " of its %d unknowns",
                     attempt->mismatches, attempt->system.n);
        run_publish(attempt->run, attempt->trial);
    }
}

// Every method is deterministic, so each answer must have the first one's bits, before refinement
// too. That ties every timed solve to the one that is checked, and catches faults too small for any
// residual.
static bool fetch_answer(struct repeated_solves *repeats) {
    struct solve_attempt *attempt = repeats->attempt;
    struct gpu *gpu = attempt->run->gpu;
    TRY(stopwatch_start(gpu, &repeats->download) &&
        solver_take_answer(&attempt->solver, attempt->x, attempt->unrefined) &&
        stopwatch_stop(gpu, &repeats->download));
    if (repeats->solves == 1) {
        memcpy(repeats->first_x, attempt->x, attempt->system.n * sizeof(double));
        memcpy(repeats->first_unrefined, attempt->unrefined, attempt->system.n * sizeof(double));
    }
    compare_answers(attempt, repeats->first_unrefined, attempt->unrefined);
    compare_answers(attempt, repeats->first_x, attempt->x);
    return true;
}

static bool reload(struct gpu *gpu, void *context) {
    struct repeated_solves *repeats = context;
    const struct solve_attempt *attempt = repeats->attempt;
    uint64_t total_bytes = 0;
    TRY(repeats->solves == 0 || fetch_answer(repeats));
    TRY(repeats->solves != 1 || gpu_memory(gpu, &repeats->free_bytes, &total_bytes));
    return stopwatch_start(gpu, &repeats->load) &&
           system_load(gpu, &attempt->system, &attempt->solver.matrix) &&
           stopwatch_stop(gpu, &repeats->load);
}

static bool queue_solve(struct gpu *gpu, void *context) {
    (void)gpu;
    struct repeated_solves *repeats = context;
    repeats->solves++;
    return solver_run(&repeats->attempt->solver);
}

static bool solve_with_fault(struct repeated_solves *repeats) {
    struct solve_attempt *attempt = repeats->attempt;
    const uint64_t index = injection_place(&attempt->run->job->inject, attempt->system.n);
    return reload(attempt->run->gpu, repeats) &&
           solver_run_with_fault(&attempt->solver, (int)index);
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
    TRY(gpu_allocate_host(gpu, &repeats.first_x, n * sizeof(double)) &&
        gpu_allocate_host(gpu, &repeats.first_unrefined, n * sizeof(double)) &&
        stopwatch_make(gpu, &repeats.load) && stopwatch_make(gpu, &repeats.download));
    TRY(gpu_time(gpu, &work, &costs->solve));
    costs->free_bytes_during = repeats.free_bytes;
    TRY(!attempt->run->job->inject.wanted || solve_with_fault(&repeats));
    TRY(fetch_answer(&repeats));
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

static bool solve_and_judge(struct solve_attempt *attempt, struct solve_costs *costs) {
    struct run *run = attempt->run;
    run_phase(run, "solving %d equations", attempt->system.n);
    TRY(solve_repeatedly(attempt, costs));
    TRY(!attempt->settings->verbose || show_factors(attempt));
    run_phase(run, "checking the solution");
    run_progress(run, 0.5);
    return accuracy_judge(attempt);
}

// The time that mixed took stays in the figure.
static bool fall_back(struct solve_attempt *attempt, const struct lu_plan *plan,
                      struct solve_costs *costs) {
    const struct solve_costs mixed = *costs;
    result_note(attempt->result,
                "Refinement could not make up for the factors from the tensor cores, as happens "
                "when a matrix is ill-conditioned. So mixed fell back to a plain solve in %s.",
                precision_name(plan->precision));
    attempt->falls_back = false;
    TRY(solver_make(attempt->run->gpu, plan, false, &attempt->solver) &&
        solve_and_judge(attempt, costs));
    costs->solve.median += mixed.solve.median;
    costs->load += mixed.load;
    costs->free_bytes_during = min_u64(costs->free_bytes_during, mixed.free_bytes_during);
    return true;
}

static bool run_trial(struct run *run, struct trial *trial) {
    struct gpu *gpu = run->gpu;
    const struct gaussian_settings *settings = run->job->settings;
    struct solve_attempt attempt = {
        .run = run, .settings = settings, .trial = trial, .result = &trial->result};
    struct solve_costs costs;
    struct lu_plan plan;
    bool mixed = false;
    uint64_t total_bytes = 0;
    TRY(gpu_memory(gpu, &costs.free_bytes_before, &total_bytes) &&
        gaussian_plan(run, trial, &plan, &mixed) && make_system(&attempt, &plan));
    value_set(attempt.result->params, PARAM_SIZE, value_integer(plan.n));
    const size_t mark = gpu_mark(gpu);
    TRY(solver_make(gpu, &plan, mixed, &attempt.solver));
    name_variant(&attempt);
    describe_input(&attempt);
    TRY(solve_and_judge(&attempt, &costs));
    if (mixed) {
        value_set(attempt.result->details, "fell_back", value_bool(attempt.falls_back));
    }
    if (attempt.falls_back) {
        TRY(gpu_release_to(gpu, mark) && fall_back(&attempt, &plan, &costs));
    }
    if (attempt.result->status != STATUS_PASS) {
        return true;
    }
    report_speed(&attempt, &costs);
    show_solution(&attempt);
    if (settings->answer && run->first_gpu) {
        memcpy(settings->answer->x, attempt.x, rhs_count(&attempt) * plan.n * sizeof(double));
        settings->answer->n = plan.n;
    }
    return true;
}

bool gaussian_run(struct run *run, struct trial *const *trials, size_t count) {
    (void)count; // one at a time
    return run_trial(run, trials[0]);
}
