// A stand-in for NVRTC. The host's compiler makes a shared library of the file, which serves as
// its cubin; modules.c loads it.
#include "nvrtc.h"
#include "core/allocate.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SIM_NVRTC_COMMAND // mk/sim_labs.mk gives the whole command
#define SIM_NVRTC_COMMAND "c++"
#endif

struct compilation {
    char *source;
    char *lowered_name;
    int log, library; // files in memory
};

static int version(int *major, int *minor) {
    *major = CUDART_VERSION / 1000;
    *minor = 0;
    return NVRTC_OK;
}

static const char *error_text(int code) {
    (void)code;
    return "the host's compiler could not be started";
}

static int create(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names) {
    (void)header_count, (void)headers, (void)header_names;
    struct compilation *work = must_allocate(1, sizeof *work);
    work->source = must_copy_text("#line 1 \"");
    for (const char *c = name; *c; c++) {
        text_append(&work->source, "\\%03o", (unsigned char)*c);
    }
    text_append(&work->source, "\"\n%s\nextern \"C\" const int sim_shared_bytes = %d;\n", source,
                strstr(source, "__shared__") ? 1 : 0);
    work->log = memfd_create("log", 0);
    work->library = memfd_create("library", 0);
    *program = work;
    return NVRTC_OK;
}

static int destroy(void **program) {
    struct compilation *work = *program;
    close(work->log);
    close(work->library);
    free(work->source);
    free(work->lowered_name);
    free(work);
    return NVRTC_OK;
}

static int add_name(void *program, const char *name) {
    struct compilation *work = program;
    text_append(&work->source, "extern \"C\" void sim_call_%s(void **p) { sim_apply(%s, p); }\n",
                name, name);
    return NVRTC_OK;
}

static int lowered_name(void *program, const char *name, const char **lowered) {
    struct compilation *work = program;
    free(work->lowered_name);
    *lowered = work->lowered_name = must_format("sim_call_%s", name);
    return NVRTC_OK;
}

static int compile(void *program, int option_count, const char *const *options) {
    (void)option_count, (void)options;
    const struct compilation *work = program;
    const int source = memfd_create("source", 0);
    dprintf(source, "%s", work->source);
    char *command = must_format("LC_ALL=C " SIM_NVRTC_COMMAND " - -o /proc/self/fd/%d "
                                "</proc/self/fd/%d 2>/proc/self/fd/%d",
                                work->library, source, work->log);
    pid_t shell = 0;
    int status = -1;
    if (posix_spawn(&shell, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", command, NULL},
                    environ) == 0) {
        waitpid(shell, &status, 0);
    }
    free(command);
    close(source);
    if (status == 0) {
        return NVRTC_OK;
    }
    return WIFEXITED(status) && WEXITSTATUS(status) == 1 ? NVRTC_BAD_SOURCE : -1;
}

static size_t size_of(int file) {
    return (size_t)lseek(file, 0, SEEK_END);
}

static int read_whole(int file, char *data) {
    return pread(file, data, size_of(file), 0) < 0 ? -1 : NVRTC_OK;
}

static int log_size(void *program, size_t *bytes) {
    *bytes = size_of(((struct compilation *)program)->log);
    return NVRTC_OK;
}

static int get_log(void *program, char *log) {
    return read_whole(((struct compilation *)program)->log, log);
}

static int ptx_size(void *program, size_t *bytes) {
    (void)program;
    *bytes = 1;
    return NVRTC_OK;
}

static int get_ptx(void *program, char *ptx) {
    (void)program;
    *ptx = '\0';
    return NVRTC_OK;
}

// The image is the library's size, then the library.
static int cubin_size(void *program, size_t *bytes) {
    *bytes = sizeof(size_t) + size_of(((struct compilation *)program)->library);
    return NVRTC_OK;
}

static int get_cubin(void *program, char *cubin) {
    const int library = ((struct compilation *)program)->library;
    const size_t bytes = size_of(library);
    memcpy(cubin, &bytes, sizeof bytes);
    return read_whole(library, cubin + sizeof bytes);
}

bool sim_stand_in_for_nvrtc(const char *file, void *functions) {
    if (strcmp(file, "libcuda.so.1") == 0) {
        *(struct driver_api *)functions = sim_driver;
        return true;
    }
    if (!strstr(file, "libnvrtc.so") || sim_setting("no-nvrtc", -1, 0)) {
        return false;
    }
    *(struct nvrtc_api *)functions = (struct nvrtc_api){
        version,  error_text, create,   destroy, add_name,   compile,  lowered_name,
        log_size, get_log,    ptx_size, get_ptx, cubin_size, get_cubin};
    return true;
}
