// gemm_launch in every format, layout and epilogue, on small integers, whose sums are exact. `make
// test` also runs this on a GPU where there is one.
#include "unit.h"

#include "core/allocate.h"
#include "gpubench/scale.h"
#include "opened_gpu.h"
#include "workloads/matmul_stress/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Lines repeat with periods that no tile has, so the host checks a large product in little time.
enum { A_PERIOD = 61, B_PERIOD = 67 };

static int small_integer(uint64_t period, uint64_t line, uint64_t k) {
    return (int)(random_bits(period, (line % period) << 32 | k) % 15) - 7;
}

// Exactly as large as asked, so that ASan sees an overrun. It frees `host`.
static void *upload(void *host, uint64_t bytes) {
    void *device = NULL;
    assert_true(gpu_allocate(&gpu, &device, bytes) && gpu_copy(&gpu, device, host, bytes));
    free(host);
    return device;
}

// The gap after each row is poisoned.
static void make_operand(const struct gemm *gemm, struct gemm_operand *operand, uint64_t period,
                         uint64_t lines, uint64_t gap) {
    const struct number_format format =
        input_set_for(0, 1, gemm->precision, (struct gemm_shape){1, 1, 1}).format;
    const bool by_lines = operand->major == GEMM_K_MAJOR;
    const uint64_t bytes = precision_bytes(gemm->precision);
    const uint64_t rows = by_lines ? lines : gemm->k;
    const uint64_t columns = by_lines ? gemm->k : lines;
    operand->stride = columns + gap;
    char *host = must_allocate(rows * operand->stride, bytes);
    memset(host, POISON_BYTE, rows * operand->stride * bytes);
    for (uint64_t row = 0; row < rows; row++) {
        for (uint64_t column = 0; column < columns; column++) {
            const uint64_t word = input_encode_integer(
                format, small_integer(period, by_lines ? row : column, by_lines ? column : row));
            memcpy(host + (row * operand->stride + column) * bytes, &word, bytes);
        }
    }
    operand->data = upload(host, rows * operand->stride * bytes);
}

static uint64_t output_bytes(const struct gemm *gemm) {
    return gemm->epilogue == GEMM_STORE_BF16 ? sizeof(uint16_t) : gemm_sum_bytes(gemm->precision);
}

static void put_output(const struct gemm *gemm, char *c, uint64_t index, double value) {
    union {
        double fp64;
        float fp32;
        int32_t int32;
    } output = {value};
    if (gemm->precision == PRECISION_INT8) {
        output.int32 = (int32_t)value;
    } else if (gemm->epilogue == GEMM_STORE_BF16) {
        int exponent = 0;
        const double mantissa = nearbyint(256 * frexp(value, &exponent));
        output.fp32 = (float)ldexp(mantissa, exponent - 8);
        output.int32 >>= 16;
    } else if (gemm->precision != PRECISION_FP64) {
        output.fp32 = (float)value;
    }
    memcpy(c + index * output_bytes(gemm), &output, output_bytes(gemm));
}

static double held_before(uint64_t index) {
    return (double)(index % 101) - 50;
}

static uint64_t c_elements(const struct gemm *gemm) {
    return (gemm->m + 1) * gemm->c_stride; // a row and some columns more, which must not change
}

static void *make_c(const struct gemm *gemm) {
    char *host = must_allocate(c_elements(gemm), output_bytes(gemm));
    for (uint64_t i = 0; i < c_elements(gemm); i++) {
        put_output(gemm, host, i, held_before(i));
    }
    return upload(host, c_elements(gemm) * output_bytes(gemm));
}

static void assert_c_is_right(const struct gemm *gemm, double scale) {
    static double sums[A_PERIOD][B_PERIOD];
    for (uint64_t i = 0; i < min_u64(A_PERIOD, gemm->m); i++) {
        for (uint64_t j = 0; j < min_u64(B_PERIOD, gemm->n); j++) {
            sums[i][j] = 0;
            for (uint64_t k = 0; k < gemm->k; k++) {
                sums[i][j] += small_integer(A_PERIOD, i, k) * small_integer(B_PERIOD, j, k);
            }
        }
    }
    const uint64_t bytes = output_bytes(gemm);
    char *actual = must_allocate(c_elements(gemm), bytes);
    assert_true(gpu_copy(&gpu, actual, gemm->c, c_elements(gemm) * bytes));
    for (uint64_t i = 0; i < c_elements(gemm); i++) {
        const uint64_t row = i / gemm->c_stride;
        const uint64_t column = i % gemm->c_stride;
        const double sum = sums[row % A_PERIOD][column % B_PERIOD];
        double value = held_before(i);
        if (row < gemm->m && column < gemm->n) {
            value = gemm->epilogue == GEMM_SUBTRACT ? value - scale * sum
                                                    : sum + (gemm->residual ? value : 0);
        }
        char expected[sizeof(double)];
        put_output(gemm, expected, 0, value);
        if (memcmp(expected, actual + i * bytes, bytes) != 0) {
            fail_msg("%s %ux%ux%u, majors %d %d, epilogue %d: row %d, column %d is not %g",
                     precision_name(gemm->precision), gemm->m, gemm->n, gemm->k, gemm->a.major,
                     gemm->b.major, gemm->epilogue, (int)row, (int)column, value);
        }
    }
    free(actual);
}

static void make_matrices(struct gemm *gemm, uint64_t gap, uint64_t c_gap) {
    make_operand(gemm, &gemm->a, A_PERIOD, gemm->m, gap);
    make_operand(gemm, &gemm->b, B_PERIOD, gemm->n, gap);
    gemm->c_stride = gemm->n + c_gap;
    gemm->c = make_c(gemm);
}

