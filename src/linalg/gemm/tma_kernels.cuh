// fp32 and fp64 on Hopper, in a warp-specialised kernel. One producer
// thread fills the stages by TMA, and its warpgroup hands most of its registers to the consumers.
// Warps meet only at the stages' mbarriers, so while one waits for shared memory another computes.
//
// The Mma type is as in mainloop.cuh, and THREADS counts its consumers. In place of its steps it
// has Stage, B_BOX_BYTES and multiply(stage).
#pragma once

#include "linalg/gemm/epilogue.cuh"
#include "linalg/gemm/tma.cuh"

// A stage holds one swizzled row's length of k. B comes in boxes that lie side by side.
template <typename T, unsigned ROWS, unsigned COLUMNS, unsigned B_BOX_BYTES> struct tma_stage {
    static constexpr unsigned DEPTH = SWIZZLE_BYTES / sizeof(T);
    static constexpr unsigned B_BOXES = COLUMNS * sizeof(T) / B_BOX_BYTES;
    uint8_t a[ROWS][SWIZZLE_BYTES];
    uint8_t b[B_BOXES][DEPTH][B_BOX_BYTES];
};

// Vector number `index` of a swizzled `line`, which is row number `row` of its box.
template <typename T>
__device__ __forceinline__ vector_of<T> swizzled_vector(const uint8_t *line, unsigned row,
                                                        unsigned index) {
    return reinterpret_cast<const vector_of<T> *>(line)[index ^ (row % 8)];
}

template <typename Mma> struct tma_storage {
    typename Mma::Stage stages[Mma::STAGES];
    uint64_t full[Mma::STAGES];
    uint64_t empty[Mma::STAGES];
};

template <typename Mma> constexpr unsigned TMA_THREADS = Mma::THREADS + WARPGROUP_SIZE;

struct input_maps {
    CUtensorMap a, b;
};

template <typename Mma>
__device__ __forceinline__ void produce(tma_storage<Mma> &shared, const input_maps &maps,
                                        tile_coord tile, unsigned depth) {
    using Stage = typename Mma::Stage;
    constexpr unsigned BYTES = sizeof(typename Mma::Input);
    pipeline_state<Mma::STAGES> pipeline;
#pragma unroll 1
    for (unsigned k = tile.first_k; k < tile.first_k + depth;
         k += Stage::DEPTH, pipeline.advance()) {
        const Stage &stage = shared.stages[pipeline.index];
        const uint32_t full = shared_address(&shared.full[pipeline.index]);
        mbarrier_wait(shared_address(&shared.empty[pipeline.index]), pipeline.phase ^ 1);
        mbarrier_arrive_expect_tx(full, sizeof stage);
        tma_load(shared_address(stage.a), maps.a, k * BYTES, tile.top, full);
#pragma unroll
        for (unsigned box = 0; box < Stage::B_BOXES; box++) {
            tma_load(shared_address(stage.b[box]), maps.b,
                     tile.left * BYTES + box * Mma::B_BOX_BYTES, k, full);
        }
    }
}

template <typename Mma>
__device__ __forceinline__ void consume(tma_storage<Mma> &shared, Mma &mma, unsigned depth) {
    pipeline_state<Mma::STAGES> pipeline;
#pragma unroll 1
    for (unsigned k = 0; k < depth; k += Mma::Stage::DEPTH, pipeline.advance()) {
        mbarrier_wait(shared_address(&shared.full[pipeline.index]), pipeline.phase);
        mma.multiply(shared.stages[pipeline.index]);
        fence_proxy_async(); // or TMA may overwrite what a load that is still in flight is to read
        __syncwarp();
        if (threadIdx.x % WARP_SIZE == 0) {
            mbarrier_arrive(shared_address(&shared.empty[pipeline.index]));
        }
    }
}

// Multiplies `depth` of k for the tile, and has each consumer call finish(mma).
template <typename Mma, typename Finish>
__device__ __forceinline__ void tma_mainloop(const input_maps &maps, tile_coord tile,
                                             unsigned depth, Finish finish) {
    constexpr unsigned REGISTERS_PER_SM = 65536;
    constexpr unsigned AT_LAUNCH = REGISTERS_PER_SM / Mma::BLOCKS_PER_SM / TMA_THREADS<Mma> / 8 * 8;
    constexpr unsigned PRODUCER = 24;
    constexpr unsigned CONSUMER =
        (AT_LAUNCH + (AT_LAUNCH - PRODUCER) * WARPGROUP_SIZE / Mma::THREADS) / 8 * 8;
    auto &shared = swizzle_aligned_shared<tma_storage<Mma>>();
    if (threadIdx.x < Mma::STAGES) {
        mbarrier_init(shared_address(&shared.full[threadIdx.x]), 1);
        mbarrier_init(shared_address(&shared.empty[threadIdx.x]), Mma::THREADS / WARP_SIZE);
    }
    __syncthreads();
    if (threadIdx.x >= Mma::THREADS) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(PRODUCER));
        if (threadIdx.x == Mma::THREADS) {
            produce(shared, maps, tile, depth);
        }
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(CONSUMER));
        Mma mma;
        consume(shared, mma, depth);
        finish(mma);
    }
}

// A vector is stored from neighbouring registers. Storing copies, made by adding zero, leaves the
// assembler free to keep the sums in whichever registers avoid bank conflicts.
template <typename Mma> __device__ __forceinline__ void copy_accumulators(Mma &mma) {
#pragma unroll
    for (auto &row : mma.accumulators) {
#pragma unroll
        for (auto &vector : row) {
#pragma unroll
            for (float &sum : vector.at) {
                sum = __fadd_rn(sum, 0);
            }
        }
    }
}

template <typename Mma, gemm_use USE>
__global__ void __launch_bounds__(TMA_THREADS<Mma>, Mma::BLOCKS_PER_SM)
    tma_kernel(const __grid_constant__ input_maps maps, const gemm gemm) {
    tile_coord tile;
    unsigned depth = 0;
    if (find_own_tile<USE, Mma>(gemm, &tile, &depth)) {
        if (threadIdx.x < Mma::THREADS) {
            before_mainloop<USE, Mma>(gemm, tile);
        }
        tma_mainloop<Mma>(maps, tile, depth, [&](Mma &mma) {
            if constexpr (USE == USE_PADDED && sizeof(typename Mma::Output) == sizeof(float)) {
                copy_accumulators(mma);
            }
            epilogue<USE>(mma, gemm, tile);
        });
    }
    wait_on_prior_grid();
}

template <typename Mma, const gemm_block &BLOCK, gemm_use USE>
cudaError_t launch_tma(const gemm *gemm, cudaStream_t stream) {
    static_assert(describes(BLOCK, {{Mma::ROWS, Mma::COLUMNS, 1},
                                    TMA_THREADS<Mma>,
                                    sizeof(tma_storage<Mma>) + SWIZZLE_ALIGNMENT,
                                    Mma::BLOCKS_PER_SM}));
    constexpr uint64_t BYTES = sizeof(typename Mma::Input);
    input_maps maps;
    if (!tensor_map_make(&maps.a, mapped_operand(gemm->a, gemm->m, gemm->k, BYTES), Mma::ROWS,
                         SWIZZLE_BYTES) ||
        !tensor_map_make(&maps.b, mapped_operand(gemm->b, gemm->n, gemm->k, BYTES),
                         Mma::Stage::DEPTH, Mma::B_BOX_BYTES)) {
        return cudaErrorInvalidValue;
    }
    return launch(tma_kernel<Mma, USE>, one_block_a_slot(*gemm, BLOCK, stream), maps, *gemm);
}
