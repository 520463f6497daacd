// What the runs say of each card, which is followed by its UUID from node to node.
#pragma once

#include "fleet/fleet.h"

// How much testing a card has had in one run.
enum amount_kind { STRESS_MILLISECONDS, MEMORY_KIB, AMOUNT_KINDS };

// The latest amount is kept for each power of two.
enum { AMOUNT_POWERS = 32 };

struct dated_amount {
    double amount;
    time_t started;
};

// A card as one run described it.
struct saved_card {
    struct device device; // without `host` and `extras`
    char version[48];     // of gpubench
};

struct fleet_card {
    struct verdict *verdict; // on the node where it is now; NULL in the baseline
    char model[300];         // its name and its count of SMs
    time_t earliest, latest;
    struct saved_card first, now;
    int most_sms;
    uint64_t most_memory_bytes;
    // When each variant of each test last passed: a time_t by "TEST\nVARIANT", where a test is a
    // workload in one number format, or a level of `check`.
    struct map variants;
    // When a run last showed each subject, and when one last found that it does not apply.
    time_t shown[SUBJECT_COUNT], excused[SUBJECT_COUNT];
    struct dated_amount amounts[AMOUNT_KINDS][AMOUNT_POWERS];
    bool is_slower; // than it was, once its speeds have been judged
};

// `cards` is a map of struct fleet_card by UUID.
void cards_add(struct map *cards, const struct saved_run *run);
void cards_free(struct map *cards);
