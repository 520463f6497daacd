// The outcome of one variant at one size and precision on one GPU, as a workload fills it in.
#pragma once

#include "gpubench/finding.h"
#include "gpubench/metric.h"

C_API_BEGIN

// In order of rank: over several results the greatest decides.
enum status { STATUS_SKIP, STATUS_PASS, STATUS_INCOMPLETE, STATUS_ERROR, STATUS_FAIL };

enum { RESULT_FAULTS_KEPT = 16, RESULT_WARNINGS_KEPT = 16 };

// Until result_pass or result_judge is called, it is incomplete: nothing passes by default.
// In a saved result the trees after `metrics` may be NULL.
struct result {
    RECORD_HEADER(result);
    char *workload, *variant;
    char *device; // a UUID; NULL where no GPU was found
    enum status status;
    char *reason;
    struct value *params;  // what was asked: results with equal params are like work
    struct value *metrics; // every defined metric, null until it is set
    struct value *faults;
    struct value *warnings, *notes; // lists of texts
    struct value *details;          // any other facts: receipts, counters, why a metric is null
    struct value *series;           // records over time, with fields named as metrics are
    struct finding_list findings;
    char *remark;        // what a pass must be read with; the verdict's line repeats it
    bool not_applicable; // skipped because the card lacks the thing by design
    char *shared_with;   // the other processes on the GPU, if any: its rates are then not judged

    char *host, *started, *file; // where a report holds several runs
    int group;                   // in a comparison, an index into its groups

    // While a workload fills it in. These are not saved.
    const struct metric *definitions;
    const struct policy *policy;
    bool judged;
    bool not_run; // because of earlier trouble, which has a finding of its own
};

// The params that the plan gives every workload which has them.
#define PARAM_SIZE "size"
#define PARAM_SIZE_Y "size_y"
#define PARAM_SIZE_Z "size_z"
#define PARAM_PRECISION "precision"
#define PARAM_SEED "seed"
#define PARAM_KERNEL "file" // under --kernel FILE
#define PARAM_DIGEST "digest"
#define DETAIL_INCLUDED "included" // a list of the files in its folder that it included

// Those of a result that is about two GPUs.
#define PARAM_PEER "peer" // the other one's CUDA index
#define PARAM_PATH "path"
#define PARAM_NVLINKS "nvlinks"
#define DETAIL_NUMA_NODE "numa_node" // of the result's own GPU; absent when unknown

// The fields of a series that charts are drawn from, besides the headline metric.
#define SERIES_TIME "seconds"
#define SERIES_POWER "power_watts"
#define SERIES_POWER_LIMIT "power_limit_watts"
#define SERIES_TEMPERATURE "temperature_celsius"
#define SERIES_SM_CLOCK "sm_clock_hertz"

// A list of records that each hold the METRIC_WORKING_SET metric and one other.
#define DETAIL_CURVE "curve"

// Of a product that is fit to be judged: the least METRIC_PEAK_SHARE of a healthy card.
#define DETAIL_NORMAL_PEAK_SHARE "normal_peak_ratio"
// Where that had to assume a power cap, the least without one.
#define DETAIL_UNCAPPED_PEAK_SHARE "uncapped_peak_ratio"
// Where a short trial fell under these, the best share of the longer sets that it was then given.
#define DETAIL_RETIMED_PEAK_SHARE "retimed_peak_ratio"
// The share of the GPU's time that was ours, where that was watched.
#define DETAIL_TIME_SHARE "own_time_ratio"

// The ceilings that were measured just before the work, for its roofline.
#define DETAIL_ARITHMETIC_ROOF "roof_flops_per_second"
#define DETAIL_MEMORY_ROOF "roof_bytes_per_second"

void result_init(struct result *result, const char *workload, const char *variant,
                 const char *device, const struct metric *definitions);
void result_free(struct result *result);

// A verdict replaces only one of lower rank, so a later success never erases a fault.
// A failure given here means that the GPU gave wrong data; any other has a finding of its own
// (check/findings.h), which calls result_explain.
void result_pass(struct result *result);
void result_explain(struct result *result, enum status status, const char *reason);
void result_judge(struct result *result, enum status status, const char *reason_format, ...)
    PRINTF_LIKE(3);

// Skips the result. Unlike any other skip, this leaves nothing unshown that a pass would need.
void result_not_applicable(struct result *result, const char *reason);

// A few words that qualify a pass, for the verdict's line: "wiped 1.00 MiB of 79.2 GiB".
void result_remark(struct result *result, const char *format, ...) PRINTF_LIKE(2);

// `name` must be defined. Counts and bytes are stored as integers; NaN is stored as null.
void result_metric(struct result *result, const char *name, double number);

// Takes over a record that describes one fault. Only the first RESULT_FAULTS_KEPT are kept.
void result_fault(struct result *result, struct value *fault);

// Something that deserves a look but is no failure. A repeated warning is kept once.
void result_warn(struct result *result, const char *format, ...) PRINTF_LIKE(2);

// Text for the reader, shown under the table: a sentence, or a block of preformatted lines.
void result_note(struct result *result, const char *format, ...) PRINTF_LIKE(2);

// Names the variant that really ran, where `auto` was asked for.
void result_set_variant(struct result *result, const char *variant);

extern const char *const status_names[]; // ends with NULL

const char *status_name(enum status status);
int status_exit_code(enum status status);

// Worse than a pass.
bool status_is_trouble(enum status status);

// These take a pointer to a result, a verdict or a report. STATUS_RAISE sets the status and the
// reason only if the status outranks the record's.
#define STATUS_SET(record, new_status, text)                                                       \
    ((record)->status = (new_status), text_assign(&(record)->reason, text))
#define STATUS_RAISE(record, ...) status_raise(&(record)->status, &(record)->reason, __VA_ARGS__)

void status_raise(enum status *status, char **reason, enum status raised, const char *format, ...)
    PRINTF_LIKE(4);

const struct metric *metric_find(const struct metric *definitions, const char *name);
const struct metric *metric_with_role(const struct metric *definitions, enum metric_role role);

C_API_END
