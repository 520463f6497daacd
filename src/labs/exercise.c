// What the descriptors of the exercises share, and the reading of the user's file.
#include "labs/exercise.h"

#include "core/allocate.h"
#include "core/elements.h"
#include "core/lists.h"
#include "core/random.h"
#include "gpubench/scale.h"
#include "labs/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOWEST_MATADD_ELEMENTS_PER_SECOND BY_BUILD(5e6, 2e4)
#define SLOWEST_MATMUL_FLOPS_PER_SECOND BY_BUILD(5e10, 1e6)

enum { SOURCE_BYTES_LIMIT = 1 << 20 };

const struct option_spec exercise_vector_options[] = {
    {.name = "block", .kind = OPTION_SHAPES, .min = 1, .max = 1024},
    {0},
};

const struct option_spec exercise_matrix_options[] = {
    {.name = "block", .kind = OPTION_SHAPES, .min = 1, .max = 1024, .two_sides = true},
    {0},
};

const struct variant exercise_variants[] = {
    [EXERCISE_NAIVE] = {"naive", "our kernel with one thread an element", .ignores_shape = true},
    [EXERCISE_TUNED] = {"tuned", "our fastest fp32 kernel", .ignores_shape = true},
    [EXERCISE_KERNEL] = {.name = "kernel", .help = "the kernel in your file"},
    {0},
};

// clang-format off
#define METRICS_WITH_RATE(name, unit, help) {                                                      \
    {"blocks", "blocks", UNIT_COUNT, BETTER_NEITHER, 0, "blocks in your grid"},                    \
    {"threads_per_block", "threads", UNIT_COUNT, BETTER_NEITHER, 0,                                \
     "threads in each of your blocks"},                                                            \
    {"kernel_seconds", "kernel", UNIT_SECONDS, BETTER_LOWER, METRIC_COLUMN,                        \
     "the median time of one launch"},                                                             \
    {name, "rate", unit, BETTER_HIGHER, METRIC_COLUMN | METRIC_HEADLINE, help},                    \
    {"peak_ratio", "of roof", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN,                            \
     "the rate over the most that the GPU's memory and fp32 units allow"},                         \
    {"tuned_ratio", "of tuned", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN,                          \
     "the rate over that of our tuned kernel"},                                                    \
    {"spread_ratio", "spread", UNIT_RATIO, BETTER_LOWER, METRIC_SPREAD,                            \
     "the interquartile range of the time over its median"},                                       \
    {"working_set_bytes", "working set", UNIT_BYTES, BETTER_NEITHER, METRIC_WORKING_SET,           \
     "a, b and c"},                                                                                \
    {"flops_per_byte", "intensity", UNIT_NUMBER, BETTER_NEITHER, METRIC_INTENSITY,                 \
     "operations over the bytes of a, b and c"},                                                   \
    {"mismatches", "wrong", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,                               \
     "wrong elements of c, at the first size that failed"},                                        \
    {"guard_writes", "overruns", UNIT_COUNT, BETTER_LOWER, 0, "elements written outside c"},       \
    {0}}
// clang-format on

const struct metric exercise_memory_metrics[] = METRICS_WITH_RATE(
    "bytes_per_second", UNIT_BYTES_PER_SECOND, "12 bytes an element over the kernel's time");
const struct metric exercise_product_metrics[] = METRICS_WITH_RATE(
    "flops_per_second", UNIT_FLOPS_PER_SECOND, "2 m n k operations over the kernel's time");

struct problem exercise_problem(const struct exercise *exercise, struct extent size) {
    const uint32_t x = (uint32_t)size.x;
    const uint32_t y = size.y ? (uint32_t)size.y : x;
    switch (exercise->operation) {
    case OPERATION_SUBTRACT:
        return (struct problem){.rows = 1, .columns = x};
    case OPERATION_ADD:
        return (struct problem){.rows = y, .columns = x};
    default:
        return (struct problem){.rows = x, .columns = y, .depth = size.z ? (uint32_t)size.z : x};
    }
}

