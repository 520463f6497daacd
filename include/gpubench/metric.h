// What a number in a result means. Tables, charts and comparisons follow from these definitions.
#pragma once

#include "gpubench/base.h"

enum unit {
    UNIT_NUMBER, // no dimension, such as a residual
    UNIT_COUNT,
    UNIT_RATIO, // shown as a percentage
    UNIT_BYTES,
    UNIT_SECONDS,
    UNIT_BYTES_PER_SECOND,
    UNIT_FLOPS_PER_SECOND,
    UNIT_FLOPS_PER_JOULE,
    UNIT_WATTS,
    UNIT_JOULES,
    UNIT_CELSIUS,
    UNIT_HERTZ,
};

enum better { BETTER_NEITHER, BETTER_HIGHER, BETTER_LOWER };

// What a metric means outside its workload. Other folders find it by its role, never by its name.
enum metric_role {
    METRIC_COLUMN = 1,   // a column of the summary table
    METRIC_HEADLINE = 2, // the workload's one speed: variants, sizes and GPUs are compared by it
    METRIC_PHASE = 4,    // one of the parts that add up to the whole time
    METRIC_SPREAD = 8,   // the spread of the headline's repeats over their median
    METRIC_WORKING_SET = 16,      // device memory that one repeat touches, to set against the L2
    METRIC_INTENSITY = 32,        // operations over least bytes moved, to place it on a roofline
    METRIC_PIN_SHARE = 64,        // the rate over the pin rate of the GPU's memory
    METRIC_SUSTAINED = 128,       // an arithmetic rate held long enough to set against like GPUs'
    METRIC_TIME_UNDER_LOAD = 256, // how long that rate was held
    METRIC_PEAK_SHARE = 512,      // that rate over the most that the card's units could do
    METRIC_ARITHMETIC_ROOF = 1 << 12, // the most that the card does in the result's precision
    METRIC_MEMORY_ROOF = 1 << 13,     // the most that its main memory delivers
    METRIC_LINK_RATE = 1 << 20,       // the most that the links between two GPUs can carry
    METRIC_LATENCY = 1 << 21,         // the time of one access to another GPU's memory
};

struct metric {
    const char *name;  // the JSON field, ending in its unit
    const char *label; // a short column heading
    enum unit unit;
    enum better better;
    unsigned roles;
    const char *help;
};
