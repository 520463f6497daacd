// Hopper's tensor cores, in a persistent, warp-specialised kernel. One producer thread fills a
// pipeline of stages by TMA, and each consumer warpgroup multiplies 64 rows. The blocks of a
// cluster lie one above another, and each multicasts its share of their B.
#pragma once

#include "linalg/gemm/wgmma.cuh"
#include "linalg/gemm/wgmma_epilogue.cuh"

// A tile of fewer than 64 rows still multiplies 64, of whatever follows its own in shared memory,
// and stores only its own. USE_PADDED marks the thin tiles, which keep shared memory for stages.
template <const gemm_block &BLOCK, gemm_use USE_, precision FORMAT_, gemm_major A, gemm_major B>
struct wgmma_tile : fragment_grid<sum_of<FORMAT_>, BLOCK.tiling.rows / FRAGMENT_ROWS, 1,
                                  FRAGMENT_ROWS, BLOCK.tiling.columns> {
    static constexpr gemm_use USE = USE_;
    static constexpr precision FORMAT = FORMAT_;
    static constexpr gemm_major A_MAJOR = A;
    static constexpr gemm_major B_MAJOR = B;
    static constexpr unsigned CLUSTER = BLOCK.tiling.cluster_size;
    static constexpr unsigned BLOCKS_PER_SM = BLOCK.blocks_per_sm;
    static constexpr unsigned CONSUMER_WARPS = BLOCK.threads / WARP_SIZE - 1;
    static_assert(CONSUMER_WARPS == (BLOCK.tiling.rows + WGMMA_ROWS - 1) / WGMMA_ROWS * 4);

    static constexpr unsigned ELEMENT_BYTES = sizeof(bits_of<FORMAT>);
    static constexpr unsigned BOX_DEPTH = SWIZZLE_BYTES / ELEMENT_BYTES;
    static constexpr unsigned LINES = BLOCK.tiling.rows + BLOCK.tiling.columns;
    // Along k in a stage. The thinnest tiles only stream B, and read longer runs of it.
    static constexpr unsigned BOXES = BLOCK.tiling.rows == FRAGMENT_ROWS ? 2 : 1;
    static constexpr unsigned STAGE_BYTES = BOXES * LINES * SWIZZLE_BYTES;
    static constexpr unsigned STAGING_WARPS = USE == USE_PADDED ? 0 : CONSUMER_WARPS;
    static constexpr unsigned STAGES =
        (BLOCK.shared_bytes - SWIZZLE_ALIGNMENT - STAGING_WARPS * sizeof(staging_boxes)) /
        (STAGE_BYTES + 2 * sizeof(uint64_t));

    struct Shared {
        uint8_t a[STAGES][BOXES][BLOCK.tiling.rows][SWIZZLE_BYTES];
        uint8_t b[STAGES][BOXES][BLOCK.tiling.columns][SWIZZLE_BYTES];
        std::conditional_t<USE == USE_PADDED, char, staging_boxes> staging[CONSUMER_WARPS];
        uint64_t full[STAGES];
        uint64_t empty[STAGES]; // by the warps of every block, since a multicast writes to others
    };
    static_assert(sizeof(Shared) + SWIZZLE_ALIGNMENT <= BLOCK.shared_bytes);
};

struct gemm_maps {
    CUtensorMap a, b, c;
    CUtensorMap residual;
};

template <typename Tile, typename Work>
__device__ __forceinline__ void for_each_tile(const gemm &gemm, Work work) {
    const unsigned rank = blockIdx.x % Tile::CLUSTER;
    for (unsigned slot = blockIdx.x / Tile::CLUSTER; slot < gemm.schedule.slot_count;
         slot += gridDim.x / Tile::CLUSTER) {
        tile_coord tile;
        if (find_tile<Tile::CLUSTER * Tile::ROWS, Tile::COLUMNS>(gemm, slot, &tile)) {
            tile.top += rank * Tile::ROWS;
            tile.c_top += rank * Tile::ROWS;
            work(tile);
        }
    }
}

// Loads this block's share of an operand's lines, for all SHARES blocks. K-major it is one box,
// and MN-major square ones.
template <typename Tile, gemm_major MAJOR, unsigned SHARES, unsigned LINES>
__device__ __forceinline__ void load_share(const uint8_t (&to)[LINES][SWIZZLE_BYTES],
                                           const CUtensorMap &map, unsigned first_line, unsigned k,
                                           uint32_t full) {
    constexpr bool BY_LINES = MAJOR == GEMM_K_MAJOR;
#pragma unroll
    for (unsigned i = 0; i < LINES / SHARES; i += BY_LINES ? LINES : Tile::BOX_DEPTH) {
        const unsigned line = blockIdx.x % SHARES * (LINES / SHARES) + i;
        const unsigned x = (BY_LINES ? k : first_line + line) * Tile::ELEMENT_BYTES;
        const unsigned y = BY_LINES ? first_line + line : k;
        if constexpr (SHARES > 1) {
            tma_load_multicast(shared_address(to[line]), map, x, y, full, (1U << SHARES) - 1);
        } else {
            tma_load(shared_address(to[line]), map, x, y, full);
        }
    }
}

