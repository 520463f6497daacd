#include "check/pairs.h"

#include "check/findings.h"
#include "check/pair_speed.h"
#include "core/allocate.h"
#include "core/units.h"
#include "gpubench/workload.h"

#include <stdlib.h>
#include <string.h>

// Each kind of trouble is traced to its GPU apart from the others.
enum pair_trouble { TROUBLE_DATA, TROUBLE_ACCESS, TROUBLE_MAPPING, TROUBLE_SPEED, TROUBLE_COUNT };

// In order of rank: the greatest among a pair's results is the pair's.
enum pair_state { UNTESTED, UNJUDGED, GOOD, BAD };

// One result, between the GPUs at two places in the report's list.
struct pair_result {
    struct result *result;
    size_t own, peer;
    enum pair_state states[TROUBLE_COUNT];
    struct pair_speed speed;
    bool lost;           // its wrong data never arrived
    char *mapping_error; // a copy, since the finding that tells it may be withdrawn
};

struct pair_table {
    struct report *report;
    struct pair_result *pair_results;
    size_t result_count, gpu_count;
    const struct device *devices[LIST_LIMIT];
    enum pair_state pairs[LIST_LIMIT][LIST_LIMIT]; // in the trouble that is being traced
};

#define EACH_PAIR_RESULT(item, table)                                                              \
    for (struct pair_result * (item) = (table)->pair_results;                                      \
         (item) < (table)->pair_results + (table)->result_count; (item)++)

static size_t place_of(const struct pair_table *table, const struct device *device) {
    size_t place = 0;
    while (table->devices[place] != device) {
        place++;
    }
    return place;
}

static struct verdict *verdict_of(const struct pair_table *table, size_t gpu) {
    struct verdict *verdict = table->report->verdicts.first;
    while (!text_equal(verdict->device, table->devices[gpu]->uuid)) {
        verdict = verdict->next;
    }
    return verdict;
}

static void add_pair_result(struct pair_table *table, struct result *result,
                            const struct device *peer) {
    struct pair_result *pair = &table->pair_results[table->result_count++];
    enum pair_state *states = pair->states;
    pair->result = result;
    pair->own = place_of(table, report_device(table->report, result->device, NULL));
    pair->peer = place_of(table, peer);
    pair->lost = findings_have(&result->findings, FINDING_PEER_DATA_LOST);
    if (pair->lost || findings_have(&result->findings, FINDING_PEER_WRONG_DATA)) {
        states[TROUBLE_DATA] = BAD;
    } else if (findings_have(&result->findings, FINDING_PEER_NO_ACCESS)) {
        states[TROUBLE_ACCESS] = BAD;
    } else if (findings_have(&result->findings, FINDING_PEER_UNREACHABLE)) {
        states[TROUBLE_MAPPING] = BAD;
        pair->mapping_error = must_copy_text(
            findings_find(&result->findings, finding_rows[FINDING_PEER_UNREACHABLE].code)->text);
    } else if (result->status == STATUS_PASS) {
        states[TROUBLE_DATA] = states[TROUBLE_ACCESS] = states[TROUBLE_MAPPING] = GOOD;
    }
    if (result->status != STATUS_PASS || result_variant(result)->shares_links) {
        return;
    }
    pair->speed = judge_pair_speed(table->report, result);
    states[TROUBLE_SPEED] = pair->speed.slow ? BAD : GOOD;
    if (pair->speed.why_unjudged) {
        states[TROUBLE_SPEED] = UNJUDGED;
        value_append_once(verdict_of(table, pair->own)->not_tested,
                          value_format("speed between GPUs: %s", pair->speed.why_unjudged));
    }
}

static size_t count_pairs(const struct pair_table *table, size_t gpu, enum pair_state state) {
    size_t count = 0;
    for (size_t other = 0; other < table->gpu_count; other++) {
        count += table->pairs[gpu][other] == state;
    }
    return count;
}

