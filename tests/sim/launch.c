// Checks a launch as CUDA would, then runs its blocks one at a time.
#include "cards.h"
#include "core/clock.h"
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

struct sim_place sim_place;

float sim_fma_error(void) {
    return sim_place.on_bad_sm ? -1 : 0;
}

static const void *opted_in_kernel;
static size_t opted_in_bytes;

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    SIM_CHECK(sim_context_call(__func__));
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) {
        return cudaSuccess;
    }
    opted_in_kernel = func;
    opted_in_bytes = (size_t)value;
    return value <= card_limits(sim_card(sim_gpu()))->shared_bytes_per_block
               ? cudaSuccess
               : sim_misuse("more shared memory than a block may have");
}

// With code=80, the card runs code that was built for sm_80, as when ARCH leaves its own out.
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    (void)func;
    SIM_CHECK(sim_context_call(__func__));
    const int code = (int)sim_setting("code", sim_gpu(), sim_card(sim_gpu())->compute_capability);
    *attr = (struct cudaFuncAttributes){
        .maxThreadsPerBlock = 1024, .ptxVersion = code, .binaryVersion = code};
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize) {
    (void)func;
    const struct launch_needs needs = {.threads = blockSize, .shared_bytes = dynamicSMemSize};
    *numBlocks = card_blocks_per_sm(sim_card(sim_gpu()), &needs);
    return sim_context_call(__func__);
}

static cudaError_t check_shape(const cudaLaunchConfig_t *config, const void *kernel) {
    dim3 grid = config->gridDim;
    if (config->blockDim.z > 64 || !grid.x || !grid.y || !grid.z || grid.x > INT32_MAX ||
        grid.y > 65535 || grid.z > 65535) {
        return sim_misuse("a grid or block outside the launch limits");
    }
    const struct launch_needs needs = launch_needs_of(config);
    if (needs.shared_bytes > CARD_SHARED_BYTES_WITHOUT_OPT_IN &&
        (kernel != opted_in_kernel || needs.shared_bytes > opted_in_bytes)) {
        return sim_misuse("more than 48 KiB of shared memory with no opt-in");
    }
    const char *refusal = card_refusal(sim_card(sim_gpu()), &needs);
    if (refusal) {
        return sim_misuse(refusal);
    }
    return needs.cluster_blocks > 1 ? sim_misuse("a cluster, whose blocks cannot run in turn")
                                    : cudaSuccess;
}

// The driver compiles PTX at the first launch, on a card that the binary has no native code for.
static void compile_once(void) {
    static bool compiled;
    if (!compiled) {
        const double end = clock_seconds() + (double)sim_setting("compile-ms", sim_gpu(), 0) / 1e3;
        while (clock_seconds() < end) {
            // A compile burns processor time, which is how the supervisor tells it from a hang.
        }
        compiled = true;
    }
}

cudaError_t sim_launch(const cudaLaunchConfig_t *config, const void *kernel,
                       void (*thread)(const void *), const void *closure) {
    SIM_CHECK(sim_context_call("cudaLaunchKernelEx"));
    SIM_CHECK(sim_check_stream(config->stream));
    SIM_CHECK(check_shape(config, kernel));
    compile_once();

    dim3 grid = config->gridDim;
    dim3 size = config->blockDim;
    // Exactly as large as asked, so that ASan sees an overrun.
    void *shared = malloc(config->dynamicSmemBytes);
    uint64_t blocks = (uint64_t)grid.x * grid.y * grid.z;
    uint64_t sm_count = (uint64_t)sim_sm_count();
    int64_t bad_sm = sim_setting("bad-sm", sim_gpu(), -1);
    for (uint64_t i = 0; i < blocks; i++) {
        memset(shared, 0xcd, config->dynamicSmemBytes);
        sim_place = (struct sim_place){
            .block = {(unsigned)(i % grid.x), (unsigned)(i / grid.x % grid.y),
                      (unsigned)(i / grid.x / grid.y)},
            .block_size = size,
            .grid_size = grid,
            .sm = (unsigned)(i % sm_count),
            .on_bad_sm = (int64_t)(i % sm_count) == bad_sm,
            .dynamic_shared = shared,
        };
        sim_run_block(thread, closure);
        sim_memory_settle();
    }
    free(shared);
    const uint64_t threads = blocks * round_up((uint64_t)size.x * size.y * size.z, 32);
    const double speed = (double)sim_setting("kernel-percent", sim_gpu(), 100) / 100 *
                         (double)sim_setting("time-share", sim_gpu(), 100) / 100;
    sim_spend((2e-6 + (double)threads * 2e-9) / speed);
    return cudaSuccess;
}
