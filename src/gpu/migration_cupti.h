// The part of CUPTI's activity interface that migration.c uses, since not every toolkit has its
// headers. tests/unit/test_declarations.c holds these declarations against NVIDIA's.
#pragma once

#include "gpubench/base.h"

enum {
    ACTIVITY_SUCCESS = 0,
    ACTIVITY_UNIFIED_MEMORY = 25,
    ACTIVITY_FLUSH_COMPLETED = 0,
    COUNTER_SCOPE_ONE_DEVICE = 1,
};

enum counter_kind {
    COUNTER_BYTES_TO_DEVICE = 1,
    COUNTER_BYTES_TO_HOST = 2,
    COUNTER_CPU_FAULT = 3,
    COUNTER_GPU_FAULTS = 4,
};

struct counter_config {
    uint32_t scope;
    uint32_t kind;
    uint32_t device;
    uint32_t enable;
};

// How a record begins, in every version.
struct counter_record {
    uint32_t activity;
    uint32_t kind;
    uint64_t value;
    uint64_t start; // in nanoseconds
};

typedef void buffer_wanted(uint8_t **buffer, size_t *size, size_t *record_limit);
typedef void buffer_filled(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                           size_t used);

struct cupti {
    int (*register_callbacks)(buffer_wanted *wanted, buffer_filled *filled);
    int (*configure)(struct counter_config *configs, uint32_t count);
    int (*enable)(int activity);
    int (*disable)(int activity);
    int (*flush)(uint32_t flags);
    int (*next_record)(uint8_t *buffer, size_t used, struct counter_record **record);
    int (*dropped_records)(void *context, uint32_t stream, size_t *dropped);
    int (*timestamp)(uint64_t *nanoseconds);
    int (*result_name)(int result, const char **name);
};
