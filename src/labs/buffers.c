#include "labs/buffers.h"

#include "gpubench/scale.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define CHECKER_BLOCKS_PER_SM BY_BUILD(32, 1)
#define TERMS_PER_LAUNCH BY_BUILD(16 * GIB, MIB)

bool buffers_make(struct gpu *gpu, enum exercise_operation operation, struct problem problem,
                  struct buffers *buffers) {
    const uint64_t a_room = elements_with_guards(problem_elements_of_a(problem));
    const uint64_t b_room = elements_with_guards(problem_elements_of_b(problem));
    const uint64_t c_room = elements_with_guards(problem_elements(problem));
    float *memory = NULL;
    TRY(gpu_allocate(gpu, (void *)&memory, (a_room + b_room + c_room) * sizeof(float)));
    float *a = memory + GUARD_ELEMENTS;
    buffers->checked = (struct checked_launch){
        .operation = operation,
        .problem = problem,
        .operands = {a, a + a_room, a + a_room + b_room},
        .blocks = CHECKER_BLOCKS_PER_SM * (unsigned)gpu->device.sm_count,
        .stream = gpu->stream,
    };
    return gpu_allocate(gpu, (void *)&buffers->damage, sizeof *buffers->damage);
}

// In parts, so that no launch of ours is long enough to be taken for the user's kernel hanging.
static bool use_answer(struct gpu *gpu, const struct buffers *buffers, enum answer_use use) {
    const struct problem problem = buffers->checked.problem;
    const uint64_t count = problem_elements(problem);
    const uint64_t step = TERMS_PER_LAUNCH / max_u64(problem.depth, 1);
    for (uint64_t first = 0; first < count; first += step) {
        TRY(first == 0 || (gpu_wait(gpu) && gpu_continues(gpu)));
        GPU_TRY(gpu, launch_use_answer(&buffers->checked, use, first, min_u64(first + step, count),
                                       buffers->damage));
    }
    return true;
}

bool buffers_inspect(struct gpu *gpu, const struct buffers *buffers, struct damage *damage) {
    const struct bad_elements none = {.first = LLONG_MAX};
    *damage = (struct damage){none, none, none, none, none, none, none};
    TRY(gpu_wait(gpu));
    TRY(gpu_copy(gpu, buffers->damage, damage, sizeof *damage));
    GPU_TRY(gpu, launch_find_stray_writes(&buffers->checked, buffers->damage));
    TRY(use_answer(gpu, buffers, ANSWER_COMPARE));
    return gpu_copy(gpu, damage, buffers->damage, sizeof *damage);
}

static bool fetch(struct gpu *gpu, float **copy, const float *operand, uint64_t count) {
    return gpu_allocate_host(gpu, (void *)copy, count * sizeof(float)) &&
           gpu_copy(gpu, *copy, operand, count * sizeof(float));
}

bool snapshot_take(struct gpu *gpu, const struct buffers *buffers, struct snapshot *snapshot) {
    const struct checked_launch *checked = &buffers->checked;
    const struct exercise_operands *operands = &checked->operands;
    const uint64_t count = problem_elements(checked->problem);
    *snapshot = (struct snapshot){checked->operation, checked->problem, .c_count = count};
    TRY(fetch(gpu, &snapshot->a, operands->a, problem_elements_of_a(checked->problem)));
    TRY(fetch(gpu, &snapshot->b, operands->b, problem_elements_of_b(checked->problem)));
    TRY(fetch(gpu, &snapshot->c, operands->c, count));
    TRY(use_answer(gpu, buffers, ANSWER_STORE));
    TRY(fetch(gpu, &snapshot->expected, operands->c, count));
    TRY(use_answer(gpu, buffers, ANSWER_STORE_TOLERANCE));
    return fetch(gpu, &snapshot->tolerance, operands->c, count);
}

bool element_is_unwritten(const struct snapshot *snapshot, uint64_t index) {
    uint32_t word = 0;
    memcpy(&word, &snapshot->c[index], sizeof word);
    return word == POISON_BYTE * UINT32_C(0x01010101);
}

bool element_is_near(const struct snapshot *snapshot, uint64_t index, double value) {
    return fabs(snapshot->c[index] - value) <= snapshot->tolerance[index];
}
