// The kernels around the product: they make its inputs and check its outputs.
#pragma once

#include "gpu/sm.h"
#include "workloads/matmul_stress/layout.h"
#include "workloads/matmul_stress/samples.h"

C_API_BEGIN

// What was read back from memory for one tile. Zero beforehand.
struct stored_tile {
    unsigned long long digest;
    unsigned long long checksum_error; // integers: the outputs' checksum less the inputs'
    unsigned long long non_integers;
};

// The outcome of one input set. Zero beforehand, so checks that never ran find nothing right.
struct set_outcome {
    uint32_t right_tiles;     // the same in every product and in memory, with the right checksum
    uint32_t tiles_on_one_sm; // of those, full-entropy ones that no second SM computed
    uint64_t samples[SAMPLE_COUNT];
    uint8_t sm_verified[SM_ID_LIMIT];
};

// What the checks of one input set read and write. The last product is the one read back.
struct check_buffers {
    struct tile_record *records; // `products` by tiles
    uint32_t products;
    struct stored_tile *stored; // one a tile
    uint64_t *band_sums;        // tile rows plus tile columns, by k
    struct set_outcome *outcome;
};

HOST_AND_DEVICE bool checksum_is_right(const struct stored_tile *stored) {
    return stored->checksum_error == 0 && stored->non_integers == 0;
}

cudaError_t stress_make_inputs(const struct layout *layout, const struct input_set *set,
                               struct product_matrices matrices, cudaStream_t stream);

// Fills in the records of a product whose kernel keeps none.
cudaError_t stress_record_stored(const struct layout *layout, const void *c,
                                 struct tile_record *records, cudaStream_t stream);

// Adds up the partial products of a split k, and fills in the records of the sum.
cudaError_t stress_sum_splits(const struct layout *layout, void *c, struct tile_record *records,
                              cudaStream_t stream);

// `c` holds the set's last product.
cudaError_t stress_check_set(const struct layout *layout, const struct input_set *set,
                             const void *c, const struct check_buffers *checks,
                             cudaStream_t stream);

C_API_END
