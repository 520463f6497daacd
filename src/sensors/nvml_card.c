#include "sensors/nvml_card.h"

#include "core/clock.h"
#include "core/library.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define REQUIRED(name, symbol, parameters) {#symbol, offsetof(struct nvml_calls, name), false},
#define OPTIONAL(name, symbol, parameters) {#symbol, offsetof(struct nvml_calls, name), true},

static const struct library_symbol symbols[] = {NVML_REQUIRED_CALLS(REQUIRED)
                                                    NVML_OPTIONAL_CALLS(OPTIONAL){0}};

const char *nvml_why(unsigned code) {
    switch (code) {
    case NVML_OK:
        return NULL;
    case NVML_NOT_SUPPORTED:
        return "not supported on this GPU";
    case NVML_NO_PERMISSION:
        return "this user has no permission";
    case NVML_NOT_FOUND:
        return "NVML knows no GPU with this UUID";
    case NVML_NO_DRIVER:
        return "NVML finds no driver";
    case NVML_TIMED_OUT:
        return "NVML timed out";
    case NVML_NO_FUNCTION:
        return "this driver's NVML is too old";
    case NVML_GPU_LOST:
        return "the GPU has fallen off the bus";
    case NVML_RESET_REQUIRED:
        return "the GPU needs a reset";
    case NVML_VERSION_MISMATCH:
        return "NVML's version differs from the driver's";
    default:
        return "NVML gave an error";
    }
}

unsigned nvml_note(struct nvml_card *nvml, unsigned code) {
    static const struct {
        enum nvml_code code;
        enum driver_error error;
    } DRIVER_ERRORS[] = {
        {NVML_GPU_LOST, DRIVER_ERROR_GPU_LOST},
        {NVML_RESET_REQUIRED, DRIVER_ERROR_RESET_REQUIRED},
        {NVML_CORRUPT_INFOROM, DRIVER_ERROR_CORRUPT_INFOROM},
        {NVML_NO_POWER, DRIVER_ERROR_NO_POWER},
        {NVML_INTERRUPT_TROUBLE, DRIVER_ERROR_INTERRUPTS},
        {NVML_INTERNAL_ERROR, DRIVER_ERROR_INTERNAL_ERROR},
        {NVML_TIMED_OUT, DRIVER_ERROR_NO_ANSWER},
    };
    for (size_t i = 0; i < COUNT_OF(DRIVER_ERRORS); i++) {
        nvml->events.driver_errors |= DRIVER_ERRORS[i].code == code ? DRIVER_ERRORS[i].error : 0;
    }
    nvml->last_answer = clock_seconds();
    return nvml->code = code;
}

double nvml_field_value(const struct nvml_field *field) {
    const bool wide = field->type == NVML_UNSIGNED_LONG || field->type == NVML_UNSIGNED_LONG_LONG;
    return field->type == NVML_DOUBLE ? field->value.real
                                      : (double)(wide ? field->value.wide : field->value.narrow);
}

unsigned nvml_read_field(struct nvml_card *nvml, unsigned id, double *value) {
    struct nvml_field field = {.id = id};
    const unsigned code = NVML_CALL(nvml, fields, nvml->card, 1, &field);
    *value = nvml_field_value(&field);
    return code == NVML_OK ? nvml_note(nvml, field.code) : code;
}

bool nvml_is_final(struct nvml_card *nvml, unsigned code) {
    nvml->last_answer = clock_seconds();
    const bool final = code != NVML_INTERNAL_ERROR && code != NVML_TIMED_OUT;
    if (final) {
        nvml_note(nvml, code);
    }
    return final;
}

// A search by UUID may wake the other GPUs, and block on a sick one. Going to the PCI address and
// checking the UUID found there touches only ours.
static bool find_at_address(struct nvml_card *nvml, const struct device *device) {
    char uuid[NVML_UUID_BYTES] = "";
    return NVML_CALL(nvml, by_pci_address, device->pci_address, &nvml->card) == NVML_OK &&
           NVML_CALL(nvml, uuid, nvml->card, uuid, sizeof uuid) == NVML_OK &&
           strcmp(uuid, device->uuid) == 0;
}

// CUDA gives 16 bytes, and NVML names them after "GPU-" for a card and "MIG-" for a slice. What
// goes wrong in this search may be another GPU's doing, so it is not held against ours.
static unsigned find_by_uuid(struct nvml_card *nvml, const struct device *device) {
    char uuid[sizeof device->uuid];
    const char *digits = device->uuid + strlen("GPU-");
    (void)snprintf(uuid, sizeof uuid, "MIG-%s", digits);
    if (nvml->calls.by_uuid(uuid, &nvml->slice) == NVML_OK) {
        unsigned instance = 0;
        if (NVML_CALL(nvml, instance_of_slice, nvml->slice, &instance) == NVML_OK) {
            nvml->events.mig_instance = (int)instance;
        }
        return NVML_CALL(nvml, card_of_slice, nvml->slice, &nvml->card);
    }
    nvml->last_answer = clock_seconds();
    (void)snprintf(uuid, sizeof uuid, "GPU-%s", digits);
    unsigned code = nvml->calls.by_uuid(uuid, &nvml->card);
    nvml->slice = nvml->card;
    return code;
}

