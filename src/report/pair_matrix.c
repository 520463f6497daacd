#include "report/pair_matrix.h"

#include "core/allocate.h"
#include "core/units.h"
#include "gpubench/workload.h"

#include <math.h>
#include <stdlib.h>

const struct pair_figure pair_figures[] = {
    {METRIC_HEADLINE, "rate in GB/s", 1e-9},
    {METRIC_LATENCY, "latency in microseconds", 1e6},
};

const char pair_path_legend[] =
    "NVn is n NVLinks. The others are PCIe: through a switch, through the host's processor, or "
    "from one socket to another.";

static bool has_matrices(const struct report *report) {
    return report->runs <= 1 && report->devices.count > 1 && report->devices.count <= LIST_LIMIT;
}

static bool find_cell(const struct report *report, const struct result *result, size_t *row,
                      size_t *column) {
    const double peer = value_get_number(result->params, PARAM_PEER);
    size_t place = 0;
    *row = *column = LIST_LIMIT;
    LIST_EACH(device, report->devices) {
        *row = text_equal(device->uuid, result->device) ? place : *row;
        *column = device->index == peer ? place : *column;
        place++;
    }
    return *row < LIST_LIMIT && *column < LIST_LIMIT;
}

bool is_in_pair_matrices(const struct report *report, struct result_group group) {
    GROUP_EACH(result, group) {
        size_t row = 0;
        size_t column = 0;
        if (!has_matrices(report) || !find_cell(report, result, &row, &column)) {
            return false;
        }
    }
    return true;
}

static struct pair_matrix *new_matrix(const struct report *report, const struct result *first) {
    struct pair_matrix *matrix = must_allocate(1, sizeof *matrix);
    matrix->first = first;
    matrix->one_size = true;
    LIST_EACH(device, report->devices) {
        matrix->gpus[matrix->count++] = device_number(device);
    }
    return matrix;
}

// A pair's results come in the order of the sizes, so each takes the first matrix with room.
struct pair_matrix *pair_matrices_of(const struct report *report) {
    struct pair_matrix *matrices = NULL;
    LIST_EACH(result, report->results) {
        size_t row = 0;
        size_t column = 0;
        if (!has_matrices(report) || !find_cell(report, result, &row, &column)) {
            continue;
        }
        struct pair_matrix **place = &matrices;
        while (*place && ((*place)->cells[row][column] ||
                          !text_equal((*place)->first->variant, result->variant))) {
            place = &(*place)->next;
        }
        struct pair_matrix *matrix = *place = *place ? *place : new_matrix(report, result);
        matrix->cells[row][column] = result;
        matrix->one_size &= value_same_field(matrix->first->params, result->params, PARAM_SIZE);
    }
    return matrices;
}

void pair_matrices_free(struct pair_matrix *matrices) {
    for (struct pair_matrix *next = NULL; matrices; matrices = next) {
        next = matrices->next;
        free(matrices);
    }
}

double pair_matrix_most(const struct pair_matrix *matrix, struct pair_figure figure) {
    double most = NAN;
    for (size_t row = 0; row < matrix->count; row++) {
        for (size_t column = 0; column < matrix->count; column++) {
            most = fmax(most, result_figure(matrix->cells[row][column], figure.role));
        }
    }
    return most;
}

char *pair_matrix_title(const struct pair_matrix *matrix, struct pair_figure figure) {
    const struct result *first = matrix->first;
    char *title = must_format("%s %s: %s", first->workload, first->variant ? first->variant : "",
                              figure.name);
    if (matrix->one_size && figure.role == METRIC_HEADLINE) {
        text_append(&title, ", copies of %s",
                    quantity(value_get_number(first->params, PARAM_SIZE), UNIT_BYTES).text);
    }
    return title;
}

char *pair_cell_text(const struct result *result, struct pair_figure figure) {
    const double number = figure.scale * result_figure(result, figure.role);
    if (!isnan(number)) {
        return must_format("%.*f", (number < 100) + (number < 10), number);
    }
    if (!result || result->status == STATUS_PASS) {
        return must_copy_text(".");
    }
    return must_copy_text(value_first(result->faults) ? "wrong" : status_name(result->status));
}

char *pair_path_text(const struct pair_matrix *matrices, size_t row, size_t column) {
    static const char *const SHORT_NAMES[][2] = {
        {"pcie-switch", "switch"}, {"host-bridge", "host"}, {"cross-socket", "socket"}};
    while (matrices && !matrices->cells[row][column]) {
        matrices = matrices->next;
    }
    if (!matrices) {
        return must_copy_text(".");
    }
    const struct value *params = matrices->cells[row][column]->params;
    if (value_get_number(params, PARAM_NVLINKS) > 0) {
        return must_format("NV%.0f", value_get_number(params, PARAM_NVLINKS));
    }
    for (size_t i = 0; i < COUNT_OF(SHORT_NAMES); i++) {
        if (text_equal(value_get_text(params, PARAM_PATH), SHORT_NAMES[i][0])) {
            return must_copy_text(SHORT_NAMES[i][1]);
        }
    }
    return must_copy_text("?");
}
