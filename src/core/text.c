#include "core/text.h"

uint32_t text_next_character(const char **text) {
    static const uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)*text;
    *text += bytes[0] != 0;
    if (bytes[0] < 0x80) {
        return bytes[0];
    }
    int more = (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (more == 0 || bytes[0] >= 0xf8) {
        return REPLACEMENT_CHARACTER;
    }
    uint32_t character = bytes[0] & (0x3fU >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return REPLACEMENT_CHARACTER;
        }
        character = character << 6 | (bytes[i] & 0x3fU);
    }
    if (character < LEAST[more] || character > 0x10ffff || (character & ~0x7ffU) == 0xd800) {
        return REPLACEMENT_CHARACTER;
    }
    *text += more;
    return character;
}

void text_put_character(FILE *stream, uint32_t character) {
    static const uint32_t LEAD[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    putc((int)(LEAD[more] | character >> 6 * more), stream);
    while (more--) {
        putc((int)(0x80 | (character >> 6 * more & 0x3f)), stream);
    }
}

void text_put_line(FILE *stream, const char *text) {
    while (*text) {
        uint32_t character = text_next_character(&text);
        bool control = character < ' ' || (character >= 0x7f && character < 0xa0);
        text_put_character(stream, control ? '?' : character);
    }
}
