// The pairing and its blame, on clusters that exist only as a table of faults.
#include "unit.h"

#include "check/pairing.h"
#include "core/allocate.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>

static const double LINK_RATE = 50e9;

struct model_cluster {
    struct pairing pairing;
    enum pair_outcome *faults; // by endpoint
    size_t bad_path[2];
    enum pair_outcome path_fault;
    bool path_fails_once;
    uint64_t noise;
};

static struct model_cluster cluster_of(size_t nodes, size_t rails) {
    struct model_cluster cluster = {pairing_make(nodes, rails),
                                    .faults = must_allocate(nodes * rails, sizeof *cluster.faults)};
    for (size_t id = 0; id < nodes * rails; id++) {
        cluster.pairing.endpoints[id].takes_part = true;
    }
    return cluster;
}

static void cluster_free(struct model_cluster *cluster) {
    pairing_free(&cluster->pairing);
    free(cluster->faults);
}

// Slowness shows only in the rate, and healthy rates differ by a tenth.
static void play(struct model_cluster *cluster, struct pair_test *test) {
    const size_t low = min_u64(test->ends[0], test->ends[1]);
    const size_t high = max_u64(test->ends[0], test->ends[1]);
    enum pair_outcome fault =
        (enum pair_outcome)max_u64(cluster->faults[low], cluster->faults[high]);
    if (low == cluster->bad_path[0] && high == cluster->bad_path[1]) {
        fault = cluster->path_fault;
        cluster->path_fault = cluster->path_fails_once ? PAIR_CLEAN : fault;
    }
    assert_int_equal(low % cluster->pairing.rails, high % cluster->pairing.rails);
    test->outcome = fault > PAIR_SLOW ? fault : PAIR_CLEAN;
    test->link_bytes_per_second = LINK_RATE;
    if (fault <= PAIR_SLOW) {
        test->bytes_per_second = LINK_RATE * (0.85 + 0.05 * random_float(1, cluster->noise++)) *
                                 (fault == PAIR_SLOW ? 0.55 : 1);
    }
}

static void run_cycle(struct model_cluster *cluster, uint64_t cycle) {
    struct pairing *pairing = &cluster->pairing;
    pairing_begin_cycle(pairing, cycle);
    for (size_t next = 0; pairing_plan_round(pairing);) {
        for (; next < pairing->test_count; next++) {
            play(cluster, &pairing->tests[next]);
        }
    }
    pairing_judge(pairing, true);
}

static size_t count_causes(const struct pairing *pairing, enum pair_cause cause) {
    size_t count = 0;
    for (size_t i = 0; i < pairing->test_count; i++) {
        count += pairing->tests[i].cause == cause;
    }
    return count;
}

static void assert_exact_blame(const struct model_cluster *cluster) {
    const struct pairing *pairing = &cluster->pairing;
    for (size_t id = 0; id < pairing->nodes * pairing->rails; id++) {
        const struct pair_endpoint *end = &pairing->endpoints[id];
        assert_int_equal(end->blamed_for ? end->blamed_for->outcome : PAIR_UNTESTED,
                         cluster->faults[id]);
        assert_false(end->shares_blame);
        assert_true(end->test_count > 0);
    }
}

static void a_large_cluster_has_exactly_its_bad_parts_named_in_three_rounds(void **state) {
    (void)state;
    enum { NODES = 1024, RAILS = 8 };
    static const enum pair_outcome KINDS[] = {PAIR_SLOW, PAIR_STALLED, PAIR_WRONG_DATA};
    for (uint64_t seed = 0; seed < 18; seed++) {
        struct model_cluster cluster = cluster_of(NODES, RAILS);
        // Single rails, whole nodes, and whole nodes side by side, as under one bad switch.
        const size_t span = (size_t[]){1, RAILS, (size_t)17 * RAILS}[seed % 3];
        const size_t percent = seed / 3;
        for (size_t i = 0; i < NODES * RAILS * percent / 100 / span; i++) {
            const size_t first = random_bits(seed, i) % (NODES * RAILS / span) * span;
            for (size_t id = first; id < first + span; id++) {
                cluster.faults[id] = KINDS[random_bits(~seed, i) % COUNT_OF(KINDS)];
            }
        }
        run_cycle(&cluster, 0);
        assert_exact_blame(&cluster);
        assert_in_range(cluster.pairing.rounds, 1, percent == 0 ? 1 : 3);
        assert_int_equal(count_causes(&cluster.pairing, CAUSE_ELSEWHERE),
                         cluster.pairing.test_count);
        cluster_free(&cluster);
    }
}

