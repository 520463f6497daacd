// The host's monotonic clock, which parent and workers share.
#pragma once

#include "gpubench/base.h"

C_API_BEGIN

double clock_seconds(void);

// A signal ends the sleep early.
void clock_sleep(double seconds);

C_API_END
