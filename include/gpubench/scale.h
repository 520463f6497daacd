// The one place where the product knows of the simulator. gpubench-sim runs kernels on the host, a
// thread at a time, so it gets small defaults and generous deadlines, and its reports are marked.
#pragma once

#include "gpubench/base.h"

#ifdef GPUBENCH_SIMULATED
#define BY_BUILD(on_gpu, on_simulator) (on_simulator)
#else
#define BY_BUILD(on_gpu, on_simulator) (on_gpu)
#endif

#define REPORTS_ARE_SIMULATED BY_BUILD(false, true)
