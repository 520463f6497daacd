// The shape of one product in memory, padded to whole cluster tiles, and of its grid of tiles.
#pragma once

#include "linalg/gemm/launchers.h"

C_API_BEGIN

// Where k is split, the partial products lie below the product in C, and their tiles are numbered
// and checked after its own.
struct layout {
    enum precision precision;
    uint32_t m, n, k;
    uint32_t splits;
    struct gemm_tiling tiling;
    uint32_t tile_rows, tile_columns; // of one m by n matrix
    uint32_t tiles;                   // of all of C
    uint64_t a_bytes, b_bytes, c_bytes;
};

static inline struct layout layout_for(enum precision precision, struct gemm_shape shape,
                                       struct gemm_tiling tiling, uint32_t splits) {
    const uint64_t element = precision_bytes(precision);
    const uint32_t outputs = gemm_output_count(splits);
    struct layout layout;
    layout.precision = precision;
    layout.m = (uint32_t)round_up(shape.m, (uint64_t)tiling.rows * tiling.cluster_size);
    layout.n = (uint32_t)round_up(shape.n, tiling.columns);
    layout.k = (uint32_t)round_up(shape.k, splits * (GEMM_DEPTH_BYTES / element));
    layout.splits = splits;
    layout.tiling = tiling;
    layout.tile_rows = layout.m / tiling.rows;
    layout.tile_columns = layout.n / tiling.columns;
    layout.tiles = outputs * layout.tile_rows * layout.tile_columns;
    layout.a_bytes = element * layout.m * layout.k;
    layout.b_bytes = element * layout.n * layout.k;
    layout.c_bytes = gemm_sum_bytes(precision) * outputs * layout.m * layout.n;
    return layout;
}

// The first tiles of C, which are sums of partial products. There are none unless k is split.
HOST_AND_DEVICE uint32_t summed_tiles(const struct layout *layout) {
    return layout->splits > 1 ? layout->tile_rows * layout->tile_columns : 0;
}

// One product's matrices, one after another.
struct product_matrices {
    char *a, *b, *c;
};

static inline uint64_t matrices_bytes(const struct layout *layout) {
    return layout->a_bytes + layout->b_bytes + layout->c_bytes;
}

static inline struct product_matrices matrices_at(const struct layout *layout, char *start) {
    const struct product_matrices matrices = {start, start + layout->a_bytes,
                                              start + layout->a_bytes + layout->b_bytes};
    return matrices;
}

C_API_END
