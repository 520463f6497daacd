// The rules that judge a GPU by its own records. Each adds findings to `result`. An unknown reading
// is NaN, which is never above a limit, so it raises nothing: list_unread_sensors names it.
#pragma once

#include "gpubench/result.h"
#include "sensors/sensors.h"

// The state that the card is in, whenever it got there.
void judge_card_state(const struct reading *now, struct result *result);

// What has got worse between two readings that are `seconds` apart.
void judge_card_changes(const struct reading *before, const struct reading *after, double seconds,
                        struct result *result);

// Slowdowns and NVML's errors since `before`.
void judge_events(const struct sensor_events *before, const struct sensor_events *after,
                  struct result *result);

// Adds to `not_tested` each sign of health that the card did not give.
void list_unread_sensors(const struct device *device, const struct reading *readings,
                         struct value *not_tested);

// Why the card gave no sign of its health at all, or NULL.
const char *why_records_are_unread(const struct device *device, const struct reading *readings);
