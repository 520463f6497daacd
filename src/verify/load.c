#include "verify/load.h"

#include "check/speed.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "core/statistics.h"
#include "core/units.h"
#include "gpu/time_share.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double QUEUE_SECONDS = 0.4;
static const double LEAST_ROW_SECONDS = 2;
static const double MOST_ROWS = 200; // to a trial, however long

// In a shorter trial, one slow reading of a sensor can outlast a set and leave the GPU idle.
static const double LEAST_SECONDS_TO_TIME_PAUSES = 1;

// The short watch spans a few time slices, and the long one outlasts a passing visitor.
static const double SHORT_WATCH_SECONDS = 0.008;
static const double LONG_WATCH_SECONDS = 0.1;
static const double SECONDS_BETWEEN_WATCHES = 1;

static const double LONGEST_RETIMED_SECONDS = 4;

static bool arm_injection(struct load *load) {
    struct gpu *gpu = load->run->gpu;
    const struct injection *asked = &load->run->job->inject;
    const int last = gpu->device.sm_count - 1;
    struct gemm_injection injection = {.sm = asked->last ? last : GEMM_ANY_SM};
    if (asked->placed && !asked->last) {
        if (asked->where > (uint64_t)last) {
            return FAIL(&gpu->error, ERROR_INPUT,
                        "--inject-fault=%" PRIu64 ": the SMs of GPU %d are numbered 0 to %d",
                        asked->where, device_number(&gpu->device), last);
        }
        injection.sm = (int)asked->where;
    }
    return gpu_allocate(gpu, (void *)&load->injection, sizeof injection) &&
           gpu_copy(gpu, load->injection, &injection, sizeof injection);
}

bool load_open(struct load *load) {
    struct gpu *gpu = load->run->gpu;
    if (load->run->job->inject.wanted) {
        TRY(arm_injection(load));
    }
    return run_arithmetic_peak(load->run, load->precision, &load->peak) &&
           gpu_allocate(gpu, (void *)&load->time_share, sizeof *load->time_share) &&
           gpu_make_event(gpu, &load->set_ends[0]) && gpu_make_event(gpu, &load->set_ends[1]);
}

static bool drain(struct load *load) {
    load->queued_seconds = 0;
    return gpu_wait(load->run->gpu);
}

bool load_reserve(struct load *load, double seconds) {
    if (load->queued_seconds > QUEUE_SECONDS) {
        TRY(drain(load));
    }
    load->queued_seconds += seconds;
    return gpu_continues(load->run->gpu);
}

bool load_fault(struct load *load, uint32_t sm) {
    if (sm < SM_ID_LIMIT) {
        load->wrong_tiles[sm]++;
    }
    return load->mismatches++ < RESULT_FAULTS_KEPT;
}

void load_publish_fault(struct load *load) {
    if (load->mismatches > 0 && !load->fault_published) {
        load->fault_published = true;
        run_log(load->run, "FAULT: %s", load->trial->result.reason);
        result_metric(&load->trial->result, "mismatches", (double)load->mismatches);
        run_publish(load->run, load->trial);
    }
}

unsigned load_verified_sms(const struct load *load) {
    unsigned count = 0;
    for (size_t sm = 0; sm < SM_ID_LIMIT; sm++) {
        count += load->sm_verified[sm] && load->wrong_tiles[sm] == 0;
    }
    return count;
}

double load_rate(const struct load *load) {
    return (double)load->repeats * load->work_per_repeat / load->seconds;
}

void load_log_row(const struct load *load, const char *label) {
    if (load->run->job->in_check && load->trial->seconds < LEAST_ROW_SECONDS) {
        return;
    }
    run_log(
        load->run, "%s  iteration %8" PRIu64 "  %9s  %13s  %7s  %6s  %" PRIu64 " wrong", label,
        load->repeats, quantity(clock_seconds() - load->start, UNIT_SECONDS).text,
        quantity(load_rate(load), load->hooks->rate_unit).text,
        quantity(telemetry_latest(load->telemetry, SENSOR_POWER).value, UNIT_WATTS).text,
        quantity(telemetry_latest(load->telemetry, SENSOR_TEMPERATURE).value, UNIT_CELSIUS).text,
        load->mismatches);
}

