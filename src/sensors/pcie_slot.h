// What the port that a GPU is plugged into can do. NVML's maxima can be the card's alone.
#pragma once

#include "sensors/sensors.h"

// Lowers the two PCIe maxima among `readings` to the port's, where sysfs gives them. Clouds wire
// some cards with eight lanes, so a link of eight in a slot that cannot be seen is taken to be all
// that the slot has. It returns whether that was assumed.
bool pcie_limit_to_slot(const struct device *device, struct reading readings[SENSOR_COUNT]);
