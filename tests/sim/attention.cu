// Attention's path for sm_80, with ldmatrix and mma.sync for bf16 as the PTX guide lays them out.
#include "gpu/runs.cuh"
#include "linalg/bf16.cuh"
#include "linalg/layer/kernels.h"

template <gemm_major MAJOR = GEMM_K_MAJOR> void ldmatrix_x4(uint32_t (&to)[4], const void *row) {
    const uint64_t *const rows = sim_warp_exchange(reinterpret_cast<uintptr_t>(row));
    const unsigned line = sim_lane() / 4;
    const unsigned pair = sim_lane() % 4 * 2;
    for (unsigned block = 0; block < 4; block++) {
        const auto at = [&](unsigned y, unsigned x) -> uint32_t {
            return sim_bits_as<const uint16_t *>(rows[block * 8 + y])[x];
        };
        to[block] = MAJOR == GEMM_K_MAJOR ? at(line, pair) | at(line, pair + 1) << 16
                                          : at(pair, line) | at(pair + 1, line) << 16;
    }
}

// It touches only its own arrays, and is most of the simulated step's time under the sanitizers.
template <precision FORMAT>
__attribute__((no_sanitize("address", "undefined"))) void
mma_sync(run_of<float, 2> &upper, run_of<float, 2> &lower, const uint32_t *a, const uint32_t *b) {
    // A lane can be one exchange ahead of the others, so they take turns with two sets of operands.
    static struct {
        float a[16][16], b[16][8];
    } operands[32][2];
    static unsigned turns[1024];
    auto &shared = operands[threadIdx.x / 32][turns[threadIdx.x]++ % 2];
    const unsigned line = threadIdx.x % 32 / 4;
    const unsigned pair = threadIdx.x % 4 * 2;
    const auto widen = [](uint32_t word, unsigned half) {
        return __builtin_bit_cast(float, word >> half * 16 << 16);
    };
    for (unsigned i = 0; i < 8; i++) {
        shared.a[line + i / 2 % 2 * 8][pair + i / 4 * 8 + i % 2] = widen(a[i / 2], i % 2);
    }
    for (unsigned i = 0; i < 4; i++) {
        shared.b[pair + i / 2 * 8 + i % 2][line] = widen(b[i / 2], i % 2);
    }
    sim_warp_exchange(0);
    for (unsigned k = 0; k < 16; k++) {
        for (unsigned i = 0; i < 2; i++) {
            upper.at[i] += shared.a[line][k] * shared.b[k][pair + i];
            lower.at[i] += shared.a[line + 8][k] * shared.b[k][pair + i];
        }
    }
}

#define attention_runs_on attention_runs_on_a_real_card // NOLINT(readability-identifier-naming)
#include "linalg/layer/attention_sm80.cu"               // NOLINT(bugprone-suspicious-include)
#undef attention_runs_on

// So that every command runs with no settings, the simulator's own card has these instructions too.
bool attention_runs_on(const device *device) {
    return !sim_setting_text("card", sim_gpu()) || attention_runs_on_a_real_card(device);
}

// A simulated Hopper takes the same path.
cudaError_t attention_wgmma(const attention *problem, attention_pass pass,
                            const layer_launch *how) {
    return attention_mma(problem, pass, how);
}
