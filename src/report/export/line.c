// One line for the node, as a drain reason or a node's condition. Readers may keep only its first
// 80 bytes, so the status, the GPU, the code and the action come before any free text.
#include "core/allocate.h"
#include "core/text.h"
#include "report/findings.h"
#include "report/remarks.h"
#include "report/renderers.h"
#include "report/text/table.h"
#include "report/wording.h"
#include "report/work_list.h"

#include <stdlib.h>

enum { OTHERS_NAMED = 7 };

// "GPU 3 wrong-data"
static void append_code(char **line, const struct report_index *index,
                        const struct verdict *verdict) {
    const struct device *device = index_device(index, ORIGIN_OF(verdict));
    if (device && device_number(device) >= 0) {
        text_append(line, "GPU %d ", device_number(device));
    }
    text_append(line, "%s", verdict_leading_finding(verdict)->code);
}

static void append_host(char **line, const struct verdict *verdict) {
    if (verdict->host) {
        text_append(line, " on %s", verdict->host);
    }
}

static void append_worst(char **line, const struct report_index *index,
                         const struct verdict *verdict) {
    const struct finding *finding = verdict_leading_finding(verdict);
    text_append(line, "%s", status_is_trouble(index->report->status) ? ": " : ", with a warning: ");
    append_code(line, index, verdict);
    if (finding->action != ACTION_NONE) {
        text_append(line, " (%s)", action_names[finding->action]);
    }
    append_host(line, verdict);
    text_append(line, ": %s", finding->text);
    // A GPU that never said where it is has only a stand-in for a UUID.
    const struct device *device = index_device(index, ORIGIN_OF(verdict));
    if (device && device->pci_address[0]) {
        text_append(line, " (%s)", device->uuid);
    }
}

void render_line(FILE *stream, const struct report *report, struct render_style style) {
    (void)style;
    struct report_index index = index_open(report);
    const struct verdict **verdicts = verdicts_worst_first(&index);
    char *line = must_copy_text(drill_marks(report));
    size_t named = 0;
    for (const struct verdict **verdict = verdicts; *verdict; verdict++) {
        const struct finding *leading = verdict_leading_finding(*verdict);
        if (!leading || is_told_of_node(&index, *verdict, leading)) {
            continue;
        }
        if (named == 0) {
            append_worst(&line, &index, *verdict);
        } else if (named <= OTHERS_NAMED) {
            text_append(&line, "%s", named == 1 ? "; also " : ", ");
            append_code(&line, &index, *verdict);
            append_host(&line, *verdict);
        }
        named++;
    }
    if (named > 1 + OTHERS_NAMED) {
        text_append(&line, " and %zu more", named - 1 - OTHERS_NAMED);
    } else if (named == 0) {
        size_t gpus = report->devices.count;
        text_append(&line, ": %zu GPU%s%s%s", gpus, gpus == 1 ? "" : "s",
                    report->reason ? "; " : "", report->reason ? report->reason : "");
    }
    struct map remarks = {0};
    for (const struct verdict **verdict = verdicts; *verdict; verdict++) {
        remarks_of_gpu(&remarks, &index, *verdict, report->status == STATUS_PASS);
    }
    remarks_append(&line, "; ", &remarks);
    status_draw(stream, report->status, false);
    text_put_line(stream, line);
    putc('\n', stream);
    free(line);
    free((void *)verdicts);
    index_close(&index);
}
