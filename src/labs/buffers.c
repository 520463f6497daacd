#include "labs/buffers.h"

#include <math.h>
#include <string.h>

// Wide enough that the usual slips of an index land here, where they can be described, and do not
// end the kernel with a fault.
enum { GUARD_ELEMENTS = 1 << 16, ALIGNMENT_ELEMENTS = 64 };

// Around the inputs lies a NaN, so that a read there spoils the answer. Around c lies a number that
// no sum of the inputs gives. All three differ from what arithmetic makes of any of the others.
static const uint32_t INPUT_GUARD = 0x7fc0a5a5, OUTPUT_GUARD = 0xe5a5a5a5, POISON = 0xffffffff;

static uint64_t with_guards(uint64_t count) {
    return GUARD_ELEMENTS + round_up(count, ALIGNMENT_ELEMENTS) + GUARD_ELEMENTS;
}

static struct exercise_operands place_operands(const struct buffers *buffers, float *memory) {
    float *a = memory + GUARD_ELEMENTS;
    float *b = a + with_guards(buffers->a_count);
    return (struct exercise_operands){a, b, b + with_guards(buffers->b_count)};
}

static void set_words(float *from, const float *to, uint32_t word) {
    for (; from < to; from++) {
        memcpy(from, &word, sizeof word);
    }
}

static void write_guards(float *operand, uint64_t count, uint32_t word) {
    float *start = operand - GUARD_ELEMENTS;
    set_words(start, operand, word);
    set_words(operand + count, start + with_guards(count), word);
}

bool buffers_make(struct run *run, struct problem problem, bool exact, struct buffers *buffers) {
    struct gpu *gpu = run->gpu;
    const uint64_t count = problem_elements(problem);
    *buffers = (struct buffers){
        .operation = exercise_of(run->job)->operation,
        .problem = problem,
        .a_count = problem.depth ? (uint64_t)problem.rows * problem.depth : count,
        .b_count = problem.depth ? (uint64_t)problem.depth * problem.columns : count,
        .c_count = count,
    };
    buffers->total =
        with_guards(buffers->a_count) + with_guards(buffers->b_count) + with_guards(count);
    float *memory = NULL;
    TRY(gpu_allocate(gpu, (void *)&memory, buffers->total * sizeof(float)));
    buffers->device = place_operands(buffers, memory);
    TRY(gpu_allocate_host(gpu, (void *)&memory, (2 * buffers->total + count) * sizeof(float)));
    buffers->sent = place_operands(buffers, memory);
    buffers->received = place_operands(buffers, memory + buffers->total);
    buffers->expected = memory + 2 * buffers->total;

    write_guards(buffers->sent.a, buffers->a_count, INPUT_GUARD);
    write_guards(buffers->sent.b, buffers->b_count, INPUT_GUARD);
    write_guards(buffers->sent.c, count, OUTPUT_GUARD);
    memset(buffers->sent.c, POISON_BYTE, count * sizeof(float));
    return buffers_fill(run, exact, buffers);
}

bool buffers_upload(struct gpu *gpu, const struct buffers *buffers) {
    return gpu_copy(gpu, buffers->device.a - GUARD_ELEMENTS, buffers->sent.a - GUARD_ELEMENTS,
                    buffers->total * sizeof(float));
}

bool buffers_download(struct gpu *gpu, const struct buffers *buffers, bool inputs_too) {
    TRY(gpu_wait(gpu));
    float *to = inputs_too ? buffers->received.a : buffers->received.c;
    const float *from = inputs_too ? buffers->device.a : buffers->device.c;
    const uint64_t count = inputs_too ? buffers->total : with_guards(buffers->c_count);
    return gpu_copy(gpu, to - GUARD_ELEMENTS, from - GUARD_ELEMENTS, count * sizeof(float));
}

static bool same_bits(const void *one, const void *other, uint64_t count) {
    return memcmp(one, other, count * sizeof(float)) == 0;
}

// Counts the elements from `begin` to `end` that a launch changed, and finds the first.
static uint64_t count_changes(const float *sent, const float *received, int64_t begin, int64_t end,
                              int64_t *first) {
    if (same_bits(sent + begin, received + begin, end - begin)) {
        return 0;
    }
    uint64_t changes = 0;
    for (int64_t i = begin; i < end; i++) {
        if (!same_bits(sent + i, received + i, 1) && changes++ == 0) {
            *first = i;
        }
    }
    return changes;
}

static int64_t guard_end(uint64_t count) {
    return (int64_t)with_guards(count) - GUARD_ELEMENTS;
}

bool element_is_unwritten(const struct buffers *buffers, uint64_t index) {
    return same_bits(&buffers->received.c[index], &POISON, 1);
}

bool element_is_near(const struct buffers *buffers, uint64_t index, double value) {
    return fabs(buffers->received.c[index] - value) <= buffers->tolerance;
}

static void inspect_output(const struct buffers *buffers, struct damage *damage) {
    if (same_bits(buffers->received.c, buffers->expected, buffers->c_count)) {
        return;
    }
    for (uint64_t i = 0; i < buffers->c_count; i++) {
        if (element_is_near(buffers, i, buffers->expected[i])) {
            continue;
        }
        damage->first_wrong = damage->wrong++ ? damage->first_wrong : i;
        if (element_is_unwritten(buffers, i)) {
            damage->first_unwritten = damage->unwritten++ ? damage->first_unwritten : i;
        } else if (isnan(buffers->received.c[i])) {
            damage->not_numbers++;
        }
    }
}

struct damage buffers_inspect(const struct buffers *buffers, bool inputs_too) {
    const struct exercise_operands *sent = &buffers->sent;
    const struct exercise_operands *received = &buffers->received;
    struct damage damage = {0};
    inspect_output(buffers, &damage);
    damage.before_start =
        count_changes(sent->c, received->c, -GUARD_ELEMENTS, 0, &damage.first_outside);
    damage.past_end = count_changes(sent->c, received->c, (int64_t)buffers->c_count,
                                    guard_end(buffers->c_count), &damage.first_outside);
    if (inputs_too) {
        int64_t first = 0;
        damage.in_a = count_changes(sent->a, received->a, -GUARD_ELEMENTS,
                                    guard_end(buffers->a_count), &first);
        damage.in_b = count_changes(sent->b, received->b, -GUARD_ELEMENTS,
                                    guard_end(buffers->b_count), &first);
    }
    return damage;
}
