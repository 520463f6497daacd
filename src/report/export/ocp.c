// The Open Compute Project's test output, version 2.0: one JSON object a line. Each result is a
// step with its measurements, and each verdict a step with a diagnosis for every finding.
#include "core/allocate.h"
#include "core/units.h"
#include "report/definitions.h"
#include "report/export/json.h"
#include "report/findings.h"
#include "report/index.h"
#include "report/layout.h"
#include "report/renderers.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

struct writer {
    FILE *stream;
    struct report_index index;
    int64_t lines;
    time_t now;
    size_t steps;
    char *hardware_id; // of the step's GPU, or NULL
};

static const char *const ENDINGS[] = {[STATUS_SKIP] = "SKIP",
                                      [STATUS_PASS] = "COMPLETE",
                                      [STATUS_INCOMPLETE] = "ERROR",
                                      [STATUS_ERROR] = "ERROR",
                                      [STATUS_FAIL] = "COMPLETE"};

// The schema has no nulls: what is unknown is left out.
static struct value *with_text(struct value *record, const char *name, const char *text) {
    if (text && *text) {
        value_set(record, name, value_text(text));
    }
    return record;
}

static struct value *record_of(const char *name, struct value *content) {
    struct value *record = value_record();
    value_set(record, name, content);
    return record;
}

static struct value *text_record(const char *name, const char *text) {
    return record_of(name, value_text(text ? text : ""));
}

// This and the two after it take over `content`.
static void write_line(struct writer *writer, const char *kind, struct value *content) {
    struct tm parts;
    char timestamp[32];
    (void)strftime(timestamp, sizeof timestamp, "%Y-%m-%dT%H:%M:%SZ",
                   gmtime_r(&writer->now, &parts));
    struct value *line = record_of("sequenceNumber", value_integer(writer->lines++));
    value_set(with_text(line, "timestamp", timestamp), kind, content);
    json_write_line(writer->stream, line);
    value_free(line);
}

static void write_in_run(struct writer *writer, const char *kind, struct value *content) {
    write_line(writer, "testRunArtifact", record_of(kind, content));
}

static void write_in_step(struct writer *writer, const char *kind, struct value *content) {
    struct value *artifact = record_of("testStepId", value_format("%zu", writer->steps));
    value_set(artifact, kind, content);
    write_line(writer, "testStepArtifact", artifact);
}

static char *hardware_id(const struct device *device) {
    return must_format("%s%s%s", device->host ? device->host : "", device->host ? "/" : "",
                       device->uuid);
}

static struct value *hardware_info(const struct device *device) {
    struct value *info = record_of("hardwareInfoId", value_take_text(hardware_id(device)));
    value_set(info, "name", value_take_text(device_label(device)));
    with_text(info, "partType", "GPU");
    with_text(info, "manufacturerPartNumber", device->name);
    with_text(info, "partNumber", device->part_number);
    with_text(info, "serialNumber", device->serial);
    with_text(info, "version", device->vbios);
    return with_text(info, "location", device->pci_address);
}

static void write_run_start(struct writer *writer) {
    const struct report *report = writer->index.report;
    struct value *version = record_of("major", value_integer(2));
    value_set(version, "minor", value_integer(0));
    write_line(writer, "schemaVersion", version);

    struct value *start = text_record("name", "gpubench");
    value_set(start, "version", value_text(report->version));
    value_set(start, "commandLine", value_take_text(joined_text(report->command, " ")));
    struct value *parameters = value_set(start, "parameters", value_record());
    value_set(parameters, "simulated", value_bool(report->simulated));
    value_set(parameters, "injected", value_bool(report->injected));
    const char *unnamed = report->runs > 1 ? "fleet" : "unknown";
    struct value *node = text_record("dutInfoId", report->host ? report->host : unnamed);
    struct value *gpus = value_set(node, "hardwareInfos", value_list());
    LIST_EACH(device, report->devices) {
        value_append(gpus, hardware_info(device));
    }
    value_set(start, "dutInfo", node);
    write_in_run(writer, "testRunStart", start);
}

static void start_step(struct writer *writer, struct origin origin, const char *work) {
    const struct device *device = index_device(&writer->index, origin);
    writer->hardware_id = device ? hardware_id(device) : NULL;
    char *name = index_gpu_label(&writer->index, origin);
    text_append(&name, ": %s", work);
    write_in_step(writer, "testStepStart", record_of("name", value_take_text(name)));
}

static void end_step(struct writer *writer, enum status status) {
    write_in_step(writer, "testStepEnd", text_record("status", ENDINGS[status]));
    text_assign(&writer->hardware_id, NULL);
    writer->steps++;
}

static void write_log(struct writer *writer, const char *severity, const char *lead,
                      const char *text) {
    struct value *log = text_record("severity", severity);
    value_set(log, "message", value_format("%s%s", lead, text));
    write_in_step(writer, "log", log);
}

