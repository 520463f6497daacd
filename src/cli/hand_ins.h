// Which files in a class's folder get a row in the table of grades.
#pragma once

#include "gpubench/error.h"
#include "gpubench/value.h"

// A list of records, by name: the "file" below `folder`, and for one that cannot be graded, "why".
// `output` is passed over. NULL with ERROR_INPUT where `folder` cannot be read.
struct value *hand_ins_find(const char *folder, const char *output, struct error *error);

bool is_header_name(const char *name);
