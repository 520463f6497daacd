// --expect-model: whether each GPU is the card that was paid for.
#pragma once

#include "gpubench/report.h"

// `expected` is the option's text, or NULL where it was not given.
MUST_CHECK bool expected_model_check(const char *expected, struct error *error);
void judge_model(struct report *report, const char *expected);
