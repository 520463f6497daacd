// Shared by the files of the stand-in for NVML.
#pragma once

#include "cards.h"
#include "sensors/nvml_api.h"
#include "sim.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot be bracketed
#define DECLARE(name, symbol, parameters) unsigned symbol parameters;
NVML_REQUIRED_CALLS(DECLARE)
NVML_OPTIONAL_CALLS(DECLARE)

struct nvmlDevice_st {
    int gpu;
    bool slice;
    int64_t ecc_reads[2], remap_reads, slowdown_reads, replay_reads, link_error_reads,
        recovery_reads;
};

static inline int64_t setting(nvml_device device, const char *name, int64_t otherwise) {
    return sim_setting(name, device->gpu, otherwise);
}

// Every call that touches a card passes through here, and may be slow, hang or be refused.
unsigned touch(int gpu, const char *call);

// The outcome of a query that every card has, and of one that only data-centre cards have.
unsigned query(nvml_device device, const char *call, bool of_data_centres);
#define basic(device) query(device, __func__, false)
#define advanced(device) query(device, __func__, true)
