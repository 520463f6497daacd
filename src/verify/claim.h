// As much of the GPU's memory as was asked for and can be had, as one range of cells.
#pragma once

#include "gpu/gpu.h"
#include "gpubench/workload.h"
#include "verify/sweep_kernels.h"

enum { CLAIM_PIECES = 1024 };

// The largest --size.
#define CLAIM_LIMIT (2048 * GIB)

// Entries that scrub's and memtest's tables share.
#define MIN_COVERAGE_OPTION(settings)                                                              \
    {.name = "min-coverage",                                                                       \
     .kind = OPTION_SHARE,                                                                         \
     .offset = offsetof(settings, min_coverage),                                                   \
     .argument = "P",                                                                              \
     .help = "be incomplete unless this share of the card's memory is covered"}

// clang-format off
#define CLAIM_METRICS                                                                              \
    {"bytes_total", "total", UNIT_BYTES, BETTER_NEITHER, 0,                                        \
     "the memory that the card has, as CUDA counts it"},                                           \
    {"bytes_covered", "covered", UNIT_BYTES, BETTER_HIGHER, METRIC_COLUMN,                         \
     "the memory that was written and verified"},                                                  \
    {"coverage_ratio", "of total", UNIT_RATIO, BETTER_HIGHER, METRIC_COLUMN,                       \
     "bytes_covered over bytes_total"},                                                            \
    {"mismatches", "wrong words", UNIT_COUNT, BETTER_LOWER, METRIC_COLUMN,                         \
     "reads of a 32-bit word that gave the wrong value"}
// clang-format on

struct claim {
    struct piece pieces[CLAIM_PIECES];
    size_t count;
    uint64_t bytes;
    uint64_t bytes_wanted; // 0 for all of it
    uint64_t bytes_left_free;
    uint64_t bytes_total;
};

// Refuses, before anything is taken, a size that would starve the host of an integrated GPU.
// There `check`, which has no --size, takes a quarter of what is free.
MUST_CHECK bool claim_take(struct run *run, const struct trial *trial, struct claim *claim);

// `offset` is in bytes, within the claim.
void *claim_address(const struct claim *claim, uint64_t offset);

// Whether reaching `bytes` of `total` is enough when all was asked for. `min_coverage` is 0
// when the user set none.
bool coverage_suffices(uint64_t bytes, uint64_t total, double min_coverage);

// Sets bytes_total, bytes_covered and coverage_ratio, and judges a shortfall incomplete.
void claim_judge(struct gpu *gpu, const struct claim *claim, double min_coverage,
                 struct trial *trial);

// Refuses an --inject-fault beyond a size given in bytes.
MUST_CHECK bool claim_validate(const struct job *job, const struct trial *trial,
                               struct error *error);

// A generous bound on the time of one pass over the trial's memory, for the default timeout.
double claim_sweep_seconds(const struct trial *trial);

// For a workload's takes_free_memory.
bool claim_takes_free_memory(const struct job *job, const struct trial *trial);
