#include "report/catalogue.h"

#include "core/allocate.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOT_COUNT = 16 };

// The slot that holds the key, or the empty one where it belongs.
static size_t *slot_for(const struct catalogue *catalogue, const char *key) {
    uint64_t hash = 0;
    for (const char *byte = key; *byte; byte++) {
        hash = hash * 131 + (unsigned char)*byte;
    }
    for (hash = random_mix(hash);; hash++) {
        size_t *slot = &catalogue->slots[hash & (catalogue->slot_count - 1)];
        if (*slot == 0 || strcmp(catalogue->entries[*slot - 1].key, key) == 0) {
            return slot;
        }
    }
}

static void grow(struct catalogue *catalogue) {
    catalogue->slot_count = max_u64(FIRST_SLOT_COUNT, 2 * catalogue->slot_count);
    catalogue->entries =
        must_resize(catalogue->entries, catalogue->slot_count / 2, sizeof *catalogue->entries);
    free(catalogue->slots);
    catalogue->slots = must_allocate(catalogue->slot_count, sizeof *catalogue->slots);
    for (size_t i = 0; i < catalogue->count; i++) {
        *slot_for(catalogue, catalogue->entries[i].key) = i + 1;
    }
}

void **catalogue_place(struct catalogue *catalogue, const char *key) {
    if (catalogue->count == catalogue->slot_count / 2) {
        grow(catalogue);
    }
    size_t *slot = slot_for(catalogue, key);
    if (*slot == 0) {
        catalogue->entries[catalogue->count] = (struct catalogue_entry){must_copy_text(key), NULL};
        *slot = ++catalogue->count;
    }
    return &catalogue->entries[*slot - 1].item;
}

void *catalogue_item(struct catalogue *catalogue, const char *key, size_t size) {
    void **place = catalogue_place(catalogue, key);
    if (!*place) {
        *place = must_allocate(1, size);
    }
    return *place;
}

bool catalogue_add(struct catalogue *catalogue, const char *key) {
    size_t count_before = catalogue->count;
    catalogue_place(catalogue, key);
    return catalogue->count > count_before;
}

void *catalogue_find(const struct catalogue *catalogue, const char *key) {
    size_t slot = catalogue->count > 0 ? *slot_for(catalogue, key) : 0;
    return slot > 0 ? catalogue->entries[slot - 1].item : NULL;
}

void catalogue_free(struct catalogue *catalogue, void (*release)(void *item)) {
    for (size_t i = 0; i < catalogue->count; i++) {
        free(catalogue->entries[i].key);
        if (release) {
            release(catalogue->entries[i].item);
        }
    }
    free(catalogue->entries);
    free(catalogue->slots);
    *catalogue = (struct catalogue){0};
}
