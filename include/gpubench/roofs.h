// The ceilings that a roofline needs. Where a report will draw one, the worker measures them with
// probe's kernels before the work, and each result carries its own.
#pragma once

#include "gpubench/workload.h"

// All zero at first. A rate stays 0 until it is measured.
struct roofs {
    double flops_per_second[PRECISION_COUNT];
    double bytes_per_second;
    bool wrong_answer;
    double peaks[PRECISION_COUNT]; // for run_arithmetic_peak
};

struct roof_probe {
    // Measures what this job needs and `roofs` still lacks. A roof for which there is no kernel or
    // no free memory is left out.
    bool (*measure)(struct run *run, struct roofs *roofs);
    // For a finished trial. A wrong answer among the roofs fails a result that would otherwise
    // pass.
    void (*record)(const struct roofs *roofs, const struct job *job, struct trial *trial);
    bool (*measure_peak)(struct gpu *gpu, enum precision precision, double *rate);
};

// It reaches the workers in their plan.
extern const struct roof_probe roof_probe;
