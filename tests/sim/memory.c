// Allocations, copies and fills. Fresh memory is dirty, and ranges are checked.
#include "cards.h"
#include "peers.h"
#include "runtime.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum place { ON_DEVICE, MANAGED, PINNED };
enum { MAX_ALLOCATIONS = 4096, ALIGNMENT = 256, DIRT = 0xcd };

static struct allocation {
    char *start;
    size_t bytes;
    enum place place;
} allocations[MAX_ALLOCATIONS];
static size_t allocation_count;

static const struct allocation *holder_of(const void *address) {
    for (size_t i = 0; i < allocation_count; i++) {
        if ((uintptr_t)address - (uintptr_t)allocations[i].start < allocations[i].bytes) {
            return &allocations[i];
        }
    }
    return NULL;
}

void *sim_device_address(uint64_t offset) {
    for (size_t i = 0; i < allocation_count; i++) {
        if (allocations[i].place == ON_DEVICE) {
            if (offset < allocations[i].bytes) {
                return allocations[i].start + offset;
            }
            offset -= allocations[i].bytes;
        }
    }
    return NULL;
}

size_t sim_device_allocation_bytes(const void *start) {
    const struct allocation *holder = holder_of(start);
    return holder && holder->start == start && holder->place == ON_DEVICE ? holder->bytes : 0;
}

static uint64_t free_bytes(void) {
    uint64_t used = (uint64_t)sim_setting("used-mib", sim_gpu(), 0) * MIB;
    for (size_t i = 0; i < allocation_count; i++) {
        used += allocations[i].place == PINNED ? 0 : allocations[i].bytes;
    }
    return max_u64(sim_memory_bytes(sim_gpu()), used) - used;
}

// Page faults would cost more than the kernels that sweep the memory.
static void use_huge_pages(char *start, size_t bytes) {
    if (bytes >= 2 * MIB) {
        madvise(start - (uintptr_t)start % SIM_PAGE_BYTES + SIM_PAGE_BYTES, bytes - SIM_PAGE_BYTES,
                MADV_HUGEPAGE);
    }
}

static cudaError_t allocate(const char *call, void **memory, size_t bytes, enum place place) {
    SIM_CHECK(sim_context_call(call));
    if (place == MANAGED && bytes > free_bytes()) {
        return sim_misuse("more managed memory than is free can hang a GPU");
    }
    uint64_t largest = (uint64_t)sim_setting("largest-allocation", sim_gpu(), INT64_MAX);
    if (allocation_count == MAX_ALLOCATIONS ||
        (place == ON_DEVICE && bytes > min_u64(free_bytes(), largest)) ||
        posix_memalign(memory, bytes % SIM_SHARED_BLOCK_BYTES ? ALIGNMENT : SIM_PAGE_BYTES,
                       bytes) != 0) {
        return sim_refuse(cudaErrorMemoryAllocation);
    }
    if (place == ON_DEVICE && sim_setting("trace", sim_gpu(), 0)) {
        fprintf(stderr, "simulator: allocated %zu bytes\n", bytes);
    }
    use_huge_pages(*memory, bytes);
    memset(*memory, DIRT, bytes);
    allocations[allocation_count++] = (struct allocation){*memory, bytes, place};
    sim_hold(1);
    sim_memory_settle();
    return cudaSuccess;
}

static cudaError_t release(const char *call, void *memory, bool pinned) {
    size_t i = 0;
    while (i < allocation_count && allocations[i].start != memory) {
        i++;
    }
    if (i == allocation_count || (allocations[i].place == PINNED) != pinned) {
        return memory ? sim_misuse("a release of what was not allocated so")
                      : sim_context_call(call);
    }
    memmove(&allocations[i], &allocations[i + 1], (--allocation_count - i) * sizeof *allocations);
    sim_unshare(memory);
    free(memory);
    sim_hold(-1);
    sim_memory_settle();
    return sim_context_call(call);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return allocate(__func__, devPtr, size, ON_DEVICE);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    (void)flags;
    return allocate(__func__, devPtr, size, MANAGED);
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return allocate(__func__, ptr, size, PINNED);
}

cudaError_t cudaFree(void *devPtr) {
    return release(__func__, devPtr, false);
}

