// What NVIDIA's driver has written to the kernel log, which reaches back to before this process.
#pragma once

#include "sensors/readings.h"

struct logged_error {
    bool uncleared;     // it is there, and no new load of the driver or word of recovery follows it
    double age_seconds; // of the latest
};

enum { FALLEN_GPUS_KEPT = 16 };

struct kernel_log {
    // This GPU's, by number; larger ones count as 0. The second has those that the driver calls
    // fatal.
    struct logged_error xids[XID_LIMIT], fatal_xids[XID_LIMIT];

    struct logged_error fatal_sxid; // of any NVSwitch
    unsigned sxid_number;

    // The PCI addresses of all GPUs that have ever fallen off the bus.
    char fallen[FALLEN_GPUS_KEPT][32];
    size_t fallen_count;

    double driver_age_seconds; // the machine's uptime, where the log does not show the load
    const char *why_unknown;
};

// On a MIG slice, the Xids of other instances than `mig_instance` are left out.
void kernel_log_read(const char *pci_address, int mig_instance, struct kernel_log *log);
