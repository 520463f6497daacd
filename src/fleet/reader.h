// Goes through the saved reports of a listing, a few in memory at a time.
#pragma once

#include "fleet/listing.h"
#include "gpubench/options.h"
#include "gpubench/report.h"

// Start with `visit` and `context`, and the rest zero. One reader may read several listings.
struct saved_reader {
    // False stops the reading. Calls come in order, from any thread.
    bool (*visit)(void *context, const char *path, const struct report *report,
                  struct error *error);
    void *context;
    bool brief;            // as for load_report
    struct value *damaged; // a list that takes each unreadable file's message; NULL refuses them
    const struct text_list *outputs; // files that will be written: reading one of them is refused

    char *first_path; // the report that decided the two flags, which all the others must share
    bool simulated, injected;
};

// An earlier output of `compare` that lies in a folder is passed over.
MUST_CHECK bool saved_read(struct saved_reader *reader, const struct listing *listing,
                           struct error *error);

void saved_close(struct saved_reader *reader);
