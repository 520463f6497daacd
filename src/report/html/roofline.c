#include "report/html/roofline.h"

#include "core/peaks.h"
#include "gpubench/workload.h"
#include "report/html/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)PRECISION_COUNT < (int)GUIDE_LIMIT, "a roof for each format, and the slope");

// NaN where the report holds no measurement.
struct ceilings {
    double flops[PRECISION_COUNT];
    double bytes;
};

// fp32 for work that has no choice of format.
static enum precision precision_of(const struct result *result) {
    const char *name = value_get_text(result->params, PARAM_PRECISION);
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (text_equal(name, precision_name(precision))) {
            return precision;
        }
    }
    return PRECISION_FP32;
}

static double ceiling_in(const struct result *result, enum metric_role role, const char *detail) {
    return fmax(result_figure(result, role), value_get_number(result->details, detail));
}

// The best that any result of the report measured on a card of this model.
static struct ceilings measured_ceilings(const struct report_index *index,
                                         const struct device *card) {
    struct ceilings best = {.bytes = NAN};
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        best.flops[i] = NAN;
    }
    LIST_EACH(result, index->report->results) {
        const struct device *device = index_device(index, ORIGIN_OF(result));
        if (device && strcmp(device->name, card->name) == 0) {
            double *flops = &best.flops[precision_of(result)];
            *flops =
                fmax(*flops, ceiling_in(result, METRIC_ARITHMETIC_ROOF, DETAIL_ARITHMETIC_ROOF));
            best.bytes =
                fmax(best.bytes, ceiling_in(result, METRIC_MEMORY_ROOF, DETAIL_MEMORY_ROOF));
        }
    }
    return best;
}

static double flops_of(const struct result *result) {
    for (const struct metric *metric = result_definitions(result); metric->name; metric++) {
        if (metric->unit == UNIT_FLOPS_PER_SECOND) {
            return value_get_number(result->metrics, metric->name);
        }
        if (metric->unit == UNIT_BYTES_PER_SECOND) {
            return value_get_number(result->metrics, metric->name) *
                   result_figure(result, METRIC_INTENSITY);
        }
    }
    return NAN;
}

// Returns the formats that need a roof. A smaller size would show the cache or the launch, so only
// the end of a sweep is drawn.
static unsigned add_results(struct plot *plot, const struct section *section) {
    unsigned precisions = 0;
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        const double intensity = result_figure(result, METRIC_INTENSITY);
        if (result_figure(result, METRIC_ARITHMETIC_ROOF) > 0) {
            precisions |= PRECISION_BIT(precision_of(result));
        } else if (intensity > 0 && flops_of(result) > 0 && !result_variant(result)->on_host &&
                   section_ends_sweep(section, result)) {
            char *label = section_label(section, result, section->is_sweep);
            plot_add(plot, label, intensity, flops_of(result));
            free(label);
            precisions |= PRECISION_BIT(precision_of(result));
        }
    }
    return precisions;
}

void html_roofline(FILE *stream, const struct section *section, const struct device *card) {
    struct plot plot = {
        .title = "roofline",
        .x = {"operations a byte", UNIT_NUMBER, SCALE_DECADES},
        .y = {.unit = UNIT_FLOPS_PER_SECOND, .scale = SCALE_DECADES},
    };
    const unsigned precisions = add_results(&plot, section);
    if (precisions == 0) {
        return;
    }
    const struct ceilings measured = measured_ceilings(section->index, card);
    bool all_measured = measured.bytes > 0;
    struct guide *guide = plot.guides;
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (precisions & PRECISION_BIT(precision)) {
            double flops = measured.flops[precision];
            all_measured &= flops > 0;
            flops = isnan(flops) && precision == PRECISION_FP32 ? device_fp32_peak(card) : flops;
            *guide++ = (struct guide){precision_name(precision), GUIDE_ROOF, flops, flops,
                                      UNIT_FLOPS_PER_SECOND};
        }
    }
    const double bytes = measured.bytes > 0 ? measured.bytes : card->peak_bytes_per_second;
    *guide = (struct guide){"memory", GUIDE_SLOPE, bytes, bytes, UNIT_BYTES_PER_SECOND};
    plot.remark = all_measured
                      ? "The roofs were measured on this model of GPU."
                      : "Not every roof was measured. Those of memory and fp32 then come from the "
                        "GPU's clocks, and the others are left out. To have them all, give "
                        "gpubench report a saved run of gpubench probe as well.";
    plot_finish(stream, &plot, 0);
}
