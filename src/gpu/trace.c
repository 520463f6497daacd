#include "gpu/trace.h"

#include <stdbool.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

void trace_phase(const char *name) {
    static bool in_range;
    if (in_range) {
        nvtxRangePop();
    }
    in_range = name;
    if (in_range) {
        nvtxRangePushA(name);
    }
}
#else
void trace_phase(const char *name) {
    (void)name;
}
#endif
