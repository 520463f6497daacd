#include "core/map.h"

#include "core/allocate.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOT_COUNT = 16 };

// The slot that holds the key, or the empty one where it belongs.
static size_t *slot_for(const struct map *map, const char *key) {
    uint64_t hash = 0;
    for (const char *byte = key; *byte; byte++) {
        hash = hash * 131 + (unsigned char)*byte;
    }
    for (hash = random_mix(hash);; hash++) {
        size_t *slot = &map->slots[hash & (map->slot_count - 1)];
        if (*slot == 0 || strcmp(map->entries[*slot - 1].key, key) == 0) {
            return slot;
        }
    }
}

static void grow(struct map *map) {
    map->slot_count = max_u64(FIRST_SLOT_COUNT, 2 * map->slot_count);
    map->entries = must_resize(map->entries, map->slot_count / 2, sizeof *map->entries);
    free(map->slots);
    map->slots = must_allocate(map->slot_count, sizeof *map->slots);
    for (size_t i = 0; i < map->count; i++) {
        *slot_for(map, map->entries[i].key) = i + 1;
    }
}

void **map_place(struct map *map, const char *key) {
    if (map->count == map->slot_count / 2) {
        grow(map);
    }
    size_t *slot = slot_for(map, key);
    if (*slot == 0) {
        map->entries[map->count] = (struct map_entry){must_copy_text(key), NULL};
        *slot = ++map->count;
    }
    return &map->entries[*slot - 1].item;
}

void *map_item(struct map *map, const char *key, size_t size) {
    void **place = map_place(map, key);
    if (!*place) {
        *place = must_allocate(1, size);
    }
    return *place;
}

bool map_add(struct map *map, const char *key) {
    size_t count_before = map->count;
    map_place(map, key);
    return map->count > count_before;
}

void *map_find(const struct map *map, const char *key) {
    size_t slot = map->count > 0 ? *slot_for(map, key) : 0;
    return slot > 0 ? map->entries[slot - 1].item : NULL;
}

void *map_after(const struct map *map, void *entry) {
    const size_t next = entry ? (struct map_entry *)entry - map->entries + 1 : 0;
    return next < map->count ? &map->entries[next] : NULL;
}

void map_free(struct map *map, void (*release)(void *item)) {
    for (size_t i = 0; i < map->count; i++) {
        free(map->entries[i].key);
        if (release) {
            release(map->entries[i].item);
        }
    }
    free(map->entries);
    free(map->slots);
    *map = (struct map){0};
}
