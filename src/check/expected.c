#include "check/expected.h"

#include "check/findings.h"
#include "check/modes.h"

#include <ctype.h>

// A byte outside ASCII is part of a word, so that a look-alike letter cannot vanish from it.
static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || (unsigned char)byte >= 0x80;
}

static const char *next_word(const char *text) {
    while (*text && !is_in_word(*text)) {
        text++;
    }
    return text;
}

static const char *end_of_word(const char *text) {
    while (is_in_word(*text)) {
        text++;
    }
    return text;
}

// The word may span several of the name's, as "rtx4090" does, but must end where one of them ends.
static bool starts_with_word(const char *name, const char *word) {
    for (; is_in_word(*word); word++, name++) {
        name = next_word(name);
        if (tolower((unsigned char)*name) != tolower((unsigned char)*word)) {
            return false;
        }
    }
    return !is_in_word(*name);
}

static bool has_words(const char *name, const char *words) {
    for (const char *word = next_word(words); *word; word = next_word(end_of_word(word))) {
        const char *place = next_word(name);
        while (*place && !starts_with_word(place, word)) {
            place = next_word(end_of_word(place));
        }
        if (!*place) {
            return false;
        }
    }
    return true;
}

bool expected_model_check(const char *expected, struct error *error) {
    return !expected || *next_word(expected) ||
           FAIL(error, ERROR_INPUT, "--expect-model: name a model, such as h100 or 'a100 80gb'");
}

void judge_model(struct report *report, const char *expected) {
    LIST_EACH(verdict, report->verdicts) {
        const struct device *device = report_device(report, verdict->device, NULL);
        const char *part = part_of_card(device);
        // A GPU that never gave its name has trouble of its own.
        if (expected && device->name[0] && (part || !has_words(device->name, expected))) {
            findings_add(&verdict->findings, FINDING_WRONG_MODEL,
                         "expected a whole %.100s, and this is %s%s%s", expected, part ? part : "",
                         part ? ": " : "", device->name);
        }
    }
}

void judge_gpu_count(struct report *report, const struct lost_gpus *lost, int visible,
                     int expected) {
    if (lost->text[0]) {
        findings_add(&report->findings, FINDING_GPU_LOST,
                     "fallen off the bus, or out of the driver's reach: %s", lost->text);
    }
    if (visible > 0 && visible < expected) {
        findings_add(&report->findings, FINDING_GPU_MISSING,
                     "a GPU is missing: %d expected, %d visible", expected, visible);
    }
}
