// Compiles the user's file with NVRTC, which is loaded only now.
#include "core/allocate.h"
#include "core/library.h"
#include "labs/nvrtc_api.h"
#include "labs/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_LINES_LIMIT = 60 };

#define QUERY_KERNEL "gpubench_query_launch"
#define ADDED_CODE "(code added by gpubench)"

// NVRTC has none of the host's headers. It has built in most of what a kernel uses of these, and
// the rest serve the host code that is left out.
static const char *const HEADER_NAMES[] = {"stdint.h",       "cstdint",
                                           "cuda_runtime.h", "cuda_runtime_api.h",
                                           "cuda.h",         "device_launch_parameters.h",
                                           "stdio.h",        "cstdio",
                                           "stdlib.h",       "cstdlib",
                                           "stddef.h",       "cstddef",
                                           "assert.h",       "cassert",
                                           "math.h",         "cmath",
                                           "float.h",        "cfloat",
                                           "limits.h",       "climits",
                                           "stdbool.h",      "string.h",
                                           "cstring",        "time.h",
                                           "ctime",          "sys/time.h",
                                           "unistd.h",       "iostream",
                                           "iomanip",        "fstream",
                                           "sstream",        "string",
                                           "vector",         "chrono",
                                           "random",         "algorithm",
                                           "numeric",        "memory"};
static const char COMMON_NAMES[] =
    "typedef unsigned uint; namespace std { using ::size_t; namespace chrono {} }\n";
static const char FLOAT_LIMITS[] =
    "#define FLT_MAX 3.402823466e+38F\n#define FLT_MIN 1.175494351e-38F\n"
    "#define FLT_EPSILON 1.192092896e-07F\n";
static const char INTEGER_LIMITS[] =
    "#define INT_MAX 0x7fffffff\n#define INT_MIN (-INT_MAX - 1)\n#define UINT_MAX 0xffffffff\n";
static const char INTEGER_TYPES[] = "typedef signed char int8_t; typedef unsigned char uint8_t;\n"
                                    "typedef short int16_t; typedef unsigned short uint16_t;\n"
                                    "typedef int int32_t; typedef unsigned uint32_t;\n"
                                    "typedef long long int64_t;\n"
                                    "typedef unsigned long long uint64_t, uintptr_t;\n";

// The words are those of a struct launch.
static const char QUERY_BODY[] =
    "    unsigned *gpubench_words = (unsigned *)gpubench_c;\n"
    "    dim3 block(gpubench_words[0], gpubench_words[1], gpubench_words[2]);\n"
    "#ifdef LAUNCH_BLOCK\n"
    "    if (!gpubench_words[7]++) block = dim3(LAUNCH_BLOCK);\n"
    "#endif\n"
    "    *(dim3 *)gpubench_words = block;\n"
    "#ifdef LAUNCH_GRID\n"
    "    if (!gpubench_words[8]++) *(dim3 *)(gpubench_words + 3) = dim3(LAUNCH_GRID);\n"
    "#endif\n"
    "#ifdef LAUNCH_SHARED_BYTES\n"
    "    gpubench_words[6] = LAUNCH_SHARED_BYTES;\n"
    "#endif\n"
    "}\n";

static const char *header_text(const char *name) {
    return strstr(name, "stdint")   ? INTEGER_TYPES
           : strstr(name, "float")  ? FLOAT_LIMITS
           : strstr(name, "limits") ? INTEGER_LIMITS
                                    : COMMON_NAMES;
}

