// A report is a value tree with the shape of the JSON document; renderers draw it.
//
//   schema version status reason simulated injected host started seconds command
//   devices   records with the fields of struct device (a GPU that never started has at least
//             index, uuid and name)
//   results   workload variant device status reason params metrics faults warnings notes
//             details series
//   verdicts  `check` only: device status reason not_tested (a list of texts)
#pragma once

#include "gpubench/error.h"
#include "gpubench/value.h"

#include <stdio.h>

enum { REPORT_SCHEMA = 1 };

struct render_style {
    bool quiet;  // text only: the verdict alone
    bool colour; // text only
};

typedef void render_function(FILE *stream, const struct value *report, struct render_style style);

struct format {
    const char *name;   // for --format
    const char *ending; // for --output, with its dot
    render_function *render;
};

// Ends with a NULL name.
extern const struct format formats[];

// The entry of `devices` that a result or verdict names, or NULL.
const struct value *report_device(const struct value *report, const struct value *result);
