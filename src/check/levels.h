// The levels of `check`, as command lines of the workloads.
#pragma once

#include "gpubench/base.h"
#include "gpubench/evidence.h"

enum { STEP_WORD_LIMIT = 16 };

struct level_step {
    char *words[STEP_WORD_LIMIT];
    double share; // of the level's duration; 0 where the command line says how long it takes
    bool repeats; // once in each round, together with its neighbours that repeat
};

struct level {
    const struct level_step *steps; // ends with a step of no words
    unsigned must_show;             // a set of subjects
    double default_seconds;         // 0 where the level takes no --duration
    const char *const *left_out;    // what it does not test; ends with NULL
};

extern const char *const level_names[]; // ends with NULL
extern const struct level levels[];
