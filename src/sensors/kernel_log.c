// A record of /dev/kmsg reads
//   4,1022,93825011,-;NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 119, pid=812, ...
// with the priority, a sequence number and the microseconds since boot. GPU-I comes with MIG.
#include "sensors/kernel_log.h"

#include "core/clock.h"
#include "sensors/system_files.h"
#include "sensors/system_text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { RECORD_BYTES = 8192, KERNEL_PRIORITIES = 8 };
enum { XID_FALLEN_OFF_THE_BUS = 79, XID_RECOVERY_ACTION_CHANGED = 154 };

struct log_record {
    const char *message;
    char address[32]; // the first that it names, as a device has it
    double age_seconds;
};

// The number after `label` in the message, or -1.
static long number_after(const char *message, const char *label) {
    const char *at = message ? strstr(message, label) : NULL;
    return at && isdigit((unsigned char)at[strlen(label)]) ? strtol(at + strlen(label), NULL, 10)
                                                           : -1;
}

// The driver writes DOMAIN:BUS:DEVICE with a domain of four or eight digits, and with or without
// the function.
static void find_address(struct log_record *record) {
    for (const char *at = record->message + 1; *at && !record->address[0]; at++) {
        unsigned long parts[3];
        size_t count = 0;
        char *next = (char *)at - 1;
        while (count < COUNT_OF(parts) && isxdigit((unsigned char)next[1]) &&
               (count ? *next == ':' : !isalnum((unsigned char)*next))) {
            parts[count++] = strtoul(next + 1, &next, 16);
        }
        if (count == COUNT_OF(parts)) {
            snprintf(record->address, sizeof record->address, "%04x:%02x:%02x.0",
                     (unsigned)parts[0], (unsigned)parts[1], (unsigned)parts[2]);
        }
    }
}

// The other errors are "Nonfatal" or "Non-fatal".
static bool says_fatal(const char *message) {
    return strcasestr(message, " fatal") && !strcasestr(message, "non fatal");
}

static void clear_xids(struct kernel_log *log) {
    for (int xid = 0; xid < XID_LIMIT; xid++) {
        log->xids[xid].uncleared = log->fatal_xids[xid].uncleared = false;
    }
}

static void note_fallen(const struct log_record *record, struct kernel_log *log) {
    for (size_t i = 0; i < log->fallen_count; i++) {
        if (strcmp(log->fallen[i], record->address) == 0) {
            return;
        }
    }
    if (log->fallen_count < FALLEN_GPUS_KEPT) {
        memcpy(log->fallen[log->fallen_count++], record->address, sizeof record->address);
    }
}

static void read_gpu_message(const struct log_record *record, const char *address, int mig_instance,
                             struct kernel_log *log) {
    const char *message = record->message;
    long xid = number_after(strstr(message, "NVRM: Xid ("), "): ");
    if (xid < 0 && strstr(message, "fallen off the bus")) {
        xid = XID_FALLEN_OFF_THE_BUS;
    }
    if (xid == XID_FALLEN_OFF_THE_BUS) {
        note_fallen(record, log);
    }
    const long instance = number_after(message, " GPU-I:");
    if (xid < 0 || strcasecmp(record->address, address) != 0 ||
        (instance >= 0 && mig_instance >= 0 && instance != mig_instance)) {
        return;
    }
    xid = xid < XID_LIMIT ? xid : 0;
    log->xids[xid] = (struct logged_error){true, record->age_seconds};
    if (says_fatal(message)) {
        log->fatal_xids[xid] = log->xids[xid];
    }
    if (xid == XID_RECOVERY_ACTION_CHANGED && strstr(message, " to 0x0 ")) {
        clear_xids(log);
    }
}

static void read_record(const char *text, const char *address, int mig_instance,
                        struct kernel_log *log) {
    char *end = NULL;
    // A higher priority has the facility of a program that wrote to the log.
    const long priority = strtol(text, &end, 10);
    const char *stamp = *end == ',' ? strchr(end + 1, ',') : NULL;
    struct log_record record = {.message = strchr(text, ';')};
    if (priority >= KERNEL_PRIORITIES || !stamp || !record.message) {
        return;
    }
    record.age_seconds = clock_seconds() - strtod(stamp + 1, NULL) / 1e6;
    const long sxid = number_after(strstr(record.message, "SXid (PCI:"), "): ");
    if (sxid >= 0 && says_fatal(record.message)) {
        log->fatal_sxid = (struct logged_error){true, record.age_seconds};
        log->sxid_number = (unsigned)sxid;
    } else if (strstr(record.message, ";NVRM: loading NVIDIA")) {
        clear_xids(log);
        log->fatal_sxid.uncleared = false;
        log->driver_age_seconds = record.age_seconds;
    } else if (strstr(record.message, "NVRM: ")) {
        find_address(&record);
        if (record.address[0]) {
            read_gpu_message(&record, address, mig_instance, log);
        }
    }
}

void kernel_log_read(const char *pci_address, int mig_instance, struct kernel_log *log) {
    *log = (struct kernel_log){.driver_age_seconds = line_number(system_line("/proc/uptime"))};
    FILE *file = system_file_open("/dev/kmsg");
    if (!file) {
        log->why_unknown =
            errno == ENOENT ? "there is no /dev/kmsg" : "this user cannot read /dev/kmsg";
        return;
    }
    // A read must have room for a whole record.
    char buffer[RECORD_BYTES];
    char record[RECORD_BYTES];
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    for (;;) {
        if (fgets(record, sizeof record, file)) {
            read_record(record, pci_address, mig_instance, log);
        } else if (ferror(file) && errno == EPIPE) { // the ring overwrote what came next
            clearerr(file);
        } else {
            break;
        }
    }
    fclose(file);
}
