// Students hand in whole programs, and NVRTC compiles only device code. This finds the host's
// functions and variables at the top level of a file, and overwrites them with spaces, so that the
// compiler's line numbers stay right.
#include "labs/program.h"

#include <ctype.h>
#include <string.h>

struct declaration {
    char *start, *end; // `end` is NULL if the file ends first
    bool on_device;
    bool is_function;
    bool is_constant, is_type_or_scope, is_typedef;
    bool is_main, launches;
};

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static char *end_of_line(char *at) {
    for (; *at && *at != '\n'; at++) {
        at += at[0] == '\\' && at[1];
    }
    return at;
}

// The end of the comment, directive, literal, word or single character at `at`.
static char *end_of_token(char *at) {
    if (*at == '#' || strncmp(at, "//", 2) == 0) {
        return end_of_line(at);
    }
    if (strncmp(at, "/*", 2) == 0) {
        char *closing = strstr(at + 2, "*/");
        return closing ? closing + 2 : at + strlen(at);
    }
    char *end = at + 1;
    if (*at == '"' || *at == '\'') {
        for (; *end && *end != *at && *end != '\n'; end++) {
            end += end[0] == '\\' && end[1];
        }
        return end + (*end == *at);
    }
    // A number may have quotes in it, as in 1'000'000.
    while (is_word_character(*at) &&
           (is_word_character(*end) || (*end == '\'' && isdigit((unsigned char)*at)))) {
        end++;
    }
    return end;
}

static bool is_one_of(char *token, const char *const *words) {
    const size_t length = end_of_token(token) - token;
    for (; *words; words++) {
        if (strlen(*words) == length && strncmp(token, *words, length) == 0) {
            return true;
        }
    }
    return false;
}

#define IS_ONE_OF(token, ...) is_one_of(token, (const char *const[]){__VA_ARGS__, NULL})

// Takes a token that stands before the declaration's first parenthesis, brace or equals sign.
static void note_specifier(char *token, struct declaration *declaration) {
    declaration->is_function = *token == '(';
    declaration->is_constant =
        (declaration->is_constant && *token != '*') || IS_ONE_OF(token, "const", "constexpr");
    declaration->is_type_or_scope |= IS_ONE_OF(token, "typedef", "using", "static_assert") &&
                                     strncmp(token, "using std::", strlen("using std::")) != 0;
    declaration->is_type_or_scope |= IS_ONE_OF(token, "__align__", "alignas");
    declaration->is_typedef |= IS_ONE_OF(token, "typedef");
    declaration->is_main |= IS_ONE_OF(token, "main");
}

static struct declaration declaration_at(char *start) {
    struct declaration declaration = {.start = start};
    bool in_specifiers = true;
    int depth = 0;
    for (char *at = start; *at && !declaration.end; at = end_of_token(at)) {
        declaration.on_device |=
            IS_ONE_OF(at, "__global__", "__device__", "__constant__", "__shared__", "__managed__");
        declaration.launches |= strncmp(at, "<<<", 3) == 0;
        if (in_specifiers) {
            note_specifier(at, &declaration);
            declaration.is_type_or_scope |= *at == '{';
            in_specifiers = !strchr("({=", *at);
        }
        depth += (*at == '{') - (*at == '}');
        const bool ends_with_body =
            (declaration.is_function || declaration.is_type_or_scope) && !declaration.is_typedef;
        if (depth <= 0 && (*at == ';' || (*at == '}' && ends_with_body))) {
            declaration.end = at + 1;
        }
    }
    return declaration;
}

static bool is_on_host(const struct declaration *declaration) {
    return !declaration->on_device && !declaration->is_type_or_scope &&
           (declaration->is_function || !declaration->is_constant);
}

// Directives stay, since the kernel may need a macro and an #if needs its #endif.
static void blank(const struct declaration *declaration) {
    for (char *at = declaration->start; at < declaration->end;) {
        const bool stays = *at == '#' || (*at == ';' && at + 1 == declaration->end);
        for (const char *end = end_of_token(at); at < end; at++) {
            *at = (char)(stays || *at == '\n' ? *at : ' ');
        }
    }
}

bool host_code_remove(char *source) {
    bool is_program = false;
    for (struct declaration next = declaration_at(source); next.end;
         next = declaration_at(next.end)) {
        is_program |= is_on_host(&next) && next.is_function && (next.is_main || next.launches);
    }
    // In any other file, such a function is a helper that lacks its __device__.
    if (!is_program) {
        return false;
    }
    for (struct declaration next = declaration_at(source); next.end;
         next = declaration_at(next.end)) {
        if (is_on_host(&next)) {
            blank(&next);
        }
    }
    return true;
}
