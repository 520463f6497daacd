#include "linalg/lu/update.h"

#include "linalg/gemm/gemm.h"

enum { NARROW_COLUMNS_PER_SM = 32 };

uint64_t lu_split_bytes(int lines, int depth) {
    return (uint64_t)lines * depth * LU_SPLIT_TERMS * precision_bytes(PRECISION_FP16);
}

bool lu_queue_make_split(struct lu_queue *queue, int depth, int columns) {
    struct gpu *gpu = queue->gpu;
    return gpu_allocate(gpu, &queue->split.lower, lu_split_bytes(queue->matrix.side, depth)) &&
           gpu_allocate(gpu, &queue->split.upper, lu_split_bytes(columns, depth)) &&
           gpu_allocate(gpu, &queue->split.scaling, sizeof *queue->split.scaling);
}

static void use_split_operands(const struct lu_split *split, int first_row, struct gemm *update) {
    const char *lower = (char *)split->lower + lu_split_bytes(first_row, (int)update->k);
    update->precision = PRECISION_FP16;
    update->k *= LU_SPLIT_TERMS;
    update->a = (struct gemm_operand){lower, update->k, GEMM_K_MAJOR};
    update->b = (struct gemm_operand){split->upper, update->k, GEMM_K_MAJOR};
    update->scale = &split->scaling->product_scale;
    update->tiles_per_block = 1; // more keep the panels waiting for SMs
}

bool lu_update(const struct lu_queue *queue, struct lu_columns factored, int end_row,
               struct lu_columns columns, bool bulk) {
    const struct lu_matrix *matrix = &queue->matrix;
    const struct device *device = &queue->gpu->device;
    const int rows = end_row - factored.end;
    const int depth = lu_width(factored);
    if (lu_width(columns) == 0) {
        return true;
    }
    const bool splits =
        queue->split.lower && (bulk || lu_plan_split_pays(device, rows, lu_width(columns), depth));
    if (splits) {
        GPU_TRY(queue->gpu,
                lu_launch_split(matrix, factored, end_row, columns, &queue->split, queue->stream));
    }
    const int step = lu_plan_update_rows(device, queue->slowdown, rows, lu_width(columns), depth);
    for (int row = factored.end; row < end_row; row += step) {
        struct gemm update = {
            .precision = matrix->precision,
            .m = (uint32_t)min_u64(step, end_row - row),
            .n = lu_width(columns),
            .k = depth,
            .a = {lu_element(matrix, row, factored.begin), matrix->row_stride, GEMM_K_MAJOR},
            .b = {lu_element(matrix, factored.begin, columns.begin), matrix->row_stride,
                  GEMM_MN_MAJOR},
            .c = lu_element(matrix, row, columns.begin),
            .c_stride = matrix->row_stride,
            .epilogue = GEMM_SUBTRACT,
        };
        if (splits) {
            use_split_operands(&queue->split, row - factored.end, &update);
        }
        GPU_TRY(queue->gpu, gemm_launch(device, &update, queue->stream));
    }
    return true;
}

// Halves the triangle until it is one panel's, so that products do most of the work.
bool lu_trsm(const struct lu_queue *queue, struct lu_columns triangle, struct lu_columns columns) {
    if (lu_width(triangle) <= LU_PANEL_WIDTH) {
        if (lu_width(columns) <= NARROW_COLUMNS_PER_SM * queue->gpu->device.sm_count) {
            return GPU_OK(queue->gpu,
                          lu_launch_narrow_trsm(&queue->matrix, triangle, columns, queue->stream));
        }
        return GPU_OK(queue->gpu, lu_launch_trsm(&queue->matrix, triangle, columns, queue->stream));
    }
    const struct lu_columns upper = {triangle.begin, lu_middle(triangle)};
    return lu_trsm(queue, upper, columns) &&
           lu_update(queue, upper, triangle.end, columns, false) &&
           lu_trsm(queue, (struct lu_columns){upper.end, triangle.end}, columns);
}
