#include "check/require.h"

#include "check/findings.h"
#include "core/lists.h"
#include "core/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct requirement {
    const struct workload *workload;
    const char *variant;   // NULL for every variant
    const char *precision; // NULL for every precision
    const struct metric *metric;
    bool is_floor, allows_equal;
    double limit;
};

// A prefix means what it means in the output: a power of 1000, or with an i a power of 1024. The
// unit's symbol may follow, so that a figure can be pasted.
static bool parse_prefixed(const char *text, enum unit unit, double *number) {
    static const char PREFIXES[] = "kmgtp";
    char *end = NULL;
    *number = strtod(text, &end);
    const char *rest = end + strspn(end, " ");
    const char *prefix = *rest ? strchr(PREFIXES, tolower((unsigned char)*rest)) : NULL;
    if (prefix) {
        const bool binary = tolower((unsigned char)*++rest) == 'i';
        *number *= pow(binary ? 1024 : 1000, (double)(prefix - PREFIXES + 1));
        rest += binary;
    }
    const struct quantity one = quantity(1, unit);
    const char *symbol = one.text + strspn(one.text, "0123456789. ");
    return end != text && isfinite(*number) &&
           (!*rest || strcasecmp(rest, symbol) == 0 || strcasecmp(rest, "B") == 0);
}

static bool parse_limit(const char *text, struct requirement *requirement, struct error *error) {
    char *end = NULL;
    requirement->limit = strtod(text, &end);
    if (end != text && !end[strspn(end, " ")] && isfinite(requirement->limit)) {
        return true;
    }
    uint64_t bytes = 0;
    switch (requirement->metric->unit) {
    case UNIT_SECONDS:
        return parse_seconds(text, &requirement->limit, error);
    case UNIT_RATIO:
        return parse_share(text, &requirement->limit, error);
    case UNIT_BYTES:
        TRY(parse_count(text, &bytes, error));
        requirement->limit = (double)bytes;
        return true;
    default:
        return parse_prefixed(text, requirement->metric->unit, &requirement->limit) ||
               FAIL(error, ERROR_INPUT, "'%.64s' is not a figure such as 2e9, 2G or %s", text,
                    quantity(2e9, requirement->metric->unit).text);
    }
}

static bool find_workload(const char *name, struct job_list jobs, struct requirement *requirement,
                          struct error *error) {
    const char *names[LIST_LIMIT] = {0};
    for (size_t i = 0; i < jobs.count; i++) {
        names[i] = jobs.items[i].workload->name;
    }
    int index = 0;
    TRY(parse_name(name, NAMES_IN(names), &index, error));
    requirement->workload = jobs.items[index].workload;
    return true;
}

static bool find_variant(const char *name, struct requirement *requirement, struct error *error) {
    const struct variant *variants = requirement->workload->variants;
    int index = 0;
    TRY(parse_name(name, NAMES_OF(variants, name), &index, error));
    requirement->variant = variants[index].name;
    return true;
}

static bool find_precision(const char *name, struct requirement *requirement, struct error *error) {
    const char *names[LIST_LIMIT] = {0};
    size_t count = 0;
    for (int precision = 0; precision < PRECISION_COUNT; precision++) {
        if (requirement->workload->precisions & PRECISION_BIT(precision)) {
            names[count++] = precision_name((enum precision)precision);
        }
    }
    if (count == 0) {
        return FAIL(error, ERROR_INPUT, "%s has no number formats to choose from",
                    requirement->workload->name);
    }
    int index = 0;
    TRY(parse_name(name, NAMES_IN(names), &index, error));
    requirement->precision = names[index];
    return true;
}

// VARIANT, PRECISION or VARIANT.PRECISION
static bool narrow_down(char *text, struct requirement *requirement, struct error *error) {
    char *dot = strchr(text, '.');
    if (dot) {
        *dot = '\0';
        return find_variant(text, requirement, error) &&
               find_precision(dot + 1, requirement, error);
    }
    return find_precision(text, requirement, &(struct error){0}) ||
           find_variant(text, requirement, error);
}