// The residual follows its tile's last k through the stages, in the place of B. That takes one
// stage for each byte of an element.
template <typename Tile>
__device__ __forceinline__ void producer(typename Tile::Shared &shared, const gemm_maps &maps,
                                         const gemm &gemm) {
    const unsigned depth = depth_of(gemm);
    const auto c_bytes = static_cast<unsigned>(gemm_c_bytes(&gemm));
    const unsigned residual_bytes =
        Tile::USE == USE_LAYER && gemm.residual ? Tile::COLUMNS * c_bytes : 0;
    pipeline_state<Tile::STAGES> pipeline;
    const auto acquire_stage = [&](unsigned bytes) {
        const uint32_t full = shared_address(&shared.full[pipeline.index]);
        mbarrier_wait(shared_address(&shared.empty[pipeline.index]), pipeline.phase ^ 1);
        mbarrier_arrive_expect_tx(full, bytes);
        return full;
    };
    for_each_tile<Tile>(gemm, [&](tile_coord tile) {
        for (unsigned k = tile.first_k; k < tile.first_k + depth; pipeline.advance()) {
            const uint32_t full = acquire_stage(Tile::STAGE_BYTES);
#pragma unroll
            for (unsigned box = 0; box < Tile::BOXES; box++, k += Tile::BOX_DEPTH) {
                load_share<Tile, Tile::B_MAJOR, Tile::CLUSTER>(shared.b[pipeline.index][box],
                                                               maps.b, tile.left, k, full);
                load_share<Tile, Tile::A_MAJOR, 1>(shared.a[pipeline.index][box], maps.a, tile.top,
                                                   k, full);
            }
        }
        for (unsigned x = 0; x != residual_bytes; pipeline.advance()) {
            const uint32_t full = acquire_stage(Tile::COLUMNS * SWIZZLE_BYTES);
            for (unsigned line = 0; line < Tile::COLUMNS; line += Tile::ROWS, x += SWIZZLE_BYTES) {
                tma_load(shared_address(shared.b[pipeline.index][0][line]), maps.residual,
                         tile.left * c_bytes + x, tile.top, full);
            }
        }
    });
}

template <typename Tile>
__device__ __forceinline__ void release_stage(typename Tile::Shared &shared, unsigned index) {
    const unsigned lane = threadIdx.x % WARP_SIZE;
    if (lane < Tile::CLUSTER) {
        mbarrier_arrive_cluster(shared_address(&shared.empty[index]), lane);
    }
}

// The descriptor of that step along a box of an operand.
template <typename Tile, gemm_major MAJOR>
__device__ __forceinline__ uint64_t step_descriptor(const void *box, unsigned step) {
    constexpr bool BY_LINES = MAJOR == GEMM_K_MAJOR;
    constexpr unsigned STEP_BYTES = WGMMA_DEPTH_BYTES * (BY_LINES ? 1 : Tile::BOX_DEPTH);
    return wgmma_descriptor(shared_address(box), BY_LINES ? 0 : Tile::BOX_DEPTH * SWIZZLE_BYTES) +
           step * STEP_BYTES / 16;
}

// One group of wgmma is always queued behind the one that runs, so a stage is released one
// iteration late.
template <typename Tile>
__device__ __forceinline__ void
wgmma_mainloop(typename Tile::Shared &shared, pipeline_state<Tile::STAGES> &pipeline,
               uint32_t (&sums)[Tile::COLUMNS / 2], unsigned warp, unsigned depth) {
    constexpr unsigned STEPS = SWIZZLE_BYTES / WGMMA_DEPTH_BYTES;
    unsigned previous = 0;
#pragma unroll 1
    for (unsigned k = 0; k < depth; k += Tile::BOXES * Tile::BOX_DEPTH, pipeline.advance()) {
        mbarrier_wait(shared_address(&shared.full[pipeline.index]), pipeline.phase);
        wgmma_fence();
#pragma unroll
        for (unsigned step = 0; step < Tile::BOXES * STEPS; step++) {
            const void *a = shared.a[pipeline.index][step / STEPS][warp / 4 * WGMMA_ROWS];
            const void *b = shared.b[pipeline.index][step / STEPS];
            wgmma<Tile::FORMAT, Tile::A_MAJOR, Tile::B_MAJOR>(
                sums, step_descriptor<Tile, Tile::A_MAJOR>(a, step % STEPS),
                step_descriptor<Tile, Tile::B_MAJOR>(b, step % STEPS), step > 0 ? 1 : k);
        }
        wgmma_commit_group();
        wgmma_wait_older_groups();
        if (k > 0) {
            release_stage<Tile>(shared, previous);
        }
        previous = pipeline.index;
    }
    wgmma_wait_all(sums);
    release_stage<Tile>(shared, previous);
}

