#include "run/group/launcher.h"

#include "core/allocate.h"
#include "core/elements.h"
#include "core/random.h"
#include "core/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

// Below the ports that Linux hands out by itself, and those of PyTorch and Kubernetes.
enum { FIRST_PORT = 20000, PORT_COUNT = 7000, NAME_BYTES = 256 };

struct launcher_variables {
    const char *rank, *size;
    const char *job[2]; // together they tell this job from others
    const char *local_size;
};

// One launcher often runs inside another's job, so the innermost comes first.
static const struct launcher_variables LAUNCHERS[] = {
    {"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "MASTER_PORT"}, "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"},
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", {"SLURM_JOB_ID"}, "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, NULL},
    {"SLURM_PROCID", "SLURM_NTASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, NULL},
    {"JOB_COMPLETION_INDEX", NULL, {NULL}, NULL},
};

static const struct launcher_variables NO_LAUNCHER = {.job = {"SLURM_JOB_ID", "SLURM_STEP_ID"}};

// NULL where it is unset or empty.
static const char *variable(const char *name) {
    const char *text = name ? getenv(name) : NULL;
    return text && *text ? text : NULL;
}

static const struct launcher_variables *find_launcher(void) {
    for (const struct launcher_variables *launcher = LAUNCHERS;
         launcher < LAUNCHERS + COUNT_OF(LAUNCHERS); launcher++) {
        if (variable(launcher->rank) && (!launcher->size || variable(launcher->size))) {
            return launcher;
        }
    }
    return &NO_LAUNCHER;
}

// Appends every name that begins with `prefix` and goes on as `rest`, up to a comma. Returns where
// that comma or the end is, or NULL.
static const char *expand_name(const char *prefix, const char *rest, struct value *names) {
    const int plain = (int)strcspn(rest, "[,");
    char name[NAME_BYTES];
    if (rest[plain] != '[') {
        value_append(names, value_format("%s%.*s", prefix, plain, rest));
        return names->count <= CLUSTER_NODE_LIMIT ? rest + plain : NULL;
    }
    const char *after = strchr(rest, ']');
    const char *end = NULL;
    for (char *range = (char *)rest + plain; after && range < after;) {
        const int digits = (int)strspn(++range, "0123456789");
        unsigned long first = strtoul(range, &range, 10);
        unsigned long last = *range == '-' ? strtoul(range + 1, &range, 10) : first;
        if (digits == 0 || last < first || (*range != ',' && range != after)) {
            return NULL;
        }
        for (unsigned long i = 0; i <= last - first; i++) {
            if (snprintf(name, sizeof name, "%s%.*s%0*lu", prefix, plain, rest, digits,
                         first + i) >= NAME_BYTES ||
                !(end = expand_name(name, after + 1, names))) {
                return NULL;
            }
        }
    }
    return end;
}

struct value *hostlist_expand(const char *list) {
    struct value *names = value_list();
    while (list && *list) {
        list = expand_name("", list, names);
        list = list && *list ? list + 1 : list;
    }
    if (!list) {
        value_free(names);
        return NULL;
    }
    return names;
}

static bool read_number(const char *name, const char *text, size_t *number, struct error *error) {
    uint64_t count = *number;
    if (text && !parse_count(text, &count, error)) {
        error_prefix(error, "%s", name);
        return false;
    }
    *number = count;
    return true;
}

static bool find_rank(const struct cluster_settings *settings,
                      const struct launcher_variables *launcher, struct placement *placement,
                      struct error *error) {
    const char *rank = settings->rank ? settings->rank : variable(launcher->rank);
    placement->size = settings->nodes;
    if (placement->size == 0 && rank && !launcher->size) {
        return FAIL(error, ERROR_INPUT, "this is rank %.20s of how many nodes? Give --nodes", rank);
    }
    if (placement->size == 0) {
        placement->size = 1;
        TRY(read_number(launcher->size, variable(launcher->size), &placement->size, error));
    }
    // A batch script has a rank and a size too, though it runs on one node alone.
    bool in_batch_script = text_equal(launcher->rank, "SLURM_PROCID") && !settings->rank &&
                           text_equal(variable("ENVIRONMENT"), "BATCH") &&
                           !variable("SLURM_STEP_ID");
    if (placement->size > 1 && (!rank || in_batch_script)) {
        return FAIL(error, ERROR_INPUT,
                    "no launcher has given this process a rank among the %zu nodes; start it with "
                    "srun, mpirun or torchrun, or give --rank",
                    placement->size);
    }
    TRY(read_number(settings->rank ? "--rank" : launcher->rank, rank, &placement->rank, error));
    if (placement->size > CLUSTER_NODE_LIMIT) {
        return FAIL(error, ERROR_INPUT, "%zu nodes are over the limit of %d", placement->size,
                    CLUSTER_NODE_LIMIT);
    }
    return placement->rank < placement->size ||
           FAIL(error, ERROR_INPUT, "there is no rank %zu among %zu nodes: ranks start at 0",
                placement->rank, placement->size);
}

// HOST, HOST:PORT, or an IPv6 address, which is in brackets where a port follows.
static bool read_rendezvous(const char *text, struct meeting_place *place, struct error *error) {
    const bool bracketed = text[0] == '[' && strchr(text, ']');
    const bool bare_ipv6 = !bracketed && strchr(text, ':') != strrchr(text, ':');
    const char *host = text + bracketed;
    const size_t length = bare_ipv6 ? strlen(host) : strcspn(host, bracketed ? "]" : ":");
    const char *port = host + length + bracketed;
    char *end = NULL;
    const unsigned long number = *port == ':' ? strtoul(port + 1, &end, 10) : 0;
    if (length == 0 || length >= sizeof place->host ||
        (*port && (number == 0 || number > UINT16_MAX || *end))) {
        return FAIL(error, ERROR_INPUT,
                    "--rendezvous: '%.100s' is not HOST:PORT, with a port from 1 to 65535", text);
    }
    snprintf(place->host, sizeof place->host, "%.*s", (int)length, host);
    if (*port) {
        snprintf(place->port, sizeof place->port, "%u", (uint16_t)number);
    }
    return true;
}

// mpirun starts its helpers as a step of their own, which leaves out the first host.
static const char *slurm_hosts_of(const struct launcher_variables *launcher) {
    const char *step = variable("SLURM_STEP_NODELIST");
    const bool is_our_step = text_equal(launcher->rank, "SLURM_PROCID") || !launcher->size ||
                             text_equal(variable("SLURM_STEP_NUM_TASKS"), variable(launcher->size));
    return step && is_our_step ? step : variable("SLURM_JOB_NODELIST");
}

static const char *first_host(const struct launcher_variables *launcher,
                              const struct value *slurm_hosts) {
    const char *by_variable = variable("MASTER_ADDR");
    const char *by_slurm = value_first(slurm_hosts) ? slurm_hosts->first->text : NULL;
    if (launcher->local_size &&
        text_equal(variable(launcher->local_size), variable(launcher->size))) {
        return "127.0.0.1";
    }
    return by_variable && (launcher == LAUNCHERS || !by_slurm) ? by_variable : by_slurm;
}

// Two jobs on one host then seldom want the same port.
static void choose_port(const char *job, struct meeting_place *place) {
    uint64_t hash = 0;
    for (; *job; job++) {
        hash = random_bits(hash, (unsigned char)*job);
    }
    snprintf(place->port, sizeof place->port, "%u", (uint16_t)(FIRST_PORT + hash % PORT_COUNT));
}

static bool find_token(const char *job, struct placement *placement, struct error *error) {
    const char *token = variable("GPUBENCH_TOKEN") ? variable("GPUBENCH_TOKEN") : job;
    if (!*token) {
        return FAIL(error, ERROR_INPUT,
                    "the launcher gives no job id, so set GPUBENCH_TOKEN to the same word on "
                    "every node");
    }
    return (size_t)snprintf(placement->token, sizeof placement->token, "%s", token) <
               sizeof placement->token ||
           FAIL(error, ERROR_INPUT, "GPUBENCH_TOKEN is over the limit of %zu bytes",
                sizeof placement->token - 1);
}

static bool find_place(const struct cluster_settings *settings, struct placement *placement,
                       struct error *error) {
    const struct launcher_variables *launcher = find_launcher();
    *placement = (struct placement){0};
    if (settings->loopback) {
        *placement =
            (struct placement){.size = settings->loopback, .rendezvous = {"127.0.0.1", "0"}};
        uint64_t bits[2] = {0};
        (void)!getrandom(bits, sizeof bits, 0);
        snprintf(placement->token, sizeof placement->token, "%" PRIx64 "%" PRIx64, bits[0],
                 bits[1]);
        return true;
    }
    TRY(find_rank(settings, launcher, placement, error));
    char job[NAME_BYTES] = "";
    for (size_t i = 0; i < COUNT_OF(launcher->job); i++) {
        if (variable(launcher->job[i])) {
            snprintf(job + strlen(job), sizeof job / 2, "%s/", variable(launcher->job[i]));
        }
    }
    placement->hosts = hostlist_expand(slurm_hosts_of(launcher));
    const char *rendezvous =
        settings->rendezvous ? settings->rendezvous : first_host(launcher, placement->hosts);
    choose_port(job, &placement->rendezvous);
    TRY(!rendezvous || read_rendezvous(rendezvous, &placement->rendezvous, error));
    if (placement->hosts && placement->hosts->count != placement->size) {
        value_clear(placement->hosts);
    }
    if (placement->size > 1 && !rendezvous) {
        return FAIL(error, ERROR_INPUT,
                    "the launcher does not say where rank 0 is; give --rendezvous HOST:PORT");
    }
    return placement->size == 1 || find_token(job, placement, error);
}

bool placement_find(const struct job *job, struct placement *placement, struct error *error) {
    TRY(find_place(job->cluster, placement, error));
    return injection_fits(&job->inject, placement->size, "ranks", error);
}