static bool load_nvrtc(struct nvrtc_api *nvrtc, struct error *error) {
#define SYMBOL(field, name)                                                                        \
    {                                                                                              \
        name, offsetof(struct nvrtc_api, field), false                                             \
    }
    static const struct library_symbol symbols[] = {
        SYMBOL(version, "nvrtcVersion"),
        SYMBOL(error_text, "nvrtcGetErrorString"),
        SYMBOL(create, "nvrtcCreateProgram"),
        SYMBOL(destroy, "nvrtcDestroyProgram"),
        SYMBOL(add_name, "nvrtcAddNameExpression"),
        SYMBOL(compile, "nvrtcCompileProgram"),
        SYMBOL(lowered_name, "nvrtcGetLoweredName"),
        SYMBOL(log_size, "nvrtcGetProgramLogSize"),
        SYMBOL(log, "nvrtcGetProgramLog"),
        SYMBOL(ptx_size, "nvrtcGetPTXSize"),
        SYMBOL(ptx, "nvrtcGetPTX"),
        SYMBOL(cubin_size, "nvrtcGetCUBINSize"),
        SYMBOL(cubin, "nvrtcGetCUBIN"),
        {0},
    };
    // This build's own major version comes first: the driver is known to run its code.
    const int versions[] = {CUDART_VERSION / 1000, CUDART_VERSION >= 13000 ? 12 : 13};
    char file[64];
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        struct error ignored;
        snprintf(file, sizeof file, "libnvrtc.so.%d", versions[i]);
        if (library_load(file, symbols, nvrtc, &ignored)) {
            // NVRTC asks the loader for this by name, and fails where only we know the folder.
            int major = 0;
            int minor = 0;
            nvrtc->version(&major, &minor);
            snprintf(file, sizeof file, "libnvrtc-builtins.so.%d.%d", major, minor);
            (void)!library_load(file, &symbols[COUNT_OF(symbols) - 1], NULL, &ignored);
            return true;
        }
    }
    return FAIL(error, ERROR_CANNOT_RUN,
                "--kernel needs NVRTC, and libnvrtc.so.%d was not found. Install the CUDA toolkit, "
                "or run `pip install nvidia-cuda-nvrtc%s`",
                versions[0], versions[0] == 12 ? "-cu12" : "");
}

static char *signature_of(const struct exercise *exercise, char **sizes) {
    *sizes = must_copy_text("");
    for (const char *const *name = exercise->size_names; *name; name++) {
        text_append(sizes, ", int %s", *name);
    }
    return must_format("__global__ void %s(const float *a, const float *b, float *c%s)",
                       exercise->function, *sizes);
}

// The file, then a check of the kernel's parameters, then the kernel that reads the LAUNCH_ macros.
static char *whole_source(const struct program *program, const char *function, const char *sizes) {
    return must_format(
        "%s\n\n#line 1 \"" ADDED_CODE "\"\n"
        "template <typename> struct gpubench_fits { enum { yes = 0 }; };\n"
        "template <> struct gpubench_fits<void (*)(const float *, const float *, float *%s)> "
        "{ enum { yes = 1 }; };\n"
        "template <> struct gpubench_fits<void (*)(float *, float *, float *%s)> "
        "{ enum { yes = 1 }; };\n"
        "template <> struct gpubench_fits<void (*)(const float *, float *, float *%s)> "
        "{ enum { yes = 1 }; };\n"
        "template <> struct gpubench_fits<void (*)(float *, const float *, float *%s)> "
        "{ enum { yes = 1 }; };\n"
        "static_assert(gpubench_fits<decltype(&%s)>::yes, \"the kernel has other parameters\");\n"
        "__global__ void " QUERY_KERNEL "(const float *, const float *, float *gpubench_c%s) {\n%s",
        program->source, sizes, sizes, sizes, sizes, function, sizes, QUERY_BODY);
}

static char *fetch(void *handle, int (*size)(void *, size_t *), int (*get)(void *, char *)) {
    size_t bytes = 0;
    const bool any = size(handle, &bytes) == NVRTC_OK && bytes > 0;
    char *data = must_allocate(bytes + 1, 1);
    if (any) {
        get(handle, data);
    }
    return data;
}

static char *lowered_name(const struct nvrtc_api *nvrtc, void *handle, const char *function) {
    const char *name = function;
    nvrtc->lowered_name(handle, function, &name);
    return must_copy_text(name);
}

