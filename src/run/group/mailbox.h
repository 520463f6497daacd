// One worker's side of a group, in the memory that a node's workers share. It starts as zeros.
#pragma once

#include "gpubench/group.h"

#include <stdatomic.h>

// Only its own worker writes it, but for `dropped_from` and `lock_holder`.
struct mailbox {
    _Atomic uint64_t joined, left, dropped_from; // numbers of groups
    _Atomic double heartbeat;
    atomic_size_t lock_holder; // in the first mailbox: a rank plus one, or 0
    char reason_for_leaving[64];
    struct group_peer identity;

    // By receiver: the group's number above the count of messages, and the last two messages.
    // Two are enough, since a sender is never more than one ahead.
    _Atomic uint64_t sent[LIST_LIMIT];
    unsigned char messages[LIST_LIMIT][2][GROUP_MESSAGE_BYTES];
};
