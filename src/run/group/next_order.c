// A worker's side of the orders that come from rank 0, by way of its supervisor.
#include "gpubench/cluster.h"
#include "run/worker_context.h"

#include <poll.h>
#include <stdlib.h>

bool run_next_order(struct run *run, struct value *reply, struct value **order) {
    channel_send(worker.pipe, MESSAGE_REPLY, 0, reply ? reply : &(struct value){0});
    value_free(reply);
    struct bytes inbox = {0};
    struct message message = {0};
    struct pollfd supervisor = {worker.pipe, .events = POLLIN};
    bool open = true;
    while (open && gpu_continues(run->gpu) && !channel_take(&inbox, SIZE_MAX, &message)) {
        open = poll(&supervisor, 1, 50) <= 0 || channel_fill(worker.pipe, &inbox);
    }
    free(inbox.data);
    *order = message.value;
    return message.value || !open;
}
