// Kernels called directly, with faults that no command can hand them.
#include "unit.h"

#include "opened_gpu.h"
#include "verify/sweep_kernels.h"

#include <stdlib.h>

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
        cmocka_unit_test(a_dead_memory_is_counted_whole_and_logged_in_part),
    };
    return cmocka_run_group_tests(tests, open_gpu, close_gpu);
}
