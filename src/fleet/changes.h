// What has changed in the GPUs' software and settings, and whether they slowed down with it.
#pragma once

#include "fleet/cards.h"

struct change_log {
    const struct survey *survey;
    struct map changes;         // how many GPUs had each, and how many of them slowed
    const char *newest_version; // of gpubench, on any of the cards
};

// A card is set against the baseline, or where that lacks it against its own first run. It also
// fills the report's `changes`. Release `changes` with map_free and free.
struct change_log changes_open(const struct survey *survey);

// Appends to `*text` what changed on that GPU. True if the GPUs with one of those changes slowed
// together, or if it is behind its peers and they ran a newer gpubench, with faster kernels maybe.
bool changes_explain(const struct change_log *log, const struct fleet_card *card,
                     bool is_behind_peers, char **text);
