// Hopper's tensor cores at their full rate. A block is one warpgroup, and its operands stay in
// shared memory.
#include "linalg/gemm/tma.cuh"
#include "linalg/gemm/wgmma.cuh"
#include "workloads/probe/arithmetic.h"

namespace {

constexpr unsigned ROW_WORDS = 32;

struct wgmma_operands {
    uint32_t plus[WGMMA_ROWS * ROW_WORDS];
    uint32_t minus[WGMMA_ROWS * ROW_WORDS];
    uint32_t b[WGMMA_COLUMNS * ROW_WORDS];
};

template <unsigned COUNT> __device__ uint64_t fill(uint32_t (&operand)[COUNT], uint32_t word) {
    for (unsigned i = threadIdx.x; i < COUNT; i += ARITHMETIC_THREADS) {
        operand[i] = word;
    }
    return wgmma_descriptor(shared_address(operand));
}

template <precision FORMAT>
__global__ __launch_bounds__(ARITHMETIC_THREADS) void wgmma_kernel(const arithmetic_work work) {
    auto &shared = swizzle_aligned_shared<wgmma_operands>();
    const uint64_t plus = fill(shared.plus, work.plus);
    const uint64_t minus = fill(shared.minus, work.minus);
    const uint64_t b = fill(shared.b, blockIdx.x % 2 ? work.b[1] : work.b[0]);
    fence_proxy_async();
    __syncthreads();

    uint32_t sums[WGMMA_ACCUMULATORS] = {};
#pragma unroll 1
    for (unsigned trip = 0; trip < work.trips; trip++) {
        wgmma_fence();
        wgmma<FORMAT>(sums, plus, b, 1);
        wgmma<FORMAT>(sums, minus, b, 1);
        wgmma_commit_group();
        wgmma_wait_older_groups();
    }
    wgmma_wait_all(sums);
    float total = 0;
#pragma unroll
    for (const uint32_t sum : sums) {
        total += FORMAT == PRECISION_INT8 ? static_cast<float>(sum) : __uint_as_float(sum);
    }
    work.totals[global_thread()] = total;
}

cudaError_t launch_hopper(const arithmetic_work *work, cudaStream_t stream) {
    const launch_shape shape = {work->blocks, ARITHMETIC_THREADS, stream,
                                sizeof(wgmma_operands) + SWIZZLE_ALIGNMENT};
    switch (work->precision) {
    case PRECISION_TF32:
        return launch(wgmma_kernel<PRECISION_TF32>, shape, *work);
    case PRECISION_BF16:
        return launch(wgmma_kernel<PRECISION_BF16>, shape, *work);
    case PRECISION_FP16:
        return launch(wgmma_kernel<PRECISION_FP16>, shape, *work);
    case PRECISION_FP8:
        return launch(wgmma_kernel<PRECISION_FP8>, shape, *work);
    default:
        return launch(wgmma_kernel<PRECISION_INT8>, shape, *work);
    }
}

} // namespace

const arithmetic_kernel probe_wgmma = {
    "wgmma", PRECISIONS_ALL & ~(PRECISION_BIT(PRECISION_FP64) | PRECISION_BIT(PRECISION_FP32)),
    WGMMA_ACCUMULATORS, WORDS_IN_A_DOT_PRODUCT, launch_hopper};
