// The ranks of a communicator are processes on this machine, joined by Unix sockets. Each operation
// is done as it is queued, and takes the time that the slowest of its links would.
#include "nccl.h"

#include "peers.h"
#include "workloads/network/nccl_api.h"

#include <math.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { RANKS = 64, INVALID_USAGE = 5, REMOTE_ERROR = 6, CORRUPT_BIT = 1 << 5 };

// One end of a link. Its faults are on the way both to and from it.
struct link_end {
    int rank, node, only_with, version;
    double bytes_per_second;
    int slowness;
    bool corrupts, hangs, uses_tcp;
};

struct nccl_comm {
    int rank, size;
    int sockets[RANKS];
    struct link_end ends[RANKS];
};

// What one rank swaps with each other in the operation under way.
static struct {
    struct nccl_comm *comm;
    const char *from[RANKS];
    char *to[RANKS];
    size_t bytes;
} queued;

static int get_version(int *version) {
    *version = (int)sim_setting("nccl-version", -1, 22809);
    return NCCL_SUCCESS;
}

static int get_unique_id(struct nccl_id *id) {
    return getrandom(id, sizeof *id, 0) == sizeof *id ? NCCL_SUCCESS : INVALID_USAGE;
}

static struct link_end own_end(int rank, int size) {
    static int64_t communicators;
    const int gpu = sim_gpu();
    const bool is_due = ++communicators > sim_setting("net-after", gpu, 0) &&
                        size >= sim_setting("net-ranks", gpu, 0);
    struct link_end end = {
        .rank = rank,
        .node = (int)sim_setting("node", -1, -1),
        .only_with = (int)sim_setting("net-only", gpu, -1),
        .bytes_per_second = 0.88 * (double)sim_setting("nic-gbps", gpu, 400) * 1e9 / 8,
        .slowness = is_due ? (int)sim_setting("net-slow", gpu, 1) : 1,
        .corrupts = is_due && sim_setting("net-corrupt", gpu, 0),
        .hangs = is_due && sim_setting("net-hang", gpu, 0),
        .uses_tcp = sim_setting("net-sockets", gpu, 0),
    };
    get_version(&end.version);
    return end;
}

static int must_open(int descriptor) {
    if (descriptor < 0) {
        abort();
    }
    return descriptor;
}

static struct sockaddr_un address_of(const struct nccl_id *id, int rank) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, id->bytes, 32);
    address.sun_path[40] = (char)rank;
    return address;
}

static bool greet(struct nccl_comm *comm, int socket) {
    struct link_end end;
    if (write(socket, &comm->ends[comm->rank], sizeof end) != sizeof end ||
        recv(socket, &end, sizeof end, MSG_WAITALL) != sizeof end) {
        return false;
    }
    comm->sockets[end.rank] = socket;
    comm->ends[end.rank] = end;
    return end.version == comm->ends[comm->rank].version;
}

// As in NCCL, it waits for ever for a rank that never comes.
static int comm_init_rank(struct nccl_comm **made, int size, struct nccl_id id, int rank) {
    static struct nccl_comm only;
    if (size > RANKS || only.size > 0) {
        return INVALID_USAGE;
    }
    only = (struct nccl_comm){rank, .size = size};
    only.ends[rank] = own_end(rank, size);
    struct sockaddr_un address = address_of(&id, rank);
    const int listener = must_open(socket(AF_UNIX, SOCK_STREAM, 0));
    bool joined = bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                  !listen(listener, RANKS);
    for (int peer = 0; joined && peer < size; peer++) {
        if (peer < rank) {
            const int caller = must_open(socket(AF_UNIX, SOCK_STREAM, 0));
            address = address_of(&id, peer);
            while (connect(caller, (struct sockaddr *)&address, sizeof address) != 0) {
                usleep(2000);
            }
            joined = greet(&only, caller);
        } else if (peer > rank) {
            joined = greet(&only, must_open(accept(listener, NULL, NULL)));
        }
    }
    close(listener);
    *made = &only;
    return joined ? NCCL_SUCCESS : REMOTE_ERROR;
}

