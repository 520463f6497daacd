// Which call of NVML gives which sensors.
#pragma once

#include "sensors/nvml_card.h"

// The SENSOR_BIT set that a query gives; 0 past the last.
uint64_t nvml_query_sensors(size_t index);

// Fills in the readings of that query's sensors.
void nvml_read(struct nvml_card *nvml, size_t index, struct reading readings[SENSOR_COUNT]);
