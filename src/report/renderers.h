// One function a format; formats.c lists them.
#pragma once

#include "gpubench/report.h"

render_function render_text, render_json, render_csv, render_junit, render_prometheus, render_html,
    render_line, render_ocp;

// One cell, which a spreadsheet shows as text whatever it starts with. `text` may be NULL.
void csv_write_text(FILE *stream, const char *text);
