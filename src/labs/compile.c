// Compiles the user's file with NVRTC, which is loaded only now.
#include "core/allocate.h"
#include "core/fopen_hook.h"
#include "core/library.h"
#include "labs/host_code.h"
#include "labs/nvrtc_api.h"
#include "labs/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPILATIONS_LIMIT = 200 }; // of one file, each with more of its host code left out

#define QUERY_KERNEL "gpubench_query_launch"
#define ADDED_CODE "(code added by gpubench)"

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

// ", int m, int n, int k"
static char *size_parameters(const struct exercise *exercise) {
    char *sizes = must_copy_text("");
    for (const char *const *name = exercise->size_names; *name; name++) {
        text_append(&sizes, ", int %s", *name);
    }
    return sizes;
}

// The file, then the kernel's type, which tells it from any other function of its name, then the
// kernel that reads the LAUNCH_ macros.
static char *whole_source(const char *text, const char *function, const char *sizes) {
    static const char *const INPUTS[] = {"const float *, const float *", "float *, float *",
                                         "const float *, float *", "float *, const float *"};
    char *source =
        must_format("%s\n\n#line 1 \"" ADDED_CODE "\"\nchar gpubench_pick(...);\n", text);
    for (size_t i = 0; i < COUNT_OF(INPUTS); i++) {
        text_append(&source, "auto gpubench_pick(void (*f)(%s, float *%s)) -> decltype(f);\n",
                    INPUTS[i], sizes);
    }
    text_append(&source,
                "typedef decltype(gpubench_pick(%s)) gpubench_kernel;\n"
                "static_assert(sizeof(gpubench_kernel) > 1, \"the kernel has other parameters\");\n"
                "__global__ void " QUERY_KERNEL
                "(const float *, const float *, float *gpubench_c%s) {\n%s",
                function, sizes, QUERY_BODY);
    return source;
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

struct compiler {
    struct nvrtc_api nvrtc;
    const struct exercise *exercise;
    int compute_capability;
    char *sizes;
    char *kernel; // an expression for its address
    struct host_code host_code;
};

static int run_nvrtc(const struct compiler *compiler, struct hand_in *hand_in, void *handle) {
    char *architecture = must_format("--gpu-architecture=sm_%d", compiler->compute_capability);
    char *folder = must_format("--include-path=%s", hand_in->folder ? hand_in->folder : ".");
    char *toolkit = must_format("--include-path=%s", hand_in->toolkit ? hand_in->toolkit : ".");
    char *cccl = must_format("%scccl", toolkit);
    const char *const prelude = "--pre-include=" PRELUDE_HEADER;
    const char *const options[] = {
        architecture, prelude, "--std=c++17", "--device-as-default-execution-space",
        toolkit,      cccl,    folder,        "--generate-line-info"};
    // The last lets compute-sanitizer name a line, but NVRTC cannot put a quote in a path there.
    const bool has_quote = strchr(hand_in->files[0].name, '"') || strchr(folder, '"');
    fopen_hook_set(hand_in_read_header, hand_in);
    const int code = compiler->nvrtc.compile(handle, (int)COUNT_OF(options) - has_quote, options);
    fopen_hook_set(NULL, NULL);
    free(architecture);
    free(folder);
    free(toolkit);
    free(cccl);
    return code;
}

// Gives NVRTC's status, and fills in the log and, on success, the rest of the program.
static int compile_once(const struct compiler *compiler, struct program *program) {
    const struct nvrtc_api *nvrtc = &compiler->nvrtc;
    const struct host_code *host_code = &compiler->host_code;
    char *source =
        whole_source(program->hand_in.files[0].text, compiler->exercise->function, compiler->sizes);
    void *handle = NULL;
    int code =
        nvrtc->create(&handle, source, program->hand_in.files[0].name, host_code->header_count,
                      host_code->header_texts, host_code->header_names);
    free(source);
    if (code != NVRTC_OK) {
        return code;
    }
    nvrtc->add_name(handle, compiler->kernel);
    nvrtc->add_name(handle, QUERY_KERNEL);
    code = run_nvrtc(compiler, &program->hand_in, handle);
    free(program->log);
    program->log = fetch(handle, nvrtc->log_size, nvrtc->log);
    if (code == NVRTC_OK) {
        char *ptx = fetch(handle, nvrtc->ptx_size, nvrtc->ptx);
        program->stores_unset_value = ptx_stores_unset_value(ptx);
        free(ptx);
        program->cubin = fetch(handle, nvrtc->cubin_size, nvrtc->cubin);
        program->kernel_name = lowered_name(nvrtc, handle, compiler->kernel);
        program->query_name = lowered_name(nvrtc, handle, QUERY_KERNEL);
    }
    nvrtc->destroy(&handle);
    return code;
}

static void record_failure(const struct compiler *compiler, int code, const char *log,
                           struct error *error) {
    if (code == NVRTC_BAD_OPTION) {
        error_record(error, ERROR_CANNOT_RUN,
                     "this NVRTC cannot compile for sm_%d; install a version that knows this GPU",
                     compiler->compute_capability);
        return;
    }
    if (code != NVRTC_BAD_SOURCE) {
        error_record(error, ERROR_CANNOT_RUN, "NVRTC failed: %s. %.500s",
                     compiler->nvrtc.error_text(code), log ? log : "");
        return;
    }
    char *cause = host_code_first_cause(&compiler->host_code, log);
    error_record(error, ERROR_INPUT, "the kernel does not compile: %s", cause);
    if (strstr(cause, ADDED_CODE) || strstr(cause, "__nv_name_map")) {
        error_append(error,
                     ". Check the LAUNCH_ macros, which take no semicolon, that every { has its }, "
                     "and that the file defines __global__ void %s(const float *a, const float *b, "
                     "float *c%s)",
                     compiler->exercise->function, compiler->sizes);
    }
    free(cause);
}

bool program_compile(struct program *program, const struct exercise *exercise,
                     int compute_capability, struct error *error) {
    struct compiler compiler = {.exercise = exercise, .compute_capability = compute_capability};
    TRY(load_nvrtc(&compiler.nvrtc, error));
    compiler.sizes = size_parameters(exercise);
    compiler.kernel = must_format("static_cast<gpubench_kernel>(%s)", exercise->function);
    host_code_start(&compiler.host_code, &program->hand_in);
    int code = compile_once(&compiler, program);
    for (int count = 1; code == NVRTC_BAD_SOURCE && count < COMPILATIONS_LIMIT &&
                        host_code_leave_out(&compiler.host_code, program->log);
         count++) {
        code = compile_once(&compiler, program);
    }
    program->left_out = compiler.host_code.left_out->count > 0;
    if (code != NVRTC_OK) {
        record_failure(&compiler, code, program->log, error);
    }
    host_code_finish(&compiler.host_code);
    free(compiler.sizes);
    free(compiler.kernel);
    return code == NVRTC_OK;
}

void program_clear(struct program *program) {
    hand_in_close(&program->hand_in);
    free(program->cubin);
    free(program->kernel_name);
    free(program->query_name);
    free(program->log);
}
