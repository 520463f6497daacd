// The first GPU, opened for a group of tests: cmocka_run_group_tests(tests, open_gpu, close_gpu).
#pragma once

#include "gpu/gpu.h"
#include "gpu/watch.h"

static struct gpu_watch watch;
static struct gpu gpu = {.watch = &watch};

static inline int open_gpu(void **state) {
    (void)state;
    return !(gpu_describe(&gpu, 0) && gpu_open(&gpu));
}

static inline int close_gpu(void **state) {
    (void)state;
    return !gpu_close(&gpu);
}
