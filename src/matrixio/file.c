// Tells the formats apart by their content.
#include "matrixio/formats.h"
#include "matrixio/heading.h"

#include <string.h>

enum { TAR_MAGIC_OFFSET = 257 };

// A number alone on the first line is n, unless it is the whole file and is written as a value:
// numpy saves a table of one cell as 5.000000000000000000e+00.
static bool starts_with_order(struct rows *rows, const struct heading *heading, bool *order) {
    *order = rows->count == 1 && !heading->has_header && rows->label_cells == 0 &&
             !caption_describes_values(&heading->caption);
    if (!*order || rows->cells[0].plain) {
        return true;
    }
    const char *next = NULL;
    TRY(lines_peek(&rows->lines, &next));
    *order = *next != '\0';
    return true;
}

// n stands above Rodinia's text, or above a table whose rows end with their b.
static bool read_after_order(struct rows *rows, struct heading *heading,
                             struct file_contents *contents) {
    const struct lines *lines = &rows->lines;
    uint64_t n = 0;
    TRY(validate_order(lines, rows->cells[0].value, &n) && validate_count(lines, n * n) &&
        rows_next(rows));
    if (rows->count != n + 1 || n == 1) {
        return rodinia_read(rows, n, contents);
    }
    heading->stated_rows = n;
    return table_read(rows, heading, contents);
}

static bool read_rows(struct rows *rows, struct file_contents *contents) {
    struct heading heading;
    TRY(heading_read(rows, contents, &heading));
    if (heading.end == HEADING_AT_MARKET_BANNER) {
        return market_read(rows, contents);
    }
    if (heading.end == HEADING_AT_OCTAVE_VARIABLE) {
        contents->labels_pending = true;
        return octave_read(rows, contents);
    }
    if (contents->for_rhs || heading.end == HEADING_AT_BRACKET) {
        contents->labels_pending = heading.end == HEADING_AT_BRACKET;
        return table_read(rows, &heading, contents);
    }
    bool order = false;
    TRY(starts_with_order(rows, &heading, &order));
    if (order) {
        return read_after_order(rows, &heading, contents);
    }
    const char *name = rows->lines.source->name;
    if (has_ending(name, ".mtx") || has_ending(name, ".mtx.gz")) {
        return REFUSE(&rows->lines, "a .mtx file needs a banner above its numbers, such as "
                                    "%%%%MatrixMarket matrix coordinate real general");
    }
    return table_read(rows, &heading, contents);
}

bool text_read(struct byte_source *source, struct file_contents *contents) {
    struct rows rows = {.notation = {.lone_comma_is_decimal = contents->decimal_commas,
                                     .comma_is_certain = contents->decimal_commas}};
    bool read = lines_open(&rows.lines, source) && read_rows(&rows, contents) &&
                rows_validate_notation(&rows);
    contents->decimal_commas = rows.notation.comma_is_certain;
    contents->separating_commas = rows.notation.split_at_comma;
    rows_close(&rows);
    return read;
}

static bool read_uncompressed(struct byte_source *source, struct file_contents *contents) {
    if (source_has_magic(source, 0, NPY_MAGIC)) {
        contents->labels_pending = true;
        return npy_read(source, contents);
    }
    if (source_has_magic(source, TAR_MAGIC_OFFSET, "ustar") &&
        strlen(source->head) < source->head_size) {
        return tar_read(source, contents);
    }
    return refuse_foreign_format(source) && text_read(source, contents);
}

bool file_read(struct byte_source *source, struct file_contents *contents) {
    TRY(source_read_head(source));
    if (!source_has_magic(source, 0, "\x1F\x8B")) {
        return read_uncompressed(source, contents);
    }
    struct byte_source expanded;
    bool read = gzip_open(source, &expanded) && source_read_head(&expanded) &&
                read_uncompressed(&expanded, contents);
    gzip_close(&expanded);
    return read;
}
