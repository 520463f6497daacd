// Which kernel a variant means on a given card.
#pragma once

#include "gpubench/workload.h"
#include "linalg/gemm/plan.h"

enum stress_variant {
    STRESS_AUTO,
    STRESS_WGMMA,
    STRESS_MMA,
    STRESS_WMMA,
    STRESS_TILED,
    STRESS_NAIVE,
    STRESS_CUBLAS,
    STRESS_EXTRA,
};

extern const struct variant stress_variants[];

struct kernel_choice {
    enum stress_variant variant;  // never one that stands for another
    const struct gemm_plan *plan; // NULL for cuBLAS
};

struct gemm_shape stress_shape(const struct trial *trial);

// Fails with ERROR_UNSUPPORTED and the reason where the card cannot run the trial.
MUST_CHECK bool stress_choose_kernel(const struct device *device, const struct trial *trial,
                                     struct kernel_choice *choice, struct error *error);

// The least share of the card's peak that the kernel reaches on a healthy card at its rated clock.
// 0 where there is no such limit: for a small product, or a kernel that is not the card's fastest.
double stress_least_peak_share(const struct device *device, const struct trial *trial,
                               enum stress_variant kernel);

// Whether the job asks for a format in which this card needs cuBLASLt for full power, and lacks it.
bool stress_load_is_partial(const struct device *device, const struct job *job);

// The descriptor's hooks.
bool stress_applies(const struct device *device, const struct job *job, const struct trial *trial);
bool stress_supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error);
