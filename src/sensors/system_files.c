#include "sensors/system_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

FILE *system_file_open(const char *path) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return descriptor < 0 ? NULL : fdopen(descriptor, "r");
}

char *system_real_path(const char *path) {
    return realpath(path, NULL);
}

void system_list(const char *folder, struct folder_names *list) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, versionsort);
    list->count = 0;
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && list->count < FOLDER_NAMES_LIMIT) {
            snprintf(list->names[list->count++], sizeof list->names[0], "%.63s",
                     entries[i]->d_name);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

bool system_shares_driver_pids(void) {
    const ino_t first_namespace = 0xeffffffc; // fixed by the kernel
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == first_namespace;
}
