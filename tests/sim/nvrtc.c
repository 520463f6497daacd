// A stand-in for NVRTC. The host's compiler makes a shared library of the file, which serves as
// its cubin; modules.c loads it.
#include "nvrtc.h"
#include "core/allocate.h"

#include <libgen.h>
#include <limits.h>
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

// Each script gets a path as $1, a scratch folder as $2, and a text as its input.
#define AS_NVRTC                                                                                   \
    " 2>\"$2/log\"; status=$?; sed -E -e 's/^(.+):([0-9]+):[0-9]+: (fatal )?error/\\1(\\2): "      \
    "error/'"                                                                                      \
    " -e \"s/error: '(\\w+)' was not declared.*/error: identifier \\\"\\1\\\" is undefined/\""     \
    " -e 's/error: (.*): No such file or directory$/error: cannot open source file \"\\1\"/'"      \
    " \"$2/log\"; exit $status"
#define COMPILER "LC_ALL=C " SIM_NVRTC_COMMAND " -I. -idirafter \"$2/stand-ins\" -"

static const char LIST_HEADERS[] =
    "cd \"$1\" && " COMPILER " -E -H -o /dev/null 2>&1 | sed -nE 's/^\\.+ //p'";
static const char MAKE_STAND_INS[] =
    "mkdir \"$2/stand-ins\" && cd \"$2/stand-ins\" && while read -r name; do "
    "case $name in */*) mkdir -p \"./${name%/*}\";; esac; : >\"$name\"; done";
static const char WRITE_FILE[] = "mkdir -p \"$(dirname \"$2/$1\")\" && cat >\"$2/$1\"";
static const char COMPILE[] =
    "mkdir -p \"$2/own\" && cd \"$2/own\" && " COMPILER " -o \"$1\"" AS_NVRTC;

struct compilation {
    char *name, *source;
    int header_count;
    const char *const *header_names;
    const char *expressions[2];
    size_t expression_count;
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

// The text, under the name that messages are to give it.
static char *named_text(const char *name, const char *text) {
    char *named = must_copy_text("#line 1 \"");
    for (const char *c = name; *c; c++) {
        text_append(&named, "\\%03o", (unsigned char)*c);
    }
    text_append(&named, "\"\n%s\n", text);
    return named;
}

static int create(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names) {
    (void)headers;
    struct compilation *work = must_allocate(1, sizeof *work);
    *work = (struct compilation){.name = must_copy_text(name),
                                 .source = named_text(name, source),
                                 .header_count = header_count,
                                 .header_names = header_names,
                                 .log = memfd_create("log", 0),
                                 .library = memfd_create("library", 0)};
    text_append(&work->source, "SIM_EXPORT const int sim_shared_bytes = %d;\n",
                strstr(source, "__shared__") ? 1 : 0);
    *program = work;
    return NVRTC_OK;
}

static int destroy(void **program) {
    struct compilation *work = *program;
    close(work->log);
    close(work->library);
    free(work->name);
    free(work->source);
    free(work);
    return NVRTC_OK;
}

static const char *const CALLERS[] = {"sim_call_first", "sim_call_second"};

static int add_name(void *program, const char *expression) {
    struct compilation *work = program;
    text_append(&work->source, "SIM_EXPORT void %s(void **p) { sim_apply(%s, p); }\n",
                CALLERS[work->expression_count], expression);
    work->expressions[work->expression_count++] = expression;
    return NVRTC_OK;
}

static int lowered_name(void *program, const char *expression, const char **lowered) {
    const struct compilation *work = program;
    *lowered = CALLERS[strcmp(expression, work->expressions[0]) != 0];
    return NVRTC_OK;
}

// Gives the script's exit status, or -1.
static int run_script(const char *script, const char *first, const char *second, const char *input,
                      int output) {
    const int source = memfd_create("input", 0);
    dprintf(source, "%s", input);
    lseek(source, 0, SEEK_SET);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    const char *words[] = {"sh", "-c", script, "sh", first, second, NULL};
    pid_t shell = 0;
    int status = -1;
    if (posix_spawn(&shell, "/bin/sh", &actions, NULL, (char *const *)words, environ) == 0) {
        waitpid(shell, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(source);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Closes the stream. Release the text with free().
static char *read_all(FILE *stream) {
    char *text = NULL;
    size_t room = 0;
    if (!stream || getdelim(&text, &room, '\0', stream) < 0) {
        free(text);
        text = must_copy_text("");
    }
    if (stream) {
        fclose(stream);
    }
    return text;
}

static bool is_of_host_compiler(const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) &&
           (strstr(real, "/usr/include/") == real || strstr(real, "/usr/lib/") == real);
}

// Reads a header through fopen, as NVRTC does, and leaves a copy of the user's for the compiler.
static bool copy_header(const struct compilation *work, const char *folder, const char *scratch,
                        const char *header) {
    char *path = *header == '/' ? must_copy_text(header) : must_format("%s/%s", folder, header);
    FILE *stream = fopen(path, "r");
    char *text = stream ? read_all(stream) : NULL;
    if (!text) {
        dprintf(work->log, "%s(1): error: cannot open source file \"%s\"\n", work->name, header);
    } else if (*header != '/') {
        char *named = named_text(path, text);
        char *copy = must_format("own/%s", header);
        run_script(WRITE_FILE, copy, scratch, named, work->log);
        free(copy);
        free(named);
    }
    free(text);
    free(path);
    return stream != NULL;
}

static bool copy_headers(const struct compilation *work, const char *scratch) {
    char *stand_ins = must_copy_text("");
    for (int i = 0; i < work->header_count; i++) {
        text_append(&stand_ins, "%s\n", work->header_names[i]);
    }
    run_script(MAKE_STAND_INS, "", scratch, stand_ins, work->log);
    free(stand_ins);
    char *name = must_copy_text(work->name);
    const char *folder = dirname(name);
    const int listing = memfd_create("headers", 0);
    run_script(LIST_HEADERS, folder, scratch, work->source, listing);
    lseek(listing, 0, SEEK_SET);
    char *headers = read_all(fdopen(listing, "r"));
    bool copied = true;
    for (char *rest = headers, *header; copied && *(header = strsep(&rest, "\n"));) {
        copied = is_of_host_compiler(header) || strstr(header, scratch) == header ||
                 copy_header(work, folder, scratch, header);
    }
    free(headers);
    free(name);
    return copied;
}

static int compile(void *program, int option_count, const char *const *options) {
    (void)option_count, (void)options;
    const struct compilation *work = program;
    char scratch[] = "/tmp/gpubench-sim-XXXXXX";
    char library[64];
    snprintf(library, sizeof library, "/proc/self/fd/%d", work->library);
    if (!mkdtemp(scratch)) {
        return -1;
    }
    const int status = strstr(work->source, "include") && !copy_headers(work, scratch)
                           ? 1
                           : run_script(COMPILE, library, scratch, work->source, work->log);
    run_script("rm -r \"$2\"", "", scratch, "", work->log);
    return status == 0 ? NVRTC_OK : status == 1 ? NVRTC_BAD_SOURCE : -1;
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
