// A load that runs for a trial's duration, in sets of about half a second. A set repeats one piece
// of work with its tiles on different SMs, and is then judged as a whole. This paces the sets,
// times them, reads the sensors, and publishes the first fault at once.
#pragma once

#include "gpu/sm.h"
#include "gpubench/workload.h"
#include "linalg/gemm/gemm.h"
#include "sensors/telemetry.h"

#define LOAD_SET_SECONDS 0.5 // where the work is short enough

enum { LOAD_RATES_KEPT = 256 };

// Each hook is given the load's `context`.
struct load_hooks {
    const char *rate_metric; // work a second
    enum unit rate_unit;
    uint32_t least_repeats;  // in a set
    uint32_t sets_per_round; // however short the duration, one round runs
    // Queues a set, with load_reserve before each launch or short run of launches.
    bool (*queue_set)(void *context, uint32_t repeats);
    void (*while_busy)(void *context); // the host's own share of the work; may be NULL
    // The set has run. Calls load_fault for each thing wrong, and marks `sm_verified`. It may
    // be NULL, where queue_set has done that.
    bool (*judge_set)(void *context);
    // Adds the workload's own metrics, and calls load_log_row.
    void (*report)(void *context, const struct telemetry_summary *sensors);
};

struct load {
    // The caller sets these two before load_open.
    enum precision precision;
    // The least peak_ratio of a healthy card at its rated clock; 0 for work that has no limit.
    double least_peak_share;

    // The caller sets these before load_run.
    struct run *run;
    struct trial *trial;
    const struct load_hooks *hooks;
    void *context;
    double work_per_repeat; // in operations
    double repeat_seconds;  // an estimate, which each set improves
    uint32_t most_repeats;  // in a set

    struct gemm_injection *injection; // on the device; NULL unless one is still to happen
    uint64_t injection_repeats;       // the load runs on for up to so many, until it has
    uint64_t sets, repeats;           // that have been judged
    uint64_t mismatches;
    double seconds;         // by the GPU's clock, of all the sets
    double untimed_seconds; // what judge_set adds to this is left out of `seconds`
    uint8_t sm_verified[SM_ID_LIMIT];
    uint64_t wrong_tiles[SM_ID_LIMIT];

    struct telemetry *telemetry;
    cudaEvent_t set_ends[2];
    double peak;        // operations a second
    double *time_share; // on the device
    bool fault_published;
    double start, next_row, queued_seconds;
    double round_rates[LOAD_RATES_KEPT]; // the newest
    uint64_t rounds;
    double round_repeats, round_seconds;
};

// Takes what the load needs of the GPU, and arms `injection` for --inject-fault[=SM].
MUST_CHECK bool load_open(struct load *load);

// Runs the sets. It leaves in the result the rate, peak_ratio, spread_ratio, iterations,
// mismatches, total_seconds, power_watts, power_limit_watts, temperature_celsius, sm_clock_hertz
// and details.bad_sms. The caller passes the result.
MUST_CHECK bool load_run(struct load *load);

// Makes room in the queue for work of that length, so that the queue can always drain promptly.
// Ends with ERROR_STOPPED when the run is asked to stop.
MUST_CHECK bool load_reserve(struct load *load, double seconds);

// Counts a wrong answer of that SM, or of SM_UNKNOWN. True while the result has room for faults.
bool load_fault(struct load *load, uint32_t sm);

// Logs and publishes the trial's first fault. The load does so after each set, if nobody has yet.
void load_publish_fault(struct load *load);

// The SMs that did verified work and none that was wrong.
unsigned load_verified_sms(const struct load *load);

double load_rate(const struct load *load);

// A row of the running table, after `label`.
void load_log_row(const struct load *load, const char *label);
