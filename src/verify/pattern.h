// What memory should hold, as a function of the address: no copy of it is ever kept.
#pragma once

#include "core/random.h"

enum { CELL_WORDS = 4, CELL_BYTES = 16 };

// What one thread moves at once. Cells are numbered through all the memory covered.
struct __attribute__((aligned(CELL_BYTES))) cell {
    uint32_t words[CELL_WORDS];
};

enum pattern_kind {
    PATTERN_SOLID,   // every word is `key`
    PATTERN_RANDOM,  // a hash of `key` and the address, with no word zero
    PATTERN_ADDRESS, // every 8 bytes hold their own offset
    PATTERN_WALKING, // word i has bit (i + key) mod 32 set
    // Solid, with the complement in marked cells:
    PATTERN_MODULO, // those of every twentieth burst, from burst `mark`
    PATTERN_LINES,  // those whose number differs from `mark` in one bit
};

// DRAM is written a burst at a time, so no smaller piece can be left alone beside a write.
enum { BURST_CELLS = 4, MODULO_PERIOD = 20 };

struct pattern {
    enum pattern_kind kind;
    uint32_t flip; // xored into every word
    uint64_t key;
    uint64_t mark;
};

HOST_AND_DEVICE struct pattern pattern_complement(struct pattern pattern) {
    pattern.flip = ~pattern.flip;
    return pattern;
}

HOST_AND_DEVICE bool pattern_marks(struct pattern pattern, uint64_t cell) {
    if (pattern.kind == PATTERN_MODULO) {
        return cell / BURST_CELLS % MODULO_PERIOD == pattern.mark;
    }
    uint64_t difference = cell ^ pattern.mark;
    return pattern.kind == PATTERN_LINES && difference && !(difference & (difference - 1));
}

// The marked cells, counted from 0.
HOST_AND_DEVICE uint64_t pattern_marked_cell(struct pattern pattern, uint64_t index) {
    if (pattern.kind == PATTERN_MODULO) {
        uint64_t burst = index / BURST_CELLS * MODULO_PERIOD + pattern.mark;
        return burst * BURST_CELLS + index % BURST_CELLS;
    }
    return pattern.mark ^ UINT64_C(1) << index;
}

struct mark_range {
    uint64_t first, end;
};

// Indices for pattern_marked_cell that take in every marked one of these cells, and a few more.
HOST_AND_DEVICE struct mark_range pattern_marks_near(struct pattern pattern, uint64_t first_cell,
                                                     uint64_t cells) {
    const uint64_t period = (uint64_t)MODULO_PERIOD * BURST_CELLS;
    const struct mark_range address_bits = {0, 64};
    const struct mark_range bursts = {first_cell / period * BURST_CELLS,
                                      divide_up(first_cell + cells, period) * BURST_CELLS};
    return pattern.kind == PATTERN_MODULO ? bursts : address_bits;
}

// One hash makes four words: two would use up the integer units of the fastest cards.
HOST_AND_DEVICE struct cell random_cell(uint64_t key, uint64_t cell) {
    uint64_t bits = random_bits(key, cell);
    uint32_t low = (uint32_t)bits;
    uint32_t high = (uint32_t)(bits >> 32);
    struct cell out = {{low, high, low * 0x9e3779b1U + high, high * 0x85ebca6bU + low}};
    for (int i = 0; i < CELL_WORDS; i++) {
        out.words[i] = out.words[i] > 1 ? out.words[i] : 1;
    }
    return out;
}

HOST_AND_DEVICE struct cell pattern_cell(struct pattern pattern, uint64_t cell) {
    struct cell out;
    if (pattern.kind == PATTERN_RANDOM) {
        out = random_cell(pattern.key, cell);
    } else if (pattern.kind == PATTERN_ADDRESS) {
        uint64_t offset = cell * CELL_BYTES;
        out.words[0] = (uint32_t)offset;
        out.words[2] = (uint32_t)offset + 8;
        out.words[1] = out.words[3] = (uint32_t)(offset >> 32);
    } else if (pattern.kind == PATTERN_WALKING) {
        for (int i = 0; i < CELL_WORDS; i++) {
            out.words[i] = 1U << ((uint32_t)(cell * CELL_WORDS + i + pattern.key) % 32);
        }
    } else {
        uint32_t word = (uint32_t)(pattern_marks(pattern, cell) ? ~pattern.key : pattern.key);
        out.words[0] = out.words[1] = out.words[2] = out.words[3] = word;
    }
    for (int i = 0; i < CELL_WORDS; i++) {
        out.words[i] ^= pattern.flip;
    }
    return out;
}
