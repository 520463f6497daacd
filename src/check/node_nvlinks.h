// The node's other GPUs of a model show how many NVLinks one of them should have up.
#pragma once

#include "gpubench/report.h"
#include "sensors/sensors.h"

// In a worker: notes in the result what judge_node_nvlinks goes by.
void record_nvlinks(const struct device *device, const struct nvlinks *links,
                    struct result *result);

// Fails each GPU that has fewer links up than another. Where a bridge may have been left off, it
// only warns.
void judge_node_nvlinks(struct report *report);
