// The kernel that an Mma type (mainloop.cuh) drives.
#pragma once

#include "linalg/gemm/epilogue.cuh"
#include "linalg/gemm/mainloop.cuh"

template <typename Mma, gemm_use USE>
__global__ void __launch_bounds__(Mma::THREADS, Mma::BLOCKS_PER_SM) gemm_kernel(const gemm gemm) {
    using T = typename Mma::Input;
    tile_coord tile;
    unsigned depth = 0;
    if (find_own_tile<USE, Mma>(gemm, &tile, &depth)) {
        before_mainloop<USE, Mma>(gemm, tile);
        Mma mma;
        mainloop<USE>(mma, operand_view<T, Mma::A_MAJOR>(gemm.a, gemm.m, tile.top, tile, depth),
                      operand_view<T, Mma::B_MAJOR>(gemm.b, gemm.n, tile.left, tile, depth));
        epilogue<USE>(mma, gemm, tile);
    }
    wait_on_prior_grid();
}

template <typename Mma, const gemm_block &BLOCK, gemm_use USE>
cudaError_t launch_gemm(const gemm *gemm, cudaStream_t stream) {
    static_assert(describes(
        BLOCK,
        {{Mma::ROWS, Mma::COLUMNS, 1}, Mma::THREADS, SHARED_BYTES<Mma>, Mma::BLOCKS_PER_SM}));
    return launch(gemm_kernel<Mma, USE>, one_block_a_slot(*gemm, BLOCK, stream), *gemm);
}
