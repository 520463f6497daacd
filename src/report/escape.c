#include "report/escape.h"

#include "core/text.h"

// XML has no way to write U+FFFE and U+FFFF, or most control characters.
static bool is_writable(uint32_t character) {
    return character < ' ' ? character == '\t' || character == '\n'
                           : character < 0xfffd || character > 0xffff;
}

void write_escaped(FILE *stream, const char *text, const char *const replacements[ASCII_COUNT]) {
    while (text && *text) {
        const char *start = text;
        uint32_t character = text_next_character(&text);
        if (character < ASCII_COUNT && replacements[character]) {
            fputs(replacements[character], stream);
        } else if (is_writable(character)) {
            fwrite(start, 1, text - start, stream);
        } else {
            fputs("\xef\xbf\xbd", stream);
        }
    }
}

void write_markup(FILE *stream, const char *text) {
    static const char *const entities[ASCII_COUNT] = {
        ['&'] = "&amp;",  ['<'] = "&lt;",   ['>'] = "&gt;", ['"'] = "&quot;",
        ['\''] = "&#39;", ['\n'] = "&#10;", ['\t'] = "&#9;"};
    write_escaped(stream, text, entities);
}

void write_between(FILE *stream, const char *before, const char *text, const char *after) {
    fputs(before, stream);
    write_markup(stream, text);
    fputs(after, stream);
}
