// Page faults and migrations of managed memory, by phase, from CUPTI. Counting slows the work down,
// so it belongs in a pass apart from any timing.
#pragma once

#include "gpu/gpu.h"
#include "gpu/migration_cupti.h"

enum { MIGRATION_PHASES_LIMIT = 8 };

struct migration {
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
    uint64_t gpu_faults; // groups of faults, as the driver handles them
    uint64_t cpu_faults;
};

struct migration_ledger {
    uint64_t starts[MIGRATION_PHASES_LIMIT]; // on CUPTI's clock; 0 for a phase not entered
    struct migration phases[MIGRATION_PHASES_LIMIT];
};

// Records arrive late, so each goes to the phase that was under way at its start.
void migration_book(struct migration_ledger *ledger, const struct counter_record *record);

// Counts until gpu_release_to. False leaves in `why` the reason that nothing can be counted.
MUST_CHECK bool migration_start(struct gpu *gpu, struct error *why);

// Phases are entered in rising order, with the device idle.
void migration_enter(unsigned phase);

// Fetches the driver's events. Its queue holds about 20 ms of GPU faults, and neither it nor CUPTI
// tells when it overflows: so drain it between short kernels, and trust only counts that repeat.
void migration_drain(void);

bool migration_same_bytes(const struct migration_ledger *a, const struct migration_ledger *b);

// Takes what was drained since the last call. False, with `why`, if that is not the whole truth.
MUST_CHECK bool migration_collect(struct migration_ledger *ledger, struct error *why);
