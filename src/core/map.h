// Items found by a text key in constant time, and kept in the order in which they first came.
#pragma once

#include "gpubench/base.h"

struct map_entry {
    char *key;
    void *item;
};

// All zero is empty.
struct map {
    struct map_entry *entries;
    size_t count;
    size_t *slots; // an entry's index plus one, or 0; at most half are in use
    size_t slot_count;
};

// Where the key's item is kept, which holds NULL for a new key. Good until another key is added.
void **map_place(struct map *map, const char *key);

// The key's item, which for a new key is `size` zeroed bytes from must_allocate.
void *map_item(struct map *map, const char *key, size_t size);

// Adds the key with no item, and says whether it is new.
bool map_add(struct map *map, const char *key);

// NULL for a key that is absent.
void *map_find(const struct map *map, const char *key);

// For MAP_EACH: the entry after `entry`, the first for NULL, and NULL after the last.
void *map_after(const struct map *map, void *entry);

// Each item in order, as a pointer to `type`. Inside the loop, MAP_KEY(name) is its key.
#define MAP_EACH(type, name, map)                                                                  \
    for (type * (name), *name##_entry = NULL;                                                      \
         (name##_entry = map_after(&(map), (void *)name##_entry)) &&                               \
         ((name) = ((const struct map_entry *)name##_entry)->item, true);)
#define MAP_KEY(name) (((const struct map_entry *)name##_entry)->key)

// Calls `release`, unless it is NULL, on each item.
void map_free(struct map *map, void (*release)(void *item));
