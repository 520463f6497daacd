#include "labs/attempt.h"

#include "check/findings.h"
#include "core/elements.h"
#include "core/random.h"
#include "gpu/timing.h"
#include "labs/diagnosis.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNTIMED_LAUNCHES = 3,
    RERUNS_OF_A_FAILURE = 6,
    INJECTED_EXPONENT_BIT = 1 << 30, // a product's tolerance would hide a low one
};

static uint64_t output_bytes(const struct kernel_attempt *attempt) {
    return problem_elements(attempt->buffers.checked.problem) * sizeof(float);
}

static bool fill_output(const struct kernel_attempt *attempt, int byte) {
    return gpu_fill(attempt->run->gpu, attempt->buffers.checked.operands.c, byte,
                    output_bytes(attempt));
}

// The user's kernel never sees the same inputs twice, at any size or block, so it cannot keep an
// answer.
static bool make_inputs(struct kernel_attempt *attempt) {
    struct checked_launch *checked = &attempt->buffers.checked;
    const struct job *job = attempt->run->job;
    attempt->launches++;
    checked->key =
        random_key(job->seed, attempt->kernel ? ++attempt->kernel->launches : attempt->launches);
    checked->negated =
        attempt->trial->variant == EXERCISE_TUNED && exercise_of(job)->tuned_subtracts;
    GPU_TRY(attempt->run->gpu, launch_fill_inputs(checked));
    return fill_output(attempt, checked->negated ? 0 : POISON_BYTE);
}

// After a wrong launch nothing more is queued, so that what it left can be examined.
static bool queue(struct gpu *gpu, void *context) {
    struct kernel_attempt *attempt = context;
    const struct checked_launch *checked = &attempt->buffers.checked;
    if (!attempt->right) {
        return true;
    }
    attempt->unchecked = true;
    if (attempt->kernel) {
        return kernel_queue(gpu, attempt->kernel, &attempt->launch, checked->problem,
                            checked->operands);
    }
    const enum exercise_variant variant = (enum exercise_variant)attempt->trial->variant;
    return GPU_OK(
        gpu, exercise_of(attempt->run->job)
                 ->launch(&gpu->device, variant, checked->problem, checked->operands, gpu->stream));
}

static bool check_last_launch(struct kernel_attempt *attempt) {
    if (attempt->unchecked) {
        attempt->unchecked = false;
        TRY(buffers_inspect(attempt->run->gpu, &attempt->buffers, &attempt->damage));
        attempt->right = damage_is_none(&attempt->damage);
    }
    return true;
}

static bool prepare_launch(struct gpu *gpu, void *context) {
    struct kernel_attempt *attempt = context;
    return gpu_continues(gpu) && check_last_launch(attempt) &&
           (!attempt->right || make_inputs(attempt));
}

static bool repeat_launch(const struct kernel_attempt *attempt, int byte, float *c) {
    struct gpu *gpu = attempt->run->gpu;
    const struct checked_launch *checked = &attempt->buffers.checked;
    return gpu_continues(gpu) && fill_output(attempt, byte) &&
           kernel_queue(gpu, attempt->kernel, &attempt->launch, checked->problem,
                        checked->operands) &&
           gpu_copy(gpu, c, checked->operands.c, output_bytes(attempt));
}

// More launches on the same inputs tell a race, or a kernel that adds to c, from a plain mistake.
static bool gather_evidence(const struct kernel_attempt *attempt,
                            struct kernel_evidence *evidence) {
    struct gpu *gpu = attempt->run->gpu;
    const struct damage *damage = &attempt->damage;
    float *c = NULL;
    TRY(gpu_allocate_host(gpu, (void *)&c, output_bytes(attempt)));
    for (int i = 0; i < RERUNS_OF_A_FAILURE && !evidence->varies; i++) {
        TRY(repeat_launch(attempt, POISON_BYTE, c));
        evidence->varies = memcmp((void *)c, evidence->snapshot->c, output_bytes(attempt)) != 0;
    }
    if (evidence->launches_right == 0 &&
        (uint64_t)(damage->unwritten.count + damage->not_numbers.count) ==
            evidence->snapshot->c_count) {
        struct damage from_zero;
        TRY(repeat_launch(attempt, 0, c) && buffers_inspect(gpu, &attempt->buffers, &from_zero));
        evidence->right_from_zero = from_zero.wrong.count == 0;
        evidence->reads_c = from_zero.not_numbers.count == 0 && c[0] != 0;
    }
    return true;
}

