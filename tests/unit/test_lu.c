// The LU called directly: outer blocks at sizes that the simulator can afford, and more solves with
// the same factors.
#include "unit.h"

#include "linalg/lu/lu.h"
#include "linalg/lu/methods.h"
#include "opened_gpu.h"
#include "workloads/gaussian/generate.h"

enum { SEED = 5, MAX_N = 420 };

static bool always(void *context) {
    (void)context;
    return true;
}

static double element(const struct lu_solver *solver, int row, int column) {
    return random_entry(solver->matrix.precision, random_row_key(SEED, row), column);
}

static double solution(const struct lu_solver *solver, int i) {
    return random_solution(solver->matrix.precision, random_key(SEED, 0), i);
}

static struct lu_solver solved(struct lu_plan plan) {
    struct lu_solver solver;
    plan.continues = always;
    assert_true(lu_make(&gpu, &plan, &solver));
    assert_int_equal(generate_system(&solver.matrix, SYSTEM_RANDOM, SEED, gpu.stream), cudaSuccess);
    assert_true(lu_solve(&solver) && gpu_wait(&gpu));
    return solver;
}

static void assert_solves_again(const struct lu_solver *solver, bool transposed, double tolerance) {
    const int n = solver->matrix.n;
    double vector[MAX_N] = {0};
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            vector[i] +=
                (transposed ? element(solver, j, i) : element(solver, i, j)) * solution(solver, j);
        }
    }
    assert_true(lu_prepare_getrs(solver) && lu_getrs_host(solver, transposed, vector));
    for (int i = 0; i < n; i++) {
        assert_true(fabs(vector[i] - solution(solver, i)) < tolerance);
    }
}

static void assert_right(const struct lu_solver *solver, double tolerance) {
    for (int i = 0; i < solver->matrix.n; i++) {
        assert_true(fabs(lu_get(solver->matrix.precision, solver->x, i) - solution(solver, i)) <
                    tolerance);
    }
    assert_solves_again(solver, false, tolerance);
    assert_solves_again(solver, true, tolerance);
}

// The second block has rows to move on its left, and ends in a narrow panel.
TEST(outer_blocks_of_two_panels_give_the_solution_and_factors_that_solve_again) {
    const struct lu_solver solver = solved((struct lu_plan){
        .method = LU_BLOCKED, .precision = PRECISION_FP64, .n = 401, .block_width = 256});
    assert_right(&solver, 1e-10);
}

TEST(one_outer_block_may_be_the_whole_matrix) {
    const struct lu_solver solver = solved((struct lu_plan){
        .method = LU_BLOCKED, .precision = PRECISION_FP32, .n = 259, .block_width = 1024});
    assert_right(&solver, 1e-2);
}

// Small whole numbers keep every step exact.
TEST(a_triangle_of_several_strips_is_solved_exactly) {
    enum { N = 3 * 128 + 37 };
    struct lu_solver solver;
    float *rhs = NULL;
    assert_true(lu_make(
        &gpu, &(struct lu_plan){.method = LU_FAN, .precision = PRECISION_FP32, .n = N}, &solver));
    assert_true(gpu_allocate(&gpu, &rhs, N * sizeof *rhs));
    assert_true(gpu_fill(&gpu, solver.matrix.values, 0, lu_matrix_bytes(&solver.matrix)));
    for (int i = 0; i < N; i++) {
        float *row = lu_element(&solver.matrix, i, 0);
        rhs[i] = 0;
        for (int j = i; j < N; j++) {
            row[j] = i == j ? 2.0F : (float)((i * 7 + j) % 5 - 2);
            rhs[i] += row[j] * (float)(j % 7 + 1);
        }
    }
    assert_int_equal(
        lu_launch_triangular(&solver.matrix, LU_UPPER, 1, rhs, 1, solver.x, gpu.stream),
        cudaSuccess);
    for (int i = 0; i < N; i++) {
        assert_true(lu_get(PRECISION_FP32, solver.x, i) == i % 7 + 1);
    }
}

TEST(factors_made_without_pivoting_solve_again) {
    const struct lu_solver solver = solved((struct lu_plan){.method = LU_FAN,
                                                            .precision = PRECISION_FP64,
                                                            .n = 9,
                                                            .fan1_threads = 4,
                                                            .fan2_columns = 4,
                                                            .fan2_rows = 2});
    assert_right(&solver, 1e-10);
}

TEST(a_pivot_that_the_gpu_corrupted_is_a_device_error_and_no_overrun) {
    const struct lu_solver solver =
        solved((struct lu_plan){.method = LU_BLOCKED, .precision = PRECISION_FP64, .n = 5});
    int rows[5];
    assert_true(lu_read_row_order(&solver, rows));
    const int impossible[] = {-1, solver.matrix.side, INT32_MAX, 0}; // row 0 is taken
    solver.pivots[0] = 0;
    for (size_t i = 0; i < COUNT_OF(impossible); i++) {
        solver.pivots[1] = impossible[i];
        assert_false(lu_read_row_order(&solver, rows));
        assert_int_equal(gpu.error.kind, ERROR_DEVICE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outer_blocks_of_two_panels_give_the_solution_and_factors_that_solve_again),
        cmocka_unit_test(one_outer_block_may_be_the_whole_matrix),
        cmocka_unit_test(a_triangle_of_several_strips_is_solved_exactly),
        cmocka_unit_test(factors_made_without_pivoting_solve_again),
        cmocka_unit_test(a_pivot_that_the_gpu_corrupted_is_a_device_error_and_no_overrun),
    };
    return cmocka_run_group_tests(tests, open_gpu, close_gpu);
}
