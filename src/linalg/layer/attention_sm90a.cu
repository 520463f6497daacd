// Attention on Hopper. One producer thread loads by TMA, and two warpgroups take 64 rows of a tile
// each, so that one has the tensor cores while the other computes its exponentials.
#include "linalg/gemm/tma.cuh"
#include "linalg/gemm/wgmma.cuh"
#include "linalg/layer/attention_dkdv.cuh"
#include "linalg/layer/attention_dq.cuh"
#include "linalg/layer/attention_forward.cuh"

namespace {

constexpr unsigned THREADS = 3 * WARPGROUP_SIZE;
constexpr unsigned BOX_ROWS = 64;
constexpr unsigned BOX_COLUMNS = SWIZZLE_BYTES / sizeof(bf16);
constexpr unsigned DEPTH = 16; // of one wgmma

template <unsigned ROWS> struct shared_head {
    bf16 at[HEAD_SIZE / BOX_COLUMNS][ROWS][BOX_COLUMNS];
};

template <typename Pass, unsigned STEP> struct attention_storage {
    using Resident = shared_head<ATTENTION_TILE>[Pass::RESIDENT_MATRICES];
    using Stage = shared_head<STEP>[2];
    // As many as fit beside the resident tile.
    static constexpr unsigned STAGES =
        (Pass::RESIDENT_MATRICES == 1 ? 192 : 128) * KIB / sizeof(Stage);
    static constexpr bool STREAMS_SOFTMAX = Pass::RESIDENT == side::KEYS;
    Resident resident;
    Stage stages[STAGES];
    alignas(16) softmax_row softmax[STAGES][STREAMS_SOFTMAX ? STEP : 1];
    uint64_t full[STAGES], empty[STAGES];
    uint64_t resident_full, resident_empty;
};

struct attention_maps {
    CUtensorMap qkv, d_out;
};

#define FLOATS_4(i) "+f"(c.at[i]), "+f"(c.at[(i) + 1]), "+f"(c.at[(i) + 2]), "+f"(c.at[(i) + 3])
#define FLOATS_16(i) FLOATS_4(i), FLOATS_4((i) + 4), FLOATS_4((i) + 8), FLOATS_4((i) + 12)
#define FLOATS_32(i) FLOATS_16(i), FLOATS_16((i) + 16)
#define FIRST_32                                                                                   \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "   \
    "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define WGMMA_BF16(columns) "wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32.bf16.bf16 "

// c = a b^T, or c += a b^T, from shared memory.
template <unsigned COLUMNS>
__device__ __forceinline__ void wgmma_shared(fragment<COLUMNS> &c, uint64_t a, uint64_t b,
                                             unsigned accumulate) {
    if constexpr (COLUMNS == 64) {
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %34, 0; " WGMMA_BF16(64) //
                     "{" FIRST_32 "}, %32, %33, p, 1, 1, 0, 0; }"
                     : FLOATS_32(0)
                     : "l"(a), "l"(b), "r"(accumulate));
    } else {
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %66, 0; " WGMMA_BF16(128) //
                     "{" WGMMA_FIRST_64 "}, %64, %65, p, 1, 1, 0, 0; }"
                     : FLOATS_32(0), FLOATS_32(32)
                     : "l"(a), "l"(b), "r"(accumulate));
    }
}

