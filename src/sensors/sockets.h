// What has come through this process's own sockets.
#pragma once

#include "gpubench/base.h"

// Over all its TCP connections that are open now. NCCL has no call that names its transport, and
// data that travels by RDMA never shows here.
uint64_t tcp_bytes_received(void);
