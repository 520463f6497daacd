// Errors return: a function that can fail gives false and leaves the cause in a struct error.
// Wrong data is not an error; it is a result (result.h).
#pragma once

#include "gpubench/base.h"

C_API_BEGIN

enum error_kind {
    ERROR_NONE,
    ERROR_INPUT,       // the user's command line or file: exit 2, no report
    ERROR_DEVICE,      // the GPU faulted: fail
    ERROR_HANG,        // the GPU stopped answering: fail
    ERROR_USER_CODE,   // the user's own kernel did either: fail, and the GPU is not to blame
    ERROR_CANNOT_RUN,  // no driver, unwritable output: error
    ERROR_BUSY,        // another process has the GPU: error
    ERROR_NO_ROOM,     // too little memory: a skip inside a range of sizes, else an error
    ERROR_OVER_LIMIT,  // the same, but more free memory would not help: a size must change
    ERROR_UNSUPPORTED, // the card or machine lacks it: a skip unless it was asked for by name
    ERROR_STOPPED,     // a signal or the deadline cut the work short: incomplete
};

struct error {
    enum error_kind kind;
    char message[1024]; // one line: the cause, then the remedy where there is one
};

void error_record(struct error *error, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3);

// Puts "CONTEXT: " before the message.
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

// Adds to the end of the message.
void error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2);

// Records the error and is false: `return FAIL(error, ERROR_INPUT, "...")`.
#define FAIL(...) (error_record(__VA_ARGS__), false)

#define TRY(succeeded)                                                                             \
    do {                                                                                           \
        if (!(succeeded)) {                                                                        \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

C_API_END
