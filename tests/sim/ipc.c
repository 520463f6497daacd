// CUDA's IPC. Workers inherit one file in memory, and an exported allocation moves into a part of
// it.
#include "peers.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EXPORT_LIMIT = 1024, PEERS_WITHOUT_NVSWITCH = 8 };

struct export {
    pid_t pid;
    int gpu;
    void *start; // in its own process; NULL once it is freed
    size_t bytes;
    off_t offset;
    atomic_int importers;
};

static struct {
    atomic_int count;
    _Atomic off_t end;
    struct export exports[EXPORT_LIMIT];
} *node;

static int file = -1;

static struct {
    struct sim_import mapping;
    struct export *export;
} imports[SIM_MAX_GPUS];
static size_t import_count;

__attribute__((constructor)) static void make_node(void) {
    file = memfd_create("gpubench-sim", MFD_CLOEXEC);
    // A test may start the program with a standard stream closed, whose number this must not take.
    while (file >= 0 && file <= STDERR_FILENO) {
        int low = file;
        file = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    node = mmap(NULL, sizeof *node, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (file < 0 || node == MAP_FAILED) {
        abort();
    }
}

// Linux writes less than 2 GiB in one call.
static bool copy_to_file(const char *start, size_t bytes, off_t offset) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = pwrite(file, start + done, bytes - done, offset + (off_t)done);
        if (written <= 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *devPtr) {
    SIM_CHECK(sim_context_call(__func__));
    size_t bytes = sim_device_allocation_bytes(devPtr);
    if (sim_setting("no-ipc", sim_gpu(), 0)) {
        return sim_refuse(cudaErrorNotSupported);
    }
    if (bytes == 0 || bytes % SIM_SHARED_BLOCK_BYTES != 0) {
        return sim_misuse("IPC shares a whole allocation, and should share whole 2 MiB blocks");
    }
    int number = node->count++;
    off_t offset = atomic_fetch_add(&node->end, (off_t)bytes);
    if (number >= EXPORT_LIMIT || !copy_to_file(devPtr, bytes, offset) ||
        mmap(devPtr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset) ==
            MAP_FAILED) {
        return sim_refuse(cudaErrorMemoryAllocation);
    }
    node->exports[number] = (struct export){getpid(), sim_gpu(), devPtr, bytes, offset, 0};
    memset(handle, 0, sizeof *handle);
    memcpy(handle->reserved, &number, sizeof number);
    return cudaSuccess;
}

// An importer that hangs or dies never unmaps, so only a test with no such fault sets `strict-ipc`.
void sim_unshare(void *start) {
    for (int i = 0; i < node->count && i < EXPORT_LIMIT; i++) {
        struct export *export = &node->exports[i];
        if (export->start == start && export->pid == getpid()) {
            if (export->importers > 0 && sim_setting("strict-ipc", sim_gpu(), 0)) {
                sim_misuse("memory was freed while another process had it mapped");
            }
            export->start = NULL;
            if (mmap(start, export->bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
                abort();
            }
        }
    }
}

static cudaError_t check_import(const struct export *export) {
    int gpu = sim_gpu();
    if (export->pid == getpid() || !sim_can_access_peer(gpu, export->gpu)) {
        return sim_misuse("a handle from this process, or from a GPU that is no peer");
    }
    if (import_count >= PEERS_WITHOUT_NVSWITCH && !sim_setting("nvlinks", gpu, 0)) {
        return sim_refuse(cudaErrorTooManyPeers);
    }
    bool refused = !export->start || sim_pair_setting("peer-unmappable", gpu, export->gpu, 0);
    return refused ? sim_refuse(cudaErrorMapBufferObjectFailed) : cudaSuccess;
}

cudaError_t cudaIpcOpenMemHandle(void **devPtr, cudaIpcMemHandle_t handle, unsigned flags) {
    SIM_CHECK(sim_context_call(__func__));
    int number = 0;
    memcpy(&number, handle.reserved, sizeof number);
    if (flags != cudaIpcMemLazyEnablePeerAccess || number < 0 || number >= node->count ||
        import_count == COUNT_OF(imports)) {
        return sim_misuse("a bad IPC handle, bad flags, or mappings that were never closed");
    }
    struct export *export = &node->exports[number];
    SIM_CHECK(check_import(export));
    *devPtr = mmap(NULL, export->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, export->offset);
    if (*devPtr == MAP_FAILED) {
        return sim_refuse(cudaErrorMemoryAllocation);
    }
    export->importers++;
    imports[import_count].mapping = (struct sim_import){*devPtr, export->bytes, export->gpu};
    imports[import_count++].export = export;
    sim_hold(1);
    return cudaSuccess;
}

cudaError_t cudaIpcCloseMemHandle(void *devPtr) {
    for (size_t i = 0; i < import_count; i++) {
        if (imports[i].mapping.start == devPtr) {
            munmap(devPtr, imports[i].mapping.bytes);
            imports[i].export->importers--;
            imports[i] = imports[--import_count];
            sim_hold(-1);
            return sim_context_call(__func__);
        }
    }
    return sim_misuse("a close of memory that was not opened by IPC");
}

const struct sim_import *sim_import_at(const void *address) {
    for (size_t i = 0; i < import_count; i++) {
        if ((uintptr_t)address - (uintptr_t)imports[i].mapping.start < imports[i].mapping.bytes) {
            return &imports[i].mapping;
        }
    }
    return NULL;
}

bool sim_is_imported(const void *address) {
    return sim_import_at(address);
}
