// Messages between a worker and its supervisor, and between nodes. A message is a kind, a number
// and a value.
#pragma once

#include "gpubench/scale.h"
#include "gpubench/value.h"

// How often a long run replaces its --output files.
#define LIVE_REPORT_SECONDS BY_BUILD(15.0, 2.0)

enum message_kind {
    MESSAGE_CHOSEN,   // number: GPUs visible; value: the indices chosen
    MESSAGE_DEVICE,   // value: the entry of `devices`
    MESSAGE_LOG,      // value: a line
    MESSAGE_SNAPSHOT, // number: the trial's place in the plan; value: its result so far
    MESSAGE_RESULT,   // the same, final
    MESSAGE_EXTRA,    // a further result of that trial
    MESSAGE_VERDICT,  // value: the findings and gaps so far that belong to no result
    MESSAGE_ORDER,    // to the worker; value: for run_next_order
    MESSAGE_REPLY,    // value: its reply to that, or null when it is first ready
    MESSAGE_FAILURE,  // number: an enum error_kind; value: why the worker cannot go on
};

struct message {
    uint64_t kind;
    size_t number;
    struct value *value;
};

struct bytes {
    char *data;
    size_t count, capacity;
};

void channel_pack(struct bytes *bytes, uint64_t kind, size_t number, const struct value *value);

// In a worker. It blocks until all is written, and ends the process if the supervisor is gone.
void channel_send(int pipe, enum message_kind kind, size_t number, const struct value *value);

// One read, which does not block after poll. False at the pipe's end.
bool channel_fill(int pipe, struct bytes *inbox);

// Takes the next whole message, whose value the caller frees. That value is NULL where the bytes
// are no message, or one over the limit; nothing after them can be read.
bool channel_take(struct bytes *inbox, size_t bytes_limit, struct message *message);
