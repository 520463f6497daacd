#include "labs/buffers.h"

#include "gpubench/scale.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define CHECKER_BLOCKS_PER_SM BY_BUILD(32, 1)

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

bool buffers_inspect(struct gpu *gpu, const struct buffers *buffers, struct damage *damage) {
    const struct bad_elements none = {.first = LLONG_MAX};
    *damage = (struct damage){none, none, none, none, none, none, none};
    TRY(gpu_wait(gpu));
    TRY(gpu_copy(gpu, buffers->damage, damage, sizeof *damage));
    GPU_TRY(gpu, launch_find_damage(&buffers->checked, buffers->damage));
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
    GPU_TRY(gpu, launch_store_answer(checked, false));
    TRY(fetch(gpu, &snapshot->expected, operands->c, count));
    GPU_TRY(gpu, launch_store_answer(checked, true));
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
