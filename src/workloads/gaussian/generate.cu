#include "linalg/lu/device.cuh"
#include "workloads/gaussian/generate.h"

namespace {

constexpr int ROWS_PER_BLOCK = 4;

// A warp makes a row.
template <typename T> __global__ void generate(lu_matrix matrix, bool random, uint64_t seed) {
    constexpr precision PRECISION = sizeof(T) == sizeof(double) ? PRECISION_FP64 : PRECISION_FP32;
    T *a = static_cast<T *>(matrix.values);
    const int row = static_cast<int>(blockIdx.x) * ROWS_PER_BLOCK + warp_index();
    const uint64_t row_key = random_row_key(seed, row);
    const uint64_t solution_key = random_key(seed, 0);
    double b = 0;
    for (int column = lane_index(); column < matrix.side; column += LANES) {
        double value = row == column ? 1 : 0;
        if (row < matrix.n && column < matrix.n) {
            value = random ? random_entry(PRECISION, row_key, column)
                           : rodinia_entry(abs(row - column));
            b += value * random_solution(PRECISION, solution_key, column);
        }
        a[lu_index(&matrix, row, column)] = static_cast<T>(value);
    }
    b = random ? warp_sum(b) : 1;
    static_assert(LU_SIDE_STEP == LANES, "a lane for b and for each column of zeros");
    a[lu_index(&matrix, row, matrix.side + lane_index())] =
        lane_index() == 0 && row < matrix.n ? static_cast<T>(b) : T(0);
}

} // namespace

cudaError_t generate_system(const lu_matrix *matrix, system_kind kind, uint64_t seed,
                            cudaStream_t stream) {
    const launch_shape shape = {blocks_for(matrix->side, ROWS_PER_BLOCK),
                                ROWS_PER_BLOCK * WARP_SIZE, stream};
    return with_element_type(*matrix, [&](auto zero) {
        return launch(generate<decltype(zero)>, shape, *matrix, kind == SYSTEM_RANDOM, seed);
    });
}
