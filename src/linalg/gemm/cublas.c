#include "linalg/gemm/cublas.h"

#include "core/library.h"

#include <stdlib.h>
#include <string.h>

#define SYMBOL(name, field) {"cublasLt" name, offsetof(struct lt_functions, field), false}

static const size_t WORKSPACE_BYTES = 32 * MIB; // what NVIDIA advises for Hopper and later

static const struct library_symbol symbols[] = {
    SYMBOL("Create", create),
    SYMBOL("Destroy", destroy),
    SYMBOL("GetStatusName", status_name),
    SYMBOL("MatmulDescInit_internal", matmul_init),
    SYMBOL("MatmulDescSetAttribute", matmul_set),
    SYMBOL("MatrixLayoutInit_internal", layout_init),
    SYMBOL("MatmulPreferenceInit_internal", preference_init),
    SYMBOL("MatmulPreferenceSetAttribute", preference_set),
    SYMBOL("MatmulAlgoGetHeuristic", heuristic),
    SYMBOL("Matmul", matmul),
    {0},
};

static struct lt_functions lt;

union scalar {
    double fp64;
    float fp32;
    int32_t int32;
};

static const struct types {
    cudaDataType input, output;
    int compute;
    union scalar one;
} types[PRECISION_COUNT] = {
    [PRECISION_FP64] = {CUDA_R_64F, CUDA_R_64F, LT_COMPUTE_64F, {.fp64 = 1}},
    [PRECISION_FP32] = {CUDA_R_32F, CUDA_R_32F, LT_COMPUTE_32F, {.fp32 = 1}},
    [PRECISION_TF32] = {CUDA_R_32F, CUDA_R_32F, LT_COMPUTE_32F_FAST_TF32, {.fp32 = 1}},
    [PRECISION_BF16] = {CUDA_R_16BF, CUDA_R_32F, LT_COMPUTE_32F, {.fp32 = 1}},
    [PRECISION_FP16] = {CUDA_R_16F, CUDA_R_32F, LT_COMPUTE_32F, {.fp32 = 1}},
    [PRECISION_FP8] = {CUDA_R_8F_E4M3, CUDA_R_32F, LT_COMPUTE_32F, {.fp32 = 1}},
    [PRECISION_INT8] = {CUDA_R_8I, CUDA_R_32I, LT_COMPUTE_32I, {.int32 = 1}},
};

// A call that fails because the GPU has faulted is reported as that fault.
static bool succeeded(struct gpu *gpu, int status, const char *call) {
    GPU_TRY(gpu, status == LT_SUCCESS ? cudaSuccess : cudaStreamSynchronize(gpu->stream));
    if (status == LT_SUCCESS) {
        return true;
    }
    enum error_kind kind = status == LT_ALLOC_FAILED ? ERROR_NO_ROOM : ERROR_CANNOT_RUN;
    if (status == LT_NOT_SUPPORTED || status == LT_ARCH_MISMATCH) {
        kind = ERROR_UNSUPPORTED;
    }
    return FAIL(&gpu->error, kind, "cuBLASLt's %s gave %s", call, lt.status_name(status));
}

