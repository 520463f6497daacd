// NVTX ranges, for Nsight. They cost nothing without a profiler, and are left out of a build
// whose toolkit lacks the header.
#pragma once

// Ends the range before it. NULL starts none.
void trace_phase(const char *name);
