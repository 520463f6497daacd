// Refuses a setting that would be ignored, since the test that holds it would check nothing.
#include "sim.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct known_setting {
    const char *name;
    enum { FLAG, NUMBER, TEXT } value;
    enum { MACHINE, PER_GPU } scope;
};

static const struct known_setting SETTINGS[] = {
#define SETTING(...) {__VA_ARGS__},
#include "settings.def"
};

static const struct known_setting *find_setting(const char *name, size_t length) {
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        if (strlen(SETTINGS[i].name) == length && memcmp(SETTINGS[i].name, name, length) == 0) {
            return &SETTINGS[i];
        }
    }
    return NULL;
}

// Negative unless all the text up to one of `ends` is a number.
static int64_t whole_number(const char *text, int base, const char *ends) {
    char *end = NULL;
    errno = 0;
    const int64_t number = strtoll(text, &end, base);
    return isdigit((unsigned char)*text) && errno == 0 && strchr(ends, *end) ? number : -1;
}

static const char *why_refused(const char *entry) {
    const char *rest = entry + strcspn(entry, "@=,");
    const struct known_setting *setting = find_setting(entry, (size_t)(rest - entry));
    if (!setting) {
        return "is not a setting; docs/simulator.md lists them";
    }
    if (*rest == '@') {
        const int64_t gpu = whole_number(rest + 1, 10, "=,");
        if (setting->scope == MACHINE) {
            return "is a setting of the whole machine, and takes no @GPU";
        }
        if (gpu < 0 || gpu >= sim_setting("gpus", -1, 1)) {
            return "names a GPU that the machine lacks";
        }
        rest += strcspn(rest, "=,");
    }
    if (*rest != '=' || strchr(",", rest[1])) {
        return *rest != '=' && setting->value == FLAG ? NULL : "needs a value";
    }
    const int64_t number = whole_number(rest + 1, 0, ",");
    if (setting->value == FLAG) {
        return number == 0 || number == 1 ? NULL : "takes only 0 or 1";
    }
    return setting->value == TEXT || number >= 0 ? NULL : "needs a whole number";
}

// It runs before the program forks, so that a refusal is not taken for a crashed worker.
__attribute__((constructor)) static void validate_settings(void) {
    const char *entry = getenv("GPUBENCH_SIM");
    for (; entry && *entry; entry += strcspn(entry, ","), entry += *entry == ',') {
        const char *why = *entry == ',' ? NULL : why_refused(entry);
        if (why) {
            fprintf(stderr, "simulator: bad setting: '%.*s' %s\n", (int)strcspn(entry, ","), entry,
                    why);
            _Exit(2);
        }
    }
}
