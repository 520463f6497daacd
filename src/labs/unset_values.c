// Finds, in PTX, a stored value that comes from a variable that was never set.
//
// A register counts as set once any instruction writes it from registers that are all set. What
// is left at the end has no value on any path, so a correct kernel is never accused.
#include "core/allocate.h"
#include "labs/program.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { KINDS = 3, REGISTERS_LIMIT = 1 << 18, PASSES_LIMIT = 32 };

// The next of the registers %fN, %fdN and %rN before `end`, as an index; -1 after the last.
static long next_register(const char **at, const char *end) {
    for (const char *c = *at; c + 2 < end; c++) {
        const bool is_double = c[1] == 'f' && c[2] == 'd';
        const char *digits = c + 2 + is_double;
        if (c[0] == '%' && (c[1] == 'f' || c[1] == 'r') && isdigit((unsigned char)*digits)) {
            const unsigned long number = strtoul(digits, NULL, 10);
            *at = c + 2;
            if (number < REGISTERS_LIMIT) {
                return KINDS * (long)number + (c[1] == 'f') + is_double;
            }
        }
    }
    return -1;
}

static bool all_set(const bool *set, const char *at, const char *end) {
    for (long index = next_register(&at, end); index >= 0; index = next_register(&at, end)) {
        if (!set[index]) {
            return false;
        }
    }
    return true;
}

// True if any was not set before.
static bool mark_set(bool *set, const char *at, const char *end) {
    bool news = false;
    for (long index = next_register(&at, end); index >= 0; index = next_register(&at, end)) {
        news |= !set[index];
        set[index] = true;
    }
    return news;
}

// The first operand, which may be a list in braces, is what an instruction writes.
static const char *first_source(const char *line, const char *end) {
    bool in_list = false;
    for (; line < end && (in_list || *line != ','); line++) {
        in_list = *line == '{' || (in_list && *line != '}');
    }
    return line;
}

// Others, such as a selection, may ignore a source that was never set.
static bool needs_every_source(const char *line) {
    static const char *const NAMES[] = {"add.", "sub.", "mul.", "fma.", "mov.", "cvt."};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strncmp(line, NAMES[i], strlen(NAMES[i])) == 0) {
            return true;
        }
    }
    return false;
}

bool ptx_stores_unset_value(const char *ptx) {
    bool *set = must_allocate((size_t)KINDS * REGISTERS_LIMIT, sizeof *set);
    bool news = true;
    bool stores_unset = false;
    for (int pass = 0; news && pass < PASSES_LIMIT; pass++) {
        news = stores_unset = false;
        for (const char *line = ptx; *line;) {
            line += strspn(line, " \t\n");
            const char *end = line + strcspn(line, "\n");
            const char *sources = first_source(line, end);
            if (strncmp(line, "st.global", strlen("st.global")) == 0) {
                stores_unset |= !all_set(set, sources, end);
            } else if (!needs_every_source(line) || all_set(set, sources, end)) {
                news |= mark_set(set, line, sources);
            }
            line = end;
        }
    }
    free(set);
    // Inline assembly may lay an instruction out in any way, so nothing is claimed of it.
    return stores_unset && !news && !strstr(ptx, "begin inline asm");
}
