// The tile scheduler: which tile of a product a slot computes, and how one launch overlaps the next
// (programmatic dependent launch).
#pragma once

#include "gpu/launch.cuh"
#include "linalg/gemm/launchers.h"

constexpr unsigned RASTER_GROUP_HEIGHT = 2048; // in outputs

// In elements.
struct tile_coord {
    unsigned top, left; // the tile's first row of A and first column of B
    unsigned first_k;   // 0 unless k is split
    unsigned c_top;     // the same as `top` unless k is split
};

__device__ inline void launch_dependent_grids() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// A launch that started early ends with this, so that launches still finish in order.
__device__ inline void wait_on_prior_grid() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <unsigned SIDE> __device__ inline unsigned tiles_along(unsigned length) {
    return (length + SIDE - 1) / SIDE;
}

// How much of k a tile sums.
__device__ inline unsigned depth_of(const gemm &gemm) {
    return gemm.schedule.splits > 1 ? gemm.k / gemm.schedule.splits : gemm.k;
}

// Tiles that run together lie in a group about as tall as it is wide, and so share their inputs
// in the L2. Every other group runs backwards, so that the turn keeps them together too.
template <unsigned TILE_ROWS, unsigned TILE_COLUMNS>
__device__ inline tile_coord rasterize(unsigned index, unsigned rows, unsigned columns) {
    constexpr unsigned GROUP_ROWS = RASTER_GROUP_HEIGHT / TILE_ROWS;
    const unsigned group = index / (GROUP_ROWS * columns);
    const unsigned within = index % (GROUP_ROWS * columns);
    const unsigned rows_left = rows - group * GROUP_ROWS;
    const unsigned height = rows_left < GROUP_ROWS ? rows_left : GROUP_ROWS;
    const unsigned top = (group * GROUP_ROWS + within % height) * TILE_ROWS;
    const unsigned column = group % 2 == 0 ? within / height : columns - 1 - within / height;
    return {top, column * TILE_COLUMNS, 0, top};
}

// False where the slot has no tile. A kernel with clusters gives the size of a cluster's tile.
template <unsigned TILE_ROWS, unsigned TILE_COLUMNS>
__device__ inline bool find_tile(const gemm &gemm, unsigned slot, tile_coord *tile) {
    const gemm_schedule &schedule = gemm.schedule;
    const unsigned rows = tiles_along<TILE_ROWS>(gemm.m);
    const unsigned columns = tiles_along<TILE_COLUMNS>(gemm.n);
    const unsigned shifted = schedule.first_slot + slot + gemm.shift;
    const unsigned index = shifted < schedule.slots ? shifted : shifted - schedule.slots;
    if (index >= schedule.splits * rows * columns) {
        return false;
    }
    const unsigned split = schedule.splits > 1 ? index / (rows * columns) : 0;
    *tile = rasterize<TILE_ROWS, TILE_COLUMNS>(index - split * rows * columns, rows, columns);
    if (schedule.splits > 1) {
        tile->first_k = split * depth_of(gemm);
        tile->c_top += (1 + split) * gemm.m;
    }
    return true;
}

// The tile of a kernel whose blocks compute one each. One that only subtracts is never shifted,
// split or sliced, and saves the registers.
template <gemm_use USE, typename Tile>
__device__ inline bool find_own_tile(const gemm &gemm, tile_coord *tile, unsigned *depth) {
    if constexpr (USE == USE_SUBTRACT) {
        *depth = gemm.k;
        *tile = rasterize<Tile::ROWS, Tile::COLUMNS>(blockIdx.x, tiles_along<Tile::ROWS>(gemm.m),
                                                     tiles_along<Tile::COLUMNS>(gemm.n));
        return true;
    } else {
        *depth = depth_of(gemm);
        launch_dependent_grids();
        return find_tile<Tile::ROWS, Tile::COLUMNS>(gemm, blockIdx.x, tile);
    }
}

// Null where nothing is recorded, and for the part of a cluster tile that lies below C.
template <unsigned TILE_ROWS, unsigned TILE_COLUMNS>
__device__ inline tile_record *record_of(const gemm &gemm, tile_coord tile) {
    const unsigned columns = tiles_along<TILE_COLUMNS>(gemm.n);
    return gemm.records != nullptr && tile.top < gemm.m
               ? &gemm.records[tile.c_top / TILE_ROWS * columns + tile.left / TILE_COLUMNS]
               : nullptr;
}

inline launch_shape one_block_a_slot(const gemm &gemm, gemm_block block, cudaStream_t stream) {
    return {gemm.schedule.slot_count,  block.threads, stream, block.shared_bytes, 1,
            gemm.schedule.starts_early};
}

// Whether the plans' `block` is true of a kernel that needs so much.
constexpr __host__ __device__ bool describes(gemm_block block, gemm_block needs) {
    return block.tiling.rows == needs.tiling.rows && block.tiling.columns == needs.tiling.columns &&
           block.tiling.cluster_size == needs.tiling.cluster_size &&
           block.threads == needs.threads && block.shared_bytes >= needs.shared_bytes &&
           block.blocks_per_sm == needs.blocks_per_sm;
}
