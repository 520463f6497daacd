// By itself, a GPU with all its NVLinks down looks like a card with no bridge. The node's other
// GPUs of its model show how it should be wired.
#pragma once

#include "gpubench/report.h"

// Fails each GPU that has fewer links up to NVSwitches than the others, and warns of one that has
// no link up where they are joined directly.
void judge_node_nvlinks(struct report *report);
