#include "workloads/network/nccl_api.h"

#include "core/library.h"

#include <stdlib.h>

#define AT(member) .offset = offsetof(struct nccl_api, member)

static const struct library_symbol SYMBOLS[] = {
    {"ncclGetVersion", AT(get_version)},
    {"ncclGetUniqueId", AT(get_unique_id)},
    {"ncclCommInitRank", AT(comm_init_rank)},
    {"ncclCommDestroy", AT(comm_destroy)},
    {"ncclCommGetAsyncError", AT(comm_get_async_error)},
    {"ncclGetErrorString", AT(get_error_string)},
    {"ncclGetLastError", AT(get_last_error), .optional = true},
    {"ncclGroupStart", AT(group_start)},
    {"ncclGroupEnd", AT(group_end)},
    {"ncclSend", AT(send)},
    {"ncclRecv", AT(recv)},
    {"ncclAllReduce", AT(all_reduce)},
    {"ncclAllGather", AT(all_gather)},
    {0},
};

bool nccl_load(struct nccl_api *nccl, struct error *error) {
    if (library_load("libnccl.so.2", SYMBOLS, nccl, error)) {
        return true;
    }
    error->kind = ERROR_CANNOT_RUN;
    error_prefix(error, "NCCL is needed");
    error_append(error,
                 ". It comes with PyTorch, so activate your job's Python environment, or run "
                 "`pip install nvidia-nccl-cu%d`",
                 CUDART_VERSION / 1000);
    return false;
}

void nccl_keep_on_loopback(void) {
    static const char *const SETTINGS[][2] = {
        {"NCCL_SOCKET_IFNAME", "lo"}, {"NCCL_NET", "Socket"},     {"NCCL_NET_PLUGIN", "none"},
        {"NCCL_IB_DISABLE", "1"},     {"NCCL_MNNVL_ENABLE", "0"}, {"NCCL_RAS_ENABLE", "0"}};
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        setenv(SETTINGS[i][0], SETTINGS[i][1], true);
    }
}
