// Whether a run showed all that it had to, of each GPU.
#pragma once

#include "gpubench/report.h"

// Fills in each verdict's `evidence`, and gives it a finding for each subject that was not shown,
// unless other trouble explains that. A run must show what its workloads say that they show, and
// `must_show` besides.
void judge_evidence(struct report *report, unsigned must_show);