static bool parse(const char *text, struct job_list jobs, struct requirement *requirement,
                  struct error *error) {
    const char *sign = strpbrk(text, "<>");
    char path[2 * LIST_ITEM_BYTES];
    snprintf(path, sizeof path, "%.*s", (int)strcspn(text, "<> "), text);
    char *first_dot = strchr(path, '.');
    char *last_dot = strrchr(path, '.');
    if (!sign || !first_dot || text + strlen(path) + strspn(text + strlen(path), " ") != sign) {
        return FAIL(error, ERROR_INPUT,
                    "write it as 'vecsub.bytes_per_second>=2e12', in quotes so that the shell "
                    "leaves > alone");
    }
    *requirement = (struct requirement){.is_floor = *sign == '>', .allows_equal = sign[1] == '='};
    *first_dot = *last_dot = '\0';
    TRY(find_workload(path, jobs, requirement, error));
    if (first_dot != last_dot) {
        TRY(narrow_down(first_dot + 1, requirement, error));
    }
    int metric = 0;
    TRY(parse_name(last_dot + 1, NAMES_OF(requirement->workload->metrics, name), &metric, error));
    requirement->metric = &requirement->workload->metrics[metric];
    const char *limit = sign + 1 + requirement->allows_equal;
    return parse_limit(limit + strspn(limit, " "), requirement, error);
}

bool requirements_check(const struct text_list *requirements, struct job_list jobs,
                        struct error *error) {
    for (size_t i = 0; i < requirements->count; i++) {
        struct requirement requirement;
        if (!parse(requirements->items[i], jobs, &requirement, error)) {
            error_prefix(error, "--require '%.200s'", requirements->items[i]);
            return false;
        }
    }
    return true;
}

static bool covers(const struct requirement *requirement, const struct result *result,
                   const char *uuid) {
    return strcmp(result->device, uuid) == 0 &&
           strcmp(result->workload, requirement->workload->name) == 0;
}

static bool is_named(const struct requirement *requirement, const struct result *result) {
    return (!requirement->variant || text_equal(result->variant, requirement->variant)) &&
           (!requirement->precision ||
            text_equal(value_get_text(result->params, PARAM_PRECISION), requirement->precision));
}

// Another process on the GPU spoils every figure that has time in it.
static bool is_spoiled(const struct metric *metric, const struct result *result) {
    return result->shared_with && metric->unit != UNIT_COUNT && metric->unit != UNIT_BYTES &&
           metric->unit != UNIT_NUMBER &&
           (metric->unit != UNIT_RATIO || metric->roles & (METRIC_PIN_SHARE | METRIC_PEAK_SHARE));
}

static void apply_on(const struct requirement *requirement, const char *text,
                     const struct report *report, const char *uuid) {
    struct result *last = NULL;
    bool judged = false;
    LIST_EACH(result, report->results) {
        if (!covers(requirement, result, uuid)) {
            continue;
        }
        last = result;
        double number = value_get_number(result->metrics, requirement->metric->name);
        if (isnan(number) || result->status != STATUS_PASS || !is_named(requirement, result) ||
            is_spoiled(requirement->metric, result)) {
            continue;
        }
        judged = true;
        bool beyond =
            requirement->is_floor ? number > requirement->limit : number < requirement->limit;
        if (!beyond && !(requirement->allows_equal && number == requirement->limit)) {
            const bool is_users = result_variant(result)->is_user_code;
            result_finding(result, is_users ? FINDING_KERNEL_SLOW : FINDING_REQUIREMENT_MISSED,
                           "%s misses --require %s",
                           quantity(number, requirement->metric->unit).text, text);
        }
    }
    if (!judged && last) {
        STATUS_RAISE(last, STATUS_INCOMPLETE, "nothing was measured%s to judge --require %s",
                     last->shared_with ? " without another process on the GPU" : "", text);
    }
}

void requirements_apply(const struct text_list *requirements, struct job_list jobs,
                        struct report *report) {
    for (size_t i = 0; i < requirements->count; i++) {
        struct requirement requirement;
        struct error error;
        if (parse(requirements->items[i], jobs, &requirement, &error)) {
            LIST_EACH(device, report->devices) {
                apply_on(&requirement, requirements->items[i], report, device->uuid);
            }
        }
    }
}
