// The part of NCCL that we use, as of its release 2.7. The library is loaded at run time.
#pragma once

#include "gpubench/error.h"

#include <cuda_runtime_api.h>

enum { NCCL_SUCCESS = 0, NCCL_SUM = 0, NCCL_UINT32 = 3, NCCL_ID_BYTES = 128 };

struct nccl_id {
    unsigned char bytes[NCCL_ID_BYTES];
};

struct nccl_comm;

// Counts are of elements.
struct nccl_api {
    int (*get_version)(int *version);
    int (*get_unique_id)(struct nccl_id *id);
    int (*comm_init_rank)(struct nccl_comm **comm, int size, struct nccl_id id, int rank);
    int (*comm_destroy)(struct nccl_comm *comm);
    int (*comm_get_async_error)(struct nccl_comm *comm, int *code);
    const char *(*get_error_string)(int code);
    const char *(*get_last_error)(struct nccl_comm *comm); // NULL before 2.13
    int (*group_start)(void);
    int (*group_end)(void);
    int (*send)(const void *from, size_t count, int type, int peer, struct nccl_comm *comm,
                cudaStream_t stream);
    int (*recv)(void *to, size_t count, int type, int peer, struct nccl_comm *comm,
                cudaStream_t stream);
    int (*all_reduce)(const void *from, void *to, size_t count, int type, int operation,
                      struct nccl_comm *comm, cudaStream_t stream);
    int (*all_gather)(const void *from, void *to, size_t count, int type, struct nccl_comm *comm,
                      cudaStream_t stream);
};

MUST_CHECK bool nccl_load(struct nccl_api *nccl, struct error *error);

// Sets the environment so that NCCL uses only sockets on the loopback interface.
void nccl_keep_on_loopback(void);
