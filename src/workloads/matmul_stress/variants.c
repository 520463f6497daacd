#include "workloads/matmul_stress/variants.h"

#include "gpubench/scale.h"
#include "linalg/gemm/cublas.h"

#define MATMUL_NAIVE_DEFAULT_SIZE BY_BUILD("1024", "48")
#define MATMUL_LEAST_JUDGED_SIDE BY_BUILD(4096, 96)

#define PLAIN_FORMATS (PRECISION_BIT(PRECISION_FP64) | PRECISION_BIT(PRECISION_FP32))

const struct variant stress_variants[] = {
    [STRESS_AUTO] = {.name = "auto",
                     .help = "the fastest built-in kernel for the card and format",
                     .stands_for_another = true},
    [STRESS_WGMMA] = {.name = "wgmma",
                      .help = "the tensor cores of Hopper (compute capability 9.0)",
                      .on_request = true,
                      .precisions = PRECISIONS_ALL & ~PLAIN_FORMATS},
    [STRESS_MMA] = {.name = "mma",
                    .help = "the tensor cores of compute capability 8.0 and later",
                    .on_request = true,
                    .precisions = PRECISIONS_ALL & ~PRECISION_BIT(PRECISION_FP32)},
    [STRESS_WMMA] = {.name = "wmma",
                     .help = "the tensor cores of compute capability 7.0 and later",
                     .on_request = true,
                     .precisions = PRECISION_BIT(PRECISION_FP16) | PRECISION_BIT(PRECISION_INT8)},
    [STRESS_TILED] = {.name = "tiled",
                      .help =
                          "the FMA units of any card, with tiles in shared memory and registers",
                      .on_request = true,
                      .precisions = PLAIN_FORMATS},
    [STRESS_NAIVE] = {.name = "naive",
                      .help = "one thread for each element, in blocks of 16 by 16",
                      .on_request = true,
                      .precisions = PLAIN_FORMATS,
                      .default_size = MATMUL_NAIVE_DEFAULT_SIZE},
    [STRESS_CUBLAS] = {.name = "cublas",
                       .help = "NVIDIA's cuBLASLt, if it is installed; a fault cannot name its SM",
                       .on_request = true},
    [STRESS_EXTRA] = {.name = "extra",
                      .help =
                          "loads what auto leaves idle: tiled for the fp64 FMA units, and cublas "
                          "for the tensor cores of data-centre Blackwell",
                      .stands_for_another = true,
                      .precisions = PRECISIONS_ALL & ~PRECISION_BIT(PRECISION_FP32)},
    {0},
};

static const enum gemm_method methods[] = {[STRESS_WGMMA] = GEMM_WGMMA,
                                           [STRESS_MMA] = GEMM_MMA,
                                           [STRESS_WMMA] = GEMM_WMMA,
                                           [STRESS_TILED] = GEMM_TILED,
                                           [STRESS_NAIVE] = GEMM_NAIVE};

struct gemm_shape stress_shape(const struct trial *trial) {
    const struct extent size = trial->size;
    return (struct gemm_shape){(uint32_t)size.x, (uint32_t)(size.y ? size.y : size.x),
                               (uint32_t)(size.z ? size.z : size.x)};
}

static bool card_has_format(int capability, enum precision precision, struct error *error) {
    static const int since[PRECISION_COUNT] = {
        [PRECISION_TF32] = 80, [PRECISION_BF16] = 80, [PRECISION_FP8] = 89, [PRECISION_INT8] = 61};
    return capability >= since[precision] ||
           FAIL(error, ERROR_UNSUPPORTED, "%s needs compute capability %d.%d or later",
                precision_name(precision), since[precision] / 10, since[precision] % 10);
}

static bool choose_built_in(const struct device *device, const struct trial *trial,
                            enum stress_variant variant, struct kernel_choice *choice,
                            struct error *error) {
    struct error why;
    choice->variant = variant;
    choice->plan =
        gemm_plan_padded(device, methods[variant], trial->precision, stress_shape(trial), &why);
    return choice->plan ||
           FAIL(error, ERROR_UNSUPPORTED, "the %s kernel for %s %s", stress_variants[variant].name,
                precision_name(trial->precision), why.message);
}

