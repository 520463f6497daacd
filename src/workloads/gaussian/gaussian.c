// gaussian: solve A x = b, from a file or generated, and check the answer on the host.
#include "workloads/gaussian/gaussian.h"

#include "core/elements.h"
#include "gpubench/scale.h"

#include <string.h>
#include <sys/mman.h>

#define GAUSSIAN_DEFAULT_SIZE BY_BUILD("1024", "96")
#define SLOWEST_HOST_ENTRIES_PER_SECOND BY_BUILD(2e8, 1e5)
#define SLOWEST_LU_FLOPS_PER_SECOND BY_BUILD(2e10, 2e5)
#define SLOWEST_FAN_FLOPS_PER_SECOND BY_BUILD(2e8, 2e5)

enum { BLOCK_THREADS_LIMIT = 1024 };

static const char *const matrix_names[] = {
    [SYSTEM_RODINIA] = "rodinia", [SYSTEM_RANDOM] = "random", NULL};

static const char *const label_names[] = {[LABELS_AUTO] = "auto",       [LABELS_ROWS] = "rows",
                                          [LABELS_COLUMNS] = "columns", [LABELS_BOTH] = "both",
                                          [LABELS_NONE] = "none",       NULL};

static const struct option_spec options[] = {
    {.name = "file",
     .letter = 'f',
     .kind = OPTION_TEXT,
     .offset = offsetof(struct gaussian_settings, path),
     .argument = "FILE",
     .help =
         "read the system from a table, .npy, Matrix Market or Rodinia file; - is standard input"},
    {.name = "rhs",
     .kind = OPTION_TEXT,
     .offset = offsetof(struct gaussian_settings, rhs_path),
     .argument = "FILE",
     .help = "read b from this file; each of its columns is solved for"},
    {.name = "labels",
     .kind = OPTION_CHOICE,
     .offset = offsetof(struct gaussian_settings, labels),
     .argument = "WHERE",
     .preset = "auto",
     .choices = label_names,
     .help = "say that a table labels its rows (in the first column), its columns (in the first "
             "row), both or none"},
    {.name = "matrix",
     .kind = OPTION_CHOICE,
     .offset = offsetof(struct gaussian_settings, matrix),
     .argument = "KIND",
     .preset = "rodinia",
     .choices = matrix_names,
     .help = "the system that --size generates; only random makes rows swap"},
    {.name = "solution",
     .kind = OPTION_TEXT,
     .offset = offsetof(struct gaussian_settings, solution_path),
     .argument = "FILE",
     .writes_file = true,
     .help = "write x with every digit, as text or as .csv, .npy or .mtx; - is standard output"},
    {.name = "fit",
     .kind = OPTION_SECONDS,
     .offset = offsetof(struct gaussian_settings, fit_seconds),
     .argument = "T",
     .help = "lower --size until the system fits in free memory and a solve takes at most about T"},
    {.name = "verbose",
     .kind = OPTION_FLAG,
     .offset = offsetof(struct gaussian_settings, verbose),
     .help = "show the multipliers, the reduced matrix and b of up to 16 equations"},
    {.name = "fan1-block",
     .kind = OPTION_COUNT,
     .offset = offsetof(struct gaussian_settings, fan1_block),
     .argument = "N",
     .preset = "512",
     .min = 1,
     .max = BLOCK_THREADS_LIMIT,
     .help = "threads in a block of fan's kernel that makes the multipliers"},
    {.name = "fan2-block",
     .kind = OPTION_SHAPES,
     .argument = "LIST",
     .preset = "32x8",
     .min = 1,
     .max = BLOCK_THREADS_LIMIT,
     .two_sides = true,
     .square_by_default = true,
     .help = "block of fan's kernel that updates the rest, as COLUMNSxROWS; 4 means 4x4"},
    {0},
};

static const struct variant variants[] = {
    [GAUSSIAN_AUTO] = {"auto", "the fastest of mixed, cluster and blocked that fits",
                       .ignores_shape = true, .stands_for_another = true},
    [GAUSSIAN_MIXED] = {"mixed",
                        "factor on the tensor cores, and refine to the precision asked for",
                        .on_request = true, .ignores_shape = true},
    [GAUSSIAN_CLUSTER] = {"cluster", "blocked, with each panel in one thread-block cluster (sm_90)",
                          .on_request = true, .ignores_shape = true},
    [GAUSSIAN_BLOCKED] = {"blocked", "blocked LU with partial pivoting, for any GPU",
                          .on_request = true, .ignores_shape = true},
    [GAUSSIAN_FAN] = {"fan", "the textbook method: two kernels a column and no pivoting",
                      .on_request = true},
    [GAUSSIAN_CUSOLVER] = {"cusolver", "NVIDIA's getrf and getrs, as the peer", .on_request = true,
                           .ignores_shape = true},
    {0},
};

