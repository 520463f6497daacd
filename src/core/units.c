#include "core/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct suffix {
    const char *text;
    long double factor;
};

static const struct suffix COUNT_SUFFIXES[] = {
    {"", 1},         {"B", 1},         {"K", 0x1p10L},   {"Ki", 0x1p10L},  {"KiB", 0x1p10L},
    {"KB", 1e3L},    {"M", 0x1p20L},   {"Mi", 0x1p20L},  {"MiB", 0x1p20L}, {"MB", 1e6L},
    {"G", 0x1p30L},  {"Gi", 0x1p30L},  {"GiB", 0x1p30L}, {"GB", 1e9L},     {"T", 0x1p40L},
    {"Ti", 0x1p40L}, {"TiB", 0x1p40L}, {"TB", 1e12L},    {NULL, 0},
};
static const struct suffix TIME_SUFFIXES[] = {
    {"", 1},     {"us", 1e-6L}, {"ms", 1e-3L}, {"s", 1},  {"m", 60},
    {"min", 60}, {"h", 3600},   {"d", 86400},  {NULL, 0},
};
static const struct suffix SHARE_SUFFIXES[] = {{"%", 1}, {NULL, 0}};

// A number with no sign, then one of the suffixes. Returns that suffix, or NULL.
static const struct suffix *read_number(const char *text, const struct suffix *suffixes,
                                        long double *number) {
    if (!isdigit((unsigned char)text[text[0] == '.'])) {
        return NULL;
    }
    char *rest = NULL;
    *number = strtold(text, &rest);
    rest += rest[0] == ' ' && rest[1];
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): every table ends with a NULL text
    for (const struct suffix *suffix = suffixes; suffix->text; suffix++) {
        if (strcasecmp(rest, suffix->text) == 0) {
            *number *= suffix->factor;
            return suffix;
        }
    }
    return NULL;
}

bool parse_count(const char *text, uint64_t *count, struct error *error) {
    long double number = 0;
    const struct suffix *suffix = read_number(text, COUNT_SUFFIXES, &number);
    if (!suffix || (suffix->factor == 1 && number != floorl(number))) {
        return FAIL(error, ERROR_INPUT, "'%.64s' is not a whole number such as 4096, 64K or 1.5G",
                    text);
    }
    if (number >= 0x1p63L) {
        return FAIL(error, ERROR_INPUT, "'%.64s' is too large", text);
    }
    *count = (uint64_t)roundl(number);
    return true;
}

bool parse_count_within(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                        struct error *error) {
    TRY(parse_count(text, count, error));
    if (*count < least) {
        return FAIL(error, ERROR_INPUT, "'%s' is too small: the least is %" PRIu64, text, least);
    }
    return !most || *count <= most ||
           FAIL(error, ERROR_INPUT, "'%s' is over the limit of %" PRIu64, text, most);
}

bool parse_seconds(const char *text, double *seconds, struct error *error) {
    static const long double YEAR = 365 * 86400.0L;
    long double number = 0;
    if (!read_number(text, TIME_SUFFIXES, &number)) {
        return FAIL(error, ERROR_INPUT, "'%.64s' is not a time such as 90, 90s, 500ms, 2m or 1h",
                    text);
    }
    if (number > YEAR) {
        return FAIL(error, ERROR_INPUT, "'%.64s' is more than the limit of a year", text);
    }
    *seconds = (double)number;
    return true;
}

bool parse_share(const char *text, double *share, struct error *error) {
    long double percent = 0;
    if (!read_number(text, SHARE_SUFFIXES, &percent) || percent > 100) {
        return FAIL(error, ERROR_INPUT, "'%.64s' is not a share from 0%% to 100%%, with its %%",
                    text);
    }
    *share = (double)(percent / 100);
    return true;
}

// Three or four digits, with the prefix that makes them so. `prefixes` starts at `least`.
static struct quantity scaled(double number, double least, double step, const char *const *prefixes,
                              const char *symbol) {
    double shown = number / least;
    while (fabs(shown) >= step - 0.5 && prefixes[1]) {
        shown /= step;
        prefixes++;
    }
    int decimals = (fabs(shown) < 99.95) + (fabs(shown) < 9.995);
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, fabs(shown) < 1e6 ? "%.*f %s%s" : "%.*e %s%s",
             decimals, shown, *prefixes, symbol);
    return quantity;
}

static struct quantity plain(double number, int digits, const char *symbol) {
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*g%s", digits, number, symbol);
    return quantity;
}

struct quantity quantity(double number, enum unit unit) {
    static const char *const DECIMAL[] = {"", "k", "M", "G", "T", "P", NULL};
    static const char *const BINARY[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", NULL};
    static const char *const SMALL[] = {"n", "u", "m", "", NULL};
    if (isnan(number)) {
        return (struct quantity){"-"};
    }
    switch (unit) {
    case UNIT_COUNT:
        return fabs(number) < 1e7 ? plain(number, 16, "") : scaled(number, 1, 1000, DECIMAL, "");
    case UNIT_RATIO:
        return plain(round(number * 1e4) / 100, 4, "%");
    case UNIT_BYTES:
        return fabs(number) < 1024 ? plain(number, 4, " B") : scaled(number, 1, 1024, BINARY, "B");
    case UNIT_SECONDS:
        return number == 0 ? plain(0, 1, " s") : scaled(number, 1e-9, 1000, SMALL, "s");
    case UNIT_BYTES_PER_SECOND:
        return scaled(number, 1, 1000, DECIMAL, "B/s");
    case UNIT_FLOPS_PER_SECOND:
        return scaled(number, 1, 1000, DECIMAL, "FLOP/s");
    case UNIT_FLOPS_PER_JOULE:
        return scaled(number, 1, 1000, DECIMAL, "FLOP/J");
    case UNIT_WATTS:
        return scaled(number, 1, 1000, DECIMAL, "W");
    case UNIT_JOULES:
        return scaled(number, 1, 1000, DECIMAL, "J");
    case UNIT_HERTZ:
        return scaled(number, 1, 1000, DECIMAL, "Hz");
    case UNIT_CELSIUS:
        return plain(number, 3, " C");
    case UNIT_NUMBER:
        break;
    }
    return plain(number, number == floor(number) && fabs(number) < 1e15 ? 16 : 3, "");
}

struct quantity exact_text(double number) {
    int digits = 15;
    while (digits < 17 && strtod(plain(number, digits, "").text, NULL) != number) {
        digits++;
    }
    return plain(number, digits, "");
}

enum unit unit_from_name(const char *name) {
    // A longer word comes before any that it holds.
    static const struct {
        const char *word;
        enum unit unit;
    } WORDS[] = {
        {"bytes_per_second", UNIT_BYTES_PER_SECOND},
        {"flops_per_second", UNIT_FLOPS_PER_SECOND},
        {"flops_per_joule", UNIT_FLOPS_PER_JOULE},
        {"_ratio", UNIT_RATIO},
        {"bytes", UNIT_BYTES},
        {"seconds", UNIT_SECONDS},
        {"watts", UNIT_WATTS},
        {"joules", UNIT_JOULES},
        {"celsius", UNIT_CELSIUS},
        {"hertz", UNIT_HERTZ},
    };
    for (size_t i = 0; name && i < COUNT_OF(WORDS); i++) {
        if (strstr(name, WORDS[i].word)) {
            return WORDS[i].unit;
        }
    }
    return UNIT_NUMBER;
}
