// A workload is a const descriptor. The command line makes a job of it, a job is a list of
// trials, and a worker runs each trial on its GPU. A workload never prints or exits.
#pragma once

#include "gpubench/device.h"
#include "gpubench/error.h"
#include "gpubench/evidence.h"
#include "gpubench/options.h"
#include "gpubench/precision.h"
#include "gpubench/result.h"

struct cluster;
struct cluster_settings;
struct gpu;
struct run;

// A table ends with an entry whose name is NULL. A trial's `variant` is an index into it.
struct variant {
    const char *name;
    const char *help;
    bool on_request;          // left out of the default list
    bool stands_for_another;  // such as `auto`: left out of `all`
    bool ignores_shape;       // runs once, however many shapes are listed
    bool on_host;             // its speed says nothing about the GPU
    bool is_user_code;        // nor does that of the user's own kernel
    bool only_moves_memory;   // its METRIC_PIN_SHARE shows how fast the GPU's memory is
    bool shares_links;        // all GPUs copy at once, so no limit is set on its speed
    unsigned shows;           // where it differs from the workload's
    unsigned precisions;      // PRECISION_BIT set, where it has fewer than the workload
    const char *default_size; // where it differs from the workload's
};

enum size_kind {
    SIZE_NONE,
    SIZE_BYTES,   // bytes, or a share of free memory
    SIZE_LENGTH,  // elements of a vector
    SIZE_SIDE,    // side of a square matrix
    SIZE_SIDES,   // a side, or NXxNY
    SIZE_PRODUCT, // a side, or MxNxK
};

// --inject-fault[=WHERE]
struct injection {
    bool wanted;
    bool placed; // `where` was given
    bool last;   // WHERE was `last`
    uint64_t where;
};

// --kernel FILE and the options that go with it.
struct kernel_settings {
    const char *file, *block, *grid;
    bool starter;
    uint32_t digest; // of the file's text, since two files of one name are not like work
};

// One variant at one size, precision and shape. Its result comes with `size`, `precision`, `seed`
// and the shape (under its option's name) in `params`, where the workload has them.
struct trial {
    int variant;
    enum precision precision;
    struct extent size;
    struct extent shape; // from the OPTION_SHAPES option; zero where it has no value
    bool size_from_range;
    double seconds; // its share of job.duration among the trials that this GPU can run
    struct result result;
};

struct job {
    const struct workload *workload;
    void *settings; // the struct that the workload's option table fills
    uint64_t seed;
    struct injection inject;
    struct kernel_settings kernel;
    double duration;
    double wait; // for a busy GPU to be free; `prepare` may set it
    bool even_if_busy;
    const struct value *words; // its options, to run it again
    const struct policy *policy;
    bool loopback; // `prepare` may set it: the first GPU gets two workers, and no other any
    struct cluster_settings *cluster; // `prepare` sets it for work that spans nodes
    bool takes_stdout;    // `prepare` may set it: the report then goes to standard error
    bool draws_charts;    // one of the outputs is HTML
    bool in_check;        // a step of `check`, where the user cannot be asked for a size
    const char *argument; // the bare argument, where the workload takes one
    struct extent sizes[LIST_LIMIT];
    bool size_in_range[LIST_LIMIT];
    size_t size_count;           // 0 in `prepare` when no --size was given
    unsigned default_precisions; // `prepare` may change it
    uint64_t variants_left_out;  // a bit for each; `prepare` may set it
    bool variants_named;         // by name, as against by default or with `all`
    bool precisions_named;
    struct trial *trials; // by size, then precision, then variant, then shape
    size_t trial_count;
};

// The groups of --help.
enum command_group { GROUP_TESTS, GROUP_VERDICTS, GROUP_LABS, GROUP_SAVED_RUNS, GROUP_SET_UP };

#define DETAIL_DIGEST "digest" // a text

struct workload {
    const char *name;
    const char *summary; // one line, for the list of commands
    enum command_group group;
    const char *description;        // a paragraph, for --help and the man page
    const struct example *examples; // ends with a NULL command
    const struct option_spec *options;
    size_t settings_size;
    const char *argument; // the name in help of its one optional bare argument
    const struct variant *variants;
    const struct metric *metrics; // ends with a NULL name
    enum size_kind size_kind;
    const char *default_size; // NULL leaves trial.size zero
    uint64_t max_size;        // larger sizes are refused at once
    unsigned precisions;      // PRECISION_BIT set; 0 where precision means nothing
    unsigned default_precisions;
    const char *inject_help;     // what WHERE means; NULL where nothing can be injected
    unsigned shows;              // the subjects that a passing result shows of the GPU
    const char *const *left_out; // what a pass does not vouch for; ends with NULL, or is NULL
    bool all_gpus_by_default;
    bool draws_seed;      // without --seed, each run has a new one
    bool only_in_check;   // a step of `check` that is no command
    bool lists_findings;  // its help has the table of findings
    bool without_context; // only reads attributes and sensors, so it works on a busy card
    bool reads_sensors;   // its results record the error counters, in `details.health`
    bool locates_faults;  // its wrong data names the exact address or unit, so it is listed first
    bool repeats_bit_for_bit; // one version, seed, size and model of card give one DETAIL_DIGEST
    bool only_describes;      // the card's health is neither watched nor judged
    bool needs_other_gpus;    // `check` shows no results of it when it tests one GPU
    bool runs_together;       // `run` gets all the trials of one size at once, not one at a time