static const struct metric metrics[] = {
    {"read_seconds", "read", UNIT_SECONDS, BETTER_LOWER, METRIC_PHASE,
     "reading the files and choosing how to scale the system"},
    {"load_seconds", "load", UNIT_SECONDS, BETTER_LOWER, METRIC_PHASE,
     "copying a file's system to the device, or generating the system there"},
    {"solve_seconds", "solve", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN | METRIC_PHASE,
     "the median time to factor and solve, with the data on the device; for mixed it includes the "
     "refinement"},
    {"download_seconds", "download", UNIT_SECONDS, BETTER_LOWER, METRIC_PHASE, "copying x back"},
    {"refine_seconds", "refine", UNIT_SECONDS, BETTER_LOWER, METRIC_PHASE,
     "refining a file's x, solving for further columns of b, and bounding the error"},
    {"total_seconds", "total", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN,
     "reading, loading, solving, downloading and refining"},
    {"flops_per_second", "effective rate", UNIT_FLOPS_PER_SECOND, BETTER_HIGHER,
     METRIC_COLUMN | METRIC_HEADLINE,
     "an effective rate: the 2n^3/3 + 2n^2 operations of a plain solve over the time to solve"},
    {"residual", "residual", UNIT_NUMBER, BETTER_LOWER, METRIC_COLUMN,
     "the backward error, |Ax - b| / (|A| |x| + |b|), in the infinity norm"},
    {"residual_limit", "residual limit", UNIT_NUMBER, BETTER_NEITHER, 0,
     "what the residual was held to"},
    {"unrefined_residual", "unrefined residual", UNIT_NUMBER, BETTER_LOWER, 0,
     "for mixed, the residual before refinement, which judges the factors"},
    {"unrefined_residual_limit", "unrefined limit", UNIT_NUMBER, BETTER_NEITHER, 0,
     "what the unrefined residual was held to"},
    {"backward_error", "backward error", UNIT_NUMBER, BETTER_LOWER, 0,
     "for a file, the componentwise backward error: the largest |Ax - b| / (|A| |x| + |b|) of any "
     "row"},
    {"forward_error_bound", "error bound", UNIT_NUMBER, BETTER_LOWER, METRIC_COLUMN,
     "for a file, a bound on |x - x*| / |x|, where x* is the exact solution"},
    {"refinement_steps", "steps", UNIT_COUNT, BETTER_NEITHER, 0,
     "for mixed and for a file, the steps of refinement"},
    {"forward_error", "error", UNIT_NUMBER, BETTER_LOWER, METRIC_COLUMN,
     "|x - x*| / |x*|, where the solution x* is known"},
    {"forward_error_limit", "error limit", UNIT_NUMBER, BETTER_NEITHER, 0,
     "what the forward error was held to"},
    {"rcond", "rcond", UNIT_NUMBER, BETTER_NEITHER, METRIC_COLUMN,
     "an estimate of 1 over the condition number, in the infinity norm"},
    {"equilibrated_rcond", "scaled rcond", UNIT_NUMBER, BETTER_NEITHER, 0,
     "for a file, rcond after its rows and columns were scaled"},
    {"mismatches", "differing", UNIT_COUNT, BETTER_LOWER, 0,
     "unknowns that differed in any bit between two solves of the system"},
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_LOWER, METRIC_SPREAD,
     "the interquartile range of the time to solve over its median"},
    {"working_set_bytes", "working set", UNIT_BYTES, BETTER_NEITHER, METRIC_WORKING_SET,
     "the padded matrix and b on the device"},
    {"device_bytes", "device memory", UNIT_BYTES, BETTER_LOWER, 0,
     "how far the card's free memory fell for this solve"},
    {"flops_per_byte", "intensity", UNIT_NUMBER, BETTER_NEITHER, METRIC_INTENSITY,
     "operations for each byte, were the matrix read and written once"},
    {0},
};

static const struct example examples[] = {
    {"gaussian -f data/small.txt --verbose", "solve a small system and show the working"},
    {"gaussian -f data/springs.mtx --rhs data/springs-load.mtx --solution x.txt",
     "solve a Matrix Market system and save x"},
    {"gaussian --matrix random -s 1K..8K --variant auto,cusolver", "race against cuSOLVER"},
    {"gaussian -s 2048 --variant fan --fan2-block 4,16,32x8", "see what the block's shape costs"},
    {0},
};

static bool prepare_file(struct job *job, struct error *error) {
    struct gaussian_settings *settings = job->settings;
    const char *rival = job->size_count > 0                  ? "--size"
                        : settings->matrix != SYSTEM_RODINIA ? "--matrix"
                        : settings->fit_seconds > 0          ? "--fit"
                                                             : NULL;
    if (rival) {
        return FAIL(error, ERROR_INPUT, "--file gives the system, so %s cannot go with it", rival);
    }
    TRY(input_read(settings, error));
    job->sizes[job->size_count++] = (struct extent){.x = settings->file.n};
    job->default_precisions = PRECISION_BIT(PRECISION_FP64);
    return true;
}

