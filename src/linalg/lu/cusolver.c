// The peer: cuSOLVER's getrf and getrs on a column-major matrix, loaded at run time.
#include "core/library.h"
#include "linalg/lu/cusolver_api.h"
#include "linalg/lu/lu.h"
#include "linalg/lu/methods.h"

static struct cusolver_api api;

struct cusolver_state {
    struct cusolverDnContext *handle;
    cudaDataType type;
    int64_t *pivots, *host_pivots;
    int *info;
    void *device_workspace, *host_workspace;
    size_t device_bytes, host_bytes;
};

bool lu_cusolver_load(struct error *error) {
    static const struct library_symbol symbols[] = {
        {.name = "cusolverDnCreate", .offset = offsetof(struct cusolver_api, create)},
        {.name = "cusolverDnDestroy", .offset = offsetof(struct cusolver_api, destroy)},
        {.name = "cusolverDnSetStream", .offset = offsetof(struct cusolver_api, set_stream)},
        {.name = "cusolverDnXgetrf_bufferSize",
         .offset = offsetof(struct cusolver_api, getrf_workspace)},
        {.name = "cusolverDnXgetrf", .offset = offsetof(struct cusolver_api, getrf)},
        {.name = "cusolverDnXgetrs", .offset = offsetof(struct cusolver_api, getrs)},
        {0},
    };
    return library_load(CUSOLVER_FILE, symbols, &api, error);
}

// A fault of the device outranks cuSOLVER's account of it.
static bool solver_leave(struct gpu *gpu, unsigned status, const char *name) {
    TRY(gpu_leave(gpu, cudaSuccess, name, __FILE__, __LINE__));
    if (status == SOLVER_SUCCESS) {
        return true;
    }
    TRY(gpu_wait(gpu));
    return FAIL(&gpu->error, status == SOLVER_ALLOCATION_FAILED ? ERROR_NO_ROOM : ERROR_CANNOT_RUN,
                "cuSOLVER's %s gave status %u", name, status);
}

#define SOLVER_OK(gpu, name, ...) (gpu_enter(gpu), solver_leave(gpu, api.name(__VA_ARGS__), #name))

static cudaError_t release_handle(void *handle) {
    return api.destroy(handle) == SOLVER_SUCCESS ? cudaSuccess : cudaErrorUnknown;
}

bool lu_cusolver_make(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    const struct lu_matrix *a = &solver->matrix;
    TRY(lu_cusolver_load(&gpu->error));
    TRY(gpu_allocate_host(gpu, &solver->state, sizeof(struct cusolver_state)));
    struct cusolver_state *peer = solver->state;
    *peer =
        (struct cusolver_state){.type = a->precision == PRECISION_FP64 ? CUDA_R_64F : CUDA_R_32F};
    TRY(SOLVER_OK(gpu, create, &peer->handle));
    gpu_own(gpu, release_handle, peer->handle);
    return SOLVER_OK(gpu, set_stream, peer->handle, gpu->stream) &&
           SOLVER_OK(gpu, getrf_workspace, peer->handle, NULL, a->n, a->n, peer->type, a->values,
                     a->column_stride, peer->type, &peer->device_bytes, &peer->host_bytes) &&
           gpu_allocate(gpu, &peer->device_workspace, max_u64(peer->device_bytes, 1)) &&
           gpu_allocate_host(gpu, &peer->host_workspace, max_u64(peer->host_bytes, 1)) &&
           gpu_allocate(gpu, &peer->pivots, a->n * sizeof(int64_t)) &&
           gpu_allocate_host(gpu, &peer->host_pivots, a->n * sizeof(int64_t)) &&
           gpu_allocate(gpu, &peer->info, sizeof(int));
}

bool lu_cusolver_solve(struct lu_solver *solver) {
    struct gpu *gpu = solver->gpu;
    const struct lu_matrix *a = &solver->matrix;
    const struct cusolver_state *peer = solver->state;
    void *b = lu_element(a, 0, a->side);
    return SOLVER_OK(gpu, getrf, peer->handle, NULL, a->n, a->n, peer->type, a->values,
                     a->column_stride, peer->pivots, peer->type, peer->device_workspace,
                     peer->device_bytes, peer->host_workspace, peer->host_bytes, peer->info) &&
           SOLVER_OK(gpu, getrs, peer->handle, NULL, SOLVER_NO_TRANSPOSE, a->n, 1, peer->type,
                     a->values, a->column_stride, peer->pivots, peer->type, b, a->column_stride,
                     peer->info) &&
           GPU_OK(gpu, cudaMemcpyAsync(solver->x, b, a->n * precision_bytes(a->precision),
                                       cudaMemcpyDeviceToDevice, gpu->stream));
}

bool lu_cusolver_permute(const struct lu_solver *solver, int *rows) {
    const struct cusolver_state *peer = solver->state;
    const int n = solver->matrix.n;
    TRY(gpu_copy(solver->gpu, peer->host_pivots, peer->pivots, n * sizeof(int64_t)));
    for (int i = 0; i < n; i++) {
        TRY(lu_swap_rows(solver, rows, i, peer->host_pivots[i] - 1));
    }
    return true;
}
