// The order of the test, at rank 0: who can take part, then pairs, then everyone.
#pragma once

#include "gpubench/cluster.h"

void network_coordinate(struct cluster *cluster);