static void blame_kernel(const struct kernel_attempt *attempt, const char *text) {
    const struct problem problem = attempt->buffers.checked.problem;
    const struct program *program = attempt->run->job->settings;
    const bool launch_ignored = program->left_out && !attempt->launch.has_block;
    result_finding(&attempt->trial->result, FINDING_KERNEL_WRONG, "with %s%s%s%s, %s",
                   exercise_size_text(attempt->kernel->exercise, problem).text,
                   launch_ignored ? " and blocks of " : "",
                   launch_ignored ? sides_text(attempt->launch.block).text : "",
                   launch_ignored ? " (your host code is not run; define LAUNCH_BLOCK and "
                                    "LAUNCH_GRID to choose the launch)"
                                  : "",
                   text);
}

static bool explain_users_failure(const struct kernel_attempt *attempt,
                                  const struct snapshot *snapshot, bool injected) {
    const struct damage *damage = &attempt->damage;
    struct kernel_evidence evidence = {
        .snapshot = snapshot,
        .damage = *damage,
        .launches_right = injected ? 0 : attempt->launches - 1,
        .uses_shared_memory = attempt->kernel->shared_bytes + attempt->launch.shared_bytes > 0,
    };
    TRY(damage_outside(damage) || injected || gather_evidence(attempt, &evidence));
    char *text = diagnose(&evidence);
    blame_kernel(attempt, text);
    free(text);
    if (damage->wrong.count) {
        value_set(attempt->trial->result.details, "first_wrong_index",
                  value_integer(damage->wrong.first));
    }
    return true;
}

static bool judge(const struct kernel_attempt *attempt, bool injected) {
    struct gpu *gpu = attempt->run->gpu;
    struct result *result = &attempt->trial->result;
    const struct damage *damage = &attempt->damage;
    result_metric(result, "mismatches", (double)damage->wrong.count);
    result_metric(result, "guard_writes", (double)damage_outside(damage));
    if (attempt->right) {
        return true;
    }
    const size_t mark = gpu_mark(gpu);
    struct snapshot snapshot;
    TRY(snapshot_take(gpu, &attempt->buffers, &snapshot));
    if (attempt->kernel) {
        TRY(explain_users_failure(attempt, &snapshot, injected));
    } else {
        const uint64_t first = damage->wrong.count ? damage->wrong.first : 0;
        elements_compare(result, first, &snapshot.expected[first], &snapshot.c[first],
                         damage->wrong.count > 0);
        elements_judge(result, damage->wrong.count + damage_outside(damage), snapshot.c_count);
    }
    return gpu_release_to(gpu, mark);
}

bool attempt_check(struct kernel_attempt *attempt) {
    struct gpu *gpu = attempt->run->gpu;
    const struct program *program = attempt->run->job->settings;
    struct error why;
    TRY(kernel_plan_launch(gpu, attempt->kernel, attempt->buffers.checked.problem,
                           attempt->trial->shape, program->grid, &attempt->launch));
    attempt->right = launch_is_possible(&gpu->device, attempt->kernel, &attempt->launch, &why);
    if (!attempt->right) {
        blame_kernel(attempt, why.message);
        return true;
    }
    for (int i = 0; i < UNTIMED_LAUNCHES; i++) {
        TRY(prepare_launch(gpu, attempt) && queue(gpu, attempt));
    }
    return check_last_launch(attempt) && judge(attempt, false);
}

bool attempt_time(struct kernel_attempt *attempt, struct summary *seconds) {
    struct gpu *gpu = attempt->run->gpu;
    const struct checked_launch *checked = &attempt->buffers.checked;
    const struct injection *inject = &attempt->run->job->inject;
    const struct timed_work work = {.before = prepare_launch, .queue = queue, .context = attempt};
    attempt->right = true;
    TRY(gpu_time(gpu, &work, seconds));
    const bool injected = inject->wanted && attempt->right;
    if (injected) {
        const uint64_t place = injection_place(inject, problem_elements(checked->problem));
        TRY(gpu_flip_bits(gpu, checked->operands.c + place,
                          checked->problem.depth ? INJECTED_EXPONENT_BIT : INJECTED_BIT));
    }
    return check_last_launch(attempt) && judge(attempt, injected);
}
