// The switch that makes one instruction of train-step's kernels go wrong. Each of their files
// starts with this header in the planted build, and plant_step.py adds the PTX that reads the
// switch.
#pragma once

#include "gpubench/base.h"

C_API_BEGIN

// The thread in `place` flips the lowest bit of every result. plant_step.py knows this layout.
struct planted_step_fault {
    uint32_t place;       // 1 + (SM * 4 + scheduler) * 32 + lane
    uint32_t instruction; // the CRC-32 of its name
};

// Makes a kernel file's copy of the switch known to step_faults.c.
int planted_step_register(const void *symbol);

C_API_END

#ifdef __CUDACC__
static __constant__ planted_step_fault planted_step_fault_switch;
static const int planted_step_registered = planted_step_register(&planted_step_fault_switch);
#endif
