// Gauges for node_exporter's textfile collector, which drops a whole file that repeats a series
// or splits a family. So samples are gathered by family and labels before any is written.
#include "core/allocate.h"
#include "report/escape.h"
#include "report/index.h"
#include "report/renderers.h"
#include "report/wording.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define STATUS_SCALE "0 pass, 1 fail, 3 error, 4 incomplete."

struct exposition {
    FILE *stream;
    struct report_index index;
    struct value *common_labels;
};

static const char *const label_escapes[ASCII_COUNT] = {
    ['\\'] = "\\\\", ['"'] = "\\\"", ['\n'] = "\\n"};

// Makes `name` a legal name, in place.
static char *legal_name(char *name) {
    for (char *letter = name; *letter; letter++) {
        *letter = isalnum((unsigned char)*letter) ? (char)tolower(*letter) : '_';
    }
    return name;
}

// Some endings are kept for counters and histograms: bytes_total becomes gpubench_total_bytes.
static char *family_name(const char *metric) {
    static const char *const reserved[] = {"_total", "_count", "_sum", "_bucket"};
    const char *ending = strrchr(metric, '_');
    for (size_t i = 0; ending && i < COUNT_OF(reserved); i++) {
        if (strcmp(ending, reserved[i]) == 0) {
            return legal_name(
                must_format("gpubench%s_%.*s", ending, (int)(ending - metric), metric));
        }
    }
    return legal_name(must_format("gpubench_%s", metric));
}

// To Prometheus an empty label is an absent one.
static void set_label(struct value *labels, const char *name, const char *text) {
    if (text && *text) {
        value_set(labels, name, value_text(text));
    }
}

static struct value *gpu_labels(const struct exposition *exposition, struct origin origin) {
    struct value *labels = value_copy(exposition->common_labels);
    const struct device *device = index_device(&exposition->index, origin);
    set_label(labels, "host", origin.host);
    if (device && device_number(device) >= 0) {
        value_set(labels, "gpu", value_format("%d", device_number(device)));
    }
    set_label(labels, "uuid", origin.device);
    return labels;
}

static struct value *result_labels(const struct exposition *exposition,
                                   const struct result *result) {
    struct value *labels = gpu_labels(exposition, ORIGIN_OF(result));
    set_label(labels, "workload", result->workload);
    set_label(labels, "variant", result->variant);
    set_label(labels, "shared_with", result->shared_with);
    VALUE_EACH(param, result->params) {
        bool usable = isalpha((unsigned char)param->name[0]) && !value_get(labels, param->name);
        char *name = legal_name(must_format("%s%s", usable ? "" : "param_", param->name));
        char *text = plain_text(param);
        set_label(labels, name, tells_work(param) ? text : NULL);
        free(text);
        free(name);
    }
    return labels;
}

// The labels of one or more samples, and what the result or verdict behind them gives.
struct series {
    struct value *labels;
    enum status status;
    const char *started;
    const struct value *metrics;
};

static void free_series(void *item) {
    struct series *series = item;
    value_free(series->labels);
    free(series);
}

// Takes over the labels. Of series with equal labels the worst stands, and then the latest.
static void add_series(struct map *all, struct series offered) {
    if (offered.status == STATUS_SKIP) {
        value_free(offered.labels);
        return;
    }
    char *key = must_copy_text("");
    for (const struct value *label = next_by_name(offered.labels, ""); label;
         label = next_by_name(offered.labels, label->name)) {
        text_append(&key, "%s=%s\n", label->name, label->text);
    }
    struct series *series = map_item(all, key, sizeof *series);
    free(key);
    value_free(series->labels);
    series->labels = offered.labels;
    if (offered.status > series->status ||
        (offered.status == series->status && strcmp(offered.started, series->started) >= 0)) {
        *series = offered;
    }
}

