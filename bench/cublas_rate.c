// The rate of cuBLASLt running unchecked on matmul-stress's own inputs, as JSON. The inputs change
// as often as they do there, but only the products are timed, replayed from a CUDA graph.
//
// Usage: cublas_rate PRECISION SIZE DURATION SEED
#include "core/lists.h"
#include "core/units.h"
#include "gpu/timing.h"
#include "gpu/watch.h"
#include "workloads/matmul_stress/stress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request {
    enum precision precision;
    struct trial trial; // for its size
    uint64_t seed;
    double seconds;
};

enum { MOST_IN_A_GRAPH = 100 };

static cudaError_t release_graph(void *graph) {
    return cudaGraphExecDestroy(graph);
}

// A graph spares a short product the host's time to launch it.
static bool capture(struct launcher *launcher, const struct gemm *product, unsigned count,
                    cudaGraphExec_t *replay) {
    struct gpu *gpu = launcher->gpu;
    cudaGraph_t graph = NULL;
    TRY(gemm_cublas_multiply(gpu, &launcher->cublas, product)); // makes its plan
    GPU_TRY(gpu, cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal));
    for (unsigned i = 0; i < count; i++) {
        TRY(gemm_cublas_multiply(gpu, &launcher->cublas, product));
    }
    GPU_TRY(gpu, cudaStreamEndCapture(gpu->stream, &graph));
    GPU_TRY(gpu, cudaGraphInstantiate(replay, graph, 0));
    gpu_own(gpu, release_graph, *replay);
    return GPU_OK(gpu, cudaGraphDestroy(graph));
}

static bool time_replays(struct gpu *gpu, cudaGraphExec_t replay, double count,
                         const struct stopwatch *watch, double *seconds) {
    TRY(stopwatch_start(gpu, watch));
    for (uint64_t i = 0; i < (uint64_t)count; i++) {
        GPU_TRY(gpu, cudaGraphLaunch(replay, gpu->stream));
    }
    return stopwatch_stop(gpu, watch) && stopwatch_read(gpu, watch, seconds);
}

static bool measure(struct gpu *gpu, const struct request *request) {
    const struct gemm_shape shape = stress_shape(&request->trial);
    struct launcher launcher;
    struct stopwatch watch;
    char *memory = NULL;
    TRY(gpu_describe(gpu, 0) && gpu_open(gpu) && stopwatch_make(gpu, &watch));
    TRY(launcher_open(&launcher, gpu, NULL, request->precision, shape));
    launcher.cublas.slot_rows = (uint32_t)min_u64(launcher.cublas.slot_rows, shape.m); // no padding
    TRY(gpu_allocate(gpu, (void *)&memory, matrices_bytes(&launcher.layout)));
    const struct product_matrices matrices = matrices_at(&launcher.layout, memory);
    const struct gemm product = launcher_product(&launcher, matrices, matrices.c, NULL);

    cudaGraphExec_t replay = NULL;
    unsigned in_graph = 0;
    double product_seconds = 0;
    double products = 0;
    double total_seconds = 0;
    for (uint64_t turn = 0; total_seconds < request->seconds || turn < INPUT_KIND_COUNT; turn++) {
        const struct input_set set =
            input_set_for(request->seed, input_set_number(turn), request->precision, shape);
        GPU_TRY(gpu, stress_make_inputs(&launcher.layout, &set, matrices, gpu->stream));
        if (turn == 0) {
            TRY(launcher_calibrate(&launcher, product, &product_seconds));
            in_graph = (unsigned)fmin(MOST_IN_A_GRAPH, ceil(0.01 / product_seconds));
            TRY(capture(&launcher, &product, in_graph, &replay));
        }
        const double count = ceil(fmin(LOAD_SET_SECONDS, request->seconds / INPUT_KIND_COUNT) /
                                  (in_graph * product_seconds));
        double seconds = 0;
        TRY(time_replays(gpu, replay, count, &watch, &seconds));
        product_seconds = seconds / (count * in_graph);
        products += count * in_graph;
        total_seconds += seconds;
    }
    printf("{\"flops_per_second\": %g}\n",
           products * 2 * shape.m * shape.n * shape.k / total_seconds);
    return true;
}

static bool parse(int argc, char **argv, struct request *request, struct error *error) {
    if (argc != 5) {
        return FAIL(error, ERROR_INPUT, "usage: cublas_rate PRECISION SIZE DURATION SEED");
    }
    while (strcmp(precision_name(request->precision), argv[1]) != 0) {
        if (++request->precision == PRECISION_COUNT) {
            return FAIL(error, ERROR_INPUT, "no such precision: %s", argv[1]);
        }
    }
    const struct extent_rules sizes = {.three_sides = true, .min = 1, .max = UINT32_MAX};
    return parse_extent(argv[2], sizes, &request->trial.size, error) &&
           parse_seconds(argv[3], &request->seconds, error) &&
           parse_count(argv[4], &request->seed, error);
}

int main(int argc, char **argv) {
    struct gpu_watch watch = {0};
    struct gpu gpu = {.watch = &watch};
    struct request request = {0};
    if (!parse(argc, argv, &request, &gpu.error) || !measure(&gpu, &request) || !gpu_close(&gpu)) {
        fprintf(stderr, "cublas_rate: %s\n", gpu.error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
