// Errors: planted, sticky and last. Also the leak count.
#include "runtime.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static cudaError_t last_error, sticky_error;
static int held;
static bool corrupts;

cudaError_t sim_refuse(cudaError_t code) {
    last_error = code;
    return code;
}

cudaError_t sim_misuse(const char *what) {
    fprintf(stderr, "simulator: misuse: %s\n", what);
    return sim_refuse(cudaErrorInvalidValue);
}

void sim_hold(int change) {
    held += change;
}

__attribute__((destructor)) static void report_leaks(void) {
    if (held != 0) {
        fprintf(stderr, "simulator: leak: %d CUDA resources were never released\n", held);
    }
}

static bool is_sticky(cudaError_t code) {
    return code == cudaErrorECCUncorrectable || code == cudaErrorIllegalAddress ||
           code == cudaErrorUnknown || code == (cudaError_t)226 || code == cudaErrorLaunchTimeout ||
           code == cudaErrorAssert ||
           (code >= cudaErrorHardwareStackError && code <= cudaErrorLaunchFailure);
}

bool sim_call_corrupts(void) {
    return corrupts;
}

cudaError_t sim_call(const char *name) {
    static int64_t calls;
    int gpu = sim_gpu();
    calls++;
    corrupts = calls == sim_setting("corrupt-call", gpu, 0);
    if (sim_setting("trace", gpu, 0)) {
        fprintf(stderr, "simulator: call %lld on GPU %d: %s\n", (long long)calls, gpu, name);
    }
    if (calls == sim_setting("stall-call", gpu, 0)) {
        sim_spend(0.01);
    }
    while (calls == sim_setting("hang", gpu, 0)) {
        pause();
    }
    if (calls == sim_setting("crash", gpu, 0)) {
        raise(SIGABRT);
    }
    if (calls == sim_setting("fail-call", gpu, 0)) {
        cudaError_t code = (cudaError_t)sim_setting("fail-code", gpu, cudaErrorUnknown);
        fprintf(stderr, "simulator: failing %s\n", name);
        sticky_error = is_sticky(code) ? code : cudaSuccess;
        return sim_refuse(code);
    }
    return sticky_error ? sim_refuse(sticky_error) : cudaSuccess;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t code = last_error;
    last_error = sticky_error;
    return code;
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME_OF(code)                                                                              \
    if (error == (code))                                                                           \
    return #code
    NAME_OF(cudaSuccess);
    NAME_OF(cudaErrorInvalidValue);
    NAME_OF(cudaErrorMemoryAllocation);
    NAME_OF(cudaErrorInsufficientDriver);
    NAME_OF(cudaErrorDevicesUnavailable);
    NAME_OF(cudaErrorNoDevice);
    NAME_OF(cudaErrorNoKernelImageForDevice);
    NAME_OF(cudaErrorMapBufferObjectFailed);
    NAME_OF(cudaErrorECCUncorrectable);
    NAME_OF(cudaErrorIllegalAddress);
    NAME_OF(cudaErrorLaunchFailure);
    NAME_OF(cudaErrorAssert);
    return "cudaErrorUnknown";
}

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorInvalidValue ? "invalid argument" : "unknown error";
}
