// A pass is earned. Each command and level lists what it must show of a GPU, and a verdict says how
// each of those subjects ended.
#pragma once

enum test_subject {
    SUBJECT_RECORDS, // what the card and its driver have recorded of its health
    SUBJECT_MEMORY,
    SUBJECT_ARITHMETIC,
    SUBJECT_SPEED,
    SUBJECT_HOST_LINK,
    SUBJECT_PEER_LINKS,
    SUBJECT_COUNT,
};

// For a set of subjects: SHOWS(MEMORY) | SHOWS(SPEED).
#define SUBJECT_BIT(subject) (1U << (subject))
#define SHOWS(name) SUBJECT_BIT(SUBJECT_##name)
#define SHOWS_EVERYTHING (SUBJECT_BIT(SUBJECT_COUNT) - 1)

// In order of rank: over several results the greatest decides.
enum evidence {
    EVIDENCE_NOT_ASKED,
    EVIDENCE_NOT_APPLICABLE, // the card lacks it by design
    EVIDENCE_NOT_SHOWN,
    EVIDENCE_SHOWN,
    EVIDENCE_FAILED,
};

// As in JSON: "host_link" and "not-shown". Both end with NULL.
extern const char *const subject_names[];
extern const char *const evidence_names[];