template <typename Stored, typename Tile>
__device__ __forceinline__ void add_staged_residual(Tile &mma, typename Tile::Shared &shared,
                                                    pipeline_state<Tile::STAGES> &pipeline) {
    constexpr unsigned BOX_PAIRS = SWIZZLE_BYTES / sizeof(Stored) / FRAGMENT_COLUMNS;
    constexpr unsigned STAGE_PAIRS = Tile::COLUMNS / Tile::ROWS * BOX_PAIRS;
#pragma unroll
    for (unsigned first = 0; first < Tile::VECTOR_COLUMNS; first += STAGE_PAIRS) {
        mbarrier_wait(shared_address(&shared.full[pipeline.index]), pipeline.phase);
        const uint32_t rows = shared_address(shared.b[pipeline.index][0][mma.row]);
#pragma unroll
        for (unsigned x = 0; x < 2 * STAGE_PAIRS; x++) {
            const unsigned line = x / 2 / BOX_PAIRS * Tile::ROWS + Tile::vector_row(x % 2);
            const auto residual = load_shared<run_of<Stored, 2>>(
                rows + line * SWIZZLE_BYTES + swizzled_byte<Stored>(x / 2 % BOX_PAIRS));
#pragma unroll
            for (unsigned e = 0; e < 2; e++) {
                auto &sum = mma.accumulators[x % 2][first + x / 2].at[e];
                sum += widened(residual.at[e]);
            }
        }
        fence_proxy_async(); // or TMA may overwrite what a load that is still in flight is to read
        __syncwarp();
        release_stage<Tile>(shared, pipeline.index);
        pipeline.advance();
    }
}

template <typename Tile>
__device__ __forceinline__ void
finish_tile(Tile &mma, typename Tile::Shared &shared, pipeline_state<Tile::STAGES> &pipeline,
            const CUtensorMap &c, const gemm &gemm, tile_coord tile, unsigned warp) {
    using Sum = typename Tile::Output;
    if constexpr (Tile::USE == USE_LAYER) {
        if (gemm.epilogue == GEMM_STORE_BF16) {
            if (gemm.residual != nullptr) {
                add_staged_residual<uint16_t>(mma, shared, pipeline);
            }
            return store_by_tma<false, uint16_t>(mma, gemm, tile, shared.staging[warp], c, warp);
        }
        if (gemm.residual != nullptr) {
            add_staged_residual<Sum>(mma, shared, pipeline);
        }
    }
    if (gemm.epilogue == GEMM_SUBTRACT) {
        scale_sums(mma, gemm, -1);
        store_by_tma<true, Sum>(mma, gemm, tile, shared.staging[warp], c, warp);
    } else {
        store_by_tma<false, Sum>(mma, gemm, tile, shared.staging[warp], c, warp);
    }
}

template <typename Tile>
__device__ __forceinline__ void consumer(typename Tile::Shared &shared, const CUtensorMap &c,
                                         const gemm &gemm, unsigned warp) {
    const unsigned depth = depth_of(gemm);
    pipeline_state<Tile::STAGES> pipeline;
    uint32_t sums[Tile::COLUMNS / 2] = {};
    for_each_tile<Tile>(gemm, [&](tile_coord tile) {
        wgmma_mainloop<Tile>(shared, pipeline, sums, warp, depth);
        // The same registers under another name. Without the copy back, both would be kept.
        Tile mma;
        const auto sum = [&](unsigned i) { return &mma.accumulators[i / 2 % 2][i / 4].at[i % 2]; };
#pragma unroll
        for (unsigned i = 0; i < COUNT_OF(sums); i++) {
            memcpy(sum(i), &sums[i], sizeof sums[i]);
        }
        if constexpr (Tile::USE != USE_PADDED) {
            finish_tile(mma, shared, pipeline, c, gemm, tile, warp);
        } else if (threadIdx.x < Tile::THREADS) {
            epilogue<USE_PADDED>(mma, gemm, tile);
        }
#pragma unroll
        for (unsigned i = 0; i < COUNT_OF(sums); i++) {
            memcpy(&sums[i], sum(i), sizeof sums[i]);
        }
    });
    tma_store_wait<0>();
}

