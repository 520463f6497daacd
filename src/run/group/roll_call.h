// Rank 0's door: it lets in callers that have the job's token, and spends little on any other.
#pragma once

#include "run/group/connection.h"

struct roll_call {
    int listener;
    const struct placement *placement;
    struct connection *callers; // a ring, in which a new one pushes out the oldest
    size_t capacity, next;
};

struct hello {
    size_t rank;
    char host[256];
    char host_id[256]; // NCCL_HOSTID, by which NCCL takes processes on one machine for nodes
    bool injects_fault;
};

void hello_send(struct connection *connection, const struct placement *placement,
                bool injects_fault);

// False for any message but a hello with the token. Where that hello does not fit the job, `error`
// says why.
bool hello_read(struct message message, const struct placement *placement, struct hello *hello,
                struct error *error);

// Takes over `listener`, which is -1 in a job of one node.
struct roll_call roll_call_open(int listener, const struct placement *placement);
void roll_call_add(struct roll_call *roll_call, int socket);

// Hands over the next caller that has said a good hello, if there is one.
bool roll_call_next(struct roll_call *roll_call, struct connection *connection,
                    struct hello *hello);

// Nobody can connect after this.
void roll_call_close(struct roll_call *roll_call);

void refuse_caller(struct connection *connection, const char *why);
