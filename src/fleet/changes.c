#include "fleet/changes.h"

#include "core/allocate.h"
#include "fleet/cards.h"

#include <stdlib.h>
#include <string.h>

// A loss near the tolerance leaves a few GPUs just inside it.
static const double SHARE_THAT_IS_ALL = 0.75;

struct change_counts {
    size_t gpus, slower;
};

static struct value *changes_of(const struct change_log *log, const char *uuid) {
    const struct fleet_card *card = map_find(log->cards, uuid);
    const struct fleet_card *before = map_find(log->baseline, uuid);
    return card ? setup_changes(before ? &before->setup : &card->first_setup, &card->setup)
                : value_list();
}

static void count_changes(struct change_log *log, const char *uuid, struct change_counts step) {
    struct value *changes = changes_of(log, uuid);
    VALUE_EACH(change, changes) {
        struct change_counts *counts = map_item(&log->changes, change->text, sizeof *counts);
        counts->gpus += step.gpus;
        counts->slower += step.slower;
    }
    value_free(changes);
}

static const char *version_of(const struct fleet_card *card) {
    return card->setup.settings[VERSION_TRAIT].text;
}

struct change_log changes_open(const struct map *cards, const struct map *baseline) {
    struct change_log log = {.cards = cards, .baseline = baseline, .newest_version = ""};
    for (size_t i = 0; i < cards->count; i++) {
        count_changes(&log, cards->entries[i].key, (struct change_counts){.gpus = 1});
        const char *version = version_of(cards->entries[i].item);
        if (strverscmp(version, log.newest_version) > 0) {
            log.newest_version = version;
        }
    }
    return log;
}

void changes_close(struct change_log *log) {
    map_free(&log->changes, free);
}

void changes_note_slower(struct change_log *log, const char *uuid) {
    count_changes(log, uuid, (struct change_counts){.slower = 1});
}

bool changes_explain(const struct change_log *log, const char *uuid, char **text) {
    struct value *changes = changes_of(log, uuid);
    bool is_cause = false;
    VALUE_EACH(change, changes) {
        const struct change_counts *counts = map_find(&log->changes, change->text);
        is_cause |= (double)counts->slower >= SHARE_THAT_IS_ALL * (double)counts->gpus;
        text_append(text, "%s%s", change == changes->first ? "; changed: " : ", ", change->text);
    }
    value_free(changes);
    return is_cause;
}

bool changes_explain_version(const struct change_log *log, const char *uuid, char **text) {
    const struct fleet_card *card = map_find(log->cards, uuid);
    if (!card || strcmp(version_of(card), log->newest_version) == 0) {
        return false;
    }
    text_append(text, "; it ran gpubench %s, and others %s", version_of(card), log->newest_version);
    return true;
}

struct value *changes_list(const struct change_log *log) {
    struct value *list = value_list();
    for (size_t i = 0; i < log->changes.count; i++) {
        const struct change_counts *counts = log->changes.entries[i].item;
        char *text = must_format("%s on %zu GPU%s", log->changes.entries[i].key, counts->gpus,
                                 counts->gpus == 1 ? "" : "s");
        if (counts->slower > 0) {
            text_append(&text, ", %zu of them now slower", counts->slower);
        }
        value_append(list, value_take_text(text));
    }
    return list;
}
