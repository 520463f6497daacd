#include "gpu/every_sm.h"

enum { BLOCKS_PER_SM = 2, LAUNCH_LIMIT = 16 };

int sm_claims_count(const struct sm_claims *claims) {
    int count = 0;
    for (int sm = 0; sm < SM_ID_LIMIT; sm++) {
        count += claims->claimed[sm] != 0;
    }
    return count;
}

static bool launch(struct gpu *gpu, const struct every_sm_launch *work) {
    return GPU_OK(gpu,
                  work->launch(work->context, BLOCKS_PER_SM * gpu->device.sm_count, gpu->stream));
}

bool gpu_start_on_every_sm(struct gpu *gpu, const struct every_sm_launch *work) {
    return gpu_continues(gpu) && gpu_fill(gpu, work->log, 0, work->log_bytes) && launch(gpu, work);
}

bool gpu_finish_on_every_sm(struct gpu *gpu, const struct every_sm_launch *work, void *log) {
    for (int launches = 1;; launches++) {
        TRY(gpu_copy(gpu, log, work->log, work->log_bytes));
        if (sm_claims_count(log) >= gpu->device.sm_count || launches == LAUNCH_LIMIT) {
            return true;
        }
        TRY(launch(gpu, work));
    }
}

bool gpu_run_on_every_sm(struct gpu *gpu, const struct every_sm_launch *work, void *log) {
    return gpu_start_on_every_sm(gpu, work) && gpu_finish_on_every_sm(gpu, work, log);
}
