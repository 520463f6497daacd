// Reads the user's file, in the parent.
#include "core/allocate.h"
#include "core/lists.h"
#include "core/random.h"
#include "labs/program.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { SOURCE_BYTES_LIMIT = 1 << 20 };

// NVRTC refuses a byte order mark, and the no-break spaces of code pasted from a slide, and it
// takes only LF for the end of a comment.
static void tidy_text(char *text) {
    char *out = text;
    const char *at = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (; *at; at++) {
        const bool no_break_space = strncmp(at, "\xc2\xa0", 2) == 0;
        const char c = (char)(no_break_space ? ' ' : *at == '\r' ? '\n' : *at);
        at += no_break_space || strncmp(at, "\r\n", 2) == 0;
        *out++ = c;
    }
    *out = '\0';
}

static bool read_source(const char *path, struct program *program, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return FAIL(error, ERROR_INPUT, "cannot open '%.200s': %s", path, strerror(errno));
    }
    program->source = must_allocate(SOURCE_BYTES_LIMIT + 2, 1);
    const size_t length = fread(program->source, 1, SOURCE_BYTES_LIMIT + 1, file);
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) {
        return FAIL(error, ERROR_INPUT, "cannot read '%.200s': %s", path, strerror(cause));
    }
    if (length > SOURCE_BYTES_LIMIT) {
        return FAIL(error, ERROR_INPUT, "'%.200s' is over the limit of 1 MiB", path);
    }
    if (strlen(program->source) != length) {
        return FAIL(error, ERROR_INPUT,
                    "'%.200s' is not plain text; if it is in UTF-16, save it as UTF-8", path);
    }
    tidy_text(program->source);
    return true;
}

bool exercise_prepare(struct job *job, struct error *error) {
    struct program *program = must_allocate(1, sizeof *program);
    job->settings = program;
    const struct extent_rules rules = {.two_sides = true, .min = 1, .max = INT32_MAX};
    if (job->kernel.grid && !parse_extent(job->kernel.grid, rules, &program->grid, error)) {
        error_prefix(error, "--grid");
        return false;
    }
    if (!read_source(job->kernel.file, program, error)) {
        error_prefix(error, "--kernel");
        return false;
    }
    uint64_t digest = random_bits(program->grid.x, program->grid.y);
    for (const char *c = program->source; *c; c++) {
        digest = random_bits(digest, (unsigned char)*c);
    }
    job->kernel.digest = (uint32_t)digest;
    program->had_host_code = host_code_remove(program->source);
    return true;
}

void exercise_release(struct job *job) {
    struct program *program = job->settings;
    if (program) {
        program_free(program);
    }
}
