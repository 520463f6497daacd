// matadd-managed --kernel FILE. Like the resident kernel, the user's finds its data on the GPU.
#include "labs/exercise.h"

#include "workloads/matadd_managed/experiment.h"
#include "workloads/matadd_managed/kernel.h"

static const char STARTER[] =
    "// c = a + b, for row-major matrices of ny rows and nx columns.\n"
    "// This kernel is correct, but slow.\n"
    "// Check and time it with: gpubench matadd-managed --kernel FILE\n"
    "\n"
    "// The threads in a block, and the blocks in the grid, along x and y.\n"
    "#define LAUNCH_BLOCK dim3(2, 32)\n"
    "#define LAUNCH_GRID dim3((nx + block.x - 1) / block.x, (ny + block.y - 1) / block.y)\n"
    "\n"
    "__global__ void matadd(const float *a, const float *b, float *c, int nx, int ny) {\n"
    "    int x = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    int y = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "    if (x < nx && y < ny) {\n"
    "        int i = y * nx + x;\n"
    "        c[i] = a[i] + b[i];\n"
    "    }\n"
    "}\n";

static const struct problem test_sizes[] = {
    {64, 64, 0}, {64, 128, 0}, {128, 64, 0}, {45, 67, 0}, {67, 46, 0},
    {1, 1, 0},   {3, 1031, 0}, {1031, 1, 0}, {0},
};

static cudaError_t launch(const struct device *device, enum exercise_variant variant,
                          struct problem problem, struct exercise_operands operands,
                          cudaStream_t stream) {
    (void)device;
    const struct matrices m = {operands.a, operands.b, operands.c, problem.columns, problem.rows};
    return variant == EXERCISE_TUNED
               ? launch_matadd(&m, (struct block_shape){128, 2}, stream)
               : launch_matadd_naive(&m, (struct block_shape){16, 16}, stream);
}

static bool prepare(struct job *job, struct error *error) {
    return matadd_read_exponent(job, error) && exercise_prepare(job, error);
}

const struct exercise matadd_exercise = {
    .workload = {.name = "matadd-managed",
                 .starter = STARTER,
                 .options = exercise_matrix_options,
                 .metrics = exercise_memory_metrics,
                 .size_kind = SIZE_SIDES,
                 .default_size = MATADD_DEFAULT_SIZE,
                 .max_size = EXERCISE_ELEMENTS_LIMIT,
                 .prepare = prepare,
                 EXERCISE_COMMON_FIELDS},
    .operation = OPERATION_ADD,
    .function = "matadd",
    .size_names = {"nx", "ny"},
    .default_block = {16, 16},
    .test_sizes = test_sizes,
    .launch = launch,
};
