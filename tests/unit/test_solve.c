// The mixed solver and refinement called directly, and what `auto` chooses on each card.
#include "unit.h"

#include "cards.h"
#include "linalg/lu/update.h"
#include "linalg/solve/refine.h"
#include "opened_gpu.h"
#include "workloads/gaussian/gaussian.h"

#include <string.h>

static bool always(void *context) {
    (void)context;
    return true;
}

static double entry(int row, int column) {
    return random_entry(PRECISION_FP32, random_row_key(3, row), column);
}

// One fp16 product would be off by 1e-3.
TEST(a_split_update_is_as_accurate_as_fp32_at_any_scale) {
    enum { DEPTH = LU_PANEL_WIDTH, N = DEPTH + 32 };
    struct lu_queue queue = {
        .gpu = &gpu, .matrix = lu_row_major(PRECISION_FP32, N), .stream = gpu.stream};
    assert_true(gpu_allocate(&gpu, &queue.matrix.values, lu_matrix_bytes(&queue.matrix)) &&
                lu_queue_make_split(&queue, DEPTH, N));
    for (int exponent = 90; exponent >= -90; exponent -= 90) {
        for (int i = 0; i < N * N; i++) {
            const double value = i / N < DEPTH ? ldexp(entry(i / N, i % N), exponent)
                                               : entry(i / N, i % N) * (i % N < DEPTH);
            *(float *)lu_element(&queue.matrix, i / N, i % N) = (float)value;
        }
        assert_true(lu_update(&queue, (struct lu_columns){0, DEPTH}, N,
                              (struct lu_columns){DEPTH, N}, true));
        for (int i = DEPTH; i < N; i++) {
            for (int j = DEPTH; j < N; j++) {
                double error = ldexp(*(float *)lu_element(&queue.matrix, i, j), -exponent);
                for (int k = 0; k < DEPTH; k++) {
                    error += entry(i, k) * entry(k, j);
                }
                assert_true(fabs(error) < 1e-5);
            }
        }
    }
}

static struct linear_solver solver_for(int n, int vectors, bool mixed) {
    const struct lu_plan plan = {.method = LU_BLOCKED,
                                 .precision = PRECISION_FP64,
                                 .n = n,
                                 .vectors = vectors,
                                 .continues = always};
    struct linear_solver solver;
    assert_true(solver_make(&gpu, &plan, mixed, &solver));
    assert_int_equal(generate_system(&solver.matrix, SYSTEM_RANDOM, 1, gpu.stream), cudaSuccess);
    return solver;
}

// Its singular values fall evenly to 1e-13, so fp32 sees only half of them.
TEST(gmres_gives_up_within_a_few_steps) {
    enum { N = 60 };
    struct linear_solver solver = solver_for(N, 1, true);
    for (int i = 0; i < N * N; i++) {
        double *value = lu_element(&solver.matrix, i / N, i % N);
        *value = 0;
        for (int k = 0; k < N; k++) {
            *value += entry(i / N, k) * pow(1e-13, (double)k / N) * entry(N + k, i % N);
        }
    }
    assert_true(solver_run(&solver));
    assert_false(solver_converged(&solver));
    assert_in_range(solver.gmres.steps, 1, 8);
}

static bool load_rows(const void *whole, const struct lu_matrix *band, int first_row, int rows) {
    return gpu_copy(&gpu, band->values, lu_element(whole, first_row, 0),
                    rows * band->row_stride * sizeof(double));
}

