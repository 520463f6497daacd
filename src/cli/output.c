#include "cli/output.h"

#include "cli/destinations.h"
#include "core/allocate.h"
#include "core/lists.h"
#include "core/output_file.h"
#include "core/text.h"
#include "gpubench/scale.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool output_has_begun;

// For each --output file, the write that is under way, or NULL.
static struct destination *writes[LIST_LIMIT];

static bool standard_format(const struct output_settings *output, const struct format **format,
                            struct error *error) {
    const char *name = output->json && !output->format ? "json" : output->format;
    int index = 0;
    if (name && !parse_name(name, NAMES_OF(formats, name), &index, error)) {
        error_prefix(error, "--format");
        return false;
    }
    if (output->json && strcmp(formats[index].name, "json") != 0) {
        return FAIL(error, ERROR_INPUT, "--json and --format %s disagree; add files with --output",
                    formats[index].name);
    }
    *format = &formats[index];
    return true;
}

static bool file_format(const char *path, const struct format **format, struct error *error) {
    const char *dot = strrchr(path, '.');
    int index = 0;
    if (!parse_name(dot ? dot : "", NAMES_OF(formats, ending), &index, error)) {
        error_prefix(error, "--output %.300s: the ending chooses the format", path);
        return false;
    }
    *format = &formats[index];
    return true;
}

bool output_draws_charts(const struct output_settings *output) {
    const struct format *format = NULL;
    struct error ignored;
    bool any = standard_format(output, &format, &ignored) && text_equal(format->name, "html");
    for (size_t i = 0; i < output->files.count; i++) {
        any |= file_format(output->files.items[i], &format, &ignored) &&
               text_equal(format->name, "html");
    }
    return any;
}

bool output_validate(const struct output_settings *output, struct error *error) {
    const struct format *format = NULL;
    TRY(standard_format(output, &format, error));
    for (size_t i = 0; i < output->files.count; i++) {
        TRY(file_format(output->files.items[i], &format, error));
    }
    for (size_t i = 0; i < output->files.count; i++) {
        TRY(output_file_try(output->files.items[i], error));
    }
    return true;
}

// Drawn whole before any is written, so that running out of memory leaves no half report.
static char *render(const struct format *format, const struct report *report,
                    struct render_style style, size_t *length) {
    char *text = NULL;
    FILE *stream = must_open_text(&text, length);
    format->render(stream, report, style);
    must_close_text(stream);
    return text;
}

static struct destination *start_writing(struct destination_place place,
                                         const struct format *format, const struct report *report,
                                         struct render_style style) {
    size_t length = 0;
    char *text = render(format, report, style, &length);
    return destination_start(place, text, length);
}

char *output_as_json(const struct report *report) {
    const struct format *format = formats;
    while (strcmp(format->name, "json") != 0) {
        format++;
    }
    return render(format, report, (struct render_style){0}, &(size_t){0});
}

// It allocates nothing, since the message may be that memory ran out. A pipe that is ready has
// room for a line of this length.
void output_message(const char *format, ...) {
    static bool blocked;
    char message[sizeof((struct error *)0)->message + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    blocked = blocked || !stream_is_ready(STDERR_FILENO, 300);
    if (!blocked) {
        fputs("gpubench: ", stderr);
        text_put_line(stderr, message);
        fputc('\n', stderr);
    }
}

static void start_file(const struct output_settings *output, size_t index,
                       const struct report *report, bool files_only) {
    const struct destination_place place = {output->files.items[index], .files_only = files_only};
    const struct format *format = NULL;
    struct error judged_before;
    if (file_format(place.path, &format, &judged_before)) {
        writes[index] = start_writing(place, format, report, (struct render_style){0});
    }
}

static bool finish_file(const struct output_settings *output, size_t index, struct error *error) {
    struct destination *destination = writes[index];
    writes[index] = NULL;
    return !destination || destination_finish(destination, output->deadline, error);
}

// Trouble with a file is left for the last write to report.
void output_write_so_far(const struct output_settings *output, const struct report *report) {
    for (size_t i = 0; i < output->files.count; i++) {
        if (!writes[i] || destination_has_ended(writes[i])) {
            (void)finish_file(output, i, &(struct error){0});
            start_file(output, i, report, true);
        }
    }
}

bool flush_standard_output(struct error *error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, ERROR_CANNOT_RUN, "cannot write standard output: %s", strerror(errno));
}

static bool write_standard_output(const struct output_settings *output, const struct report *report,
                                  struct error *error) {
    const struct format *format = NULL;
    TRY(standard_format(output, &format, error));
    const char *no_colour = getenv("NO_COLOR");
    const int descriptor = output->to_standard_error ? STDERR_FILENO : STDOUT_FILENO;
    bool colour = isatty(descriptor) && !(no_colour && no_colour[0]);
    struct destination *destination =
        start_writing((struct destination_place){.descriptor = descriptor}, format, report,
                      (struct render_style){output->quiet, colour});
    output_has_begun = true;
    return destination_finish(destination, output->deadline, error);
}

bool output_write(const struct output_settings *output, const struct report *report,
                  struct error *error) {
    // Files come first: a reader of standard output may block, or act as soon as it sees a verdict.
    for (size_t i = 0; i < output->files.count; i++) {
        (void)finish_file(output, i, &(struct error){0});
        start_file(output, i, report, false);
    }
    bool written = true;
    for (size_t i = 0; i < output->files.count; i++) {
        written &= finish_file(output, i, error);
    }
    if (written || report->status == STATUS_FAIL) {
        return write_standard_output(output, report, error) && written;
    }
    // Standard output must agree with the exit status.
    struct report amended = *report;
    amended.status = STATUS_ERROR;
    amended.reason = error->message;
    struct error ignored;
    write_standard_output(output, &amended, &ignored);
    return false;
}

void output_leave_to_another(void) {
    output_has_begun = true;
}

void output_write_failure(const struct invocation *invocation, const char *reason) {
    struct error ignored;
    const struct format *format = NULL;
    if (output_has_begun || !standard_format(&invocation->output, &format, &ignored) ||
        format == formats) {
        return;
    }
    struct value no_words = {.kind = VALUE_LIST};
    struct report report;
    record_init(&report_type, &report);
    report.schema = REPORT_SCHEMA;
    report.version = GPUBENCH_VERSION;
    report.status = STATUS_ERROR;
    report.reason = (char *)reason;
    report.simulated = REPORTS_ARE_SIMULATED;
    report.injected = invocation->job.inject != NULL;
    report.command = &no_words;
    record_state_field(&report_type, &report, offsetof(struct report, seconds));
    write_standard_output(&invocation->output, &report, &ignored);
}
