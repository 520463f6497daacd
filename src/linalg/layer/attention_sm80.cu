// Attention on the tensor cores of sm_80 and later, through mma.sync. Each warp takes 16 rows of a
// tile. The steps are short enough for two to fit in the shared memory of a desktop card.
#include "gpu/async_copy.cuh"
#include "linalg/layer/attention_dkdv.cuh"
#include "linalg/layer/attention_dq.cuh"
#include "linalg/layer/attention_forward.cuh"

#ifdef __CUDACC__ // the simulator brings its own ldmatrix and mma.sync
#include "linalg/gemm/mma.cuh"
#endif

namespace {

constexpr unsigned THREADS = ATTENTION_WARPS * WARP_SIZE;
constexpr unsigned CHUNKS = HEAD_SIZE / bf16x8::LENGTH;

// c += a b, where a is 16 by 16 and b 16 by 8.
__device__ __forceinline__ void mma_bf16(float *c, const uint32_t *a, const uint32_t *b) {
    auto *const halves = reinterpret_cast<run_of<float, 2> *>(c);
    mma_sync<PRECISION_BF16>(halves[0], halves[1], a, b);
}

// The 16-byte chunks of a row trade places, so that a column of them meets no bank conflict.
template <unsigned ROWS> struct swizzled_head {
    uint4 chunks[ROWS][CHUNKS];

    __device__ __forceinline__ uint4 *at(unsigned row, unsigned chunk) {
        return &chunks[row][chunk ^ (row % min(CHUNKS, 8U))];
    }

    __device__ __forceinline__ void load(const attention &problem, head_source source,
                                         unsigned token) {
        const size_t width = source.in_d_out ? attention_out_width(problem.groups)
                                             : attention_qkv_width(problem.groups);
        const bf16 *const from = (source.in_d_out ? problem.d_out : problem.qkv) + source.column;
        for (unsigned i = threadIdx.x; i < ROWS * CHUNKS; i += THREADS) {
            const bf16 *const row = from + (token + i / CHUNKS) * width;
            cp_async(at(i / CHUNKS, i % CHUNKS), reinterpret_cast<const uint4 *>(row) + i % CHUNKS);
        }
    }
};

template <typename Pass, unsigned STEP> struct mma_core {
    struct storage {
        swizzled_head<ATTENTION_TILE> resident[Pass::RESIDENT_MATRICES];
        swizzled_head<STEP> stages[2][2];
        softmax_row softmax[2][STEP];
    };

    storage &shared;
    const attention &problem;
    const attention_tile<Pass::RESIDENT, STEP> &tile;
    unsigned step = 0;

    __device__ __forceinline__ void load_step(unsigned number) {
        const head_rows rows = tile.streamed(number);
        for (unsigned i = 0; i < 2; i++) {
            shared.stages[number % 2][i].load(
                problem, source_of(problem, tile.STREAMED, i, rows.head), rows.token);
        }
        if (Pass::RESIDENT == side::KEYS && threadIdx.x < STEP) {
            cp_async(&shared.softmax[number % 2][threadIdx.x],
                     softmax_of(problem, rows) + threadIdx.x);
        }
    }

    __device__ __forceinline__ void begin_tile() {
        for (unsigned i = 0; i < Pass::RESIDENT_MATRICES; i++) {
            shared.resident[i].load(problem, source_of(problem, Pass::RESIDENT, i, tile.rows.head),
                                    tile.rows.token);
        }
        load_step(0);
    }

    __device__ __forceinline__ void next_step() {
        cp_async_wait_all();
        __syncthreads();
        if (step + 1 < tile.steps()) {
            load_step(step + 1);
        }
    }

    __device__ __forceinline__ const softmax_row *streamed_softmax() const {
        return shared.softmax[step % 2];
    }

    __device__ __forceinline__ void scores(fragment<STEP> &c, unsigned i) {
        const unsigned lane = threadIdx.x % WARP_SIZE;
        const unsigned top = threadIdx.x / WARP_SIZE * 16;
        c = {};
#pragma unroll
        for (unsigned chunk = 0; chunk < CHUNKS; chunk += 2) {
            uint32_t a[4];
            ldmatrix_x4(a, shared.resident[i].at(top + lane % 16, chunk + lane / 16));
#pragma unroll
            for (unsigned n = 0; n < STEP; n += 16) {
                uint32_t b[4];
                ldmatrix_x4(b, shared.stages[step % 2][i].at(n + lane / 16 * 8 + lane % 8,
                                                             chunk + lane / 8 % 2));
                mma_bf16(&c.at[n / 2], a, &b[0]);
                mma_bf16(&c.at[n / 2 + 4], a, &b[2]);
            }
        }
    }

    __device__ __forceinline__ void accumulate(fragment<HEAD_SIZE> &c,
                                               const packed_fragment<STEP> &a, unsigned i) {
        const unsigned lane = threadIdx.x % WARP_SIZE;
#pragma unroll
        for (unsigned k = 0; k < STEP; k += 16) {
#pragma unroll
            for (unsigned chunk = 0; chunk < CHUNKS; chunk += 2) {
                uint32_t b[4];
                ldmatrix_x4<GEMM_MN_MAJOR>(
                    b, shared.stages[step % 2][i].at(k + lane % 16, chunk + lane / 16));
                mma_bf16(&c.at[4 * chunk], &a.at[k / 4], &b[0]);
                mma_bf16(&c.at[4 * chunk + 4], &a.at[k / 4], &b[2]);
            }
        }
    }

    template <unsigned PENDING, typename... Fragments>
    __device__ __forceinline__ void wait(Fragments &.../* complete already */) {}

    __device__ __forceinline__ void end_step() {
        step++;
    }

    __device__ __forceinline__ void end_tile() {
        __syncthreads();
    }
};

template <typename Pass, unsigned STEP>
__global__ void __launch_bounds__(THREADS, 1)
    attention_mma_kernel(const attention problem, const layer_launch how) {
    using Core = mma_core<Pass, STEP>;
    for_each_attention_tile<Pass::RESIDENT, STEP>(problem, how, [&](const auto &tile) {
        Core core = {*dynamic_shared<typename Core::storage>(), problem, tile};
        output_digest digest;
        core.begin_tile();
        Pass::run(core, problem, tile, digest);
        digest.finish(how.records[tile.number]);
    });
}

template <typename Pass, unsigned STEP>
cudaError_t launch_pass(const attention &problem, const layer_launch &how) {
    constexpr size_t SHARED_BYTES = sizeof(typename mma_core<Pass, STEP>::storage);
    static_assert(SHARED_BYTES <= 99 * KIB);
    return launch(attention_mma_kernel<Pass, STEP>,
                  {how.sm_count, THREADS, how.stream, SHARED_BYTES}, problem, how);
}

} // namespace

bool attention_runs_on(const device *device) {
    return device->compute_capability >= 80;
}

cudaError_t attention_mma(const attention *problem, attention_pass pass, const layer_launch *how) {
    switch (pass) {
    case ATTENTION_FORWARD:
        return launch_pass<attention_forward, 64>(*problem, *how);
    case ATTENTION_DQ:
        return launch_pass<attention_dq, 32>(*problem, *how);
    default:
        return launch_pass<attention_dkdv, 32>(*problem, *how);
    }
}
