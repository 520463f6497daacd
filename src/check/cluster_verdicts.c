#include "check/cluster_verdicts.h"

#include "check/verdicts.h"
#include "core/allocate.h"

#define MOVE_WITH_HOST(to, from, name)                                                             \
    do {                                                                                           \
        for (__typeof__((from).first) item = (from).first, next = NULL; item; item = next) {       \
            next = item->next;                                                                     \
            text_assign(&LIST_APPEND(to, item)->host, name);                                       \
        }                                                                                          \
        (from) = (__typeof__(from)){0};                                                            \
    } while (0)

// The status line is often all that is read, so it names the nodes.
static void name_worst_nodes(struct report *report) {
    enum { NAMED = 8 };
    const struct verdict *first = NULL;
    const char *last_host = NULL;
    size_t count = 0;
    LIST_EACH(verdict, report->verdicts) {
        if (verdict->status == report->status && !text_equal(verdict->host, last_host)) {
            first = first ? first : verdict;
            last_host = verdict->host;
            if (count++ < NAMED) {
                text_append(&report->reason, "%s%s", count > 1 ? ", " : ": ", verdict->host);
            }
        }
    }
    if (count > NAMED) {
        text_append(&report->reason, " and %zu more nodes", count - NAMED);
    }
    if (first && first->reason) {
        text_append(&report->reason, "; %s%s%s", count > 1 ? first->host : "",
                    count > 1 ? ": " : "", first->reason);
    }
}

void report_gather_nodes(struct report *report, struct cluster *cluster,
                         const struct policy *policy) {
    for (struct cluster_node *node = cluster->nodes; node < cluster->nodes + cluster->node_count;
         node++) {
        struct verdict *own = verdict_of_run(node->report);
        if (own) {
            LIST_APPEND(node->report->verdicts, own)->not_tested = value_list();
        }
        MOVE_WITH_HOST(report->devices, node->report->devices, node->host);
        MOVE_WITH_HOST(report->results, node->report->results, node->host);
        MOVE_WITH_HOST(report->verdicts, node->report->verdicts, node->host);
    }
    if (cluster->node_count > 1) {
        text_assign(&report->host, NULL);
    }
    report->runs = (int)cluster->node_count;
    report->injected |= cluster->injected;
    findings_add_all(&report->findings, &cluster->findings);
    report_conclude_merged(report, policy);
    if (status_is_trouble(report->status)) {
        name_worst_nodes(report);
    }
}
