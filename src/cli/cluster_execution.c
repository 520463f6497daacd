#include "cli/cluster_execution.h"

#include "check/cluster_verdicts.h"
#include "cli/output.h"
#include "core/clock.h"
#include "run/group/cluster_run.h"
#include "run/signals.h"

static struct report *report_one_node(struct outcome *outcome, void *execution) {
    return execution_report(execution, outcome);
}

static int conclude_cluster(struct cluster *cluster, bool to_files, void *context,
                            struct error *error) {
    struct execution *execution = context;
    for (size_t rank = 0; rank < cluster->node_count; rank++) {
        execution_conclude(execution, cluster->nodes[rank].report);
    }
    struct report *report = record_copy(&report_type, execution->heading);
    report->seconds = clock_seconds() - execution->start;
    report_gather_nodes(report, cluster, execution->plan->policy);
    execution->output.files.count *= to_files;
    return execution_write(execution, report, signals_caught(), error);
}

// Only rank 0 tries the --output files, whose folder the other nodes may not have.
int execute_on_cluster(struct execution *execution, struct error *error) {
    const struct cluster_hooks hooks = {report_one_node, conclude_cluster, execution};
    struct output_settings output = execution->output;
    struct placement placement;
    bool ready = placement_find(execution->plan->jobs, &placement, error);
    output.files.count *= placement.rank == 0;
    int code = ready && output_validate(&output, error)
                   ? cluster_run(execution->plan, &placement, hooks, error)
                   : exit_code_for(error);
    if (placement.rank > 0) {
        output_leave_to_another();
    }
    value_free(placement.hosts);
    return code;
}