// Gives the mean clock.
static double report(struct load *load) {
    struct result *result = &load->trial->result;
    double rates[LOAD_RATES_KEPT];
    memcpy(rates, load->round_rates, sizeof rates);
    const uint64_t rounds = min_u64(load->rounds, LOAD_RATES_KEPT);
    const struct telemetry_summary sensors = telemetry_report(load->telemetry, result);
    result_metric(result, load->hooks->rate_metric, load_rate(load));
    result_metric(result, "peak_ratio", load_rate(load) / load->peak);
    result_metric(result, "spread_ratio", summarise(rates, rounds).spread);
    result_metric(result, "iterations", (double)load->repeats);
    result_metric(result, "mismatches", (double)load->mismatches);
    result_metric(result, "total_seconds", load->seconds);
    result_metric(result, "power_watts", sensors.power.value);
    result_metric(result, "power_limit_watts", sensors.power_limit.value);
    result_metric(result, "temperature_celsius", sensors.temperature.value);
    result_metric(result, "sm_clock_hertz", sensors.sm_clock.value);
    load->hooks->report(load->context, &sensors);
    return sensors.sm_clock.value;
}

// A set's time runs from the end of the one before, but in a short trial from its own start.
static bool count_set(struct load *load, uint32_t repeats, double untimed_seconds) {
    float milliseconds = 0;
    GPU_TRY(load->run->gpu, cudaEventElapsedTime(&milliseconds, load->set_ends[load->sets % 2],
                                                 load->set_ends[(load->sets + 1) % 2]));
    const double seconds = milliseconds / 1e3 - untimed_seconds;
    load->repeats += repeats;
    load->seconds += seconds;
    load->round_repeats += repeats;
    load->round_seconds += seconds;
    if (++load->sets == (load->rounds + 1) * load->hooks->sets_per_round) {
        load->round_rates[load->rounds++ % LOAD_RATES_KEPT] =
            load->round_repeats / load->round_seconds;
        load->round_repeats = load->round_seconds = 0;
    }
    telemetry_add_work(load->telemetry, repeats * load->work_per_repeat);
    return true;
}

static bool judge_set(struct load *load, uint32_t repeats) {
    const double untimed_before = load->untimed_seconds;
    if (load->hooks->judge_set) {
        TRY(load->hooks->judge_set(load->context));
    }
    load_publish_fault(load);
    return count_set(load, repeats, load->untimed_seconds - untimed_before);
}

static bool note_injection(struct load *load) {
    struct gemm_injection injection;
    TRY(gpu_copy(load->run->gpu, &injection, load->injection, sizeof injection));
    if (injection.done != 0) {
        load->injection = NULL;
    }
    return true;
}

static bool run_set(struct load *load, uint32_t repeats) {
    struct gpu *gpu = load->run->gpu;
    const double start = clock_seconds();
    if (load->sets == 0 || load->trial->seconds < LEAST_SECONDS_TO_TIME_PAUSES) {
        GPU_TRY(gpu, cudaEventRecord(load->set_ends[load->sets % 2], gpu->stream));
    }
    TRY(load->hooks->queue_set(load->context, repeats));
    GPU_TRY(gpu, cudaEventRecord(load->set_ends[(load->sets + 1) % 2], gpu->stream));
    if (load->hooks->while_busy) {
        load->hooks->while_busy(load->context);
    }
    run_progress(load->run, fmin(1, (start - load->start) / load->trial->seconds));
    if (load->sets > 0 && start - load->start >= load->next_row) {
        report(load);
        run_publish(load->run, load->trial);
        load->next_row = clock_seconds() - load->start +
                         fmax(LEAST_ROW_SECONDS, load->trial->seconds / MOST_ROWS);
    }
    TRY(drain(load));
    load->repeat_seconds = (clock_seconds() - start) / repeats;
    TRY(judge_set(load, repeats));
    return load->injection == NULL || note_injection(load);
}

// None once the time is used up. However short that is, a round runs, and an injected fault has
// time to reach its SM.
static uint32_t repeats_for_next_set(const struct load *load) {
    const struct load_hooks *hooks = load->hooks;
    const double left = load->trial->seconds - (clock_seconds() - load->start);
    const double sets_owed = fmax(1, hooks->sets_per_round - (double)load->sets);
    const double repeats = round(fmin(LOAD_SET_SECONDS, left / sets_owed) / load->repeat_seconds);
    const bool awaits_injection = load->injection && load->repeats < load->injection_repeats;
    const bool has_time = repeats >= hooks->least_repeats || left > LOAD_SET_SECONDS;
    if (load->rounds > 0 && !has_time && !awaits_injection) {
        return 0;
    }
    return (uint32_t)fmax(hooks->least_repeats, fmin(repeats, load->most_repeats));
}

