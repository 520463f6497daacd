#include "gpubench/roofs.h"

#include "workloads/probe/probe.h"

// `check` has a time limit to keep, and no use for a roofline.
static bool needs_roofs(const struct job *job) {
    return job->draws_charts && !job->in_check &&
           metric_with_role(job->workload->metrics, METRIC_INTENSITY);
}

// Runs one of probe's measurements as a trial of its own, which no report shows.
static bool measure_roof(struct run *run, bool (*measure)(struct run *, struct trial *),
                         enum precision precision, struct roofs *roofs) {
    struct gpu *gpu = run->gpu;
    const bool of_memory = measure == probe_main_memory;
    double *rate = of_memory ? &roofs->bytes_per_second : &roofs->flops_per_second[precision];
    if (*rate > 0 || roofs->wrong_answer) {
        return true;
    }
    const struct job job = {.workload = &probe_workload, .seed = run->job->seed};
    struct run probe = {.gpu = gpu, .job = &job};
    struct trial trial = {.precision = precision};
    result_init(&trial.result, probe_workload.name, "roof", gpu->device.uuid,
                probe_workload.metrics);
    const size_t mark = gpu_mark(gpu);
    const bool ran = measure(&probe, &trial);
    roofs->wrong_answer = trial.result.status == STATUS_FAIL;
    if (ran && !roofs->wrong_answer) {
        *rate =
            result_figure(&trial.result, of_memory ? METRIC_MEMORY_ROOF : METRIC_ARITHMETIC_ROOF);
    }
    result_free(&trial.result);
    return (ran || gpu->error.kind == ERROR_NO_ROOM) && gpu_release_to(gpu, mark);
}

static bool roofs_measure(struct run *run, struct roofs *roofs) {
    const struct job *job = run->job;
    if (!needs_roofs(job)) {
        return true;
    }
    run_phase(run, "measuring the roofs of the chart");
    for (const struct trial *trial = job->trials; trial < job->trials + job->trial_count; trial++) {
        struct error ignored;
        TRY(!probe_has_format(&run->gpu->device, trial->precision, &ignored) ||
            measure_roof(run, probe_arithmetic, trial->precision, roofs));
    }
    return measure_roof(run, probe_main_memory, PRECISION_FP32, roofs);
}

static void record_rate(struct result *result, const char *name, double rate) {
    if (rate > 0) {
        value_set(result->details, name, value_real(rate));
    }
}

static void roofs_record(const struct roofs *roofs, const struct job *job, struct trial *trial) {
    struct result *result = &trial->result;
    if (!needs_roofs(job) || result->status != STATUS_PASS) {
        return;
    }
    if (roofs->wrong_answer) {
        result_judge(result, STATUS_FAIL,
                     "a kernel that measures the chart's roofs gave a wrong answer; "
                     "`gpubench probe` runs those kernels by themselves");
    }
    record_rate(result, DETAIL_ARITHMETIC_ROOF, roofs->flops_per_second[trial->precision]);
    record_rate(result, DETAIL_MEMORY_ROOF, roofs->bytes_per_second);
}

const struct roof_probe roof_probe = {roofs_measure, roofs_record, probe_peak};
