// The files that the compiler may read: the user's, those in its folder, and the toolkit's headers.
#pragma once

#include "gpubench/error.h"
#include "gpubench/value.h"

#include <stdio.h>

enum { HAND_IN_FILE_LIMIT = 100 };

struct own_file {
    char *name;            // as the compiler's messages give it
    char *real_path;       // NULL for the user's file itself
    const char *in_folder; // the end of `real_path`
    char *text;            // which loses its host code as the compiler finds it
};

struct hand_in {
    char *folder, *toolkit; // real paths that end in a slash; NULL where there is none
    struct own_file files[HAND_IN_FILE_LIMIT];
    size_t count; // the first is the user's file

    // For each toolkit header that was read, the one in the user's #include that led to it.
    struct value *toolkit_includes;
    char *last_include;
    struct value *emptied; // a record of those that proved to be for the host
    bool refused_header;   // one that exists
    struct error refusal;  // why, if it is in the folder
};

// Reads the user's file. Call hand_in_close after a failure too.
MUST_CHECK bool hand_in_open(struct hand_in *hand_in, const char *path, struct error *error);
void hand_in_close(struct hand_in *hand_in);

// An fopen_hook for the compiler, with the hand-in as its context. It goes by where a path really
// leads, so no spelling, macro or link reaches any other file.
FILE *hand_in_read_header(const char *path, void *context);

// NULL unless the compiler knows one of the user's files by this name.
struct own_file *hand_in_find(struct hand_in *hand_in, const char *name);

// From now on, the user's #include that led to this toolkit header gives nothing. False if it is
// no such header, or that is already so.
bool hand_in_empty_include(struct hand_in *hand_in, const char *header);
