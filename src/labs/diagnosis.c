#include "labs/diagnosis.h"

#include "core/allocate.h"
#include "labs/exercise.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct size_text place_text(const struct snapshot *snapshot, uint64_t index) {
    struct size_text out;
    const uint32_t columns = snapshot->problem.columns;
    if (snapshot->operation == OPERATION_SUBTRACT) {
        snprintf(out.text, sizeof out.text, "c[%" PRIu64 "]", index);
    } else {
        snprintf(out.text, sizeof out.text, "c[%u] (row %u, column %u)", (unsigned)index,
                 (unsigned)(index / columns), (unsigned)(index % columns));
    }
    return out;
}

// "3 rows", "1 row"
static struct size_text counted(uint64_t count, const char *noun) {
    struct size_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
    return out;
}

static char *describe_stray_writes(const struct kernel_evidence *evidence) {
    const struct damage *damage = &evidence->damage;
    if (damage->past_end.count) {
        return must_format(
            "the kernel wrote past the end of c, to %s from c[%lld] on. A thread that has "
            "no element must do nothing: is a bounds check missing, or does it use the wrong size "
            "or <= for <?",
            counted(damage->past_end.count, "element").text, damage->past_end.first);
    }
    if (damage->before_start.count) {
        return must_format("the kernel wrote before the start of c, to %s from c[%lld] on. Can an "
                           "index be negative?",
                           counted(damage->before_start.count, "element").text,
                           damage->before_start.first);
    }
    return must_format(
        "the kernel changed %s in or next to the input %s. It may only write to c",
        counted(damage->in_a.count ? damage->in_a.count : damage->in_b.count, "element").text,
        damage->in_a.count ? "a" : "b");
}

// Names the elements that were never written, if they are simply the first or the last ones.
static char *describe_gap(const struct snapshot *snapshot, const struct damage *damage) {
    const struct problem problem = snapshot->problem;
    const uint64_t unwritten = damage->unwritten.count;
    uint64_t rows = 0; // of the smallest top left corner that holds all that was written
    uint64_t columns = 0;
    uint64_t first_written = snapshot->c_count;
    for (uint64_t i = 0; i < snapshot->c_count; i++) {
        if (!element_is_unwritten(snapshot, i)) {
            rows = i / problem.columns + 1;
            columns = max_u64(columns, i % problem.columns + 1);
            first_written = min_u64(first_written, i);
        }
    }
    const bool is_corner = rows * columns + unwritten == snapshot->c_count;
    if (is_corner && snapshot->operation != OPERATION_SUBTRACT) {
        const struct size_text bottom = counted(problem.rows - rows, "row");
        const struct size_text right = counted(problem.columns - columns, "column");
        if (rows < problem.rows && columns < problem.columns) {
            return must_format("the last %s and the last %s", bottom.text, right.text);
        }
        return must_format("the last %s", rows < problem.rows ? bottom.text : right.text);
    }
    const struct size_text elements = counted(unwritten, "element");
    if (damage->unwritten.first + unwritten == snapshot->c_count) {
        return must_format("the last %s", elements.text);
    }
    return must_format("%s%s", first_written == unwritten ? "the first " : "", elements.text);
}

static char *describe_unwritten(const struct snapshot *snapshot, const struct damage *damage) {
    if ((uint64_t)damage->unwritten.count == snapshot->c_count) {
        return must_copy_text("no element of c was written. Does any thread reach the store?");
    }
    char *gap = describe_gap(snapshot, damage);
    const bool is_one = strstr(gap, " 1 ") ? !strstr(gap, " and ") : damage->unwritten.count == 1;
    char *text = must_format(
        "%s of c %s never written, starting at %s. Does the grid cover every element, and %s?", gap,
        is_one ? "was" : "were", place_text(snapshot, damage->unwritten.first).text,
        snapshot->operation == OPERATION_SUBTRACT
            ? "does the index use both blockIdx and threadIdx"
            : "do the grid, the indices and the bounds agree on which of x and y is the row");
    free(gap);
    return text;
}

// Every wrong element is close to the right one.
static bool only_imprecise(const struct snapshot *snapshot) {
    const double limit = 0.002 * sqrt(fmax(snapshot->problem.depth, 25));
    for (uint64_t i = 0; i < snapshot->c_count; i++) {
        if (!(fabsf(snapshot->c[i] - snapshot->expected[i]) <= limit)) {
            return false;
        }
    }
    return true;
}

static bool only_whole_numbers(const struct snapshot *snapshot) {
    bool fractions_expected = false;
    for (uint64_t i = 0; i < snapshot->c_count; i++) {
        if (snapshot->c[i] != truncf(snapshot->c[i])) {
            return false;
        }
        fractions_expected |= snapshot->expected[i] != truncf(snapshot->expected[i]);
    }
    return fractions_expected;
}

