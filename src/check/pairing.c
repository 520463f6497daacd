#include "check/pairing.h"

#include "core/allocate.h"
#include "core/random.h"
#include "core/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    WITNESSES_WANTED = 2, // one failure with a good partner could be the path's
    FEW_NODES = 9, // so few get more rounds, since each of their first pairs could have a slow node
    ROUNDS_FOR_FEW = 3,
    FARTHEST_PARTNER = 512, // in ranks; it bounds the search where a whole rail is bad
    BLIND_ROUNDS = 3,       // in which suspects meet one another, in search of a good pair
};

#define EACH_TEST(test, pairing, id)                                                               \
    for (size_t i_ = 0; i_ < (pairing)->endpoints[id].test_count; i_++)                            \
        for (struct pair_test * (test) = &(pairing)->tests[(pairing)->endpoints[id].tests[i_]];    \
             (test); (test) = NULL)

struct pairing pairing_make(size_t nodes, size_t rails) {
    return (struct pairing){
        .nodes = nodes,
        .rails = rails,
        .endpoints = must_allocate(nodes * rails + 1, sizeof(struct pair_endpoint)),
        .node_order = must_allocate(nodes + 1, sizeof(size_t)),
        .tests =
            must_allocate(nodes * rails * PAIRING_ROUND_LIMIT / 2 + 1, sizeof(struct pair_test)),
    };
}

void pairing_free(struct pairing *pairing) {
    free(pairing->endpoints);
    free(pairing->node_order);
    free(pairing->tests);
}

void pairing_begin_cycle(struct pairing *pairing, uint64_t cycle) {
    pairing->test_count = pairing->rounds = 0;
    for (size_t id = 0; id < pairing->nodes * pairing->rails; id++) {
        struct pair_endpoint *end = &pairing->endpoints[id];
        *end = (struct pair_endpoint){end->takes_part, .lapsed_with = end->lapsed_with};
    }
    for (size_t node = 0; node < pairing->nodes; node++) {
        size_t place = cycle == 0 ? node : random_bits(cycle, node) % (node + 1);
        pairing->node_order[node] = pairing->node_order[place];
        pairing->node_order[place] = node;
    }
}

static size_t partner_in(const struct pair_test *test, size_t id) {
    return test->ends[test->ends[0] == id];
}

// An end that has since been lost explains any failure.
static bool has_failed(const struct pairing *pairing, const struct pair_test *test) {
    return test->outcome > PAIR_CLEAN && pairing->endpoints[test->ends[0]].takes_part &&
           pairing->endpoints[test->ends[1]].takes_part;
}

static bool is_good(const struct pairing *pairing, size_t id) {
    bool good = false;
    EACH_TEST(test, pairing, id) {
        good |= test->outcome == PAIR_CLEAN;
    }
    return good;
}

// The first or the last test between the two, or NULL.
static struct pair_test *test_between(const struct pairing *pairing, size_t id, size_t other,
                                      bool last) {
    struct pair_test *found = NULL;
    EACH_TEST(test, pairing, id) {
        found = partner_in(test, id) == other && (last || !found) ? test : found;
    }
    return found;
}

// The good partners with which it has failed.
static size_t count_witnesses(const struct pairing *pairing, size_t id) {
    size_t count = 0;
    EACH_TEST(test, pairing, id) {
        size_t other = partner_in(test, id);
        count += has_failed(pairing, test) && is_good(pairing, other) &&
                 test == test_between(pairing, id, other, true);
    }
    return count;
}

static size_t rounds_for_everyone(size_t nodes) {
    return nodes <= FEW_NODES ? ROUNDS_FOR_FEW : 1;
}

// Later rounds have fewer pairs, which have shared NICs and switches to themselves, so they set no
// standard. A median would let slow pairs hide one another.
static double usual_rate(const struct pairing *pairing, int path_kind) {
    double *rates = must_allocate(pairing->test_count, sizeof *rates);
    size_t count = 0;
    for (size_t i = 0; i < pairing->test_count; i++) {
        const struct pair_test *test = &pairing->tests[i];
        if (test->path_kind == path_kind && test->bytes_per_second > 0 &&
            test->round < rounds_for_everyone(pairing->nodes)) {
            rates[count++] = test->bytes_per_second;
        }
    }
    summarise(rates, count); // sorts them
    double usual = count > 0 ? rates[count - 1 - count / 10] : NAN;
    free(rates);
    return usual;
}

