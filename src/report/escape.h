// Writes a text of any bytes so that it stays text in the format around it.
#pragma once

#include "gpubench/base.h"

#include <stdio.h>

enum { ASCII_COUNT = 128 };

// An ASCII character is written as its entry in `replacements`, where it has one. What is not
// UTF-8, and control characters other than tab and newline, become U+FFFD. NULL writes nothing.
void write_escaped(FILE *stream, const char *text, const char *const replacements[ASCII_COUNT]);

// For XML and HTML, between tags or in an attribute.
void write_markup(FILE *stream, const char *text);

// `before` and `after` are markup, and `text` is text.
void write_between(FILE *stream, const char *before, const char *text, const char *after);
