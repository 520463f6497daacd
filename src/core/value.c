#include "gpubench/value.h"

#include "core/allocate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct value *value_new(struct value content) {
    struct value *value = must_resize(NULL, 1, sizeof *value); // calloc has no thread cache
    *value = content;
    return value;
}

struct value *value_null(void) {
    return value_new((struct value){.kind = VALUE_NULL});
}

struct value *value_bool(bool truth) {
    return value_new((struct value){.kind = VALUE_BOOL, .integer = truth});
}

struct value *value_integer(int64_t integer) {
    return value_new((struct value){.kind = VALUE_INTEGER, .integer = integer});
}

struct value *value_real(double real) {
    return isfinite(real) ? value_new((struct value){.kind = VALUE_REAL, .real = real})
                          : value_null();
}

struct value *value_take_text(char *text) {
    return value_new((struct value){.kind = VALUE_TEXT, .text = text});
}

struct value *value_text(const char *text) {
    return text ? value_take_text(must_copy_text(text)) : value_null();
}

struct value *value_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_format_list(format, arguments);
    va_end(arguments);
    return value_take_text(text);
}

struct value *value_list(void) {
    return value_new((struct value){.kind = VALUE_LIST});
}

struct value *value_record(void) {
    return value_new((struct value){.kind = VALUE_RECORD});
}

struct value *value_copy(const struct value *value) {
    if (!value) {
        return value_null();
    }
    struct value *copy = value_new((struct value){
        .kind = value->kind,
        .integer = value->integer,
        .real = value->real,
        .text = value->text ? must_copy_text(value->text) : NULL,
    });
    VALUE_EACH(child, value) {
        struct value *child_copy = value_append(copy, value_copy(child));
        child_copy->name = child->name ? must_copy_text(child->name) : NULL;
    }
    return copy;
}

void value_clear(struct value *parent) {
    for (struct value *child = parent->first, *next = NULL; child; child = next) {
        next = child->next;
        value_free(child);
    }
    parent->first = parent->last = NULL;
    parent->count = 0;
}

void value_free(struct value *value) {
    if (value) {
        value_clear(value);
        free(value->name);
        free(value->text);
        free(value);
    }
}

struct value *value_append(struct value *list, struct value *child) {
    *(list->last ? &list->last->next : &list->first) = child;
    list->last = child;
    list->count++;
    return child;
}

struct value *value_set(struct value *record, const char *name, struct value *child) {
    char *own_name = must_copy_text(name);
    free(child->name);
    child->name = own_name;
    for (struct value **link = &record->first; *link; link = &(*link)->next) {
        struct value *old = *link;
        if (strcmp(old->name, own_name) == 0) {
            child->next = old->next;
            *link = child;
            record->last = child->next ? record->last : child;
            value_free(old);
            return child;
        }
    }
    return value_append(record, child);
}

void value_append_once(struct value *list, struct value *child) {
    VALUE_EACH(other, list) {
        if (value_equal(other, child)) {
            value_free(child);
            return;
        }
    }
    value_append(list, child);
}

void value_remove(struct value *parent, struct value *child) {
    struct value *before = NULL;
    for (struct value *other = parent->first; other != child; other = other->next) {
        before = other;
    }
    *(before ? &before->next : &parent->first) = child->next;
    parent->last = child->next ? parent->last : before;
    parent->count--;
    value_free(child);
}

struct value *value_first(const struct value *parent) {
    return parent ? parent->first : NULL;
}

struct value *value_get(const struct value *record, const char *name) {
    VALUE_EACH(field, record) {
        if (field->name && strcmp(field->name, name) == 0) {
            return field;
        }
    }
    return NULL;
}

const char *value_get_text(const struct value *record, const char *name) {
    const struct value *field = value_get(record, name);
    return field ? field->text : NULL;
}

double value_number(const struct value *value) {
    if (value && value->kind == VALUE_INTEGER) {
        return (double)value->integer;
    }
    return value && value->kind == VALUE_REAL ? value->real : NAN;
}

double value_get_number(const struct value *record, const char *name) {
    return value_number(value_get(record, name));
}

bool value_get_bool(const struct value *record, const char *name) {
    const struct value *field = value_get(record, name);
    return field && field->kind == VALUE_BOOL && field->integer;
}

bool value_equal(const struct value *a, const struct value *b) {
    if (!a || !b) {
        return a == b;
    }
    if (a->kind != b->kind) {
        return value_number(a) == value_number(b);
    }
    if (a->integer != b->integer || a->real != b->real || a->count != b->count ||
        (a->text && strcmp(a->text, b->text) != 0)) {
        return false;
    }
    const struct value *in_step = b->first;
    for (const struct value *child = a->first; child; child = child->next) {
        if (!value_equal(child, a->kind == VALUE_RECORD ? value_get(b, child->name) : in_step)) {
            return false;
        }
        in_step = in_step->next;
    }
    return true;
}

bool value_same_field(const struct value *a, const struct value *b, const char *name) {
    return value_equal(value_get(a, name), value_get(b, name));
}
