// A stand-in CUPTI, which makes up one record at each flush. docs/simulator.md lists its settings.
#include "gpu/migration_cupti.h"
#include "sim.h"

#include <string.h>

enum { NO_MORE_RECORDS = 12, NOT_SUPPORTED = 27 };

static buffer_wanted *ask_for_buffer;
static buffer_filled *hand_over;
static uint64_t ticks;

int cuptiActivityRegisterCallbacks(buffer_wanted *wanted, buffer_filled *filled);
int cuptiActivityConfigureUnifiedMemoryCounter(struct counter_config *configs, uint32_t count);
int cuptiActivityEnable(int activity);
int cuptiActivityDisable(int activity);
int cuptiActivityFlushAll(uint32_t flags);
int cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, struct counter_record **record);
int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped);
int cuptiGetTimestamp(uint64_t *nanoseconds);
int cuptiGetResultString(int result, const char **name);

int cuptiActivityRegisterCallbacks(buffer_wanted *wanted, buffer_filled *filled) {
    ask_for_buffer = wanted;
    hand_over = filled;
    return ACTIVITY_SUCCESS;
}

int cuptiActivityConfigureUnifiedMemoryCounter(struct counter_config *configs, uint32_t count) {
    bool supported = count > 0 && sim_setting("cupti", (int)configs->device, 0);
    return supported ? ACTIVITY_SUCCESS : NOT_SUPPORTED;
}

int cuptiActivityEnable(int activity) {
    return activity == ACTIVITY_UNIFIED_MEMORY ? ACTIVITY_SUCCESS : NOT_SUPPORTED;
}

int cuptiActivityDisable(int activity) {
    return cuptiActivityEnable(activity);
}

int cuptiActivityFlushAll(uint32_t flags) {
    (void)flags;
    static int64_t flushes;
    static uint8_t *buffer;
    if (!buffer) {
        size_t size = 0;
        size_t record_limit = 0;
        ask_for_buffer(&buffer, &size, &record_limit);
    }
    flushes++;
    uint64_t lost = flushes <= sim_setting("cupti-lost", 0, 0) ? flushes : 0;
    const struct counter_record record = {ACTIVITY_UNIFIED_MEMORY, COUNTER_BYTES_TO_DEVICE,
                                          4 * KIB - lost, ticks};
    memcpy(buffer, &record, sizeof record);
    if (!sim_setting("cupti-keeps-buffer", 0, 0)) {
        size_t used = sim_setting("cupti-silent", 0, 0) ? 0 : sizeof record;
        hand_over(NULL, 0, buffer, sizeof record, used);
        buffer = NULL;
    }
    return ACTIVITY_SUCCESS;
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, struct counter_record **record) {
    *record = *record ? *record + 1 : (void *)buffer;
    return (uint8_t *)*record < buffer + used ? ACTIVITY_SUCCESS : NO_MORE_RECORDS;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped) {
    (void)context;
    (void)stream;
    *dropped = sim_setting("cupti-dropped", 0, 0);
    return ACTIVITY_SUCCESS;
}

int cuptiGetTimestamp(uint64_t *nanoseconds) {
    *nanoseconds = ++ticks;
    return ACTIVITY_SUCCESS;
}

int cuptiGetResultString(int result, const char **name) {
    (void)result;
    *name = "CUPTI_ERROR_NOT_SUPPORTED";
    return ACTIVITY_SUCCESS;
}