// The sizes that any tile divides come first, so a later failure points at the edges.
static const char *shared_memory_advice(struct problem problem) {
    enum { TILE = 32 };
    if ((problem.rows > 1 && problem.rows % TILE) || problem.columns % TILE ||
        problem.depth % TILE) {
        return "Where a tile reaches past the edge, every thread must still fill its part of "
               "shared memory, with 0 if need be, and reach each __syncthreads(). Is a check "
               "missing, or does a thread return early?";
    }
    return "Shared memory needs a __syncthreads() after it is filled, and another before it is "
           "filled again. If both are there, check that each shared array is large enough";
}

static char *describe_values(const struct kernel_evidence *evidence) {
    const struct snapshot *snapshot = evidence->snapshot;
    const struct damage *damage = &evidence->damage;
    if (evidence->varies) {
        return must_format("c differs from run to run: a race? %s",
                           evidence->uses_shared_memory
                               ? shared_memory_advice(snapshot->problem)
                               : "Look for two threads that write the same element, or for a "
                                 "variable that is read before it is set");
    }
    if (evidence->launches_right > 0 && !only_imprecise(snapshot)) {
        return must_format(
            "c was right until launch %" PRIu64
            ". Each launch has new inputs: does the kernel keep something from an earlier one?",
            evidence->launches_right + 1);
    }
    if (damage->not_numbers.count) {
        return must_format("c holds NaN. The kernel probably reads outside a or b, where gpubench "
                           "keeps NaN, or reads a variable%s before it is set",
                           evidence->uses_shared_memory ? " or shared memory" : "");
    }
    char *mix_up = recognise_mix_up(snapshot, damage->wrong.first);
    if (mix_up) {
        return mix_up;
    }
    if (only_whole_numbers(snapshot)) {
        return must_copy_text("c holds only whole numbers. Is a variable an int that should be a "
                              "float, or is the result never added up?");
    }
    if (only_imprecise(snapshot)) {
        return must_copy_text("c is close to the answer, but not as close as fp32 allows. Is a "
                              "value rounded to a narrower format on the way?");
    }
    return must_format("c has wrong values. Check the indices into a and b%s%s",
                       evidence->uses_shared_memory ? ". " : "",
                       evidence->uses_shared_memory ? shared_memory_advice(snapshot->problem) : "");
}

char *diagnose(const struct kernel_evidence *evidence) {
    const struct snapshot *snapshot = evidence->snapshot;
    const struct damage *damage = &evidence->damage;
    if (damage_outside(damage)) {
        return describe_stray_writes(evidence);
    }
    if (evidence->right_from_zero) {
        return must_copy_text("c is right only if it starts as zeros, and it does not. Add up in "
                              "a variable that starts at 0, then store that in c");
    }
    if (evidence->reads_c) {
        return must_copy_text("the kernel reads c before it has set it, and c does not start as "
                              "zeros. Should a -= or a += be a plain = ?");
    }
    if (damage->unwritten.count && evidence->launches_right > 0) {
        return must_format(
            "launch %" PRIu64 " left %s of c unwritten, starting at %s. Every launch must write "
            "all of c, whatever the earlier ones did",
            evidence->launches_right + 1, counted(damage->unwritten.count, "element").text,
            place_text(snapshot, damage->unwritten.first).text);
    }
    if (damage->unwritten.count) {
        return describe_unwritten(snapshot, damage);
    }
    char *text = describe_values(evidence);
    text_append(&text, "%s %lld of %s %s wrong; %s is %.9g and should be %.9g",
                text[strlen(text) - 1] == '?' ? "" : ".", damage->wrong.count,
                counted(snapshot->c_count, "element").text, damage->wrong.count == 1 ? "is" : "are",
                place_text(snapshot, damage->wrong.first).text, snapshot->c[damage->wrong.first],
                snapshot->expected[damage->wrong.first]);
    return text;
}

const char *explain_crash(const char *message) {
    static const char *const MEANINGS[][2] = {
        {"cudaErrorIllegalAddress",
         "it used an address far outside its arrays. Check every index, also those into shared "
         "memory; compute-sanitizer can name the line"},
        {"cudaErrorMisalignedAddress",
         "it used a misaligned address. A float4 must start at a multiple of four floats, and a "
         "row does not when the width is odd"},
        {"cudaErrorAssert", "an assert() in it failed"},
        {"cudaErrorLaunchTimeout", "it ran so long that the display's watchdog ended it"},
        {"cudaErrorHardwareStackError", "it ran out of stack. Is a recursion endless?"},
    };
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++) {
        if (strstr(message, MEANINGS[i][0])) {
            return MEANINGS[i][1];
        }
    }
    return NULL;
}
