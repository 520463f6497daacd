#include "report/layout.h"

#include "core/allocate.h"
#include "core/units.h"
#include "gpubench/report.h"
#include "gpubench/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const struct value *report_device(const struct value *report, const struct value *result) {
    VALUE_EACH(device, value_get(report, "devices")) {
        if (value_equal(value_get(device, "uuid"), value_get(result, "device")) &&
            value_same_field(device, result, "host")) {
            return device;
        }
    }
    return NULL;
}

struct result_group group_from(const struct value *first) {
    struct result_group group = {first, first, 0};
    while (group.end && value_same_field(first, group.end, "workload") &&
           value_same_field(first, group.end, "device") &&
           value_same_field(first, group.end, "host")) {
        group.end = group.end->next;
        group.count++;
    }
    return group;
}

const struct metric *metrics_of(const struct value *result) {
    static const struct metric NONE[] = {{0}};
    const struct workload *workload = workload_find(value_get_text(result, "workload"));
    return workload && workload->metrics ? workload->metrics : NONE;
}

enum unit unit_of(const struct value *result, const char *name) {
    const struct metric *metric = metric_find(metrics_of(result), name);
    return metric ? metric->unit : unit_from_name(name);
}

// A param that some results lack, such as a block shape beside a CPU's result, varies.
bool param_varies(struct result_group group, const char *name) {
    GROUP_EACH(result, group) {
        if (!value_same_field(value_get(result, "params"), value_get(group.first, "params"),
                              name)) {
            return true;
        }
    }
    return false;
}

static double speed_of(const struct value *result, const struct metric *headline) {
    double number = value_get_number(value_get(result, "metrics"), headline->name);
    if (status_of(result) != STATUS_PASS) {
        return NAN;
    }
    return headline->better == BETTER_LOWER ? 1 / number : number;
}

double slowdown_in_group(struct result_group group, const struct value *result) {
    const struct metric *headline = metric_headline(metrics_of(result));
    if (!headline) {
        return NAN;
    }
    const struct value *params = value_get(result, "params");
    double fastest = NAN;
    GROUP_EACH(other, group) {
        const struct value *its = value_get(other, "params");
        if (other != result && value_same_field(params, its, "size") &&
            value_same_field(params, its, "size_y") && value_same_field(params, its, "precision")) {
            fastest = fmax(fastest, speed_of(other, headline));
        }
    }
    double slowdown = fastest / speed_of(result, headline);
    return slowdown < 1 ? 1 : slowdown;
}

static char *join_children(const struct value *parent, enum unit unit) {
    char *text = must_copy_text(parent->count ? "" : "none");
    VALUE_EACH(child, parent) {
        char *part = value_to_text(child, child->name ? unit_from_name(child->name) : unit);
        text_append(&text, child->kind == VALUE_RECORD ? "%s%s%s(%s)" : "%s%s%s%s",
                    child == parent->first ? "" : ", ", child->name ? child->name : "",
                    child->name ? " " : "", part);
        free(part);
    }
    return text;
}

char *value_to_text(const struct value *value, enum unit unit) {
    switch (value ? value->kind : VALUE_NULL) {
    case VALUE_BOOL:
        return must_copy_text(value->integer ? "yes" : "no");
    case VALUE_TEXT:
        return must_copy_text(value->text);
    case VALUE_LIST:
    case VALUE_RECORD:
        return join_children(value, unit);
    default:
        return must_copy_text(quantity(value_number(value), unit).text);
    }
}

char *param_to_text(const struct value *result, const struct value *param) {
    const struct workload *workload = workload_find(value_get_text(result, "workload"));
    const char *name = param ? param->name : "";
    bool in_bytes = workload && workload->size_kind == SIZE_BYTES && strcmp(name, "size") == 0;
    return value_to_text(param, in_bytes ? UNIT_BYTES : unit_from_name(name));
}

char *result_label(struct result_group group, const struct value *result) {
    char *label = value_to_text(value_get(result, "variant"), UNIT_NUMBER);
    VALUE_EACH(param, value_get(result, "params")) {
        if (param->kind != VALUE_NULL && param_varies(group, param->name)) {
            char *text = param_to_text(result, param);
            bool speaks_for_itself = strcmp(param->name, "precision") == 0;
            text_append(&label, " %s%s%s", speaks_for_itself ? "" : param->name,
                        speaks_for_itself ? "" : "=", text);
            free(text);
        }
    }
    return label;
}

char *device_label(const struct value *device) {
    const char *host = value_get_text(device, "host");
    return must_format("%s%sGPU %s", host ? host : "", host ? " " : "",
                       quantity(value_get_number(device, "index"), UNIT_COUNT).text);
}
