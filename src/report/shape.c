#include "report/shape.h"

#include "gpubench/report.h"
#include "gpubench/result.h"

#include <string.h>

#define KIND(name) (1U << VALUE_##name)

enum {
    ABSENT = 1U << 16,
    OPTIONAL = ABSENT | KIND(NULL),
    NUMBER = KIND(INTEGER) | KIND(REAL),
    SCALAR = NUMBER | KIND(NULL) | KIND(BOOL) | KIND(TEXT),
};

// A table ends with an entry whose name is NULL.
struct rule {
    const char *name;
    unsigned kinds;
    unsigned child_kinds;            // 0 allows any
    const struct rule *child_fields; // where the children are records
};

static const struct rule device_fields[] = {
    {.name = "index", .kinds = KIND(INTEGER) | KIND(NULL)},
    {.name = "uuid", .kinds = KIND(TEXT)},
    {.name = "name", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "host", .kinds = KIND(TEXT) | OPTIONAL},
    {0},
};

static const struct rule result_fields[] = {
    {.name = "workload", .kinds = KIND(TEXT)},
    {.name = "variant", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "device", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "status", .kinds = KIND(TEXT)},
    {.name = "reason", .kinds = KIND(TEXT) | OPTIONAL},
    {.name = "params", .kinds = KIND(RECORD), .child_kinds = SCALAR},
    {.name = "metrics", .kinds = KIND(RECORD), .child_kinds = NUMBER | KIND(NULL)},
    {.name = "faults", .kinds = KIND(LIST) | ABSENT, .child_kinds = KIND(RECORD)},
    {.name = "warnings", .kinds = KIND(LIST) | ABSENT, .child_kinds = KIND(TEXT)},
    {.name = "notes", .kinds = KIND(LIST) | ABSENT, .child_kinds = KIND(TEXT)},
    {.name = "details", .kinds = KIND(RECORD) | ABSENT},
    {.name = "series", .kinds = KIND(LIST) | ABSENT, .child_kinds = KIND(RECORD)},
    {0},
};

static const struct rule verdict_fields[] = {
    {.name = "device", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "status", .kinds = KIND(TEXT)},
    {.name = "reason", .kinds = KIND(TEXT) | OPTIONAL},
    {.name = "not_tested", .kinds = KIND(LIST) | ABSENT, .child_kinds = KIND(TEXT)},
    {0},
};

static const struct rule group_fields[] = {
    {.name = "workload", .kinds = KIND(TEXT)},
    {.name = "variant", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "params", .kinds = KIND(RECORD), .child_kinds = SCALAR},
    {.name = "card", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "metric", .kinds = KIND(TEXT) | KIND(NULL)},
    {0},
};

static const struct rule report_fields[] = {
    {.name = "version", .kinds = KIND(TEXT)},
    {.name = "status", .kinds = KIND(TEXT)},
    {.name = "reason", .kinds = KIND(TEXT) | OPTIONAL},
    {.name = "simulated", .kinds = KIND(BOOL)},
    {.name = "injected", .kinds = KIND(BOOL)},
    {.name = "host", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "started", .kinds = KIND(TEXT) | KIND(NULL)},
    {.name = "command", .kinds = KIND(LIST), .child_kinds = KIND(TEXT)},
    {"devices", KIND(LIST), KIND(RECORD), device_fields},
    {"results", KIND(LIST), KIND(RECORD), result_fields},
    {"verdicts", KIND(LIST) | ABSENT, KIND(RECORD), verdict_fields},
    {"groups", KIND(LIST) | ABSENT, KIND(RECORD), group_fields},
    {.name = "damaged", .kinds = KIND(LIST) | ABSENT, .child_kinds = KIND(TEXT)},
    {0},
};

static bool judge_kind(const struct value *value, unsigned kinds, struct error *error) {
    static const char *const kind_names[] = {
        [VALUE_NULL] = "null",       [VALUE_BOOL] = "true or false", [VALUE_INTEGER] = "a number",
        [VALUE_REAL] = "a fraction", [VALUE_TEXT] = "text",          [VALUE_LIST] = "a list",
        [VALUE_RECORD] = "an object"};
    if (!value) {
        return (kinds & ABSENT) || FAIL(error, ERROR_INPUT, "is missing");
    }
    return (kinds & (1U << value->kind)) ||
           FAIL(error, ERROR_INPUT, "cannot be %s", kind_names[value->kind]);
}

static bool judge_record(const struct value *record, const struct rule *rules, struct error *error);

static bool judge_children(const struct value *field, const struct rule *rule,
                           struct error *error) {
    size_t index = 0;
    VALUE_EACH(child, field) {
        if (!judge_kind(child, rule->child_kinds, error) ||
            (rule->child_fields && !judge_record(child, rule->child_fields, error))) {
            if (field->kind == VALUE_RECORD) {
                error_prefix(error, "%s.%s", rule->name, child->name);
            } else {
                error_prefix(error, "%s[%zu]", rule->name, index);
            }
            return false;
        }
        index++;
    }
    return true;
}

static bool judge_status(const struct value *field, struct error *error) {
    enum status status;
    return status_from_name(field->text, &status) ||
           FAIL(error, ERROR_INPUT, "cannot be '%s'", field->text);
}

static bool judge_record(const struct value *record, const struct rule *rules,
                         struct error *error) {
    for (const struct rule *rule = rules; rule->name; rule++) {
        const struct value *field = value_get(record, rule->name);
        if (!judge_kind(field, rule->kinds, error) ||
            (strcmp(rule->name, "status") == 0 && !judge_status(field, error))) {
            error_prefix(error, "%s", rule->name);
            return false;
        }
        TRY(!rule->child_kinds || judge_children(field, rule, error));
    }
    return true;
}

bool shape_judge(const struct value *report, struct error *error) {
    double schema = value_get_number(report, "schema");
    if (schema > REPORT_SCHEMA) {
        return FAIL(error, ERROR_INPUT, "has schema %g, and needs a newer gpubench than this one",
                    schema);
    }
    if (schema != REPORT_SCHEMA) {
        return FAIL(error, ERROR_INPUT, "is not a gpubench report: it lacks \"schema\": %d",
                    REPORT_SCHEMA);
    }
    if (!judge_record(report, report_fields, error)) {
        error_prefix(error, "is damaged");
        return false;
    }
    return true;
}
