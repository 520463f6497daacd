// The node's GPUs through NVML. As in nvml_card.h, only the thread in sensors.c calls these, and
// each answers the function of its name in sensors.h.
#pragma once

#include "sensors/nvml_card.h"

int nvml_count(struct nvml_card *nvml);
bool nvml_describe(struct nvml_card *nvml, int node_index, struct device *device);
unsigned nvml_lost_code(struct nvml_card *nvml, int node_index);
bool nvml_finds_none_at(struct nvml_card *nvml, const char *pci_address);
