// Loads the compiled kernel through CUDA's driver API, and launches it.
#include "core/library.h"
#include "labs/nvrtc_api.h"
#include "labs/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { SHARED_BYTES_WITHOUT_OPT_IN = 48 * 1024 };

static struct driver_api driver;

static bool load_driver(struct error *error) {
#define SYMBOL(field, name)                                                                        \
    {                                                                                              \
        name, offsetof(struct driver_api, field), false                                            \
    }
    static const struct library_symbol symbols[] = {
        SYMBOL(load, "cuModuleLoadData"),
        SYMBOL(unload, "cuModuleUnload"),
        SYMBOL(find, "cuModuleGetFunction"),
        SYMBOL(get, "cuFuncGetAttribute"),
        SYMBOL(set, "cuFuncSetAttribute"),
        SYMBOL(launch, "cuLaunchKernel"),
        {0},
    };
    return library_load("libcuda.so.1", symbols, &driver, error);
}

bool kernel_load(struct run *run, const struct program *program, struct loaded_kernel *kernel) {
    struct gpu *gpu = run->gpu;
    void *module = NULL;
    *kernel = (struct loaded_kernel){.exercise = exercise_of(run->job)};
    // What the kernel prints must not land in a report on standard output.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    TRY(load_driver(&gpu->error));
    TRY(gpu_allocate(gpu, (void *)&kernel->query_result, sizeof *kernel->query_result));
    GPU_TRY(gpu, driver.load(&module, program->cubin));
    gpu_own(gpu, driver.unload, module);
    const cudaError_t found = driver.find(&kernel->kernel, module, program->kernel_name);
    if (found == cudaErrorSymbolNotFound) {
        return FAIL(&gpu->error, ERROR_INPUT,
                    "%s, or a function that it calls, is declared but has no body",
                    kernel->exercise->function);
    }
    GPU_TRY(gpu, found);
    GPU_TRY(gpu, driver.find(&kernel->query, module, program->query_name));
    GPU_TRY(gpu, driver.get(&kernel->max_threads, FUNCTION_MAX_THREADS, kernel->kernel));
    GPU_TRY(gpu, driver.get(&kernel->shared_bytes, FUNCTION_SHARED_BYTES, kernel->kernel));
    GPU_TRY(gpu, driver.get(&kernel->local_bytes, FUNCTION_LOCAL_BYTES, kernel->kernel));
    return GPU_OK(gpu, driver.get(&kernel->registers, FUNCTION_REGISTERS, kernel->kernel));
}

static bool queue_function(struct gpu *gpu, const struct exercise *exercise, void *function,
                           const struct launch *launch, struct problem problem,
                           struct exercise_operands operands) {
    int sizes[3];
    exercise_arguments(exercise, problem, sizes);
    void *parameters[] = {(void *)&operands.a, (void *)&operands.b, (void *)&operands.c,
                          &sizes[0],           &sizes[1],           &sizes[2]};
    return GPU_OK(gpu, driver.launch(function, launch->grid[0], launch->grid[1], launch->grid[2],
                                     launch->block[0], launch->block[1], launch->block[2],
                                     launch->shared_bytes, gpu->stream, parameters, NULL));
}

bool kernel_plan_launch(struct gpu *gpu, const struct loaded_kernel *kernel, struct problem problem,
                        struct extent block, struct extent grid, struct launch *launch) {
    static const struct launch one_thread = {.block = {1, 1, 1}, .grid = {1, 1, 1}};
    const struct exercise *exercise = kernel->exercise;
    *launch = (struct launch){
        .block = {exercise->default_block[0], exercise->default_block[1], 1},
        .grid = {(uint32_t)grid.x, (uint32_t)max_u64(grid.y, 1), 1},
        .has_block = block.x != 0,
        .has_grid = grid.x != 0,
    };
    if (launch->has_block) {
        launch->block[0] = (uint32_t)block.x;
        launch->block[1] = (uint32_t)max_u64(block.y, 1);
    }
    TRY(gpu_copy(gpu, kernel->query_result, launch, sizeof *launch));
    TRY(queue_function(gpu, exercise, kernel->query, &one_thread, problem,
                       (struct exercise_operands){.c = (float *)kernel->query_result}));
    TRY(gpu_copy(gpu, launch, kernel->query_result, sizeof *launch));
    if (!launch->has_grid) {
        launch->grid[0] = (uint32_t)divide_up(problem.columns, max_u64(launch->block[0], 1));
        launch->grid[1] = (uint32_t)divide_up(problem.rows, max_u64(launch->block[1], 1));
    }
    return true;
}

struct size_text sides_text(const uint32_t sides[3]) {
    struct size_text out;
    if (sides[2] != 1) {
        snprintf(out.text, sizeof out.text, "%ux%ux%u", sides[0], sides[1], sides[2]);
    } else if (sides[1] != 1) {
        snprintf(out.text, sizeof out.text, "%ux%u", sides[0], sides[1]);
    } else {
        snprintf(out.text, sizeof out.text, "%u", sides[0]);
    }
    return out;
}

bool launch_is_possible(const struct device *device, const struct loaded_kernel *kernel,
                        const struct launch *launch, struct error *why) {
    bool block_fits = volume_of(launch->block) <= (uint64_t)device->max_threads_per_block;
    for (size_t i = 0; i < COUNT_OF(launch->block); i++) {
        block_fits &= launch->block[i] > 0 && launch->block[i] <= (uint32_t)device->max_block[i];
    }
    if (!block_fits) {
        return FAIL(why, ERROR_INPUT,
                    "a block of %s threads cannot be launched: a block has from 1 to %d threads in "
                    "all, and at most %d along z",
                    sides_text(launch->block).text, device->max_threads_per_block,
                    device->max_block[2]);
    }
    if (volume_of(launch->block) > (uint64_t)kernel->max_threads) {
        return FAIL(why, ERROR_INPUT,
                    "a block of %s threads cannot be launched: the kernel's %d registers a thread, "
                    "or its __launch_bounds__, allow at most %d",
                    sides_text(launch->block).text, kernel->registers, kernel->max_threads);
    }
    for (size_t i = 0; i < COUNT_OF(launch->grid); i++) {
        if (launch->grid[i] == 0) {
            return FAIL(why, ERROR_INPUT,
                        "the grid has no blocks along %c. Round the division up, as in "
                        "(n + block.x - 1) / block.x",
                        (int)('x' + i));
        }
        if (launch->grid[i] > (uint32_t)device->max_grid[i]) {
            return FAIL(why, ERROR_INPUT, "the grid has %u blocks along %c, and the limit is %d",
                        launch->grid[i], (int)('x' + i), device->max_grid[i]);
        }
    }
    const uint64_t shared = (uint64_t)launch->shared_bytes + (uint64_t)kernel->shared_bytes;
    return shared <= device->max_shared_bytes_per_block ||
           FAIL(why, ERROR_INPUT,
                "a block asks for %" PRIu64 " bytes of shared memory, and this GPU allows %" PRIu64,
                shared, device->max_shared_bytes_per_block);
}

bool kernel_queue(struct gpu *gpu, const struct loaded_kernel *kernel, const struct launch *launch,
                  struct problem problem, struct exercise_operands operands) {
    if (launch->shared_bytes + kernel->shared_bytes > SHARED_BYTES_WITHOUT_OPT_IN) {
        GPU_TRY(gpu, driver.set(kernel->kernel, FUNCTION_MAX_DYNAMIC_SHARED_BYTES,
                                (int)launch->shared_bytes));
    }
    return queue_function(gpu, kernel->exercise, kernel->kernel, launch, problem, operands);
}
