#include "report/layout.h"

#include "core/allocate.h"
#include "core/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct result_group group_from(const struct result *first) {
    struct result_group group = {first, first, 0};
    while (group.end && text_equal(first->workload, group.end->workload) &&
           text_equal(first->device, group.end->device) &&
           text_equal(first->host, group.end->host)) {
        group.end = group.end->next;
        group.count++;
    }
    return group;
}

enum unit unit_of(const struct result *result, const char *name) {
    const struct metric *metric = result ? metric_find(result_definitions(result), name) : NULL;
    return metric ? metric->unit : unit_from_name(name);
}

// A param that some results lack, such as a block shape beside a CPU's result, varies.
bool param_varies(struct result_group group, const char *name) {
    GROUP_EACH(result, group) {
        if (!value_same_field(result->params, group.first->params, name)) {
            return true;
        }
    }
    return false;
}

static double speed_of(const struct result *result, const struct metric *headline) {
    double number = value_get_number(result->metrics, headline->name);
    if (result->status != STATUS_PASS) {
        return NAN;
    }
    return headline->better == BETTER_LOWER ? 1 / number : number;
}

double slowdown_in_group(struct result_group group, const struct result *result) {
    const struct metric *headline = metric_with_role(result_definitions(result), METRIC_HEADLINE);
    if (!headline) {
        return NAN;
    }
    const struct value *params = result->params;
    double fastest = NAN;
    GROUP_EACH(other, group) {
        const struct value *its = other->params;
        if (other != result && value_same_field(params, its, PARAM_SIZE) &&
            value_same_field(params, its, PARAM_SIZE_Y) &&
            value_same_field(params, its, PARAM_SIZE_Z) &&
            value_same_field(params, its, PARAM_PRECISION)) {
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

char *param_to_text(const struct result *result, const struct value *param) {
    const struct workload *workload = workload_find(result->workload);
    const char *name = param ? param->name : "";
    bool in_bytes = workload && workload->size_kind == SIZE_BYTES && strcmp(name, PARAM_SIZE) == 0;
    return value_to_text(param, in_bytes ? UNIT_BYTES : unit_from_name(name));
}

char *result_label(struct result_group group, const struct result *result) {
    char *label = must_copy_text(result->variant ? result->variant : "-");
    VALUE_EACH(param, result->params) {
        if (param->kind != VALUE_NULL && param_varies(group, param->name)) {
            char *text = param_to_text(result, param);
            bool speaks_for_itself = strcmp(param->name, PARAM_PRECISION) == 0;
            text_append(&label, " %s%s%s", speaks_for_itself ? "" : param->name,
                        speaks_for_itself ? "" : "=", text);
            free(text);
        }
    }
    return label;
}

char *device_label(const struct device *device) {
    const char *host = device ? device->host : NULL;
    return must_format(
        "%s%sGPU %s", host ? host : "", host ? " " : "",
        quantity(device && device_number(device) >= 0 ? (double)device_number(device) : NAN,
                 UNIT_COUNT)
            .text);
}
