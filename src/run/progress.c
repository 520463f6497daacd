#include "run/progress.h"

#include "core/clock.h"
#include "core/output_file.h"
#include "core/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct progress progress_begin(bool quiet) {
    const char *terminal = getenv("TERM");
    bool redraws = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (struct progress){
        .quiet = quiet, .on_terminal = redraws, .next_draw = clock_seconds() + 0.7};
}

// Progress that nobody reads is dropped, or it would hold up the deadline.
static bool is_silent(const struct progress *progress) {
    return progress->quiet || !stream_is_ready(STDERR_FILENO, 0);
}

static struct winsize terminal_size(void) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_col ? size : (struct winsize){.ws_row = 24, .ws_col = 80};
}

// A line that wrapped could not be erased.
static int longest_line(void) {
    return terminal_size().ws_col - 1;
}

void progress_draw(struct progress *progress, double fraction, const char *phase) {
    static const char FULL[] = "####################";
    enum { BAR = sizeof FULL - 1 };
    if (!progress->on_terminal || clock_seconds() < progress->next_draw || is_silent(progress)) {
        return;
    }
    progress->next_draw = clock_seconds() + 0.1;
    char line[200];
    snprintf(line, sizeof line, "[%-*.*s] %3d%% %s", BAR, (int)(fraction * BAR), FULL,
             (int)(fraction * 100), phase);
    fprintf(stderr, "\r%.*s\033[K", longest_line(), line);
    progress->drawn = true;
}

static void erase_bar(struct progress *progress) {
    if (progress->drawn && !is_silent(progress)) {
        fputs("\r\033[K", stderr);
        progress->drawn = false;
    }
}

void progress_line(struct progress *progress, int gpu, const char *line) {
    if (is_silent(progress)) {
        return;
    }
    erase_bar(progress);
    progress->rows = 0;
    if (gpu >= 0) {
        fprintf(stderr, "GPU %d: %s\n", gpu, line);
    } else {
        fprintf(stderr, "%s\n", line);
    }
}

// The limits on speed are judged at the end, so the row claims no more than a verified answer.
void progress_row(struct progress *progress, int gpu, const struct result *result) {
    if (!isatty(STDERR_FILENO) || is_silent(progress)) {
        return;
    }
    const char *precision = value_get_text(result->params, PARAM_PRECISION);
    const struct metric *headline = metric_with_role(result_definitions(result), METRIC_HEADLINE);
    const double speed = result_figure(result, METRIC_HEADLINE);
    char label[16] = "";
    char work[64];
    char line[200];
    if (gpu >= 0) {
        snprintf(label, sizeof label, "GPU %d:", gpu);
    }
    snprintf(work, sizeof work, "%s %s", result->variant, precision ? precision : "");
    snprintf(line, sizeof line, "%s  %-14s %-18s %14s  %s", label, result->workload, work,
             isnan(speed) ? "-" : quantity(speed, headline->unit).text,
             result->status == STATUS_PASS ? "done" : status_name(result->status));
    erase_bar(progress);
    fprintf(stderr, "%.*s\n", longest_line(), line);
    progress->rows++;
    progress->next_draw = 0;
}

// Rows that have scrolled out of the window cannot be reached.
void progress_end(struct progress *progress) {
    erase_bar(progress);
    const int rows = (int)min_u64(progress->rows, terminal_size().ws_row - 1);
    if (rows > 0 && progress->on_terminal && isatty(STDOUT_FILENO) && !is_silent(progress)) {
        fprintf(stderr, "\033[%dA\033[J", rows);
    }
}
