// What a trial tells its user: the running table, the metrics and the closing notes.
#include "check/findings.h"
#include "workloads/matmul_stress/stress.h"

#include <math.h>
#include <stdio.h>

static double verified_sms(const struct stress *stress) {
    return stress->launcher.plan ? (double)load_verified_sms(&stress->load) : NAN;
}

void stress_report(void *context, const struct telemetry_summary *sensors) {
    const struct stress *stress = context;
    const struct load *load = &stress->load;
    const struct layout *layout = &stress->launcher.layout;
    struct result *result = &stress->load.trial->result;
    const struct gemm_shape shape = stress->set.shape;
    const uint64_t bytes = precision_bytes(layout->precision) * (shape.m + shape.n) * shape.k +
                           gemm_sum_bytes(layout->precision) * shape.m * shape.n;
    const double product_share = load->seconds / (load->seconds + load->untimed_seconds);
    result_metric(result, "flops_per_joule",
                  load_rate(load) * product_share / sensors->power.value);
    result_metric(result, "products_verified", (double)stress->products_verified);
    result_metric(result, "sms_verified", verified_sms(stress));
    result_metric(result, "flops_per_byte", load->work_per_repeat / (double)bytes);
    result_metric(result, "working_set_bytes", (double)matrices_bytes(layout));
    result_metric(
        result, "memory_bytes",
        (double)(min_u64(stress->ring.count, load->repeats) * layout->c_bytes +
                 min_u64(stress->ring.count, load->sets) * (layout->a_bytes + layout->b_bytes)));

    value_set(result->details, "input_sets", value_integer((int64_t)load->sets));
    value_set(result->details, "tile_rows", value_integer(layout->tiling.rows));
    value_set(result->details, "tile_columns", value_integer(layout->tiling.columns));
    value_set(
        result->details, "launches_per_product",
        value_integer((int64_t)divide_up(stress->launcher.slots, stress->launcher.slice_slots)));
    value_set(result->details, "k_splits", value_integer(layout->splits));
    value_set(result->details, "sample_error_ratio", value_real(stress->worst_sample_error));
    if (stress->launcher.plan) {
        value_set(result->details, "tiles_on_one_sm",
                  value_integer((int64_t)stress->tiles_on_one_sm));
    } else {
        value_set(result->details, "environment", gemm_cublas_environment());
        value_set(result->details, "read_back_seconds", value_real(load->untimed_seconds));
    }

    char label[32];
    snprintf(label, sizeof label, "%-6s %-4s", stress_variants[stress->kernel.variant].name,
             precision_name(layout->precision));
    load_log_row(load, label);
}

static void warn_of_partial_load(const struct stress *stress) {
    if (stress_load_is_partial(&stress->load.run->gpu->device, stress->load.run->job)) {
        result_finding(&stress->load.trial->result, FINDING_PARTIAL_LOAD,
                       "the load was partial: this card reaches full power only with cuBLASLt, "
                       "which is not installed");
    }
}

static void give_verdict(const struct stress *stress) {
    struct result *result = &stress->load.trial->result;
    const int sm_count = stress->load.run->gpu->device.sm_count;
    if (stress->load.mismatches == 0 && verified_sms(stress) < sm_count) {
        result_finding(
            result, FINDING_PARTLY_COVERED,
            "only %.0f of the %d SMs did verified work: run for longer, or at a larger size",
            verified_sms(stress), sm_count);
    }
    warn_of_partial_load(stress);
    result_pass(result);
}

void stress_conclude(struct stress *stress, bool finished) {
    struct result *result = &stress->load.trial->result;
    if (stress->load.mismatches > 0) {
        result_note(result, "To replay the first fault's inputs on every SM:\n%s",
                    value_get_text(result->details, "replay"));
    }
    if (finished) {
        give_verdict(stress);
    }
}