static void write_diagnosis(struct writer *writer, const char *type, const char *code,
                            const char *message) {
    struct value *diagnosis = with_text(text_record("verdict", code), "type", type);
    with_text(diagnosis, "hardwareInfoId", writer->hardware_id);
    write_in_step(writer, "diagnosis", with_text(diagnosis, "message", message));
}

static void write_error(struct writer *writer, const char *code, const char *message) {
    write_in_step(writer, "error", with_text(text_record("symptom", code), "message", message));
}

static void write_measurement(struct writer *writer, const struct result *result,
                              const struct value *figure) {
    struct value *measurement = text_record("name", figure->name);
    value_set(measurement, "value", value_copy(figure));
    with_text(measurement, "unit", unit_name(unit_of(result, figure->name)));
    with_text(measurement, "hardwareInfoId", writer->hardware_id);
    if (result->shared_with) {
        value_set(measurement, "metadata", text_record("shared_with", result->shared_with));
    }
    write_in_step(writer, "measurement", measurement);
}

static void write_result(struct writer *writer, const struct result *result) {
    char *work = WORK_LABEL(result);
    start_step(writer, ORIGIN_OF(result), work);
    free(work);
    VALUE_EACH(figure, result->metrics) {
        if (figure->kind != VALUE_NULL) {
            write_measurement(writer, result, figure);
        }
    }
    VALUE_EACH(fault, result->faults) {
        char *text = value_to_text(fault, UNIT_NUMBER);
        write_log(writer, "ERROR", "fault: ", text);
        free(text);
    }
    struct finding_list findings = {0};
    findings_of_result(&findings, result, index_verdict(&writer->index, ORIGIN_OF(result)));
    const struct finding *cause = findings_cause_of(&findings, result->status);
    if (result->status == STATUS_PASS) {
        write_diagnosis(writer, "PASS", "pass", NULL);
    } else if (result->status == STATUS_FAIL) {
        write_diagnosis(writer, "FAIL", cause ? cause->code : "fail", result->reason);
    } else if (result->status != STATUS_SKIP) {
        write_error(writer, cause ? cause->code : status_name(result->status), result->reason);
    } else if (result->reason) {
        write_log(writer, "INFO", "skipped: ", result->reason);
    }
    list_clear(&finding_type, &findings);
    end_step(writer, result->status);
}

// A warning is neither a pass nor a failure, unless --strict made it the verdict's reason.
static void write_finding(struct writer *writer, const struct verdict *verdict,
                          const struct finding *finding) {
    char *text = finding_to_text(finding);
    bool fails = verdict->status == STATUS_FAIL && finding == verdict_leading_finding(verdict);
    if (fails || (finding->severity == SEVERITY_FAIL && !finding->allowed)) {
        write_diagnosis(writer, "FAIL", finding->code, text);
    } else if (finding->severity == SEVERITY_WARNING || finding->allowed) {
        write_diagnosis(writer, "UNKNOWN", finding->code, text);
    } else {
        write_error(writer, finding->code, text);
    }
    free(text);
}

static void write_verdict(struct writer *writer, const struct verdict *verdict) {
    start_step(writer, ORIGIN_OF(verdict), "verdict");
    LIST_EACH(finding, verdict->findings) {
        write_finding(writer, verdict, finding);
    }
    if (verdict->status == STATUS_PASS) {
        write_diagnosis(writer, "PASS", "pass", NULL);
    }
    if (verdict->reproduce) {
        write_log(writer, "INFO", "to reproduce: ", verdict->reproduce);
    }
    VALUE_EACH(item, verdict->not_tested) {
        write_log(writer, "INFO", "not tested: ", item->text);
    }
    end_step(writer, verdict->status);
}

// A report keeps no time for each result, so the steps and the end have that of the run's end.
void render_ocp(FILE *stream, const struct report *report, struct render_style style) {
    (void)style;
    const double longest_run_seconds = 1e9;
    struct writer writer = {.stream = stream, .index = index_open(report)};
    const time_t started = parse_started(report->started);
    writer.now = started >= 0 ? started : time(NULL);
    write_run_start(&writer);
    writer.now += (time_t)fmin(fmax(0, report->seconds), longest_run_seconds);
    LIST_EACH(result, report->results) {
        write_result(&writer, result);
    }
    LIST_EACH(verdict, writer.index.verdicts) {
        write_verdict(&writer, verdict);
    }
    const char *decided = report->status == STATUS_FAIL ? "FAIL" : "PASS";
    bool complete = report->status == STATUS_PASS || report->status == STATUS_FAIL;
    write_in_run(&writer, "testRunEnd",
                 with_text(text_record("status", ENDINGS[report->status]), "result",
                           complete ? decided : "NOT_APPLICABLE"));
    index_close(&writer.index);
}
