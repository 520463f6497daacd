#include "gpubench/report.h"

#include "core/allocate.h"
#include "core/origin.h"

struct report *report_new(int argc, char *const *argv) {
    struct report *report = record_new(&report_type);
    report->schema = REPORT_SCHEMA;
    report->version = must_copy_text(GPUBENCH_VERSION);
    report->command = origin_command(argc, argv);
    return report;
}

void report_free(struct report *report) {
    value_free(report ? report->as_saved : NULL);
    record_free(&report_type, report);
}

struct device *report_device(const struct report *report, const char *uuid, const char *host) {
    LIST_EACH(device, report->devices) {
        if (text_equal(device->uuid, uuid) && text_equal(device->host, host)) {
            return device;
        }
    }
    return NULL;
}

struct device *device_unknown(int index) {
    enum { INDEX_UUID_AND_NAME = 7 }; // the first three fields
    struct device *device = record_new(&device_type);
    device->extras.absent = ~(uint64_t)INDEX_UUID_AND_NAME;
    device->index = index;
    snprintf(device->uuid, sizeof device->uuid, "unknown-%d", index);
    return device;
}
