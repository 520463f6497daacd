#include "gpubench/precision.h"

static const struct {
    const char *name;
    size_t bytes;
} PRECISIONS[PRECISION_COUNT] = {
    [PRECISION_FP64] = {"fp64", 8}, [PRECISION_FP32] = {"fp32", 4}, [PRECISION_TF32] = {"tf32", 4},
    [PRECISION_BF16] = {"bf16", 2}, [PRECISION_FP16] = {"fp16", 2}, [PRECISION_FP8] = {"fp8", 1},
    [PRECISION_INT8] = {"int8", 1},
};

const char *precision_name(enum precision precision) {
    return PRECISIONS[precision].name;
}

size_t precision_bytes(enum precision precision) {
    return PRECISIONS[precision].bytes;
}
