// What `report` draws.
#pragma once

#include "fleet/collection.h"
#include "gpubench/options.h"

// The one saved report that the paths name, as it is, or several as one, whose results each say
// where and when they ran. Takes over `collection`. NULL on failure.
// `outputs` are the files that will be written, none of which may be one of the runs.
struct report *merge_saved(const char *const *paths, size_t count, const struct text_list *outputs,
                           struct collection collection, struct error *error);
