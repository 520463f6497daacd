// A report: what one run found, or several saved runs together. Renderers draw it.
#pragma once

#include "gpubench/device.h"
#include "gpubench/evidence.h"
#include "gpubench/result.h"

#include <stdio.h>

enum { REPORT_SCHEMA = 1 };

// The judgement of one GPU, or with no `device` of a run that found none.
struct verdict {
    RECORD_HEADER(verdict);
    char *device; // a UUID
    enum status status;
    char *reason;
    enum action action;           // the worst finding's
    struct finding_list findings; // worst first
    enum evidence evidence[SUBJECT_COUNT];
    char *reproduce;          // for a failure, the command that shows it again
    struct value *not_tested; // a list of texts, or NULL
    char *host, *file;        // where the report holds several runs
};

// Like work on like cards, in a comparison. Speeds are figures of `metric`, and NaN where unknown.
struct group {
    RECORD_HEADER(group);
    char *workload, *variant, *card;
    struct value *params;
    int sm_count; // of the card; 0 where unknown
    int gpus, not_passed;
    char *metric;
    double median, slowest, fastest, baseline;
    double deviation_ratio;
    double spread_ratio; // by how much a healthy GPU's figure moves from run to run
    bool unsteady;       // it moves too much to be judged
};

struct report {
    RECORD_HEADER(report);
    int schema;
    char *version;
    enum status status;
    char *reason;
    bool simulated, injected;
    char *host; // NULL where it holds runs of several hosts
    char *started;
    double seconds;
    struct value *command; // a list of words
    char *level;           // of a `check`
    LIST_OF(device) devices;
    LIST_OF(result) results;
    LIST_OF(verdict) verdicts;
    struct finding_list findings; // those that are no one GPU's, such as a missing GPU
    struct value *definitions;    // of a saved report's metrics; render_json adds them to a new one

    int runs; // how many saved runs it holds; -1 in the report of a run itself

    // A comparison has these.
    LIST_OF(group) groups;
    double tolerance_ratio;
    struct value *damaged, *changes; // lists of texts

    // The file that it was loaded from, before any migration, or NULL. render_json writes this in
    // its place, so whatever changes a loaded report releases it.
    struct value *as_saved;
};

// Releases `as_saved` too. `report` may be NULL.
void report_free(struct report *report);

// An empty report of this release, with no `host` or `started`. Release it with record_free.
struct report *report_new(int argc, char *const *argv);

// The entry of `devices` for a result's or verdict's `device` and `host`, or NULL.
struct device *report_device(const struct report *report, const char *uuid, const char *host);

// For a GPU that never said what it is. Its "uuid" is a stand-in by which its results name it.
struct device *device_unknown(int index);

struct render_style {
    bool quiet;  // text only: the verdict alone
    bool colour; // text only
};

typedef void render_function(FILE *stream, const struct report *report, struct render_style style);

struct format {
    const char *name;   // for --format
    const char *ending; // for --output, with its dot
    render_function *render;
};

// Ends with a NULL name.
extern const struct format formats[];
