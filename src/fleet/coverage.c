#include "fleet/coverage.h"

#include "core/allocate.h"
#include "core/statistics.h"
#include "core/units.h"
#include "fleet/cards.h"
#include "fleet/norms.h"

#include <stdlib.h>
#include <string.h>

// Each level of `check` stresses a card some ten times as long as the one before, or more.
static const double LEAST_SHARE_OF_AMOUNT = 1.0 / 3;

static const struct {
    const char *words;
    enum unit unit;
    double scale; // to that unit
} AMOUNTS[AMOUNT_KINDS] = {
    [STRESS_MILLISECONDS] = {"its time under stress", UNIT_SECONDS, 1e-3},
    [MEMORY_KIB] = {"the memory tested", UNIT_BYTES, KIB},
};

enum { MOST_VARIANTS = 64, TESTS_NAMED = 8 };

// How many GPUs ran at least one variant of a test, at least two, and so on. Variants are counted
// and not matched, since another release or another driver may choose another for the same work.
struct test_counts {
    size_t at_least[MOST_VARIANTS];
};

// What some GPUs have shown. Each is held to what half of them or more have.
struct test_coverage {
    size_t gpus;
    struct map tests;                     // of struct test_counts
    struct samples amounts[AMOUNT_KINDS]; // in rising order, once all are in
};

// A size_t for each test.
static struct map count_variants(const struct fleet_card *card, time_t since) {
    struct map counts = {0};
    MAP_EACH(const time_t, passed, card->variants) {
        if (*passed >= since) {
            char *test = must_copy_text(MAP_KEY(passed));
            *strchrnul(test, '\n') = '\0';
            ++*(size_t *)map_item(&counts, test, sizeof(size_t));
            free(test);
        }
    }
    return counts;
}

static double greatest_amount(const struct fleet_card *card, enum amount_kind kind, time_t since) {
    double amount = 0;
    for (size_t i = 0; i < AMOUNT_POWERS; i++) {
        amount = card->amounts[kind][i].started >= since ? card->amounts[kind][i].amount : amount;
    }
    return amount * AMOUNTS[kind].scale;
}

static void coverage_add(struct test_coverage *coverage, const struct fleet_card *card,
                         time_t since) {
    struct map counts = count_variants(card, since);
    MAP_EACH(const size_t, count, counts) {
        struct test_counts *test = map_item(&coverage->tests, MAP_KEY(count), sizeof *test);
        for (size_t n = 0; n < min_u64(*count, MOST_VARIANTS); n++) {
            test->at_least[n]++;
        }
    }
    map_free(&counts, free);
    for (enum amount_kind kind = 0; kind < AMOUNT_KINDS; kind++) {
        samples_add(&coverage->amounts[kind], greatest_amount(card, kind, since));
    }
    coverage->gpus++;
}

static void free_coverage(void *item) {
    struct test_coverage *coverage = item;
    map_free(&coverage->tests, free);
    for (enum amount_kind kind = 0; kind < AMOUNT_KINDS; kind++) {
        free(coverage->amounts[kind].values);
    }
    free(coverage);
}

static struct map coverage_by_model(const struct map *cards, time_t since) {
    struct map models = {0};
    MAP_EACH(const struct fleet_card, card, *cards) {
        if (card->latest >= since) {
            coverage_add(map_item(&models, card->model, sizeof(struct test_coverage)), card, since);
        }
    }
    MAP_EACH(struct test_coverage, model, models) {
        for (enum amount_kind kind = 0; kind < AMOUNT_KINDS; kind++) {
            (void)summarise(model->amounts[kind].values, model->gpus);
        }
    }
    return models;
}

// Appends "coretest, memtest (3 of 9 variants)".
static void list_lacking_tests(char **text, const struct fleet_card *card, time_t recent,
                               const struct test_coverage *others) {
    struct map counts = count_variants(card, recent);
    size_t lacking = 0;
    MAP_EACH(const struct test_counts, theirs, others->tests) {
        const size_t *own = map_find(&counts, MAP_KEY(theirs));
        size_t due = 0;
        while (due < MOST_VARIANTS && 2 * theirs->at_least[due] >= others->gpus) {
            due++;
        }
        if ((own ? *own : 0) < due && lacking++ < TESTS_NAMED) {
            text_append(text, "%s%s", lacking > 1 ? ", " : "", MAP_KEY(theirs));
            if (own) {
                text_append(text, " (%zu of %zu variants)", *own, due);
            }
        }
    }
    map_free(&counts, free);
    if (lacking > TESTS_NAMED) {
        text_append(text, " and %zu more", lacking - TESTS_NAMED);
    }
}

