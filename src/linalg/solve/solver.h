// Solves A x = b on the GPU: by a plain LU, or in mixed precision, where an fp32 copy is factored
// with its updates on the fp16 tensor cores and GMRES refines the answer.
#pragma once

#include "linalg/solve/gmres.h"

struct linear_solver {
    bool mixed;
    struct lu_matrix matrix; // for the caller to load. Only a plain solve overwrites it
    struct lu_solver lu;
    struct gmres gmres; // if mixed
    void *host_x;
};

// Fails with ERROR_UNSUPPORTED on a card without fp16 tensor cores.
MUST_CHECK bool solver_mixed_available(const struct device *device, struct error *error);

bool solver_mixed_is_faster(const struct device *device, const struct lu_plan *plan,
                            uint64_t rhs_count);

// About the device memory that solver_make takes.
uint64_t solver_bytes(const struct device *device, const struct lu_plan *plan, bool mixed);

// `gpu` owns what it takes. If `mixed`, the plan's method is LU_CLUSTER or LU_BLOCKED.
MUST_CHECK bool solver_make(struct gpu *gpu, const struct lu_plan *plan, bool mixed,
                            struct linear_solver *solver);

// A plain solve is only queued on gpu->stream. A mixed one waits for the GPU as it goes.
MUST_CHECK bool solver_run(struct linear_solver *solver);

// The same with a fault: it flips the sign of that unknown, or if mixed of that pivot.
MUST_CHECK bool solver_run_with_fault(struct linear_solver *solver, int index);

// Fills n values each: the answer, and what it was before refinement. Then it poisons the device's
// copies, so that a later solve cannot pass on them.
MUST_CHECK bool solver_take_answer(const struct linear_solver *solver, double *x,
                                   double *unrefined);

// False where refinement gave up, and x is no answer.
static inline bool solver_converged(const struct linear_solver *solver) {
    return !solver->mixed || solver->gmres.converged;
}