// A GPU is cleared of a bad pair when its partner is in more bad pairs than it is. So a lone bad
// pair, or a platform on which all are bad, names both ends.
static bool is_blamed(const struct pair_table *table, size_t gpu, size_t partner) {
    return table->pairs[gpu][partner] == BAD &&
           count_pairs(table, partner, BAD) <= count_pairs(table, gpu, BAD);
}

static bool counts_against(const struct pair_table *table, const struct pair_result *pair,
                           size_t gpu) {
    return (pair->own == gpu && is_blamed(table, gpu, pair->peer)) ||
           (pair->peer == gpu && is_blamed(table, gpu, pair->own));
}

// "GPU 3", or "GPUs 0, 1, 2".
static char *name_partners(const struct pair_table *table, size_t gpu) {
    char *list = must_copy_text("");
    size_t count = 0;
    for (size_t other = 0; other < table->gpu_count; other++) {
        if (is_blamed(table, gpu, other)) {
            text_append(&list, "%s%d", count++ ? ", " : "", device_number(table->devices[other]));
        }
    }
    char *text = must_format("GPU%s %s", count > 1 ? "s" : "", list);
    free(list);
    return text;
}

// The result that best shows what the GPU is blamed for, or NULL.
static const struct pair_result *worst_result(const struct pair_table *table,
                                              enum pair_trouble trouble, size_t gpu) {
    const struct pair_result *worst = NULL;
    EACH_PAIR_RESULT(pair, table) {
        if (pair->states[trouble] == BAD && counts_against(table, pair, gpu) &&
            (!worst || pair->lost > worst->lost || pair->speed.share < worst->speed.share)) {
            worst = pair;
        }
    }
    return worst;
}

// A virtual machine may hide which GPUs are near one another, so that different pairs look alike.
// On PCIe a GPU therefore fails only when it is slow with every partner that it can be judged with,
// and not even then if it may just be alone on its socket.
static enum finding_code code_for_speed(const struct pair_table *table, size_t gpu) {
    bool layout_known = false;
    EACH_PAIR_RESULT(pair, table) {
        if (pair->speed.slow && counts_against(table, pair, gpu)) {
            const enum path_kind path = path_of(pair->result);
            if (path == PATH_NVLINK) {
                return FINDING_PEER_SLOW;
            }
            layout_known |= path == PATH_PCIE_SWITCH ||
                            value_get_number(pair->result->details, DETAIL_NUMA_NODE) >= 0;
        }
    }
    return layout_known && count_pairs(table, gpu, GOOD) == 0 ? FINDING_PEER_SLOW
                                                              : FINDING_PEER_UNEVEN;
}

static enum finding_code word_finding(const struct pair_table *table, enum pair_trouble trouble,
                                      size_t gpu, const struct pair_result *worst, char **text) {
    if (trouble == TROUBLE_SPEED) {
        double rate = result_figure(worst->result, METRIC_HEADLINE);
        text_append(text, " are slow: %s is %.0f%% of %s, under %.0f%%",
                    quantity(rate, UNIT_BYTES_PER_SECOND).text, floor(100 * worst->speed.share),
                    worst->speed.reference, 100 * worst->speed.limit);
        return code_for_speed(table, gpu);
    }
    if (trouble == TROUBLE_ACCESS) {
        text_append(text,
                    " are not possible: NVLinks are up, but the driver offers no peer access");
        return FINDING_PEER_NO_ACCESS;
    }
    if (trouble == TROUBLE_MAPPING) {
        text_append(text, " cannot be set up, though the driver offers peer access; %s",
                    worst->mapping_error);
        return FINDING_PEER_UNREACHABLE;
    }
    if (worst->lost) {
        text_append(text, " never arrive: the IOMMU or PCIe ACS setting may be dropping them");
        return FINDING_PEER_DATA_LOST;
    }
    text_append(text, " give wrong data");
    return FINDING_PEER_WRONG_DATA;
}

