#include "labs/checker.h"

#include "core/random.h"
#include "gpu/launch.cuh"

namespace {

constexpr unsigned THREADS = 256;

// Around the inputs lies a NaN, so that a read there spoils the answer. Around c lies a number that
// no sum of the inputs gives. All three differ from what arithmetic makes of any of the others.
constexpr uint32_t INPUT_GUARD = 0x7fc0a5a5, OUTPUT_GUARD = 0xe5a5a5a5, POISON = 0xffffffff;

// An operand as it is before a launch. For c, `key` is unused and only the guard zones count.
struct guarded_array {
    uint32_t *words;
    uint64_t count, key;
    bool is_input;
};

// A random sign and 23 random bits of mantissa, between 2^-8 and 1. The spread of sizes keeps the
// sum of a product's |terms| near the root of their squares, which its tolerance needs.
__device__ uint32_t input_word(uint64_t key, uint64_t index) {
    const uint64_t bits = random_bits(key, index);
    return (static_cast<uint32_t>(bits) & 0x807fffff) | (126 - static_cast<uint32_t>(bits >> 61))
                                                            << 23;
}

// Calls `visit(index, word)` with each word that this thread fills or checks.
template <typename Visit> __device__ void for_each_word(const guarded_array &array, Visit visit) {
    const auto count = static_cast<int64_t>(array.count);
    const auto end = static_cast<int64_t>(elements_with_guards(array.count)) - GUARD_ELEMENTS;
    const auto first = static_cast<int64_t>(global_thread());
    const auto step = static_cast<int64_t>(global_threads());
    const uint32_t guard = array.is_input ? INPUT_GUARD : OUTPUT_GUARD;
    for (int64_t i = first - GUARD_ELEMENTS; i < 0; i += step) {
        visit(i, guard);
    }
    for (int64_t i = first; array.is_input && i < count; i += step) {
        visit(i, input_word(array.key, i));
    }
    for (int64_t i = count + first; i < end; i += step) {
        visit(i, guard);
    }
}

__device__ void count_bad(bad_elements *bad, int64_t index) {
    atomicAdd(reinterpret_cast<unsigned long long *>(&bad->count), 1ULL);
    if (index < bad->first) {
        atomicMin(&bad->first, static_cast<long long>(index));
    }
}

__global__ void fill(guarded_array array) {
    for_each_word(array, [words = array.words](int64_t i, uint32_t word) { words[i] = word; });
}

__global__ void find_writes(guarded_array array, bad_elements *before, bad_elements *after) {
    for_each_word(array, [=, words = array.words](int64_t i, uint32_t word) {
        if (words[i] != word) {
            count_bad(i < 0 ? before : after, i);
        }
    });
}

struct right_answer {
    double value;
    float tolerance;
};

// The tolerance is a multiple of the root of the sum of the squared terms, the smaller of two:
// - What fp32 can lose at worst, in any order, here and in the kernel together.
// - 2^-12, from k = 240 or so. Inputs rounded to tf32 or fp16 are off by about that much in a
//   typical element. fp32 stays seven deviations below it up to k = 16384, even if it adds all the
//   positive terms first.
__device__ right_answer product_element(const checked_launch &checked, uint64_t index) {
    constexpr uint32_t RUN = 16; // terms between additions in fp64, which is slow on most cards
    const uint32_t k = checked.problem.depth;
    const uint32_t n = checked.problem.columns;
    const float *a = checked.operands.a + index / n * k;
    const float *b = checked.operands.b + index % n;
    double sum = 0;
    float squares = 0;
    for (uint32_t start = 0; start < k; start += RUN) {
        const uint32_t end = min(start + RUN, k);
        float part = 0;
        for (uint32_t i = start; i < end; i++, b += n) {
            const float term = a[i] * *b;
            part += term;
            squares += term * term;
        }
        sum += part;
    }
    const float at_worst =
        static_cast<float>(k + RUN + 2) * sqrtf(static_cast<float>(k)) * 0x1p-24F;
    return {sum, sqrtf(squares) * fminf(at_worst, 0x1p-12F)};
}

__device__ right_answer answer_at(const checked_launch &checked, uint64_t index) {
    if (checked.operation == OPERATION_MULTIPLY) {
        const right_answer product = product_element(checked, index);
        return {checked.negated ? -product.value : product.value, product.tolerance};
    }
    const float a = checked.operands.a[index];
    const float b = checked.operands.b[index];
    return {checked.operation == OPERATION_ADD ? a + b : a - b, 0};
}

__global__ void use_answer(checked_launch checked, answer_use use, uint64_t first, uint64_t end,
                           damage *found) {
    for (uint64_t i = first + global_thread(); i < end; i += global_threads()) {
        const right_answer answer = answer_at(checked, i);
        float &value = checked.operands.c[i];
        if (use != ANSWER_COMPARE) {
            value = use == ANSWER_STORE ? static_cast<float>(answer.value) : answer.tolerance;
        } else if (!(fabs(value - answer.value) <= answer.tolerance)) {
            count_bad(&found->wrong, static_cast<int64_t>(i));
            if (isnan(value)) {
                count_bad(__float_as_uint(value) == POISON ? &found->unwritten
                                                           : &found->not_numbers,
                          static_cast<int64_t>(i));
            }
        }
    }
}

struct guarded_operands {
    guarded_array a, b, c;
};

guarded_operands operands_of(const checked_launch &checked) {
    const auto words = [](float *operand) { return reinterpret_cast<uint32_t *>(operand); };
    const problem &size = checked.problem;
    return {
        {words(checked.operands.a), problem_elements_of_a(size), random_key(checked.key, 0), true},
        {words(checked.operands.b), problem_elements_of_b(size), random_key(checked.key, 1), true},
        {words(checked.operands.c), problem_elements(size), 0, false},
    };
}

launch_shape shape_of(const checked_launch &checked) {
    return {checked.blocks, THREADS, checked.stream};
}

} // namespace

cudaError_t launch_fill_inputs(const checked_launch *checked) {
    const launch_shape shape = shape_of(*checked);
    const guarded_operands all = operands_of(*checked);
    cudaError_t code = launch(fill, shape, all.a);
    code = code ? code : launch(fill, shape, all.b);
    return code ? code : launch(fill, shape, all.c);
}

cudaError_t launch_find_stray_writes(const checked_launch *checked, damage *damage) {
    const launch_shape shape = shape_of(*checked);
    const guarded_operands all = operands_of(*checked);
    cudaError_t code = launch(find_writes, shape, all.a, &damage->in_a, &damage->in_a);
    code = code ? code : launch(find_writes, shape, all.b, &damage->in_b, &damage->in_b);
    return code ? code
                : launch(find_writes, shape, all.c, &damage->before_start, &damage->past_end);
}

cudaError_t launch_use_answer(const checked_launch *checked, answer_use use, uint64_t first,
                              uint64_t end, damage *damage) {
    return launch(use_answer, shape_of(*checked), *checked, use, first, end, damage);
}
