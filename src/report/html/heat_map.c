#include "report/html/heat_map.h"

#include "gpubench/workload.h"
#include "report/escape.h"
#include "report/pair_matrix.h"

#include <math.h>
#include <stdlib.h>

// The darkest cell still leaves its text readable, on a light page and on a dark one.
static const double DARKEST = 0.6;

void html_heat_cell(FILE *stream, double share, bool bad, const char *title, const char *text) {
    fprintf(stream, "<td%s", bad ? " class=\"fail\"" : "");
    if (share >= 0) {
        fprintf(stream, " style=\"background:rgba(37,99,217,%.2f)\"", DARKEST * share);
    }
    if (title) {
        write_between(stream, " title=\"", title, "\"");
    }
    write_between(stream, ">", text, "</td>");
}

static void write_figure_cell(FILE *stream, const struct result *result, struct pair_figure figure,
                              double most) {
    const bool bad = result && (status_is_trouble(result->status) || value_first(result->faults));
    char *text = pair_cell_text(result, figure);
    html_heat_cell(stream, result_figure(result, figure.role) / most, bad,
                   result ? result->reason : NULL, text);
    free(text);
}

// Without a figure it shows the paths.
static void write_matrix(FILE *stream, const struct pair_matrix *matrix,
                         const struct pair_figure *figure, const char *title) {
    const double most = figure ? pair_matrix_most(matrix, *figure) : NAN;
    write_between(stream, "<figure><figcaption>", title, "</figcaption>");
    fputs("<div class=\"scroll\"><table class=\"heat\"><tr><th>GPU</th>", stream);
    for (size_t column = 0; column < matrix->count; column++) {
        fprintf(stream, "<th>%d</th>", matrix->gpus[column]);
    }
    for (size_t row = 0; row < matrix->count; row++) {
        fprintf(stream, "</tr>\n<tr><th>%d</th>", matrix->gpus[row]);
        for (size_t column = 0; column < matrix->count; column++) {
            if (figure) {
                write_figure_cell(stream, matrix->cells[row][column], *figure, most);
            } else {
                char *path = pair_path_text(matrix, row, column);
                write_between(stream, "<td>", path, "</td>");
                free(path);
            }
        }
    }
    fputs("</tr></table></div>", stream);
    if (!figure) {
        write_between(stream, "<p class=\"dim\">", pair_path_legend, "</p>");
    }
    fputs("</figure>\n", stream);
}

bool html_heat_maps(FILE *stream, const struct section *section) {
    const bool of_pairs = metric_with_role(section->definitions, METRIC_LINK_RATE);
    struct pair_matrix *matrices = of_pairs ? pair_matrices_of(section->index->report) : NULL;
    if (!matrices) {
        return false;
    }
    fputs("<div class=\"charts\">\n", stream);
    write_matrix(stream, matrices, NULL, "paths between GPUs");
    for (const struct pair_figure *figure = pair_figures; figure < pair_figures + PAIR_FIGURE_COUNT;
         figure++) {
        for (const struct pair_matrix *matrix = matrices; matrix; matrix = matrix->next) {
            if (!isnan(pair_matrix_most(matrix, *figure))) {
                char *title = pair_matrix_title(matrix, *figure);
                write_matrix(stream, matrix, figure, title);
                free(title);
            }
        }
    }
    fputs("</div>\n", stream);
    pair_matrices_free(matrices);
    return true;
}