    // Optional: the descriptor that takes this one's place under --kernel FILE. It has the same
    // name, its own variants and metrics, and a `starter`, the file that --starter prints.
    const struct workload *with_kernel;
    const char *starter;

    // Optional, in the parent, before trials exist: reads files and may set `sizes`.
    bool (*prepare)(struct job *job, struct error *error);
    // Optional, in the parent, for each trial: refuses what is wrong on any GPU.
    bool (*validate)(const struct job *job, const struct trial *trial, struct error *error);
    // Optional, in the parent, once the whole run has passed: writes the workload's own files.
    bool (*deliver)(const struct job *job, struct error *error);
    // Optional: frees what `prepare` took, whether or not it succeeded.
    void (*release)(struct job *job);
    // Optional: a generous bound on a trial's time beyond its duration, for the default timeout.
    double (*seconds_needed)(const struct job *job, const struct trial *trial);
    // Optional: true where a trial's size is the free memory, or a share of it. Beside a running
    // job that is refused before a context is made. Any other trial is held to a small part of it.
    bool (*takes_free_memory)(const struct job *job, const struct trial *trial);
    // Optional, in the worker and the parent: false where a trial has no point on that card, which
    // is all zero if unknown. The trial then has no result, not even a skip.
    bool (*applies)(const struct device *device, const struct job *job, const struct trial *trial);
    // Optional, in the worker, before any trial runs: false with ERROR_UNSUPPORTED and the reason.
    bool (*supports)(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error);
    // For work that spans nodes (cluster.h), in the parent at rank 0: directs every worker, and
    // fills in their results.
    void (*coordinate)(struct cluster *cluster);
    // In the worker. False leaves the cause in gpu->error, which goes to each unfinished trial.
    // What it took through `gpu` is released afterwards.
    bool (*run)(struct run *run, struct trial *const *trials, size_t count);
};

// What a workload sees of its worker.
struct run {
    struct gpu *gpu;
    const struct job *job;
    bool first_gpu;  // of those chosen: the one that writes a workload's own files
    double waited;   // of job.wait, before this job began
    double deadline; // about when the timeout ends the run, by clock_seconds
};

// Names what is under way: for the progress bar, NVTX and the report of a hang.
void run_phase(struct run *run, const char *format, ...) PRINTF_LIKE(2);

// How far this call of `run` has come, from 0 to 1. Cheap enough to call in a loop.
void run_progress(struct run *run, double fraction);

// A line that stays on standard error, such as a row of a running table. Keep them bounded.
void run_log(struct run *run, const char *format, ...) PRINTF_LIKE(2);

// False, with ERROR_STOPPED, once a signal or the deadline asks for an end. Call it at least
// every half second: `TRY(run_continues(run))`.
MUST_CHECK bool run_continues(struct run *run);

// Adds to the verdict's list of what was not tested.
void run_not_tested(struct run *run, const char *format, ...) PRINTF_LIKE(2);

// The most operations a second that the card's units could do in this format, at its rated clock.
// NaN where that cannot be measured. The first call for a format takes a few milliseconds and a
// little memory.
MUST_CHECK bool run_arithmetic_peak(struct run *run, enum precision precision, double *rate);

// Who else is using the GPU now, or has since this call of `run` began. NULL for nobody, or for
// processes that were idle when the run started. The text lasts until the next call.
const char *run_shared_with(struct run *run);

// Judges into the result what the card has recorded since the last time. run_publish and run_finish
// do this too, so it is needed only where trials take turns, or where the outcome decides what the
// workload does next.
void run_judge_health(struct run *run, struct trial *trial);

// Judges every sign of the card's health into the result, however old.
void run_judge_card(struct run *run, struct trial *trial);

// Waits at most `seconds` for other runs that took a turn on this GPU. Ours lasts to the end.
MUST_CHECK bool run_take_turn(struct run *run, double seconds, bool *had_to_wait);

// Waits until `until`, by clock_seconds, and for a process that has just ended. False, with
// ERROR_BUSY, if a job is still running on the GPU.
MUST_CHECK bool run_wait_until_free(struct run *run, double until);

// No later job of the plan runs on this GPU.
void run_skip_the_rest(struct run *run);

// Sends the result as it stands, so that a fault already found survives a later hang or crash.
void run_publish(struct run *run, struct trial *trial);

// Sends the result as final. The worker does this for every trial when `run` returns true.
void run_finish(struct run *run, struct trial *trial);

// For a trial with several results, such as one for each other GPU. run_begin_result starts one as
// the trial's own was started. run_add_result sends it as final, to follow the trial's own in the
// report, and releases it.
void run_begin_result(struct run *run, const struct trial *trial, struct result *result);
void run_add_result(struct run *run, const struct trial *trial, struct result *result);

// While it is on, a hang, a device fault or a program's Xid is the fault of the user's own kernel.
void run_user_code(struct run *run, bool on);

// Every workload, ending with NULL. The folders below workloads/ look one up by name, in the list
// that main registers.
extern const struct workload *const workloads[];
void workloads_register(const struct workload *const *list);
const struct workload *workload_find(const char *name);

// Whether it takes --variant and --seed.
static inline bool workload_has_variants(const struct workload *workload) {
    return workload->size_kind != SIZE_NONE || workload->variants[1].name;
}

// What the descriptor says of a result. A workload or variant that this release lacks has no
// metrics and no flags.
const struct metric *result_definitions(const struct result *result);
const struct variant *result_variant(const struct result *result);
unsigned result_shows(const struct result *result);

// The result's metric with this role, or NaN. `result` may be NULL.
double result_figure(const struct result *result, enum metric_role role);
