// Structs travel as they lie in memory: they have no padding, and CUDA's hosts are little-endian.
#include "run/channel.h"

#include "core/allocate.h"
#include "core/output_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEPTH_LIMIT = 32 };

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

struct unread {
    const char *next;
    size_t count;
};

// NULL where there are too few.
static const char *take_bytes(struct unread *unread, uint64_t count) {
    if (count > unread->count) {
        return NULL;
    }
    unread->next += count;
    unread->count -= count;
    return unread->next - count;
}

static bool unpack_text(struct unread *unread, uint64_t bytes, bool wanted, char **text) {
    const char *start = take_bytes(unread, bytes);
    const bool is_text = start && bytes > 0 && start[bytes - 1] == 0;
    *text = is_text && wanted ? must_copy_text(start) : NULL;
    return is_text || (bytes == 0 && !wanted);
}

// NULL for anything that the functions of gpubench/value.h could not have made.
static struct value *unpack(struct unread *unread, bool named, unsigned depth) {
    struct packed_value packed;
    const char *start = take_bytes(unread, sizeof packed);
    if (!start || depth > DEPTH_LIMIT) {
        return NULL;
    }
    memcpy(&packed, start, sizeof packed);
    struct value *value = value_null();
    value->kind = packed.kind <= VALUE_RECORD ? (enum value_kind)packed.kind : VALUE_NULL;
    value->integer = packed.integer;
    value->real = packed.real;
    bool sound = value->kind == packed.kind && isfinite(packed.real) &&
                 (packed.count == 0 || value->kind >= VALUE_LIST) &&
                 unpack_text(unread, packed.name_bytes, named, &value->name) &&
                 unpack_text(unread, packed.text_bytes, value->kind == VALUE_TEXT, &value->text);
    while (sound && value->count < packed.count) {
        struct value *child = unpack(unread, value->kind == VALUE_RECORD, depth + 1);
        sound = child && value_append(value, child);
    }
    if (!sound) {
        value_free(value);
        return NULL;
    }
    return value;
}

void channel_pack(struct bytes *bytes, uint64_t kind, size_t number, const struct value *value) {
    const size_t start = bytes->count;
    struct header header = {kind, number, 0};
    put(bytes, &header, sizeof header);
    pack(bytes, value);
    header.bytes = bytes->count - start;
    memcpy(bytes->data + start, &header, sizeof header);
}

void channel_send(int pipe, enum message_kind kind, size_t number, const struct value *value) {
    struct bytes bytes = {0};
    channel_pack(&bytes, kind, number, value);
    if (!write_all(pipe, bytes.data, bytes.count)) {
        _exit(EXIT_FAILURE); // the supervisor has gone
    }
    free(bytes.data);
}

bool channel_fill(int pipe, struct bytes *inbox) {
    reserve(inbox, 64 * KIB);
    ssize_t count = read(pipe, inbox->data + inbox->count, 64 * KIB);
    inbox->count += count > 0 ? (size_t)count : 0;
    return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

bool channel_take(struct bytes *inbox, size_t bytes_limit, struct message *message) {
    struct header header;
    if (inbox->count < sizeof header) {
        return false;
    }
    memcpy(&header, inbox->data, sizeof header);
    *message = (struct message){header.kind, header.number, NULL};
    if (header.bytes < sizeof header || header.bytes > bytes_limit) {
        return true;
    }
    if (inbox->count < header.bytes) {
        return false;
    }
    struct unread unread = {inbox->data + sizeof header, header.bytes - sizeof header};
    message->value = unpack(&unread, false, 0);
    inbox->count -= header.bytes;
    memmove(inbox->data, inbox->data + header.bytes, inbox->count);
    return true;
}
