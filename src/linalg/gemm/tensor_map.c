#include "linalg/gemm/tensor_map.h"

#include "core/library.h"

// Taken from the driver's library: the runtime's ways to ask for it differ between toolkits.
static struct driver_functions {
    __typeof__(cuTensorMapEncodeTiled) *encode;
} driver;

bool tensor_map_make(CUtensorMap *map, struct mapped_matrix matrix, uint32_t box_rows,
                     uint32_t box_bytes) {
    static const struct library_symbol symbols[] = {
        {"cuTensorMapEncodeTiled", offsetof(struct driver_functions, encode), false}, {0}};
    struct error ignored;
    if (!driver.encode && !library_load("libcuda.so.1", symbols, &driver, &ignored)) {
        return false;
    }

    const cuuint64_t extents[] = {matrix.row_bytes / TENSOR_MAP_ELEMENT_BYTES, matrix.rows};
    const cuuint64_t stride = matrix.stride_bytes;
    const cuuint32_t box[] = {box_bytes / TENSOR_MAP_ELEMENT_BYTES, box_rows};
    const cuuint32_t steps[] = {1, 1};
    const CUtensorMapSwizzle swizzle =
        box_bytes == SWIZZLE_BYTES ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE;
    const CUtensorMapDataType type =
        matrix.holds_fp32 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
    return driver.encode(map, type, 2, (void *)matrix.start, extents, &stride, box, steps,
                         CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                         CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}
