#include "fleet/listing.h"

#include "core/allocate.h"
#include "core/map.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The search under one named path.
struct folder_search {
    struct listing *listing;
    struct map seen; // files and folders, by identity
    struct value *damaged;
    struct error *error;
};

bool note_damage(struct value *damaged, const struct error *damage, struct error *error) {
    if (!damaged) {
        *error = *damage;
        return false;
    }
    value_append(damaged, value_text(damage->message));
    return true;
}

static void add_file(struct listing *listing, struct listed_file file, const char *path) {
    listing->files = must_resize(listing->files, listing->count + 1, sizeof file);
    file.path = must_copy_text(path);
    listing->files[listing->count++] = file;
}

static bool add_folder(struct folder_search *search, const char *folder, int depth);

// A broken link is listed, so that it is named: it may stand for a whole rack. A pipe in a folder
// would block for ever. Links can loop, and `latest` often points at a folder or a run beside it.
static bool add_entry(struct folder_search *search, const char *path, int depth) {
    struct listed_file file = {.depth = depth};
    struct stat entry;
    if (stat(path, &entry) != 0) {
        add_file(search->listing, file, path);
        return true;
    }
    (void)snprintf(file.identity, sizeof file.identity, "%jx %jx", (uintmax_t)entry.st_dev,
                   (uintmax_t)entry.st_ino);
    if (S_ISDIR(entry.st_mode)) {
        return !map_add(&search->seen, file.identity) || add_folder(search, path, depth + 1);
    }
    if (depth == 0 || (fnmatch("*.json", path, FNM_CASEFOLD) == 0 && S_ISREG(entry.st_mode) &&
                       map_add(&search->seen, file.identity))) {
        add_file(search->listing, file, path);
    }
    return true;
}

static bool add_folder(struct folder_search *search, const char *folder, int depth) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0) {
        struct error damage;
        error_record(&damage, ERROR_INPUT, "%s: %s", folder, strerror(errno));
        return note_damage(search->damaged, &damage, search->error);
    }
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool succeeded = true;
    for (int i = 0; i < count; i++) {
        if (succeeded && entries[i]->d_name[0] != '.') {
            char *path = must_format("%s%s%s", folder, separator, entries[i]->d_name);
            succeeded = add_entry(search, path, depth);
            free(path);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return succeeded;
}

bool listing_fill(struct listing *listing, const char *const *paths, size_t count,
                  struct value *damaged, struct error *error) {
    if (count == 0) {
        return FAIL(error, ERROR_INPUT,
                    "name a saved report or a folder of them; a run saves one with -o FILE.json");
    }
    for (size_t i = 0; i < count; i++) {
        struct folder_search search = {listing, .damaged = damaged, .error = error};
        const size_t found_before = listing->count;
        const bool succeeded = add_entry(&search, paths[i], 0);
        map_free(&search.seen, NULL);
        TRY(succeeded);
        if (listing->count == found_before) {
            return FAIL(error, ERROR_INPUT, "%s: holds no *.json file", paths[i]);
        }
    }
    return true;
}

// The least depth of each file, by identity.
static struct map depths_of(const struct listing *listing) {
    struct map depths = {0};
    for (size_t i = 0; i < listing->count; i++) {
        const struct listed_file *file = &listing->files[i];
        const int *known = map_find(&depths, file->identity);
        if (file->identity[0] && (!known || file->depth < *known)) {
            *(int *)map_item(&depths, file->identity, sizeof(int)) = file->depth;
        }
    }
    return depths;
}

static void drop_shared(struct listing *listing, const struct map *other_depths, bool drops_ties) {
    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const struct listed_file file = listing->files[i];
        const int *other = map_find(other_depths, file.identity);
        if (other && (*other < file.depth || (*other == file.depth && drops_ties))) {
            free(file.path);
        } else {
            listing->files[kept++] = file;
        }
    }
    listing->count = kept;
}

// A tie is the baseline's, as in `*.json --baseline january.json`, unless no run would be left.
void listings_separate(struct listing *runs, struct listing *baseline) {
    struct map in_runs = depths_of(runs);
    struct map in_baseline = depths_of(baseline);
    bool has_own_run = false;
    for (size_t i = 0; i < runs->count; i++) {
        has_own_run |= !map_find(&in_baseline, runs->files[i].identity);
    }
    drop_shared(runs, &in_baseline, has_own_run);
    drop_shared(baseline, &in_runs, false);
    map_free(&in_runs, free);
    map_free(&in_baseline, free);
}

void listing_free(struct listing *listing) {
    for (size_t i = 0; i < listing->count; i++) {
        free(listing->files[i].path);
    }
    free(listing->files);
}
