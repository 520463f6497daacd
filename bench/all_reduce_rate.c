// The rate of a plain, unchecked ncclAllReduce loop among processes on the first GPU, over the
// loopback interface, as JSON.
//
// Usage: all_reduce_rate RANKS BYTES
#include "core/allocate.h"
#include "core/clock.h"
#include "core/units.h"
#include "workloads/network/kernels.h"
#include "workloads/network/nccl_api.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WARM_UPS = 3, REPEATS = 20, NCCL_FLOAT32 = 7, LONGEST_SECONDS = 60 };

#define MUST(call)                                                                                 \
    do {                                                                                           \
        if ((call) != 0) {                                                                         \
            fprintf(stderr, "all_reduce_rate: %s failed\n", #call);                                \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

struct shared_id {
    struct nccl_id id;
    atomic_bool made;
};

static double seconds_of_one(struct shared_id *shared, int rank, int size, uint64_t bytes) {
    struct nccl_api nccl;
    struct nccl_comm *comm = NULL;
    void *from = NULL;
    void *to = NULL;
    MUST(!nccl_load(&nccl, &(struct error){0}));
    MUST(cudaMalloc(&from, bytes) || cudaMalloc(&to, bytes));
    MUST(launch_addend((struct payload){1, .bytes = bytes}, rank, size, from, NULL));
    if (rank == 0) {
        MUST(nccl.get_unique_id(&shared->id));
        shared->made = true;
    }
    while (!shared->made) {
        clock_sleep(1e-3);
    }
    MUST(nccl.comm_init_rank(&comm, size, shared->id, rank));
    double start = 0;
    for (int i = 0; i < WARM_UPS + REPEATS; i++) {
        if (i == WARM_UPS) {
            MUST(cudaDeviceSynchronize());
            start = clock_seconds();
        }
        MUST(nccl.all_reduce(from, to, bytes / sizeof(float), NCCL_FLOAT32, NCCL_SUM, comm, NULL));
    }
    MUST(cudaDeviceSynchronize());
    const double seconds = (clock_seconds() - start) / REPEATS;
    MUST(nccl.comm_destroy(comm));
    return seconds;
}

int main(int argc, char **argv) {
    uint64_t size = 0;
    uint64_t bytes = 0;
    struct error error;
    if (argc != 3 || !parse_count(argv[1], &size, &error) ||
        !parse_count(argv[2], &bytes, &error)) {
        fprintf(stderr, "usage: all_reduce_rate RANKS BYTES, such as 4 16M\n");
        return EXIT_FAILURE;
    }
    struct shared_id *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(shared == MAP_FAILED);
    int rank = (int)size - 1;
    while (rank > 0 && fork() != 0) {
        rank--;
    }
    alarm(LONGEST_SECONDS);
    nccl_keep_on_loopback();
    char *host_id = must_format("all-reduce-rate-%d", rank);
    setenv("NCCL_HOSTID", host_id, true);
    free(host_id);
    const double seconds = seconds_of_one(shared, rank, (int)size, bytes);
    if (rank == 0) {
        printf("{\"bytes_per_second\": %g}\n", (double)bytes / seconds);
        while (wait(NULL) > 0) {
        }
    }
    return EXIT_SUCCESS;
}
