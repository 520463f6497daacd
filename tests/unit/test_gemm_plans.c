// The plans of products and updates, held against the limits of every card.
#include "unit.h"

#include "cards.h"
#include "core/allocate.h"
#include "gemm_tensor_cores.h"
#include "workloads/matmul_stress/variants.h"

#include <stdlib.h>
#include <string.h>

static cudaError_t never_multiply(const struct gemm *product, cudaStream_t stream) {
    (void)product;
    (void)stream;
    return cudaErrorNotSupported;
}

// The linker takes these in place of the simulator's, so the plans see what a real build has.
#define PRESENT(name) gemm_launcher *const name = never_multiply;
KERNELS_NOT_SIMULATED(PRESENT)

static const struct extent sizes[] = {{.x = 1},
                                      {.x = 1000},
                                      {.x = 8192},
                                      {16, 4096, 4096, 0},
                                      {64, 4096, 4096, 0},
                                      {256, 4096, 4096, 0},
                                      {1024, 1024, 65536, 0}};

static struct device device_of(const char *name) {
    return card_device(card_find(name, strlen(name)));
}

// Each kernel asserts that its block is as the plan says, and its launch bounds then hold the
// compiler to this many registers.
static void assert_card_takes(const struct card *card, const struct gemm_plan *plan) {
    const struct gemm_block *block = plan->block;
    const uint64_t registers = CARD_REGISTERS_PER_SM / (block->threads * block->blocks_per_sm);
    const struct launch_needs needs = {.threads = block->threads,
                                       .registers = min_u64(255, registers / 8 * 8),
                                       .shared_bytes = block->shared_bytes,
                                       .cluster_blocks = block->tiling.cluster_size};
    const char *refusal = card_refusal(card, &needs);
    assert_string_equal(refusal ? refusal : card->name, card->name);
    assert_true(card_blocks_per_sm(card, &needs) >= 1);
}

TEST(every_product_fits_every_card_or_is_refused_with_a_reason) {
    for (const struct card *card = CARDS; card->name; card++) {
        const struct device device = card_device(card);
        for (size_t i = 0; i < COUNT_OF(sizes) * PRECISION_COUNT; i++) {
            struct trial trial = {.size = sizes[i / PRECISION_COUNT],
                                  .precision = i % PRECISION_COUNT};
            for (trial.variant = STRESS_AUTO; trial.variant < STRESS_CUBLAS; trial.variant++) {
                struct kernel_choice choice;
                struct error error;
                if (stress_choose_kernel(&device, &trial, &choice, &error)) {
                    assert_card_takes(card, choice.plan);
                } else {
                    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
                    assert_true(strstr(error.message, "needs compute capability") ||
                                strstr(error.message, "has no"));
                }
            }
        }
    }
}

TEST(every_update_fits_every_card) {
    const uint32_t sides[] = {1, 500, 20001, 65536};
    for (const struct card *card = CARDS; card->name; card++) {
        const struct device device = card_device(card);
        for (size_t i = 0; i < 2 * COUNT_OF(sides); i++) {
            const uint32_t side = sides[i / 2];
            const struct gemm update = {.precision = i % 2 ? PRECISION_FP32 : PRECISION_FP64,
                                        .m = side,
                                        .n = side,
                                        .k = 512,
                                        .a = {NULL, side, GEMM_K_MAJOR},
                                        .b = {NULL, side, GEMM_MN_MAJOR},
                                        .epilogue = GEMM_SUBTRACT};
            const struct gemm_plan *plan = gemm_plan(&device, &update);
            assert_card_takes(card, plan);
            assert_true(plan->precisions & PRECISION_BIT(update.precision));
            assert_true(plan->oldest <= card->compute_capability);
            assert_true(plan->uses & USE_UNALIGNED || side % 2 == 0);
            assert_int_not_equal(plan->method, GEMM_GENERAL);
        }
    }
}

// The variant that `auto` takes for each format in turn, or "-".
static void assert_auto_takes(struct device device, const char *expected) {
    char *names = must_copy_text("");
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const struct trial trial = {.size = {.x = 8192}, .precision = precision};
        struct kernel_choice choice;
        struct error error;
        const bool runs = stress_choose_kernel(&device, &trial, &choice, &error);
        text_append(&names, "%s%s", *names ? " " : "",
                    runs ? stress_variants[choice.variant].name : "-");
    }
    assert_string_equal(names, expected);
    free(names);
}

TEST(auto_reaches_the_tensor_cores_of_each_family) {
    assert_auto_takes(device_of("p40"), "tiled tiled - - - - -");
    assert_auto_takes(device_of("v100"), "tiled tiled - - wmma - -");
    assert_auto_takes(device_of("t4"), "tiled tiled - - wmma - wmma");
    assert_auto_takes(device_of("a100"), "mma tiled mma mma mma - mma");
    assert_auto_takes(device_of("l4"), "mma tiled mma mma mma mma mma");
    assert_auto_takes(device_of("h100"), "mma tiled wgmma wgmma wgmma wgmma wgmma");
    assert_auto_takes(device_of("b200"), "mma tiled mma mma mma mma mma");
    assert_auto_takes(device_of("rtx5090"), "mma tiled mma mma mma mma mma");
}

TEST(auto_falls_back_as_shared_memory_shrinks) {
    struct device device = device_of("h100");
    device.max_shared_bytes_per_block = WGMMA_WIDE_BLOCK.shared_bytes - 1;
    assert_auto_takes(device, "mma tiled mma mma mma mma mma");
    device.max_shared_bytes_per_block = 64 * KIB;
    assert_auto_takes(device, "mma tiled - - wmma - wmma");
    device.max_shared_bytes_per_block = 48 * KIB;
    assert_auto_takes(device, "tiled tiled - - - - -");
}

