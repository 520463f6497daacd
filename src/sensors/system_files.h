// What the kernel says of the machine, through /dev, /proc and /sys.
#pragma once

#include "gpubench/base.h"

#include <stdio.h>

// Opens it for reading that never blocks. NULL with errno set.
FILE *system_file_open(const char *path);

// The path with its symbolic links followed, or NULL. Release it with free().
char *system_real_path(const char *path);

enum { FOLDER_NAMES_LIMIT = 256 };

struct folder_names {
    size_t count;
    char names[FOLDER_NAMES_LIMIT][64];
};

// In order, without those that start with a dot. A folder that cannot be read has none.
void system_list(const char *folder, struct folder_names *list);

// Whether this process numbers pids as the driver does, which is not so in a container.
bool system_shares_driver_pids(void);
