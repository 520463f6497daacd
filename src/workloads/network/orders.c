#include "workloads/network/orders.h"

#include "check/nics.h"
#include "core/allocate.h"
#include "sensors/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// By CUDA's index. They outlive a worker that is killed, since a link that went down is the likely
// reason why it was stuck.
static struct gpu_nics *first_readings;

bool orders_prepare(struct error *error) {
    first_readings = mmap(NULL, LIST_LIMIT * sizeof *first_readings, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return first_readings != MAP_FAILED ||
           FAIL(error, ERROR_CANNOT_RUN, "cannot share memory: %s", strerror(errno));
}

static struct gpu_nics *nics_before(const struct run *run) {
    return &first_readings[run->gpu->device.index % LIST_LIMIT];
}

// NCCL's numbering changed at 2.9.
static void describe(struct transfers *work, struct trial *trial, struct value *reply) {
    const struct nic_port *nic = nics_nearest(nics_before(work->run));
    int version = 0;
    work->nccl.get_version(&version);
    const int major = version < 10000 ? 1000 : 10000;
    value_set(reply, "software",
              value_format("NCCL %d.%d.%d, gpubench %s and --size %llu", version / major,
                           version % major / 100, version % 100, GPUBENCH_VERSION,
                           (unsigned long long)trial->size.x));
    value_set(reply, "nic", value_text(nic ? nic->name : NULL));
    value_set(reply, "nic_bytes_per_second", value_real(nic ? nic->bytes_per_second : NAN));
    value_set(reply, "has_rdma", value_bool(nics_before(work->run)->count > 0));
    value_set(reply, "shared_with", value_text(run_shared_with(work->run)));
}

static bool make_id(struct transfers *work, struct value *reply) {
    struct nccl_id id;
    TRY(NCCL_OK(work, get_unique_id(&id)));
    char *text = must_copy_text("");
    for (size_t i = 0; i < sizeof id.bytes; i++) {
        text_append(&text, "%02x", id.bytes[i]);
    }
    value_set(reply, "id", value_take_text(text));
    return true;
}

static bool read_field(struct transfers *work, const struct value *order, const char *name,
                       uint64_t end, uint64_t *number) {
    const struct value *field = value_get(order, name);
    *number = field ? (uint64_t)field->integer : end;
    return *number < end ||
           FAIL(&work->run->gpu->error, ERROR_CANNOT_RUN, "rank 0 sent a bad `%s`", name);
}

// Pairs inside a node are only as alike as their paths are.
static int path_kind_towards(const struct device *device, const char *pci_address) {
    struct own_ends ends;
    struct device peer = *device;
    snprintf(peer.pci_address, sizeof peer.pci_address, "%s", pci_address);
    own_ends_read(device, &ends);
    struct path_end here = path_end_towards(&ends, pci_address);
    struct path_end there = here;
    there.place = pcie_place_of(&peer);
    struct peer_path path = path_between(here, there);
    return (int)path.kind + 16 * path.nvlinks;
}

static bool connect_to_team(struct transfers *work, const struct value *order,
                            struct value *reply) {
    const char *text = value_get_text(order, "id");
    const char *peer = value_get_text(order, "peer");
    struct nccl_id id = {0};
    TRY(read_field(work, order, "size", RANK_LIMIT + 1, &work->size));
    TRY(read_field(work, order, "rank", work->size, &work->rank));
    for (size_t i = 0; text && i < min_u64(strlen(text) / 2, sizeof id.bytes); i++) {
        id.bytes[i] = (unsigned char)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    }
    if (peer) {
        value_set(reply, "path_kind",
                  value_integer(path_kind_towards(&work->run->gpu->device, peer)));
    }
    run_phase(work->run, "connecting %d GPUs", (int)work->size);
    return NCCL_OK(work, comm_init_rank(&work->comm, (int)work->size, id, (int)work->rank));
}

static bool transfer(struct transfers *work, const struct value *order, struct value *reply) {
    struct transfer_order asked;
    TRY(read_field(work, order, "variant", work->comm ? ALL_TO_ALL + 1 : 0, &asked.variant));
    TRY(read_field(work, order, "bytes", work->capacity, &asked.bytes));
    TRY(read_field(work, order, "repeats", SMALL_REPEATS + 1, &asked.repeats));
    TRY(read_field(work, order, "key", UINT64_MAX, &asked.key));
    run_phase(work->run, "%s", work->run->job->workload->variants[asked.variant].name);
    return transfer_run(work, asked, reply);
}

static bool close_team(struct transfers *work) {
    struct nccl_comm *comm = work->comm;
    work->comm = NULL;
    return !comm || NCCL_OK(work, comm_destroy(comm));
}

static bool obey(struct transfers *work, struct trial *trial, const struct value *order,
                 struct value *reply) {
    uint64_t step = 0;
    TRY(read_field(work, order, "step", STEP_CLOSE + 1, &step));
    switch ((enum order_step)step) {
    case STEP_DESCRIBE:
        describe(work, trial, reply);
        return true;
    case STEP_MAKE_ID:
        return make_id(work, reply);
    case STEP_CONNECT:
        return connect_to_team(work, order, reply);
    case STEP_TRANSFER:
        return transfer(work, order, reply);
    default:
        return close_team(work);
    }
}

// NCCL's errors are replies, since the other end may be their cause.
static bool take_orders(struct transfers *work, struct trial *trial) {
    struct gpu *gpu = work->run->gpu;
    struct value *order = NULL;
    TRY(run_next_order(work->run, NULL, &order));
    while (order) {
        struct value *reply = value_record();
        const bool done = obey(work, trial, order, reply);
        value_free(order);
        if (!done && (gpu->lost || gpu->error.kind == ERROR_STOPPED)) {
            value_free(reply);
            return false;
        }
        if (!done) {
            value_set(reply, "error", value_text(gpu->error.message));
        }
        TRY(run_next_order(work->run, reply, &order));
    }
    return true;
}

// Rank 0 fills in the results. Those here only carry what this node's sensors say.
bool orders_run(struct run *run, struct trial *const *trials, size_t count) {
    struct transfers work = {.run = run};
    dup2(STDERR_FILENO, STDOUT_FILENO); // NCCL_DEBUG prints there, into the report
    if (nics_before(run)->read_at == 0) {
        nics_read(&run->gpu->device, nics_before(run));
    }
    TRY(nccl_load(&work.nccl, &run->gpu->error));
    TRY(transfers_allocate(&work, trials[0]->size.x));
    TRY(take_orders(&work, trials[0]));
    struct gpu_nics after;
    nics_read(&run->gpu->device, &after);
    judge_nics(nics_before(run), &after, &trials[0]->result);
    for (size_t i = 0; i < count; i++) {
        result_explain(&trials[i]->result, STATUS_SKIP, "rank 0 has the result");
    }
    return true;
}
