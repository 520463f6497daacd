// Exact checks of arrays of 32-bit elements, and where --inject-fault strikes in one.
#pragma once

#include "gpubench/workload.h"

// The bit that --inject-fault flips: the lowest, which a comparison with a tolerance would miss.
enum { INJECTED_BIT = 1 };

// Refuses, with ERROR_INPUT, a WHERE that is not among `count` places, called `places`.
MUST_CHECK bool injection_fits(const struct injection *inject, uint64_t count, const char *places,
                               struct error *error);

// The place that was asked for, or else the middle one.
uint64_t injection_place(const struct injection *inject, uint64_t count);

// Where a fault is wanted, flips INJECTED_BIT in one of `count` elements in host memory.
void injection_strike_host(const struct injection *inject, void *elements, uint64_t count);

// Compares bit for bit, so that NaN cannot pass, and returns how many differ. Each becomes one of
// the result's faults. `first` is the index, in the whole array, of the first one given.
uint64_t elements_compare(struct result *result, uint64_t first, const void *expected,
                          const void *actual, size_t count);

// Sets the metric `mismatches` and gives the verdict on `count` compared elements.
void elements_judge(struct result *result, uint64_t mismatches, uint64_t count);
