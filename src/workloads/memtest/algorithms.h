// The memory tests. Each is cut into rounds, which stand alone and take well under a second.
#pragma once

#include "verify/sweeper.h"

struct memtest_round {
    struct sweeper *sweeper;
    unsigned number; // within the pass
    uint64_t key;    // seeded, and new in every round of every pass
    double fade_seconds;
};

// Each is X(function, name, rounds in a pass, on request, help).
// clang-format off
#define MEMORY_TESTS(X)                                                                            \
    X(test_address_lines, "address-lines", 3, false,                                               \
      "a bit walks through the address")                                                           \
    X(test_own_address, "own-address", 2, false,                                                   \
      "every 8 bytes hold their own offset")                                                       \
    X(test_inversions_solid, "inversions-solid", 2, false,                                         \
      "moving inversions of all zeros and all ones")                                               \
    X(test_inversions_8bit, "inversions-8bit", 8, false,                                           \
      "moving inversions of one bit in each byte")                                                 \
    X(test_inversions_walking, "inversions-walking", 32, false,                                    \
      "moving inversions of a bit that walks from word to word")                                   \
    X(test_inversions_random, "inversions-random", 4, false,                                       \
      "moving inversions of a random word")                                                        \
    X(test_block_move, "block-move", 2, false,                                                     \
      "data is moved to and fro, then checked")                                                    \
    X(test_random_sequence, "random-sequence", 4, false,                                           \
      "every word gets its own random value, then the complement")                                 \
    X(test_modulo_20, "modulo-20", MODULO_PERIOD, false,                                           \
      "every twentieth burst rests while the others are rewritten")                                \
    X(test_bit_fade, "bit-fade", 2, true,                                                          \
      "zeros, then ones, are left alone for --fade")
// clang-format on

#define DECLARE_TEST(function, ...) MUST_CHECK bool function(const struct memtest_round *round);
MEMORY_TESTS(DECLARE_TEST)