TEST(refinement_gives_the_same_bits_in_batches_and_with_no_room_for_the_matrix) {
    enum { N = 70, COUNT = 3 };
    double ones[N];
    double b[COUNT * N];
    double y[2][COUNT * N];
    for (int i = 0; i < COUNT * N; i++) {
        ones[i % N] = 1;
        b[i] = entry(i / N, i % N);
    }
    for (int tight = 0; tight < 2; tight++) {
        const size_t mark = gpu_mark(&gpu);
        const struct linear_solver original = solver_for(N, 1, false);
        struct linear_solver solver = solver_for(N, tight ? 2 : COUNT, false);
        uint64_t free_bytes = 0;
        uint64_t total_bytes = 0;
        void *ballast = NULL;
        assert_true(gpu_memory(&gpu, &free_bytes, &total_bytes));
        assert_true(!tight || gpu_allocate(&gpu, &ballast, free_bytes - 90 * KIB));
        const struct refine_source source = {ones, ones, load_rows, &original.matrix};
        struct refiner refiner;
        struct refinement outcome;
        memset(y[tight], 0, sizeof y[tight]);
        assert_true(solver_run(&solver) && lu_prepare_getrs(&solver.lu) &&
                    refiner_make(&solver, &source, &refiner) && refiner.converges &&
                    refine(&refiner, COUNT, b, y[tight], &outcome));
        assert_int_equal(refiner.band_rows < solver.matrix.side, tight);
        assert_true(outcome.backward_error < DBL_EPSILON && outcome.error_bound < 1e-11);
        assert_true(gpu_release_to(&gpu, mark));
    }
    assert_memory_equal(y[0], y[1], sizeof y[0]);
}

static bool mixed_on(const char *name, enum precision precision, int n, uint64_t rhs_count) {
    const struct card *card = card_find(name, strlen(name));
    const struct device device = card_device(card);
    const struct lu_plan plan = {.precision = precision,
                                 .n = n,
                                 .fp64_slowdown = card_limits(card)->fp32_lanes / card->fp64_lanes};
    return solver_mixed_is_faster(&device, &plan, rhs_count);
}

TEST(mixed_is_chosen_for_large_systems_and_where_fp64_is_slow) {
    assert_true(mixed_on("h100", PRECISION_FP64, 16384, 1));
    assert_true(mixed_on("h100", PRECISION_FP32, 16384, 1));
    assert_false(mixed_on("h100", PRECISION_FP64, 4096, 1));
    assert_false(mixed_on("h100", PRECISION_FP64, 16384, 1000));
    assert_true(mixed_on("rtx4090", PRECISION_FP64, 2048, 1));
    assert_true(mixed_on("h20", PRECISION_FP64, 2048, 1));
    assert_false(mixed_on("rtx4090", PRECISION_FP32, 16384, 1));
    assert_false(mixed_on("p40", PRECISION_FP64, 16384, 1));
}

TEST(mixed_takes_at_most_1_6_matrices_and_a_gibibyte_in_fp64) {
    for (const struct card *card = CARDS; card->name; card++) {
        const struct device device = card_device(card);
        for (int n = 1024; n <= SYSTEM_ORDER_LIMIT; n += 1024) {
            const struct lu_plan plan = {.precision = PRECISION_FP64, .n = n};
            assert_true(solver_bytes(&device, &plan, true) < UINT64_C(128) * n * n / 10 + GIB / 2);
        }
    }
}

static bool auto_is_mixed(uint64_t n, bool in_check) {
    struct gaussian_settings settings = {0};
    struct run run = {.gpu = &gpu,
                      .job = &(struct job){.settings = &settings, .in_check = in_check}};
    const struct trial trial = {.variant = GAUSSIAN_AUTO, .precision = PRECISION_FP64, .size.x = n};
    struct lu_plan plan;
    bool mixed = false;
    assert_true(gaussian_plan(&run, &trial, &plan, &mixed));
    return mixed;
}

// The simulated card has 64 MiB.
TEST(auto_stays_plain_in_check_and_where_mixed_does_not_fit) {
    assert_true(auto_is_mixed(1792, false));
    assert_false(auto_is_mixed(1792, true));
    assert_false(auto_is_mixed(2560, false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_stays_plain_in_check_and_where_mixed_does_not_fit),
        cmocka_unit_test(a_split_update_is_as_accurate_as_fp32_at_any_scale),
        cmocka_unit_test(gmres_gives_up_within_a_few_steps),
        cmocka_unit_test(refinement_gives_the_same_bits_in_batches_and_with_no_room_for_the_matrix),
        cmocka_unit_test(mixed_is_chosen_for_large_systems_and_where_fp64_is_slow),
        cmocka_unit_test(mixed_takes_at_most_1_6_matrices_and_a_gibibyte_in_fp64),
    };
    return cmocka_run_group_tests(tests, open_gpu, close_gpu);
}
