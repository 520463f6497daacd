#include "sensors/nvml_links.h"

#include <math.h>
#include <stdio.h>

_Static_assert((int)NVML_LINK_LIMIT <= (int)NVLINK_LIMIT, "room for every link's far end");

// Newer cards give only the speed of each link.
static double read_speed(struct nvml_card *nvml, unsigned link) {
    struct nvml_field fields[] = {{.id = NVML_COMMON_LINK_SPEED},
                                  {.id = NVML_LINK_SPEED, .scope = link}};
    const unsigned code = NVML_CALL(nvml, fields, nvml->card, COUNT_OF(fields), fields);
    for (size_t i = 0; code == NVML_OK && i < COUNT_OF(fields); i++) {
        // Links of all generations run at 20 to 100 GB/s. A wild figure must not fail a pair.
        const double speed = 1e6 * fields[i].value.narrow;
        if (fields[i].code == NVML_OK && speed >= 10e9 && speed <= 250e9) {
            return speed;
        }
    }
    return NAN;
}

// A virtual machine hides the switches, whose address then reads as all ones.
static bool follow_link(struct nvml_card *nvml, unsigned link, struct nvlinks *links) {
    unsigned kind = 0;
    struct nvml_pci far = {0};
    if (NVML_CALL(nvml, far_kind, nvml->card, link, &kind) == NVML_OK &&
        kind == NVML_FAR_END_IS_SWITCH) {
        links->to_switch++;
        return true;
    }
    if (NVML_CALL(nvml, far_end, nvml->card, link, &far) != NVML_OK) {
        return false;
    }
    if (far.bus >= UINT8_MAX) {
        links->to_switch++;
        return true;
    }
    snprintf(links->far_ends[links->direct++], sizeof links->far_ends[0], "%04x:%02x:%02x.0",
             far.domain, far.bus, far.device);
    return true;
}

void nvml_nvlinks(struct nvml_card *nvml, struct nvlinks *links) {
    *links = (struct nvlinks){.known = true, .bytes_per_second = NAN};
    for (unsigned link = 0; links->known && link < NVML_LINK_LIMIT; link++) {
        unsigned active = 0;
        const unsigned code = NVML_CALL(nvml, nvlink_state, nvml->card, link, &active);
        if (code != NVML_OK) {
            links->known = code == NVML_NOT_SUPPORTED || code == NVML_BAD_ARGUMENT;
        } else if (active) {
            if (links->to_switch + links->direct == 0) {
                links->bytes_per_second = read_speed(nvml, link);
            }
            links->known = follow_link(nvml, link, links);
        }
    }
}

// NVML refuses a link that the card does not have, and may refuse any that is down.
unsigned nvml_count_nvlinks(struct nvml_card *nvml, unsigned unused, double *values) {
    (void)unused;
    values[0] = values[1] = 0;
    for (unsigned link = 0; link < NVML_LINK_LIMIT; link++) {
        unsigned active = 0;
        unsigned code = NVML_CALL(nvml, nvlink_state, nvml->card, link, &active);
        values[0] += code == NVML_OK;
        values[1] += code == NVML_OK && active;
        if (code != NVML_OK && code != NVML_NOT_SUPPORTED && code != NVML_BAD_ARGUMENT) {
            return code;
        }
    }
    return NVML_OK;
}

enum { LINK_FIELDS_LIMIT = 8 };

// NVLink 5 has no totals. One call asks every link, and `add` takes in each field that answers.
static unsigned read_each_link(struct nvml_card *nvml, const unsigned *ids, size_t id_count,
                               double (*add)(double so_far, double field), double *total) {
    struct nvml_field fields[NVML_LINK_LIMIT * LINK_FIELDS_LIMIT];
    const size_t count = NVML_LINK_LIMIT * id_count;
    for (size_t i = 0; i < count; i++) {
        fields[i] = (struct nvml_field){.id = ids[i % id_count], .scope = (unsigned)(i / id_count)};
    }
    const unsigned code = NVML_CALL(nvml, fields, nvml->card, (int)count, fields);
    if (code != NVML_OK) {
        return code;
    }
    bool any = false;
    *total = 0;
    for (const struct nvml_field *field = fields; field < fields + count; field++) {
        if (field->code == NVML_OK) {
            *total = add(*total, nvml_field_value(field));
            any = true;
        } else if (field->code != NVML_NOT_SUPPORTED && field->code != NVML_BAD_ARGUMENT) {
            return field->code; // a sum with a part missing would seem to grow later
        }
    }
    return any ? NVML_OK : NVML_NOT_SUPPORTED;
}

static double sum(double so_far, double field) {
    return so_far + field;
}

// The field holds a decimal mantissa in bits 8 to 11, and a negative exponent below them.
static double worst_ratio(double so_far, double field) {
    const unsigned bits = (unsigned)fmod(field, 1 << 12);
    return fmax(so_far, (bits >> 8) * pow(10, -(double)(bits & UINT8_MAX)));
}

unsigned nvml_nvlink_errors(struct nvml_card *nvml, unsigned unused, double *count) {
    static const unsigned MORE_TOTALS[] = {NVML_LINK_DATA_ERRORS, NVML_LINK_REPLAYS};
    static const unsigned OF_EACH_LINK[LINK_FIELDS_LIMIT] = {
        NVML_LINK_MALFORMED_PACKETS, NVML_LINK_OVERRUNS,      NVML_LINK_RECEIVE_ERRORS,
        NVML_LINK_REMOTE_ERRORS,     NVML_LINK_HEADER_ERRORS, NVML_LINK_INTEGRITY_ERRORS,
        NVML_LINK_EFFECTIVE_ERRORS,  NVML_LINK_SYMBOL_ERRORS};
    (void)unused;
    unsigned code = nvml_read_field(nvml, NVML_LINK_FLIT_ERRORS, count);
    if (code == NVML_NOT_SUPPORTED) {
        return read_each_link(nvml, OF_EACH_LINK, COUNT_OF(OF_EACH_LINK), sum, count);
    }
    for (size_t i = 0; code == NVML_OK && i < COUNT_OF(MORE_TOTALS); i++) {
        double more = 0;
        code = nvml_read_field(nvml, MORE_TOTALS[i], &more);
        *count += code == NVML_OK ? more : 0;
        code = code == NVML_NOT_SUPPORTED ? NVML_OK : code; // some generations lack some kinds
    }
    return code;
}

unsigned nvml_nvlink_recoveries(struct nvml_card *nvml, unsigned unused, double *count) {
    static const unsigned OF_EACH_LINK = NVML_LINK_RECOVERY_EVENTS;
    (void)unused;
    const unsigned code = nvml_read_field(nvml, NVML_LINK_RECOVERIES, count);
    return code == NVML_NOT_SUPPORTED ? read_each_link(nvml, &OF_EACH_LINK, 1, sum, count) : code;
}

unsigned nvml_nvlink_bit_errors(struct nvml_card *nvml, unsigned unused, double *ratio) {
    static const unsigned OF_EACH_LINK[] = {NVML_LINK_EFFECTIVE_BER, NVML_LINK_SYMBOL_BER};
    (void)unused;
    return read_each_link(nvml, OF_EACH_LINK, COUNT_OF(OF_EACH_LINK), worst_ratio, ratio);
}
