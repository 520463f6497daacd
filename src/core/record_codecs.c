// How each kind of member becomes a value, and comes back.
#include "core/allocate.h"
#include "core/record_fields.h"
#include "gpubench/evidence.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define ENCODER(name)                                                                              \
    static struct value *name(UNUSED const struct field *field, const void *member)
#define DECODER(name)                                                                              \
    static bool name(UNUSED const struct field *field, struct value *value, void *member,          \
                     UNUSED struct error *error)

// Moves the text and the children into a value of their own.
static struct value *take_content(struct value *value) {
    struct value *taken = value_null();
    *taken = *value;
    taken->name = NULL;
    taken->next = NULL;
    *value = (struct value){.name = value->name, .next = value->next};
    return taken;
}

ENCODER(encode_text) {
    return value_text(*(char *const *)member);
}

DECODER(decode_text) {
    *(char **)member = value->text;
    value->text = NULL;
    return value->kind == VALUE_TEXT || value->kind == VALUE_NULL;
}

static void release_text(UNUSED const struct field *field, void *member) {
    free(*(char **)member);
}

ENCODER(encode_chars) {
    return value_text(*(const char *)member ? member : NULL);
}

DECODER(decode_chars) {
    if (value->kind != VALUE_TEXT) {
        return value->kind == VALUE_NULL;
    }
    size_t length = strlen(value->text);
    if (length == 0 || length >= field->size) {
        return FAIL(error, ERROR_INPUT, "%s: must have from 1 to %zu bytes", field->name,
                    field->size - 1);
    }
    memcpy(member, value->text, length + 1);
    return true;
}

ENCODER(encode_bool) {
    return value_bool(*(const bool *)member);
}

DECODER(decode_bool) {
    if (value->kind != VALUE_BOOL) {
        return false;
    }
    *(bool *)member = value->integer;
    return true;
}

ENCODER(encode_int) {
    return value_integer(*(const int *)member);
}

DECODER(decode_int) {
    if (!(value->kind == VALUE_INTEGER && value->integer >= 0 && value->integer <= INT_MAX)) {
        return false;
    }
    *(int *)member = (int)value->integer;
    return true;
}

ENCODER(encode_uint64) {
    return value_integer((int64_t)*(const uint64_t *)member);
}

DECODER(decode_uint64) {
    if (!(value->kind == VALUE_INTEGER && value->integer >= 0)) {
        return false;
    }
    *(uint64_t *)member = (uint64_t)value->integer;
    return true;
}

ENCODER(encode_index) {
    return *(const int *)member < 0 ? NULL : encode_int(field, member);
}

DECODER(decode_index) {
    return value->kind == VALUE_NULL || decode_int(field, value, member, error) ||
           FAIL(error, ERROR_INPUT, "%s: is out of range", field->name);
}

static void init_index(void *member) {
    *(int *)member = -1;
}

ENCODER(encode_real) {
    return value_real(*(const double *)member);
}

DECODER(decode_real) {
    *(double *)member = value_number(value);
    return value->kind == VALUE_NULL || !isnan(*(double *)member);
}

static void init_real(void *member) {
    *(double *)member = NAN;
}

ENCODER(encode_enum) {
    return value_text(field->names[*(const int *)member]);
}

DECODER(decode_enum) {
    for (int i = 0; field->names[i]; i++) {
        if (text_equal(field->names[i], value->text)) {
            *(int *)member = i;
            return true;
        }
    }
    return FAIL(error, ERROR_INPUT, "%s: cannot be '%s'", field->name,
                value->text ? value->text : "null");
}

ENCODER(encode_tree) {
    return value_copy(*(struct value *const *)member);
}

DECODER(decode_tree) {
    *(struct value **)member = take_content(value);
    return true;
}

static void release_tree(UNUSED const struct field *field, void *member) {
    value_free(*(struct value **)member);
}

ENCODER(encode_list) {
    const struct any_list *list = member;
    struct value *items = value_list();
    for (const struct any_record *record = list->first; record; record = record->next) {
        value_append(items, record_encode(field->item_type, record));
    }
    return items;
}

