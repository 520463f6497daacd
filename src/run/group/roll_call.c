#include "run/group/roll_call.h"

#include "core/allocate.h"
#include "core/origin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

// A node that is pushed out by so many strangers calls again.
enum { ROOM_FOR_STRANGERS = 64 };

void hello_send(struct connection *connection, const struct placement *placement,
                bool injects_fault) {
    struct value *hello = value_record();
    const char *host_id = getenv("NCCL_HOSTID");
    value_set(hello, "token", value_text(placement->token));
    value_set(hello, "size", value_integer((int64_t)placement->size));
    value_set(hello, "host", value_take_text(origin_host()));
    value_set(hello, "host_id", value_format("%.200s", host_id ? host_id : ""));
    value_set(hello, "injects_fault", value_bool(injects_fault));
    connection_send(connection, WIRE_HELLO, placement->rank, hello);
    value_free(hello);
}

// It takes as long wherever they differ.
static bool is_token(const char *text, const struct placement *placement) {
    char padded[sizeof placement->token] = "";
    unsigned difference = (size_t)snprintf(padded, sizeof padded, "%s", text) >= sizeof padded;
    for (size_t i = 0; i < sizeof padded; i++) {
        difference |= (unsigned char)(padded[i] ^ placement->token[i]);
    }
    return difference == 0;
}

bool hello_read(struct message message, const struct placement *placement, struct hello *hello,
                struct error *error) {
    const char *token = value_get_text(message.value, "token");
    const char *host = value_get_text(message.value, "host");
    const char *host_id = value_get_text(message.value, "host_id");
    if (message.kind != WIRE_HELLO || !token || !host || !host_id || !is_token(token, placement)) {
        return false;
    }
    if (value_get_number(message.value, "size") != (double)placement->size ||
        message.number >= placement->size) {
        return FAIL(error, ERROR_INPUT, "rank 0 has a job of %zu nodes; give all the same --nodes",
                    placement->size);
    }
    *hello = (struct hello){message.number,
                            .injects_fault = value_get_bool(message.value, "injects_fault")};
    snprintf(hello->host, sizeof hello->host, "%.200s", host);
    snprintf(hello->host_id, sizeof hello->host_id, "%s", host_id);
    return true;
}

// The usual limit of 1,024 open files is too low for a large job.
struct roll_call roll_call_open(int listener, const struct placement *placement) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    const size_t capacity = placement->size + ROOM_FOR_STRANGERS;
    return (struct roll_call){listener, placement,
                              must_allocate(capacity, sizeof(struct connection)), capacity, 0};
}

void roll_call_add(struct roll_call *roll_call, int socket) {
    struct connection *place = &roll_call->callers[roll_call->next];
    roll_call->next = (roll_call->next + 1) % roll_call->capacity;
    connection_close(place);
    *place = connection_of(socket);
}

void refuse_caller(struct connection *connection, const char *why) {
    connection_send(connection, WIRE_REFUSED, 0,
                    &(struct value){.kind = VALUE_TEXT, .text = (char *)why});
    connection_close(connection);
}

static bool has_said_hello(const struct roll_call *roll_call, struct connection *caller,
                           struct hello *hello) {
    struct message message;
    struct error misfit = {0};
    if (!connection_receive(caller, HELLO_BYTES_LIMIT, &message)) {
        if (!caller->open) {
            connection_close(caller);
        }
        return false;
    }
    const bool good = hello_read(message, roll_call->placement, hello, &misfit);
    value_free(message.value);
    if (misfit.kind != ERROR_NONE) {
        refuse_caller(caller, misfit.message);
    } else if (!good) {
        connection_close(caller);
    }
    return good;
}

// Each caller is heard at least once before a newer one can push it out.
bool roll_call_next(struct roll_call *roll_call, struct connection *connection,
                    struct hello *hello) {
    for (size_t i = 0; i < roll_call->capacity; i++) {
        if (has_said_hello(roll_call, &roll_call->callers[i], hello)) {
            *connection = roll_call->callers[i];
            roll_call->callers[i] = (struct connection){0};
            return true;
        }
    }
    for (size_t i = 0; i < roll_call->capacity; i++) {
        int socket = accept4(roll_call->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            break;
        }
        roll_call_add(roll_call, socket);
    }
    return false;
}

void roll_call_close(struct roll_call *roll_call) {
    struct connection listener = connection_of(roll_call->listener);
    connection_close(&listener);
    for (size_t i = 0; i < roll_call->capacity; i++) {
        connection_close(&roll_call->callers[i]);
    }
    free(roll_call->callers);
}
