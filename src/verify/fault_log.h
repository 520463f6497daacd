// Where kernels record wrong words. It lies in device memory and starts as all zero.
#pragma once

#include "gpubench/base.h"

enum { FAULTS_LOGGED = 16, WORD_BITS = 32 };

struct word_fault {
    uint64_t offset;
    uint32_t expected, actual;
    uint32_t second_read;
};

// The counters have the type that CUDA's atomics take.
struct fault_log {
    unsigned long long count;
    unsigned long long lowest_complement; // so that zero means none
    unsigned long long highest;
    unsigned long long bits[WORD_BITS];
    struct word_fault first[FAULTS_LOGGED];
};
