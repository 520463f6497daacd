#include "core/fopen_hook.h"

#include <dlfcn.h>
#include <string.h>

static _Thread_local fopen_hook *current_hook;
static _Thread_local void *current_context;

void fopen_hook_set(fopen_hook *hook, void *context) {
    current_hook = hook;
    current_context = context;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names
FILE *fopen(const char *path, const char *mode) {
    fopen_hook *hook = current_hook;
    if (hook && *mode == 'r') {
        current_hook = NULL;
        FILE *stream = hook(path, current_context);
        current_hook = hook;
        return stream;
    }
    FILE *(*libc_fopen)(const char *, const char *) = NULL;
    const void *address = dlsym(RTLD_NEXT, "fopen");
    memcpy((void *)&libc_fopen, (const void *)&address, sizeof address);
    return libc_fopen(path, mode);
}

FILE *fopen64(const char *path, const char *mode) {
    return fopen(path, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
