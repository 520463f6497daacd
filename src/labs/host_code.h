// Students hand in whole programs, and NVRTC compiles only device code. So all of the file is first
// compiled as device code, and what the compiler then refuses is left out, unless it is marked as
// device code. If the kernel needed it, the next attempt fails there.
#pragma once

#include "labs/hand_in.h"

enum { STAND_IN_HEADER_LIMIT = 128 };

#define PRELUDE_HEADER "gpubench_prelude.h"

struct host_code {
    struct hand_in *hand_in;
    // NVRTC has none of the host's headers, so these stand in for them.
    const char *header_names[STAND_IN_HEADER_LIMIT], *header_texts[STAND_IN_HEADER_LIMIT];
    int header_count;
    struct value *missing_headers; // a list of the names that were added to those
    struct value *left_out;        // a list of records: a declaration's "head", and its "error"
};

void host_code_start(struct host_code *host_code, struct hand_in *hand_in);
void host_code_finish(struct host_code *host_code);

// Takes the log of a failed compilation. False if there is nothing more to leave out.
bool host_code_leave_out(struct host_code *host_code, const char *log);

// After that: the error to blame, with any advice. Release it with free().
char *host_code_first_cause(const struct host_code *host_code, const char *log);