// Where none runs, the reason is that of the kernel that asks least of a card.
static bool choose_fastest(const struct device *device, const struct trial *trial,
                           struct kernel_choice *choice, struct error *error) {
    for (enum stress_variant variant = STRESS_WGMMA; variant <= STRESS_NAIVE; variant++) {
        if (stress_variants[variant].precisions & PRECISION_BIT(trial->precision) &&
            choose_built_in(device, trial, variant, choice, error)) {
            return true;
        }
    }
    return false;
}

double stress_least_peak_share(const struct device *device, const struct trial *trial,
                               enum stress_variant kernel) {
    // mma and wmma have not been timed on the cards that rely on them, so their limits are low.
    static const double SHARES[STRESS_EXTRA] = {
        [STRESS_WGMMA] = 0.45, [STRESS_MMA] = 0.2, [STRESS_WMMA] = 0.12, [STRESS_TILED] = 0.4};
    const struct gemm_shape shape = stress_shape(trial);
    const bool large = min_u64(min_u64(shape.m, shape.n), shape.k) >= MATMUL_LEAST_JUDGED_SIDE;
    struct kernel_choice fastest;
    struct error ignored;
    if (!large || !choose_fastest(device, trial, &fastest, &ignored) || fastest.variant != kernel) {
        return 0;
    }
    // The lanes that 8.6 doubled are hard to feed without TMA: CUTLASS's like kernel reaches 40% of
    // an A10's peak (NVIDIA/cutlass#941).
    const bool starved = device->compute_capability >= 86 && device->compute_capability != 90;
    return kernel == STRESS_TILED && starved ? 0.3 : SHARES[kernel];
}

// Compute capabilities 10 and 11 reach their full rate only through tcgen05, which ours do not use.
static bool needs_cublas(const struct device *device, enum precision precision) {
    const int major = device->compute_capability / 10;
    return (major == 10 || major == 11) && !(PRECISION_BIT(precision) & PLAIN_FORMATS);
}

bool stress_load_is_partial(const struct device *device, const struct job *job) {
    struct error ignored;
    for (const struct trial *trial = job->trials; trial < job->trials + job->trial_count; trial++) {
        if (trial->variant == STRESS_AUTO && needs_cublas(device, trial->precision)) {
            return !gemm_cublas_available(trial->precision, &ignored);
        }
    }
    return false;
}

static bool choose_extra(const struct device *device, const struct trial *trial,
                         struct kernel_choice *choice, struct error *error) {
    struct error why;
    if (!needs_cublas(device, trial->precision)) {
        return trial->precision == PRECISION_FP64
                   ? choose_built_in(device, trial, STRESS_TILED, choice, error)
                   : FAIL(error, ERROR_UNSUPPORTED, "on this card auto leaves nothing idle in %s",
                          precision_name(trial->precision));
    }
    *choice = (struct kernel_choice){STRESS_CUBLAS, NULL};
    return gemm_cublas_available(trial->precision, &why) ||
           FAIL(error, ERROR_UNSUPPORTED,
                "the load was partial, because full power on this card needs cuBLASLt: %s",
                why.message);
}

bool stress_choose_kernel(const struct device *device, const struct trial *trial,
                          struct kernel_choice *choice, struct error *error) {
    TRY(card_has_format(device->compute_capability, trial->precision, error));
    switch (trial->variant) {
    case STRESS_AUTO:
        return choose_fastest(device, trial, choice, error);
    case STRESS_EXTRA:
        return choose_extra(device, trial, choice, error);
    case STRESS_CUBLAS:
        *choice = (struct kernel_choice){STRESS_CUBLAS, NULL};
        return gemm_cublas_available(trial->precision, error);
    default:
        return choose_built_in(device, trial, (enum stress_variant)trial->variant, choice, error);
    }
}

// `--precision fp64` gives one result, as it always has: a limit that a script sets for the tensor
// cores would fail the FMA units, which are half as fast.
bool stress_applies(const struct device *device, const struct job *job, const struct trial *trial) {
    if (trial->variant != STRESS_EXTRA || job->variants_named) {
        return true;
    }
    if (trial->precision != PRECISION_FP64) {
        return needs_cublas(device, trial->precision);
    }
    struct kernel_choice fastest;
    struct error ignored;
    return (job->in_check || !job->precisions_named) &&
           choose_fastest(device, trial, &fastest, &ignored) && fastest.variant != STRESS_TILED;
}

bool stress_supports(const struct device *device, const struct job *job, const struct trial *trial,
                     struct error *error) {
    (void)job;
    struct kernel_choice choice;
    return stress_choose_kernel(device, trial, &choice, error);
}