#define LT_TRY(gpu, function, ...)                                                                 \
    TRY((gpu_enter(gpu), succeeded(gpu, lt.function(__VA_ARGS__), #function)))

// Either release serves, so one binary suits any image. That of our own toolkit is tried first, as
// it is the one known to suit the driver and the card.
static bool load(struct error *error) {
    static const char *const files[] = {"libcublasLt.so.12", "libcublasLt.so.13"};
    const bool newer = CUDART_VERSION >= 13000;
    struct error ignored;
    return library_load(files[newer], symbols, &lt, error) ||
           library_load(files[!newer], symbols, &lt, &ignored);
}

bool gemm_cublas_available(enum precision precision, struct error *error) {
    const char *override = getenv("NVIDIA_TF32_OVERRIDE");
    if (precision == PRECISION_FP32 && override != NULL && strcmp(override, "1") == 0) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "NVIDIA_TF32_OVERRIDE=1 lets cuBLAS round fp32 to tf32: unset it");
    }
    return load(error);
}

static cudaError_t release_handle(void *handle) {
    return lt.destroy(handle) == LT_SUCCESS ? cudaSuccess : cudaErrorUnknown;
}

bool gemm_cublas_open(struct gpu *gpu, struct gemm_cublas *cublas, uint32_t slot_rows) {
    *cublas = (struct gemm_cublas){.slot_rows = slot_rows};
    TRY(load(&gpu->error));
    TRY(gpu_allocate(gpu, &cublas->workspace, WORKSPACE_BYTES));
    LT_TRY(gpu, create, &cublas->handle);
    gpu_own(gpu, release_handle, cublas->handle);
    return true;
}

static bool describe(struct gpu *gpu, const struct gemm *product, uint64_t rows,
                     struct gemm_cublas_plan *out) {
    const struct types *type = &types[product->precision];
    const bool transposed = product->b.major == GEMM_K_MAJOR;
    const int32_t operation = transposed ? LT_OP_T : LT_OP_N;
    const int8_t fast = (int8_t)(product->precision == PRECISION_FP8);
    const uint32_t b_rows = transposed ? product->k : product->n;
    const uint32_t b_columns = transposed ? product->n : product->k;
    LT_TRY(gpu, matmul_init, &out->matmul, sizeof out->matmul, type->compute, type->output);
    LT_TRY(gpu, matmul_set, &out->matmul, LT_MATMUL_TRANSA, &operation, sizeof operation);
    LT_TRY(gpu, matmul_set, &out->matmul, LT_MATMUL_FAST_ACCUM, &fast, sizeof fast);
    LT_TRY(gpu, layout_init, &out->b, sizeof out->b, type->input, b_rows, b_columns, b_rows);
    LT_TRY(gpu, layout_init, &out->a, sizeof out->a, type->input, product->k, rows, product->k);
    LT_TRY(gpu, layout_init, &out->c, sizeof out->c, type->output, product->n, rows, product->n);
    return true;
}

static bool make_plan(struct gpu *gpu, const struct gemm_cublas *cublas, const struct gemm *product,
                      uint64_t rows, struct gemm_cublas_plan *plan) {
    struct lt_preference preference;
    struct lt_heuristic best;
    int found = 0;
    plan->rows = 0;
    TRY(describe(gpu, product, rows, plan));
    LT_TRY(gpu, preference_init, &preference, sizeof preference);
    LT_TRY(gpu, preference_set, &preference, LT_PREFERENCE_MAX_WORKSPACE_BYTES, &WORKSPACE_BYTES,
           sizeof WORKSPACE_BYTES);
    LT_TRY(gpu, heuristic, cublas->handle, &plan->matmul, &plan->b, &plan->a, &plan->c, &plan->c,
           &preference, 1, &best, &found);
    if (found == 0) {
        return FAIL(&gpu->error, ERROR_UNSUPPORTED, "cuBLASLt has no %s product for this card",
                    precision_name(product->precision));
    }
    plan->algorithm = best.algorithm;
    plan->rows = rows;
    return true;
}

bool gemm_cublas_multiply(struct gpu *gpu, struct gemm_cublas *cublas, const struct gemm *product) {
    const enum precision precision = product->precision;
    const uint64_t top = (uint64_t)product->schedule.first_slot * cublas->slot_rows;
    const uint64_t rows = (uint64_t)product->schedule.slot_count * cublas->slot_rows;
    struct gemm_cublas_plan *plan = &cublas->plans[top > 0 && rows != cublas->plans[0].rows];
    if (plan->rows != rows) {
        TRY(make_plan(gpu, cublas, product, rows, plan));
    }

    const union scalar zero = {0};
    const char *a = (const char *)product->a.data + top * product->k * precision_bytes(precision);
    char *c = (char *)product->c + top * product->n * gemm_sum_bytes(precision);
    LT_TRY(gpu, matmul, cublas->handle, &plan->matmul, &types[precision].one, product->b.data,
           &plan->b, a, &plan->a, &zero, c, &plan->c, c, &plan->c, &plan->algorithm,
           cublas->workspace, WORKSPACE_BYTES, gpu->stream);
    return true;
}

struct value *gemm_cublas_environment(void) {
    static const char *const names[] = {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                                        "CUBLAS_EMULATE_DOUBLE_PRECISION",
                                        "CUBLAS_EMULATION_STRATEGY"};
    struct value *settings = value_record();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        value_set(settings, names[i], value_text(getenv(names[i])));
    }
    return settings;
}
