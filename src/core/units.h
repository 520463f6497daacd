// Quantities as users type them and as they read them.
#pragma once

#include "gpubench/error.h"
#include "gpubench/metric.h"

C_API_BEGIN

// Each fails with ERROR_INPUT and a message that quotes the text.
MUST_CHECK bool parse_count(const char *text, uint64_t *count, struct error *error);
MUST_CHECK bool parse_count_within(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                                   struct error *error); // a `most` of 0 sets no limit
MUST_CHECK bool parse_seconds(const char *text, double *seconds, struct error *error);
MUST_CHECK bool parse_share(const char *text, double *share, struct error *error);

// Returned by value, so that it can stand in an argument list: `quantity(x, UNIT_BYTES).text`.
struct quantity {
    char text[32];
};

// "3.05 TB/s", "79.2 GiB", "6.10 us"; "-" for NaN.
struct quantity quantity(double number, enum unit unit);

// The fewest digits that read back as the same number.
struct quantity exact_text(double number);

// The unit that a field's name ends in: power_watts, bytes_covered, sm_clock_hertz.
enum unit unit_from_name(const char *name);

C_API_END
