// Adds up the rows of a small matrix, in order.
#include "linalg/layer/output_digest.cuh"

namespace {

__global__ void sum_rows_kernel(const sum_rows problem, const layer_launch how) {
    output_digest digest;
    for (uint32_t pair = shifted_block(how) * WARP_SIZE + threadIdx.x; pair < problem.width / 2;
         pair += gridDim.x * WARP_SIZE) {
        float2 sum = {};
#pragma unroll 16
        for (uint32_t row = 0; row < problem.rows; row++) {
            const float2 terms =
                reinterpret_cast<const float2 *>(problem.in)[row * (problem.width / 2) + pair];
            sum = {sum.x + terms.x, sum.y + terms.y};
        }
        reinterpret_cast<uint32_t *>(problem.out)[pair] = digest.round(sum.x, sum.y);
    }
    digest.finish(how.records[shifted_block(how)]);
}

} // namespace

cudaError_t sum_rows_launch(const sum_rows *sum, const layer_launch *how) {
    return launch(sum_rows_kernel, {how->sm_count, WARP_SIZE, how->stream}, *sum, *how);
}
