// What probe's descriptor (probe.c) and its measurements share.
#pragma once

#include "gpu/gpu.h"
#include "gpubench/workload.h"

enum probe_variant { PROBE_ARITHMETIC, PROBE_BANDWIDTH, PROBE_LATENCY, PROBE_LAUNCH };

enum { SMALLEST_WORKING_SET = 16 << 10 }; // fits the L1 and the shared memory of every card

extern const struct workload probe_workload;

bool probe_has_format(const struct device *device, enum precision precision, struct error *error);

MUST_CHECK bool probe_peak(struct gpu *gpu, enum precision precision, double *rate);

MUST_CHECK bool probe_arithmetic(struct run *run, struct trial *trial);
MUST_CHECK bool probe_bandwidth(struct run *run, struct trial *trial);
MUST_CHECK bool probe_main_memory(struct run *run, struct trial *trial); // its last point alone
MUST_CHECK bool probe_latency(struct run *run, struct trial *trial);
MUST_CHECK bool probe_launch(struct run *run, struct trial *trial);

// Fetches one 64-bit answer, after any injected fault. A wrong one fails the result.
MUST_CHECK bool probe_check_answer(struct run *run, struct result *result, uint64_t *on_device,
                                   uint64_t expected, const char *what);
