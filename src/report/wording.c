#include "report/wording.h"

#include "core/allocate.h"
#include "core/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *truth_text(bool truth) {
    return truth ? "true" : "false";
}

char *plain_text(const struct value *value) {
    switch (value ? value->kind : VALUE_NULL) {
    case VALUE_NULL:
        return must_copy_text("");
    case VALUE_BOOL:
        return must_copy_text(truth_text(value->integer));
    case VALUE_INTEGER:
        return must_format("%" PRId64, value->integer);
    case VALUE_REAL:
        return must_copy_text(exact_text(value->real).text);
    case VALUE_TEXT:
        return must_copy_text(value->text);
    default:
        return joined_text(value, ",");
    }
}

char *joined_text(const struct value *list, const char *separator) {
    char *text = must_copy_text("");
    size_t length = 0;
    VALUE_EACH(item, list) {
        char *part = plain_text(item);
        text = must_resize(text, length + strlen(separator) + strlen(part) + 1, 1);
        length = stpcpy(stpcpy(text + length, item == list->first ? "" : separator), part) - text;
        free(part);
    }
    return text;
}

const char *command_name(const struct report *report) {
    const struct value *program = value_first(report->command);
    return program && program->next ? program->next->text : NULL;
}

const struct value *next_by_name(const struct value *record, const char *after) {
    const struct value *next = NULL;
    VALUE_EACH(field, record) {
        if (strcmp(field->name, after) > 0 && (!next || strcmp(field->name, next->name) < 0)) {
            next = field;
        }
    }
    return next;
}

bool tells_work(const struct value *param) {
    return param->kind != VALUE_NULL && strcmp(param->name, PARAM_SEED) != 0;
}

char *work_label(const char *workload, const char *variant, const struct value *params) {
    char *label = must_format("%s%s%s", workload, variant ? " " : "", variant ? variant : "");
    for (const struct value *param = next_by_name(params, ""); param;
         param = next_by_name(params, param->name)) {
        if (tells_work(param)) {
            char *text = plain_text(param);
            text_append(&label, " %s=%s", param->name, text);
            free(text);
        }
    }
    return label;
}

static struct value *known_text(const char *text) {
    return value_text(*text ? text : NULL);
}

struct value *device_identity(const struct device *device) {
    static const struct device UNKNOWN = {0};
    device = device ? device : &UNKNOWN;
    struct value *identity = value_record();
    value_set(identity, "serial", known_text(device->serial));
    value_set(identity, "part_number", known_text(device->part_number));
    value_set(identity, "vbios", known_text(device->vbios));
    value_set(identity, "module_id",
              device->module_id > 0 ? value_integer(device->module_id) : value_null());
    value_set(identity, "pci_address", known_text(device->pci_address));
    value_set(identity, "driver", known_text(device->driver));
    return identity;
}

const char *drill_marks(const struct report *report) {
    if (report->injected) {
        return report->simulated ? " (simulated) (fault injected)" : " (fault injected)";
    }
    return report->simulated ? " (simulated)" : "";
}

time_t parse_started(const char *started) {
    struct tm parts = {0};
    return started && strptime(started, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : -1;
}

char *identity_text(const struct device *device) {
    static const char *const LABELS[] = {"serial", "part", "VBIOS", "module", "at", "driver"};
    struct value *identity = device_identity(device);
    char *text = must_copy_text("");
    const struct value *field = identity->first;
    for (size_t i = 0; i < COUNT_OF(LABELS); i++, field = field->next) {
        if (field->kind != VALUE_NULL) {
            char *part = plain_text(field);
            text_append(&text, "%s%s %s", *text ? ", " : "", LABELS[i], part);
            free(part);
        }
    }
    value_free(identity);
    return text;
}

// An index can mean another card in another shell. A slice is reset with its whole card. A saved
// report may hold anything, so only a plain name goes into a command.
char *reset_command(const struct verdict *verdict, const struct device *device) {
    if (verdict->action != ACTION_RESET_GPU || !device) {
        return NULL;
    }
    const char *name = device->sliced ? device->pci_address : device->uuid;
    return name[0] && !name[strspn(name, "GPU-0123456789abcdef:.")]
               ? must_format("nvidia-smi --gpu-reset -i %s", name)
               : NULL;
}
