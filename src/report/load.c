#include "report/load.h"

#include "check/verdicts.h"
#include "core/allocate.h"
#include "gpubench/workload.h"
#include "report/definitions.h"
#include "report/migrate.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Renderers recurse, and a record's fields are searched one by one.
enum { DEPTH_LIMIT = 32, FIELD_LIMIT = 1024, FILE_LIMIT_MIB = 512 };

// The caller frees `*text`, also after a failure.
static bool read_whole(FILE *file, char **text, size_t *length, struct error *error) {
    const size_t limit = FILE_LIMIT_MIB * MIB;
    struct stat status;
    size_t size = fstat(fileno(file), &status) == 0 ? status.st_size : 0; // a pipe gives 0
    for (size_t room = size + 1; size <= limit && !feof(file);
         room = min_u64(4 * room, limit + 1)) {
        *text = must_resize(*text, room, 1);
        size = *length += fread(*text + *length, 1, room - *length, file);
        if (ferror(file)) {
            return FAIL(error, ERROR_INPUT, "%s", strerror(errno));
        }
    }
    if (size > limit) {
        return FAIL(error, ERROR_INPUT, "is not a gpubench report: it is past the limit of %d MiB",
                    FILE_LIMIT_MIB);
    }
    return size > 0 || FAIL(error, ERROR_INPUT, "is empty");
}

static json_t *parse(FILE *file, struct error *error) {
    static const char BYTE_ORDER_MARK[] = {'\xef', '\xbb', '\xbf'};
    char *text = NULL;
    size_t length = 0;
    json_t *document = NULL;
    if (read_whole(file, &text, &length, error)) {
        size_t mark = sizeof BYTE_ORDER_MARK;
        mark = length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
        json_error_t complaint;
        document = json_loadb(text + mark, length - mark, JSON_REJECT_DUPLICATES, &complaint);
        if (!document) {
            error_record(error, ERROR_INPUT, "is not one JSON document in UTF-8: line %d: %s",
                         complaint.line, complaint.text);
        }
    }
    free(text);
    return document;
}

// Sets `within_limits` to false, and stops descending, where the document is past a limit.
static struct value *convert(json_t *json, int depth, bool *within_limits) {
    if (depth > DEPTH_LIMIT || json_object_size(json) > FIELD_LIMIT) {
        *within_limits = false;
        return value_null();
    }
    struct value *parent;
    json_t *child;
    const char *name;
    size_t index;
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        parent = value_record();
        json_object_foreach(json, name, child) {
            // No name repeats, so value_set's search is not needed.
            value_append(parent, convert(child, depth + 1, within_limits))->name =
                must_copy_text(name);
        }
        return parent;
    case JSON_ARRAY:
        parent = value_list();
        json_array_foreach(json, index, child) {
            value_append(parent, convert(child, depth + 1, within_limits));
        }
        return parent;
    case JSON_STRING:
        return value_text(json_string_value(json));
    case JSON_INTEGER:
        return value_integer(json_integer_value(json));
    case JSON_REAL:
        return value_real(json_real_value(json));
    case JSON_NULL:
        return value_null();
    default:
        return value_bool(json_is_true(json));
    }
}

// Takes over `document`.
static struct report *decode(struct value *document, struct error *error) {
    double schema = value_get_number(document, "schema");
    if (schema == REPORT_SCHEMA) {
        struct report *report = record_decode(&report_type, document, error);
        if (!report) {
            error_prefix(error, "is damaged");
        }
        return report;
    }
    if (schema > REPORT_SCHEMA) {
        error_record(error, ERROR_INPUT, "has schema %g, and needs a newer gpubench than this one",
                     schema);
    } else {
        error_record(error, ERROR_INPUT, "is not a gpubench report: it lacks \"schema\": %d",
                     REPORT_SCHEMA);
    }
    value_free(document);
    return NULL;
}

// These are over half of a report's values. Emptied, they pass and fail the same checks.
static void drop_bulk(json_t *document) {
    const char *name;
    json_t *child;
    size_t index;
    json_object_foreach(json_object_get(document, "definitions"), name, child) {
        if (workload_find(name)) {
            json_object_clear(child);
        }
    }
    json_array_foreach(json_object_get(document, "results"), index, child) {
        json_t *detail;
        json_object_foreach(json_object_get(child, "details"), name, detail) {
            json_object_clear(detail);
            json_array_clear(detail);
        }
        json_t *series = json_object_get(child, "series");
        for (size_t i = 0; i < json_array_size(series); i++) {
            json_object_clear(json_array_get(series, i));
        }
    }
}

static struct report *read_report(FILE *file, bool brief, struct error *error) {
    json_t *parsed = parse(file, error);
    if (!parsed) {
        return NULL;
    }
    if (brief) {
        drop_bulk(parsed);
    }
    bool within_limits = true;
    struct value *document = convert(parsed, 1, &within_limits);
    json_decref(parsed);
    if (!within_limits) {
        error_record(error, ERROR_INPUT, "is past the limit of %d levels, or %d fields an object",
                     DEPTH_LIMIT, FIELD_LIMIT);
        value_free(document);
        return NULL;
    }
    return decode(document, error);
}

struct report *load_report(const char *path, bool brief, struct error *error) {
    const bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    FILE *file = piped ? stdin : fopen(path, "re");
    if (!file) {
        error_record(error, ERROR_INPUT, "%s: %s", name, strerror(errno));
        return NULL;
    }
    struct report *report = read_report(file, brief, error);
    if (!piped) {
        (void)fclose(file);
    }
    if (!report) {
        error_prefix(error, "%s", name);
        return NULL;
    }
    const enum status claimed = report->status;
    struct value *as_saved = brief ? NULL : record_encode(&report_type, report);
    report_migrate(report);
    report_reconcile(report, name);
    definitions_attach(report);
    if (report->status == claimed) {
        report->as_saved = as_saved;
    } else {
        value_free(as_saved);
    }
    return report;
}