cudaError_t cudaFreeHost(void *ptr) {
    return release(__func__, ptr, true);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    SIM_CHECK(sim_context_call(__func__));
    *free = free_bytes();
    *total = sim_memory_bytes(sim_gpu());
    return cudaSuccess;
}

static bool on_gpu(const void *address) {
    const struct allocation *holder = holder_of(address);
    return holder ? holder->place != PINNED : sim_is_imported(address);
}

static cudaError_t check_range(const void *address, size_t bytes) {
    const struct allocation *holder = holder_of(address);
    bool overruns =
        holder && bytes > holder->bytes - (size_t)((const char *)address - holder->start);
    return overruns ? sim_misuse("a range that runs past its allocation") : cudaSuccess;
}

static void spend_on(double bytes) {
    sim_spend(1e-8 + bytes / sim_copy_rate());
}

// The host's link moves a fifth of what the memory does, and over PCIe no more than that carries.
static double host_link_slowness(void) {
    const double most = sim_card(sim_gpu())->integrated ? INFINITY : 25e9;
    return fmax(5, sim_copy_rate() / most);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    SIM_CHECK(sim_context_call(__func__));
    SIM_CHECK(sim_check_stream(stream));
    if (count == 0) {
        return cudaSuccess;
    }
    int direction = 2 * on_gpu(src) + on_gpu(dst); // as enum cudaMemcpyKind counts
    if (kind != cudaMemcpyDefault && (int)kind != direction) {
        return sim_misuse("a copy's direction does not match its addresses");
    }
    SIM_CHECK(check_range(dst, count));
    SIM_CHECK(check_range(src, count));
    if (sim_is_imported(dst) || sim_is_imported(src)) {
        return sim_peer_copy(dst, src, count);
    }
    memcpy(dst, src, count);
    ((unsigned char *)dst)[count / 2] ^= sim_call_corrupts();
    spend_on((double)count * (direction == cudaMemcpyDeviceToDevice ? 2 : host_link_slowness()));
    sim_memory_settle();
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    SIM_CHECK(sim_context_call(__func__));
    SIM_CHECK(sim_check_stream(stream));
    if ((int)kind != 2 * on_gpu(src) + on_gpu(dst) || width > dpitch || width > spitch) {
        return sim_misuse("a 2D copy's direction or pitch is wrong");
    }
    SIM_CHECK(check_range(dst, (height - 1) * dpitch + width));
    SIM_CHECK(check_range(src, (height - 1) * spitch + width));
    for (size_t row = 0; row < height; row++) {
        memcpy((char *)dst + row * dpitch, (const char *)src + row * spitch, width);
    }
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    SIM_CHECK(sim_context_call(__func__));
    SIM_CHECK(sim_check_stream(stream));
    if (count > 0 && !holder_of(devPtr)) {
        return sim_misuse("a fill of memory that CUDA did not allocate");
    }
    SIM_CHECK(check_range(devPtr, count));
    memset(devPtr, value, count);
    spend_on((double)count);
    sim_memory_settle();
    return cudaSuccess;
}

static cudaError_t check_managed(const char *call, const void *address, size_t bytes) {
    SIM_CHECK(sim_context_call(call));
    const struct allocation *holder = holder_of(address);
    if (!holder || holder->place != MANAGED || !sim_setting("concurrent-managed", sim_gpu(), 1)) {
        return sim_misuse("prefetch and advice need managed memory and concurrent access");
    }
    return check_range(address, bytes);
}

#if CUDART_VERSION >= 13000
#define PREFETCH_TARGET struct cudaMemLocation location, __attribute__((unused)) unsigned flags
#define ADVICE_TARGET struct cudaMemLocation location
#else
#define PREFETCH_TARGET int location
#define ADVICE_TARGET int location
#endif

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, PREFETCH_TARGET,
                                 cudaStream_t stream) {
    (void)location;
    SIM_CHECK(check_managed(__func__, devPtr, count));
    spend_on((double)count * 5);
    return sim_check_stream(stream);
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          ADVICE_TARGET) {
    (void)advice;
    (void)location;
    return check_managed(__func__, devPtr, count);
}
