#include "core/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_under(const char *root, const char *folders, const char *file) {
    char pattern[PATH_MAX];
    glob_t found;
    void *library = NULL;
    if (root && *root &&
        snprintf(pattern, sizeof pattern, "%s/%s/%s", root, folders, file) < PATH_MAX &&
        glob(pattern, GLOB_BRACE, NULL, &found) == 0) {
        for (size_t i = 0; !library && i < found.gl_pathc; i++) {
            library = dlopen(found.gl_pathv[i], RTLD_NOW);
        }
        globfree(&found);
    }
    return library;
}

// The folder above the program's own: the Python environment, when pip installed it.
static const char *own_prefix(char path[PATH_MAX]) {
    return realpath("/proc/self/exe", path) ? dirname(dirname(path)) : NULL;
}

// A toolkit's folders are often missing from the loader's path, and those of NVIDIA's Python
// packages, which PyTorch and JAX bring along, always are.
static void *open_off_the_path(const char *file) {
    static const char IN_TOOLKIT[] = "{lib64,lib,extras/CUPTI/lib64}";
    static const char IN_PYTHON[] = "lib/python3*/{site,dist}-packages/nvidia/*/lib";
    char own[PATH_MAX];
    const char *places[][2] = {
        {getenv("CUDA_HOME"), IN_TOOLKIT},    {getenv("CUDA_PATH"), IN_TOOLKIT},
        {"/usr/local/cuda", IN_TOOLKIT},      {own_prefix(own), IN_PYTHON},
        {getenv("VIRTUAL_ENV"), IN_PYTHON},   {getenv("CONDA_PREFIX"), IN_PYTHON},
        {getenv("CONDA_PREFIX"), IN_TOOLKIT}, {"/usr/local", IN_PYTHON},
    };
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(places); i++) {
        library = open_under(places[i][0], places[i][1], file);
    }
    return library;
}

bool library_load(const char *file, const struct library_symbol *symbols, void *functions,
                  struct error *error) {
    void *library = dlopen(file, RTLD_NOW);
    if (!library) {
        error_record(error, ERROR_UNSUPPORTED,
                     "%s; install it, or put its folder in LD_LIBRARY_PATH", dlerror());
        library = open_off_the_path(file);
        if (!library) {
            return false;
        }
    }
    for (const struct library_symbol *symbol = symbols; symbol->name; symbol++) {
        void *address = dlsym(library, symbol->name);
        if (!address && !symbol->optional) {
            return FAIL(error, ERROR_UNSUPPORTED, "%s is too old: it lacks %s", file, symbol->name);
        }
        memcpy((char *)functions + symbol->offset, (const void *)&address, sizeof address);
    }
    return true;
}
