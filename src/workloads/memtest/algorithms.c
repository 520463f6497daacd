#include "workloads/memtest/algorithms.h"

#include "core/clock.h"

#include <math.h>

static struct pattern solid(uint64_t word) {
    return (struct pattern){.kind = PATTERN_SOLID, .key = word};
}

static struct pattern zeros_then_ones(const struct memtest_round *round) {
    return solid(round->number ? UINT32_MAX : 0);
}

// Checks each cell against `held` and writes the complement before going on to the next.
static bool invert(struct sweeper *sweeper, struct pattern held, bool descending) {
    return sweep_run(sweeper, (struct sweep){.checks = true,
                                             .writes = WRITES_ALL,
                                             .descending = descending,
                                             .expected = held,
                                             .next = pattern_complement(held)});
}

// A write that disturbs a higher address is seen on the way up, a lower one on the way down.
static bool moving_inversions(struct sweeper *sweeper, struct pattern pattern) {
    TRY(sweep_fill(sweeper, pattern));
    TRY(invert(sweeper, pattern, false));
    TRY(invert(sweeper, pattern_complement(pattern), true));
    return sweep_check(sweeper, pattern);
}

static bool write_some(struct sweeper *sweeper, struct pattern pattern, enum sweep_writes which) {
    return sweep_run(sweeper, (struct sweep){.writes = which, .next = pattern});
}

// Only the cells one address bit away from an origin are rewritten. A stuck or shorted line sends
// such a write to a cell that should have kept the background.
bool test_address_lines(const struct memtest_round *round) {
    uint64_t cells = round->sweeper->claim.bytes / CELL_BYTES;
    const uint64_t origins[] = {0, cells - 1, round->key % cells};
    struct pattern lines = {.kind = PATTERN_LINES,
                            .key = round->number % 2 ? 0xaaaaaaaa : 0x55555555,
                            .mark = origins[round->number]};
    TRY(sweep_fill(round->sweeper, solid(lines.key)));
    TRY(write_some(round->sweeper, lines, WRITES_MARKED));
    return sweep_check(round->sweeper, lines);
}

bool test_own_address(const struct memtest_round *round) {
    struct pattern address = {.kind = PATTERN_ADDRESS, .flip = round->number ? UINT32_MAX : 0};
    TRY(sweep_fill(round->sweeper, address));
    return sweep_check(round->sweeper, address);
}

bool test_inversions_solid(const struct memtest_round *round) {
    return moving_inversions(round->sweeper, zeros_then_ones(round));
}

bool test_inversions_8bit(const struct memtest_round *round) {
    return moving_inversions(round->sweeper, solid(0x01010101U << round->number));
}

bool test_inversions_walking(const struct memtest_round *round) {
    return moving_inversions(round->sweeper,
                             (struct pattern){.kind = PATTERN_WALKING, .key = round->number});
}

bool test_inversions_random(const struct memtest_round *round) {
    return moving_inversions(round->sweeper, solid(round->key));
}

// The data goes through the bus in both directions many times, and an error on any trip stays in
// it. An even number of exchanges brings every cell home.
bool test_block_move(const struct memtest_round *round) {
    const int exchanges = 8;
    struct pattern data = {
        .kind = PATTERN_RANDOM, .key = round->key, .flip = round->number ? UINT32_MAX : 0};
    TRY(sweep_fill(round->sweeper, data));
    for (int i = 0; i < exchanges; i++) {
        TRY(sweep_swap(round->sweeper));
    }
    return sweep_check(round->sweeper, data);
}

bool test_random_sequence(const struct memtest_round *round) {
    struct pattern sequence = {.kind = PATTERN_RANDOM, .key = round->key};
    TRY(sweep_fill(round->sweeper, sequence));
    TRY(invert(round->sweeper, sequence, false));
    return sweep_check(round->sweeper, pattern_complement(sequence));
}

// Moving inversions rewrite a cell together with its neighbours, which hides harm that they do
// it. Here it rests while they are written one way and then the other.
bool test_modulo_20(const struct memtest_round *round) {
    struct pattern modulo = {.kind = PATTERN_MODULO, .key = round->key, .mark = round->number};
    TRY(write_some(round->sweeper, modulo, WRITES_MARKED));
    TRY(write_some(round->sweeper, pattern_complement(modulo), WRITES_UNMARKED));
    TRY(write_some(round->sweeper, modulo, WRITES_UNMARKED));
    return sweep_check(round->sweeper, modulo);
}

bool test_bit_fade(const struct memtest_round *round) {
    struct sweeper *sweeper = round->sweeper;
    TRY(sweep_fill(sweeper, zeros_then_ones(round)));
    TRY(sweeper_evict(sweeper));
    const double until = clock_seconds() + round->fade_seconds;
    while (clock_seconds() < until) {
        TRY(run_continues(sweeper->run));
        clock_sleep(fmin(0.1, fmax(0, until - clock_seconds())));
    }
    return sweep_check(sweeper, zeros_then_ones(round));
}
