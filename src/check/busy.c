#include "check/busy.h"

#include "core/units.h"

#include <math.h>
#include <stdio.h>

// A desktop's compositor stays well under these; a job that computes does not.
static const double BUSY_UTILIZATION = 0.25;
static const double BUSY_HIDDEN_UTILIZATION = 0.5;
// An idle context holds some hundred MiB. More than this is a job's data, even between its steps.
static const double LITTLE_SHARE_OF_MEMORY = 0.15;
static const double LITTLE_BYTES = 4.0 * GIB;

// From inside a container, another container's processes are not listed, but their work shows.
static struct process_text hidden_process(const struct reading *readings) {
    struct process_text who;
    snprintf(who.text, sizeof who.text, "a process that is not visible from here and holds %s",
             quantity(readings[SENSOR_MEMORY_USED].value, UNIT_BYTES).text);
    return who;
}

// A slice's utilisation is that of the whole card, so it proves nothing.
static struct process_text hidden_work(const struct device *device,
                                       const struct reading *readings) {
    const bool works = !device->sliced &&
                       readings[SENSOR_UTILIZATION].value >= BUSY_HIDDEN_UTILIZATION &&
                       readings[SENSOR_MEMORY_USED].value >= (double)device->memory_bytes / 256;
    return works ? hidden_process(readings) : (struct process_text){""};
}

// A desktop's windows are not listed either, so this takes more than a listed process needs. Where
// the memory is also a host's, its use says nothing.
static bool holds_a_jobs_data(const struct device *device, const struct reading *readings) {
    return !device->integrated && !device->wsl && !device->virtualised &&
           readings[SENSOR_MEMORY_USED].value >
               fmin((double)device->memory_bytes / 2, LITTLE_BYTES);
}

static struct gpu_processes without_mps_server(const struct gpu_processes *others) {
    struct gpu_processes rest = {0};
    for (size_t i = 0; i < others->count; i++) {
        // A worker that maps this GPU's memory from another GPU may be listed, with 0 bytes.
        if (!process_is_mps_server(&others->items[i]) && others->items[i].bytes != 0) {
            rest.items[rest.count++] = others->items[i];
        }
    }
    return rest;
}

struct process_text who_keeps_it_busy(const struct device *device, const struct reading *readings,
                                      const struct gpu_processes *others) {
    if (others->count == 0) {
        return holds_a_jobs_data(device, readings) ? hidden_process(readings)
                                                   : hidden_work(device, readings);
    }
    double held = 0;
    for (size_t i = 0; i < others->count; i++) {
        held += others->items[i].bytes;
    }
    held = isnan(held) ? readings[SENSOR_MEMORY_USED].value : held;
    double utilization = device->sliced ? NAN : readings[SENSOR_UTILIZATION].value;
    // With no utilisation to go by, only a process that never works by itself is surely idle.
    bool idle =
        isnan(utilization) ? without_mps_server(others).count == 0 : utilization < BUSY_UTILIZATION;
    bool holds_little =
        held <= fmin(LITTLE_SHARE_OF_MEMORY * (double)device->memory_bytes, LITTLE_BYTES);
    return idle && holds_little ? (struct process_text){""} : processes_text(others);
}

// One that has taken more memory since has woken up.
static bool is_still_idle(const struct gpu_process *process, const struct gpu_processes *idle) {
    for (size_t i = 0; i < idle->count; i++) {
        if (idle->items[i].pid == process->pid && !(process->bytes > idle->items[i].bytes)) {
            return true;
        }
    }
    return false;
}

struct process_text who_shares_it(const struct device *device, const struct reading *readings,
                                  const struct gpu_processes *others,
                                  const struct gpu_processes *idle) {
    const struct gpu_processes listed = without_mps_server(others);
    struct gpu_processes rest = {0};
    for (size_t i = 0; i < listed.count; i++) {
        if (!is_still_idle(&listed.items[i], idle)) {
            rest.items[rest.count++] = listed.items[i];
        }
    }
    return rest.count ? processes_text(&rest) : hidden_work(device, readings);
}
