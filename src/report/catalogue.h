// Items found by a text key in constant time, and kept in the order in which they first came.
#pragma once

#include "gpubench/base.h"

struct catalogue_entry {
    char *key;
    void *item;
};

// All zero is empty.
struct catalogue {
    struct catalogue_entry *entries;
    size_t count;
    size_t *slots; // an entry's index plus one, or 0; at most half are in use
    size_t slot_count;
};

// Where the key's item is kept, which holds NULL for a new key. Good until another key is added.
void **catalogue_place(struct catalogue *catalogue, const char *key);

// The key's item, which for a new key is `size` zeroed bytes from must_allocate.
void *catalogue_item(struct catalogue *catalogue, const char *key, size_t size);

// Adds the key with no item, and says whether it is new.
bool catalogue_add(struct catalogue *catalogue, const char *key);

// NULL for a key that is absent.
void *catalogue_find(const struct catalogue *catalogue, const char *key);

// Calls `release`, unless it is NULL, on each item.
void catalogue_free(struct catalogue *catalogue, void (*release)(void *item));
