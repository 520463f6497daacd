// The order of the test, at rank 0.
#include "check/findings.h"
#include "core/allocate.h"
#include "core/clock.h"
#include "core/map.h"
#include "workloads/network/coordinator.h"

#include <stdlib.h>

// The commonest count, or of two that are as common the greater.
static void name_nodes_with_fewer_gpus(const struct cluster *cluster) {
    size_t nodes_with[LIST_LIMIT + 1] = {0};
    size_t usual = 0;
    for (size_t rank = 0; rank < cluster->node_count; rank++) {
        nodes_with[cluster->nodes[rank].gpu_count] += cluster->nodes[rank].gpu_count > 0;
    }
    for (size_t count = 1; count <= LIST_LIMIT; count++) {
        usual = nodes_with[count] >= max_u64(nodes_with[usual], 1) ? count : usual;
    }
    for (size_t rank = 0; rank < cluster->node_count; rank++) {
        const struct cluster_node *node = &cluster->nodes[rank];
        if (node->gpu_count < usual && !node->report->findings.first) {
            findings_add(&node->report->findings, FINDING_GPU_MISSING,
                         "rank %zu has %zu GPU%s, where the other nodes have %zu", rank,
                         node->gpu_count, node->gpu_count == 1 ? "" : "s", usual);
        }
    }
}

// On a single node, each GPU is paired as if it were a node with one rail.
static struct coordinator coordinator_make(struct cluster *cluster) {
    const bool single = cluster->node_count == 1;
    size_t most = 0;
    for (size_t rank = 0; rank < cluster->node_count; rank++) {
        most = max_u64(most, cluster->nodes[rank].gpu_count);
    }
    struct coordinator coordinator = {
        .cluster = cluster,
        .participants = must_allocate(cluster->node_count * most + 1, sizeof(struct participant)),
        .participant_count = cluster->node_count * most,
        .pairing = pairing_make(single ? most : cluster->node_count, single ? 1 : most),
    };
    for (size_t rank = 0; rank < cluster->node_count; rank++) {
        for (size_t rail = 0; rail < cluster->nodes[rank].gpu_count; rail++) {
            coordinator.participants[rank * most + rail].gpu = &cluster->nodes[rank].gpus[rail];
        }
    }
    return coordinator;
}

// NCCL cannot connect different versions. In a tie, the lowest rank's is taken for right.
static void exclude_other_software(const struct coordinator *coordinator) {
    struct map counts = {0};
    EACH_PARTICIPANT(one, coordinator) {
        const char *software = value_get_text(one->description, "software");
        if (software) {
            ++*(size_t *)map_item(&counts, software, sizeof(size_t));
        }
    }
    const struct map_entry *usual = counts.entries;
    for (size_t i = 1; i < counts.count; i++) {
        usual =
            *(size_t *)counts.entries[i].item > *(size_t *)usual->item ? &counts.entries[i] : usual;
    }
    EACH_PARTICIPANT(one, coordinator) {
        const char *software = value_get_text(one->description, "software");
        if (software && usual && !text_equal(software, usual->key)) {
            result_finding(one->gpu->results[0], FINDING_NCCL_MISMATCH,
                           "rank %zu has %.100s, where the other nodes have %.100s",
                           one->gpu->node->rank, software, usual->key);
            one->excluded = true;
        }
    }
    map_free(&counts, free);
}

// GPUs that have one NIC between them each get their share of it, since all send at once.
static void describe_place(const struct coordinator *coordinator, struct participant *own) {
    const char *nic = value_get_text(own->description, "nic");
    const struct participant *first = own - own->gpu->rail;
    size_t sharers = 0;
    for (size_t rail = 0; rail < own->gpu->node->gpu_count; rail++) {
        sharers += text_equal(nic, value_get_text(first[rail].description, "nic"));
    }
    own->nic_bytes_per_second =
        value_get_number(own->description, "nic_bytes_per_second") / (double)sharers;
    for (size_t i = 0; i < coordinator->cluster->job->trial_count; i++) {
        value_set(own->gpu->results[i]->details, DETAIL_RANK,
                  value_integer((int64_t)own->gpu->node->rank));
    }
    struct result *pair = result_of(coordinator, own, PAIR);
    if (pair) {
        value_set(pair->details, DETAIL_RAIL, value_integer((int64_t)own->gpu->rail));
        value_set(pair->details, "nic", value_text(nic));
    }
}

static void explain_untested(const struct coordinator *coordinator, const struct participant *one) {
    const struct job *job = coordinator->cluster->job;
    for (size_t i = 0; i < job->trial_count; i++) {
        struct result *result = one->gpu->results[i];
        const bool is_pair = job->trials[i].variant == PAIR;
        if (result->judged || one->gpu->gone || (coordinator->collective_failed && !is_pair)) {
            continue;
        }
        if (coordinator->participant_count == 1 && coordinator->cluster->node_count == 1) {
            result_explain(result, STATUS_SKIP,
                           "it needs two GPUs or nodes; with one, --loopback 4 tries the method");
        } else if (is_pair && !one->excluded) {
            result_explain(result, STATUS_INCOMPLETE, "no good partner was left on its rail");
        } else {
            result_explain(result, STATUS_SKIP, "it runs only on good nodes, and needs two");
        }
    }
}

void network_coordinate(struct cluster *cluster) {
    struct coordinator coordinator = coordinator_make(cluster);
    name_nodes_with_fewer_gpus(cluster);
    participants_describe(&coordinator);
    exclude_other_software(&coordinator);
    bool wants_pairs = false;
    EACH_PARTICIPANT(one, &coordinator) {
        describe_place(&coordinator, one);
        wants_pairs = result_of(&coordinator, one, PAIR);
    }
    const double until = clock_seconds() + cluster->job->duration;
    while (wants_pairs && !coordinator.out_of_time) {
        pairs_run_cycle(&coordinator);
        wants_pairs = coordinator.pairing.test_count > 0 && clock_seconds() < until;
    }
    collectives_run(&coordinator);
    EACH_PARTICIPANT(one, &coordinator) {
        if (!coordinator.out_of_time) {
            explain_untested(&coordinator, one);
        }
        value_free(one->description);
    }
    if (coordinator.out_of_time) {
        findings_add(&cluster->findings, FINDING_NOT_FINISHED,
                     "the timeout or a signal came before the test had ended");
    }
    free(coordinator.participants);
    pairing_free(&coordinator.pairing);
}
