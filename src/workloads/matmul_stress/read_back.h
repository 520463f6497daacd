// cuBLAS records no digests, so each of its products is read back from memory for them. That costs
// what our own kernels do not pay, so it is done in batches, timed, and left out of cuBLAS's rate.
#pragma once

#include "gpu/timing.h"
#include "workloads/matmul_stress/layout.h"

enum { READ_BACK_BATCH = 32, READ_BACK_WATCHES = 4 };

struct read_back {
    struct gpu *gpu;
    const struct layout *layout;
    struct {
        void *c;
        struct tile_record *records;
    } batch[READ_BACK_BATCH];
    size_t count, limit;
    bool flips_a_bit; // of the next product, for --inject-fault
    struct stopwatch watches[READ_BACK_WATCHES];
    uint64_t batches_queued, batches_timed;
    double seconds;
};

// `outputs` is how many products may be queued before one overwrites another.
MUST_CHECK bool read_back_open(struct read_back *reader, struct gpu *gpu,
                               const struct layout *layout, uint64_t outputs);

// Takes a product that has been queued. The `last` of a set ends its batch.
MUST_CHECK bool read_back_add(struct read_back *reader, const struct gemm *product, bool last);

// Waits for the batches, and gives the time that they have all taken.
MUST_CHECK bool read_back_total_seconds(struct read_back *reader, double *seconds);
