// The node's GPUs through NVML. As in nvml_card.h, only the thread in sensors.c calls these, and
// each answers the function of its name in sensors.h.
#pragma once

#include "sensors/nvml_card.h"

int nvml_count(struct nvml_card *nvml);
bool nvml_describe(struct nvml_card *nvml, int node_index, struct device *device);
struct lost_gpus nvml_lost_gpus(struct nvml_card *nvml, int visible);