// c += a b, with a in registers.
__device__ __forceinline__ void wgmma_registers(fragment<HEAD_SIZE> &c, const uint32_t *a,
                                                uint64_t b) {
    asm volatile(WGMMA_BF16(128) "{" WGMMA_FIRST_64 "}, {%64, %65, %66, %67}, %68, 1, 1, 1, 1;"
                 : FLOATS_32(0), FLOATS_32(32)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}

// Keeps the compiler from moving an access to these registers past a fence or a wait.
template <unsigned COLUMNS> __device__ __forceinline__ void pin(fragment<COLUMNS> &values) {
#pragma unroll
    for (float &value : values.at) {
        asm volatile("" : "+f"(value)::"memory");
    }
}

template <unsigned COLUMNS> __device__ __forceinline__ void pin(packed_fragment<COLUMNS> &values) {
#pragma unroll
    for (uint32_t &value : values.at) {
        asm volatile("" : "+r"(value)::"memory");
    }
}

template <typename Pass, unsigned STEP> struct wgmma_core {
    attention_storage<Pass, STEP> &shared;
    unsigned warpgroup;
    pipeline_state<attention_storage<Pass, STEP>::STAGES> stage;

    __device__ __forceinline__ void next_step() {
        mbarrier_wait(shared_address(&shared.full[stage.index]), stage.phase);
    }

    __device__ __forceinline__ const softmax_row *streamed_softmax() const {
        return shared.softmax[stage.index];
    }

    __device__ __forceinline__ void scores(fragment<STEP> &c, unsigned i) {
        const uint64_t a =
            wgmma_descriptor(shared_address(shared.resident[i].at[0][warpgroup * WGMMA_ROWS]));
        const uint64_t b = wgmma_descriptor(shared_address(&shared.stages[stage.index][i]));
        wgmma_fence();
#pragma unroll
        for (unsigned k = 0; k < HEAD_SIZE; k += DEPTH) {
            const auto offset = [k](unsigned rows) {
                return (k / BOX_COLUMNS * rows * BOX_COLUMNS + k % BOX_COLUMNS) * sizeof(bf16) / 16;
            };
            wgmma_shared(c, a + offset(ATTENTION_TILE), b + offset(STEP), k);
        }
        wgmma_commit_group();
    }

    __device__ __forceinline__ void accumulate(fragment<HEAD_SIZE> &c, packed_fragment<STEP> a,
                                               unsigned i) {
        const uint64_t b =
            wgmma_descriptor(shared_address(&shared.stages[stage.index][i]), STEP * SWIZZLE_BYTES);
        pin(a);
        pin(c);
        wgmma_fence();
#pragma unroll
        for (unsigned k = 0; k < STEP; k += DEPTH) {
            wgmma_registers(c, &a.at[k / 4], b + k * SWIZZLE_BYTES / 16);
        }
        wgmma_commit_group();
    }

    template <unsigned PENDING, typename... Fragments>
    __device__ __forceinline__ void wait(Fragments &...complete) {
        asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
        (pin(complete), ...);
    }

    __device__ __forceinline__ static void release(uint64_t &mbarrier) {
        if (threadIdx.x % WARP_SIZE == 0) {
            mbarrier_arrive(shared_address(&mbarrier));
        }
    }

    __device__ __forceinline__ void end_step() {
        if constexpr (attention_storage<Pass, STEP>::STREAMS_SOFTMAX) {
            // Every thread has read those rows itself, and TMA is about to overwrite them.
            fence_proxy_async();
            mbarrier_arrive(shared_address(&shared.empty[stage.index]));
        } else {
            release(shared.empty[stage.index]);
        }
        stage.advance();
    }

    __device__ __forceinline__ void end_tile() {
        release(shared.resident_empty);
    }
};

template <unsigned ROWS>
__device__ __forceinline__ void load_head(shared_head<ROWS> &to, const attention_maps &maps,
                                          head_source source, unsigned token, uint32_t mbarrier) {
#pragma unroll
    for (unsigned box = 0; box < HEAD_SIZE / BOX_COLUMNS; box++) {
#pragma unroll
        for (unsigned row = 0; row < ROWS; row += BOX_ROWS) {
            tma_load(shared_address(to.at[box][row]), source.in_d_out ? maps.d_out : maps.qkv,
                     (source.column + box * BOX_COLUMNS) * sizeof(bf16), token + row, mbarrier);
        }
    }
}

template <typename Pass, unsigned STEP>
__device__ __forceinline__ void produce(attention_storage<Pass, STEP> &shared,
                                        const attention_maps &maps, const attention &problem,
                                        const layer_launch &how) {
    using Storage = attention_storage<Pass, STEP>;
    constexpr unsigned SOFTMAX_BYTES = Storage::STREAMS_SOFTMAX ? sizeof shared.softmax[0] : 0;
    pipeline_state<Storage::STAGES> stage;
    pipeline_state<1> resident;
    for_each_attention_tile<Pass::RESIDENT, STEP>(problem, how, [&](const auto &tile) {
        const uint32_t resident_full = shared_address(&shared.resident_full);
        mbarrier_wait(shared_address(&shared.resident_empty), resident.phase ^ 1);
        resident.advance();
        mbarrier_arrive_expect_tx(resident_full, sizeof shared.resident);
#pragma unroll
        for (unsigned i = 0; i < Pass::RESIDENT_MATRICES; i++) {
            load_head(shared.resident[i], maps,
                      source_of(problem, Pass::RESIDENT, i, tile.rows.head), tile.rows.token,
                      resident_full);
        }
#pragma unroll 1
        for (unsigned step = 0; step < tile.steps(); step++, stage.advance()) {
            const head_rows rows = tile.streamed(step);
            const uint32_t full = shared_address(&shared.full[stage.index]);
            mbarrier_wait(shared_address(&shared.empty[stage.index]), stage.phase ^ 1);
            mbarrier_arrive_expect_tx(full, sizeof shared.stages[0] + SOFTMAX_BYTES);
#pragma unroll
            for (unsigned i = 0; i < 2; i++) {
                load_head(shared.stages[stage.index][i], maps,
                          source_of(problem, tile.STREAMED, i, rows.head), rows.token, full);
            }
            if constexpr (Storage::STREAMS_SOFTMAX) {
                asm volatile(
                    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                    " [%0], [%1], %2, [%3];" ::"r"(shared_address(shared.softmax[stage.index])),
                    "l"(softmax_of(problem, rows)), "n"(SOFTMAX_BYTES), "r"(full)
                    : "memory");
            }
        }
    });
}

template <typename Pass, unsigned STEP>
__global__ void __launch_bounds__(THREADS, 1)
    attention_wgmma_kernel(const __grid_constant__ attention_maps maps, const attention problem,
                           const layer_launch how) {
    auto &shared = swizzle_aligned_shared<attention_storage<Pass, STEP>>();
    // The shuffle tells the compiler that this is the same throughout a warp.
    const unsigned warpgroup = __shfl_sync(WHOLE_WARP, threadIdx.x / WARPGROUP_SIZE, 0);
    if (threadIdx.x == 0) {
        for (unsigned i = 0; i < shared.STAGES; i++) {
            mbarrier_init(shared_address(&shared.full[i]), 1);
            mbarrier_init(shared_address(&shared.empty[i]),
                          ATTENTION_WARPS * (shared.STREAMS_SOFTMAX ? WARP_SIZE : 1));
        }
        mbarrier_init(shared_address(&shared.resident_full), 1);
        mbarrier_init(shared_address(&shared.resident_empty), ATTENTION_WARPS);
    }
    __syncthreads();

    if (warpgroup == ATTENTION_TILE / WGMMA_ROWS) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        if (threadIdx.x % WARPGROUP_SIZE == 0) {
            produce(shared, maps, problem, how);
        }
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
        wgmma_core<Pass, STEP> core = {shared, warpgroup, {}};
        pipeline_state<1> resident;
        for_each_attention_tile<Pass::RESIDENT, STEP>(problem, how, [&](const auto &tile) {
            output_digest digest;
            mbarrier_wait(shared_address(&shared.resident_full), resident.phase);
            resident.advance();
            Pass::run(core, problem, tile, digest);
            digest.finish(how.records[tile.number]);
        });
    }
}

