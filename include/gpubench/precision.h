// The number formats of --precision.
#pragma once

#include "gpubench/base.h"

C_API_BEGIN

enum precision {
    PRECISION_FP64,
    PRECISION_FP32,
    PRECISION_TF32,
    PRECISION_BF16,
    PRECISION_FP16,
    PRECISION_FP8,
    PRECISION_INT8,
    PRECISION_COUNT,
};

#define PRECISION_BIT(precision) (1U << (precision))
#define PRECISIONS_ALL (PRECISION_BIT(PRECISION_COUNT) - 1)

const char *precision_name(enum precision precision);

// The bytes of one stored input element.
size_t precision_bytes(enum precision precision);

C_API_END