DECODER(decode_list) {
    struct any_list *list = member;
    list->listed = true;
    VALUE_EACH(item, value) {
        void *record = record_decode(field->item_type, take_content(item), error);
        if (!record) {
            error_prefix(error, "%s[%zu]", field->name, list->count);
            return false;
        }
        list_append(list, record);
    }
    return true;
}

static void release_list(const struct field *field, void *member) {
    list_clear(field->item_type, member);
}

// What each part of "MAJOR.MINOR" counts for in the version as one number.
struct version_scale {
    int major, minor;
};

static const struct version_scale CAPABILITY = {10, 1};
static const struct version_scale CUDA_VERSION = {1000, 10};

static struct value *encode_version(struct version_scale scale, int version) {
    return value_format("%d.%d", version / scale.major, version % scale.major / scale.minor);
}

static bool decode_version(struct version_scale scale, const struct value *value, int *version) {
    if (value->kind != VALUE_TEXT) {
        return false;
    }
    char *dot = NULL;
    int major = (int)(strtoul(value->text, &dot, 10) % 1000);
    int minor = *dot ? (int)(strtoul(dot + 1, NULL, 10) % 1000) : 0;
    int decoded = major * scale.major + minor * scale.minor;
    struct value *again = encode_version(scale, decoded);
    bool exact = value_equal(again, value);
    value_free(again);
    *version = exact ? decoded : 0;
    return exact;
}

ENCODER(encode_capability) {
    return encode_version(CAPABILITY, *(const int *)member);
}

DECODER(decode_capability) {
    return decode_version(CAPABILITY, value, member);
}

ENCODER(encode_cuda_version) {
    return encode_version(CUDA_VERSION, *(const int *)member);
}

DECODER(decode_cuda_version) {
    return decode_version(CUDA_VERSION, value, member);
}

ENCODER(encode_dimensions) {
    struct value *list = value_list();
    for (int i = 0; i < 3; i++) {
        value_append(list, encode_int(field, (const int *)member + i));
    }
    return list;
}

DECODER(decode_dimensions) {
    int sides[3];
    int *side = sides;
    if (!(value->kind == VALUE_LIST && value->count == COUNT_OF(sides))) {
        return false;
    }
    VALUE_EACH(item, value) {
        TRY(decode_int(field, item, side++, error));
    }
    memcpy(member, sides, sizeof sides);
    return true;
}

ENCODER(encode_evidence) {
    const enum evidence *evidence = member;
    struct value *record = value_record();
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (evidence[subject] != EVIDENCE_NOT_ASKED) {
            value_set(record, subject_names[subject],
                      value_text(evidence_names[evidence[subject]]));
        }
    }
    return record;
}

// A subject or an outcome that a later release added is left as not asked.
DECODER(decode_evidence) {
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
        for (int outcome = 0; evidence_names[outcome]; outcome++) {
            if (text_equal(value_get_text(value, subject_names[subject]),
                           evidence_names[outcome])) {
                ((enum evidence *)member)[subject] = (enum evidence)outcome;
            }
        }
    }
    return value->kind == VALUE_RECORD;
}

const struct codec text_codec = {encode_text, decode_text, NULL, release_text};
const struct codec chars_codec = {encode_chars, decode_chars, NULL, NULL};
const struct codec bool_codec = {encode_bool, decode_bool, NULL, NULL};
const struct codec int_codec = {encode_int, decode_int, NULL, NULL};
const struct codec uint64_codec = {encode_uint64, decode_uint64, NULL, NULL};
const struct codec index_codec = {encode_index, decode_index, init_index, NULL};
const struct codec real_codec = {encode_real, decode_real, init_real, NULL};
const struct codec enum_codec = {encode_enum, decode_enum, NULL, NULL};
const struct codec tree_codec = {encode_tree, decode_tree, NULL, release_tree};
const struct codec list_codec = {encode_list, decode_list, NULL, release_list};
const struct codec capability_codec = {encode_capability, decode_capability, NULL, NULL};
const struct codec cuda_version_codec = {encode_cuda_version, decode_cuda_version, NULL, NULL};
const struct codec dimensions_codec = {encode_dimensions, decode_dimensions, NULL, NULL};
const struct codec evidence_codec = {encode_evidence, decode_evidence, NULL, NULL};
