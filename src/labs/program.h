// The user's file: its text, what NVRTC made of it (compile.c), and its launch (launch.c).
#pragma once

#include "gpu/gpu.h"
#include "labs/exercise.h"
#include "labs/hand_in.h"

// A job's settings. The parent reads the source, and each worker compiles it for its own card.
struct program {
    struct hand_in hand_in;
    struct extent grid; // --grid; zero where it was not given
    char *cubin;
    char *kernel_name, *query_name; // as the linker knows them
    char *log;                      // the compiler's messages
    bool stores_unset_value;
    bool left_out; // some host code was
};

// A file that does not compile is ERROR_INPUT.
MUST_CHECK bool program_compile(struct program *program, const struct exercise *exercise,
                                int compute_capability, struct error *error);
void program_clear(struct program *program);

// Whether the PTX stores a value that can only have come from a variable that was never set. The
// compiler does not warn of `float sum;` before a loop, and the answer is often right by luck.
bool ptx_stores_unset_value(const char *ptx);

// compile.c adds a kernel that fills this in from the file's LAUNCH_ macros, as an array of words.
struct launch {
    uint32_t block[3], grid[3];
    uint32_t shared_bytes;
    uint32_t has_block, has_grid; // the file or the command line chose it
};

struct loaded_kernel {
    const struct exercise *exercise;
    void *kernel, *query;
    struct launch *query_result; // on the device
    int max_threads, shared_bytes, local_bytes, registers;
    uint64_t launches; // so far
};

MUST_CHECK bool kernel_load(struct run *run, const struct program *program,
                            struct loaded_kernel *kernel);

// The command line comes first, then the file's macros, and last one thread for each element.
MUST_CHECK bool kernel_plan_launch(struct gpu *gpu, const struct loaded_kernel *kernel,
                                   struct problem problem, struct extent block, struct extent grid,
                                   struct launch *launch);

// False, with the reason in `why`, where this card cannot start such a launch.
bool launch_is_possible(const struct device *device, const struct loaded_kernel *kernel,
                        const struct launch *launch, struct error *why);

MUST_CHECK bool kernel_queue(struct gpu *gpu, const struct loaded_kernel *kernel,
                             const struct launch *launch, struct problem problem,
                             struct exercise_operands operands);

static inline uint64_t volume_of(const uint32_t sides[3]) {
    return (uint64_t)sides[0] * sides[1] * sides[2];
}

// "16x16", without trailing sides of 1.
struct size_text sides_text(const uint32_t sides[3]);
