// The calls that gpubench makes to cuSOLVER, declared here so that building needs none of its
// headers. tests/unit/test_declarations.c compares them with NVIDIA's where those are present.
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>

// The library that goes with the toolkit of the build.
#define CUSOLVER_FILE (CUDART_VERSION >= 13000 ? "libcusolver.so.12" : "libcusolver.so.11")

struct cusolverDnContext;
struct cusolverDnParams;

enum { SOLVER_SUCCESS = 0, SOLVER_ALLOCATION_FAILED = 2, SOLVER_NO_TRANSPOSE = 0 };

// NVIDIA's enumerations are unsigned.
struct cusolver_api {
    unsigned (*create)(struct cusolverDnContext **handle);
    unsigned (*destroy)(struct cusolverDnContext *handle);
    unsigned (*set_stream)(struct cusolverDnContext *handle, cudaStream_t stream);
    unsigned (*getrf_workspace)(struct cusolverDnContext *handle, struct cusolverDnParams *params,
                                int64_t m, int64_t n, cudaDataType a_type, const void *a,
                                int64_t lda, cudaDataType compute_type, size_t *device_bytes,
                                size_t *host_bytes);
    unsigned (*getrf)(struct cusolverDnContext *handle, struct cusolverDnParams *params, int64_t m,
                      int64_t n, cudaDataType a_type, void *a, int64_t lda, int64_t *pivots,
                      cudaDataType compute_type, void *device_workspace, size_t device_bytes,
                      void *host_workspace, size_t host_bytes, int *info);
    unsigned (*getrs)(struct cusolverDnContext *handle, struct cusolverDnParams *params,
                      unsigned transpose, int64_t n, int64_t rhs_count, cudaDataType a_type,
                      const void *a, int64_t lda, const int64_t *pivots, cudaDataType b_type,
                      void *b, int64_t ldb, int *info);
};
