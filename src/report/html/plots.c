#include "report/html/plots.h"

#include "core/allocate.h"
#include "gpubench/workload.h"
#include "report/html/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double figure(const struct result *result, const char *name) {
    return value_get_number(result->metrics, name);
}

static bool is_rate(const struct metric *metric) {
    return metric->unit == UNIT_BYTES_PER_SECOND || metric->unit == UNIT_FLOPS_PER_SECOND;
}

const struct metric *rate_metric(const struct metric *definitions) {
    const struct metric *headline = metric_with_role(definitions, METRIC_HEADLINE);
    for (const struct metric *metric = definitions; headline && metric->name; metric++) {
        if (!is_rate(headline) && is_rate(metric)) {
            return metric;
        }
    }
    return headline;
}

const struct device *common_card(const struct section *section) {
    const struct device *card = index_device(section->index, ORIGIN_OF(section->results[0]));
    for (size_t i = 1; i < section->count; i++) {
        const struct device *other = index_device(section->index, ORIGIN_OF(section->results[i]));
        if (!card || !other || strcmp(card->name, other->name) != 0) {
            return NULL;
        }
    }
    return card;
}

// The size whose working set fills the cache, by the power law through the smallest and the
// largest sizes of the first precision. NaN where the results do not say.
static double size_that_fills(const struct section *section, double cache_bytes) {
    const struct result *least = NULL;
    const struct result *most = NULL;
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        if (!(result_figure(result, METRIC_WORKING_SET) > 0 && size_of_result(result) > 0) ||
            (least && !value_equal(value_get(result->params, PARAM_PRECISION),
                                   value_get(least->params, PARAM_PRECISION)))) {
            continue;
        }
        least = least && size_of_result(least) <= size_of_result(result) ? least : result;
        most = most && size_of_result(most) >= size_of_result(result) ? most : result;
    }
    double most_bytes = result_figure(most, METRIC_WORKING_SET);
    double exponent = log(size_of_result(most) / size_of_result(least)) /
                      log(most_bytes / result_figure(least, METRIC_WORKING_SET));
    return size_of_result(most) * pow(cache_bytes / most_bytes, exponent);
}

static void draw_sweep(FILE *stream, const struct section *section, const struct device *card) {
    const struct metric *rate = rate_metric(section->definitions);
    if (!rate || !section->is_sweep) {
        return;
    }
    double cache = card && card->l2_bytes ? (double)card->l2_bytes : NAN;
    double peak = card && rate->unit == UNIT_BYTES_PER_SECOND ? card->peak_bytes_per_second : NAN;
    char *title = section_title(section, must_format("%s against size", rate->label));
    struct plot plot = {
        .title = title,
        .x = {"size", UNIT_COUNT, SCALE_DOUBLINGS},
        .y = {.unit = rate->unit, .scale = SCALE_DECADES},
        .guides = {{"memory peak", GUIDE_LEVEL, peak, peak, UNIT_BYTES_PER_SECOND},
                   {"L2", GUIDE_UPRIGHT, size_that_fills(section, cache), cache, UNIT_BYTES}}};
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        char *label = section_label(section, result, true);
        plot_add(&plot, label, size_of_result(result), figure(result, rate->name));
        free(label);
    }
    plot_finish(stream, &plot, 2);
    free(title);
}

static void draw_curve(FILE *stream, const struct section *section, const struct device *card,
                       const struct metric *metric) {
    const struct metric *set = metric_with_role(section->definitions, METRIC_WORKING_SET);
    if (!set || metric == set) {
        return;
    }
    double cache = card && card->l2_bytes ? (double)card->l2_bytes : NAN;
    char *title = section_title(section, must_format("%s against working set", metric->label));
    struct plot plot = {
        .title = title,
        .x = {"working set in bytes", UNIT_BYTES, SCALE_DOUBLINGS},
        .y = {.unit = metric->unit, .scale = SCALE_LINEAR},
        .guides = {{"L2", GUIDE_UPRIGHT, cache, cache, UNIT_BYTES}},
    };
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        VALUE_EACH(point, value_get(result->details, DETAIL_CURVE)) {
            char *label = section_label(section, result, false);
            plot_add(&plot, label, value_get_number(point, set->name),
                     value_get_number(point, metric->name));
            free(label);
        }
    }
    plot_finish(stream, &plot, 2);
    free(title);
}

void html_plots(FILE *stream, const struct section *section) {
    const struct device *card = common_card(section);
    draw_sweep(stream, section, card);
    for (const struct metric *metric = section->definitions; metric->name; metric++) {
        draw_curve(stream, section, card, metric);
    }
}
