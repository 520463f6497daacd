// Both ends are the same program, so structs travel as they lie in memory.
#include "run/channel.h"

#include "core/allocate.h"
#include "core/output_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct header {
    uint64_t kind, number, bytes;
};

// The name and the text follow it, then the children.
struct packed_value {
    uint64_t kind, name_bytes, text_bytes, count;
    int64_t integer;
    double real;
};

static void reserve(struct bytes *bytes, size_t more) {
    if (bytes->count + more > bytes->capacity) {
        bytes->capacity = max_u64(2 * (bytes->count + more), 16 * KIB);
        bytes->data = must_resize(bytes->data, bytes->capacity, 1);
    }
}

static void put(struct bytes *bytes, const void *data, size_t count) {
    if (count > 0) {
        reserve(bytes, count);
        memcpy(bytes->data + bytes->count, data, count);
        bytes->count += count;
    }
}

static void pack(struct bytes *bytes, const struct value *value) {
    struct packed_value packed = {value->kind,
                                  value->name ? strlen(value->name) + 1 : 0,
                                  value->text ? strlen(value->text) + 1 : 0,
                                  value->count,
                                  value->integer,
                                  value->real};
    put(bytes, &packed, sizeof packed);
    put(bytes, value->name, packed.name_bytes);
    put(bytes, value->text, packed.text_bytes);
    VALUE_EACH(child, value) {
        pack(bytes, child);
    }
}

static char *unpack_text(const char **cursor, size_t bytes) {
    char *text = bytes ? must_copy_text(*cursor) : NULL;
    *cursor += bytes;
    return text;
}

static struct value *unpack(const char **cursor) {
    struct packed_value packed;
    memcpy(&packed, *cursor, sizeof packed);
    *cursor += sizeof packed;
    struct value *value = value_null();
    value->kind = (enum value_kind)packed.kind;
    value->integer = packed.integer;
    value->real = packed.real;
    value->name = unpack_text(cursor, packed.name_bytes);
    value->text = unpack_text(cursor, packed.text_bytes);
    for (size_t i = 0; i < packed.count; i++) {
        value_append(value, unpack(cursor));
    }
    return value;
}

void channel_send(int pipe, enum message_kind kind, size_t number, const struct value *value) {
    struct header header = {kind, number, 0};
    struct bytes bytes = {0};
    put(&bytes, &header, sizeof header);
    pack(&bytes, value);
    header.bytes = bytes.count;
    memcpy(bytes.data, &header, sizeof header);
    if (!write_all(pipe, bytes.data, bytes.count)) {
        _exit(EXIT_FAILURE); // the supervisor has gone
    }
    free(bytes.data);
}

bool channel_fill(int pipe, struct bytes *inbox) {
    reserve(inbox, 64 * KIB);
    ssize_t count = read(pipe, inbox->data + inbox->count, 64 * KIB);
    inbox->count += count > 0 ? (size_t)count : 0;
    return count > 0 || (count < 0 && errno == EINTR);
}

bool channel_take(struct bytes *inbox, struct message *message) {
    struct header header;
    if (inbox->count < sizeof header) {
        return false;
    }
    memcpy(&header, inbox->data, sizeof header);
    if (inbox->count < header.bytes) {
        return false;
    }
    const char *cursor = inbox->data + sizeof header;
    *message = (struct message){(enum message_kind)header.kind, header.number, unpack(&cursor)};
    inbox->count -= header.bytes;
    memmove(inbox->data, cursor, inbox->count);
    return true;
}
