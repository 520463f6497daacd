// Tells the formats apart by their content.
#include "matrixio/formats.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TAR_MAGIC_OFFSET = 257 };

bool has_ending(const char *path, const char *ending) {
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

// n stands above Rodinia's text, or above a table whose rows end with their b.
static bool read_after_order(struct rows *rows, struct caption caption,
                             struct file_contents *contents) {
    const struct byte_source *source = rows->source;
    uint64_t n = 0;
    contents->form.titles[0].numbers = contents->form.titles[1].numbers = 0;
    TRY(validate_order(source, rows->cells[0].value, &n) && validate_count(source, n * n) &&
        rows_next(rows));
    return rows->count != n + 1 || n == 1 ? rodinia_read(rows, n, contents)
                                          : table_read(rows, caption, n, contents);
}

static bool read_rows(struct rows *rows, struct file_contents *contents) {
    struct byte_source *source = rows->source;
    struct caption caption = {0};
    TRY(titles_read(rows, contents, &caption));
    if (rows->count == 0 && !starts_bracketed_array(source->text)) {
        contents->form = (struct table_form){0};
        return is_market_banner(source->text) ? market_read(rows, contents)
                                              : octave_read(rows, contents);
    }
    // A number alone on the first line is n, unless it is the whole file and is written as a value:
    // numpy saves a table of one cell as 5.000000000000000000e+00.
    const bool alone = rows->count == 1 && !contents->for_rhs && !contents->form.has_header &&
                       rows->label_cells == 0 && caption.scale == 0 && caption.first_column == 0 &&
                       !is_name_of_b(caption.name, strlen(caption.name));
    const char *next = "";
    TRY(!alone || rows->cells[0].plain || lines_peek(source, &next));
    if (alone && (rows->cells[0].plain || *next)) {
        return read_after_order(rows, caption, contents);
    }
    const char *name = source->name;
    if (!contents->for_rhs && (has_ending(name, ".mtx") || has_ending(name, ".mtx.gz"))) {
        return REFUSE(source, "a .mtx file needs a banner above its numbers, such as "
                              "%%%%MatrixMarket matrix coordinate real general");
    }
    return table_read(rows, caption, 0, contents);
}

bool text_read(struct byte_source *source, struct file_contents *contents) {
    const bool commas = contents->matrix && contents->matrix->decimal_commas;
    struct rows rows = {.source = source,
                        .notation = {.lone_comma_is_decimal = commas, .comma_is_certain = commas}};
    bool read = read_rows(&rows, contents) && rows_validate_notation(&rows);
    if (read && commas && rows.notation.point_line && !rows.notation.point_is_certain) {
        source->line = rows.notation.point_line;
        read = REFUSE(source, "the matrix has decimal commas, so these points could be thousands "
                              "separators; write b as the matrix is written, without them");
    }
    contents->decimal_commas = rows.notation.comma_is_certain;
    contents->separating_commas = rows.notation.split_at_comma;
    free(rows.cells);
    free(source->buffer);
    source->line = 0;
    return read;
}

bool file_read(struct byte_source *source, struct file_contents *contents) {
    TRY(source_read_head(source));
    if (source_has_magic(source, 0, "\x1F\x8B") && !source_is_compressed(source)) {
        return gzip_read(source, contents);
    }
    if (source_has_magic(source, 0, NPY_MAGIC)) {
        return npy_read(source, contents);
    }
    if (source_has_magic(source, TAR_MAGIC_OFFSET, "ustar") &&
        strlen(source->head) < source->head_size) {
        return tar_read(source, contents);
    }
    return refuse_foreign_format(source, contents->for_rhs ? "b" : "system") &&
           text_read(source, contents);
}
