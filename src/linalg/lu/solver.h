// The matrix, plan and state that every LU method works on.
#pragma once

#include "gpu/gpu.h"
#include "gpubench/precision.h"

enum lu_method { LU_CLUSTER, LU_BLOCKED, LU_FAN, LU_CUSOLVER };

enum { LU_CLUSTER_CAPABILITY = 90, LU_SIDE_STEP = 32 };

// A system on the device, padded so that no kernel meets a ragged edge. A fills the first n rows
// and columns of an identity matrix of order `side`. LU_SIDE_STEP more columns follow: b, then
// zeros. Solving leaves L (without its unit diagonal) and U where A was.
struct lu_matrix {
    enum precision precision;
    int n;
    int side; // n rounded up to LU_SIDE_STEP
    int64_t row_stride, column_stride;
    void *values;
};

HOST_AND_DEVICE int64_t lu_index(const struct lu_matrix *matrix, int64_t row, int64_t column) {
    return row * matrix->row_stride + column * matrix->column_stride;
}

// With no values yet.
static inline struct lu_matrix lu_row_major(enum precision precision, int n) {
    const int side = (int)round_up(n, LU_SIDE_STEP);
    const struct lu_matrix matrix = {precision, n, side, side + LU_SIDE_STEP, 1, NULL};
    return matrix;
}

// An element of a host array in fp32 or fp64.
static inline double lu_get(enum precision precision, const void *values, int64_t index) {
    return precision == PRECISION_FP64 ? ((const double *)values)[index]
                                       : ((const float *)values)[index];
}

static inline void lu_set(enum precision precision, void *values, int64_t index, double value) {
    if (precision == PRECISION_FP64) {
        ((double *)values)[index] = value;
    } else {
        ((float *)values)[index] = (float)value;
    }
}

struct lu_plan {
    enum lu_method method;
    enum precision precision;
    int n;
    int block_width; // of the outer blocks, a multiple of 128; 0 leaves it to lu_plan_block_width
    // For cluster and blocked in fp32: updates run on the fp16 tensor cores, and b is left alone.
    bool splits_updates;
    int fp64_slowdown; // the card's rate of fp32 over that of fp64, which keeps launches short
    int vectors;       // the most that lu_getrs takes at once; 0 means 1
    unsigned fan1_threads;
    unsigned fan2_columns, fan2_rows;
    // Asked between launches; false ends the solve with the error that it recorded.
    bool (*continues)(void *context);
    void *context;
};

struct lu_solver {
    struct gpu *gpu;
    struct lu_plan plan;
    struct lu_matrix matrix;
    void *x;     // n values
    int *pivots; // cluster and blocked: each column's pivot row, counted from its panel's top
    struct lu_scratch *scratch; // for lu_getrs
    void *state;                // the method's own
};