static bool succeeded(unsigned code, struct error *error) {
    return code == NVML_OK ||
           FAIL(error, ERROR_UNSUPPORTED, "%s (NVML error %u)", nvml_why(code), code);
}

bool nvml_load(struct nvml_card *nvml, struct error *error) {
    nvml->events.mig_instance = -1;
    return library_load("libnvidia-ml.so.1", symbols, &nvml->calls, error) &&
           succeeded(NVML_CALL(nvml, init, ), error);
}

bool nvml_find(struct nvml_card *nvml, const struct device *device, struct error *error) {
    if (find_at_address(nvml, device)) {
        nvml->slice = nvml->card;
        return true;
    }
    return succeeded(find_by_uuid(nvml, device), error);
}

// A call that fails may have left anything in the text.
static const char *keep_text(unsigned code, char *text) {
    if (code != NVML_OK) {
        text[0] = '\0';
    }
    return nvml_why(code);
}

const char *nvml_identify(struct nvml_card *nvml, struct device *device) {
#define READ_TEXT(name)                                                                            \
    keep_text(NVML_CALL(nvml, name, nvml->card, device->name, sizeof device->name), device->name)
    unsigned number = 0;
    if (NVML_CALL(nvml, index, nvml->card, &number) == NVML_OK && number <= UINT16_MAX) {
        device->node_index = (int)number;
    }
    READ_TEXT(part_number);
    READ_TEXT(vbios);
    keep_text(NVML_CALL(nvml, driver, device->driver, sizeof device->driver), device->driver);
    if (NVML_CALL(nvml, module, nvml->card, &number) == NVML_OK && number <= UINT16_MAX) {
        device->module_id = (int)number;
    }
    if (NVML_CALL(nvml, virtualisation, nvml->card, &number) == NVML_OK) {
        device->virtualised = number == NVML_VGPU_GUEST;
        nvml->events.alone_in_vm = number == NVML_PASSED_THROUGH &&
                                   NVML_CALL(nvml, count, &number) == NVML_OK && number == 1;
    }
    struct nvml_confidential mode = {0};
    device->confidential = NVML_CALL(nvml, confidential, &mode) == NVML_OK && mode.enabled;
    return READ_TEXT(serial);
}

void nvml_processes(struct nvml_card *nvml, struct gpu_processes *processes) {
    // NVML gives all or none, so ask for far more than are kept.
    struct nvml_process found[16 * PROCESSES_KEPT] = {0};
    unsigned count = COUNT_OF(found);
    const unsigned code = NVML_CALL(nvml, processes, nvml->slice, &count, found);
    processes->why_unknown = nvml_why(code);
    processes->count = code == NVML_OK ? min_u64(count, PROCESSES_KEPT) : 0;
    for (size_t i = 0; i < processes->count; i++) {
        processes->items[i] = (struct gpu_process){
            .pid = found[i].pid,
            .bytes = found[i].bytes == NVML_UNKNOWN_BYTES ? NAN : (double)found[i].bytes};
    }
}

// Here a timeout only means that no event is waiting.
static unsigned next_event(struct nvml_card *nvml, struct nvml_event *event) {
    if (!nvml->calls.next_event) {
        return NVML_NO_FUNCTION;
    }
    unsigned code = nvml->calls.next_event(nvml->xid_set, event, 0);
    if (code == NVML_INTERNAL_ERROR) {
        code = nvml->calls.next_event(nvml->xid_set, event, 0);
    }
    nvml_note(nvml, code == NVML_TIMED_OUT ? NVML_OK : code);
    return code;
}

void nvml_collect_xids(struct nvml_card *nvml) {
    const int most_at_once = 1000; // a storm of events must not hold the thread
    if (!nvml->listening) {
        nvml->listening = true;
        unsigned code = NVML_CALL(nvml, make_event_set, &nvml->xid_set);
        if (code == NVML_OK) {
            code = NVML_CALL(nvml, register_events, nvml->card, NVML_XID_EVENTS, nvml->xid_set);
        }
        nvml->events.why_no_xids = nvml_why(code);
    }
    for (int i = 0; !nvml->events.why_no_xids && i < most_at_once; i++) {
        struct nvml_event event = {0};
        const unsigned code = next_event(nvml, &event);
        if (code != NVML_OK) {
            nvml->events.why_no_xids = code == NVML_TIMED_OUT ? NULL : nvml_why(code);
            break;
        }
        bool of_another_slice = nvml->slice != nvml->card &&
                                event.gpu_instance != NVML_WHOLE_CARD &&
                                (int)event.gpu_instance != nvml->events.mig_instance;
        nvml->events.xids[event.data < XID_LIMIT ? event.data : 0] += !of_another_slice;
    }
}
