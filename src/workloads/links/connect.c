// Two workers learn the path between their GPUs, and map each other's buffers through CUDA's IPC.
#include "workloads/links/state.h"

#include <string.h>

struct route_end {
    struct path_end end;
    int can_access;
};

bool partner_find_path(struct links *links, struct partner *partner) {
    struct gpu *gpu = links->run->gpu;
    if (text_equal(group_peer(links->group, partner->rank).uuid, gpu->device.uuid)) {
        partner->path = PATH_ON_ONE_GPU;
        partner->accessible = true;
        return true;
    }

    struct route_end here = {.end = path_end_towards(&links->ends, partner->endpoint.pci_address)};
    struct route_end there;
    GPU_TRY(gpu, cudaDeviceCanAccessPeer(&here.can_access, gpu->device.index, partner->index));
    TRY(group_sendrecv(links->group, partner->rank, &here, &there, sizeof here));
    partner->path = path_between(here.end, there.end);
    partner->accessible = here.can_access && there.can_access;
    if (!partner->accessible) {
        error_record(&partner->obstacle, ERROR_UNSUPPORTED,
                     "the driver offers no peer access to GPU %d", partner_number(links, partner));
    }
    return true;
}

// These say what the platform lacks. Any other refusal is of something that it had promised.
static bool is_unsupported(cudaError_t code) {
    return code == cudaErrorNotSupported || code == cudaErrorPeerAccessUnsupported ||
           code == cudaErrorTooManyPeers || code == cudaErrorDevicesUnavailable;
}

// No link has a part in this call, and platforms without IPC refuse it with many different codes.
static bool export_buffers(struct links *links, cudaIpcMemHandle_t *handle) {
    struct gpu *gpu = links->run->gpu;
    gpu_enter(gpu);
    cudaError_t code = cudaIpcGetMemHandle(handle, links->outbox);
    bool exported = gpu_leave(gpu, code, "cudaIpcGetMemHandle", __FILE__, __LINE__);
    if (!exported && !gpu->lost) {
        links->reason_for_leaving = "cannot share its memory between processes";
        return FAIL(&gpu->error, ERROR_UNSUPPORTED,
                    "this platform cannot share GPU memory between processes (CUDA IPC gave %s)",
                    cudaGetErrorName(code));
    }
    return exported;
}

bool endpoints_exchange(struct links *links) {
    struct endpoint own = {0};
    struct endpoint all[LIST_LIMIT] = {0};
    memcpy(own.pci_address, links->run->gpu->device.pci_address, sizeof own.pci_address);
    TRY(export_buffers(links, &own.handle));
    TRY(group_allgather(links->group, &own, all, sizeof own));
    EACH_PARTNER(partner, links) {
        partner->endpoint = all[partner->rank];
    }
    return true;
}

bool partner_map(struct links *links, struct partner *partner) {
    struct gpu *gpu = links->run->gpu;
    void *mapped = NULL;
    gpu_enter(gpu);
    cudaError_t code =
        cudaIpcOpenMemHandle(&mapped, partner->endpoint.handle, cudaIpcMemLazyEnablePeerAccess);
    if (gpu_leave(gpu, code, "cudaIpcOpenMemHandle", __FILE__, __LINE__)) {
        partner->outbox = mapped;
        partner->inbox = partner->outbox + links->capacity;
    }
    if (gpu->lost) {
        return false;
    }

    cudaError_t their_code = cudaSuccess;
    TRY(group_sendrecv(links->group, partner->rank, &code, &their_code, sizeof code));
    if (code != cudaSuccess) {
        error_record(&partner->obstacle,
                     is_unsupported(code) ? ERROR_UNSUPPORTED : ERROR_CANNOT_RUN,
                     "GPU %d cannot map the memory of GPU %d: %.800s", device_number(&gpu->device),
                     partner_number(links, partner), gpu->error.message);
    } else if (their_code != cudaSuccess) {
        error_record(&partner->obstacle,
                     is_unsupported(their_code) ? ERROR_UNSUPPORTED : ERROR_CANNOT_RUN,
                     "GPU %d cannot map the memory of GPU %d: %s", partner_number(links, partner),
                     device_number(&gpu->device), cudaGetErrorName(their_code));
    }
    return partner->obstacle.kind == ERROR_NONE || partner_unmap(links, partner);
}

bool partner_unmap(struct links *links, struct partner *partner) {
    void *mapped = partner->outbox;
    partner->outbox = partner->inbox = NULL;
    return !mapped || GPU_OK(links->run->gpu, cudaIpcCloseMemHandle(mapped));
}