static void write_family(FILE *stream, const char *name, const char *help) {
    fprintf(stream, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

// The value follows.
static void write_sample(FILE *stream, const char *name, const struct value *labels) {
    fprintf(stream, "%s{", name);
    VALUE_EACH(label, labels) {
        fprintf(stream, "%s%s=\"", label == labels->first ? "" : ",", label->name);
        write_escaped(stream, label->text, label_escapes);
        fputc('"', stream);
    }
    fputs("} ", stream);
}

static void write_statuses(FILE *stream, const char *name, const char *help,
                           const struct map *all) {
    for (size_t i = 0; i < all->count; i++) {
        const struct series *series = all->entries[i].item;
        if (i == 0) {
            write_family(stream, name, help);
        }
        write_sample(stream, name, series->labels);
        fprintf(stream, "%d\n", status_exit_code(series->status));
    }
}

static void write_run(const struct exposition *exposition) {
    FILE *stream = exposition->stream;
    const struct report *report = exposition->index.report;
    write_family(stream, "gpubench_status", "The run's verdict: " STATUS_SCALE);
    write_sample(stream, "gpubench_status", exposition->common_labels);
    fprintf(stream, "%d\n", status_exit_code(report->status));
    const time_t started = parse_started(report->started);
    if (started >= 0) {
        write_family(stream, "gpubench_started_timestamp_seconds", "When the run started.");
        write_sample(stream, "gpubench_started_timestamp_seconds", exposition->common_labels);
        fprintf(stream, "%lld\n", (long long)started);
    }
}

static void write_gpus(const struct exposition *exposition) {
    struct map all = {0};
    LIST_EACH(verdict, exposition->index.verdicts) {
        if (verdict->device || verdict->host) {
            struct value *labels = gpu_labels(exposition, ORIGIN_OF(verdict));
            set_label(labels, "name", index_device_name(&exposition->index, ORIGIN_OF(verdict)));
            add_series(&all, (struct series){labels, verdict->status, "", NULL});
        }
    }
    write_statuses(exposition->stream, "gpubench_gpu_status", "One GPU's verdict: " STATUS_SCALE,
                   &all);
    map_free(&all, free_series);
}

// For a family whose labels say it all. Frees the series.
static void write_ones(FILE *stream, const char *name, const char *help, struct map *all) {
    for (size_t i = 0; i < all->count; i++) {
        if (i == 0) {
            write_family(stream, name, help);
        }
        write_sample(stream, name, ((const struct series *)all->entries[i].item)->labels);
        fputs("1\n", stream);
    }
    map_free(all, free_series);
}

// A finding's text is no label: it holds figures, and each new text would be a new series.
static void write_findings(const struct exposition *exposition) {
    struct map all = {0};
    LIST_EACH(verdict, exposition->index.verdicts) {
        LIST_EACH(finding, verdict->findings) {
            struct value *labels = gpu_labels(exposition, ORIGIN_OF(verdict));
            set_label(labels, "code", finding->code);
            set_label(labels, "severity", severity_names[finding->severity]);
            set_label(labels, "action", action_names[finding->action]);
            set_label(labels, "allowed", finding->allowed ? "true" : NULL);
            add_series(&all, (struct series){labels, STATUS_PASS, "", NULL});
        }
    }
    write_ones(exposition->stream, "gpubench_finding",
               "Something that was noticed about a GPU or its node, and what to do next.", &all);
}

static void write_identities(const struct exposition *exposition) {
    struct map all = {0};
    LIST_EACH(device, exposition->index.report->devices) {
        struct value *labels =
            gpu_labels(exposition, (struct origin){device->uuid, device->host, NULL});
        set_label(labels, "name", device->name);
        struct value *identity = device_identity(device);
        value_set(identity, "power_limit_watts", value_real(device->power_limit_watts));
        VALUE_EACH(field, identity) {
            char *text = plain_text(field);
            set_label(labels, field->name, text);
            free(text);
        }
        value_free(identity);
        add_series(&all, (struct series){labels, STATUS_PASS, "", NULL});
    }
    write_ones(exposition->stream, "gpubench_gpu_info",
               "What it takes to find a GPU and return it.", &all);
}

static void write_metric(FILE *stream, const char *family, const char *metric,
                         const struct map *all) {
    write_family(stream, family,
                 "A figure of each result, as 'gpubench WORKLOAD --help' defines it.");
    for (size_t i = 0; i < all->count; i++) {
        const struct series *series = all->entries[i].item;
        const struct value *figure = value_get(series->metrics, metric);
        if (figure && figure->kind != VALUE_NULL) {
            char *text = plain_text(figure);
            write_sample(stream, family, series->labels);
            fprintf(stream, "%s\n", text);
            free(text);
        }
    }
}

static void write_results(const struct exposition *exposition) {
    struct map all = {0};
    struct map families = {0};
    LIST_EACH(result, exposition->index.report->results) {
        add_series(&all,
                   (struct series){result_labels(exposition, result), result->status,
                                   index_started(&exposition->index, result), result->metrics});
        VALUE_EACH(metric, result->metrics) {
            if (metric->kind != VALUE_NULL) {
                char *family = family_name(metric->name);
                *map_place(&families, family) = metric->name;
                free(family);
            }
        }
    }
    write_statuses(exposition->stream, "gpubench_result_status",
                   "One result's verdict: " STATUS_SCALE, &all);
    MAP_EACH(const char, metric, families) {
        write_metric(exposition->stream, MAP_KEY(metric), metric, &all);
    }
    map_free(&families, NULL);
    map_free(&all, free_series);
}

// `command` keeps the files of two commands in one collector folder from repeating a series.
static struct value *common_labels(const struct report *report) {
    struct value *labels = value_record();
    set_label(labels, "command", command_name(report));
    set_label(labels, "simulated", report->simulated ? "true" : NULL);
    set_label(labels, "injected", report->injected ? "true" : NULL);
    return labels;
}

void render_prometheus(FILE *stream, const struct report *report, struct render_style style) {
    (void)style;
    struct exposition exposition = {stream, index_open(report), common_labels(report)};
    write_run(&exposition);
    write_gpus(&exposition);
    write_findings(&exposition);
    write_identities(&exposition);
    write_results(&exposition);
    value_free(exposition.common_labels);
    index_close(&exposition.index);
}
