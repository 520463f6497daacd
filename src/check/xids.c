#include "check/xids.h"

#include "check/findings.h"

// A reset leaves no line in the log. So most earlier Xids only warn, and the state that they left
// behind is what fails a card. An entry counts for less long where the driver says that all is
// well.
static const double COUNTS_FOR_SECONDS = 24 * 3600;
static const double COUNTS_DESPITE_DRIVER_FOR_SECONDS = 3600;

// It only announces a change of the recovery action, which is read by itself.
enum { XID_RECOVERY_ACTION_CHANGED = 154 };

struct xid_rule {
    enum finding_code code;
    const char *meaning; // NULL for an Xid that is not known here
};

#define PROGRAM {FINDING_XID_PROGRAM, "an error that a program's own mistake can cause"}
#define NVLINK_UNIT {FINDING_XID_NVLINK_UNIT, "an error in an NVLink unit"}

// The classes follow NVIDIA's Xid catalogue.
static const struct xid_rule RULES[XID_LIMIT] = {
    [8] = PROGRAM,
    [11] = PROGRAM,
    [13] = PROGRAM,
    [25] = PROGRAM,
    [31] = PROGRAM,
    [32] = PROGRAM,
    [39] = PROGRAM,
    [40] = PROGRAM,
    [41] = PROGRAM,
    [43] = PROGRAM,
    [45] = PROGRAM,
    [46] = {FINDING_XID_RESET, "the GPU timed out"},
    [48] = {FINDING_XID_RESET, "a double-bit ECC error"},
    [54] = {FINDING_POWER_CABLE, "auxiliary power is not connected"},
    [62] = {FINDING_XID_RESET, "a halt of the micro-controller"},
    [63] = {FINDING_XID_NOTICE, "a page retirement or row remap was recorded"},
    [64] = {FINDING_REMAP_FAILED, "a failed page retirement or row remap"},
    [69] = PROGRAM,
    [74] = {FINDING_XID_NVLINK, "an NVLink error"},
    [79] = {FINDING_GPU_LOST, "the GPU fell off the bus"},
    [80] = PROGRAM,
    [92] = {FINDING_XID_NOTICE, "a high rate of corrected ECC errors"},
    [93] = {FINDING_XID_NOTICE, "the InfoROM has reached its wear limit"},
    [94] = {FINDING_XID_CONTAINED, "a contained memory error"},
    [95] = {FINDING_XID_RESET, "an uncontained memory error"},
    [109] = {FINDING_XID_RESET, "a timeout in switching contexts"},
    [110] = {FINDING_XID_RESET, "a security fault"},
    [119] = {FINDING_XID_RESET, "a timeout of the GPU's system processor"},
    [120] = {FINDING_XID_RESET, "an error in the GPU's system processor"},
    [121] = {FINDING_XID_NOTICE, "a corrected error on the link to the CPU"},
    [136] = {FINDING_XID_NVLINK, "an NVLink failed to train"},
    [137] = PROGRAM,
    [140] = {FINDING_XID_RESET, "an unrecovered ECC error"},
    [143] = {FINDING_XID_RESET, "a failed initialisation"},
    [144] = NVLINK_UNIT,
    [145] = NVLINK_UNIT,
    [146] = NVLINK_UNIT,
    [147] = NVLINK_UNIT,
    [148] = NVLINK_UNIT,
    [149] = NVLINK_UNIT,
    [150] = NVLINK_UNIT,
    [151] = {FINDING_REBOOT_REQUIRED, "a failed rotation of encryption keys"},
    [155] = {FINDING_XID_NVLINK, "an NVLink error that the driver raised"},
    [156] = {FINDING_XID_RESET, "a part of the GPU was retired"},
    [157] = {FINDING_XID_NOTICE, "a part of the GPU could not be retired"},
    [158] = {FINDING_XID_RESET, "a fatal timeout"},
    [160] = {FINDING_XID_NOTICE, "a memory channel was retired"},
    [161] = {FINDING_XID_NOTICE, "a memory channel could not be retired"},
};

void judge_new_xids(const struct sensor_events *before, const struct sensor_events *after,
                    bool others_to_blame, struct result *result) {
    for (int xid = 0; xid < XID_LIMIT; xid++) {
        const struct xid_rule *rule = &RULES[xid];
        if (after->xids[xid] <= before->xids[xid] || xid == XID_RECOVERY_ACTION_CHANGED ||
            (others_to_blame && rule->code == FINDING_XID_PROGRAM)) {
            continue;
        }
        if (rule->meaning) {
            result_finding(result, rule->code, "Xid %d: %s", xid, rule->meaning);
        } else if (xid) {
            result_finding(result, FINDING_XID_NOTICE,
                           "the driver reported Xid %d: see the kernel log", xid);
        } else {
            result_finding(result, FINDING_XID_NOTICE,
                           "the driver reported an unknown Xid: see the kernel log");
        }
    }
}

static bool is_recent(struct logged_error logged, struct reading recovery_action) {
    return logged.uncleared && logged.age_seconds < (recovery_action.value == RECOVERY_NONE
                                                         ? COUNTS_DESPITE_DRIVER_FOR_SECONDS
                                                         : COUNTS_FOR_SECONDS);
}

static void raise_logged(struct result *result, enum finding_code code, int xid, const char *kind,
                         struct logged_error logged) {
    result_finding(result, code,
                   "the kernel log has %sXid %d from %.0f minutes ago (%s), and no sign of a %s "
                   "since",
                   kind, xid, logged.age_seconds / 60, RULES[xid].meaning,
                   finding_rows[code].action == ACTION_REBOOT_NODE ? "reboot" : "reset");
}

void judge_logged_xids(const struct kernel_log *log, struct reading recovery_action,
                       struct result *result) {
    for (int xid = 0; xid < XID_LIMIT; xid++) {
        const struct finding_row *row = &finding_rows[RULES[xid].code];
        const bool grave =
            row->severity == SEVERITY_FAIL || RULES[xid].code == FINDING_XID_CONTAINED;
        if (RULES[xid].meaning && grave && is_recent(log->xids[xid], recovery_action)) {
            // A reboot would have emptied the log.
            raise_logged(result,
                         row->action == ACTION_REBOOT_NODE ? RULES[xid].code : FINDING_XID_LOGGED,
                         xid, "", log->xids[xid]);
        }
    }
}

void judge_logged_link_errors(const struct kernel_log *log, struct reading recovery_action,
                              struct result *result) {
    for (int xid = 0; xid < XID_LIMIT; xid++) {
        if (RULES[xid].meaning && finding_rows[RULES[xid].code].action == ACTION_CHECK_FABRIC &&
            is_recent(log->fatal_xids[xid], recovery_action)) {
            raise_logged(result, FINDING_XID_NVLINK, xid, "a fatal ", log->fatal_xids[xid]);
        }
    }
    if (is_recent(log->fatal_sxid, recovery_action)) {
        result_finding(result, FINDING_NVSWITCH_FATAL,
                       "the kernel log has a fatal error of an NVSwitch from %.0f minutes ago "
                       "(SXid %u)",
                       log->fatal_sxid.age_seconds / 60, log->sxid_number);
    }
}
