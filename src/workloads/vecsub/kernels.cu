// Each kernel decides which elements a block takes; `Work` is what is done to an element.
#include "workloads/vecsub/kernels.h"

#include "gpu/launch.cuh"

namespace {

constexpr unsigned WIDE = sizeof(float4) / sizeof(float);

struct subtract {
    const float *a, *b;
    float *c;

    __device__ void one(uint64_t i) const {
        c[i] = a[i] - b[i];
    }

    __device__ void wide(uint64_t i) const {
        const float4 x = *reinterpret_cast<const float4 *>(a + i);
        const float4 y = *reinterpret_cast<const float4 *>(b + i);
        *reinterpret_cast<float4 *>(c + i) = float4{x.x - y.x, x.y - y.y, x.z - y.z, x.w - y.w};
    }
};

struct tally {
    uint32_t *tallies;

    __device__ void one(uint64_t i) const {
        atomicAdd(&tallies[i], 1 + blockIdx.x * TALLY_BLOCK);
    }

    __device__ void wide(uint64_t i) const {
        for (unsigned k = 0; k < WIDE; k++) {
            one(i + k);
        }
    }
};

// Neighbouring threads take neighbouring elements, so that a warp's accesses coalesce.
template <typename Work> __device__ void take(Work work, uint64_t begin, uint64_t end) {
    for (uint64_t i = begin + threadIdx.x; i < end; i += blockDim.x) {
        work.one(i);
    }
}

template <typename Work> __global__ void contiguous(Work work, uint64_t length, uint64_t run) {
    const uint64_t begin = blockIdx.x * run;
    take(work, begin, min_u64(begin + run, length));
}

// The first half rounds up and the second down, so with an odd run the spare element comes from
// each half in turn.
template <typename Work> __global__ void halves(Work work, uint64_t length, uint64_t run) {
    const uint64_t middle = divide_up(length, 2);
    const uint64_t before = blockIdx.x * run; // elements that earlier blocks take
    const uint64_t after = min_u64(before + run, length);
    take(work, divide_up(before, 2), divide_up(after, 2));
    take(work, middle + before / 2, middle + after / 2);
}

// A run stops at its section's end, and the last section at the vector's.
template <typename Work>
__global__ void sections(Work work, uint64_t length, uint64_t run, uint64_t section_length) {
    for (uint64_t section = 0; section < length; section += section_length) {
        const uint64_t section_end = min_u64(section + section_length, length);
        const uint64_t begin = section + blockIdx.x * run;
        take(work, begin, min_u64(begin + run, section_end));
    }
}

template <typename Work> __global__ void tuned(Work work, uint64_t length) {
    const uint64_t begin = global_thread() * WIDE;
    if (begin + WIDE <= length) {
        work.wide(begin);
        return;
    }
    for (uint64_t i = begin; i < length; i++) {
        work.one(i);
    }
}

uint64_t section_length(const partition &plan) {
    return divide_up(plan.length, plan.sections);
}

template <typename Work>
cudaError_t launch_partition(const partition &plan, Work work, cudaStream_t stream) {
    const launch_shape shape = {static_cast<unsigned>(partition_blocks(&plan)), plan.threads,
                                stream};
    switch (plan.variant) {
    case VECSUB_CONTIGUOUS:
        return launch(contiguous<Work>, shape, work, plan.length, plan.run);
    case VECSUB_HALVES:
        return launch(halves<Work>, shape, work, plan.length, plan.run);
    case VECSUB_SECTIONS:
        return launch(sections<Work>, shape, work, plan.length, plan.run, section_length(plan));
    default:
        return launch(tuned<Work>, shape, work, plan.length);
    }
}

} // namespace

uint64_t partition_blocks(const partition *partition) {
    switch (partition->variant) {
    case VECSUB_SECTIONS:
        return divide_up(section_length(*partition), partition->run);
    case VECSUB_TUNED:
        return divide_up(partition->length, uint64_t{WIDE} * partition->threads);
    default:
        return divide_up(partition->length, partition->run);
    }
}

cudaError_t launch_vecsub(const partition *partition, const float *a, const float *b, float *c,
                          cudaStream_t stream) {
    return launch_partition(*partition, subtract{a, b, c}, stream);
}

cudaError_t launch_vecsub_tally(const partition *partition, uint32_t *tallies,
                                cudaStream_t stream) {
    return launch_partition(*partition, tally{tallies}, stream);
}
