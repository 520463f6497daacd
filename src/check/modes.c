#include "check/modes.h"

#define KIND_BIT(kind) (1U << (kind))

struct mode {
    size_t flag;      // in struct device
    const char *part; // where it is only a part of a card
    const char *why_no_speed_limit;
    unsigned speeds_still_judged; // KIND_BIT set
    unsigned excuses;             // subjects
    const char *out_of_reach;
};

static const struct mode MODES[] = {
    {.flag = offsetof(struct device, sliced),
     .part = "a MIG slice",
     .excuses = SHOWS(PEER_LINKS),
     .why_no_speed_limit = "a MIG slice shares its card",
     .out_of_reach = "the rest of the card: a MIG slice reaches only its own SMs and memory"},
    {.flag = offsetof(struct device, virtualised),
     .part = "a vGPU",
     .excuses = SHOWS(RECORDS) | SHOWS(PEER_LINKS),
     .why_no_speed_limit = "a vGPU shares its card with other virtual machines",
     .out_of_reach = "the rest of the card's memory, and its records of errors: a vGPU leaves "
                     "them with the host"},
    {.flag = offsetof(struct device, wsl),
     .excuses = SHOWS(PEER_LINKS),
     .why_no_speed_limit = "under WSL2 the GPU is shared with Windows",
     .out_of_reach = "the memory that Windows holds: under WSL2 it may also move part of what was "
                     "tested to the host"},
    {.flag = offsetof(struct device, integrated),
     .speeds_still_judged = KIND_BIT(SPEED_OF_SMS),
     .excuses = SHOWS(PEER_LINKS),
     .why_no_speed_limit = "an integrated GPU shares its memory and power with the host",
     .out_of_reach = "the memory that the host needs: an integrated GPU shares it"},
    {.flag = offsetof(struct device, confidential),
     .why_no_speed_limit = "the normal rate of copies under confidential computing is not known",
     .speeds_still_judged = KIND_BIT(SPEED_OF_PRODUCTS) | KIND_BIT(SPEED_OF_SMS),
     .out_of_reach = "the speed of the host link: confidential computing encrypts every copy"},
};

#define EACH_MODE(item)                                                                            \
    for (const struct mode *(item) = MODES; (item) < MODES + COUNT_OF(MODES); (item)++)

static bool is_in(const struct device *device, const struct mode *mode) {
    return *(const bool *)((const char *)device + mode->flag);
}

const char *why_speed_is_unjudged(const struct device *device, enum speed_kind kind) {
    EACH_MODE(mode) {
        if (is_in(device, mode) && !(mode->speeds_still_judged & KIND_BIT(kind))) {
            return mode->why_no_speed_limit;
        }
    }
    return NULL;
}

bool mode_excuses(const struct device *device, enum test_subject subject) {
    enum { BLACKWELL = 100 };
    // A Jetson from before Blackwell keeps no records, and may have no NVML.
    bool excuses =
        subject == SUBJECT_RECORDS && device->integrated && device->compute_capability < BLACKWELL;
    EACH_MODE(mode) {
        excuses |= is_in(device, mode) && mode->excuses & SUBJECT_BIT(subject);
    }
    return excuses;
}

const char *part_of_card(const struct device *device) {
    EACH_MODE(mode) {
        if (is_in(device, mode) && mode->part) {
            return mode->part;
        }
    }
    return NULL;
}

void list_out_of_reach(const struct device *device, struct value *not_tested) {
    EACH_MODE(mode) {
        if (is_in(device, mode)) {
            value_append_once(not_tested, value_text(mode->out_of_reach));
        }
    }
}
