#include "fleet/coverage.h"

#include "core/allocate.h"
#include "core/statistics.h"
#include "core/units.h"
#include "fleet/cards.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Each level of `check` stresses a card some ten times as long as the one before, or more.
static const double LEAST_SHARE_OF_STRESS = 1.0 / 3;

enum { MOST_VARIANTS = 64, TESTS_NAMED = 8 };

// How many GPUs ran at least one variant of a test, at least two, and so on. Variants are counted
// and not matched, since another release or another driver may choose another for the same work.
struct test_counts {
    size_t at_least[MOST_VARIANTS];
};

// What some GPUs have shown. Each is held to what half of them or more have.
struct test_coverage {
    size_t gpus;
    struct map tests; // of struct test_counts
    double *stress_seconds;
    double usual_stress_seconds;
};

// A size_t for each test.
static struct map count_variants(const struct fleet_card *card, time_t since) {
    struct map counts = {0};
    for (size_t i = 0; i < card->variants.count; i++) {
        const struct map_entry *variant = &card->variants.entries[i];
        if (*(const time_t *)variant->item >= since) {
            char *test = must_format("%.*s", (int)strcspn(variant->key, "\n"), variant->key);
            ++*(size_t *)map_item(&counts, test, sizeof(size_t));
            free(test);
        }
    }
    return counts;
}

static double longest_stress(const struct fleet_card *card, time_t since) {
    double seconds = 0;
    for (size_t i = 0; i < STRESS_LENGTHS; i++) {
        seconds = card->stresses[i].started >= since ? card->stresses[i].seconds : seconds;
    }
    return seconds;
}

static void coverage_add(struct test_coverage *coverage, const struct fleet_card *card,
                         time_t since) {
    struct map counts = count_variants(card, since);
    for (size_t i = 0; i < counts.count; i++) {
        struct test_counts *test = map_item(&coverage->tests, counts.entries[i].key, sizeof *test);
        for (size_t n = 0; n < min_u64(*(size_t *)counts.entries[i].item, MOST_VARIANTS); n++) {
            test->at_least[n]++;
        }
    }
    map_free(&counts, free);
    if ((coverage->gpus & (coverage->gpus - 1)) == 0) { // the room doubles at each power of two
        coverage->stress_seconds =
            must_resize(coverage->stress_seconds, 2 * coverage->gpus + 1, sizeof(double));
    }
    coverage->stress_seconds[coverage->gpus++] = longest_stress(card, since);
}

static void coverage_clear(struct test_coverage *coverage) {
    map_free(&coverage->tests, free);
    free(coverage->stress_seconds);
}

static void free_coverage(void *item) {
    coverage_clear(item);
    free(item);
}

static struct map coverage_by_model(const struct map *cards, time_t since) {
    struct map models = {0};
    for (size_t i = 0; i < cards->count; i++) {
        const struct fleet_card *card = cards->entries[i].item;
        if (card->latest >= since) {
            coverage_add(map_item(&models, card->model, sizeof(struct test_coverage)), card, since);
        }
    }
    for (size_t i = 0; i < models.count; i++) {
        struct test_coverage *model = models.entries[i].item;
        (void)summarise(model->stress_seconds, model->gpus);
        model->usual_stress_seconds = model->stress_seconds[model->gpus / 2];
    }
    return models;
}

// "coretest, memtest (3 of 9 variants)", or NULL where the card lacks nothing.
static char *lacking_tests(const struct fleet_card *card, time_t recent,
                           const struct test_coverage *others) {
    struct map counts = count_variants(card, recent);
    char *text = must_copy_text("");
    size_t lacking = 0;
    for (size_t i = 0; i < others->tests.count; i++) {
        const struct map_entry *test = &others->tests.entries[i];
        const struct test_counts *theirs = test->item;
        const size_t *own = map_find(&counts, test->key);
        size_t due = 0;
        while (due < MOST_VARIANTS && 2 * theirs->at_least[due] >= others->gpus) {
            due++;
        }
        if ((own ? *own : 0) < due && lacking++ < TESTS_NAMED) {
            text_append(&text, "%s%s", lacking > 1 ? ", " : "", test->key);
            if (own) {
                text_append(&text, " (%zu of %zu variants)", *own, due);
            }
        }
    }
    map_free(&counts, free);
    if (lacking > TESTS_NAMED) {
        text_append(&text, " and %zu more", lacking - TESTS_NAMED);
    }
    if (lacking == 0) {
        free(text);
        return NULL;
    }
    return text;
}