static void assert_multiplies(struct gemm gemm, struct gemm_shape shape, uint64_t gap,
                              uint64_t c_gap, bool with_extra) {
    const size_t mark = gpu_mark(&gpu);
    const float scale = with_extra ? 0.25F : 1;
    gemm.m = shape.m;
    gemm.n = shape.n;
    gemm.k = shape.k;
    make_matrices(&gemm, gap, c_gap);
    if (with_extra && gemm.epilogue == GEMM_SUBTRACT) {
        gemm.scale = upload(memcpy(must_allocate(1, sizeof scale), &scale, sizeof scale), 4);
    } else if (with_extra) {
        gemm.residual = make_c(&gemm);
    }
    assert_int_equal(gemm_launch(&gpu.device, &gemm, gpu.stream), cudaSuccess);
    assert_c_is_right(&gemm, scale);
    assert_true(gpu_release_to(&gpu, mark));
}

// The last has the large tiles, and on a GPU several for each SM.
static const struct gemm_shape shapes[] = {
    {1, 1, 1},
    {65, 67, 33},
    {72, 136, 16},
    {BY_BUILD(2600, 8), BY_BUILD(3336, 16), BY_BUILD(336, 16)}};

TEST(every_format_subtracts_and_stores_at_ragged_sizes) {
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const bool scales = precision > PRECISION_FP32 && precision != PRECISION_INT8;
        struct gemm gemm = {.precision = precision, .b.major = gemm_b_major(precision)};
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            gemm.epilogue = GEMM_STORE;
            assert_multiplies(gemm, shapes[i], 16, 4, false);
            gemm.epilogue = GEMM_SUBTRACT;
            assert_multiplies(gemm, shapes[i], 16, 4, scales);
        }
    }
}

TEST(an_update_takes_any_c_and_blocks_that_end_early) {
    const struct gemm_shape shape = {BY_BUILD(2601, 65), BY_BUILD(3333, 67), 24};
    const struct gemm gemm = {
        .precision = PRECISION_FP16, .epilogue = GEMM_SUBTRACT, .tiles_per_block = 2};
    assert_multiplies(gemm, shape, 0, 0, true);
    assert_multiplies(gemm, shape, 0, 4 - shape.n % 4, true);
}

TEST(wide_updates_are_exact_in_large_tiles_and_with_dense_rows) {
    const struct gemm_shape dense[] = {{65, 67, 33}, {64, 128, 16}, {450, 1540, 4}};
    for (size_t i = 0; i < 2 * COUNT_OF(dense); i++) {
        const struct gemm gemm = {.precision = i % 2 ? PRECISION_FP32 : PRECISION_FP64,
                                  .b.major = GEMM_MN_MAJOR,
                                  .epilogue = GEMM_SUBTRACT};
        assert_multiplies(gemm, dense[i / 2], 0, 0, false);
    }
}

TEST(bf16_has_every_layout_and_output_with_or_without_a_residual) {
    for (unsigned form = 0; form < 16; form++) {
        const struct gemm gemm = {.precision = PRECISION_BF16,
                                  .a.major = form & 1,
                                  .b.major = form >> 1 & 1,
                                  .epilogue = form & 4 ? GEMM_STORE_BF16 : GEMM_STORE};
        assert_multiplies(gemm, shapes[2], 8, 8, form & 8);
        assert_multiplies(gemm, shapes[3], 8, 8, form & 8);
    }
}

// Runs the product, and gives its records, which the GPU owns.
static const struct tile_record *recorded(struct gemm gemm, uint64_t tiles) {
    struct tile_record *records = NULL;
    const uint64_t bytes = tiles * sizeof *records;
    gemm.records = upload(must_allocate(tiles, sizeof *records), bytes);
    assert_int_equal(gemm_launch(&gpu.device, &gemm, gpu.stream), cudaSuccess);
    assert_true(gpu_allocate_host(&gpu, &records, bytes) &&
                gpu_copy(&gpu, records, gemm.records, bytes));
    return records;
}

TEST(a_shift_moves_tiles_and_keeps_digests_which_see_a_bit_that_rounding_hides) {
    struct gemm gemm = {.precision = PRECISION_BF16,
                        .m = BY_BUILD(2600, 72),
                        .n = BY_BUILD(3336, 136),
                        .k = 16,
                        .epilogue = GEMM_STORE_BF16};
    make_matrices(&gemm, 0, 0);
    const uint64_t tiles = gemm_record_count(gemm_tiling_of(&gpu.device, &gemm), gemm.m, gemm.n);
    const struct tile_record *first = recorded(gemm, tiles);
    struct gemm_injection *injection = must_allocate(1, sizeof *injection);
    injection->sm = GEMM_ANY_SM;
    gemm.injection = upload(injection, sizeof *injection);
    gemm.shift = 1;
    const struct tile_record *second = recorded(gemm, tiles);
    uint64_t changed = 0;
    uint64_t moved = 0;
    for (uint64_t i = 0; i < tiles; i++) {
        assert_true(first[i].computed && second[i].computed);
        changed += first[i].digest != second[i].digest;
        moved += first[i].sm != second[i].sm;
    }
    assert_int_equal(changed, 1);
    assert_true(moved > tiles / 2); // the GPU places the blocks, and may undo a few moves
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_subtracts_and_stores_at_ragged_sizes),
        cmocka_unit_test(an_update_takes_any_c_and_blocks_that_end_early),
        cmocka_unit_test(wide_updates_are_exact_in_large_tiles_and_with_dense_rows),
        cmocka_unit_test(bf16_has_every_layout_and_output_with_or_without_a_residual),
        cmocka_unit_test(a_shift_moves_tiles_and_keeps_digests_which_see_a_bit_that_rounding_hides),
    };
    return cmocka_run_group_tests(tests, open_gpu, close_gpu);
}
