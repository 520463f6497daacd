// The vote between a node's GPUs: those of one model must give one digest for the same work.
#pragma once

#include "gpubench/report.h"

// The digest with which the result votes, or NULL.
const char *result_digest(const struct result *result);

// Adds a finding to each result whose digest is not that of most. A GPU that gave wrong data needs
// none, and a digest that came only from such GPUs is held against no other.
void judge_digests(struct report *report);