static void so_has_every_small_cluster_in_which_most_nodes_are_good(void **state) {
    (void)state;
    for (size_t nodes = 3; nodes <= 9; nodes++) {
        for (unsigned bad = 0; bad < 2U << nodes; bad++) {
            if (2 * (size_t)__builtin_popcount(bad >> 1) >= nodes) {
                continue;
            }
            struct model_cluster cluster = cluster_of(nodes, 1);
            for (size_t node = 0; node < nodes; node++) {
                cluster.faults[node] =
                    bad >> (node + 1) & 1 ? (bad & 1 ? PAIR_SLOW : PAIR_STALLED) : PAIR_UNTESTED;
            }
            run_cycle(&cluster, 0);
            assert_exact_blame(&cluster);
            cluster_free(&cluster);
        }
    }
}

static void two_nodes_share_the_blame(void **state) {
    (void)state;
    struct model_cluster cluster = cluster_of(2, 2);
    cluster.faults[1] = PAIR_WRONG_DATA;
    run_cycle(&cluster, 0);
    for (size_t id = 0; id < 4; id++) {
        assert_int_equal(cluster.pairing.endpoints[id].shares_blame, id % 2);
    }
    cluster_free(&cluster);
}

static void a_failure_between_good_ends_is_the_paths_unless_it_goes_away(void **state) {
    (void)state;
    for (size_t nodes = 3; nodes <= 12; nodes++) {
        for (int variant = 0; variant < 6; variant++) {
            struct model_cluster cluster = cluster_of(nodes, 1);
            cluster.bad_path[1] = 1;
            cluster.path_fault =
                (enum pair_outcome[]){PAIR_SLOW, PAIR_STALLED, PAIR_WRONG_DATA}[variant / 2];
            cluster.path_fails_once = variant % 2;
            const bool is_chance = cluster.path_fails_once && cluster.path_fault != PAIR_WRONG_DATA;
            run_cycle(&cluster, 0);
            assert_exact_blame(&cluster);
            assert_int_equal(count_causes(&cluster.pairing, CAUSE_PATH), !is_chance);
            assert_int_equal(count_causes(&cluster.pairing, CAUSE_CHANCE), is_chance);
            cluster_free(&cluster);
        }
    }
}

static void wrong_data_between_two_slow_ends_is_not_hidden(void **state) {
    (void)state;
    struct model_cluster cluster = cluster_of(12, 1);
    cluster.faults[0] = cluster.faults[1] = PAIR_SLOW;
    cluster.bad_path[1] = 1;
    cluster.path_fault = PAIR_WRONG_DATA;
    run_cycle(&cluster, 0);
    assert_exact_blame(&cluster);
    assert_int_equal(count_causes(&cluster.pairing, CAUSE_PATH), 1);
    cluster_free(&cluster);
}

static void an_end_that_fails_now_and_then_with_new_partners_flaps(void **state) {
    (void)state;
    enum { FLAPPING = 5 };
    struct model_cluster cluster = cluster_of(32, 1);
    struct pairing *pairing = &cluster.pairing;
    for (uint64_t cycle = 0; cycle < 2; cycle++) {
        pairing_begin_cycle(pairing, cycle);
        for (size_t next = 0; pairing_plan_round(pairing);) {
            cluster.faults[FLAPPING] = next == 0 ? PAIR_STALLED : PAIR_UNTESTED;
            for (; next < pairing->test_count; next++) {
                play(&cluster, &pairing->tests[next]);
            }
        }
        pairing_judge(pairing, true);
        assert_int_equal(pairing->endpoints[FLAPPING].flaps, cycle == 1);
    }
    cluster.faults[FLAPPING] = PAIR_STALLED;
    assert_exact_blame(&cluster);
    cluster_free(&cluster);
}

static void a_cycle_that_is_cut_short_blames_no_suspect_and_loses_no_wrong_data(void **state) {
    (void)state;
    struct model_cluster cluster = cluster_of(8, 1);
    cluster.faults[0] = PAIR_STALLED;
    cluster.faults[7] = PAIR_WRONG_DATA;
    pairing_begin_cycle(&cluster.pairing, 0);
    assert_true(pairing_plan_round(&cluster.pairing));
    for (size_t i = 0; i < cluster.pairing.test_count; i++) {
        play(&cluster, &cluster.pairing.tests[i]);
    }
    pairing_judge(&cluster.pairing, false);
    cluster.faults[0] = cluster.faults[7] = PAIR_UNTESTED;
    assert_exact_blame(&cluster);
    assert_int_equal(count_causes(&cluster.pairing, CAUSE_PATH), 1);
    cluster_free(&cluster);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_cluster_has_exactly_its_bad_parts_named_in_three_rounds),
        cmocka_unit_test(so_has_every_small_cluster_in_which_most_nodes_are_good),
        cmocka_unit_test(two_nodes_share_the_blame),
        cmocka_unit_test(a_failure_between_good_ends_is_the_paths_unless_it_goes_away),
        cmocka_unit_test(wrong_data_between_two_slow_ends_is_not_hidden),
        cmocka_unit_test(an_end_that_fails_now_and_then_with_new_partners_flaps),
        cmocka_unit_test(a_cycle_that_is_cut_short_blames_no_suspect_and_loses_no_wrong_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
