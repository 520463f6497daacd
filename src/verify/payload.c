#include "verify/payload.h"

#include "verify/fault_summary.h"
#include "verify/sweep_kernels.h"

bool payload_write_part(struct gpu *gpu, struct payload payload, uint64_t offset, uint64_t bytes,
                        void *buffer) {
    const struct piece piece = {buffer, offset / CELL_BYTES, divide_up(bytes, CELL_BYTES)};
    const struct sweep fill = {.writes = WRITES_ALL, .next = payload_pattern(payload)};
    return GPU_OK(gpu, launch_sweep(piece, &fill, NULL, gpu->stream));
}

bool payload_write(struct gpu *gpu, struct payload payload, void *buffer) {
    return payload_write_part(gpu, payload, 0, payload.bytes, buffer);
}

bool payload_write_tail(struct gpu *gpu, struct payload payload, void *buffer) {
    const size_t used = payload.bytes % CELL_BYTES;
    const struct cell last = pattern_cell(payload_pattern(payload), payload.bytes / CELL_BYTES);
    return used == 0 || gpu_copy(gpu, (char *)buffer + payload.bytes, (const char *)&last + used,
                                 CELL_BYTES - used);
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
