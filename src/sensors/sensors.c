// NVML lives on one thread. A caller hands it a request, and waits for as long as calls return.
#include "sensors/sensors.h"

#include "core/clock.h"
#include "core/thread.h"
#include "gpubench/result.h"
#include "gpubench/scale.h"
#include "sensors/nvml_links.h"
#include "sensors/nvml_node.h"
#include "sensors/nvml_queries.h"
#include "sensors/processes.h"

#include <math.h>
#include <stdio.h>

// How long one call of NVML may take before it counts as hung.
#define NVML_TIMEOUT_SECONDS BY_BUILD(10.0, 3.0)

// Starting NVML may have to wake a driver that is cold.
static const double START_TIMEOUT_FACTOR = 3;
// All that is left for NVML once the run has been asked to stop.
static const double CLOSING_SECONDS = 0.15;
static const double POLL_SECONDS = 0.02;
static const char *const NO_ANSWER = "NVML does not answer";

// It is copied in and out, so a late answer never lands in the frame of a caller that has left.
struct nvml_request {
    enum {
        ASK_NOTHING,
        ASK_READINGS,
        ASK_IDENTITY,
        ASK_PROCESSES,
        ASK_EVENTS,
        ASK_NVLINKS,
        // These need no card of our own.
        ASK_COUNT,
        ASK_DESCRIPTION,
        ASK_LOST_GPUS,
    } kind;
    int number; // going in, a query, a GPU's index or a count; coming out, a count or a truth
    const char *why_no_serial;
    union {
        struct reading readings[SENSOR_COUNT];
        struct device device;
        struct gpu_processes processes;
        struct nvlinks nvlinks;
        struct lost_gpus lost;
    };
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum { UNSTARTED, IDLE, ASKED, ANSWERED, ABSENT } state;
    bool found;   // the GPU, in NVML
    bool overdue; // a caller has given up on what the thread is doing
    const atomic_int *stop;
    double closing_budget;
    struct nvml_request request;
    struct device device;
    struct error why_absent;
    struct sensor_events events; // as of the last answer
    bool was_overdue;
    struct gpu_processes before_context;
    struct nvml_card nvml; // the thread's own, but for `last_answer`
} service = {.lock = PTHREAD_MUTEX_INITIALIZER, .events.mig_instance = -1};

static void answer(struct nvml_card *nvml, struct nvml_request *request) {
    switch (request->kind) {
    case ASK_NOTHING:
        break;
    case ASK_READINGS:
        nvml_read(nvml, (size_t)request->number, request->readings);
        break;
    case ASK_IDENTITY:
        request->why_no_serial = nvml_identify(nvml, &request->device);
        break;
    case ASK_PROCESSES:
        nvml_processes(nvml, &request->processes);
        break;
    case ASK_EVENTS:
        nvml_collect_xids(nvml);
        break;
    case ASK_NVLINKS:
        nvml_nvlinks(nvml, &request->nvlinks);
        break;
    case ASK_COUNT:
        request->number = nvml_count(nvml);
        break;
    case ASK_DESCRIPTION:
        request->number = nvml_describe(nvml, request->number, &request->device);
        break;
    case ASK_LOST_GPUS:
        request->lost = nvml_lost_gpus(nvml, request->number);
        break;
    }
}

static void *serve(void *unused) {
    struct nvml_card *nvml = &service.nvml;
    bool works = nvml_load(nvml, &service.why_absent);
    pthread_mutex_lock(&service.lock);
    service.events = nvml->events;
    while (works) {
        while (service.state != ASKED) {
            pthread_cond_wait(&service.changed, &service.lock);
        }
        pthread_mutex_unlock(&service.lock);
        const bool needs_card = service.request.kind < ASK_COUNT;
        works =
            service.found || !needs_card || nvml_find(nvml, &service.device, &service.why_absent);
        if (works) {
            answer(nvml, &service.request);
        }
        pthread_mutex_lock(&service.lock);
        service.events = nvml->events;
        service.found |= works && needs_card;
        service.state = service.overdue ? IDLE : ANSWERED;
        service.overdue = false;
        pthread_cond_broadcast(&service.changed);
    }
    service.state = ABSENT;
    pthread_cond_broadcast(&service.changed);
    pthread_mutex_unlock(&service.lock);
    return unused;
}

void sensors_start(const atomic_int *stop) {
    pthread_mutex_lock(&service.lock);
    if (service.state == UNSTARTED) {
        pthread_t thread;
        condition_init(&service.changed);
        service.stop = stop;
        service.closing_budget = CLOSING_SECONDS;
        service.state = IDLE;
        if (thread_start(&thread, serve, NULL)) {
            pthread_detach(thread);
        } else {
            error_record(&service.why_absent, ERROR_CANNOT_RUN, "no thread could be made for NVML");
            service.state = ABSENT;
        }
    }
    pthread_mutex_unlock(&service.lock);
}

// False once NVML has been silent for too long, or a run that must stop has no more time for it.
static bool wait_for_answer(double asked_at) {
    double timeout = NVML_TIMEOUT_SECONDS * (service.found ? 1 : START_TIMEOUT_FACTOR);
    double now = clock_seconds();
    bool stopping = service.stop && *service.stop;
    if (now - fmax(asked_at, service.nvml.last_answer) >= timeout || service.closing_budget <= 0) {
        return false;
    }
    condition_wait_until(&service.changed, &service.lock, now + POLL_SECONDS);
    if (stopping && service.state == ASKED) {
        service.closing_budget -= clock_seconds() - now;
    }
    return true;
}

