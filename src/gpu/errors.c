// Turns CUDA's codes into errors that say whose fault it is and what to do.
#include "core/clock.h"
#include "gpu/gpu.h"
#include "gpu/watch.h"

#include <string.h>

struct cuda_diagnosis {
    cudaError_t code;
    enum error_kind kind;
    const char *meaning;
};

static const char FAULTED[] = "the GPU faulted";

// Headers before CUDA 12.8 have no name for it.
#define CUDA_ERROR_CONTAINED ((cudaError_t)226)

// After an ERROR_DEVICE the process cannot use CUDA again. Any other code is ERROR_CANNOT_RUN.
static const struct cuda_diagnosis DIAGNOSES[] = {
    {cudaErrorMemoryAllocation, ERROR_NO_ROOM, "too little memory"},
    {cudaErrorStubLibrary, ERROR_CANNOT_RUN,
     "no driver: the toolkit's stub libcuda was loaded in its place; check LD_LIBRARY_PATH"},
    {cudaErrorInsufficientDriver, ERROR_CANNOT_RUN,
     "the NVIDIA driver is older than this build's CUDA; update it, or rebuild with an older "
     "toolkit"},
    {cudaErrorSystemDriverMismatch, ERROR_CANNOT_RUN,
     "the driver's library and kernel module differ in version; reload the module or reboot"},
    {cudaErrorSystemNotReady, ERROR_CANNOT_RUN,
     "the system is not ready; is the fabric manager running?"},
    {cudaErrorNoDevice, ERROR_CANNOT_RUN,
     "no GPU is visible; check CUDA_VISIBLE_DEVICES and nvidia-smi"},
    {cudaErrorDevicesUnavailable, ERROR_BUSY,
     "the GPU is busy: another process holds it in exclusive mode"},
    {cudaErrorNoKernelImageForDevice, ERROR_CANNOT_RUN,
     "this build has no code for this GPU; run `make ARCH=native` on this machine, or use a "
     "portable package from `make dist`"},
    {cudaErrorUnsupportedPtxVersion, ERROR_CANNOT_RUN,
     "the NVIDIA driver is too old to compile this build's PTX; update the driver, or run `make "
     "ARCH=native` on this machine, which needs no PTX"},
    {cudaErrorLaunchTimeout, ERROR_DEVICE,
     "a display's watchdog ended a kernel that did not finish in time"},
    {cudaErrorECCUncorrectable, ERROR_DEVICE, "an uncorrectable ECC error"},
    {cudaErrorNvlinkUncorrectable, ERROR_DEVICE, "an uncorrectable NVLink error"},
    {CUDA_ERROR_CONTAINED, ERROR_DEVICE, "a hardware error that the GPU contained"},
    {cudaErrorIllegalAddress, ERROR_DEVICE, FAULTED},
    {cudaErrorAssert, ERROR_DEVICE, FAULTED},
    {cudaErrorHardwareStackError, ERROR_DEVICE, FAULTED},
    {cudaErrorIllegalInstruction, ERROR_DEVICE, FAULTED},
    {cudaErrorMisalignedAddress, ERROR_DEVICE, FAULTED},
    {cudaErrorInvalidAddressSpace, ERROR_DEVICE, FAULTED},
    {cudaErrorInvalidPc, ERROR_DEVICE, FAULTED},
    {cudaErrorLaunchFailure, ERROR_DEVICE, FAULTED},
};

static struct cuda_diagnosis diagnose(cudaError_t code, bool has_context) {
    // At start-up this code usually means that the driver is set up badly. Later, the GPU has died.
    if (code == cudaErrorUnknown && has_context) {
        return (struct cuda_diagnosis){code, ERROR_DEVICE,
                                       "the GPU or its driver failed during the work"};
    }
    int driver_version = 0;
    if (code == cudaErrorInsufficientDriver &&
        cudaDriverGetVersion(&driver_version) == cudaSuccess && driver_version == 0) {
        return (struct cuda_diagnosis){
            code, ERROR_CANNOT_RUN,
            "no driver: NVIDIA's libcuda.so.1 was not found; in a container, "
            "start it with the GPUs passed in"};
    }
    for (size_t i = 0; i < COUNT_OF(DIAGNOSES); i++) {
        if (DIAGNOSES[i].code == code) {
            return DIAGNOSES[i];
        }
    }
    return (struct cuda_diagnosis){code, ERROR_CANNOT_RUN, cudaGetErrorString(code)};
}

void gpu_enter_call(struct gpu *gpu, const char *call) {
    if (gpu->watch) {
        gpu->watch->waits_for_device =
            strstr(call, "Synchronize") || strstr(call, "Memcpy") || strstr(call, "release");
        gpu->watch->waiting_since = clock_seconds();
    }
}

void gpu_enter(struct gpu *gpu) {
    gpu_enter_call(gpu, "");
}

bool gpu_leave(struct gpu *gpu, cudaError_t code, const char *call, const char *file, int line) {
    if (gpu->watch) {
        gpu->watch->waiting_since = 0;
        bool drained = strstr(call, "Synchronize");
        gpu->watch->queued_calls = drained ? 0 : gpu->watch->queued_calls + 1;
    }
    if (code == cudaSuccess) {
        return true;
    }
    struct cuda_diagnosis diagnosis = diagnose(code, gpu->stream);
    gpu->lost |= diagnosis.kind == ERROR_DEVICE;
    cudaGetLastError(); // or the next launch would be blamed for it
    return FAIL(&gpu->error, diagnosis.kind, "%s (%s from %.*s at %s:%d)", diagnosis.meaning,
                cudaGetErrorName(code), (int)strcspn(call, "("), call, file, line);
}

bool gpu_continues(struct gpu *gpu) {
    int stop = gpu->watch ? gpu->watch->stop : 0;
    if (stop == STOP_FOR_DEADLINE) {
        return FAIL(&gpu->error, ERROR_STOPPED, "the timeout came first");
    }
    return stop == 0 || FAIL(&gpu->error, ERROR_STOPPED, "stopped by signal %d", stop);
}
