// The fields of a report, in the order in which they are saved. data/report.schema.json describes
// the same for other programs.
#include "core/record_fields.h"
#include "gpubench/report.h"

// TYPE is the struct whose table is being written.
#define MEMBER(member, kind)                                                                       \
    .name = #member, .offset = offsetof(TYPE, member), .size = sizeof(((TYPE *)0)->member),        \
    .codec = &kind##_codec
#define STATUS_AND_REASON                                                                          \
    {MEMBER(status, enum), KIND(TEXT), .names = status_names}, {                                   \
        MEMBER(reason, text), KIND(TEXT) | KIND_OPTIONAL                                           \
    }
#define TREE(member, kinds_allowed, children) MEMBER(member, tree), kinds_allowed, children
#define RECORDS(member, type, kinds_allowed)                                                       \
    MEMBER(member, list), kinds_allowed, KIND(RECORD), .item_type = &(type)

enum {
    TEXT_OR_NULL = KIND(TEXT) | KIND(NULL),
    OPTIONAL_LIST = KIND(LIST) | KIND_ABSENT,
};

// NOLINTBEGIN(bugprone-sizeof-expression): a member's size, also where it is a pointer
#define TYPE struct device
static const struct field DEVICE_FIELDS[] = {
    {MEMBER(index, index), KIND(INTEGER) | KIND(NULL)},
    {MEMBER(uuid, chars), KIND(TEXT)},
    {MEMBER(name, chars), TEXT_OR_NULL},
    {MEMBER(pci_address, chars)},
    {MEMBER(compute_capability, capability)},
    {MEMBER(sm_count, int)},
    {MEMBER(memory_bytes, uint64)},
    {MEMBER(l2_bytes, uint64)},
    {MEMBER(sm_clock_hertz, real)},
    {MEMBER(memory_clock_hertz, real)},
    {MEMBER(memory_bus_bits, int)},
    {MEMBER(peak_bytes_per_second, real)},
    {MEMBER(max_threads_per_block, int)},
    {MEMBER(max_threads_per_sm, int)},
    {MEMBER(max_block, dimensions)},
    {MEMBER(max_grid, dimensions)},
    {MEMBER(max_shared_bytes_per_block, uint64)},
    {MEMBER(shared_bytes_per_sm, uint64)},
    {MEMBER(integrated, bool)},
    {MEMBER(sliced, bool)},
    {MEMBER(ecc_enabled, bool)},
    {MEMBER(managed_memory, bool)},
    {MEMBER(concurrent_managed_access, bool)},
    {MEMBER(driver_version, cuda_version)},
    {MEMBER(runtime_version, cuda_version)},
    {MEMBER(driver, chars)},
    {MEMBER(serial, chars)},
    {MEMBER(part_number, chars)},
    {MEMBER(vbios, chars)},
    {MEMBER(module_id, int)},
    {MEMBER(power_limit_watts, real)},
    {MEMBER(virtualised, bool)},
    {MEMBER(confidential, bool)},
    {MEMBER(wsl, bool)},
    {MEMBER(node_index, index)},
    {MEMBER(host, text), KIND(TEXT) | KIND_OPTIONAL, .optional = true},
    {0},
};
const struct record_type device_type = {sizeof(TYPE), DEVICE_FIELDS};
#undef TYPE

#define TYPE struct finding
static const struct field FINDING_FIELDS[] = {
    {MEMBER(code, text), KIND(TEXT)},
    {MEMBER(severity, enum), KIND(TEXT), .names = severity_names},
    {MEMBER(action, enum), KIND(TEXT), .names = action_names},
    {MEMBER(text, text), KIND(TEXT)},
    {MEMBER(allowed, bool), .optional = true},
    {0},
};
const struct record_type finding_type = {sizeof(TYPE), FINDING_FIELDS};
#undef TYPE

