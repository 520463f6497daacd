// Puts what teams measured into their members' results.
#include "workloads/network/coordinator.h"

#include <math.h>
#include <stdio.h>

struct result *result_of(const struct coordinator *coordinator,
                         const struct participant *participant, enum network_variant variant) {
    const struct job *job = coordinator->cluster->job;
    for (size_t i = 0; i < job->trial_count; i++) {
        if (job->trials[i].variant == (int)variant) {
            return participant->gpu->results[i];
        }
    }
    return NULL;
}

static void add_count(struct result *result, const char *name, double count) {
    result_metric(result, name, fmax(value_get_number(result->metrics, name), 0) + count);
}

// Data that arrived wrong, or only in part, gives no rate.
void result_add_figures(struct result *result, const struct team *team, struct word_counts counts) {
    const double rate = team->bytes / team->seconds;
    add_count(result, "words_verified", counts.words);
    add_count(result, "mismatches", counts.mismatches);
    if (counts.mismatches > 0) {
        result_fault(result, value_copy(team->fault));
    }
    if (!team->trouble && team->total.mismatches == 0 &&
        !(value_get_number(result->metrics, "bytes_per_second") >= rate)) {
        result_metric(result, "bytes_per_second", rate);
        result_metric(result, "bus_bytes_per_second", rate * team->bus_ratio);
        result_metric(result, "latency_seconds", team->latency_seconds);
    }
}

struct participant_name participant_name(const struct participant *participant) {
    struct participant_name name;
    snprintf(name.text, sizeof name.text, "%.220s GPU %d", participant->gpu->node->host,
             device_number(participant->gpu->device));
    return name;
}
