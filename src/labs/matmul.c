// matmul-stress --kernel FILE.
#include "labs/exercise.h"

#include "gpubench/scale.h"
#include "labs/naive_matmul.h"
#include "linalg/gemm/gemm.h"

#define EXERCISE_MATMUL_SIZE BY_BUILD("2048", "64")

static const char STARTER[] =
    "// c = a b, where a is m by k, b is k by n, and c is m by n. All three are row-major.\n"
    "// This kernel is correct, but slow.\n"
    "// Check and time it with: gpubench matmul-stress --kernel FILE\n"
    "\n"
    "// The threads in a block, and the blocks in the grid, along x and y.\n"
    "#define LAUNCH_BLOCK dim3(16, 16)\n"
    "#define LAUNCH_GRID dim3((n + block.x - 1) / block.x, (m + block.y - 1) / block.y)\n"
    "\n"
    "__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {\n"
    "    int column = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    int row = blockIdx.y * blockDim.y + threadIdx.y;\n"
    "    if (row < m && column < n) {\n"
    "        float sum = 0;\n"
    "        for (int i = 0; i < k; i++) {\n"
    "            sum += a[row * k + i] * b[i * n + column];\n"
    "        }\n"
    "        c[row * n + column] = sum;\n"
    "    }\n"
    "}\n";

static const struct problem test_sizes[] = {
    {128, 128, 128}, {128, 256, 64}, {64, 64, 35}, {67, 45, 33},
    {131, 130, 6},   {3, 5, 131},    {1, 1, 1},    {0},
};

static cudaError_t launch(const struct device *device, enum exercise_variant variant,
                          struct problem problem, struct exercise_operands operands,
                          cudaStream_t stream) {
    const uint32_t m = problem.rows;
    const uint32_t n = problem.columns;
    const uint32_t k = problem.depth;
    if (variant == EXERCISE_NAIVE) {
        return launch_naive_matmul(operands.a, operands.b, operands.c, m, n, k, stream);
    }
    const struct gemm update = {.precision = PRECISION_FP32,
                                .m = m,
                                .n = n,
                                .k = k,
                                .a = {operands.a, k, GEMM_K_MAJOR},
                                .b = {operands.b, n, GEMM_MN_MAJOR},
                                .c = operands.c,
                                .c_stride = n,
                                .epilogue = GEMM_SUBTRACT};
    return gemm_launch(device, &update, stream);
}

const struct exercise matmul_exercise = {
    .workload = {.name = "matmul-stress",
                 .starter = STARTER,
                 .options = exercise_matrix_options,
                 .metrics = exercise_product_metrics,
                 .size_kind = SIZE_PRODUCT,
                 .default_size = EXERCISE_MATMUL_SIZE,
                 .max_size = 16 * KIB,
                 .prepare = exercise_prepare,
                 EXERCISE_COMMON_FIELDS},
    .operation = OPERATION_MULTIPLY,
    .function = "matmul",
    .size_names = {"m", "n", "k"},
    .default_block = {16, 16},
    .test_sizes = test_sizes,
    .launch = launch,
    .tuned_subtracts = true,
};
