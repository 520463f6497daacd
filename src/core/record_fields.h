// The table that describes a record's fields, and how each kind of member becomes a value.
#pragma once

#include "gpubench/record.h"

#define KIND(name) (1U << VALUE_##name)

enum {
    KIND_ABSENT = 1U << 16,
    KIND_OPTIONAL = KIND_ABSENT | KIND(NULL),
    KIND_NUMBER = KIND(INTEGER) | KIND(REAL),
    KIND_SCALAR = KIND_NUMBER | KIND(NULL) | KIND(BOOL) | KIND(TEXT),
};

struct field;

struct codec {
    // NULL or a null value for a member that is empty.
    struct value *(*encode)(const struct field *field, const void *member);
    // False where the member cannot hold the value. It may take the value's text and children.
    bool (*decode)(const struct field *field, struct value *value, void *member,
                   struct error *error);
    void (*init)(void *member);                               // optional; else zero is empty
    void (*release)(const struct field *field, void *member); // optional
};

struct field {
    const char *name;
    size_t offset, size;
    const struct codec *codec;
    unsigned kinds;       // that a saved report may have; with 0, any misfit is carried along
    unsigned child_kinds; // 0 allows any
    bool optional;        // left out of a new record while it is empty
    const struct record_type *item_type; // list_codec
    const char *const *names;            // enum_codec; ends with NULL
};

struct record_type {
    size_t size;
    const struct field *fields; // at most 64, and then one whose name is NULL
};

extern const struct codec text_codec;  // char *
extern const struct codec chars_codec; // char[], where "" is null
extern const struct codec bool_codec, int_codec, uint64_codec;
extern const struct codec index_codec; // int, where -1 is null
extern const struct codec real_codec;  // double, where NaN is null
extern const struct codec enum_codec;
extern const struct codec tree_codec;         // struct value *
extern const struct codec list_codec;         // LIST_OF
extern const struct codec capability_codec;   // int: 90 is "9.0"
extern const struct codec cuda_version_codec; // int: 13000 is "13.0"
extern const struct codec dimensions_codec;   // int[3]
extern const struct codec evidence_codec;     // enum evidence[SUBJECT_COUNT]

// The layouts of RECORD_HEADER and LIST_OF, for code that serves every type.
struct __attribute__((may_alias)) any_record {
    struct any_record *next;
    struct record_extras extras;
};

struct __attribute__((may_alias)) any_list {
    struct any_record *first, *last;
    size_t count;
    bool listed;
};
