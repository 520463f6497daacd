#pragma once
#include "../sizes.cuh"
#include <cstdio>
#include <vector>

#define CHECK(call) lab::check(call, __LINE__)
#define BOTH __host__ __device__

namespace lab {

std::vector<float> timings;

inline void check(cudaError_t code, int line) {
    if (code != cudaSuccess) {
        fprintf(stderr, "%d: %s\n", line, cudaGetErrorString(code));
    }
}

constexpr int blocks_for(int count, int threads) {
    return (count + threads - 1) / threads;
}

class View {
  public:
    void upload(const float *from) {
        cudaMemcpy(const_cast<float *>(values), from, 4, cudaMemcpyHostToDevice);
    }
    BOTH float at(int i) const {
        return values[i];
    }
    const float *values;
};

} // namespace lab

BOTH inline float difference(float x, float y) {
    return x - y;
}