static int comm_destroy(struct nccl_comm *comm) {
    for (int peer = 0; peer < comm->size; peer++) {
        if (peer != comm->rank) {
            close(comm->sockets[peer]);
        }
    }
    comm->size = 0;
    return NCCL_SUCCESS;
}

static struct link_end link_to(const struct nccl_comm *comm, int peer) {
    const struct link_end *ends[] = {&comm->ends[comm->rank], &comm->ends[peer]};
    struct link_end link = {.bytes_per_second = INFINITY, .slowness = 1};
    for (int side = 0; side < 2; side++) {
        const struct link_end *end = ends[side];
        link.bytes_per_second = fmin(link.bytes_per_second, end->bytes_per_second);
        if (end->only_with < 0 || end->only_with == ends[!side]->node) {
            link.slowness = end->slowness > link.slowness ? end->slowness : link.slowness;
            link.corrupts |= end->corrupts;
            link.hangs |= end->hangs;
            link.uses_tcp |= end->uses_tcp;
        }
    }
    return link;
}

// Through a connection to itself on the loopback interface, so that the kernel counts the bytes.
static void pass_through_tcp(char *data, size_t bytes) {
    static int ends[2];
    if (!ends[0]) {
        struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t length = sizeof address;
        const int listener = must_open(socket(AF_INET, SOCK_STREAM, 0));
        ends[0] = must_open(socket(AF_INET, SOCK_STREAM, 0));
        if (bind(listener, (struct sockaddr *)&address, length) || listen(listener, 1) ||
            getsockname(listener, (struct sockaddr *)&address, &length) ||
            connect(ends[0], (struct sockaddr *)&address, length)) {
            abort();
        }
        ends[1] = must_open(accept(listener, NULL, NULL));
        close(listener);
    }
    for (size_t done = 0; done < bytes;) {
        const ssize_t count = write(ends[0], data + done, min_u64(bytes - done, 16 * KIB));
        done += (size_t)recv(ends[1], data + done, (size_t)count, MSG_WAITALL);
    }
}

static bool swap(int socket, const char *from, char *to, size_t bytes) {
    for (size_t sent = 0, received = 0; sent < bytes || received < bytes;) {
        struct pollfd wanted = {socket, .events = (short)((sent < bytes ? POLLOUT : 0) |
                                                          (received < bytes ? POLLIN : 0))};
        poll(&wanted, 1, -1);
        const bool reads = received < bytes && wanted.revents != POLLOUT;
        const ssize_t count = reads ? recv(socket, to + received, bytes - received, MSG_DONTWAIT)
                                    : send(socket, from + sent, bytes - sent, MSG_DONTWAIT);
        if (wanted.revents && count <= 0) {
            return false;
        }
        *(reads ? &received : &sent) += count > 0 ? (size_t)count : 0;
    }
    return true;
}

// Every rank goes through its peers in rising order, so no two wait for each other. `load` is how
// many times a link carries the bytes of one swap.
static int run_queued(double load) {
    struct nccl_comm *comm = queued.comm;
    double seconds = 0;
    for (int peer = 0; peer < comm->size; peer++) {
        const struct link_end link = link_to(comm, peer);
        if (!queued.to[peer] || !queued.from[peer]) {
            continue;
        }
        if (peer == comm->rank) {
            memcpy(queued.to[peer], queued.from[peer], queued.bytes);
            continue;
        }
        while (link.hangs) {
            pause();
        }
        if (!swap(comm->sockets[peer], queued.from[peer], queued.to[peer], queued.bytes)) {
            return REMOTE_ERROR;
        }
        if (link.uses_tcp) {
            pass_through_tcp(queued.to[peer], queued.bytes);
        }
        queued.to[peer][queued.bytes / 2] ^= link.corrupts ? CORRUPT_BIT : 0;
        seconds = fmax(seconds,
                       (load * (double)queued.bytes + 16) / link.bytes_per_second * link.slowness);
    }
    sim_pass_time(seconds);
    memset(&queued, 0, sizeof queued);
    return NCCL_SUCCESS;
}