static bool extra_applies(const char *card, struct job job, enum precision precision) {
    const struct device device = device_of(card);
    const struct trial trial = {
        .variant = STRESS_EXTRA, .size = {.x = 8192}, .precision = precision};
    return stress_applies(&device, &job, &trial);
}

TEST(the_fp64_fma_units_are_loaded_where_auto_takes_the_tensor_cores) {
    assert_true(extra_applies("h100", (struct job){0}, PRECISION_FP64));
    assert_true(extra_applies("a100", (struct job){.in_check = true, .precisions_named = true},
                              PRECISION_FP64));
    assert_false(extra_applies("h100", (struct job){.precisions_named = true}, PRECISION_FP64));
    assert_false(extra_applies("v100", (struct job){0}, PRECISION_FP64));
}

TEST(cublas_is_added_on_data_centre_blackwell_alone) {
    for (const struct card *card = CARDS; card->name; card++) {
        assert_int_equal(
            extra_applies(card->name, (struct job){.precisions_named = true}, PRECISION_BF16),
            strcmp(card->name, "b200") == 0 || strcmp(card->name, "b300") == 0);
    }
}

static uint32_t splits_for(uint32_t m, uint32_t n, uint32_t k) {
    const struct device device = device_of("h100");
    const struct gemm_shape shape = {m, n, k};
    struct error error;
    const struct gemm_plan *plan =
        gemm_plan_padded(&device, GEMM_WGMMA, PRECISION_BF16, shape, &error);
    return gemm_plan_splits(&device, plan, PRECISION_BF16, shape);
}

TEST(k_is_split_only_where_it_is_long_and_the_tiles_are_few) {
    assert_int_equal(splits_for(1024, 1024, 65536), 4);
    assert_int_equal(splits_for(1024, 1024, 256), 1);
    assert_int_equal(splits_for(4096, 4096, 65536), 1);
}

static const struct gemm_block *block_for(const char *card, enum gemm_method method,
                                          enum precision precision, struct gemm_shape shape) {
    const struct device device = device_of(card);
    struct error error;
    return gemm_plan_padded(&device, method, precision, shape, &error)->block;
}

static uint32_t wgmma_columns_for(struct gemm_shape shape) {
    return block_for("h100", GEMM_WGMMA, PRECISION_BF16, shape)->tiling.columns;
}

TEST(tiles_narrow_where_wide_ones_would_leave_half_the_card_idle) {
    assert_int_equal(wgmma_columns_for((struct gemm_shape){1024, 1024, 1024}), 128);
    assert_int_equal(wgmma_columns_for((struct gemm_shape){1024, 1024, 65536}), 256);
    assert_int_equal(wgmma_columns_for((struct gemm_shape){2048, 2048, 2048}), 256);
}

TEST(thin_products_fill_the_card_without_splitting_k) {
    const uint32_t rows[] = {1, 16, 64, 256};
    for (size_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        const struct gemm_shape shape = {rows[i / 2], 4096, 4096};
        const struct gemm_tiling tiling =
            block_for("h100", i % 2 ? GEMM_MMA : GEMM_WGMMA, PRECISION_BF16, shape)->tiling;
        assert_in_range(gemm_record_count(tiling, shape.m, shape.n), 128, 256);
        assert_int_equal(splits_for(shape.m, shape.n, shape.k), 1);
    }
}

TEST(thin_products_take_larger_tiles_where_those_still_fill_the_card) {
    for (uint32_t rows = 16; rows <= 128; rows *= 8) {
        const struct gemm_shape shape = {rows, 28672, 8192};
        const struct gemm_tiling tiling =
            block_for("h100", GEMM_WGMMA, PRECISION_BF16, shape)->tiling;
        assert_int_equal(gemm_record_count(tiling, shape.m, shape.n), 224);
    }
}

// The lab has students edit tiled.cu, and run it at up to 4096.
TEST(tiled_is_the_textbook_kernel_but_for_large_products_on_hopper) {
    const struct gemm_shape lab = {4096, 4096, 4096};
    const struct gemm_shape large = {8192, 8192, 8192};
    assert_int_equal(block_for("h100", GEMM_TILED, PRECISION_FP32, lab)->threads,
                     TILED_BLOCK.threads);
    assert_int_equal(block_for("b200", GEMM_TILED, PRECISION_FP32, large)->threads,
                     TILED_BLOCK.threads);
    assert_int_equal(block_for("h100", GEMM_TILED, PRECISION_FP32, large)->threads,
                     TMA_FP32_BLOCK.threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_product_fits_every_card_or_is_refused_with_a_reason),
        cmocka_unit_test(every_update_fits_every_card),
        cmocka_unit_test(auto_reaches_the_tensor_cores_of_each_family),
        cmocka_unit_test(auto_falls_back_as_shared_memory_shrinks),
        cmocka_unit_test(the_fp64_fma_units_are_loaded_where_auto_takes_the_tensor_cores),
        cmocka_unit_test(cublas_is_added_on_data_centre_blackwell_alone),
        cmocka_unit_test(k_is_split_only_where_it_is_long_and_the_tiles_are_few),
        cmocka_unit_test(tiles_narrow_where_wide_ones_would_leave_half_the_card_idle),
        cmocka_unit_test(thin_products_fill_the_card_without_splitting_k),
        cmocka_unit_test(thin_products_take_larger_tiles_where_those_still_fill_the_card),
        cmocka_unit_test(tiled_is_the_textbook_kernel_but_for_large_products_on_hopper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