static void judge_rates(struct pairing *pairing) {
    for (size_t i = 0; i < pairing->test_count; i++) {
        struct pair_test *test = &pairing->tests[i];
        test->usual_bytes_per_second = i > 0 && test->path_kind == test[-1].path_kind
                                           ? test[-1].usual_bytes_per_second
                                           : usual_rate(pairing, test->path_kind);
        if (test->outcome == PAIR_CLEAN &&
            (test->bytes_per_second < LEAST_SHARE_OF_OTHER_PAIRS * test->usual_bytes_per_second ||
             test->bytes_per_second < LEAST_SHARE_OF_NIC * test->link_bytes_per_second)) {
            test->outcome = PAIR_SLOW;
        }
    }
}

static bool is_free(const struct pairing *pairing, size_t id) {
    const struct pair_endpoint *end = &pairing->endpoints[id];
    return end->takes_part &&
           (end->test_count == 0 ||
            pairing->tests[end->tests[end->test_count - 1]].round < pairing->rounds);
}

static void add_test(struct pairing *pairing, size_t a, size_t b) {
    pairing->tests[pairing->test_count] = (struct pair_test){
        {a, b}, pairing->rounds, .bytes_per_second = NAN, .link_bytes_per_second = NAN};
    pairing->endpoints[a].tests[pairing->endpoints[a].test_count++] = pairing->test_count;
    pairing->endpoints[b].tests[pairing->endpoints[b].test_count++] = pairing->test_count++;
}

enum partner_wanted { ANY_PARTNER, GOOD_PARTNER, SUSPECT_PARTNER };

// The nearest in rank is likely to be on the same switch, so that the path adds least doubt.
static void meet_nearest(struct pairing *pairing, size_t place, size_t rail,
                         enum partner_wanted wanted) {
    const size_t id = pairing->node_order[place] * pairing->rails + rail;
    for (size_t step = 2; step < 2 * min_u64(pairing->nodes, FARTHEST_PARTNER); step++) {
        size_t other_place = step % 2 ? place - step / 2 : place + step / 2;
        if (other_place >= pairing->nodes) {
            continue;
        }
        size_t other = pairing->node_order[other_place] * pairing->rails + rail;
        if (is_free(pairing, other) && !test_between(pairing, id, other, true) &&
            (wanted == ANY_PARTNER || is_good(pairing, other) == (wanted == GOOD_PARTNER))) {
            add_test(pairing, id, other);
            return;
        }
    }
}

// Two good ends that failed together try once more, to tell their path from chance.
static void repeat_failed_pair(struct pairing *pairing, size_t id) {
    EACH_TEST(test, pairing, id) {
        size_t other = partner_in(test, id);
        if (has_failed(pairing, test) && is_good(pairing, other) && is_free(pairing, id) &&
            is_free(pairing, other) &&
            test_between(pairing, id, other, false) == test_between(pairing, id, other, true)) {
            add_test(pairing, id, other);
        }
    }
}

enum planning_pass { EVERYONE, FIRST_WITNESS, SECOND_WITNESS, AMONG_SUSPECTS, REPEATS, PASS_COUNT };

static void plan_for(struct pairing *pairing, size_t place, size_t rail, enum planning_pass pass) {
    const size_t id = pairing->node_order[place] * pairing->rails + rail;
    const bool good = is_good(pairing, id);
    const size_t witnesses = count_witnesses(pairing, id);
    if (!is_free(pairing, id)) {
        return;
    }
    if (pass == EVERYONE && pairing->rounds < rounds_for_everyone(pairing->nodes)) {
        meet_nearest(pairing, place, rail, ANY_PARTNER);
    } else if (!good && ((pass == FIRST_WITNESS && witnesses == 0) ||
                         (pass == SECOND_WITNESS && witnesses < WITNESSES_WANTED))) {
        meet_nearest(pairing, place, rail, GOOD_PARTNER);
    } else if (pass == AMONG_SUSPECTS && !good && witnesses == 0 &&
               pairing->rounds < BLIND_ROUNDS) {
        meet_nearest(pairing, place, rail, SUSPECT_PARTNER);
    } else if (pass == REPEATS && good) {
        repeat_failed_pair(pairing, id);
    }
}