template <typename Tile>
__global__ void __launch_bounds__((Tile::CONSUMER_WARPS + 1) * WARP_SIZE, Tile::BLOCKS_PER_SM)
    wgmma_kernel(const __grid_constant__ gemm_maps maps, const gemm gemm) {
    auto &shared = swizzle_aligned_shared<typename Tile::Shared>();
    // The shuffle tells the compiler that this is the same throughout a warp.
    const unsigned warp = __shfl_sync(WHOLE_WARP, threadIdx.x / WARP_SIZE, 0);
    launch_dependent_grids();
    if (threadIdx.x == blockDim.x - 1) {
        prefetch_tensor_map(maps.a);
        prefetch_tensor_map(maps.b);
        prefetch_tensor_map(maps.c);
    }
    if (threadIdx.x < Tile::STAGES) {
        mbarrier_init(shared_address(&shared.full[threadIdx.x]), 1);
        mbarrier_init(shared_address(&shared.empty[threadIdx.x]),
                      Tile::CLUSTER * Tile::CONSUMER_WARPS);
    }
    cluster_sync();

    if (warp < Tile::CONSUMER_WARPS) {
        consumer<Tile>(shared, maps.c, gemm, warp);
    } else if (threadIdx.x % WARP_SIZE == 0) {
        producer<Tile>(shared, maps, gemm);
    }
    cluster_sync(); // another block may still arrive at this one's barriers
    wait_on_prior_grid();
}

template <const gemm_block &BLOCK, gemm_use USE, precision FORMAT, gemm_major A = GEMM_K_MAJOR,
          gemm_major B = GEMM_K_MAJOR>
cudaError_t launch_tiles(const gemm &gemm, cudaStream_t stream) {
    using Tile = wgmma_tile<BLOCK, USE, FORMAT, A, B>;
    const gemm_schedule &schedule = gemm.schedule;
    const uint64_t c_bytes = gemm_c_bytes(&gemm);
    const mapped_matrix c = {gemm.c, uint64_t{gemm.m} * gemm_output_count(schedule.splits),
                             gemm.n * c_bytes, gemm.c_stride * c_bytes,
                             gemm.epilogue == GEMM_SUBTRACT && FORMAT != PRECISION_INT8};
    const mapped_matrix residual = {gemm.residual, gemm.m, c.row_bytes, c.stride_bytes, false};
    gemm_maps maps;
    if (!tensor_map_make(&maps.a, mapped_operand(gemm.a, gemm.m, gemm.k, Tile::ELEMENT_BYTES),
                         A == GEMM_K_MAJOR ? Tile::ROWS : Tile::BOX_DEPTH, SWIZZLE_BYTES) ||
        !tensor_map_make(&maps.b, mapped_operand(gemm.b, gemm.n, gemm.k, Tile::ELEMENT_BYTES),
                         B == GEMM_K_MAJOR ? Tile::COLUMNS / Tile::CLUSTER : Tile::BOX_DEPTH,
                         SWIZZLE_BYTES) ||
        !tensor_map_make(&maps.c, c, FRAGMENT_ROWS, SWIZZLE_BYTES) ||
        (residual.start && !tensor_map_make(&maps.residual, residual, Tile::ROWS, SWIZZLE_BYTES))) {
        return cudaErrorInvalidValue;
    }
    // One block to an SM. Where two fit, the other place is for the next launch's early start.
    const uint64_t wave = schedule.sm_count / Tile::CLUSTER;
    const uint64_t waves =
        gemm.tiles_per_block > 0 ? divide_up(schedule.slot_count, wave * gemm.tiles_per_block) : 1;
    const auto clusters = static_cast<unsigned>(min_u64(schedule.slot_count, waves * wave));
    return launch(wgmma_kernel<Tile>,
                  {clusters * Tile::CLUSTER, BLOCK.threads, stream, BLOCK.shared_bytes,
                   Tile::CLUSTER, schedule.starts_early},
                  maps, gemm);
}

// Both operands are K-major. Only bf16 has the epilogues of USE_LAYER.
template <const gemm_block &BLOCK, gemm_use USE, gemm_use BF16_USE = USE>
cudaError_t launch_wgmma(const gemm *gemm, cudaStream_t stream) {
    switch (gemm->precision) {
    case PRECISION_TF32:
        return launch_tiles<BLOCK, USE, PRECISION_TF32>(*gemm, stream);
    case PRECISION_BF16:
        return launch_tiles<BLOCK, BF16_USE, PRECISION_BF16>(*gemm, stream);
    case PRECISION_FP16:
        return launch_tiles<BLOCK, USE, PRECISION_FP16>(*gemm, stream);
    case PRECISION_FP8:
        return launch_tiles<BLOCK, USE, PRECISION_FP8>(*gemm, stream);
    default:
        return launch_tiles<BLOCK, USE, PRECISION_INT8>(*gemm, stream);
    }
}
