#include "workloads/scrub/shared_kernel.h"

#include "gpu/every_sm.cuh"
#include "gpubench/scale.h"
#include "verify/fault_log.cuh"
#include "verify/pattern.h"

namespace {

constexpr unsigned THREADS = BY_BUILD(512, 64);

struct sm_memory {
    volatile uint32_t *words;
    unsigned count;
    uint64_t first; // the number of words[0] among all the SMs' words
};

__device__ uint32_t pattern_word(pattern pattern, uint64_t word) {
    return pattern_cell(pattern, word).words[0];
}

__device__ void fill(sm_memory memory, pattern pattern) {
    for (unsigned i = threadIdx.x; i < memory.count; i += THREADS) {
        memory.words[i] = pattern_word(pattern, memory.first + i);
    }
    __syncthreads();
}

// It runs backwards, so that a word is read by another thread than the one that wrote it.
__device__ void check(sm_memory memory, pattern pattern, fault_log *log) {
    for (unsigned step = threadIdx.x; step < memory.count; step += THREADS) {
        const unsigned i = memory.count - 1 - step;
        const uint64_t word = memory.first + i;
        word_fault *fault =
            log_words(log, word * sizeof(uint32_t), pattern_word(pattern, word), memory.words[i]);
        if (fault) {
            fault->second_read = memory.words[i];
        }
    }
    __syncthreads();
}

// The kernel has no shared variables of its own: they would be memory that it cannot scrub.
__global__ void __launch_bounds__(THREADS) shared_kernel(shared_pass pass) {
    const unsigned sm = sm_id() % SM_ID_LIMIT;
    const unsigned count = pass.bytes / sizeof(uint32_t);
    const sm_memory memory = {dynamic_shared<uint32_t>(), count, static_cast<uint64_t>(sm) * count};

    if (!claim_sm(&pass.outcome->reached)) {
        return;
    }
    unsigned long long nonzero = 0;
    for (unsigned i = threadIdx.x; i < count; i += THREADS) {
        nonzero += nonzero_bytes(memory.words[i]);
    }
    atomicAdd(&pass.outcome->nonzero, nonzero);

    const pattern random = {PATTERN_RANDOM, 0, pass.key, 0};
    const pattern value = {PATTERN_SOLID, 0, pass.value, 0};
    fill(memory, random);
    const uint64_t injected = pass.injected_offset / sizeof(uint32_t) - memory.first;
    if (threadIdx.x == 0 && injected < count) {
        memory.words[injected] = memory.words[injected] ^ pass.injected_bits;
    }
    __syncthreads();
    check(memory, random, &pass.outcome->log);
    fill(memory, value);
    check(memory, value, &pass.outcome->log);
}

} // namespace

cudaError_t launch_shared_pass(const shared_pass *pass, unsigned blocks, cudaStream_t stream) {
    return launch(shared_kernel, {blocks, THREADS, stream, pass->bytes}, *pass);
}
