// The variant `shared`: the shared memory of every SM.
#include "core/elements.h"
#include "core/units.h"
#include "verify/fault_summary.h"
#include "workloads/scrub/scrub.h"
#include "workloads/scrub/shared_kernel.h"

static cudaError_t launch_pass(const void *pass, unsigned blocks, cudaStream_t stream) {
    return launch_shared_pass(pass, blocks, stream);
}

// A WHERE is a place in device memory, unless this variant runs alone.
static bool plan_injection(struct run *run, struct shared_pass *pass) {
    const struct injection *inject = &run->job->inject;
    for (size_t i = 0; i < run->job->trial_count; i++) {
        if (run->job->trials[i].variant == SCRUB_GLOBAL && (inject->placed || inject->last)) {
            return true;
        }
    }
    uint64_t bytes = (uint64_t)pass->bytes * run->gpu->device.sm_count;
    TRY(injection_fits(inject, bytes, "bytes", &run->gpu->error));
    pass->injected_offset = injection_place(inject, bytes);
    pass->injected_bits = inject->wanted ? INJECTED_BIT : 0;
    return true;
}

static void name_sms(struct result *result, unsigned bytes_per_sm) {
    VALUE_EACH(fault, result->faults) {
        int64_t offset = (int64_t)value_get_number(fault, "offset");
        value_set(fault, "sm", value_integer(offset / bytes_per_sm));
    }
}

static void judge_reach(const struct device *device, unsigned bytes_per_sm, int reached,
                        struct result *result) {
    double total = (double)device->shared_bytes_per_sm * device->sm_count;
    double covered = (double)bytes_per_sm * reached;
    result_metric(result, "sms_reached", reached);
    result_metric(result, "bytes_total", total);
    result_metric(result, "bytes_covered", covered);
    result_metric(result, "bytes_not_covered", total - covered);
    result_metric(result, "coverage_ratio", covered / total);
    result_note(result,
                "Shared memory: %d of %d SMs reached; in each, %s of %s, all that one "
                "block may have.",
                reached, device->sm_count, quantity(bytes_per_sm, UNIT_BYTES).text,
                quantity((double)device->shared_bytes_per_sm, UNIT_BYTES).text);
    if (reached < device->sm_count) {
        result_judge(result, STATUS_INCOMPLETE, "only %d of the %d SMs were reached", reached,
                     device->sm_count);
    }
}

bool scrub_shared(struct run *run, struct trial *trial) {
    const struct scrub_settings *settings = run->job->settings;
    struct gpu *gpu = run->gpu;
    struct result *result = &trial->result;
    struct fault_summary faults = {0};
    struct shared_outcome outcome;
    struct shared_pass pass = {.bytes = (unsigned)gpu->device.max_shared_bytes_per_block,
                               .value = (uint32_t)settings->value};
    int reached = gpu->device.sm_count;
    run_phase(run, "scrubbing shared memory");
    TRY(plan_injection(run, &pass));
    TRY(gpu_allocate(gpu, &pass.outcome, sizeof outcome));
    const struct every_sm_launch work = {launch_pass, &pass, pass.outcome, sizeof outcome};

    for (uint64_t done = 0; done < settings->passes; done++) {
        TRY(run_continues(run));
        pass.key = random_key(run->job->seed, done);
        TRY(gpu_run_on_every_sm(gpu, &work, &outcome));
        if (done == 0) {
            result_metric(result, "bytes_found_nonzero", (double)outcome.nonzero);
        }
        pass.injected_bits = 0;
        reached = (int)min_u64(reached, sm_claims_count(&outcome.reached));
        fault_summary_add(&faults, &outcome.log, run, trial);
        result_metric(result, "passes_done", (double)(done + 1));
    }
    name_sms(result, pass.bytes);
    fault_summary_finish(&faults, result);
    judge_reach(&gpu->device, pass.bytes, reached, result);
    receipt_write(run, trial);
    result_pass(result);
    return true;
}
