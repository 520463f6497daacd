// Whether a value read from a file has the shape of a report. Renderers rely on what this checks.
#pragma once

#include "gpubench/error.h"
#include "gpubench/value.h"

// Fails with ERROR_INPUT and the place of the first field at fault. Unknown fields are allowed.
MUST_CHECK bool shape_judge(const struct value *report, struct error *error);
