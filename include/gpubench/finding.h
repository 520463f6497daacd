// Something that was noticed about a GPU, and what to do next. check/findings.def lists them all.
#pragma once

#include "gpubench/record.h"

C_API_BEGIN

// Both are in order of rank, which finding_rank follows.
enum severity { SEVERITY_WARNING, SEVERITY_INCOMPLETE, SEVERITY_ERROR, SEVERITY_FAIL };

enum action {
    ACTION_NONE,
    ACTION_RETRY,
    ACTION_STOP_PROCESS,
    ACTION_RESET_GPU,
    ACTION_REBOOT_NODE,
    ACTION_CHECK_COOLING,
    ACTION_CHECK_POWER,
    ACTION_RESEAT,
    ACTION_CHECK_FABRIC,
    ACTION_FIX_SOFTWARE,
    ACTION_REPLACE,
};

// Both end with NULL.
extern const char *const severity_names[];
extern const char *const action_names[];

struct finding {
    RECORD_HEADER(finding);
    char *code;
    enum severity severity;
    enum action action;
    char *text;
    bool allowed; // by --allow: it is listed, and not judged
};

struct finding_list {
    struct finding *first, *last;
    size_t count;
    bool listed;
};

extern const struct record_type finding_type;

C_API_END
