#include "check/nics.h"

#include "check/findings.h"

#include <limits.h>
#include <math.h>

// The limits are those of NVIDIA's NVSentinel. A time shorter than the period gets all of its
// allowance, so that one error in a short test is not taken for a high rate.
static const struct {
    double allowed, period_seconds;
    enum finding_code code;
} COUNTER_RULES[NIC_COUNTER_COUNT] = {
    [NIC_LINK_DOWNED] = {0, 1, FINDING_NIC_FAILING},
    [NIC_INTEGRITY_ERRORS] = {0, 1, FINDING_NIC_FAILING},
    [NIC_BUFFER_OVERRUNS] = {0, 1, FINDING_NIC_FAILING},
    [NIC_SYMBOL_ERRORS] = {120, 3600, FINDING_NIC_FAILING},
    [NIC_LINK_RECOVERIES] = {5, 60, FINDING_NIC_ERRORS},
    [NIC_RECEIVE_ERRORS] = {10, 1, FINDING_NIC_ERRORS},
};

static double gigabits(double bytes_per_second) {
    return bytes_per_second * CHAR_BIT / 1e9;
}

// Where every GPU has its share of good ports, further ones of their model are for other uses.
static bool good_ports_suffice(const struct gpu_nics *nics) {
    for (const struct nic_port *port = nics->ports; port < nics->ports + nics->count; port++) {
        if (port->active && port->bytes_per_second >= port->usual_bytes_per_second) {
            return port->like_ports_at_usual_rate % max_u64(nics->node_gpus, 1) == 0;
        }
    }
    return false;
}

// Many ports have no cable, so one that is down needs a sign that it should be up.
static void judge_state(const struct nic_port *port, bool needed, struct result *result) {
    if (needed && port->active && port->bytes_per_second < port->usual_bytes_per_second) {
        result_finding(result, FINDING_NIC_SLOW,
                       "the NIC %s runs at %g Gb/s, where most like it run at %g Gb/s", port->name,
                       gigabits(port->bytes_per_second), gigabits(port->usual_bytes_per_second));
    }
    const bool was_up = port->counters[NIC_LINK_DOWNED] > 0;
    if (!port->active && !port->turned_off &&
        (was_up || (needed && 2 * port->like_ports_active > port->like_ports))) {
        result_finding(result, FINDING_NIC_DOWN, "the NIC %s is %s (%s), though %s", port->name,
                       port->state, port->physical_state,
                       was_up ? "it has been up" : "most like it are active");
    }
}

static const struct nic_port *port_named(const struct gpu_nics *nics, const char *name) {
    for (size_t i = 0; i < nics->count; i++) {
        if (text_equal(nics->ports[i].name, name)) {
            return &nics->ports[i];
        }
    }
    return NULL;
}

static void judge_change(const struct nic_port *before, const struct nic_port *after,
                         double seconds, struct result *result) {
    if (before->active && !(after && after->active)) {
        result_finding(result, FINDING_NIC_DOWN, "the NIC %s went down during the test",
                       before->name);
    }
    for (int counter = 0; after && counter < NIC_COUNTER_COUNT; counter++) {
        const double growth = after->counters[counter] - before->counters[counter];
        const double periods = fmax(1, seconds / COUNTER_RULES[counter].period_seconds);
        if (growth > COUNTER_RULES[counter].allowed * periods) {
            result_finding(result, COUNTER_RULES[counter].code,
                           "the NIC %s counted %.0f more of %s during the test", after->name,
                           growth, nic_counter_names[counter]);
        }
    }
}

static struct value *port_value(const struct nic_port *port) {
    struct value *record = value_record();
    value_set(record, "name", value_text(port->name));
    value_set(record, "state", value_text(port->state));
    value_set(record, "physical_state", value_text(port->physical_state));
    value_set(record, "bytes_per_second", value_real(port->active ? port->bytes_per_second : NAN));
    for (int counter = 0; counter < NIC_COUNTER_COUNT; counter++) {
        const double count = port->counters[counter];
        value_set(record, nic_counter_names[counter],
                  count >= 0 && count < 0x1p63 ? value_integer((int64_t)count) : value_null());
    }
    return record;
}

void judge_nics(const struct gpu_nics *before, const struct gpu_nics *after,
                struct result *result) {
    for (const struct nic_port *port = before->ports; port < before->ports + before->count;
         port++) {
        judge_change(port, port_named(after, port->name), after->read_at - before->read_at, result);
    }
    struct value *ports = value_set(result->details, "nics", value_list());
    for (const struct nic_port *port = after->ports; port < after->ports + after->count; port++) {
        judge_state(port, !good_ports_suffice(after), result);
        value_append(ports, port_value(port));
    }
}
