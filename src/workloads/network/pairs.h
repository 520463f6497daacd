// One cycle of pairs: the rounds that check/pairing.h asks for, and its blame in words.
#pragma once

#include "workloads/network/teams.h"

// Whoever fails is excluded from further work.
void pairs_run_cycle(struct coordinator *coordinator);
