// Goes through the saved reports of a listing, a few in memory at a time.
#pragma once

#include "fleet/listing.h"
#include "gpubench/options.h"
#include "gpubench/report.h"

// One reader may read several listings.
struct saved_reader {
    // False stops the reading. Calls come in order, from any thread.
    bool (*visit)(void *context, const char *path, const struct report *report,
                  struct error *error);
    void *context;
    bool brief;            // as for load_report
    struct value *damaged; // a list that takes each unreadable file's message; NULL refuses them
    const struct text_list *outputs; // files that will be written: reading one of them is refused
    // It gets `simulated` and `injected` from the first report, and all others must share them.
    struct report *merged;
    const char *first_path;
};

// An earlier output of `compare` that lies in a folder is passed over.
MUST_CHECK bool saved_read(struct saved_reader *reader, const struct listing *listing,
                           struct error *error);
