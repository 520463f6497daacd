// Writes finished texts to files and streams. One that blocks, such as a FIFO or a pipe that nobody
// reads, holds up neither the others nor the deadline.
#pragma once

#include "gpubench/error.h"

struct destination;

struct destination_place {
    const char *path;
    int descriptor;  // where `path` is NULL
    bool files_only; // a FIFO or a device is passed over
};

// Takes over `text`, and starts to write it.
struct destination *destination_start(struct destination_place place, char *text, size_t length);

bool destination_has_ended(const struct destination *destination);

// Waits until `deadline` (by clock_seconds; 0 for none), or a moment past a signal, and releases
// it. False where it failed, or is still blocked.
MUST_CHECK bool destination_finish(struct destination *destination, double deadline,
                                   struct error *error);

typedef bool destination_writer(const void *context, struct error *error);

// Both steps, for a function that writes `name` by itself. It gets `overtime` seconds more.
MUST_CHECK bool destination_call(const char *name, destination_writer *write, const void *context,
                                 double deadline, double overtime, struct error *error);
