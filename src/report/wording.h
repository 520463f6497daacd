// Values as text for programs, and the names of work. Release the texts with free().
#pragma once

#include "gpubench/report.h"

#include <time.h>

// With every digit and no unit; "" for null.
char *plain_text(const struct value *value);

// "true" or "false"; not to be released.
const char *truth_text(bool truth);

// The texts of a list.
char *joined_text(const struct value *list, const char *separator);

// The word after the program's name in the report's command, or NULL.
const char *command_name(const struct report *report);

// The field whose name comes next after `after`, or NULL: tools such as jq reorder a file's fields.
const struct value *next_by_name(const struct value *record, const char *after);

// Whether the param tells one kind of work from another. Runs that differ in their seed alone did
// like work.
bool tells_work(const struct value *param);

// What a result, or a group of them, ran: "vecsub tuned precision=fp32 size=62000". Equal labels
// mean like work, so the params come in order of name.
char *work_label(const char *workload, const char *variant, const struct value *params);

#define WORK_LABEL(record) work_label((record)->workload, (record)->variant, (record)->params)

// What it takes to find a card and return it, as a record: its serial number, board part number,
// VBIOS, module, PCI address and driver. What is unknown is null, as all is for NULL.
struct value *device_identity(const struct device *device);

// What follows a status that is not a real card's own, such as " (simulated)". Not to be released.
const char *drill_marks(const struct report *report);

// The time of a report's `started`, which may be NULL; -1 where it is unknown.
time_t parse_started(const char *started);

// What is known of that: "serial 1650123456789, VBIOS 96.00.74.00.01, at 0000:18:00.0".
char *identity_text(const struct device *device);

// NULL unless the verdict's action is a reset. `device` may be NULL.
char *reset_command(const struct verdict *verdict, const struct device *device);
