#include "workloads/vecsub/reference.h"

#include "core/elements.h"
#include "core/parallel.h"
#include "core/random.h"
#include "gpubench/scale.h"

#include <stdatomic.h>
#include <string.h>

// What the host handles between looks for a stop request.
#define VECSUB_BAND_ELEMENTS BY_BUILD(16 * MIB, 4 * KIB)

struct input {
    uint64_t key;
    float *vector;
};

static void make_range(void *context, uint64_t begin, uint64_t end) {
    const struct input input = *(const struct input *)context;
    for (uint64_t i = begin; i < end; i++) {
        input.vector[i] = random_float(input.key, i);
    }
}

bool make_input(struct run *run, enum vecsub_input input, float *vector, uint64_t length) {
    struct input wanted = {random_key(run->job->seed, input), vector};
    for (uint64_t first = 0; first < length; first += VECSUB_BAND_ELEMENTS) {
        TRY(run_continues(run));
        parallel_for(first, min_u64(first + VECSUB_BAND_ELEMENTS, length), 1, make_range, &wanted);
    }
    return true;
}

struct comparison {
    uint64_t a_key, b_key;
    const float *c;
    atomic_bool differs;
};

static float difference_at(const struct comparison *comparison, uint64_t index) {
    return random_float(comparison->a_key, index) - random_float(comparison->b_key, index);
}

static void look_for_a_wrong_element(void *context, uint64_t begin, uint64_t end) {
    struct comparison *comparison = context;
    for (uint64_t i = begin; i < end; i++) {
        const float expected = difference_at(comparison, i);
        if (memcmp((const void *)&expected, (const void *)&comparison->c[i], sizeof expected) !=
            0) {
            comparison->differs = true;
            return;
        }
    }
}

// Wrong elements are described in order, so on one core.
bool compare_with_cpu(struct run *run, const float *c, uint64_t length, struct result *result) {
    const uint64_t seed = run->job->seed;
    struct comparison comparison = {random_key(seed, INPUT_A), random_key(seed, INPUT_B), c, false};
    uint64_t mismatches = 0;
    for (uint64_t first = 0; first < length; first += VECSUB_BAND_ELEMENTS) {
        const uint64_t end = min_u64(first + VECSUB_BAND_ELEMENTS, length);
        TRY(run_continues(run));
        parallel_for(first, end, 3, look_for_a_wrong_element, &comparison);
        for (uint64_t i = first; comparison.differs && i < end; i++) {
            const float expected = difference_at(&comparison, i);
            mismatches += elements_compare(result, i, &expected, &c[i], 1);
        }
        comparison.differs = false;
    }
    elements_judge(result, mismatches, length);
    return true;
}
