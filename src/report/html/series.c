// Each result counts its time from its own start. The charts lay them end to end in the order in
// which they ran, and every GPU starts the same work at the same place.
#include "report/html/series.h"

#include "core/allocate.h"
#include "report/html/plot.h"
#include "report/html/plots.h"

#include <math.h>
#include <stdlib.h>

// A field of the series, with the field that limits it.
struct series_field {
    const char *name, *title, *limit_name;
    enum unit unit;
};

// The part of the time axis that one kind of work takes.
struct stretch {
    double start, seconds;
    const char *name; // its number format, or else its variant
};

static struct stretch *stretch_of(struct map *stretches, const struct section *section,
                                  const struct result *result) {
    struct section pooled = *section;
    pooled.pools_gpus = true;
    char *work = section_label(&pooled, result, false);
    struct stretch *stretch = map_item(stretches, work, sizeof *stretch);
    free(work);
    return stretch;
}

static struct map lay_end_to_end(const struct section *section) {
    struct map stretches = {0};
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        struct stretch *stretch = stretch_of(&stretches, section, result);
        const char *format = value_get_text(result->params, PARAM_PRECISION);
        stretch->name =
            format && map_find(&section->varying, PARAM_PRECISION) ? format : result->variant;
        VALUE_EACH(point, result->series) {
            stretch->seconds = fmax(stretch->seconds, value_get_number(point, SERIES_TIME));
        }
    }
    double start = 0;
    MAP_EACH(struct stretch, stretch, stretches) {
        stretch->start = start;
        start += stretch->seconds;
    }
    return stretches;
}

// One GPU has a line for each kind of work. Several have a line each, and guides name the work.
static char *line_label(const struct section *section, const struct result *result) {
    if (!section->several_gpus) {
        return section_label(section, result, false);
    }
    char *label = index_gpu_label(section->index, ORIGIN_OF(result));
    if (section->several_runs) {
        text_append(&label, " %s", index_started(section->index, result));
    }
    return label;
}

static void name_stretches(struct plot *plot, const struct map *stretches) {
    struct guide *guide = &plot->guides[1];
    for (size_t i = 0; i < stretches->count && guide < plot->guides + GUIDE_LIMIT; i++) {
        const struct stretch *stretch = stretches->entries[i].item;
        if (stretch->seconds > 0) {
            *guide++ = (struct guide){stretch->name, GUIDE_UPRIGHT,
                                      stretch->start + stretch->seconds, NAN, UNIT_SECONDS};
        }
    }
}

static void draw_field(FILE *stream, const struct section *section, struct map *stretches,
                       struct series_field field) {
    char *title = must_format("%s over time", field.title);
    struct plot plot = {.title = title,
                        .x = {"time", UNIT_SECONDS, SCALE_LINEAR},
                        .y = {.unit = field.unit, .scale = SCALE_LINEAR}};
    double limit = NAN;
    for (size_t i = 0; i < section->count; i++) {
        const struct result *result = section->results[i];
        const double start = stretch_of(stretches, section, result)->start;
        char *label = line_label(section, result);
        VALUE_EACH(point, result->series) {
            plot_add(&plot, label, start + value_get_number(point, SERIES_TIME),
                     value_get_number(point, field.name));
            limit = field.limit_name ? fmax(limit, value_get_number(point, field.limit_name)) : NAN;
        }
        free(label);
    }
    plot.guides[0] = (struct guide){"limit", GUIDE_LEVEL, limit, limit, field.unit};
    if (section->several_gpus && stretches->count > 1) {
        name_stretches(&plot, stretches);
    }
    plot_finish(stream, &plot, stretches->count > 1 ? 2 : 3);
    free(title);
}

void html_series(FILE *stream, const struct section *section) {
    static const struct series_field SENSORS[] = {
        {SERIES_POWER, "power", SERIES_POWER_LIMIT, UNIT_WATTS},
        {SERIES_TEMPERATURE, "temperature", NULL, UNIT_CELSIUS},
        {SERIES_SM_CLOCK, "SM clock", NULL, UNIT_HERTZ},
    };
    struct map stretches = lay_end_to_end(section);
    const struct metric *rate = rate_metric(section->definitions);
    if (rate) {
        draw_field(stream, section, &stretches,
                   (struct series_field){rate->name, "rate", NULL, rate->unit});
    }
    for (size_t i = 0; i < COUNT_OF(SENSORS); i++) {
        draw_field(stream, section, &stretches, SENSORS[i]);
    }
    map_free(&stretches, free);
}
