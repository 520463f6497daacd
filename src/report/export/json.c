#include "report/export/json.h"

#include "core/text.h"
#include "core/units.h"
#include "report/definitions.h"
#include "report/renderers.h"

#include <inttypes.h>

enum { DEPTH_OF_ONE_LINE = 3 };

static void put_text(FILE *stream, const char *text) {
    putc('"', stream);
    while (*text) {
        uint32_t character = text_next_character(&text);
        if (character == '"' || character == '\\' || character == '\n') {
            fprintf(stream, "\\%c", character == '\n' ? 'n' : (char)character);
        } else if (character < ' ') {
            fprintf(stream, "\\u%04" PRIx32, character);
        } else {
            text_put_character(stream, character);
        }
    }
    putc('"', stream);
}

static void put_value(FILE *stream, const struct value *value, int depth);

// A result's fields each get a line, and what is inside them shares it.
static void put_children(FILE *stream, const struct value *parent, int depth) {
    bool breaks = depth < DEPTH_OF_ONE_LINE && parent->count > 0 &&
                  (parent->kind == VALUE_RECORD || parent->first->kind == VALUE_RECORD);
    putc(parent->kind == VALUE_LIST ? '[' : '{', stream);
    VALUE_EACH(child, parent) {
        if (breaks) {
            fprintf(stream, "\n%*s", 2 * depth + 2, "");
        }
        if (parent->kind == VALUE_RECORD) {
            put_text(stream, child->name);
            fputs(": ", stream);
        }
        put_value(stream, child, depth + 1);
        if (child->next) {
            fputs(breaks ? "," : ", ", stream);
        }
    }
    if (breaks) {
        fprintf(stream, "\n%*s", 2 * depth, "");
    }
    putc(parent->kind == VALUE_LIST ? ']' : '}', stream);
}

static void put_value(FILE *stream, const struct value *value, int depth) {
    switch (value->kind) {
    case VALUE_NULL:
        fputs("null", stream);
        break;
    case VALUE_BOOL:
        fputs(value->integer ? "true" : "false", stream);
        break;
    case VALUE_INTEGER:
        fprintf(stream, "%" PRId64, value->integer);
        break;
    case VALUE_REAL:
        fputs(exact_text(value->real).text, stream);
        break;
    case VALUE_TEXT:
        put_text(stream, value->text);
        break;
    case VALUE_LIST:
    case VALUE_RECORD:
        put_children(stream, value, depth);
        break;
    }
}

void json_write_line(FILE *stream, const struct value *value) {
    put_value(stream, value, DEPTH_OF_ONE_LINE);
    putc('\n', stream);
}

// One at a time, since a fleet's results as a second tree would double the memory.
static void put_results(FILE *stream, const struct report *report) {
    putc('[', stream);
    LIST_EACH(result, report->results) {
        struct value *encoded = record_encode(&result_type, result);
        fputs("\n    ", stream);
        put_value(stream, encoded, 2);
        fputs(result->next ? "," : "\n  ", stream);
        value_free(encoded);
    }
    putc(']', stream);
}

void render_json(FILE *stream, const struct report *report, struct render_style style) {
    (void)style;
    if (report->as_saved) {
        put_value(stream, report->as_saved, 0);
        putc('\n', stream);
        return;
    }
    struct report rest = *report;
    rest.results.first = NULL;
    struct value *document = record_encode(&report_type, &rest);
    // A saved report has definitions of its own, or lacks the field, and stays as it was.
    const struct value *definitions = value_get(document, "definitions");
    if (definitions && definitions->kind == VALUE_NULL) {
        definitions_encode(value_set(document, "definitions", value_record()), report);
    }
    putc('{', stream);
    VALUE_EACH(field, document) {
        fputs("\n  ", stream);
        put_text(stream, field->name);
        fputs(": ", stream);
        if (text_equal(field->name, "results")) {
            put_results(stream, report);
        } else {
            put_value(stream, field, 1);
        }
        fputs(field->next ? "," : "\n}\n", stream);
    }
    value_free(document);
}
