// How a blocked LU is cut up for a card. Nothing here calls CUDA, so a test can ask for any card.
#pragma once

#include "gpubench/device.h"
#include "gpubench/precision.h"

C_API_BEGIN

enum {
    LU_PANEL_WIDTH = 128,
    LU_MAX_CLUSTER_BLOCKS = 16,
    LU_REGISTER_THREADS = 256,
    LU_TALL_THREADS = 512,
    LU_TALL_SLICE_WIDTH = 8,
    LU_TALL_SHARED_BYTES = 22 * 1024, // the block's rows of the slice follow, where they fit
    LU_TALL_ROWS_PER_THREAD = 64,
};

enum lu_panel_kernel {
    LU_PANEL_BY_COLUMNS,   // one launch a column, on any card
    LU_PANEL_IN_REGISTERS, // one cluster, which holds a slice of the columns in its registers
    LU_PANEL_TALL,         // one cluster, which works on a copy in device memory
};

// The launch that factors one panel. Only `kernel` is set for LU_PANEL_BY_COLUMNS.
struct lu_panel_plan {
    enum lu_panel_kernel kernel;
    int blocks, threads;
    int rows_per_block;
    int slice_width, rows_per_thread; // of LU_PANEL_IN_REGISTERS
    uint64_t shared_bytes;            // all that the kernel has: none is static
};

// The shared memory of LU_PANEL_IN_REGISTERS: its rows of the slice, the pivot rows, the pivot
// candidates and two mbarriers. The kernel asserts that this is right.
#define LU_REGISTER_SHARED_BYTES(element_bytes, slice_width, rows_per_thread)                      \
    (LU_REGISTER_THREADS * (rows_per_thread) * ((slice_width) * (element_bytes) + 17) +            \
     (slice_width) * (LU_PANEL_WIDTH * (element_bytes) + 20) +                                     \
     48 * ((slice_width) * (element_bytes) + 16) + 16)

// `cluster_blocks` is the largest cluster that may be used; under 2 means none.
struct lu_panel_plan lu_plan_panel(const struct device *device, int cluster_blocks,
                                   enum precision precision, int rows);

// The columns of the next outer block, which is the depth of its trailing update, when `rows` rows
// are left. It is a whole number of panels. `precision` is that of the products: fp16 if split.
int lu_plan_block_width(const struct device *device, enum precision precision, int rows);

// Whether an fp32 update is large enough to win back the time that splitting its operands takes.
bool lu_plan_split_pays(const struct device *device, int rows, int columns, int depth);

// How many of the `rows` of a trailing update go in one launch. A kernel cannot be cancelled, and a
// display's watchdog ends one that takes seconds, so each is kept to tens of milliseconds.
// `slowdown` is the rate of fp32 over that of the matrix's precision.
int lu_plan_update_rows(const struct device *device, int slowdown, int rows, int columns,
                        int depth);

C_API_END
