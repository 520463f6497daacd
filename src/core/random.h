// Seeded numbers as a function of (key, index), so that any thread, or the host, can make any
// element of an input without making those before it.
#pragma once

#include "gpubench/base.h"

// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
HOST_AND_DEVICE uint64_t random_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

HOST_AND_DEVICE uint64_t random_bits(uint64_t key, uint64_t index) {
    return random_mix(key + (index + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

// The key of one of a seed's independent streams, such as one for each input matrix.
HOST_AND_DEVICE uint64_t random_key(uint64_t seed, uint64_t stream) {
    return random_bits(random_mix(seed), stream);
}

// Uniform on [-1, 1) in steps of 2^-23, so it is exact in fp32 and the same on host and device.
HOST_AND_DEVICE float random_float(uint64_t key, uint64_t index) {
    return (float)((int32_t)(random_bits(key, index) >> 40) - (1 << 23)) * (1.0F / (1 << 23));
}