// It stays mapped to the end, since a write that blocked may still be reading it.
static bool share_answer(struct gaussian_settings *settings, struct error *error) {
    const struct linear_system *file = &settings->file;
    const uint64_t count = settings->path ? file->n * file->rhs_count : SYSTEM_ORDER_LIMIT;
    void *memory = mmap(NULL, sizeof *settings->answer + count * sizeof(double),
                        PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return FAIL(error, ERROR_NO_ROOM, "out of host memory for the solution");
    }
    settings->answer = memory;
    return true;
}

static bool deliver(const struct job *job, struct error *error) {
    const struct gaussian_settings *settings = job->settings;
    if (!settings->answer) {
        return true;
    }
    if (settings->answer->n == 0) {
        return FAIL(error, ERROR_CANNOT_RUN, "the first GPU gave no solution to write");
    }
    const struct solution solution = {settings->answer->x, settings->answer->n,
                                      settings->path ? settings->file.rhs_count : 1};
    return solution_write(settings->solution_path, &solution, error);
}

static bool prepare(struct job *job, struct error *error) {
    struct gaussian_settings *settings = job->settings;
    if (!settings->path && (settings->rhs_path || settings->labels != LABELS_AUTO)) {
        return FAIL(error, ERROR_INPUT, "%s needs a matrix: give --file too",
                    settings->rhs_path ? "--rhs" : "--labels");
    }
    job->takes_stdout = settings->solution_path && strcmp(settings->solution_path, "-") == 0;
    TRY(!settings->path || prepare_file(job, error));
    return !settings->solution_path ||
           (solution_try(settings->solution_path, error) && share_answer(settings, error));
}

static bool validate(const struct job *job, const struct trial *trial, struct error *error) {
    const struct gaussian_settings *settings = job->settings;
    if (settings->solution_path && job->trial_count > 1) {
        return FAIL(error, ERROR_INPUT,
                    "--solution holds one answer: ask for one size, variant and precision");
    }
    if (settings->fit_seconds > 0 && job->inject.placed && !job->inject.last) {
        return FAIL(error, ERROR_INPUT,
                    "--fit chooses the size, so --inject-fault cannot name an unknown");
    }
    TRY(trial->precision != PRECISION_FP32 || input_fits_fp32(settings, error));
    return injection_fits(&job->inject, trial->size.x, "unknowns", error);
}

static void release(struct job *job) {
    struct gaussian_settings *settings = job->settings;
    system_free(&settings->file);
    equilibration_free(&settings->facts.scaling);
}

static bool supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error) {
    (void)job;
    TRY(trial->variant != GAUSSIAN_MIXED || solver_mixed_available(device, error));
    return lu_method_available(device, gaussian_method(device, trial->variant), error);
}

// Five solves at most where one is slow, on a card with little fp64.
static double seconds_needed(const struct job *job, const struct trial *trial) {
    const struct gaussian_settings *settings = job->settings;
    const double n = (double)trial->size.x;
    const double slowest_rate =
        trial->variant == GAUSSIAN_FAN ? SLOWEST_FAN_FLOPS_PER_SECOND : SLOWEST_LU_FLOPS_PER_SECOND;
    if (settings->fit_seconds > 0) {
        return 120 + 8 * settings->fit_seconds;
    }
    // Refinement takes up to some hundred passes over the matrix for each right-hand side.
    const double passes = settings->path ? 100 * (double)(settings->file.rhs_count + 1) : 0;
    return 30 + 5 * n * n * n / slowest_rate +
           passes * (0.001 + n * n / SLOWEST_HOST_ENTRIES_PER_SECOND);
}

const struct workload gaussian_workload = {
    .name = "gaussian",
    .summary = "solve Ax = b",
    .group = GROUP_LABS,
    .description =
        "Solves a dense linear system of up to 131072 equations by Gaussian elimination. The "
        "system is generated, and solved in fp32 by default, or it comes from a file, and is "
        "solved in fp64. "
        "The host checks every answer. A file's system is also scaled, its answer is refined, and "
        "the report gives a bound on the error. A system that is singular, or whose answer "
        "refinement cannot confirm, is refused with exit status 2. "
        "A fault in your file is never held against the GPU.",
    .examples = examples,
    .options = options,
    .settings_size = sizeof(struct gaussian_settings),
    .variants = variants,
    .metrics = metrics,
    .shows = SHOWS(ARITHMETIC),
    .size_kind = SIZE_SIDE,
    .default_size = GAUSSIAN_DEFAULT_SIZE,
    .max_size = SYSTEM_ORDER_LIMIT,
    .precisions = PRECISION_BIT(PRECISION_FP64) | PRECISION_BIT(PRECISION_FP32),
    .default_precisions = PRECISION_BIT(PRECISION_FP32),
    .inject_help = "the index of an unknown",
    .prepare = prepare,
    .validate = validate,
    .deliver = deliver,
    .release = release,
    .seconds_needed = seconds_needed,
    .supports = supports,
    .run = gaussian_run,
};