#define TYPE struct result
static const struct field RESULT_FIELDS[] = {
    {MEMBER(workload, text), KIND(TEXT)},
    {MEMBER(variant, text), TEXT_OR_NULL},
    {MEMBER(device, text), TEXT_OR_NULL},
    STATUS_AND_REASON,
    {MEMBER(group, index), .optional = true},
    {TREE(params, KIND(RECORD), KIND_SCALAR)},
    {TREE(metrics, KIND(RECORD), KIND_NUMBER | KIND(NULL))},
    {TREE(faults, OPTIONAL_LIST, KIND(RECORD))},
    {TREE(warnings, OPTIONAL_LIST, KIND(TEXT))},
    {RECORDS(findings, finding_type, OPTIONAL_LIST), .optional = true},
    {MEMBER(remark, text), .optional = true},
    {MEMBER(not_applicable, bool), .optional = true},
    {MEMBER(shared_with, text), .optional = true},
    {TREE(notes, OPTIONAL_LIST, KIND(TEXT)), .optional = true},
    {TREE(details, KIND(RECORD) | KIND_ABSENT, 0), .optional = true},
    {TREE(series, OPTIONAL_LIST, KIND(RECORD)), .optional = true},
    {MEMBER(host, text), .optional = true},
    {MEMBER(started, text), .optional = true},
    {MEMBER(file, text), .optional = true},
    {0},
};
const struct record_type result_type = {sizeof(TYPE), RESULT_FIELDS};
#undef TYPE

#define TYPE struct verdict
static const struct field VERDICT_FIELDS[] = {
    {MEMBER(device, text), TEXT_OR_NULL},
    {MEMBER(host, text), .optional = true},
    STATUS_AND_REASON,
    {MEMBER(action, enum), .optional = true, .names = action_names},
    {MEMBER(evidence, evidence), .optional = true},
    {TREE(not_tested, OPTIONAL_LIST, KIND(TEXT)), .optional = true},
    {RECORDS(findings, finding_type, OPTIONAL_LIST), .optional = true},
    {MEMBER(reproduce, text), .optional = true},
    {MEMBER(file, text), .optional = true},
    {0},
};
const struct record_type verdict_type = {sizeof(TYPE), VERDICT_FIELDS};
#undef TYPE

#define TYPE struct group
static const struct field GROUP_FIELDS[] = {
    {MEMBER(workload, text), KIND(TEXT)},
    {MEMBER(variant, text), TEXT_OR_NULL},
    {TREE(params, KIND(RECORD), KIND_SCALAR)},
    {MEMBER(card, text), TEXT_OR_NULL},
    {MEMBER(sm_count, int), .optional = true},
    {MEMBER(gpus, int)},
    {MEMBER(not_passed, int)},
    {MEMBER(metric, text), TEXT_OR_NULL},
    {MEMBER(median, real)},
    {MEMBER(slowest, real)},
    {MEMBER(fastest, real)},
    {MEMBER(deviation_ratio, real)},
    {MEMBER(baseline, real)},
    {MEMBER(spread_ratio, real), .optional = true},
    {MEMBER(unsteady, bool), .optional = true},
    {0},
};
const struct record_type group_type = {sizeof(TYPE), GROUP_FIELDS};
#undef TYPE

#define TYPE struct report
static const struct field REPORT_FIELDS[] = {
    {MEMBER(schema, int)},
    {MEMBER(version, text), KIND(TEXT)},
    STATUS_AND_REASON,
    {MEMBER(simulated, bool), KIND(BOOL)},
    {MEMBER(injected, bool), KIND(BOOL)},
    {MEMBER(host, text), TEXT_OR_NULL},
    {MEMBER(started, text), TEXT_OR_NULL},
    {MEMBER(seconds, real), .optional = true},
    {TREE(command, KIND(LIST), KIND(TEXT))},
    {MEMBER(level, text), .optional = true},
    {MEMBER(runs, index), .optional = true},
    {RECORDS(devices, device_type, KIND(LIST))},
    {RECORDS(results, result_type, KIND(LIST))},
    {RECORDS(verdicts, verdict_type, OPTIONAL_LIST), .optional = true},
    {RECORDS(findings, finding_type, OPTIONAL_LIST), .optional = true},
    {TREE(definitions, KIND(RECORD) | KIND_OPTIONAL, KIND(RECORD))},
    {RECORDS(groups, group_type, OPTIONAL_LIST), .optional = true},
    {MEMBER(tolerance_ratio, real), .optional = true},
    {TREE(damaged, OPTIONAL_LIST, KIND(TEXT)), .optional = true},
    {TREE(changes, OPTIONAL_LIST, KIND(TEXT)), .optional = true},
    {0},
};
const struct record_type report_type = {sizeof(TYPE), REPORT_FIELDS};
#undef TYPE
// NOLINTEND(bugprone-sizeof-expression)
