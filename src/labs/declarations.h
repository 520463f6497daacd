// Finds where a C++ declaration starts and ends, from braces and semicolons alone. What it means is
// left to the compiler.
#pragma once

#include "gpubench/base.h"

struct declaration {
    char *start, *end; // a class's or a namespace's runs to its closing brace
    char *head_end;    // its first brace, or else its end
    int first_line, head_line, last_line;
    bool is_function;
    bool is_marked; // as device code, by __global__, __device__ or the like
};

// The declaration on that line of `text` which is not marked as device code. Of several it gives a
// function first, and a class only if the line is in its head.
bool declaration_on_line(char *text, int line, struct declaration *found);

// Overwrites it with spaces, so that the compiler's line numbers stay right.
void declaration_blank(const struct declaration *declaration);
