// No harm to a job that is running on the GPU: its free memory is that job's room to grow.
#pragma once

#include "gpubench/workload.h"

// Before each job that needs a context. False, with ERROR_BUSY, where it would take the free memory
// from beside a running job. Other work is then held to a part of it (gpu.h).
MUST_CHECK bool spare_running_job(struct run *run);
