// A stand-in for the driver's modules: it runs what nvrtc.c compiled. A wild address in the user's
// kernel ends that thread, and the launch returns CUDA's error for it.
#include "nvrtc.h"

#include <dlfcn.h>
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_THREADS = 1024, REGISTERS = 32 };

bool sim_warps_reversed;

static void *loaded;
static cudaError_t crash;
static void *exits[MAX_THREADS][5];

struct call {
    void (*kernel)(void **);
    void **arguments;
};

static cudaError_t load(void **module, const void *image) {
    SIM_CHECK(sim_context_call("cuModuleLoadData"));
    if (memcmp(image, ELFMAG, SELFMAG) == 0) { // a real cubin
        return sim_refuse(cudaErrorNoKernelImageForDevice);
    }
    size_t bytes = 0;
    memcpy(&bytes, image, sizeof bytes);
    const int file = memfd_create("module", 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const bool written = write(file, (const char *)image + sizeof bytes, bytes) == (ssize_t)bytes;
    *module = loaded = written ? dlopen(path, RTLD_NOW) : NULL;
    close(file);
    // A kernel that is only declared is missed when it is looked for, as on a GPU.
    const char *fault = written ? dlerror() : "the module could not be written";
    if (!loaded && !strstr(fault, "undefined symbol")) {
        return sim_misuse(fault);
    }
    sim_hold(1);
    return cudaSuccess;
}

static cudaError_t unload(void *module) {
    if (module) {
        dlclose(module);
    }
    sim_hold(-1);
    return sim_context_call("cuModuleUnload");
}

static cudaError_t find(void **function, void *module, const char *name) {
    SIM_CHECK(sim_context_call("cuModuleGetFunction"));
    if (!module) {
        return cudaErrorSymbolNotFound;
    }
    *function = dlsym(module, name);
    return *function ? cudaSuccess : sim_misuse("no such function");
}

static cudaError_t get(int *value, enum function_attribute attribute, void *function) {
    (void)function;
    const int values[] = {[FUNCTION_MAX_THREADS] = MAX_THREADS,
                          [FUNCTION_SHARED_BYTES] = *(int *)dlsym(loaded, "sim_shared_bytes"),
                          [FUNCTION_REGISTERS] = REGISTERS};
    *value = values[attribute];
    return sim_context_call("cuFuncGetAttribute");
}

static cudaError_t set(void *function, enum function_attribute attribute, int value) {
    (void)attribute;
    return cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, value);
}

// The sanitizers cannot follow these jumps, which are on a fibre's stack.
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined"), noinline))

static void **exit_of_this_thread(void) {
    const uint3 thread = sim_place.thread;
    return exits[thread.x +
                 sim_place.block_size.x * (thread.y + sim_place.block_size.y * thread.z)];
}

UNSANITIZED static void end_thread(int number) {
    crash = number == SIGABRT                       ? cudaErrorAssert
            : number == SIGSEGV || number == SIGBUS ? cudaErrorIllegalAddress
                                                    : cudaErrorLaunchFailure;
    __builtin_longjmp(exit_of_this_thread(), 1);
}

UNSANITIZED static void run_thread(const void *closure) {
    const struct call *call = closure;
    if (crash == cudaSuccess && !__builtin_setjmp(exit_of_this_thread())) {
        call->kernel(call->arguments);
    }
}

static cudaError_t launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, cudaStream_t stream, void **parameters,
                          void **extra) {
    (void)extra;
    const cudaLaunchConfig_t config = {.gridDim = {grid_x, grid_y, grid_z},
                                       .blockDim = {block_x, block_y, block_z},
                                       .dynamicSmemBytes = shared_bytes,
                                       .stream = stream};
    struct call call = {.arguments = parameters};
    memcpy((void *)&call.kernel, (const void *)&function, sizeof function);
    const struct sigaction catching = {.sa_handler = end_thread, .sa_flags = SA_NODEFER};
    static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction before[COUNT_OF(SIGNALS)];
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        sigaction(SIGNALS[i], &catching, &before[i]);
    }
    sim_warps_reversed = !sim_warps_reversed;
    const cudaError_t code = sim_launch(&config, function, run_thread, &call);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        sigaction(SIGNALS[i], &before[i], NULL);
    }
    return crash == cudaSuccess ? code : sim_refuse(crash);
}

const struct driver_api sim_driver = {load, unload, find, get, set, launch};
