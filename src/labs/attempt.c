#include "labs/attempt.h"

#include "check/findings.h"
#include "core/allocate.h"
#include "core/elements.h"
#include "gpu/timing.h"
#include "labs/diagnosis.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHECKED_LAUNCHES = 3,
    RERUNS_OF_A_FAILURE = 6,
    LARGE_ELEMENTS = 8 << 20, // above this a check costs enough to be made only once before timing
};

static bool subtracts(const struct kernel_attempt *attempt) {
    return attempt->trial->variant == EXERCISE_TUNED &&
           exercise_of(attempt->run->job)->tuned_subtracts;
}

static bool fill_output(const struct kernel_attempt *attempt, int byte) {
    const struct buffers *buffers = attempt->buffers;
    return gpu_fill(attempt->run->gpu, buffers->device.c, byte, buffers->c_count * sizeof(float));
}

static bool reset_output(struct gpu *gpu, void *context) {
    (void)gpu;
    return fill_output(context, subtracts(context) ? 0 : POISON_BYTE);
}

static bool queue(struct gpu *gpu, void *context) {
    const struct kernel_attempt *attempt = context;
    const struct buffers *buffers = attempt->buffers;
    if (attempt->kernel) {
        return kernel_queue(gpu, attempt->kernel, &attempt->launch, buffers->problem,
                            buffers->device);
    }
    const enum exercise_variant variant = (enum exercise_variant)attempt->trial->variant;
    return GPU_OK(
        gpu, exercise_of(attempt->run->job)
                 ->launch(&gpu->device, variant, buffers->problem, buffers->device, gpu->stream));
}

static bool launch_again(struct kernel_attempt *attempt, int byte) {
    struct gpu *gpu = attempt->run->gpu;
    return gpu_continues(gpu) && fill_output(attempt, byte) && queue(gpu, attempt) &&
           buffers_download(gpu, attempt->buffers, false);
}

// More launches tell a race, or a kernel that adds to c, from a plain mistake.
static bool gather_evidence(struct kernel_attempt *attempt, struct kernel_evidence *evidence) {
    const struct buffers *buffers = attempt->buffers;
    const uint64_t bytes = buffers->c_count * sizeof(float);
    void *failed = NULL;
    TRY(gpu_allocate_host(attempt->run->gpu, (void *)&failed, bytes));
    memcpy(failed, buffers->received.c, bytes);
    for (int i = 0; i < RERUNS_OF_A_FAILURE && !evidence->varies; i++) {
        TRY(launch_again(attempt, POISON_BYTE));
        evidence->varies = memcmp(failed, buffers->received.c, bytes) != 0;
    }
    if (!evidence->varies && evidence->damage.wrong == buffers->c_count) {
        TRY(launch_again(attempt, 0));
        const struct damage from_zero = buffers_inspect(buffers, false);
        evidence->right_from_zero = from_zero.wrong == 0;
        evidence->reads_c =
            evidence->damage.unwritten + evidence->damage.not_numbers == buffers->c_count &&
            from_zero.not_numbers == 0 && buffers->received.c[0] != 0;
    }
    memcpy(buffers->received.c, failed, bytes);
    return true;
}

static void blame_kernel(const struct kernel_attempt *attempt, const char *text) {
    const struct problem problem = attempt->buffers->problem;
    const struct program *program = attempt->run->job->settings;
    const bool launch_ignored = program->had_host_code && !attempt->launch.has_block;
    result_finding(&attempt->trial->result, FINDING_KERNEL_WRONG, "with %s%s%s%s, %s",
                   exercise_size_text(attempt->kernel->exercise, problem).text,
                   launch_ignored ? " and blocks of " : "",
                   launch_ignored ? sides_text(attempt->launch.block).text : "",
                   launch_ignored ? " (your host code is not run; define LAUNCH_BLOCK and "
                                    "LAUNCH_GRID to choose the launch)"
                                  : "",
                   text);
}

static void record_fault(const struct kernel_attempt *attempt, uint64_t index) {
    const struct buffers *buffers = attempt->buffers;
    elements_compare(&attempt->trial->result, index, &buffers->expected[index],
                     &buffers->received.c[index], 1);
}

static bool judge(struct kernel_attempt *attempt, bool injected) {
    const struct buffers *buffers = attempt->buffers;
    struct result *result = &attempt->trial->result;
    TRY(buffers_download(attempt->run->gpu, buffers, attempt->kernel != NULL));
    for (uint64_t i = 0; subtracts(attempt) && i < buffers->c_count; i++) {
        buffers->received.c[i] = -buffers->received.c[i];
    }
    struct kernel_evidence evidence = {buffers,
                                       .damage = buffers_inspect(buffers, attempt->kernel)};
    const struct damage *damage = &evidence.damage;
    result_metric(result, "mismatches", (double)damage->wrong);
    result_metric(result, "guard_writes", (double)damage_outside(damage));
    attempt->right = damage_is_none(damage);
    if (attempt->right) {
        return true;
    }
    if (!attempt->kernel) {
        record_fault(attempt, damage->first_wrong);
        elements_judge(result, damage->wrong + damage_outside(damage), buffers->c_count);
        return true;
    }
    evidence.uses_shared_memory = attempt->kernel->shared_bytes + attempt->launch.shared_bytes > 0;
    TRY(damage_outside(damage) || injected || gather_evidence(attempt, &evidence));
    char *text = diagnose(&evidence);
    blame_kernel(attempt, text);
    free(text);
    if (damage->wrong) {
        value_set(result->details, "first_wrong_index",
                  value_integer((int64_t)damage->first_wrong));
    }
    return true;
}

bool attempt_check(struct kernel_attempt *attempt) {
    struct gpu *gpu = attempt->run->gpu;
    const struct buffers *buffers = attempt->buffers;
    attempt->right = true;
    TRY(buffers_upload(gpu, buffers));
    if (!attempt->kernel) {
        return true;
    }
    const struct program *program = attempt->run->job->settings;
    struct error why;
    TRY(kernel_plan_launch(gpu, attempt->kernel, buffers->problem, attempt->trial->shape,
                           program->grid, &attempt->launch));
    if (!launch_is_possible(&gpu->device, attempt->kernel, &attempt->launch, &why)) {
        attempt->right = false;
        blame_kernel(attempt, why.message);
    }
    const int launches = buffers->c_count > LARGE_ELEMENTS ? 1 : CHECKED_LAUNCHES;
    for (int i = 0; i < launches && attempt->right; i++) {
        TRY(gpu_continues(gpu) && reset_output(gpu, attempt) && queue(gpu, attempt));
        TRY(judge(attempt, false));
    }
    return true;
}

bool attempt_time(struct kernel_attempt *attempt, struct summary *seconds) {
    struct gpu *gpu = attempt->run->gpu;
    const struct buffers *buffers = attempt->buffers;
    const struct injection *inject = &attempt->run->job->inject;
    const struct timed_work work = {.before = reset_output, .queue = queue, .context = attempt};
    TRY(gpu_time(gpu, &work, seconds));
    if (inject->wanted) {
        TRY(gpu_flip_bits(gpu, buffers->device.c + injection_place(inject, buffers->c_count),
                          INJECTED_BIT));
    }
    return judge(attempt, inject->wanted);
}
