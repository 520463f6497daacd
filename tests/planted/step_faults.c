// Sets the switch of step_faults.h whenever train-step starts (the linker's --wrap), from
// GPUBENCH_PLANTED="PLACE INSTRUCTION".
#include "step_faults.h"

#include "workloads/train_step/trainer.h"

#include <stdlib.h>

static const void *symbols[16];
static int symbol_count;

int planted_step_register(const void *symbol) {
    symbols[symbol_count] = symbol;
    return symbol_count++;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
__typeof__(trainer_open) __real_trainer_open, __wrap_trainer_open;

bool __wrap_trainer_open(struct trainer *trainer, struct layer_shape shape) {
    struct gpu *gpu = trainer->load.run->gpu;
    char *setting = getenv("GPUBENCH_PLANTED");
    if (!setting) {
        return FAIL(&gpu->error, ERROR_INPUT, "set GPUBENCH_PLANTED to PLACE INSTRUCTION");
    }
    struct planted_step_fault fault = {.place = (uint32_t)strtoul(setting, &setting, 10)};
    fault.instruction = (uint32_t)strtoul(setting, NULL, 10);
    for (int i = 0; i < symbol_count; i++) {
        GPU_TRY(gpu,
                cudaMemcpyToSymbol(symbols[i], &fault, sizeof fault, 0, cudaMemcpyHostToDevice));
    }
    return GPU_OK(gpu, cudaDeviceSynchronize()) && __real_trainer_open(trainer, shape);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
