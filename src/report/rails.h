// A report that spans nodes, as a row for each node and a column for each rail.
#pragma once

#include "core/map.h"
#include "gpubench/options.h"
#include "gpubench/report.h"

struct rail_row {
    const char *host;
    bool has_findings;
    size_t count; // 0 for a node with no GPU to its name
    const struct verdict *verdicts[LIST_LIMIT];
    const struct result *pairs[LIST_LIMIT]; // NULL where that test did not run
    const struct verdict *own;              // of the node itself, or NULL
};

struct rails {
    struct map rows; // by host
    size_t columns;
    double fastest;
    struct map collectives; // a result for each variant that all its GPUs have alike
};

// False, with nothing to free, for any other report.
bool rails_open(const struct report *report, struct rails *rails);
void rails_close(struct rails *rails);

// "45.1", in GB/s; "45.1 fail"; "fail". Release it with free().
char *rail_cell_text(const struct rail_row *row, size_t rail);

extern const char rails_title[];
