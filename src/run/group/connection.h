// A socket between a node and rank 0, which never blocks and trusts nothing that it reads.
#pragma once

#include "run/channel.h"
#include "run/group/launcher.h"

enum wire_kind {
    // To rank 0.
    WIRE_HELLO = 0x67627731, // value: token, rank, size and host. The kind names the protocol.
    WIRE_DEVICES,            // value: a report with the node's devices
    WIRE_REPLY,              // number: the order's
    WIRE_GONE,               // number: the rail of a worker that has ended
    WIRE_REPORT,             // value: a report of all that the node itself found
    WIRE_LEAVING,            // value: why
    // From rank 0.
    WIRE_REFUSED, // value: why; only a caller with the right token is told
    WIRE_ORDER,   // number: the rail, plus a multiple of MAX_GPUS that no other order has
    WIRE_RESTART, // number: a rail
    WIRE_FINISH,
    WIRE_WRITING, // the report, during which there are no heartbeats
    WIRE_STATUS,  // number: the job's exit status
    // Both ways. The first from rank 0 admits a node. Its number is the rank that reports if rank 0
    // is lost.
    WIRE_HEARTBEAT,
};

enum { HELLO_BYTES_LIMIT = 4096, WIRE_BYTES_LIMIT = 16 << 20 };

struct connection {
    int socket;
    bool open; // false once the other end has closed it, or has sent what is no message
    struct bytes inbox, outbox;
    double heard_at, sent_at; // by clock_seconds
};

// Takes over `socket`, which may be -1 for a connection that failed.
struct connection connection_of(int socket);
void connection_close(struct connection *connection);

// `value` may be NULL.
void connection_send(struct connection *connection, enum wire_kind kind, size_t number,
                     const struct value *value);

// Takes the next message if one is there; the caller frees its value. It also sends what is queued.
bool connection_receive(struct connection *connection, size_t bytes_limit, struct message *message);

// Starts to connect. Each attempt takes the next of the host's addresses.
struct connection connection_dial(const struct meeting_place *place, size_t attempt);

// An address or `localhost` is listened on alone. Any other name stands for every interface, since
// a host often resolves its own name to its loopback. Port 0 is replaced by a free one.
MUST_CHECK bool listen_at(struct meeting_place *place, int *socket, struct error *error);