// Shows the log, and puts its first error in the message.
static bool refuse_source(struct run *run, char *log, const char *signature) {
    const char *first_error = NULL;
    int lines = 0;
    for (char *line = strsep(&log, "\n"); line; line = strsep(&log, "\n")) {
        if (!first_error && (strstr(line, "error:") || strstr(line, "error #") ||
                             strstr(line, "error   :") || strstr(line, "fatal   :"))) {
            first_error = line;
        }
        if (*line && run->first_gpu && lines++ < LOG_LINES_LIMIT) {
            run_log(run, "%.300s", line);
        }
    }
    const char *cause = first_error ? first_error : "see the lines above";
    // NVRTC's own advice on this names a flag that the user cannot pass.
    const char *unmarked = strstr(cause, "A function without execution space");
    if (unmarked) {
        return FAIL(&run->gpu->error, ERROR_INPUT,
                    "the kernel does not compile: %.*sthis function needs __global__ if it is the "
                    "kernel, or __device__ if the kernel calls it",
                    (int)(unmarked - cause), cause);
    }
    const bool ours = strstr(cause, ADDED_CODE) || strstr(cause, "__nv_name_map");
    return FAIL(&run->gpu->error, ERROR_INPUT, "the kernel does not compile: %.600s%s%s", cause,
                ours ? ". Check the LAUNCH_ macros, which take no semicolon, that every { has its "
                       "}, and that the file defines "
                     : "",
                ours ? signature : "");
}

static int compile_for(const struct device *device, const struct nvrtc_api *nvrtc, void *handle) {
    const char *toolkit = getenv("CUDA_HOME");
    char *architecture = must_format("--gpu-architecture=sm_%d", device->compute_capability);
    char *include = must_format("--include-path=%s/include", toolkit ? toolkit : "/usr/local/cuda");
    char *cccl = must_format("%s/cccl", include);
    const char *const options[] = {architecture, include, cccl, "--std=c++17",
                                   "--generate-line-info"};
    const int code = nvrtc->compile(handle, COUNT_OF(options), options);
    free(architecture);
    free(include);
    free(cccl);
    return code;
}

static bool take_outcome(struct run *run, struct program *program, const struct nvrtc_api *nvrtc,
                         void *handle, const char *signature) {
    const struct device *device = &run->gpu->device;
    const char *function = exercise_of(run->job)->function;
    nvrtc->add_name(handle, function);
    nvrtc->add_name(handle, QUERY_KERNEL);
    const int code = compile_for(device, nvrtc, handle);
    free(program->log);
    program->log = fetch(handle, nvrtc->log_size, nvrtc->log);
    if (code == NVRTC_BAD_SOURCE) {
        return refuse_source(run, program->log, signature);
    }
    if (code == NVRTC_BAD_OPTION) {
        return FAIL(&run->gpu->error, ERROR_CANNOT_RUN,
                    "this NVRTC cannot compile for sm_%d; install a version that knows this GPU",
                    device->compute_capability);
    }
    if (code != NVRTC_OK) {
        return FAIL(&run->gpu->error, ERROR_CANNOT_RUN, "NVRTC failed: %s. %.500s",
                    nvrtc->error_text(code), program->log);
    }
    char *ptx = fetch(handle, nvrtc->ptx_size, nvrtc->ptx);
    program->stores_unset_value = ptx_stores_unset_value(ptx);
    free(ptx);
    program->cubin = fetch(handle, nvrtc->cubin_size, nvrtc->cubin);
    program->kernel_name = lowered_name(nvrtc, handle, function);
    program->query_name = lowered_name(nvrtc, handle, QUERY_KERNEL);
    return true;
}

bool program_compile(struct run *run, struct program *program) {
    if (program->cubin) {
        return true;
    }
    struct nvrtc_api nvrtc;
    run_phase(run, "compiling");
    TRY(load_nvrtc(&nvrtc, &run->gpu->error));

    const char *headers[COUNT_OF(HEADER_NAMES)];
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        headers[i] = header_text(HEADER_NAMES[i]);
    }
    char *sizes = NULL;
    char *signature = signature_of(exercise_of(run->job), &sizes);
    char *source = whole_source(program, exercise_of(run->job)->function, sizes);
    void *handle = NULL;
    const int code = nvrtc.create(&handle, source, run->job->kernel.file, COUNT_OF(headers),
                                  headers, HEADER_NAMES);
    const bool compiled = code == NVRTC_OK ? take_outcome(run, program, &nvrtc, handle, signature)
                                           : FAIL(&run->gpu->error, ERROR_CANNOT_RUN,
                                                  "NVRTC failed: %s", nvrtc.error_text(code));
    nvrtc.destroy(&handle);
    free(source);
    free(signature);
    free(sizes);
    return compiled;
}

void program_free(struct program *program) {
    free(program->source);
    free(program->cubin);
    free(program->kernel_name);
    free(program->query_name);
    free(program->log);
    free(program);
}
