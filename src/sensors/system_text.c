#include "sensors/system_text.h"

#include "sensors/system_files.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct system_line system_line(const char *path_format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    struct system_line line = {""};
    FILE *file = system_file_open(path);
    if (file) {
        line.text[fgets(line.text, sizeof line.text, file) ? strcspn(line.text, "\n") : 0] = '\0';
        fclose(file);
    }
    return line;
}

double line_number(struct system_line line) {
    char *end = NULL;
    const double number = strtod(line.text, &end);
    return end == line.text ? NAN : number;
}
