// All-reduce, all-gather and all-to-all, over every GPU of the nodes that have passed so far.
#pragma once

#include "workloads/network/teams.h"

void collectives_run(struct coordinator *coordinator);
