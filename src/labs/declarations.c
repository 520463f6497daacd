#include "labs/declarations.h"

#include <ctype.h>
#include <string.h>

struct token_place {
    char *at;
    int line;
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

// Moves to the start of the next token that is not a space, a comment or a directive.
static void advance(struct token_place *place, bool past_this) {
    for (char *at = place->at; *at; at = place->at, past_this = false) {
        const bool is_comment = at[0] == '/' && (at[1] == '/' || at[1] == '*');
        if (!past_this && !is_comment && *at != '#' && !isspace((unsigned char)*at)) {
            return;
        }
        for (place->at = end_of_token(at); at < place->at; at++) {
            place->line += *at == '\n';
        }
    }
}

// Reads the declaration at `place`, and moves to the next. In a class or a namespace, that is its
// first member.
static struct declaration read_declaration(struct token_place *place) {
    struct declaration declaration = {.start = place->at, .first_line = place->line};
    struct token_place at = *place;
    struct token_place first_member = {0};
    char *previous = at.at;
    bool assigns = false;
    bool has_arrow = false;
    for (int braces = 0, parentheses = 0; *at.at && !declaration.end; advance(&at, true)) {
        const char c = *at.at;
        const bool outermost = braces == 0 && parentheses == 0;
        declaration.is_marked |= IS_ONE_OF(at.at, "__global__", "__device__", "__constant__");
        if (outermost && c == '{' && !declaration.head_end) {
            declaration.head_end = at.at;
            declaration.head_line = at.line;
            declaration.is_function =
                has_arrow || IS_ONE_OF(previous, ")", "const", "noexcept", "override");
            first_member = declaration.is_function || assigns ? first_member : at;
        }
        assigns |= outermost && c == '=';
        has_arrow |= outermost && *previous == ')' && c == '-';
        braces += (c == '{') - (c == '}');
        parentheses += braces == 0 ? (c == '(') - (c == ')') : 0;
        const bool closes = c == '}' && (declaration.is_function || first_member.at);
        const bool labels = c == ':' && IS_ONE_OF(previous, "public", "protected", "private");
        if (braces < 0 || (braces == 0 && (c == ';' || closes || labels))) {
            declaration.end = braces < 0 ? at.at : at.at + 1;
            declaration.last_line = at.line;
        }
        previous = at.at;
    }
    if (!declaration.head_end) {
        declaration.head_end = declaration.end;
        declaration.head_line = declaration.last_line;
    }
    *place = at;
    if (first_member.at && declaration.end) {
        *place = first_member;
        advance(place, true);
        declaration.last_line = declaration.head_line;
    }
    return declaration;
}

bool declaration_on_line(char *text, int line, struct declaration *found) {
    struct token_place place = {text, 1};
    *found = (struct declaration){0};
    advance(&place, false);
    while (*place.at && place.line <= line) {
        const struct declaration next = read_declaration(&place);
        const bool is_empty = !next.end || *next.start == ';' || *next.start == '}';
        if (!is_empty && !next.is_marked && line <= next.last_line &&
            (!found->start || next.is_function > found->is_function)) {
            *found = next;
        }
    }
    return found->start != NULL;
}

// Directives stay, since the kernel may need a macro and an #if needs its #endif.
void declaration_blank(const struct declaration *declaration) {
    for (char *at = declaration->start; at < declaration->end;) {
        const bool stays = *at == '#';
        for (const char *end = end_of_token(at); at < end; at++) {
            *at = (char)(stays || *at == '\n' ? *at : ' ');
        }
    }
}
