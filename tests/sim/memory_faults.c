// Planted faults in device memory. Kernels work on plain host memory, so each fault is a rule that
// is enforced after every block, copy and fill. Offsets run through all device allocations.
#include "sim.h"

enum { PAGE_BYTES = 4096, PLANTED_BIT = 1 << 5, UNSET = -1 };

static void *address_of(const char *setting) {
    int64_t offset = sim_setting(setting, sim_gpu(), UNSET);
    return offset == UNSET ? NULL : sim_device_address((uint64_t)offset);
}

static void stick_bits(void) {
    uint32_t *high = address_of("stuck-high");
    uint32_t *low = address_of("stuck-low");
    if (high) {
        *high |= PLANTED_BIT;
    }
    if (low) {
        *low &= ~(uint32_t)PLANTED_BIT;
    }
}

// The word keeps what it held when it was allocated.
static void ignore_writes(void) {
    static const uint32_t *seen_at;
    static uint32_t held;
    uint32_t *word = address_of("dead-word");
    if (word && word == seen_at) {
        *word = held;
    } else if (word) {
        held = *word;
    }
    seen_at = word;
}

// Two pages are one: a byte that changed in either shows in both.
static void alias_pages(void) {
    static unsigned char held[PAGE_BYTES];
    unsigned char *first = address_of("alias");
    unsigned char *second = address_of("alias-of");
    for (size_t i = 0; first && second && i < PAGE_BYTES; i++) {
        held[i] = first[i] = second[i] = first[i] != held[i] ? first[i] : second[i];
    }
}

// When the aggressor's bit rises, the victim's is set.
static void couple_cells(void) {
    static bool was_high;
    const uint32_t *aggressor = address_of("aggressor");
    uint32_t *victim = address_of("victim");
    bool is_high = aggressor && (*aggressor & PLANTED_BIT);
    if (victim && is_high && !was_high) {
        *victim |= PLANTED_BIT;
    }
    was_high = is_high;
}

void sim_memory_settle(void) {
    stick_bits();
    ignore_writes();
    alias_pages();
    couple_cells();
}
