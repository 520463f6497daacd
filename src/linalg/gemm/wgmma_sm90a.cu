// Hopper's tensor cores, in a persistent, warp-specialised kernel with tiles of 128 rows. One
// producer thread fills a pipeline of stages by TMA, and two consumer warpgroups multiply 64 rows
// each. The two blocks of a cluster lie one above the other, and each multicasts half of their B.
#include "linalg/gemm/epilogue.cuh"
#include "linalg/gemm/tma.cuh"
#include "linalg/gemm/wgmma.cuh"

namespace {

constexpr unsigned CONSUMER_WARPS = 2 * WARPGROUP_SIZE / WARP_SIZE;
constexpr unsigned THREADS = (CONSUMER_WARPS + 1) * WARP_SIZE;
constexpr unsigned CLUSTER = 2;
constexpr unsigned ROWS = 2 * WGMMA_ROWS;
constexpr unsigned WARP_ROWS = ROWS / CONSUMER_WARPS;

template <unsigned COLUMNS> struct stage {
    uint8_t a[ROWS][SWIZZLE_BYTES];
    uint8_t b[COLUMNS][SWIZZLE_BYTES];
};

template <unsigned COLUMNS> struct shared_storage {
    static constexpr unsigned STAGES = 192 * KIB / sizeof(stage<COLUMNS>);
    stage<COLUMNS> stages[STAGES];
    uint8_t epilogue_tiles[CONSUMER_WARPS][2][WARP_ROWS][SWIZZLE_BYTES];
    uint64_t full[STAGES];
    uint64_t empty[STAGES]; // by the warps of both blocks, since a multicast writes to both
};

struct tensor_maps {
    CUtensorMap a, b, c;
};

template <precision FORMAT_, unsigned COLUMNS_, gemm_major A, gemm_major B> struct wgmma_tile {
    static constexpr precision FORMAT = FORMAT_;
    static constexpr gemm_major A_MAJOR = A;
    static constexpr gemm_major B_MAJOR = B;
    static constexpr unsigned ROWS = ::ROWS;
    static constexpr unsigned COLUMNS = COLUMNS_;
    static constexpr unsigned THREADS = CONSUMER_WARPS * WARP_SIZE;
    static constexpr unsigned ELEMENT_BYTES = FORMAT == PRECISION_TF32 ? 4
                                              : FORMAT == PRECISION_BF16 || FORMAT == PRECISION_FP16
                                                  ? 2
                                                  : 1;
    static constexpr unsigned DEPTH = SWIZZLE_BYTES / ELEMENT_BYTES; // of a stage
    using Output = sum_of<FORMAT>;
    using Shared = shared_storage<COLUMNS>;
    using Pipeline = pipeline_state<Shared::STAGES>;
    using Accumulators = uint32_t[COLUMNS / 2];
};

template <typename Tile, typename Work>
__device__ __forceinline__ void for_each_tile(const gemm &gemm, Work work) {
    for (unsigned slot = blockIdx.x / CLUSTER; slot < gemm.schedule.slot_count;
         slot += gridDim.x / CLUSTER) {
        tile_coord tile;
        if (find_tile<CLUSTER * ROWS, Tile::COLUMNS>(gemm, slot, &tile)) {
            tile.top += blockIdx.x % CLUSTER * ROWS;
            tile.c_top += blockIdx.x % CLUSTER * ROWS;
            work(tile);
        }
    }
}

// Calls load(line, x, y) for each box of so many lines of an operand. K-major they make one box.
// MN-major they make square ones.
template <typename Tile, gemm_major MAJOR, unsigned LINES, typename Load>
__device__ __forceinline__ void for_each_box(unsigned first_line, unsigned k, Load load) {
    if constexpr (MAJOR == GEMM_K_MAJOR) {
        load(0, k * Tile::ELEMENT_BYTES, first_line);
    } else {
#pragma unroll
        for (unsigned line = 0; line < LINES; line += Tile::DEPTH) {
            load(line, (first_line + line) * Tile::ELEMENT_BYTES, k);
        }
    }
}

template <typename Tile>
__device__ __forceinline__ void producer(typename Tile::Shared &shared, const tensor_maps &maps,
                                         const gemm &gemm) {
    constexpr unsigned HALF = Tile::COLUMNS / CLUSTER;
    const unsigned half = blockIdx.x % CLUSTER * HALF;
    const unsigned depth = depth_of(gemm);
    typename Tile::Pipeline pipeline;
    for_each_tile<Tile>(gemm, [&](tile_coord tile) {
        for (unsigned k = tile.first_k; k < tile.first_k + depth; k += Tile::DEPTH) {
            const auto &next = shared.stages[pipeline.index];
            const uint32_t full = shared_address(&shared.full[pipeline.index]);
            mbarrier_wait(shared_address(&shared.empty[pipeline.index]), pipeline.phase ^ 1);
            mbarrier_arrive_expect_tx(full, sizeof next);
            for_each_box<Tile, Tile::B_MAJOR, HALF>(
                tile.left + half, k, [&](unsigned line, unsigned x, unsigned y) {
                    tma_load_multicast(shared_address(next.b[half + line]), maps.b, x, y, full,
                                       (1U << CLUSTER) - 1);
                });
            for_each_box<Tile, Tile::A_MAJOR, ROWS>(
                tile.top, k, [&](unsigned line, unsigned x, unsigned y) {
                    tma_load(shared_address(next.a[line]), maps.a, x, y, full);
                });
            pipeline.advance();
        }
    });
}

// The descriptor of that step of a stage's operand.
template <typename Tile, gemm_major MAJOR>
__device__ __forceinline__ uint64_t step_descriptor(const void *operand, unsigned step) {
    constexpr bool BY_LINES = MAJOR == GEMM_K_MAJOR;
    constexpr unsigned STEP_BYTES = WGMMA_DEPTH_BYTES * (BY_LINES ? 1 : Tile::DEPTH);
    return wgmma_descriptor(shared_address(operand), BY_LINES ? 0 : Tile::DEPTH * SWIZZLE_BYTES) +
           step * STEP_BYTES / 16;
}

// One group of wgmma is always queued behind the one that runs, so a stage is released one
// iteration late.
template <typename Tile>
__device__ __forceinline__ void
mainloop(typename Tile::Shared &shared, typename Tile::Pipeline &pipeline,
         typename Tile::Accumulators &accumulators, unsigned warp, unsigned depth) {
    const unsigned lane = threadIdx.x % WARP_SIZE;
    const auto release_stage = [&](unsigned index) {
        if (lane < CLUSTER) {
            mbarrier_arrive_cluster(shared_address(&shared.empty[index]), lane);
        }
    };
    unsigned previous = 0;
#pragma unroll 1
    for (unsigned k = 0; k < depth; k += Tile::DEPTH, pipeline.advance()) {
        const auto &current = shared.stages[pipeline.index];
        mbarrier_wait(shared_address(&shared.full[pipeline.index]), pipeline.phase);
        wgmma_fence();
#pragma unroll
        for (unsigned step = 0; step < SWIZZLE_BYTES / WGMMA_DEPTH_BYTES; step++) {
            wgmma<Tile::FORMAT, Tile::A_MAJOR, Tile::B_MAJOR>(
                accumulators,
                step_descriptor<Tile, Tile::A_MAJOR>(current.a[warp / 4 * WGMMA_ROWS], step),
                step_descriptor<Tile, Tile::B_MAJOR>(current.b, step), step > 0 ? 1 : k);
        }
        wgmma_commit_group();
        wgmma_wait_older_groups();
        if (k > 0) {
            release_stage(previous);
        }
        previous = pipeline.index;
    }
    wgmma_wait_all(accumulators);
    release_stage(previous);
}

// Of each 8 columns a thread holds two neighbours in one row, and the two 8 rows below them.
__device__ constexpr unsigned pair_row(unsigned pair) {
    return pair % 2 * 8;
}

__device__ constexpr unsigned pair_column(unsigned pair) {
    return pair / 2 * 8;
}

template <typename Stored, unsigned COUNT>
__device__ __forceinline__ void add_residual(uint32_t (&accumulators)[COUNT], const gemm &gemm,
                                             unsigned row, unsigned column) {
#pragma unroll
    for (unsigned i = 0; i < COUNT; i++) {
        const auto pair =
            residual_at<Stored, 2>(gemm, row + pair_row(i / 2), column + pair_column(i / 2));
        accumulators[i] =
            __float_as_uint(__uint_as_float(accumulators[i]) + widened(pair.at[i % 2]));
    }
}

// A warp's 16 rows leave in boxes of 128 bytes a row; it fills one box while the last is copied.
// To subtract, it has the L2 add the negated sums to C, and so never waits for C.
template <typename Tile, gemm_epilogue EPILOGUE>
__device__ __forceinline__ void epilogue(typename Tile::Shared &shared, const CUtensorMap &map,
                                         const gemm &gemm, tile_coord tile,
                                         typename Tile::Accumulators &accumulators, unsigned warp) {
    using Stored = std::conditional_t<EPILOGUE == GEMM_STORE_BF16, uint16_t, float>;
    constexpr bool SUBTRACTS = EPILOGUE == GEMM_SUBTRACT;
    constexpr unsigned BOX_COLUMNS = SWIZZLE_BYTES / sizeof(Stored);
    const unsigned lane = threadIdx.x % WARP_SIZE;
    const unsigned row = lane / 4;
    const unsigned column = lane % 4 * 2;
    if (Tile::FORMAT == PRECISION_BF16 && !SUBTRACTS && gemm.residual != nullptr) {
        add_residual<Stored>(accumulators, gemm, tile.top + warp * WARP_ROWS + row,
                             tile.left + column);
    }
    const float factor = SUBTRACTS && gemm.scale != nullptr ? -*gemm.scale : -1;
    const auto negated = [&](uint32_t sum) {
        return Tile::FORMAT == PRECISION_INT8 ? -sum
                                              : __float_as_uint(factor * __uint_as_float(sum));
    };
    tile_digest digest(SUBTRACTS ? nullptr : record_of<ROWS, Tile::COLUMNS>(gemm, tile),
                       gemm.injection, accumulators[0]);
#pragma unroll
    for (unsigned left = 0; left < Tile::COLUMNS; left += BOX_COLUMNS) {
        const uint32_t box = shared_address(shared.epilogue_tiles[warp][left / BOX_COLUMNS % 2]);
        tma_store_wait<1>();
        __syncwarp();
#pragma unroll
        for (unsigned pair = 0; pair < BOX_COLUMNS / 4; pair++) {
            const unsigned down = pair_row(pair);
            const unsigned across = pair_column(pair);
            const uint32_t at = box + (row + down) * SWIZZLE_BYTES +
                                (((across + column) * sizeof(Stored)) ^ (row * 16));
            uint32_t first = accumulators[left / 2 + 2 * pair];
            const uint32_t second = accumulators[left / 2 + 2 * pair + 1];
            if constexpr (SUBTRACTS) {
                store_shared_pair(at, negated(first), negated(second));
            } else if constexpr (EPILOGUE == GEMM_STORE_BF16) {
                const uint32_t rounded = bf16_pair(__uint_as_float(first), __uint_as_float(second));
                store_shared_word(at, rounded);
                first = with_rounding(__uint_as_float(first), rounded);
            } else {
                store_shared_pair(at, first, second);
            }
            digest.add(first, down, left + across);
            digest.add(second, down, left + across + 1);
        }
        fence_proxy_async();
        __syncwarp();
        if (lane == 0) {
            (SUBTRACTS ? tma_reduce_add : tma_store)(map, (tile.left + left) * sizeof(Stored),
                                                     tile.c_top + warp * WARP_ROWS, box);
        }
    }
    digest.finish(warp * WARP_ROWS + row, column);
}

template <typename Tile>
__device__ __forceinline__ void consumer(typename Tile::Shared &shared, const CUtensorMap &c,
                                         const gemm &gemm, unsigned warp) {
    constexpr bool LAYER = Tile::FORMAT == PRECISION_BF16;
    const bool rounds = LAYER && gemm.epilogue == GEMM_STORE_BF16;
    const unsigned depth = depth_of(gemm);
    typename Tile::Pipeline pipeline;
    typename Tile::Accumulators accumulators = {};
    for_each_tile<Tile>(gemm, [&](tile_coord tile) {
        before_mainloop<USE_NARROW, Tile>(gemm, tile);
        if (LAYER && gemm.residual != nullptr) {
            prefetch_tile<Tile>(gemm, tile, gemm.residual, rounds ? 2 : 4);
        }
        mainloop<Tile>(shared, pipeline, accumulators, warp, depth);
        if (gemm.epilogue == GEMM_SUBTRACT) {
            epilogue<Tile, GEMM_SUBTRACT>(shared, c, gemm, tile, accumulators, warp);
        } else if (rounds) {
            epilogue<Tile, GEMM_STORE_BF16>(shared, c, gemm, tile, accumulators, warp);
        } else {
            epilogue<Tile, GEMM_STORE>(shared, c, gemm, tile, accumulators, warp);
        }
    });
    tma_store_wait<0>();
}

template <typename Tile>
__global__ void __launch_bounds__(THREADS, 1)
    wgmma_kernel(const __grid_constant__ tensor_maps maps, const gemm gemm) {
    auto &shared = swizzle_aligned_shared<typename Tile::Shared>();
    // The shuffle tells the compiler that this is the same throughout a warp.
    const unsigned warp = __shfl_sync(WHOLE_WARP, threadIdx.x / WARP_SIZE, 0);
    launch_dependent_grids();
    if (threadIdx.x == THREADS - 1) {
        prefetch_tensor_map(maps.a);
        prefetch_tensor_map(maps.b);
        prefetch_tensor_map(maps.c);
    }
    if (threadIdx.x < Tile::Shared::STAGES) {
        mbarrier_init(shared_address(&shared.full[threadIdx.x]), 1);
        mbarrier_init(shared_address(&shared.empty[threadIdx.x]), CLUSTER * CONSUMER_WARPS);
    }
    cluster_sync();

    if (warp < CONSUMER_WARPS) {
        consumer<Tile>(shared, maps.c, gemm, warp);
    } else if (threadIdx.x % WARP_SIZE == 0) {
        producer<Tile>(shared, maps, gemm);
    }
    cluster_sync(); // the other block may still arrive at this one's barriers
    wait_on_prior_grid();
}

template <const gemm_block &BLOCK, precision FORMAT, gemm_major A = GEMM_K_MAJOR,
          gemm_major B = GEMM_K_MAJOR>
cudaError_t launch_tiles(const gemm &gemm, cudaStream_t stream) {
    using Tile = wgmma_tile<FORMAT, BLOCK.tiling.columns, A, B>;
    static_assert(describes(BLOCK, {{ROWS, Tile::COLUMNS, CLUSTER},
                                    THREADS,
                                    sizeof(typename Tile::Shared) + SWIZZLE_ALIGNMENT,
                                    1}));
    const gemm_schedule &schedule = gemm.schedule;
    const uint64_t c_bytes = gemm.epilogue == GEMM_STORE_BF16 ? sizeof(uint16_t) : sizeof(float);
    const mapped_matrix c = {gemm.c, uint64_t{gemm.m} * gemm_output_count(schedule.splits),
                             gemm.n * c_bytes, gemm.c_stride * c_bytes,
                             gemm.epilogue == GEMM_SUBTRACT && FORMAT != PRECISION_INT8};
    tensor_maps maps;
    if (!tensor_map_make(&maps.a, mapped_operand(gemm.a, gemm.m, gemm.k, Tile::ELEMENT_BYTES),
                         A == GEMM_K_MAJOR ? ROWS : Tile::DEPTH, SWIZZLE_BYTES) ||
        !tensor_map_make(&maps.b, mapped_operand(gemm.b, gemm.n, gemm.k, Tile::ELEMENT_BYTES),
                         B == GEMM_K_MAJOR ? Tile::COLUMNS / CLUSTER : Tile::DEPTH,
                         SWIZZLE_BYTES) ||
        !tensor_map_make(&maps.c, c, WARP_ROWS, SWIZZLE_BYTES)) {
        return cudaErrorInvalidValue;
    }
    const unsigned wave = schedule.sm_count / CLUSTER;
    const unsigned waves =
        gemm.tiles_per_block > 0
            ? blocks_for(schedule.slot_count, uint64_t{wave} * gemm.tiles_per_block)
            : 1;
    const auto clusters =
        static_cast<unsigned>(min_u64(schedule.slot_count, uint64_t{waves} * wave));
    return launch(
        wgmma_kernel<Tile>,
        {clusters * CLUSTER, THREADS, stream, BLOCK.shared_bytes, CLUSTER, schedule.starts_early},
        maps, gemm);
}

template <const gemm_block &BLOCK> cudaError_t launch_wgmma(const gemm *gemm, cudaStream_t stream) {
    if (gemm->a.major == GEMM_MN_MAJOR) {
        return launch_tiles<BLOCK, PRECISION_BF16, GEMM_MN_MAJOR, GEMM_MN_MAJOR>(*gemm, stream);
    }
    if (gemm->b.major == GEMM_MN_MAJOR) {
        return launch_tiles<BLOCK, PRECISION_BF16, GEMM_K_MAJOR, GEMM_MN_MAJOR>(*gemm, stream);
    }
    switch (gemm->precision) {
    case PRECISION_TF32:
        return launch_tiles<BLOCK, PRECISION_TF32>(*gemm, stream);
    case PRECISION_BF16:
        return launch_tiles<BLOCK, PRECISION_BF16>(*gemm, stream);
    case PRECISION_FP16:
        return launch_tiles<BLOCK, PRECISION_FP16>(*gemm, stream);
    case PRECISION_FP8:
        return launch_tiles<BLOCK, PRECISION_FP8>(*gemm, stream);
    default:
        return launch_tiles<BLOCK, PRECISION_INT8>(*gemm, stream);
    }
}

} // namespace

gemm_launcher *const gemm_wgmma_wide = launch_wgmma<WGMMA_WIDE_BLOCK>;
gemm_launcher *const gemm_wgmma_narrow = launch_wgmma<WGMMA_NARROW_BLOCK>;
