// Kernels called directly, with shapes and faults that no command can hand them.
#include "unit.h"

#include "linalg/gemm/gemm.h"
#include "linalg/lu/lu.h"
#include "verify/sweep_kernels.h"

#include <stdlib.h>

static struct gpu gpu;

static int open_gpu(void **state) {
    (void)state;
    return !(gpu_describe(&gpu, 0) && gpu_open(&gpu));
}

static int close_gpu(void **state) {
    (void)state;
    return !gpu_close(&gpu);
}

// Exactly as large as asked, so that ASan sees an overrun.
static void *small_integers(enum precision precision, uint64_t count, uint64_t key) {
    void *values = NULL;
    assert_true(gpu_allocate(&gpu, &values, count * precision_bytes(precision)));
    for (uint64_t i = 0; i < count; i++) {
        lu_set(precision, values, (int64_t)i, (double)(random_bits(key, i) % 15) - 7);
    }
    return values;
}

static void assert_subtracts(enum precision precision, int64_t m, int64_t n, int64_t k) {
    const void *a = small_integers(precision, m * k, 1);
    const void *b = small_integers(precision, k * n, 2);
    const void *before = small_integers(precision, m * n, 3);
    void *c = small_integers(precision, m * n, 3);
    const struct gemm_update update = {precision, m, n, k, a, k, b, n, c, n};
    assert_int_equal(gemm_subtract(&gpu.device, &update, gpu.stream), cudaSuccess);
    for (int64_t i = 0; i < m * n; i++) {
        double expected = lu_get(precision, before, i);
        for (int64_t j = 0; j < k; j++) {
            expected -= lu_get(precision, a, i / n * k + j) * lu_get(precision, b, j * n + i % n);
        }
        assert_true(lu_get(precision, c, i) == expected);
    }
}

TEST(the_update_is_exact_at_ragged_sizes_in_small_and_large_tiles) {
    const int64_t shapes[][3] = {{1, 1, 1}, {65, 67, 33}, {64, 128, 16}, {450, 1540, 4}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        assert_subtracts(PRECISION_FP32, shapes[i][0], shapes[i][1], shapes[i][2]);
        assert_subtracts(PRECISION_FP64, shapes[i][0], shapes[i][1], shapes[i][2]);
    }
}

TEST(a_dead_memory_is_counted_whole_and_logged_in_part) {
    enum { CELLS = 1500 };
    struct piece piece = {.count = CELLS};
    struct fault_log *log = NULL;
    assert_true(gpu_allocate(&gpu, &log, sizeof *log) && gpu_fill(&gpu, log, 0, sizeof *log));
    assert_true(gpu_allocate(&gpu, &piece.cells, CELLS * sizeof *piece.cells) &&
                gpu_fill(&gpu, piece.cells, 0, CELLS * sizeof *piece.cells));
    const struct sweep sweep = {.checks = true, .expected = {.kind = PATTERN_SOLID, .key = 0x81}};
    assert_int_equal(launch_sweep(piece, &sweep, log, gpu.stream), cudaSuccess);
    assert_int_equal(log->count, CELLS * CELL_WORDS);
    assert_int_equal(log->highest, CELLS * CELL_BYTES - 4);
    for (int bit = 0; bit < WORD_BITS; bit++) {
        assert_int_equal(log->bits[bit], bit == 0 || bit == 7 ? log->count : 0);
    }
    assert_int_equal(log->first[FAULTS_LOGGED - 1].expected, 0x81);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_update_is_exact_at_ragged_sizes_in_small_and_large_tiles),
        cmocka_unit_test(a_dead_memory_is_counted_whole_and_logged_in_part),
    };
    return cmocka_run_group_tests(tests, open_gpu, close_gpu);
}