// What every card can show. Whether its speed or its links to others can be judged depends on its
// model and its node, and its own run warns of that.
static const char *const COMMON_SUBJECTS[SUBJECT_COUNT] = {[SUBJECT_RECORDS] = "records",
                                                           [SUBJECT_MEMORY] = "memory",
                                                           [SUBJECT_ARITHMETIC] = "arithmetic",
                                                           [SUBJECT_HOST_LINK] = "host link"};

// `shown` is the set of subjects that any GPU has shown. NULL where the card lacks none.
static char *lacking_subjects(const struct fleet_card *card, time_t recent, unsigned shown) {
    char *text = NULL;
    for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
        if (COMMON_SUBJECTS[subject] && shown & SUBJECT_BIT(subject) &&
            card->shown[subject] < recent && card->excused[subject] < recent) {
            const char *separator = text ? "," : "";
            text = text ? text : must_copy_text("it has not shown what other GPUs have:");
            text_append(&text, "%s %s", separator, COMMON_SUBJECTS[subject]);
        }
    }
    return text;
}

// Why the card has had less than others of its model, or NULL.
static char *behind_model(const struct fleet_card *card, time_t recent,
                          const struct test_coverage *model) {
    char *tests = lacking_tests(card, recent, model);
    if (tests) {
        char *text = must_format("it lacks tests that others of its model have had: %s", tests);
        free(tests);
        return text;
    }
    const double seconds = longest_stress(card, recent);
    return seconds < LEAST_SHARE_OF_STRESS * model->usual_stress_seconds
               ? must_format("it was under stress for %s, and others of its model for %s",
                             quantity(seconds, UNIT_SECONDS).text,
                             quantity(model->usual_stress_seconds, UNIT_SECONDS).text)
               : NULL;
}

// `before` is the same card in the baseline, and `model` the cards like it. Either may be NULL.
static char *behind_baseline(const struct fleet_card *card, time_t recent,
                             const struct fleet_card *before, const struct test_coverage *model) {
    struct test_coverage own = {0};
    if (before) {
        coverage_add(&own, before, 0);
    }
    char *tests = before || model ? lacking_tests(card, recent, before ? &own : model) : NULL;
    coverage_clear(&own);
    char *text = tests ? must_format("it lacks tests that %s in the baseline: %s",
                                     before ? "it had" : "its model had", tests)
                       : NULL;
    free(tests);
    return text;
}

void find_untested_work(const struct map *cards, const struct map *baseline, time_t recent) {
    struct map models = coverage_by_model(cards, recent);
    struct map baseline_models = coverage_by_model(baseline, 0);
    unsigned shown = 0;
    for (size_t i = 0; i < cards->count; i++) {
        const struct fleet_card *card = cards->entries[i].item;
        for (size_t subject = 0; subject < SUBJECT_COUNT; subject++) {
            shown |= card->shown[subject] >= recent ? SUBJECT_BIT(subject) : 0;
        }
    }
    for (size_t i = 0; i < cards->count; i++) {
        const struct fleet_card *card = cards->entries[i].item;
        // A run that met trouble stops early, and a stale card has a finding of its own.
        if (status_is_trouble(card->verdict->status) || card->latest < recent) {
            continue;
        }
        char *text = lacking_subjects(card, recent, shown);
        text = text ? text : behind_model(card, recent, map_find(&models, card->model));
        if (text) {
            verdict_add_finding(card->verdict, FINDING_UNDER_TESTED, text);
        }
        text = behind_baseline(card, recent, map_find(baseline, cards->entries[i].key),
                               map_find(&baseline_models, card->model));
        if (text) {
            verdict_add_finding(card->verdict, FINDING_WORK_MISSING, text);
        }
    }
    map_free(&models, free_coverage);
    map_free(&baseline_models, free_coverage);
}
