// The generated systems, which the device makes and the host makes again to check the answer.
#pragma once

#include "core/random.h"
#include "linalg/lu/lu.h"

#include <math.h>

C_API_BEGIN

enum system_kind { SYSTEM_RODINIA, SYSTEM_RANDOM, SYSTEM_FILE };

// Rodinia's A[i][j], where |i - j| is `distance`.
HOST_AND_DEVICE double rodinia_entry(int distance) {
    return 10 * exp(-0.01 * distance);
}

HOST_AND_DEVICE uint64_t random_row_key(uint64_t seed, int row) {
    return random_key(seed, 1 + (uint64_t)row);
}

// Uniform on [-1, 1), with as many bits as the precision holds. Fewer would flatter a solver that
// rounds the matrix to fp32.
HOST_AND_DEVICE double random_entry(enum precision precision, uint64_t row_key, int column) {
    const uint64_t kept = UINT64_MAX << (precision == PRECISION_FP64 ? 10 : 40);
    const uint64_t bits = random_bits(row_key, (uint64_t)column) & kept;
    return (double)(int64_t)(bits ^ (UINT64_C(1) << 63)) * 0x1p-63;
}

// From 0.5 to 1 in size, so that every unknown weighs in the residual. In fp32 it has so few bits
// that b = A x is exact in fp64, in any order of summing.
HOST_AND_DEVICE double random_solution(enum precision precision, uint64_t solution_key, int index) {
    const uint64_t bits = random_bits(solution_key, (uint64_t)index);
    const double size = precision == PRECISION_FP64 ? (double)(bits % (UINT64_C(1) << 52)) * 0x1p-53
                                                    : (double)(bits % 128) / 256;
    return (bits >> 63 ? -1 : 1) * (0.5 + size);
}

// Fills the whole of `matrix`, its padding too.
cudaError_t generate_system(const struct lu_matrix *matrix, enum system_kind kind, uint64_t seed,
                            cudaStream_t stream);

C_API_END
