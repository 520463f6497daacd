// Checks a launch as CUDA would, then runs its blocks one at a time.
#include "core/clock.h"
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum { SHARED_BYTES = 64 * 1024, SHARED_BYTES_WITHOUT_OPT_IN = 48 * 1024 };

struct sim_place sim_place;

static const void *opted_in_kernel;

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    SIM_CHECK(sim_context_call(__func__));
    if (attr == cudaFuncAttributeMaxDynamicSharedMemorySize) {
        opted_in_kernel = func;
        return value <= SHARED_BYTES ? cudaSuccess
                                     : sim_misuse("more shared memory than an SM has");
    }
    return cudaSuccess;
}

static cudaError_t check_shape(const cudaLaunchConfig_t *config, const void *kernel) {
    dim3 grid = config->gridDim;
    dim3 block = config->blockDim;
    uint64_t threads = (uint64_t)block.x * block.y * block.z;
    if (threads == 0 || threads > 1024 || block.z > 64 || !grid.x || !grid.y || !grid.z ||
        grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535) {
        return sim_misuse("a grid or block outside the launch limits");
    }
    if (config->dynamicSmemBytes > SHARED_BYTES_WITHOUT_OPT_IN && kernel != opted_in_kernel) {
        return sim_misuse("more than 48 KiB of shared memory with no opt-in");
    }
    return config->numAttrs ? sim_misuse("a launch attribute that needs sm_90") : cudaSuccess;
}

// The driver compiles PTX at the first launch, on a card that the binary has no native code for.
static void compile_once(void) {
    static bool compiled;
    if (!compiled) {
        clock_sleep((double)sim_setting("compile-ms", sim_gpu(), 0) / 1e3);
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
    sim_spend(2e-6 + (double)(blocks * round_up((uint64_t)size.x * size.y * size.z, 32)) * 2e-9);
    return cudaSuccess;
}
