// The LU's launches, planned for every card and every height. The kernels assert at compile time
// that they take the planned shared memory, and their launch bounds cap their registers.
#include "unit.h"

#include "cards.h"
#include "linalg/lu/lu.h"
#include "linalg/lu/plan.h"

#include <math.h>
#include <string.h>

enum { LARGEST_ORDER = 131072, MOST_REGISTERS = 255 };

static const enum precision PRECISIONS[] = {PRECISION_FP32, PRECISION_FP64};

static struct lu_panel_plan plan_on(const char *name, enum precision precision, int rows) {
    const struct card *card = card_find(name, strlen(name));
    const struct device device = card_device(card);
    return lu_plan_panel(&device, card_limits(card)->cluster_blocks, precision, rows);
}

static void assert_runs(const struct card *card, const struct lu_panel_plan *plan, int rows) {
    const struct launch_needs needs = {
        .threads = plan->threads,
        .registers = min_u64(MOST_REGISTERS, CARD_REGISTERS_PER_SM / plan->threads),
        .shared_bytes = plan->shared_bytes,
        .cluster_blocks = plan->blocks};
    assert_null(card_refusal(card, &needs));
    assert_in_range(plan->blocks, 2, LU_MAX_CLUSTER_BLOCKS);
    assert_in_range(rows - (plan->blocks - 1) * plan->rows_per_block, 1, plan->rows_per_block);
    const int held =
        plan->kernel == LU_PANEL_TALL ? LU_TALL_ROWS_PER_THREAD : plan->rows_per_thread;
    assert_true(plan->rows_per_block <= held * plan->threads);
    assert_int_equal(plan->rows_per_block % 4, 0); // the tall kernel takes vectors of rows
}

TEST(a_card_with_clusters_factors_a_panel_of_any_height_in_one_launch_within_its_limits) {
    for (const struct card *card = CARDS; card->name; card++) {
        const struct device device = card_device(card);
        const bool has_clusters = card_limits(card)->cluster_blocks > 1;
        assert_int_equal(lu_best_method(&device), has_clusters ? LU_CLUSTER : LU_BLOCKED);
        for (int rows = LU_SIDE_STEP; rows <= LARGEST_ORDER; rows += LU_SIDE_STEP) {
            for (size_t i = 0; i < COUNT_OF(PRECISIONS); i++) {
                const struct lu_panel_plan plan = plan_on(card->name, PRECISIONS[i], rows);
                assert_int_equal(plan.kernel != LU_PANEL_BY_COLUMNS, has_clusters);
                if (has_clusters) {
                    assert_runs(card, &plan, rows);
                }
            }
        }
    }
}

TEST(a_share_of_a_card_gets_smaller_clusters_or_the_portable_panel) {
    const struct card *card = card_find("h100", 4);
    const struct device device = card_device(card);
    for (int blocks = 2; blocks <= LU_MAX_CLUSTER_BLOCKS; blocks++) {
        for (int rows = LU_SIDE_STEP; rows <= 65536; rows += LU_SIDE_STEP) {
            const struct lu_panel_plan plan = lu_plan_panel(&device, blocks, PRECISION_FP64, rows);
            assert_in_range(plan.blocks, 2, blocks);
            assert_runs(card, &plan, rows);
        }
    }
    assert_int_equal(lu_plan_panel(&device, 2, PRECISION_FP64, 65568).kernel, LU_PANEL_BY_COLUMNS);
    assert_int_equal(lu_plan_panel(&device, 1, PRECISION_FP64, 64).kernel, LU_PANEL_BY_COLUMNS);
}

TEST(less_shared_memory_narrows_the_slice) {
    assert_int_equal(plan_on("h100", PRECISION_FP64, 8192).shared_bytes, 186256);
    assert_int_equal(plan_on("h100", PRECISION_FP64, 2048).slice_width, 32);
    assert_int_equal(plan_on("rtx5090", PRECISION_FP64, 2048).slice_width, 16);
    assert_int_equal(plan_on("rtx5090", PRECISION_FP32, 2048).slice_width, 32);
    assert_int_equal(plan_on("rtx5090", PRECISION_FP32, 16384).kernel, LU_PANEL_TALL);
}

TEST(outer_blocks_are_whole_panels_and_widen_with_the_matrix) {
    for (const struct card *card = CARDS; card->name; card++) {
        const struct device device = card_device(card);
        int before = LU_PANEL_WIDTH;
        for (int rows = LU_SIDE_STEP; rows <= LARGEST_ORDER; rows += LU_SIDE_STEP) {
            const int width = lu_plan_block_width(&device, PRECISION_FP64, rows);
            assert_true(width >= before && width % LU_PANEL_WIDTH == 0);
            before = width;
        }
        assert_true(before > LU_PANEL_WIDTH);
    }
}

// At 1 GHz, which every card exceeds, and without the tensor cores.
TEST(no_launch_of_the_largest_update_takes_long_even_where_fp64_is_slow) {
    for (const struct card *card = CARDS; card->name; card++) {
        const struct device device = card_device(card);
        const int order = (int)sqrt((double)device.memory_bytes / sizeof(double));
        const int depth = lu_plan_block_width(&device, PRECISION_FP64, order);
        const int slowdown = card_limits(card)->fp32_lanes / card->fp64_lanes;
        const int rows = lu_plan_update_rows(&device, slowdown, order, order, depth);
        const double seconds =
            (double)rows * order * depth / (1e9 * card->fp64_lanes * card->sm_count);
        assert_true(seconds > 0.01 && seconds < 0.6);
        assert_int_equal(lu_plan_update_rows(&device, slowdown, 1024, 1024, LU_PANEL_WIDTH), 1024);
    }
}

TEST(cluster_is_unsupported_with_its_reason_on_a_card_without_clusters) {
    const struct device a100 = card_device(card_find("a100", 4));
    struct error error = {0};
    assert_true(lu_method_available(&a100, LU_BLOCKED, &error));
    assert_false(lu_method_available(&a100, LU_CLUSTER, &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    assert_non_null(strstr(error.message, "8.0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_card_with_clusters_factors_a_panel_of_any_height_in_one_launch_within_its_limits),
        cmocka_unit_test(a_share_of_a_card_gets_smaller_clusters_or_the_portable_panel),
        cmocka_unit_test(less_shared_memory_narrows_the_slice),
        cmocka_unit_test(outer_blocks_are_whole_panels_and_widen_with_the_matrix),
        cmocka_unit_test(no_launch_of_the_largest_update_takes_long_even_where_fp64_is_slow),
        cmocka_unit_test(cluster_is_unsupported_with_its_reason_on_a_card_without_clusters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
