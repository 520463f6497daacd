// What the runs say of each card, which is followed by its UUID from node to node.
#pragma once

#include "fleet/collection.h"
#include "fleet/setup.h"

#include <time.h>

// A card's stresses are kept by length, one for each power of two of milliseconds.
enum { STRESS_LENGTHS = 32 };

struct dated_stress {
    double seconds;
    time_t started;
};

struct card_size {
    int sm_count;
    uint64_t memory_bytes;
};

struct fleet_card {
    struct verdict *verdict; // on the node where it is now; NULL in the baseline
    char *model;
    time_t earliest, latest;
    struct setup first_setup, setup;
    struct card_size size, largest;
    // When each variant of each test last passed: a time_t by "TEST\nVARIANT", where a test is a
    // workload in one number format, or a level of `check`.
    struct map variants;
    // When a run last showed each subject, and when one last found that it does not apply.
    time_t shown[SUBJECT_COUNT], excused[SUBJECT_COUNT];
    struct dated_stress stresses[STRESS_LENGTHS];
};

// `cards` is a map of struct fleet_card by UUID. `collection` is NULL for a run of the baseline.
void cards_add(struct map *cards, const struct report_index *run, struct collection *collection);
void cards_free(struct map *cards);

// Gives a finding to each card that has fewer SMs or less memory than it once had.
void find_shrunken_cards(const struct map *cards, const struct map *baseline);

// The time of a report's `started`. One that is unknown counts as the present.
time_t run_time(const char *started);

// "2026-01-31"
struct day {
    char text[16];
};

struct day day_of(time_t time);
