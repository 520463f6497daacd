#include "gpu/migration.h"

#include "core/allocate.h"
#include "core/clock.h"
#include "core/library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#if CUDART_VERSION >= 13000
#define CUPTI_FILE "libcupti.so.13"
#else
#define CUPTI_FILE "libcupti.so.12"
#endif

// GPU faults are stamped by the GPU's clock, so a pause on each side of a boundary absorbs the
// error in matching it to the host's.
static const double BOUNDARY_PAUSE_SECONDS = 0.001;

static const struct library_symbol symbols[] = {
    {"cuptiActivityRegisterCallbacks", offsetof(struct cupti, register_callbacks), false},
    {"cuptiActivityConfigureUnifiedMemoryCounter", offsetof(struct cupti, configure), false},
    {"cuptiActivityEnable", offsetof(struct cupti, enable), false},
    {"cuptiActivityDisable", offsetof(struct cupti, disable), false},
    {"cuptiActivityFlushAll", offsetof(struct cupti, flush), false},
    {"cuptiActivityGetNextRecord", offsetof(struct cupti, next_record), false},
    {"cuptiActivityGetNumDroppedRecords", offsetof(struct cupti, dropped_records), false},
    {"cuptiGetTimestamp", offsetof(struct cupti, timestamp), false},
    {"cuptiGetResultString", offsetof(struct cupti, result_name), false},
    {0},
};

// CUPTI's callbacks take no context, and come on a thread of its own.
static struct cupti cupti;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int buffers_lent;
static bool buffer_kept; // after the last drain
static struct migration_totals {
    struct migration_ledger ledger;
    size_t records, dropped;
} totals;

void migration_book(struct migration_ledger *ledger, const struct counter_record *record) {
    struct migration *phase = NULL;
    for (size_t i = 0; i < MIGRATION_PHASES_LIMIT; i++) {
        if (ledger->starts[i] != 0 && ledger->starts[i] <= record->start) {
            phase = &ledger->phases[i];
        }
    }
    if (!phase) {
        return;
    }
    switch (record->kind) {
    case COUNTER_BYTES_TO_DEVICE:
        phase->bytes_to_device += record->value;
        break;
    case COUNTER_BYTES_TO_HOST:
        phase->bytes_to_host += record->value;
        break;
    case COUNTER_GPU_FAULTS:
        phase->gpu_faults += record->value;
        break;
    case COUNTER_CPU_FAULT:
        phase->cpu_faults++; // its value is an address
        break;
    default:
        break;
    }
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *record_limit) {
    *size = MIB;
    *buffer = must_allocate(*size, 1);
    *record_limit = 0;
    buffers_lent++;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)size;
    size_t dropped = 0;
    cupti.dropped_records(context, stream, &dropped);
    pthread_mutex_lock(&lock);
    totals.dropped += dropped;
    struct counter_record *record = NULL;
    while (cupti.next_record(buffer, used, &record) == ACTIVITY_SUCCESS) {
        if (record->activity == ACTIVITY_UNIFIED_MEMORY) {
            migration_book(&totals.ledger, record);
            totals.records++;
        }
    }
    pthread_mutex_unlock(&lock);
    free(buffer);
    buffers_lent--;
}

static bool succeeded(int result, struct error *why) {
    if (result == ACTIVITY_SUCCESS) {
        return true;
    }
    const char *name = "an unknown error";
    cupti.result_name(result, &name);
    return FAIL(why, ERROR_UNSUPPORTED, "CUPTI gave %s", name);
}

// The counts have been taken by now, so a refusal loses nothing.
static cudaError_t stop_counting(void *unused) {
    (void)unused;
    cupti.disable(ACTIVITY_UNIFIED_MEMORY);
    return cudaSuccess;
}

bool migration_start(struct gpu *gpu, struct error *why) {
    uint32_t device = (uint32_t)gpu->device.index;
    struct counter_config configs[] = {
        {COUNTER_SCOPE_ONE_DEVICE, COUNTER_BYTES_TO_DEVICE, device, true},
        {COUNTER_SCOPE_ONE_DEVICE, COUNTER_BYTES_TO_HOST, device, true},
        {COUNTER_SCOPE_ONE_DEVICE, COUNTER_CPU_FAULT, device, true},
        {COUNTER_SCOPE_ONE_DEVICE, COUNTER_GPU_FAULTS, device, true},
    };
    TRY(library_load(CUPTI_FILE, symbols, &cupti, why));
    TRY(succeeded(cupti.register_callbacks(give_buffer, take_buffer), why));
    TRY(succeeded(cupti.configure(configs, COUNT_OF(configs)), why));
    TRY(succeeded(cupti.enable(ACTIVITY_UNIFIED_MEMORY), why));
    gpu_own(gpu, stop_counting, &cupti);
    return true;
}

void migration_enter(unsigned phase) {
    uint64_t now = 0;
    clock_sleep(BOUNDARY_PAUSE_SECONDS);
    cupti.timestamp(&now);
    pthread_mutex_lock(&lock);
    totals.ledger.starts[phase] = now;
    pthread_mutex_unlock(&lock);
    clock_sleep(BOUNDARY_PAUSE_SECONDS);
}

// A flush can return while CUPTI's thread is still handing the last buffer over.
void migration_drain(void) {
    const double most_seconds = 0.5;
    const double pause_seconds = 0.001;
    cupti.flush(ACTIVITY_FLUSH_COMPLETED);
    double deadline = clock_seconds() + most_seconds;
    while (buffers_lent > 0 && clock_seconds() < deadline) {
        clock_sleep(pause_seconds);
    }
    buffer_kept = buffers_lent > 0;
}

bool migration_same_bytes(const struct migration_ledger *a, const struct migration_ledger *b) {
    for (size_t i = 0; i < MIGRATION_PHASES_LIMIT; i++) {
        if (!(a->phases[i].bytes_to_device == b->phases[i].bytes_to_device &&
              a->phases[i].bytes_to_host == b->phases[i].bytes_to_host)) {
            return false;
        }
    }
    return true;
}

bool migration_collect(struct migration_ledger *ledger, struct error *why) {
    pthread_mutex_lock(&lock);
    struct migration_totals taken = totals;
    totals = (struct migration_totals){0};
    pthread_mutex_unlock(&lock);

    if (taken.dropped > 0) {
        return FAIL(why, ERROR_UNSUPPORTED, "CUPTI dropped %zu records", taken.dropped);
    }
    if (buffer_kept) {
        return FAIL(why, ERROR_UNSUPPORTED, "CUPTI did not deliver all its records");
    }
    if (taken.records == 0) {
        return FAIL(why, ERROR_UNSUPPORTED, "CUPTI gave no records of faults or migrations");
    }
    *ledger = taken.ledger;
    return true;
}
