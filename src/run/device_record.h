// A GPU's entry in a report's `devices`.
#pragma once

#include "gpubench/device.h"
#include "gpubench/value.h"

struct value *device_record(const struct device *device);

// For a GPU that never said what it is. Its "uuid" is a stand-in by which its results name it.
struct value *unknown_device_record(int index);
