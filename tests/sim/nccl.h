// The stand-in for NCCL.
#pragma once

#include <stdbool.h>

// Fills in `functions` and is true, where `file` is that library.
bool sim_stand_in_for_nccl(const char *file, void *functions);
