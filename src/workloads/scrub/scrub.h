// What the files of scrub share.
#pragma once

#include "verify/claim.h"

enum scrub_variant { SCRUB_GLOBAL, SCRUB_SHARED };

struct scrub_settings {
    uint64_t value;
    uint64_t passes;
    double wait;
    double min_coverage; // 0 when not given
};

MUST_CHECK bool scrub_global(struct run *run, struct trial *trial);
MUST_CHECK bool scrub_shared(struct run *run, struct trial *trial);

// Writes `details.receipt`: who scrubbed which GPU, when and how. Returns that record.
struct value *receipt_write(struct run *run, struct trial *trial); // NULL for a scrub that failed

// Accounts for the memory outside the claim, which must still be held, in metrics and the receipt.
void receipt_account(struct run *run, const struct claim *claim, struct trial *trial);
