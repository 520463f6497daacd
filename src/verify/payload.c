#include "verify/payload.h"

#include "verify/fault_summary.h"
#include "verify/sweep_kernels.h"

static bool write_from(struct gpu *gpu, struct payload payload, struct cell *cells,
                       uint64_t first) {
    const struct piece piece = {cells + first, first, payload_cells(payload) - first};
    const struct sweep fill = {.writes = WRITES_ALL, .next = payload_pattern(payload)};
    return piece.count == 0 || GPU_OK(gpu, launch_sweep(piece, &fill, NULL, gpu->stream));
}

bool payload_write(struct gpu *gpu, struct payload payload, void *buffer) {
    return write_from(gpu, payload, buffer, 0);
}

bool payload_poison(struct gpu *gpu, struct payload payload, void *buffer) {
    TRY(write_from(gpu, payload, buffer, payload.bytes / CELL_BYTES));
    return gpu_fill(gpu, buffer, POISON_BYTE, payload.bytes);
}

bool payload_check(struct gpu *gpu, struct payload payload, void *buffer, struct fault_log *log,
                   struct fault_log *found) {
    const struct piece piece = {buffer, 0, payload_cells(payload)};
    const struct sweep check = {.checks = true, .expected = payload_pattern(payload)};
    TRY(gpu_fill(gpu, log, 0, sizeof *log));
    GPU_TRY(gpu, launch_sweep(piece, &check, log, gpu->stream));
    TRY(gpu_copy(gpu, found, log, sizeof *found));
    faults_sort(found);
    return true;
}