void exercise_arguments(const struct exercise *exercise, struct problem problem, int sizes[3]) {
    const bool rows_first = exercise->operation == OPERATION_MULTIPLY;
    sizes[0] = (int)(rows_first ? problem.rows : problem.columns);
    sizes[1] = (int)(rows_first ? problem.columns : problem.rows);
    sizes[2] = (int)problem.depth;
}

struct size_text exercise_size_text(const struct exercise *exercise, struct problem problem) {
    struct size_text out = {""};
    int sizes[3];
    exercise_arguments(exercise, problem, sizes);
    for (size_t i = 0; i < COUNT_OF(sizes) && exercise->size_names[i]; i++) {
        const size_t used = strlen(out.text);
        snprintf(out.text + used, sizeof out.text - used, "%s%s = %d", i ? ", " : "",
                 exercise->size_names[i], sizes[i]);
    }
    return out;
}

// NVRTC refuses a byte order mark, and the no-break spaces of code pasted from a slide, and it
// takes only LF for the end of a comment.
static void tidy_text(char *text) {
    char *out = text;
    const char *at = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (; *at; at++) {
        const bool no_break_space = strncmp(at, "\xc2\xa0", 2) == 0;
        const char c = (char)(no_break_space ? ' ' : *at == '\r' ? '\n' : *at);
        at += no_break_space || strncmp(at, "\r\n", 2) == 0;
        *out++ = c;
    }
    *out = '\0';
}

static bool read_source(const char *path, struct program *program, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return FAIL(error, ERROR_INPUT, "cannot open '%.200s': %s", path, strerror(errno));
    }
    program->source = must_allocate(SOURCE_BYTES_LIMIT + 2, 1);
    const size_t length = fread(program->source, 1, SOURCE_BYTES_LIMIT + 1, file);
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) {
        return FAIL(error, ERROR_INPUT, "cannot read '%.200s': %s", path, strerror(cause));
    }
    if (length > SOURCE_BYTES_LIMIT) {
        return FAIL(error, ERROR_INPUT, "'%.200s' is over the limit of 1 MiB", path);
    }
    if (strlen(program->source) != length) {
        return FAIL(error, ERROR_INPUT,
                    "'%.200s' is not plain text; if it is in UTF-16, save it as UTF-8", path);
    }
    tidy_text(program->source);
    return true;
}

bool exercise_prepare(struct job *job, struct error *error) {
    struct program *program = must_allocate(1, sizeof *program);
    job->settings = program;
    const struct extent_rules rules = {.two_sides = true, .min = 1, .max = INT32_MAX};
    if (job->kernel.grid && !parse_extent(job->kernel.grid, rules, &program->grid, error)) {
        error_prefix(error, "--grid");
        return false;
    }
    if (!read_source(job->kernel.file, program, error)) {
        error_prefix(error, "--kernel");
        return false;
    }
    uint64_t digest = random_bits(program->grid.x, program->grid.y);
    for (const char *c = program->source; *c; c++) {
        digest = random_bits(digest, (unsigned char)*c);
    }
    job->kernel.digest = (uint32_t)digest;
    program->had_host_code = host_code_remove(program->source);
    return true;
}

bool exercise_validate(const struct job *job, const struct trial *trial, struct error *error) {
    const uint64_t elements = problem_elements(exercise_problem(exercise_of(job), trial->size));
    if (elements > EXERCISE_ELEMENTS_LIMIT) {
        return FAIL(error, ERROR_INPUT,
                    "--size: with --kernel the limit is %d elements, so that an int can index them",
                    EXERCISE_ELEMENTS_LIMIT);
    }
    return injection_fits(&job->inject, elements, "elements", error);
}

void exercise_release(struct job *job) {
    struct program *program = job->settings;
    if (program) {
        program_free(program);
    }
}

double exercise_seconds_needed(const struct job *job, const struct trial *trial) {
    const struct problem problem = exercise_problem(exercise_of(job), trial->size);
    const double elements = (double)problem_elements(problem);
    return 10 + elements / SLOWEST_MATADD_ELEMENTS_PER_SECOND +
           8 * elements * problem.depth / SLOWEST_MATMUL_FLOPS_PER_SECOND;
}
