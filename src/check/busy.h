// Whether other processes leave a GPU free to be tested, and its speeds fit to be judged.
#pragma once

#include "sensors/processes.h"

// Each gives a text that is empty where the answer is no. `readings` has the utilisation and the
// memory in use from before this process had a context.

// Who is really using the card. A display, an idle MPS server or an idle notebook is not.
struct process_text who_keeps_it_busy(const struct device *device, const struct reading *readings,
                                      const struct gpu_processes *others);

// Who may have taken a part of the card's speed. `idle` were there at the start, and not busy.
struct process_text who_shares_it(const struct device *device, const struct reading *readings,
                                  const struct gpu_processes *others,
                                  const struct gpu_processes *idle);
