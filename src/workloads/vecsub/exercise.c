// vecsub --kernel FILE.
#include "labs/exercise.h"

#include "gpubench/scale.h"
#include "workloads/vecsub/vecsub.h"

static const char STARTER[] =
    "// c = a - b, for vectors of n floats. This kernel is correct, but slow.\n"
    "// Check and time it with: gpubench vecsub --kernel FILE\n"
    "\n"
    "// The threads in a block, and the blocks in the grid.\n"
    "#define LAUNCH_BLOCK 32\n"
    "#define LAUNCH_GRID (n + block.x - 1) / block.x\n"
    "\n"
    "__global__ void vecsub(const float *a, const float *b, float *c, int n) {\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n) {\n"
    "        c[i] = a[i] - b[i];\n"
    "    }\n"
    "}\n";

static const struct problem test_sizes[] = {
    {1, 4096, 0}, {1, 4099, 0}, {1, 1022, 0}, {1, 33, 0}, {1, 1, 0}, {1, 70001, 0}, {0},
};

static cudaError_t launch(const struct device *device, enum exercise_variant variant,
                          struct problem problem, struct exercise_operands operands,
                          cudaStream_t stream) {
    (void)device;
    const struct partition partition = {
        .variant = variant == EXERCISE_TUNED ? VECSUB_TUNED : VECSUB_CONTIGUOUS,
        .length = problem.columns,
        .run = VECSUB_TUNED_THREADS,
        .threads = VECSUB_TUNED_THREADS,
    };
    return launch_vecsub(&partition, operands.a, operands.b, operands.c, NULL, stream);
}

const struct exercise vecsub_exercise = {
    .workload = {.name = "vecsub",
                 .starter = STARTER,
                 .options = exercise_vector_options,
                 .metrics = exercise_memory_metrics,
                 .size_kind = SIZE_LENGTH,
                 .default_size = BY_BUILD("32M", "32K"),
                 .max_size = EXERCISE_ELEMENTS_LIMIT,
                 .prepare = exercise_prepare,
                 EXERCISE_COMMON_FIELDS},
    .operation = OPERATION_SUBTRACT,
    .function = "vecsub",
    .size_names = {"n"},
    .default_block = {256, 1},
    .test_sizes = test_sizes,
    .launch = launch,
};
