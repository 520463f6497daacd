#include "fleet/changes.h"

#include "core/allocate.h"
#include "fleet/setup.h"

#include <string.h>

// A loss near the tolerance leaves a few GPUs just inside it.
static const double SHARE_THAT_IS_ALL = 0.75;

struct change_counts {
    size_t gpus, slower;
};

static struct value *changes_of(const struct survey *survey, const struct fleet_card *card) {
    const struct fleet_card *before = map_find(&survey->baseline.cards, card->now.device.uuid);
    return setup_changes(before ? &before->now : &card->first, &card->now);
}

struct change_log changes_open(const struct survey *survey) {
    struct change_log log = {.survey = survey, .newest_version = ""};
    MAP_EACH(const struct fleet_card, card, survey->now.cards) {
        struct value *changes = changes_of(survey, card);
        VALUE_EACH(change, changes) {
            struct change_counts *counts = map_item(&log.changes, change->text, sizeof *counts);
            counts->gpus++;
            counts->slower += card->is_slower;
        }
        value_free(changes);
        if (strverscmp(card->now.version, log.newest_version) > 0) {
            log.newest_version = card->now.version;
        }
    }
    MAP_EACH(const struct change_counts, counts, log.changes) {
        char *text = must_format("%s on %zu GPU%s", MAP_KEY(counts), counts->gpus,
                                 counts->gpus == 1 ? "" : "s");
        if (counts->slower > 0) {
            text_append(&text, ", %zu of them now slower", counts->slower);
        }
        value_append(survey->collection.report->changes, value_take_text(text));
    }
    return log;
}

bool changes_explain(const struct change_log *log, const struct fleet_card *card,
                     bool is_behind_peers, char **text) {
    struct value *changes = changes_of(log->survey, card);
    bool is_cause = false;
    VALUE_EACH(change, changes) {
        const struct change_counts *counts = map_find(&log->changes, change->text);
        is_cause |= (double)counts->slower >= SHARE_THAT_IS_ALL * (double)counts->gpus;
        text_append(text, "%s%s", change == changes->first ? "; changed: " : ", ", change->text);
    }
    value_free(changes);
    if (is_behind_peers && strcmp(card->now.version, log->newest_version) != 0) {
        text_append(text, "; it ran gpubench %s, and others %s", card->now.version,
                    log->newest_version);
        return true;
    }
    return is_cause;
}
