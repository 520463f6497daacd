#include "cli/reproduce.h"

#include "core/allocate.h"

#include <inttypes.h>
#include <math.h>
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
static bool needs_other_gpus(const struct report *report, const struct verdict *verdict,
                             const struct job *step) {
    bool needs = findings_have(&verdict->findings, FINDING_PEER_DATA_LOST) ||
                 findings_have(&verdict->findings, FINDING_ODD_DIGEST) ||
                 findings_have(&verdict->findings, FINDING_DIGESTS_DIFFER);
    LIST_EACH(finding, verdict->findings) {
        needs |= finding->action == ACTION_CHECK_FABRIC;
    }
    LIST_EACH(result, report->results) {
        needs |= result->status == STATUS_FAIL && text_equal(result->device, verdict->device) &&
                 (!step || text_equal(result->workload, step->workload->name)) &&
                 workload_find(result->workload)->needs_other_gpus;
    }
    return needs || findings_have(&verdict->findings, FINDING_ARITHMETIC_SLOW) ||
           findings_have(&verdict->findings, FINDING_ARITHMETIC_BELOW_NORMAL);
}

static bool made_by(const struct result *result, const struct job *job) {
    const double seed = value_get_number(result->params, PARAM_SEED);
    bool made = false;
    for (size_t i = 0; i < job->trial_count; i++) {
        const struct variant *variant = &job->workload->variants[job->trials[i].variant];
        made |= variant->stands_for_another || text_equal(variant->name, result->variant);
    }
    return made && text_equal(result->workload, job->workload->name) &&
           (isnan(seed) || seed == (double)job->seed);
}

// The step of `check` whose result has the verdict's worst finding, or NULL.
static const struct job *failed_step(const struct plan *plan, const struct report *report,
                                     const struct verdict *verdict) {
    const struct finding *worst = verdict->findings.first;
    LIST_EACH(result, report->results) {
        bool has_it = worst && result->status == STATUS_FAIL && strstr(worst->text, result->reason);
        LIST_EACH(finding, result->findings) {
            has_it |= worst && text_equal(finding->code, worst->code) &&
                      strstr(worst->text, finding->text);
        }
        for (size_t i = 0;
             has_it && text_equal(result->device, verdict->device) && i < plan->job_count; i++) {
            if (plan->jobs[i].in_check && made_by(result, &plan->jobs[i])) {
                return &plan->jobs[i];
            }
        }
    }
    return NULL;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Of the options typed for `check`, a step takes those that say how it is judged.
static bool judges_step(const char *word, const struct job *step) {
    static const char REQUIRE[] = "--require=";
    return starts_with(word, "--strict") || starts_with(word, "--allow=") ||
           (starts_with(word, REQUIRE) &&
            starts_with(word + strlen(REQUIRE), step->workload->name));
}

static void append_step(char **command, const struct job *step, const struct device *device) {
    const struct workload *workload = step->workload;
    bool has_duration = workload->only_in_check;
    VALUE_EACH(word, step->words) {
        append_quoted(command, word->text);
        has_duration |= starts_with(word->text, "--duration=");
    }
    if (step->duration > 0 && !has_duration) {
        text_append(command, " --duration=%.6gs", step->duration);
    }
    if (workload_has_variants(workload)) {
        text_append(command, " --seed=%" PRIu64, step->seed);
    }
    if (device->integrated && workload->size_kind == SIZE_BYTES && !step->trials->size.x) {
        text_append(command, " --size=25%%"); // what a step takes of the host's memory
    }
    text_append(command, "%s", step->inject.wanted ? " --inject-fault" : "");
}

void add_reproducing_commands(const struct invocation *invocation, const struct plan *plan,
                              struct report *report) {
    const struct workload *workload = invocation->command->workload;
    LIST_EACH(verdict, report->verdicts) {
        if (verdict->status != STATUS_FAIL) {
            continue;
        }
        const struct device *device = report_device(report, verdict->device, NULL);
        const struct job *step = failed_step(plan, report, verdict);
        const char *name = !step                           ? invocation->command->name
                           : step->workload->only_in_check ? "health"
                                                           : step->workload->name;
        verdict->reproduce = must_format("gpubench %s --device", name);
        if (needs_other_gpus(report, verdict, step) || (workload && workload->coordinate)) {
            append_quoted(&verdict->reproduce, invocation->run.devices);
        } else if (device->name[0]) {
            append_quoted(&verdict->reproduce, device->uuid);
        } else {
            text_append(&verdict->reproduce, " %d", device->index);
        }
        if (step) {
            append_step(&verdict->reproduce, step, device);
        }
        VALUE_EACH(word, invocation->work_words) {
            if (!step || judges_step(word->text, step)) {
                append_quoted(&verdict->reproduce, word->text);
            }
        }
    }
}
