// What each of the driver's Xid errors calls for.
#pragma once

#include "gpubench/result.h"
#include "sensors/kernel_log.h"

// Judges the Xids that arrived between the two. With `others_to_blame`, those that a program's
// own mistake causes are passed over: it was the user's kernel, or another process.
void judge_new_xids(const struct sensor_events *before, const struct sensor_events *after,
                    bool others_to_blame, struct result *result);

// Judges the Xids from before this run.
void judge_logged_xids(const struct kernel_log *log, struct reading recovery_action,
                       struct result *result);

// Fails on the fatal errors of NVLinks and NVSwitches. Only the log shows which are fatal.
void judge_logged_link_errors(const struct kernel_log *log, struct reading recovery_action,
                              struct result *result);
