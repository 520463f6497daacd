// The shared layer: one opened GPU, every call on it checked, and everything taken from it owned,
// so that an early return leaks nothing.
#pragma once

#include "gpubench/device.h"
#include "gpubench/error.h"

#include <cuda_runtime_api.h>

C_API_BEGIN

struct gpu_resource;
struct gpu_watch;

struct gpu {
    struct device device;
    struct error error;  // why the last function that returned false did so
    cudaStream_t stream; // non-blocking; NULL until gpu_open
    bool lost;           // a fault has made the context unusable
    // The job that is running on the card, or "". Beside one we hold at most a quarter of the
    // memory that was free at first, and more is refused with ERROR_BUSY.
    char busy_with[320];
    uint64_t bytes_left_to_job;
    struct gpu_watch *watch;
    struct gpu_resource *resources;
    size_t resource_count, resource_capacity;
};

// Wraps every CUDA call and launch. It also tells the supervisor that the worker is waiting on
// the driver, which is how a hang is told from slow work.
#define GPU_OK(gpu, call)                                                                          \
    (gpu_enter_call(gpu, #call), gpu_leave(gpu, call, #call, __FILE__, __LINE__))
#define GPU_TRY(gpu, call) TRY(GPU_OK(gpu, call))

// gpu_enter is for a call that launches or compiles, and waits for no earlier work.
void gpu_enter(struct gpu *gpu);
void gpu_enter_call(struct gpu *gpu, const char *call);
MUST_CHECK bool gpu_leave(struct gpu *gpu, cudaError_t code, const char *call, const char *file,
                          int line);

// False, with ERROR_STOPPED, once the supervisor or a signal has asked for an end.
MUST_CHECK bool gpu_continues(struct gpu *gpu);

// Neither makes a context. gpu_describe fills gpu->device.
MUST_CHECK bool gpu_count(struct gpu *gpu, int *count);
MUST_CHECK bool gpu_describe(struct gpu *gpu, int index);

// Makes the context and the stream for gpu->device.
MUST_CHECK bool gpu_open(struct gpu *gpu);
MUST_CHECK bool gpu_close(struct gpu *gpu);

// `pointer` is the address of a pointer of any type. A refusal is ERROR_NO_ROOM and leaves the GPU
// usable. Device and managed memory beyond what is reported free is refused without asking.
MUST_CHECK bool gpu_allocate(struct gpu *gpu, void *pointer, uint64_t bytes);
MUST_CHECK bool gpu_allocate_managed(struct gpu *gpu, void *pointer, uint64_t bytes);
MUST_CHECK bool gpu_allocate_pinned(struct gpu *gpu, void *pointer, uint64_t bytes);
MUST_CHECK bool gpu_allocate_host(struct gpu *gpu, void *pointer, uint64_t bytes);
MUST_CHECK bool gpu_memory(struct gpu *gpu, uint64_t *free_bytes, uint64_t *total_bytes);

// The free memory, less what is left to a running job.
MUST_CHECK bool gpu_usable_memory(struct gpu *gpu, uint64_t *bytes);

// Refuses to take so much of an integrated GPU's memory that the host starves.
MUST_CHECK bool gpu_spare_the_host(struct gpu *gpu, uint64_t bytes, uint64_t free_bytes,
                                   enum error_kind refusal);

// Refuses, with ERROR_NO_ROOM, work whose allocations together would not fit.
MUST_CHECK bool gpu_require_memory(struct gpu *gpu, uint64_t bytes);

MUST_CHECK bool gpu_make_stream(struct gpu *gpu, cudaStream_t *stream, bool high_priority);
MUST_CHECK bool gpu_make_event(struct gpu *gpu, cudaEvent_t *event);

// Hands over anything else that must be released, such as a graph or a library's handle.
void gpu_own(struct gpu *gpu, cudaError_t (*release)(void *), void *handle);

// Waits for the device, then releases, newest first, what was taken since gpu_mark.
size_t gpu_mark(const struct gpu *gpu);
MUST_CHECK bool gpu_release_to(struct gpu *gpu, size_t mark);

// These work on gpu->stream. gpu_copy waits for the copy; gpu_fill only queues.
MUST_CHECK bool gpu_wait(struct gpu *gpu);
MUST_CHECK bool gpu_copy(struct gpu *gpu, void *to, const void *from, uint64_t bytes);
MUST_CHECK bool gpu_fill(struct gpu *gpu, void *memory, int byte, uint64_t bytes);

// For --inject-fault: flips the bits of `mask` in one 32-bit word of device or managed memory.
MUST_CHECK bool gpu_flip_bits(struct gpu *gpu, void *word, uint32_t mask);

C_API_END
