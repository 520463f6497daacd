// The saved reports that some paths stand for.
#pragma once

#include "gpubench/error.h"
#include "gpubench/value.h"

struct listed_file {
    char *path;
    int depth;         // how far under a named folder it lies; 0 for a file that was named
    char identity[40]; // its device and inode; "" where it has none
};

// All zero is empty.
struct listing {
    struct listed_file *files;
    size_t count;
};

// A folder stands for the *.json files under it, at any depth and through links, in order of name.
// Hidden ones are passed over there. `damaged` is as for note_damage.
MUST_CHECK bool listing_fill(struct listing *listing, const char *const *paths, size_t count,
                             struct value *damaged, struct error *error);

// One folder may lie inside the other. A file that both have stays with the one that names it more
// closely, since a run that is its own baseline hides whatever has changed.
void listings_separate(struct listing *runs, struct listing *baseline);

void listing_free(struct listing *listing);

// Appends the message to the list `damaged`, or with NULL for that fails with it.
MUST_CHECK bool note_damage(struct value *damaged, const struct error *damage, struct error *error);
