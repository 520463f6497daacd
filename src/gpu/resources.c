// Everything that is taken from a GPU, and giving it back.
#include "core/allocate.h"
#include "core/units.h"
#include "gpu/gpu.h"

#include <stdlib.h>
#include <string.h>

struct gpu_resource {
    cudaError_t (*release)(void *);
    void *handle;
};

static cudaError_t release_host(void *memory) {
    free(memory);
    return cudaSuccess;
}

static cudaError_t release_stream(void *stream) {
    return cudaStreamDestroy(stream);
}

static cudaError_t release_event(void *event) {
    return cudaEventDestroy(event);
}

void gpu_own(struct gpu *gpu, cudaError_t (*release)(void *), void *handle) {
    if (gpu->resource_count == gpu->resource_capacity) {
        gpu->resource_capacity = max_u64(2 * gpu->resource_capacity, 64);
        gpu->resources =
            must_resize(gpu->resources, gpu->resource_capacity, sizeof *gpu->resources);
    }
    gpu->resources[gpu->resource_count++] = (struct gpu_resource){release, handle};
}

size_t gpu_mark(const struct gpu *gpu) {
    return gpu->resource_count;
}

bool gpu_release_to(struct gpu *gpu, size_t mark) {
    bool released = !gpu->stream || GPU_OK(gpu, cudaDeviceSynchronize());
    while (gpu->resource_count > mark) {
        struct gpu_resource resource = gpu->resources[--gpu->resource_count];
        struct error first = gpu->error;
        bool succeeded = GPU_OK(gpu, resource.release(resource.handle));
        if (!released) {
            gpu->error = first;
        }
        released &= succeeded;
    }
    return released;
}

bool gpu_open(struct gpu *gpu) {
    GPU_TRY(gpu, cudaSetDevice(gpu->device.index));
    return gpu_make_stream(gpu, &gpu->stream, false);
}

bool gpu_close(struct gpu *gpu) {
    bool released = gpu_release_to(gpu, 0);
    free(gpu->resources);
    gpu->resources = NULL;
    gpu->resource_capacity = 0;
    gpu->stream = NULL;
    return released;
}

bool gpu_memory(struct gpu *gpu, uint64_t *free_bytes, uint64_t *total_bytes) {
    size_t available = 0;
    size_t total = 0;
    GPU_TRY(gpu, cudaMemGetInfo(&available, &total));
    *free_bytes = available;
    *total_bytes = total;
    return true;
}

bool gpu_usable_memory(struct gpu *gpu, uint64_t *bytes) {
    uint64_t total_bytes = 0;
    TRY(gpu_memory(gpu, bytes, &total_bytes));
    if (gpu->busy_with[0] && gpu->bytes_left_to_job == 0) {
        gpu->bytes_left_to_job = *bytes - *bytes / 4;
    }
    *bytes -= min_u64(*bytes, gpu->bytes_left_to_job);
    return true;
}

bool gpu_spare_the_host(struct gpu *gpu, uint64_t bytes, uint64_t free_bytes,
                        enum error_kind refusal) {
    return !gpu->device.integrated || (double)bytes <= 0.9 * (double)free_bytes ||
           FAIL(&gpu->error, refusal,
                "this GPU's memory is the host's, and taking all of it can freeze the machine: "
                "ask for at most 90%% of the %s free",
                quantity((double)free_bytes, UNIT_BYTES).text);
}

bool gpu_require_memory(struct gpu *gpu, uint64_t bytes) {
    uint64_t free_bytes = 0;
    TRY(gpu_usable_memory(gpu, &free_bytes));
    if (gpu->busy_with[0] && bytes > free_bytes) {
        return FAIL(&gpu->error, ERROR_BUSY,
                    "the GPU is in use by %s, and this would take over a quarter of its free "
                    "memory: ask for less, or give --even-if-busy",
                    gpu->busy_with);
    }
    TRY(bytes > free_bytes || gpu_spare_the_host(gpu, bytes, free_bytes, ERROR_NO_ROOM));
    return bytes <= free_bytes ||
           FAIL(&gpu->error, ERROR_NO_ROOM, "too little GPU memory: %s is needed and %s is free",
                quantity((double)bytes, UNIT_BYTES).text,
                quantity((double)free_bytes, UNIT_BYTES).text);
}

static bool hand_over(struct gpu *gpu, cudaError_t (*release)(void *), void *memory,
                      void *pointer) {
    gpu_own(gpu, release, memory);
    memcpy(pointer, (const void *)&memory, sizeof memory);
    return true;
}

bool gpu_allocate(struct gpu *gpu, void *pointer, uint64_t bytes) {
    void *memory = NULL;
    TRY(gpu_require_memory(gpu, bytes));
    GPU_TRY(gpu, cudaMalloc(&memory, bytes));
    return hand_over(gpu, cudaFree, memory, pointer);
}

bool gpu_allocate_managed(struct gpu *gpu, void *pointer, uint64_t bytes) {
    void *memory = NULL;
    TRY(gpu_require_memory(gpu, bytes));
    GPU_TRY(gpu, cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal));
    return hand_over(gpu, cudaFree, memory, pointer);
}

bool gpu_allocate_pinned(struct gpu *gpu, void *pointer, uint64_t bytes) {
    if (bytes >= 64 * MIB && bytes > host_available_bytes()) {
        return FAIL(&gpu->error, ERROR_NO_ROOM, "out of host memory: %s cannot be pinned",
                    quantity((double)bytes, UNIT_BYTES).text);
    }
    void *memory = NULL;
    GPU_TRY(gpu, cudaMallocHost(&memory, bytes));
    return hand_over(gpu, cudaFreeHost, memory, pointer);
}

bool gpu_allocate_host(struct gpu *gpu, void *pointer, uint64_t bytes) {
    void *memory = host_allocate(bytes, &gpu->error);
    return memory && hand_over(gpu, release_host, memory, pointer);
}

bool gpu_make_stream(struct gpu *gpu, cudaStream_t *stream, bool high_priority) {
    int least = 0;
    int greatest = 0;
    GPU_TRY(gpu, cudaDeviceGetStreamPriorityRange(&least, &greatest));
    GPU_TRY(gpu, cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking,
                                              high_priority ? greatest : least));
    gpu_own(gpu, release_stream, *stream);
    return true;
}

bool gpu_make_event(struct gpu *gpu, cudaEvent_t *event) {
    GPU_TRY(gpu, cudaEventCreate(event));
    gpu_own(gpu, release_event, *event);
    return true;
}