static bool is_about_pair(const struct finding *finding) {
    return finding_is(finding, FINDING_PEER_WRONG_DATA) ||
           finding_is(finding, FINDING_PEER_DATA_LOST) ||
           finding_is(finding, FINDING_PEER_NO_ACCESS) ||
           finding_is(finding, FINDING_PEER_UNREACHABLE);
}

// Takes back what the worker found of the pair, which goes into its details. Other findings stand.
static void withdraw(struct result *result, const char *reason) {
    struct finding_list found = result->findings;
    result->findings = (struct finding_list){0};
    STATUS_SET(result, STATUS_SKIP, reason);
    LIST_EACH(finding, found) {
        if (is_about_pair(finding)) {
            value_set(result->details, "trouble", value_text(finding->text));
        } else if (findings_add_copy(&result->findings, finding) &&
                   status_is_trouble(finding_status(finding, NULL))) {
            result_explain(result, finding_status(finding, NULL), finding->text);
        }
    }
    list_clear(&finding_type, &found);
}

static void clear_partner(const struct pair_table *table, const struct pair_result *pair) {
    char *reason = must_format("the copies with GPU %d failed, and that GPU is at fault",
                               device_number(table->devices[pair->peer]));
    withdraw(pair->result, reason);
    free(reason);
}

// One text stands for all its bad pairs. A GPU whose own results are all good, because only what
// its partners drove went wrong, gets the finding in its verdict.
static void blame(const struct pair_table *table, enum pair_trouble trouble, size_t gpu,
                  const struct pair_result *worst) {
    char *partners = name_partners(table, gpu);
    char *text = must_format("copies with %s", partners);
    enum finding_code code = word_finding(table, trouble, gpu, worst, &text);
    bool told = false;
    EACH_PAIR_RESULT(pair, table) {
        if (pair->own == gpu && pair->states[trouble] == BAD && is_blamed(table, gpu, pair->peer)) {
            if (trouble != TROUBLE_SPEED) {
                withdraw(pair->result, text);
            }
            result_finding(pair->result, code, "%s", text);
            told = true;
        }
    }
    if (!told) {
        findings_add(&verdict_of(table, gpu)->findings, code, "%s", text);
    }
    free(text);
    free(partners);
}

static void trace(struct pair_table *table, enum pair_trouble trouble) {
    memset(table->pairs, 0, sizeof table->pairs);
    EACH_PAIR_RESULT(pair, table) {
        enum pair_state *state = &table->pairs[pair->own][pair->peer];
        *state = pair->states[trouble] > *state ? pair->states[trouble] : *state;
        table->pairs[pair->peer][pair->own] = *state;
    }
    for (size_t gpu = 0; gpu < table->gpu_count; gpu++) {
        const struct pair_result *worst = worst_result(table, trouble, gpu);
        if (worst) {
            blame(table, trouble, gpu, worst);
        }
    }
    EACH_PAIR_RESULT(pair, table) {
        if (trouble != TROUBLE_SPEED && pair->states[trouble] == BAD &&
            !is_blamed(table, pair->own, pair->peer)) {
            clear_partner(table, pair);
        }
    }
}

void judge_pairs(struct report *report) {
    struct pair_table table = {.report = report};
    table.pair_results = must_allocate(report->results.count + 1, sizeof *table.pair_results);
    LIST_EACH(device, report->devices) {
        table.devices[table.gpu_count++] = device;
    }
    LIST_EACH(result, report->results) {
        const struct device *peer = peer_of(report, result);
        if (peer) {
            add_pair_result(&table, result, peer);
        }
    }
    for (enum pair_trouble trouble = 0; trouble < TROUBLE_COUNT; trouble++) {
        trace(&table, trouble);
    }
    EACH_PAIR_RESULT(pair, &table) {
        free(pair->mapping_error);
    }
    free(table.pair_results);
}
