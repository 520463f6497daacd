// Puts a system on the device. A file's goes through a small pinned buffer, a band at a time, so
// that the host never holds a second copy of the matrix.
#include "gpubench/scale.h"
#include "workloads/gaussian/system.h"

#define GAUSSIAN_BAND_BYTES BY_BUILD(32 * MIB, 16 * KIB)

struct band {
    const struct system *system;
    const struct lu_matrix *matrix;
    uint64_t first_line;
};

static uint64_t line_length(const struct lu_matrix *matrix) {
    return max_u64(matrix->row_stride, matrix->column_stride);
}

static double padded_entry(const struct band *band, uint64_t i, uint64_t j) {
    const struct system *system = band->system;
    const uint64_t n = system->n;
    if (i < n && j < n) {
        return equilibrated_entry(system->file, system->scaling, i, j);
    }
    return i < n && j == (uint64_t)band->matrix->side ? system->scaled_b[i] : i == j;
}

static void fill_lines(void *context, uint64_t begin, uint64_t end) {
    const struct band *band = context;
    const enum precision precision = band->matrix->precision;
    const uint64_t length = line_length(band->matrix);
    const bool by_rows = band->matrix->column_stride == 1;
    void *buffer = band->system->band;
    for (uint64_t line = begin; line < end; line++) {
        const uint64_t start = (line - band->first_line) * length;
        for (uint64_t k = 0; k < length; k++) {
            lu_set(precision, buffer, (int64_t)(start + k),
                   by_rows ? padded_entry(band, line, k) : padded_entry(band, k, line));
        }
    }
}

bool system_from_file(struct gpu *gpu, const struct linear_system *file,
                      const struct equilibration *scaling, enum precision precision,
                      struct system *system) {
    const uint64_t n = file->n;
    const uint64_t longest_line = (n + 2 * (uint64_t)LU_SIDE_STEP) * sizeof(double);
    *system = (struct system){
        .kind = SYSTEM_FILE,
        .precision = precision,
        .n = (int)n,
        .file = file,
        .scaling = scaling,
        .solution = file->solution,
        .band_bytes =
            max_u64(min_u64(GAUSSIAN_BAND_BYTES, longest_line * longest_line / sizeof(double)),
                    longest_line),
    };
    TRY(gpu_allocate_pinned(gpu, &system->band, system->band_bytes) &&
        gpu_allocate_host(gpu, &system->scaled_b, file->rhs_count * n * sizeof(double)) &&
        gpu_allocate_host(gpu, &system->b_exponents, file->rhs_count * sizeof(int)));
    for (uint64_t k = 0; k < file->rhs_count; k++) {
        system->b_exponents[k] = equilibrate_rhs(file, scaling, k, system->scaled_b + k * n);
    }
    if (file->rhs_origin == RHS_ROW_SUMS) {
        double *ones = NULL;
        TRY(gpu_allocate_host(gpu, &ones, n * sizeof(double)));
        for (uint64_t i = 0; i < n; i++) {
            ones[i] = 1;
        }
        system->solution = ones;
    }
    return true;
}

bool system_load_lines(struct gpu *gpu, const struct system *system, const struct lu_matrix *matrix,
                       uint64_t first, uint64_t count) {
    const uint64_t line_bytes = line_length(matrix) * precision_bytes(matrix->precision);
    const uint64_t lines_in_band = system->band_bytes / line_bytes;
    for (uint64_t done = 0; done < count; done += lines_in_band) {
        const uint64_t lines = min_u64(lines_in_band, count - done);
        struct band band = {.system = system, .matrix = matrix, .first_line = first + done};
        TRY(gpu_continues(gpu));
        parallel_for(band.first_line, band.first_line + lines, line_length(matrix), fill_lines,
                     &band);
        TRY(gpu_copy(gpu, (char *)matrix->values + done * line_bytes, system->band,
                     lines * line_bytes));
    }
    return true;
}

bool system_load(struct gpu *gpu, const struct system *system, const struct lu_matrix *matrix) {
    if (system->kind != SYSTEM_FILE) {
        return GPU_OK(gpu, generate_system(matrix, system->kind, system->seed, gpu->stream));
    }
    const uint64_t line_bytes = line_length(matrix) * precision_bytes(matrix->precision);
    return system_load_lines(gpu, system, matrix, 0, lu_matrix_bytes(matrix) / line_bytes);
}