static bool exchange(const struct device *device, struct nvml_request *request) {
    // Whoever has the thread either gets an answer or gives up, so this ends.
    while ((service.state == ASKED || service.state == ANSWERED) && !service.overdue) {
        pthread_cond_wait(&service.changed, &service.lock);
    }
    if (service.state != IDLE) {
        return false;
    }
    if (!service.found && device) {
        service.device = *device;
    }
    service.request = *request;
    service.state = ASKED;
    pthread_cond_broadcast(&service.changed);
    const double asked_at = clock_seconds();
    while (service.state == ASKED && wait_for_answer(asked_at)) {
    }
    bool answered = service.state == ANSWERED;
    service.overdue = service.state == ASKED;
    service.was_overdue |= service.overdue;
    if (answered) {
        *request = service.request;
        service.state = IDLE;
    }
    pthread_cond_broadcast(&service.changed);
    return answered;
}

// NULL when the request has been answered, else why not.
static const char *ask(const struct device *device, struct nvml_request *request) {
    sensors_start(NULL);
    pthread_mutex_lock(&service.lock);
    const char *why = NULL;
    if (!exchange(device, request)) {
        why = service.state == ABSENT ? service.why_absent.message : NO_ANSWER;
    }
    pthread_mutex_unlock(&service.lock);
    return why;
}

const char *sensor_name(enum sensor sensor) {
    static const char *const NAMES[SENSOR_COUNT] = {
        [SENSOR_SLOWDOWNS] = "slowdowns",
#define METRIC(sensor, name, ...) [SENSOR_##sensor] = (name),
#include "sensors/metrics.def"
#undef METRIC
    };
    return NAMES[sensor];
}

const char *sensors_why_absent(const struct device *device) {
    return ask(device, &(struct nvml_request){.kind = ASK_NOTHING});
}

void sensors_read(const struct device *device, uint64_t wanted,
                  struct reading readings[SENSOR_COUNT]) {
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        readings[sensor] = (struct reading){NAN, "not read"};
    }
    for (size_t query = 0; nvml_query_sensors(query); query++) {
        const uint64_t given = nvml_query_sensors(query) & wanted;
        if (!given) {
            continue;
        }
        struct nvml_request request = {.kind = ASK_READINGS, .number = (int)query};
        const char *why = ask(device, &request);
        for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
            if (given & SENSOR_BIT(sensor)) {
                readings[sensor] = why ? (struct reading){NAN, why} : request.readings[sensor];
            }
        }
    }
}

struct reading sensor_read(const struct device *device, enum sensor sensor) {
    struct reading readings[SENSOR_COUNT];
    sensors_read(device, SENSOR_BIT(sensor), readings);
    return readings[sensor];
}

const char *sensors_identify(struct device *device) {
    struct nvml_request request = {.kind = ASK_IDENTITY, .device = *device};
    const char *why = ask(device, &request);
    *device = request.device;
    device->power_limit_watts = sensor_read(device, SENSOR_POWER_LIMIT).value;
    return why ? why : request.why_no_serial;
}

static int ask_of_node(struct nvml_request *request) {
    return ask(NULL, request) ? 0 : request->number;
}

int sensors_count_gpus(void) {
    return ask_of_node(&(struct nvml_request){.kind = ASK_COUNT});
}

bool sensors_describe(int node_index, struct device *device) {
    struct nvml_request request = {.kind = ASK_DESCRIPTION, .number = node_index};
    const bool described = ask_of_node(&request);
    *device = request.device;
    return described;
}

struct lost_gpus sensors_lost_gpus(int visible) {
    const int count = sensors_count_gpus();
    struct nvml_request request = {.kind = ASK_LOST_GPUS, .number = visible, .lost = {""}};
    if (ask(NULL, &request) && count > visible && !(service.stop && *service.stop)) {
        snprintf(request.lost.text, sizeof request.lost.text,
                 "NVML counts %d GPUs and CUDA %d, and NVML hangs when asked for them", count,
                 visible);
    }
    return request.lost;
}

void sensors_nvlinks(const struct device *device, struct nvlinks *links) {
    struct nvml_request request = {.kind = ASK_NVLINKS};
    *links = ask(device, &request) ? (struct nvlinks){.bytes_per_second = NAN} : request.nvlinks;
}

void sensors_other_processes(const struct device *device, uint64_t own_bytes,
                             struct gpu_processes *others) {
    struct nvml_request request = {.kind = ASK_PROCESSES};
    const char *why = ask(device, &request);
    *others = why ? (struct gpu_processes){.why_unknown = why} : request.processes;
    pthread_mutex_lock(&service.lock);
    if (own_bytes == 0) {
        service.before_context = *others;
    }
    processes_keep_others(others, own_bytes, &service.before_context);
    pthread_mutex_unlock(&service.lock);
}

void sensors_events(const struct device *device, struct sensor_events *events) {
    const char *why = ask(device, &(struct nvml_request){.kind = ASK_EVENTS});
    pthread_mutex_lock(&service.lock);
    *events = service.events;
    events->driver_errors |= service.was_overdue ? DRIVER_ERROR_NO_ANSWER : 0;
    pthread_mutex_unlock(&service.lock);
    events->why_no_xids = why ? why : events->why_no_xids;
}
