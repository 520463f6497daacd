// Text that may hold any bytes, such as a file's name.
#pragma once

#include "gpubench/base.h"

#include <stdio.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

// Steps `*text` over one UTF-8 character and returns it: 0 at the end, where it stays, and
// REPLACEMENT_CHARACTER for a byte that starts none.
uint32_t text_next_character(const char **text);

void text_put_character(FILE *stream, uint32_t character);

// Writes it for a terminal or a log: a control character becomes '?', so it stays on its line.
void text_put_line(FILE *stream, const char *text);
