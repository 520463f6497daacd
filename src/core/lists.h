// The comma-separated lists of the command line.
#pragma once

#include "gpubench/error.h"
#include "gpubench/options.h"

enum { LIST_ITEM_BYTES = 96 };

struct split_list {
    char items[LIST_LIMIT][LIST_ITEM_BYTES];
    size_t count;
};

// Spaces around an entry are dropped. An empty entry is refused.
MUST_CHECK bool list_split(const char *text, struct split_list *list, struct error *error);

struct extent_rules {
    bool shares, two_sides, three_sides;
    uint64_t min, max; // of each side; a max of 0 sets no limit
};

struct extent_list {
    struct extent items[LIST_LIMIT];
    bool in_range[LIST_LIMIT];
    size_t count;
};

MUST_CHECK bool parse_extent(const char *text, struct extent_rules rules, struct extent *extent,
                             struct error *error);

// `A..B` doubles from A for as long as it is below B, then ends with B. A repeat is kept once.
MUST_CHECK bool parse_extents(const char *text, struct extent_rules rules, struct extent_list *list,
                              struct error *error);

// Finds `text`, in any letter case, among names that lie `stride` bytes apart and end with NULL.
MUST_CHECK bool parse_name(const char *text, const char *const *names, size_t stride, int *index,
                           struct error *error);

// The `names` and `stride` of an array of texts, and of one member of each row of a table.
#define NAMES_IN(array) (array), sizeof *(array)
#define NAMES_OF(table, member) &(table)->member, sizeof *(table)
