// Stands between the product and library_load (the linker's --wrap): the toolkit's libraries need a
// real GPU, and CUPTI has a stand-in.
#include "core/library.h"
#include "nccl.h"
#include "nvrtc.h"

#include <dlfcn.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
typedef bool loader(const char *file, const struct library_symbol *symbols, void *functions,
                    struct error *error);
loader __real_library_load, __wrap_library_load;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool __wrap_library_load(const char *file, const struct library_symbol *symbols, void *functions,
                         struct error *error) {
    if (starts_with(file, "libnvrtc") && sim_setting("real-nvrtc", -1, 0)) {
        return __real_library_load(file, symbols, functions, error);
    }
    if (sim_stand_in_for_nvrtc(file, functions) || sim_stand_in_for_nccl(file, functions)) {
        return true;
    }
    if (starts_with(file, "libcupti")) {
        return __real_library_load("libsimulated-cupti.so", symbols, functions, error);
    }
    if (starts_with(file, "libcu") || starts_with(file, "libnvrtc") ||
        starts_with(file, "libnccl")) {
        return FAIL(error, ERROR_UNSUPPORTED, "%s needs a real GPU, and this is the simulator",
                    file);
    }
    const bool loaded = __real_library_load(file, symbols, functions, error);
    // glibc keeps a thread's last error until it is read and cleared. If that thread ends just as
    // the process does, LeakSanitizer takes the record for a leak.
    while (dlerror()) {
    }
    return loaded;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
