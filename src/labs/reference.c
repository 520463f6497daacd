// The seeded inputs of a problem, and its right answer, computed on the host.
#include "core/random.h"
#include "labs/buffers.h"

#include <math.h>

static bool fill_elementwise(struct run *run, uint64_t key, const struct buffers *buffers) {
    for (uint64_t i = 0; i < buffers->c_count; i++) {
        TRY(i % MIB != 0 || run_continues(run));
        const float a = buffers->sent.a[i] = random_float(key, 2 * i);
        const float b = buffers->sent.b[i] = random_float(key, 2 * i + 1);
        buffers->expected[i] = buffers->operation == OPERATION_ADD ? a + b : a - b;
    }
    return true;
}

// An integer from -4 to 4, or a number between -1/2 and 1/2. The sum of two is exact in fp32.
static float draw(uint64_t key, uint64_t index, bool exact) {
    return exact ? (float)(random_bits(key, index) % 9) - 4 : random_float(key, index) / 2;
}

// Each row of a is the sum of a different pair of random rows, out of about 2 sqrt(m). Only those
// are multiplied by b, and each row of the answer is the sum of the same pair of their products.
static bool fill_product(struct run *run, uint64_t key, bool exact, const struct buffers *buffers) {
    const uint64_t m = buffers->problem.rows;
    const uint64_t n = buffers->problem.columns;
    const uint64_t k = buffers->problem.depth;
    const uint64_t period = (uint64_t)ceil(sqrt((double)m));
    const uint64_t a_key = random_key(key, 0);
    double *products = NULL;
    TRY(gpu_allocate_host(run->gpu, (void *)&products, 2 * period * n * sizeof *products));
    for (uint64_t i = 0; i < buffers->b_count; i++) {
        buffers->sent.b[i] = 2 * draw(key, i, exact);
    }
    for (uint64_t i = 0; i < k; i++) {
        TRY(run_continues(run));
        const float *b_row = buffers->sent.b + i * n;
        for (uint64_t part = 0; part < 2 * period; part++) {
            const double factor = draw(a_key, part * k + i, exact);
            for (uint64_t column = 0; column < n; column++) {
                products[part * n + column] += factor * b_row[column];
            }
        }
    }
    for (uint64_t row = 0; row < m; row++) {
        TRY(run_continues(run));
        const uint64_t one = row % period;
        const uint64_t other = period + row / period;
        for (uint64_t i = 0; i < k; i++) {
            buffers->sent.a[row * k + i] =
                draw(a_key, one * k + i, exact) + draw(a_key, other * k + i, exact);
        }
        for (uint64_t column = 0; column < n; column++) {
            buffers->expected[row * n + column] =
                (float)(products[one * n + column] + products[other * n + column]);
        }
    }
    return true;
}

bool buffers_fill(struct run *run, bool exact, struct buffers *buffers) {
    const struct problem problem = buffers->problem;
    const uint64_t key = random_key(run->job->seed, random_bits(problem.rows, problem.columns));
    if (buffers->operation != OPERATION_MULTIPLY) {
        return fill_elementwise(run, key, buffers);
    }
    // In any order, each of k terms of at most 1 meets at most k roundings of 2^-24. The other two
    // are for the rounding of the expected value, and for the terms of higher order.
    buffers->tolerance = exact ? 0 : (problem.depth + 2.0) * problem.depth * 0x1p-24;
    return fill_product(run, key, exact, buffers);
}
