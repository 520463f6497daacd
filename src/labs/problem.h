// What a kernel is asked to compute.
#pragma once

#include "gpubench/base.h"

enum exercise_operation { OPERATION_SUBTRACT, OPERATION_ADD, OPERATION_MULTIPLY };

// c has `rows` by `columns` elements; a vector is one row. `depth` is a product's k, and else 0.
struct problem {
    uint32_t rows, columns, depth;
};

struct exercise_operands {
    float *a, *b, *c;
};

HOST_AND_DEVICE uint64_t problem_elements(struct problem problem) {
    return (uint64_t)problem.rows * problem.columns;
}

HOST_AND_DEVICE uint64_t problem_elements_of_a(struct problem problem) {
    return (uint64_t)problem.rows * (problem.depth ? problem.depth : problem.columns);
}

HOST_AND_DEVICE uint64_t problem_elements_of_b(struct problem problem) {
    return (uint64_t)(problem.depth ? problem.depth : problem.rows) * problem.columns;
}
