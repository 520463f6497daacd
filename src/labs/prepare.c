// Reads the user's file, in the parent.
#include "core/allocate.h"
#include "core/lists.h"
#include "core/random.h"
#include "labs/program.h"

#include <stdlib.h>

bool exercise_prepare(struct job *job, struct error *error) {
    struct program *program = must_allocate(1, sizeof *program);
    job->settings = program;
    const struct extent_rules rules = {.two_sides = true, .min = 1, .max = INT32_MAX};
    if (job->kernel.grid && !parse_extent(job->kernel.grid, rules, &program->grid, error)) {
        error_prefix(error, "--grid");
        return false;
    }
    if (!hand_in_open(&program->hand_in, job->kernel.file, error)) {
        error_prefix(error, "--kernel");
        return false;
    }
    uint64_t digest = random_bits(program->grid.x, program->grid.y);
    for (const char *c = program->hand_in.files[0].text; *c; c++) {
        digest = random_bits(digest, (unsigned char)*c);
    }
    job->kernel.digest = (uint32_t)digest;
    return true;
}

void exercise_release(struct job *job) {
    struct program *program = job->settings;
    if (program) {
        program_clear(program);
        free(program);
    }
}