static bool run_sets(struct load *load) {
    // Not before: set-up can outlast the whole share where the driver must compile the kernels.
    load->start = clock_seconds();
    for (uint32_t repeats; (repeats = repeats_for_next_set(load)) > 0;) {
        TRY(run_set(load, repeats));
    }
    return true;
}

static void name_bad_sms(const struct load *load) {
    enum { MOST_NAMED = 8 };
    struct result *result = &load->trial->result;
    struct value *bad_sms = value_set(result->details, "bad_sms", value_list());
    char *text = must_copy_text("");
    for (int sm = 0; sm < SM_ID_LIMIT; sm++) {
        const uint64_t wrong = load->wrong_tiles[sm];
        if (wrong > 0) {
            struct value *entry = value_append(bad_sms, value_record());
            value_set(entry, "sm", value_integer(sm));
            value_set(entry, "wrong_tiles", value_integer((int64_t)wrong));
            if (bad_sms->count <= MOST_NAMED) {
                text_append(&text, "%s %" PRIu64 " from SM %d", *text ? "," : "", wrong, sm);
            }
        }
    }
    if (bad_sms->count > 0) {
        result_note(result, "Wrong %s tiles:%s%s.", precision_name(load->precision), text,
                    bad_sms->count > MOST_NAMED ? ", and more from other SMs" : "");
    }
    free(text);
}

static bool watch_time_share(const struct load *load, double seconds, double *share) {
    struct gpu *gpu = load->run->gpu;
    GPU_TRY(gpu, launch_time_share_watch(seconds, load->time_share, gpu->stream));
    return gpu_copy(gpu, share, load->time_share, sizeof *share);
}

// In a short trial the host's share of each set, or a stall within one, can make a healthy card
// look slow. So it gets up to two long sets, and is judged by the best.
static bool time_again(struct load *load, double normal) {
    struct gpu *gpu = load->run->gpu;
    double best = 0;
    GPU_TRY(gpu, cudaEventRecord(load->set_ends[load->sets % 2], gpu->stream));
    for (int set = 0; set < 2 && best < normal && load->mismatches == 0; set++) {
        const double wanted =
            fmin(round(LOAD_SET_SECONDS / 2 / load->repeat_seconds), load->most_repeats);
        const uint32_t repeats = (uint32_t)fmax(load->hooks->least_repeats, wanted);
        const double before = load->seconds;
        TRY(run_set(load, repeats));
        best = fmax(best, repeats * load->work_per_repeat / (load->seconds - before) / load->peak);
    }
    value_set(load->trial->result.details, DETAIL_RETIMED_PEAK_SHARE, value_real(best));
    report(load);
    return true;
}

// What check/speed.c judges the rate by. Before a slow rate can be held against the card, it must
// be known that no other process took the time.
static bool record_speed_limit(struct load *load, double hertz) {
    static double next_watch;
    struct value *details = load->trial->result.details;
    const double normal =
        record_normal_peak_share(details, &load->run->gpu->device, load->least_peak_share, hertz);
    const bool slow = load_rate(load) / load->peak < normal;
    if (!slow && clock_seconds() < next_watch) {
        return true;
    }
    double share = 1;
    TRY(watch_time_share(load, SHORT_WATCH_SECONDS, &share));
    if (slow || is_time_shared(share)) {
        TRY(watch_time_share(load, LONG_WATCH_SECONDS, &share));
    }
    value_set(details, DETAIL_TIME_SHARE, value_real(share));
    next_watch = clock_seconds() + SECONDS_BETWEEN_WATCHES;
    const bool in_doubt = slow && !is_time_shared(share) && load->seconds < LONGEST_RETIMED_SECONDS;
    return !in_doubt || time_again(load, normal);
}

bool load_run(struct load *load) {
    load->telemetry =
        telemetry_start(load->run->gpu, load->hooks->rate_metric, load->trial->seconds);
    bool finished = run_sets(load);
    const double hertz = load->sets > 0 ? report(load) : NAN;
    if (finished && load->least_peak_share > 0 && load->mismatches == 0) {
        finished = record_speed_limit(load, hertz);
    }
    if (load->mismatches > 0) {
        name_bad_sms(load);
    }
    if (finished && load->injection != NULL) {
        result_judge(&load->trial->result, STATUS_INCOMPLETE,
                     "no fault was injected: that SM was given no tile");
    }
    return finished;
}