bool pairing_plan_round(struct pairing *pairing) {
    const size_t before = pairing->test_count;
    if (pairing->rounds == PAIRING_ROUND_LIMIT) {
        return false;
    }
    judge_rates(pairing);
    for (enum planning_pass pass = 0; pass < PASS_COUNT; pass++) {
        for (size_t i = 0; i < pairing->nodes * pairing->rails; i++) {
            plan_for(pairing, i / pairing->rails, i % pairing->rails, pass);
        }
    }
    pairing->rounds += pairing->test_count > before;
    return pairing->test_count > before;
}

// One that also works at times must have failed with more good partners than any of them has.
static bool is_proven_bad(const struct pairing *pairing, size_t id) {
    const size_t witnesses = count_witnesses(pairing, id);
    if (!is_good(pairing, id)) {
        return witnesses > 0;
    }
    bool worst = witnesses >= WITNESSES_WANTED;
    EACH_TEST(test, pairing, id) {
        size_t other = partner_in(test, id);
        worst &= !has_failed(pairing, test) || !is_good(pairing, other) ||
                 count_witnesses(pairing, other) < witnesses;
    }
    return worst;
}

static void blame(struct pair_endpoint *end, const struct pair_test *test) {
    if (!end->blamed_for || test->outcome > end->blamed_for->outcome) {
        end->blamed_for = test;
    }
}

static void judge_endpoint(struct pairing *pairing, size_t id, bool complete) {
    struct pair_endpoint *end = &pairing->endpoints[id];
    const bool proven = is_proven_bad(pairing, id);
    const bool good = is_good(pairing, id);
    EACH_TEST(test, pairing, id) {
        size_t other = partner_in(test, id);
        // A partner that is bad itself says nothing of how this one fails.
        if (has_failed(pairing, test) && (proven || (complete && !good)) &&
            (proven ? is_good(pairing, other) : !is_proven_bad(pairing, other))) {
            blame(end, test);
            end->shares_blame = !proven;
            end->flaps = good;
        }
    }
}

static bool lapsed_with_another(const struct pairing *pairing, const struct pair_test *test,
                                int side) {
    size_t earlier = pairing->endpoints[test->ends[side]].lapsed_with;
    return earlier > 0 && earlier - 1 != test->ends[!side];
}

// A failure that neither end is blamed for. Wrong data is never put down to chance.
static void judge_path(struct pairing *pairing, struct pair_test *test, bool complete) {
    const struct pair_test *first = test_between(pairing, test->ends[0], test->ends[1], false);
    const struct pair_test *last = test_between(pairing, test->ends[0], test->ends[1], true);
    if (test != (last->outcome > first->outcome ? last : first) ||
        (!complete && test->outcome != PAIR_WRONG_DATA)) {
        return;
    }
    const int side = lapsed_with_another(pairing, test, 1);
    if (side != lapsed_with_another(pairing, test, 0)) {
        blame(&pairing->endpoints[test->ends[side]], test);
        pairing->endpoints[test->ends[side]].flaps = true;
        return;
    }
    bool repeated = first != last && has_failed(pairing, first) && has_failed(pairing, last);
    test->cause = repeated || test->outcome == PAIR_WRONG_DATA ? CAUSE_PATH : CAUSE_CHANCE;
}

// Being slow does not account for wrong data.
static bool accounts_for(const struct pair_endpoint *end, const struct pair_test *test) {
    return end->blamed_for &&
           (test->outcome != PAIR_WRONG_DATA || end->blamed_for->outcome == PAIR_WRONG_DATA);
}

void pairing_judge(struct pairing *pairing, bool complete) {
    struct pair_test *const end = pairing->tests + pairing->test_count;
    judge_rates(pairing);
    for (size_t id = 0; id < pairing->nodes * pairing->rails; id++) {
        judge_endpoint(pairing, id, complete);
    }
    for (struct pair_test *test = pairing->tests; test < end; test++) {
        if (has_failed(pairing, test) && !accounts_for(&pairing->endpoints[test->ends[0]], test) &&
            !accounts_for(&pairing->endpoints[test->ends[1]], test)) {
            judge_path(pairing, test, complete);
        }
    }
    for (const struct pair_test *test = pairing->tests; test < end; test++) {
        for (int side = 0; side < 2 && test->cause != CAUSE_ELSEWHERE; side++) {
            pairing->endpoints[test->ends[side]].lapsed_with = test->ends[!side] + 1;
        }
    }
}
