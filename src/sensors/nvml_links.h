// A card's NVLinks. These ask only about this card, since a sick one could block the call.
#pragma once

#include "sensors/nvml_card.h"

void nvml_nvlinks(struct nvml_card *nvml, struct nvlinks *links);

// For the table in nvml_queries.c. The first gives the links that the card has, and those up.
unsigned nvml_count_nvlinks(struct nvml_card *nvml, unsigned unused, double *values);
unsigned nvml_nvlink_errors(struct nvml_card *nvml, unsigned unused, double *count);
unsigned nvml_nvlink_recoveries(struct nvml_card *nvml, unsigned unused, double *count);
unsigned nvml_nvlink_bit_errors(struct nvml_card *nvml, unsigned unused, double *ratio);
