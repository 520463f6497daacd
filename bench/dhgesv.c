// The time of cuSOLVER's own mixed-precision solver, DHgesv, on gaussian's random system in fp64,
// as JSON. Its steps are negative where it gave up and solved in fp64.
//
// Usage: dhgesv SIZE SEED
#include "core/library.h"
#include "core/units.h"
#include "gpu/timing.h"
#include "gpu/watch.h"
#include "linalg/lu/cusolver_api.h"
#include "linalg/solve/norms.h"
#include "workloads/gaussian/generate.h"

#include <stdio.h>
#include <stdlib.h>

struct dhgesv_api {
    unsigned (*create)(struct cusolverDnContext **handle);
    unsigned (*set_stream)(struct cusolverDnContext *handle, cudaStream_t stream);
    unsigned (*workspace)(struct cusolverDnContext *handle, int n, int rhs_count, double *a,
                          int lda, int *pivots, double *b, int ldb, double *x, int ldx,
                          void *workspace, size_t *bytes);
    unsigned (*solve)(struct cusolverDnContext *handle, int n, int rhs_count, double *a, int lda,
                      int *pivots, double *b, int ldb, double *x, int ldx, void *workspace,
                      size_t bytes, int *steps, int *info);
};

struct dhgesv_problem {
    struct dhgesv_api api;
    struct cusolverDnContext *handle;
    struct lu_matrix matrix;
    uint64_t seed;
    double *b, *x;
    int *pivots, *info;
    void *workspace;
    size_t workspace_bytes;
    int steps;
};

static bool succeeded(struct gpu *gpu, unsigned status) {
    return status == SOLVER_SUCCESS ||
           FAIL(&gpu->error, ERROR_CANNOT_RUN, "cuSOLVER gave status %u", status);
}

static bool load(struct gpu *gpu, void *context) {
    const struct dhgesv_problem *problem = context;
    return GPU_OK(gpu,
                  generate_system(&problem->matrix, SYSTEM_RANDOM, problem->seed, gpu->stream));
}

static bool solve(struct gpu *gpu, void *context) {
    struct dhgesv_problem *p = context;
    const int side = p->matrix.side;
    return succeeded(gpu, p->api.solve(p->handle, p->matrix.n, 1, p->matrix.values, side, p->pivots,
                                       p->b, side, p->x, side, p->workspace, p->workspace_bytes,
                                       &p->steps, p->info));
}

static bool set_up(struct gpu *gpu, struct dhgesv_problem *p) {
    static const struct library_symbol symbols[] = {
        {.name = "cusolverDnCreate", .offset = offsetof(struct dhgesv_api, create)},
        {.name = "cusolverDnSetStream", .offset = offsetof(struct dhgesv_api, set_stream)},
        {.name = "cusolverDnDHgesv_bufferSize", .offset = offsetof(struct dhgesv_api, workspace)},
        {.name = "cusolverDnDHgesv", .offset = offsetof(struct dhgesv_api, solve)},
        {0},
    };
    const int side = p->matrix.side;
    p->matrix.row_stride = 1;
    p->matrix.column_stride = side;
    TRY(library_load(CUSOLVER_FILE, symbols, &p->api, &gpu->error) &&
        gpu_allocate(gpu, &p->matrix.values, lu_matrix_bytes(&p->matrix)) &&
        gpu_allocate(gpu, &p->x, side * sizeof(double)) &&
        gpu_allocate(gpu, &p->pivots, side * sizeof(int)) &&
        gpu_allocate(gpu, &p->info, sizeof(int)));
    p->b = (double *)p->matrix.values + lu_index(&p->matrix, 0, side);
    return succeeded(gpu, p->api.create(&p->handle)) &&
           succeeded(gpu, p->api.set_stream(p->handle, gpu->stream)) &&
           succeeded(gpu,
                     p->api.workspace(p->handle, p->matrix.n, 1, p->matrix.values, side, p->pivots,
                                      p->b, side, p->x, side, NULL, &p->workspace_bytes)) &&
           gpu_allocate(gpu, &p->workspace, p->workspace_bytes);
}

static bool measure(struct gpu *gpu, int n, uint64_t seed) {
    struct dhgesv_problem problem = {.matrix = lu_row_major(PRECISION_FP64, n), .seed = seed};
    const struct timed_work work = {.before = load, .queue = solve, .context = &problem};
    struct summary seconds;
    double *x = NULL;
    TRY(gpu_describe(gpu, 0) && gpu_open(gpu) && set_up(gpu, &problem) &&
        gpu_time(gpu, &work, &seconds) && gpu_allocate_host(gpu, &x, n * sizeof *x) &&
        gpu_copy(gpu, x, problem.x, n * sizeof *x));
    for (int i = 0; i < n; i++) {
        x[i] -= random_solution(PRECISION_FP64, random_key(seed, 0), i);
    }
    if (!(largest_magnitude(x, n) < 1e-6)) {
        return FAIL(&gpu->error, ERROR_DEVICE, "its answer is off by %g", largest_magnitude(x, n));
    }
    printf("{\"solve_seconds\": %g, \"steps\": %d}\n", seconds.median, problem.steps);
    return true;
}

int main(int argc, char **argv) {
    struct gpu_watch watch = {0};
    struct gpu gpu = {.watch = &watch};
    uint64_t n = 0;
    uint64_t seed = 0;
    if (argc != 3) {
        fputs("usage: dhgesv SIZE SEED\n", stderr);
        return EXIT_FAILURE;
    }
    if (!parse_count(argv[1], &n, &gpu.error) || !parse_count(argv[2], &seed, &gpu.error) ||
        !measure(&gpu, (int)n, seed) || !gpu_close(&gpu)) {
        fprintf(stderr, "dhgesv: %s\n", gpu.error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
