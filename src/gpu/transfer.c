// Waits, copies and fills on the GPU's main stream.
#include "gpu/gpu.h"

bool gpu_wait(struct gpu *gpu) {
    return GPU_OK(gpu, cudaStreamSynchronize(gpu->stream));
}

bool gpu_copy(struct gpu *gpu, void *to, const void *from, uint64_t bytes) {
    GPU_TRY(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->stream));
    return gpu_wait(gpu);
}

bool gpu_fill(struct gpu *gpu, void *memory, int byte, uint64_t bytes) {
    return GPU_OK(gpu, cudaMemsetAsync(memory, byte, bytes, gpu->stream));
}

bool gpu_flip_bits(struct gpu *gpu, void *word, uint32_t mask) {
    uint32_t bits = 0;
    TRY(gpu_copy(gpu, &bits, word, sizeof bits));
    bits ^= mask;
    return gpu_copy(gpu, word, &bits, sizeof bits);
}