static int queue(const void *from, void *to, size_t count, int peer, struct nccl_comm *comm) {
    queued.comm = comm;
    queued.bytes = count * sizeof(uint32_t);
    queued.from[peer] = from ? from : queued.from[peer];
    queued.to[peer] = to ? to : queued.to[peer];
    return NCCL_SUCCESS;
}

static bool is_valid(int type, cudaStream_t stream) {
    return type == NCCL_UINT32 && sim_check_stream(stream) == cudaSuccess;
}

static int send_to(const void *from, size_t count, int type, int peer, struct nccl_comm *comm,
                   cudaStream_t stream) {
    return is_valid(type, stream) ? queue(from, NULL, count, peer, comm) : INVALID_USAGE;
}

static int receive_from(void *to, size_t count, int type, int peer, struct nccl_comm *comm,
                        cudaStream_t stream) {
    return is_valid(type, stream) ? queue(NULL, to, count, peer, comm) : INVALID_USAGE;
}

static int group_start(void) {
    return NCCL_SUCCESS;
}

static int group_end(void) {
    double peers = 0;
    for (int peer = 0; peer < queued.comm->size; peer++) {
        peers += queued.to[peer] && peer != queued.comm->rank;
    }
    return run_queued(peers);
}

static int gather(const void *from, uint32_t *to, size_t count, struct nccl_comm *comm,
                  double load) {
    for (int peer = 0; peer < comm->size; peer++) {
        queue(from, to + peer * count, count, peer, comm);
    }
    return run_queued(load);
}

static int all_gather(const void *from, void *to, size_t count, int type, struct nccl_comm *comm,
                      cudaStream_t stream) {
    return is_valid(type, stream) ? gather(from, to, count, comm, comm->size - 1) : INVALID_USAGE;
}

static int all_reduce(const void *from, void *to, size_t count, int type, int operation,
                      struct nccl_comm *comm, cudaStream_t stream) {
    if (!is_valid(type, stream) || operation != NCCL_SUM) {
        return INVALID_USAGE;
    }
    uint32_t *all = malloc(comm->size * count * sizeof *all);
    const int code = gather(from, all, count, comm, 2.0 * (comm->size - 1) / comm->size);
    for (size_t i = 0; code == NCCL_SUCCESS && i < count; i++) {
        uint32_t sum = 0;
        for (int peer = 0; peer < comm->size; peer++) {
            sum += all[peer * count + i];
        }
        ((uint32_t *)to)[i] = sum;
    }
    free(all);
    return code;
}

static int comm_get_async_error(struct nccl_comm *comm, int *code) {
    *code = comm->size > 0 ? NCCL_SUCCESS : INVALID_USAGE;
    return NCCL_SUCCESS;
}

static const char *get_error_string(int code) {
    return code == REMOTE_ERROR ? "remote process exited or there was a network error"
                                : "invalid usage";
}

// It takes the place of libc's.
int gethostname(char *name, size_t len) {
    struct utsname machine;
    const int64_t node = sim_setting("node", -1, -1);
    if (node >= 0) {
        return snprintf(name, len, "node%d", (int)node) < 0;
    }
    return uname(&machine) != 0 || snprintf(name, len, "%s", machine.nodename) < 0;
}

bool sim_stand_in_for_nccl(const char *file, void *functions) {
    if (strcmp(file, "libnccl.so.2") != 0 || sim_setting("no-nccl", -1, 0)) {
        return false;
    }
    *(struct nccl_api *)functions = (struct nccl_api){
        get_version,      get_unique_id, comm_init_rank, comm_destroy, comm_get_async_error,
        get_error_string, NULL,          group_start,    group_end,    send_to,
        receive_from,     all_reduce,    all_gather};
    return true;
}
