// What the files of the stand-in cudart share.
#pragma once

#include "sim.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

// The bytes that the card's memory reads and writes in a second.
double sim_copy_rate(void);
#define SIM_PEAK_BYTES_PER_SECOND (sim_copy_rate() / 0.9)

// Starts every call: counts it, and gives the planted or sticky error that it must return.
cudaError_t sim_call(const char *name);
cudaError_t sim_context_call(const char *name);
bool sim_call_corrupts(void); // whether the call under way damages what it copies

#define SIM_CHECK(code)                                                                            \
    do {                                                                                           \
        cudaError_t sim_code = (code);                                                             \
        if (sim_code != cudaSuccess) {                                                             \
            return sim_code;                                                                       \
        }                                                                                          \
    } while (0)

// Keeps `code` for cudaGetLastError and returns it.
cudaError_t sim_refuse(cudaError_t code);

// A call that real CUDA would refuse or punish. It is said on standard error, where tests see it.
cudaError_t sim_misuse(const char *what);

// Counts what must be released before the process ends.
void sim_hold(int change);

// Moves the clock that events read.
void sim_spend(double seconds);
cudaError_t sim_check_stream(cudaStream_t stream);
int sim_sm_count(void);
uint64_t sim_memory_bytes(int gpu);

// The kernel side: what shim.cuh is built on.
struct sim_place {
    uint3 thread, block;
    dim3 block_size, grid_size;
    unsigned sm;
    bool on_bad_sm;
    void *dynamic_shared;
};

extern struct sim_place sim_place;

// What this SM takes from each sum: 0, or -1 on a bad one. It is constant for a thread's life, and
// saying so takes it out of the loops of products.
__attribute__((const)) float sim_fma_error(void);

cudaError_t sim_launch(const cudaLaunchConfig_t *config, const void *kernel,
                       void (*thread)(const void *), const void *closure);

// Runs one block, of sim_place.block_size threads.
void sim_run_block(void (*thread)(const void *), const void *closure);

// Waits for the block's other live threads; returns how many of them gave a true `vote`.
unsigned sim_block_barrier(bool vote);

// Waits for the warp's other live lanes; returns what each of the 32 offered, 0 for those gone.
const uint64_t *sim_warp_exchange(uint64_t offered);

C_API_END
