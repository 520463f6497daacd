#include "report/text/pairs.h"

#include "core/allocate.h"
#include "core/map.h"
#include "report/pair_matrix.h"
#include "report/text/table.h"
#include "report/text/wrap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Without a figure it shows the paths.
static void draw_matrix(FILE *stream, const struct pair_matrix *matrix,
                        const struct pair_figure *figure) {
    enum { CELL_WIDTH = 8 };
    fprintf(stream, "  %-*s", CELL_WIDTH - 2, "");
    for (size_t column = 0; column < matrix->count; column++) {
        char *heading = must_format("GPU %d", matrix->gpus[column]);
        fprintf(stream, " %*s", CELL_WIDTH - 1, heading);
        free(heading);
    }
    for (size_t row = 0; row < matrix->count; row++) {
        fprintf(stream, "\n  GPU %-2d", matrix->gpus[row]);
        for (size_t column = 0; column < matrix->count; column++) {
            char *text = figure ? pair_cell_text(matrix->cells[row][column], *figure)
                                : pair_path_text(matrix, row, column);
            fprintf(stream, " %*s", CELL_WIDTH - 1, text);
            free(text);
        }
    }
    fputs("\n\n", stream);
}

static void draw_figures(FILE *stream, const struct pair_matrix *matrices,
                         struct pair_figure figure) {
    for (const struct pair_matrix *matrix = matrices; matrix; matrix = matrix->next) {
        if (!isnan(pair_matrix_most(matrix, figure))) {
            char *title = pair_matrix_title(matrix, figure);
            text_paragraph(stream, "%s", title);
            free(title);
            draw_matrix(stream, matrix, &figure);
        }
    }
}

// One reason stands for all of a GPU's pairs that share it, with the faults of the first. What was
// skipped or not run is listed with the verdict.
static void draw_problems(FILE *stream, const struct result *result, int gpu, struct map *said,
                          struct render_style style) {
    char *line = must_format("GPU %d: %s", gpu, result->reason ? result->reason : "");
    if (result->status == STATUS_FAIL && map_add(said, line)) {
        status_draw(stream, result->status, style.colour);
        fputc(' ', stream);
        text_wrap(stream, strlen(status_name(result->status)) + 1, 2, line);
        VALUE_EACH(fault, result->faults) {
            char *text = value_to_text(fault, UNIT_NUMBER);
            text_paragraph(stream, "  fault: %s", text);
            free(text);
        }
    }
    free(line);
    VALUE_EACH(warning, result->warnings) {
        line = must_format("GPU %d: %s", gpu, warning->text);
        if (map_add(said, line)) {
            text_paragraph(stream, "warning: %s", line);
        }
        free(line);
    }
}

void text_draw_pairs(FILE *stream, const struct report *report, struct render_style style) {
    struct pair_matrix *matrices = pair_matrices_of(report);
    if (!matrices) {
        return;
    }
    text_paragraph(stream, "Paths between GPUs. %s", pair_path_legend);
    draw_matrix(stream, matrices, NULL);
    for (size_t i = 0; i < PAIR_FIGURE_COUNT; i++) {
        draw_figures(stream, matrices, pair_figures[i]);
    }
    struct map said = {0};
    for (struct result_group group = group_from(report->results.first); group.first;
         group = group_from(group.end)) {
        if (is_in_pair_matrices(report, group)) {
            const int gpu =
                device_number(report_device(report, group.first->device, group.first->host));
            GROUP_EACH(result, group) {
                draw_problems(stream, result, gpu, &said, style);
            }
        }
    }
    fputs(said.count ? "\n" : "", stream);
    map_free(&said, NULL);
    pair_matrices_free(matrices);
}
