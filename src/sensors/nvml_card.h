// One card through NVML. Any of these can block for ever, so only the thread in sensors.c calls
// them.
#pragma once

#include "gpubench/error.h"
#include "sensors/nvml_api.h"
#include "sensors/readings.h"

struct nvml_card {
    struct nvml_calls calls;
    nvml_device card;
    nvml_device slice; // the MIG instance, or else the card again
    nvml_event_set xid_set;
    bool listening;
    bool inforom_read;
    unsigned inforom_code;
    unsigned code; // of the last call
    struct sensor_events events;
    _Atomic double last_answer; // when a call last returned; other threads read it
};

// Makes a call, and once more after an internal error or a timeout. It notes what the code says of
// the card.
#define NVML_CALL(nvml, name, ...)                                                                 \
    (!(nvml)->calls.name ? (unsigned)NVML_NO_FUNCTION                                              \
     : nvml_is_final(nvml, (nvml)->calls.name(__VA_ARGS__))                                        \
         ? (nvml)->code                                                                            \
         : nvml_note(nvml, (nvml)->calls.name(__VA_ARGS__)))

bool nvml_is_final(struct nvml_card *nvml, unsigned code);
unsigned nvml_note(struct nvml_card *nvml, unsigned code);

double nvml_field_value(const struct nvml_field *field);
unsigned nvml_read_field(struct nvml_card *nvml, unsigned id, double *value);

// Why a code gives no reading; NULL for NVML_OK.
const char *nvml_why(unsigned code);

MUST_CHECK bool nvml_load(struct nvml_card *nvml, struct error *error);
MUST_CHECK bool nvml_find(struct nvml_card *nvml, const struct device *device, struct error *error);

// As sensors_identify.
const char *nvml_identify(struct nvml_card *nvml, struct device *device);

// All the compute processes, this one included, with no names.
void nvml_processes(struct nvml_card *nvml, struct gpu_processes *processes);

// Adds the Xids that have arrived to nvml->events. The first call begins to listen.
void nvml_collect_xids(struct nvml_card *nvml);
