#include "sensors/lost_gpus.h"

#include "sensors/kernel_log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(2) static void add_lost(struct lost_gpus *lost, const char *format, ...) {
    char entry[80];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry, sizeof entry, format, arguments);
    va_end(arguments);
    const size_t length = strlen(lost->text);
    snprintf(lost->text + length, sizeof lost->text - length, "%s%s", length ? ", " : "", entry);
}

struct lost_gpus lost_gpus_find(int visible) {
    struct lost_gpus lost = {""};
    const int count = sensors_count_gpus();
    for (int index = 0; count > visible && index < count; index++) {
        const unsigned code = sensors_lost_code(index);
        if (code) {
            add_lost(&lost, "GPU %d (NVML error %u)", index, code);
        }
    }
    if (lost.text[0]) {
        return lost;
    }
    // One that was lost before the driver loaded is not counted at all.
    struct kernel_log log;
    kernel_log_read("", -1, &log);
    for (size_t i = 0; i < log.fallen_count; i++) {
        if (sensors_finds_none_at(log.fallen[i])) {
            add_lost(&lost, "the GPU at %s (kernel log)", log.fallen[i]);
        }
    }
    return lost;
}
