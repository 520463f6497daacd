// The description of a matrix that TMA copies boxes of.
#pragma once

#include "gpubench/base.h"

#include <cuda.h>

C_API_BEGIN

enum {
    TENSOR_MAP_ELEMENT_BYTES = 4, // the bits are only moved, so every format is mapped as words
    // In a box of this width, the 16-byte chunks of a row trade places by chunk ^ (row % 8), so
    // that a column of chunks meets no bank conflict. Boxes of other widths are not swizzled.
    SWIZZLE_BYTES = 128,
    SWIZZLE_ALIGNMENT = 8 * SWIZZLE_BYTES,
};

// Row-major. `start` and `stride_bytes` are multiples of 16. What lies outside it reads as zero.
struct mapped_matrix {
    const void *start;
    uint64_t rows, row_bytes, stride_bytes;
    bool holds_fp32; // which matters only to a reduction
};

// False where the driver has no TMA, or refuses the matrix.
MUST_CHECK bool tensor_map_make(CUtensorMap *map, struct mapped_matrix matrix, uint32_t box_rows,
                                uint32_t box_bytes);

C_API_END
