#include "cli/reproduce.h"

#include "core/allocate.h"

#include <string.h>

static void append_quoted(char **command, const char *word) {
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (*word && !word[strspn(word, PLAIN)]) {
        text_append(command, " %s", word);
        return;
    }
    text_append(command, " '");
    for (; *word; word++) {
        text_append(command, *word == '\'' ? "'\\'%c" : "%c", *word);
    }
    text_append(command, "'");
}

// A GPU that failed beside others, or on a path to one, passes alone.
static bool needs_other_gpus(const struct report *report, const struct verdict *verdict) {
    bool needs = findings_have(&verdict->findings, FINDING_PEER_DATA_LOST);
    LIST_EACH(finding, verdict->findings) {
        needs |= finding->action == ACTION_CHECK_FABRIC;
    }
    LIST_EACH(result, report->results) {
        needs |= result->status == STATUS_FAIL && text_equal(result->device, verdict->device) &&
                 workload_find(result->workload)->needs_other_gpus;
    }
    return needs || findings_have(&verdict->findings, FINDING_ARITHMETIC_SLOW) ||
           findings_have(&verdict->findings, FINDING_ARITHMETIC_BELOW_NORMAL);
}

void add_reproducing_commands(const struct invocation *invocation, struct report *report) {
    const struct workload *workload = invocation->command->workload;
    LIST_EACH(verdict, report->verdicts) {
        if (verdict->status != STATUS_FAIL) {
            continue;
        }
        const struct device *device = report_device(report, verdict->device, NULL);
        verdict->reproduce = must_format("gpubench %s --device", invocation->command->name);
        if (needs_other_gpus(report, verdict) || (workload && workload->coordinate)) {
            append_quoted(&verdict->reproduce, invocation->run.devices);
        } else if (device->name[0]) {
            append_quoted(&verdict->reproduce, device->uuid);
        } else {
            text_append(&verdict->reproduce, " %d", device->index);
        }
        VALUE_EACH(word, invocation->work_words) {
            append_quoted(&verdict->reproduce, word->text);
        }
    }
}
