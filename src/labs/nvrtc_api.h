// The little that is used of NVRTC and of CUDA's driver API, which loads what NVRTC makes.
#pragma once

#include <cuda_runtime_api.h>
#include <stddef.h>

enum { NVRTC_OK = 0, NVRTC_BAD_OPTION = 5, NVRTC_BAD_SOURCE = 6 };

struct nvrtc_api {
    int (*version)(int *major, int *minor);
    const char *(*error_text)(int code);
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*destroy)(void **program);
    int (*add_name)(void *program, const char *expression);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*lowered_name)(void *program, const char *expression, const char **name);
    int (*log_size)(void *program, size_t *bytes);
    int (*log)(void *program, char *log);
    int (*ptx_size)(void *program, size_t *bytes);
    int (*ptx)(void *program, char *ptx);
    int (*cubin_size)(void *program, size_t *bytes);
    int (*cubin)(void *program, char *cubin);
};

enum function_attribute {
    FUNCTION_MAX_THREADS = 0,
    FUNCTION_SHARED_BYTES = 1,
    FUNCTION_LOCAL_BYTES = 3,
    FUNCTION_REGISTERS = 4,
    FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8,
};

// The driver numbers its errors as the runtime does.
struct driver_api {
    cudaError_t (*load)(void **module, const void *image);
    cudaError_t (*unload)(void *module);
    cudaError_t (*find)(void **function, void *module, const char *name);
    cudaError_t (*get)(int *value, enum function_attribute attribute, void *function);
    cudaError_t (*set)(void *function, enum function_attribute attribute, int value);
    cudaError_t (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, cudaStream_t stream, void **parameters,
                          void **extra);
};
