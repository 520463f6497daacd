// What every folder shares: the version and a few small macros.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPUBENCH_VERSION "0.2.0"

// Fills an output before it is computed: NaN in floating point, and -1 in integers.
enum { POISON_BYTE = 0xff };

// Brackets C declarations that .cu files also see.
#ifdef __cplusplus
#define C_API_BEGIN extern "C" {
#define C_API_END }
#else
#define C_API_BEGIN
#define C_API_END
#endif

// A function that kernels and host code both call, so that the two cannot drift apart.
#ifdef __CUDACC__
#define HOST_AND_DEVICE static inline __host__ __device__
#else
#define HOST_AND_DEVICE static inline
#endif

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

HOST_AND_DEVICE uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

HOST_AND_DEVICE uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

HOST_AND_DEVICE uint64_t divide_up(uint64_t count, uint64_t step) {
    return (count + step - 1) / step;
}

HOST_AND_DEVICE uint64_t round_up(uint64_t count, uint64_t step) {
    return divide_up(count, step) * step;
}
