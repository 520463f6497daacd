// What has changed in the GPUs' software and settings, and whether they slowed down with it.
#pragma once

#include "core/map.h"
#include "gpubench/value.h"

struct change_log {
    const struct map *cards, *baseline; // of struct fleet_card
    struct map changes;                 // how many GPUs had each, and how many of them slowed
    const char *newest_version;         // of gpubench, on any of the cards
};

// A card is set against the baseline, or where that lacks it against its own first run.
struct change_log changes_open(const struct map *cards, const struct map *baseline);
void changes_close(struct change_log *log);

// Call it once for each GPU that is slower than it was, before changes_explain.
void changes_note_slower(struct change_log *log, const char *uuid);

// Appends to `*text` what changed on that GPU. True if the GPUs with one of those changes slowed
// together.
bool changes_explain(const struct change_log *log, const char *uuid, char **text);

// True, with that appended to `*text`, if the GPU ran an older gpubench than others did. A newer
// one may have faster kernels.
bool changes_explain_version(const struct change_log *log, const char *uuid, char **text);

// A list of texts such as "driver 570.86.15 to 580.95.05 on 128 GPUs".
struct value *changes_list(const struct change_log *log);