// `whose` completes "tests that ...".
static void hold_to_coverage(const struct fleet_card *card, time_t recent,
                             const struct test_coverage *others, enum finding_code code,
                             const char *whose) {
    char *tests = must_copy_text("");
    list_lacking_tests(&tests, card, recent, others);
    if (*tests) {
        verdict_add_finding(card->verdict, code, "it lacks tests that %s: %s", whose, tests);
    }
    for (enum amount_kind kind = 0; !*tests && kind < AMOUNT_KINDS; kind++) {
        const double own = greatest_amount(card, kind, recent);
        const double usual = others->amounts[kind].values[others->gpus / 2];
        if (own < LEAST_SHARE_OF_AMOUNT * usual) {
            verdict_add_finding(card->verdict, code, "%s was %s, against the %s that %s",
                                AMOUNTS[kind].words, quantity(own, AMOUNTS[kind].unit).text,
                                quantity(usual, AMOUNTS[kind].unit).text, whose);
        }
    }
    free(tests);
}

// What every card can show. Whether its speed or its links to others can be judged depends on its
// model and its node, and its own run warns of that.
static const char *const COMMON_SUBJECTS[SUBJECT_COUNT] = {[SUBJECT_RECORDS] = "records",
                                                           [SUBJECT_MEMORY] = "memory",
                                                           [SUBJECT_ARITHMETIC] = "arithmetic",
                                                           [SUBJECT_HOST_LINK] = "host link"};

// `shown` is the set of subjects that any GPU has shown. False where the card lacks none.
static bool note_lacking_subjects(const struct fleet_card *card, time_t recent, unsigned shown) {
    struct finding *finding = NULL;
    for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (COMMON_SUBJECTS[subject] && shown & SUBJECT_BIT(subject) &&
            card->shown[subject] < recent && card->excused[subject] < recent) {
            if (finding) {
                text_append(&finding->text, ", %s", COMMON_SUBJECTS[subject]);
            } else {
                finding = verdict_add_finding(card->verdict, FINDING_UNDER_TESTED,
                                              "it has not shown what other GPUs have: %s",
                                              COMMON_SUBJECTS[subject]);
            }
        }
    }
    return finding;
}

void find_untested_work(const struct survey *survey) {
    const time_t recent = survey->recent;
    struct map models = coverage_by_model(&survey->now.cards, recent);
    struct map baseline_models = coverage_by_model(&survey->baseline.cards, UNDATED);
    unsigned shown = 0;
    MAP_EACH(const struct fleet_card, card, survey->now.cards) {
        for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
            shown |= card->shown[subject] >= recent ? SUBJECT_BIT(subject) : 0;
        }
    }
    MAP_EACH(const struct fleet_card, card, survey->now.cards) {
        // A run that met trouble stops early, and a stale card has a finding of its own.
        if (status_is_trouble(card->verdict->status) || card->latest < recent) {
            continue;
        }
        if (!note_lacking_subjects(card, recent, shown)) {
            hold_to_coverage(card, recent, map_find(&models, card->model), FINDING_UNDER_TESTED,
                             "others of its model have had");
        }
        const struct fleet_card *before = map_find(&survey->baseline.cards, MAP_KEY(card));
        const struct test_coverage *model = map_find(&baseline_models, card->model);
        if (before) {
            struct test_coverage *own = must_allocate(1, sizeof *own);
            coverage_add(own, before, UNDATED);
            hold_to_coverage(card, recent, own, FINDING_WORK_MISSING, "it had in the baseline");
            free_coverage(own);
        } else if (model) {
            hold_to_coverage(card, recent, model, FINDING_WORK_MISSING,
                             "its model had in the baseline");
        }
    }
    map_free(&models, free_coverage);
    map_free(&baseline_models, free_coverage);
}
