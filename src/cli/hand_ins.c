#include "cli/hand_ins.h"

#include "core/allocate.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MATCHES(pattern, name) (fnmatch(pattern, name, FNM_CASEFOLD | FNM_EXTMATCH) == 0)

static const char KERNEL[] = "*.cu";
static const char ARCHIVE[] = "*.@(zip|tar|tgz|gz|bz2|xz|zst|rar|7z)";
static const char OTHER_CODE[] = "@(*.cu.*|*.cuda|*.c|*.cc|*.cpp|*.cxx|*.c++|*.ipynb)";
static const char OF_TEACHER[] = "@(readme?(.*)|notes.@(txt|md)|makefile|grades*.csv)";
// What macOS, Windows, Jupyter and git leave behind.
static const char LITTER[] =
    "@(.|..|._*|.DS_Store|__MACOSX|Thumbs.db|desktop.ini|.ipynb_checkpoints|.git*)";

struct class_search {
    size_t top_length; // of the class's folder and its slash, at the start of each path
    struct stat output;
    struct value *found;
};

bool is_header_name(const char *name) {
    return MATCHES("*.@(h|hh|hpp|hxx|cuh|inl|inc)", name);
}

static void add(const struct class_search *search, const char *path, const char *why) {
    struct value *entry = value_append(search->found, value_record());
    value_set(entry, "file", value_text(path + search->top_length));
    value_set(entry, "why", value_text(why));
}

// A link could show the compiler any file of the teacher's.
static bool leads_out_of(const char *folder, const char *path) {
    char inside[PATH_MAX];
    char target[PATH_MAX];
    return !realpath(folder, inside) || !realpath(path, target) ||
           strncmp(target, inside, strlen(inside)) != 0 || target[strlen(inside)] != '/';
}

static void add_file(const struct class_search *search, const char *folder, const char *path,
                     bool accompanies) {
    const char *name = strrchr(path, '/') + 1;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && status.st_dev == search->output.st_dev &&
        status.st_ino == search->output.st_ino) {
        return;
    }
    if (exists && S_ISDIR(status.st_mode)) {
        add(search, path, "this is a link to a folder, and is not followed");
    } else if (MATCHES(KERNEL, name)) {
        add(search, path,
            !exists || !S_ISREG(status.st_mode) || access(path, R_OK) != 0
                ? "the file cannot be read"
            : leads_out_of(folder, path) ? "this is a link to a file outside its folder"
                                         : NULL);
    } else if (MATCHES(ARCHIVE, name)) {
        add(search, path, "this is an archive; unpack it into a folder of its own");
    } else if (MATCHES(OTHER_CODE, name) || !accompanies) {
        add(search, path, "only .cu files are graded; if this one holds the kernel, rename it");
    }
}

static int is_wanted(const struct dirent *entry) {
    return !MATCHES(LITTER, entry->d_name);
}

static bool is_folder(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// A report or a Makefile beside a student's kernel needs no row. In the class's own folder any file
// may be all that a student handed in. False, with errno set, if `folder` cannot be read.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a path is long
static bool search_folder(const struct class_search *search, const char *folder,
                          bool below_kernel) {
    const bool is_top = strlen(folder) < search->top_length;
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_wanted, alphasort);
    if (count < 0) {
        return false;
    }
    bool has_kernel = false;
    for (int i = 0; i < count; i++) {
        has_kernel |= MATCHES(KERNEL, entries[i]->d_name);
    }
    below_kernel |= has_kernel && !is_top;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = must_format("%s/%s", folder, name);
        if (!is_folder(path)) {
            add_file(search, folder, path,
                     below_kernel || (has_kernel && is_header_name(name)) ||
                         (is_top && MATCHES(OF_TEACHER, name)));
        } else if (!search_folder(search, path, below_kernel)) {
            add(search, path, "the folder cannot be read");
        }
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    if (count == 0 && !is_top && !below_kernel) {
        add(search, folder, "the folder is empty");
    }
    return true;
}

struct value *hand_ins_find(const char *folder, const char *output, struct error *error) {
    struct class_search search = {.top_length = strlen(folder) + 1, .found = value_list()};
    stat(output, &search.output);
    if (search_folder(&search, folder, false)) {
        return search.found;
    }
    error_record(error, ERROR_INPUT, "cannot read the folder %.300s: %s", folder, strerror(errno));
    value_free(search.found);
    return NULL;
}
