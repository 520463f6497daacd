// What the stand-in NVRTC (nvrtc.c) includes before a user's kernel.
#pragma once

#include "shim.cuh"

#include <assert.h>
#include <stdio.h>
#include <utility>

// All else is hidden, so that the linker drops the host's code, and its calls of the runtime.
#define SIM_EXPORT extern "C" __attribute__((visibility("default")))

// Every other launch runs a block's warps in reverse, so that a race gives differing answers.
extern "C" bool sim_warps_reversed;

inline uint3 sim_user_thread() {
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    unsigned rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    if (sim_warps_reversed && threads % 32 == 0) {
        rank = threads - 32 - rank / 32 * 32 + rank % 32;
    }
    return {rank % blockDim.x, rank / blockDim.x % blockDim.y, rank / blockDim.x / blockDim.y};
}
#define threadIdx sim_user_thread()

template <typename... Parameters, size_t... INDICES>
void sim_apply(void (*kernel)(Parameters...), void **arguments, std::index_sequence<INDICES...>) {
    kernel(*static_cast<Parameters *>(arguments[INDICES])...);
}

template <typename... Parameters> void sim_apply(void (*kernel)(Parameters...), void **arguments) {
    sim_apply(kernel, arguments, std::index_sequence_for<Parameters...>{});
}