bool map_heads(CUtensorMap *map, const bf16 *matrix, uint32_t tokens, uint32_t width) {
    const uint64_t row_bytes = width * sizeof(bf16);
    return tensor_map_make(map, {matrix, tokens, row_bytes, row_bytes, false}, BOX_ROWS,
                           SWIZZLE_BYTES);
}

template <typename Pass, unsigned STEP>
cudaError_t launch_pass(const attention &problem, const layer_launch &how) {
    attention_maps maps;
    if (!map_heads(&maps.qkv, problem.qkv, problem.tokens, attention_qkv_width(problem.groups)) ||
        !map_heads(&maps.d_out, problem.d_out, problem.tokens,
                   attention_out_width(problem.groups))) {
        return cudaErrorInvalidValue;
    }
    constexpr size_t SHARED_BYTES = sizeof(attention_storage<Pass, STEP>) + SWIZZLE_ALIGNMENT;
    return launch(attention_wgmma_kernel<Pass, STEP>,
                  {how.sm_count, THREADS, how.stream, SHARED_BYTES}, maps, problem, how);
}

} // namespace

cudaError_t attention_wgmma(const attention *problem, attention_pass pass,
                            const layer_launch *how) {
    switch (pass) {
    case ATTENTION_FORWARD:
        return launch_pass<attention_forward, 128>(*problem, *how);
    case ATTENTION_DQ:
        return launch_pass<attention_dq, 128>(*problem, *how);
    default:
        return launch_pass<attention_dkdv, 64>(*problem, *how);
    }
}
