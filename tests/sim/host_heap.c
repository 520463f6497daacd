// The host's heap: allocations that are refused, and the sanitizer's defaults.
#include "sim.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static int64_t refused;
static _Atomic int64_t allocations;

// The parent and a worker count apart, each from its own start.
static void count_as_worker(void) {
    refused = sim_setting("fail-worker-alloc", -1, 0);
    allocations = 0;
}

__attribute__((constructor)) static void count_as_parent(void) {
    refused = sim_setting("fail-parent-alloc", -1, 0);
    pthread_atfork(NULL, NULL, count_as_worker);
}

static bool refuses_allocation(void) {
    if (!refused || ++allocations != refused) {
        return false;
    }
    fputs("simulator: failing an allocation\n", stderr);
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap and ASan set these names
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
const char *__asan_default_options(void);

void *__wrap_calloc(size_t count, size_t size) {
    return refuses_allocation() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    return refuses_allocation() ? NULL : __real_realloc(memory, size);
}

// ASan reports UBSan's traps. Each distinct stack that it keeps of an allocation costs a page.
const char *__asan_default_options(void) {
    return "handle_sigill=1:handle_sigtrap=1:malloc_context_size=5";
}
// NOLINTEND(bugprone-reserved-identifier)
