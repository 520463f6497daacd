// --kernel FILE: a user's own kernel, compiled, checked, and timed beside ours. A workload that
// offers it describes an exercise, and this folder does the rest.
#pragma once

#include "gpubench/workload.h"
#include "labs/problem.h"

#include <cuda_runtime_api.h>

enum exercise_variant { EXERCISE_NAIVE, EXERCISE_TUNED, EXERCISE_KERNEL };

struct exercise {
    struct workload workload; // first, so that a job's workload leads back to its exercise
    enum exercise_operation operation;
    const char *function;
    const char *size_names[4]; // of the kernel's int parameters; ends with NULL
    uint32_t default_block[2];

    // Tried before the size that was asked for. They go from the easiest to the most awkward, so
    // that the first to fail points at the mistake. The list ends with zeros.
    const struct problem *test_sizes;

    // Queues one of our own two kernels.
    cudaError_t (*launch)(const struct device *device, enum exercise_variant variant,
                          struct problem problem, struct exercise_operands operands,
                          cudaStream_t stream);
    bool tuned_subtracts; // the tuned kernel computes c -= a b, so it starts from zero
};

enum { EXERCISE_ELEMENTS_LIMIT = 1 << 30 }; // in one operand, so that an int can index it

extern const struct exercise matmul_exercise;

static inline const struct exercise *exercise_of(const struct job *job) {
    return (const struct exercise *)job->workload;
}

struct problem exercise_problem(const struct exercise *exercise, struct extent size);

// The values of the kernel's int parameters.
void exercise_arguments(const struct exercise *exercise, struct problem problem, int sizes[3]);

// "m = 67, n = 45, k = 33"
struct size_text {
    char text[64];
};
struct size_text exercise_size_text(const struct exercise *exercise, struct problem problem);

extern const struct option_spec exercise_vector_options[], exercise_matrix_options[];
extern const struct variant exercise_variants[];
extern const struct metric exercise_memory_metrics[], exercise_product_metrics[];

bool exercise_prepare(struct job *job, struct error *error);
bool exercise_validate(const struct job *job, const struct trial *trial, struct error *error);
void exercise_release(struct job *job);
double exercise_seconds_needed(const struct job *job, const struct trial *trial);
bool exercise_run(struct run *run, struct trial *const *trials, size_t count);

// The part of `workload` that is the same in every exercise. `prepare` is left to each.
#define EXERCISE_COMMON_FIELDS                                                                     \
    .variants = exercise_variants, .precisions = PRECISION_BIT(PRECISION_FP32),                    \
    .default_precisions = PRECISION_BIT(PRECISION_FP32), .runs_together = true,                    \
    .validate = exercise_validate, .release = exercise_release,                                    \
    .seconds_needed = exercise_seconds_needed, .run = exercise_run
