// libFuzzer's target for what rank 0 reads from a socket: any bytes give a hello, a report, another
// message or a refusal, and a message reads back the same once it is written again.
#include "core/allocate.h"
#include "run/group/roll_call.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_as_each_kind(struct message message) {
    static const struct placement PLACEMENT = {.size = 2, .token = "token"};
    struct hello hello;
    struct error error;
    if (hello_read(message, &PLACEMENT, &hello, &error) && hello.rank >= PLACEMENT.size) {
        abort();
    }
    if (message.value->kind == VALUE_RECORD) {
        record_free(&report_type, record_decode(&report_type, value_copy(message.value), &error));
    }
    if (message.value->text) {
        value_free(hostlist_expand(message.value->text));
    }
}

static void write_and_read_again(struct message message) {
    struct bytes first = {0};
    struct bytes second = {0};
    struct message again;
    channel_pack(&first, message.kind, message.number, message.value);
    channel_pack(&second, message.kind, message.number, message.value);
    if (!channel_take(&second, SIZE_MAX, &again) || !again.value || second.count > 0) {
        abort();
    }
    channel_pack(&second, again.kind, again.number, again.value);
    if (second.count != first.count || memcmp(first.data, second.data, first.count) != 0) {
        abort();
    }
    value_free(again.value);
    free(first.data);
    free(second.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct bytes inbox = {must_allocate(size + !size, 1), size, size};
    struct message message;
    memcpy(inbox.data, bytes, size);
    while (channel_take(&inbox, WIRE_BYTES_LIMIT, &message) && message.value) {
        read_as_each_kind(message);
        write_and_read_again(message);
        value_free(message.value);
    }
    free(inbox.data);
    return 0;
}
