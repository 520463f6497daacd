// One trial of matmul-stress. It runs in input sets: a set makes fresh inputs, multiplies them
// several times with the tiles on different SMs, and is then checked as a whole.
#pragma once

#include "verify/load.h"
#include "workloads/matmul_stress/buffers.h"
#include "workloads/matmul_stress/kernels.h"
#include "workloads/matmul_stress/launcher.h"
#include "workloads/matmul_stress/read_back.h"
#include "workloads/matmul_stress/variants.h"

struct stress_settings {
    struct extent memory;
    uint64_t input_set; // counted from 1; 0 for a new one each time
};

// A vote on a tile needs three SMs; the fourth product is for when two of them were the same.
enum { LEAST_PRODUCTS = 4, MOST_PRODUCTS = 4096 };

struct stress {
    struct load load; // a repeat is a product, and a round has a set of each kind of input
    struct kernel_choice kernel;
    struct launcher launcher;
    struct read_back read_back; // for cuBLAS
    struct buffer_ring ring;
    struct input_set set; // the one under way
    struct sample samples[SAMPLE_COUNT];
    struct check_buffers checks; // on the device
    uint64_t products_verified, tiles_on_one_sm;
    double worst_sample_error; // as a share of its tolerance
};

bool stress_run(struct run *run, struct trial *const *trials, size_t count);

// Judges the set that has just run, and adds what it finds to the totals and the result.
MUST_CHECK bool stress_judge_set(struct stress *stress);

// The load's hook for the metrics and the running table.
void stress_report(void *context, const struct telemetry_summary *sensors);

// The closing notes and findings. `finished` is false after an error.
void stress_conclude(struct stress *stress, bool finished);
