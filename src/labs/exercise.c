// What the descriptors of the exercises share.
#include "labs/exercise.h"

#include "core/elements.h"
#include "gpubench/scale.h"

#include <stdio.h>
#include <string.h>

#define SLOWEST_MATADD_ELEMENTS_PER_SECOND BY_BUILD(5e6, 2e4)
#define SLOWEST_MATMUL_FLOPS_PER_SECOND BY_BUILD(5e10, 1e6)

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
    [EXERCISE_KERNEL] = {.name = "kernel", .help = "the kernel in your file", .is_user_code = true},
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

bool exercise_validate(const struct job *job, const struct trial *trial, struct error *error) {
    const uint64_t elements = problem_elements(exercise_problem(exercise_of(job), trial->size));
    if (elements > EXERCISE_ELEMENTS_LIMIT) {
        return FAIL(error, ERROR_INPUT,
                    "--size: with --kernel the limit is %d elements, so that an int can index them",
                    EXERCISE_ELEMENTS_LIMIT);
    }
    return injection_fits(&job->inject, elements, "elements", error);
}

double exercise_seconds_needed(const struct job *job, const struct trial *trial) {
    const struct problem problem = exercise_problem(exercise_of(job), trial->size);
    const double elements = (double)problem_elements(problem);
    return 10 + elements / SLOWEST_MATADD_ELEMENTS_PER_SECOND +
           8 * elements * problem.depth / SLOWEST_MATMUL_FLOPS_PER_SECOND;
}
