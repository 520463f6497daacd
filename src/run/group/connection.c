#include "run/group/connection.h"

#include "core/clock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int ON = 1;
static const int OFF = 0;
enum { STREAM = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };

struct connection connection_of(int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &ON, sizeof ON);
    return (struct connection){socket, socket >= 0, .heard_at = clock_seconds()};
}

// A worker that was forked meanwhile has the socket too, so to close it is not enough.
void connection_close(struct connection *connection) {
    if (connection->heard_at > 0 && connection->socket >= 0) {
        shutdown(connection->socket, SHUT_RDWR);
        close(connection->socket);
    }
    free(connection->inbox.data);
    free(connection->outbox.data);
    *connection = (struct connection){.socket = -1};
}

// An error is left for the reader to find, after whatever had arrived before it.
static void flush(struct connection *connection) {
    struct bytes *outbox = &connection->outbox;
    ssize_t sent = outbox->count ? send(connection->socket, outbox->data, outbox->count, 0) : 0;
    if (sent > 0) {
        outbox->count -= (size_t)sent;
        memmove(outbox->data, outbox->data + sent, outbox->count);
    }
}

void connection_send(struct connection *connection, enum wire_kind kind, size_t number,
                     const struct value *value) {
    if (connection->open) {
        channel_pack(&connection->outbox, kind, number, value ? value : &(struct value){0});
        connection->sent_at = clock_seconds();
        flush(connection);
    }
}

bool connection_receive(struct connection *connection, size_t bytes_limit,
                        struct message *message) {
    if (connection->open) {
        flush(connection);
    }
    while (connection->open) {
        const size_t before = connection->inbox.count;
        if (channel_take(&connection->inbox, bytes_limit, message)) {
            connection->heard_at = clock_seconds();
            connection->open = message->value;
            return message->value;
        }
        connection->open = channel_fill(connection->socket, &connection->inbox);
        if (connection->inbox.count == before) {
            break;
        }
    }
    return false;
}

struct connection connection_dial(const struct meeting_place *place, size_t attempt) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    if (getaddrinfo(place->host, place->port, &hints, &addresses) != 0) {
        return connection_of(-1);
    }
    const struct addrinfo *address = addresses;
    for (; attempt > 0; attempt--) {
        address = address->ai_next ? address->ai_next : addresses;
    }
    struct connection connection = connection_of(socket(address->ai_family, STREAM, 0));
    if (connection.open && connect(connection.socket, address->ai_addr, address->ai_addrlen) != 0) {
        connection.open = errno == EINPROGRESS;
    }
    freeaddrinfo(addresses);
    return connection;
}

// -1 with errno, which is 0 where `host` is no address.
static int listen_on(const char *host, const char *port) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                                   .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    struct addrinfo *address = NULL;
    if (getaddrinfo(host, port, &hints, &address) != 0) {
        errno = 0;
        return -1;
    }
    int listener = socket(address->ai_family, STREAM, 0);
    if (listener >= 0) {
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &ON, sizeof ON);
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &OFF, sizeof OFF);
        if (bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
            listen(listener, CLUSTER_NODE_LIMIT) != 0) {
            close(listener);
            listener = -1;
        }
    }
    freeaddrinfo(address);
    return listener;
}

bool listen_at(struct meeting_place *place, int *socket, struct error *error) {
    const bool local = strcmp(place->host, "localhost") == 0;
    *socket = listen_on(local ? "127.0.0.1" : place->host, place->port);
    if (*socket < 0 && errno == 0) {
        *socket = listen_on("::", place->port);
        if (*socket < 0 && errno == EAFNOSUPPORT) {
            *socket = listen_on("0.0.0.0", place->port);
        }
    }
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    if (*socket < 0 || getsockname(*socket, (struct sockaddr *)&address, &length) != 0) {
        return FAIL(error, ERROR_CANNOT_RUN,
                    "rank 0 cannot listen at %s:%s: %s; choose another place with --rendezvous",
                    place->host, place->port, strerror(errno));
    }
    getnameinfo((struct sockaddr *)&address, length, NULL, 0, place->port, sizeof place->port,
                NI_NUMERICSERV);
    return true;
}
