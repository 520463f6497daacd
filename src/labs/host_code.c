#include "labs/host_code.h"

#include "core/allocate.h"
#include "labs/declarations.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define CANNOT_OPEN "cannot open source file \""

// Any other header that is missing is added when the compiler asks for it.
static const char *const HOST_HEADERS[] = {
    "cuda_runtime.h", "cuda_runtime_api.h",
    "cuda.h",         "device_launch_parameters.h",
    "stdint.h",       "cstdint",
    "stdio.h",        "cstdio",
    "stdlib.h",       "cstdlib",
    "stddef.h",       "cstddef",
    "assert.h",       "cassert",
    "math.h",         "cmath",
    "string.h",       "time.h",
    "iostream",       "vector",
};

// What kernels use of the host's headers, and NVRTC has not built in.
static const char PRELUDE[] =
    "typedef signed char int8_t; typedef unsigned char uint8_t;\n"
    "typedef short int16_t; typedef unsigned short uint16_t, ushort;\n"
    "typedef int int32_t; typedef unsigned uint32_t, uint;\n"
    "typedef long long int64_t, intptr_t; typedef unsigned long long uint64_t, uintptr_t;\n"
    "typedef unsigned long ulong;\n"
    "namespace std {\n"
    "using ::size_t; using ::ptrdiff_t; using ::uintptr_t; using ::int32_t; using ::uint32_t;\n"
    "using ::int64_t; using ::uint64_t; using ::min; using ::max; using ::abs; using ::fabs;\n"
    "using ::fma; using ::fmaf; using ::sqrt; using ::ceil; using ::floor; using ::printf;\n"
    "}\n"
    "#pragma nv_diag_suppress 47\n" // these may be defined again
    "#define FLT_MAX 3.402823466e+38F\n#define FLT_MIN 1.175494351e-38F\n"
    "#define FLT_EPSILON 1.192092896e-07F\n"
    "#define INT_MAX 0x7fffffff\n#define INT_MIN (-INT_MAX - 1)\n#define UINT_MAX 0xffffffff\n"
    "#define INFINITY __int_as_float(0x7f800000)\n#define NAN __int_as_float(0x7fffffff)\n";

static void add_header(struct host_code *host_code, const char *name, const char *text) {
    host_code->header_names[host_code->header_count] = name;
    host_code->header_texts[host_code->header_count++] = text;
}

void host_code_start(struct host_code *host_code, struct hand_in *hand_in) {
    *host_code = (struct host_code){
        .hand_in = hand_in, .missing_headers = value_list(), .left_out = value_list()};
    add_header(host_code, PRELUDE_HEADER, PRELUDE);
    for (size_t i = 0; i < COUNT_OF(HOST_HEADERS); i++) {
        add_header(host_code, HOST_HEADERS[i], "");
    }
}

void host_code_finish(struct host_code *host_code) {
    value_free(host_code->missing_headers);
    value_free(host_code->left_out);
}

// A line of the log such as "mine.cu(3): error: ...". Release `text` and `file` with free().
struct compiler_error {
    char *text, *file;
    int line; // 0 where it names no place
};

static bool next_error(const char **log, struct compiler_error *error) {
    while (**log) {
        const char *start = *log;
        const int length = (int)strcspn(start, "\n");
        *log += length + (start[length] == '\n');
        char *text = must_format("%.*s", length, start);
        const bool is_error = strstr(text, "error:") || strstr(text, "error #") ||
                              strstr(text, "error   :") || strstr(text, "fatal   :");
        if (is_error && *text != ' ') {
            const char *closing = strstr(text, "): ");
            const char *opening = closing ? memrchr(text, '(', closing - text) : NULL;
            *error = (struct compiler_error){
                .text = text,
                .file = must_format("%.*s", opening ? (int)(opening - text) : 0, text),
                .line = opening ? (int)strtol(opening + 1, NULL, 10) : 0};
            return true;
        }
        free(text);
    }
    return false;
}

// The first word in quotes. Release it with free().
static char *quoted_name(const char *error) {
    const char *quote = strchr(error, '"');
    return must_format("%.*s", quote ? (int)strcspn(quote + 1, "\"") : 0, quote ? quote + 1 : "");
}

// A header that is simply not there is taken for one of the host's. One that may not be read, or
// that would lie outside the folder, is refused alike whether it exists or not.
static bool stand_in_for(struct host_code *host_code, const char *error) {
    char *name = quoted_name(error);
    const bool is_absent =
        !host_code->hand_in->refused_header && *name != '/' && !strstr(name, "..");
    const size_t known = host_code->missing_headers->count;
    if (is_absent && host_code->header_count < STAND_IN_HEADER_LIMIT) {
        value_append_once(host_code->missing_headers, value_text(name));
    }
    free(name);
    if (host_code->missing_headers->count == known) {
        return false;
    }
    add_header(host_code, host_code->missing_headers->last->text, "");
    return true;
}

// `sure` is cleared where the errors that follow may be no more than echoes of this one.
static bool leave_out_one(struct host_code *host_code, const struct compiler_error *error,
                          bool *sure) {
    const struct own_file *file = hand_in_find(host_code->hand_in, error->file);
    const char *cannot_open = strstr(error->text, CANNOT_OPEN);
    struct declaration found;
    if (!file) {
        *sure = !hand_in_empty_include(host_code->hand_in, error->file);
        return !*sure;
    }
    if (cannot_open) {
        return stand_in_for(host_code, cannot_open);
    }
    if (strstr(error->text, "#error") || !declaration_on_line(file->text, error->line, &found)) {
        return false;
    }
    struct value *entry = value_append(host_code->left_out, value_record());
    value_set(
        entry, "head",
        value_format("%.*s",
                     (int)min_u64(found.head_end - found.start, strcspn(found.start, "(=") + 1),
                     found.start));
    value_set(entry, "error", value_text(error->text));
    declaration_blank(&found);
    *sure = found.is_function && error->line > found.head_line;
    return true;
}

bool host_code_leave_out(struct host_code *host_code, const char *log) {
    bool any = false;
    struct compiler_error error;
    for (bool sure = true; sure && next_error(&log, &error);) {
        any |= leave_out_one(host_code, &error, &sure);
        free(error.text);
        free(error.file);
    }
    return any;
}

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = *word ? strstr(text, word) : NULL; at; at = strstr(at + 1, word)) {
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(word)])) {
            return true;
        }
    }
    return false;
}

// Where an error misses a name that was left out, the error in that declaration is the cause.
static const char *first_cause(const struct value *left_out, const char *error) {
    for (size_t steps = 0; steps < left_out->count && strstr(error, "undefined"); steps++) {
        const char *message = strstr(error, "error");
        char *name = quoted_name(message);
        VALUE_EACH(entry, left_out) {
            const char *head = value_get_text(entry, "head");
            const char *own_error = value_get_text(entry, "error");
            if (has_word(head, name) && !has_word(strstr(own_error, "error"), name)) {
                error = own_error;
            }
        }
        free(name);
    }
    return error;
}

char *host_code_first_cause(const struct host_code *host_code, const char *log) {
    const struct error *refusal = &host_code->hand_in->refusal;
    struct compiler_error error;
    if (refusal->kind != ERROR_NONE || !next_error(&log, &error)) {
        return must_copy_text(refusal->kind != ERROR_NONE ? refusal->message
                                                          : "see the lines above");
    }
    char *cause = must_format("%.600s", first_cause(host_code->left_out, error.text));
    if (strstr(cause, CANNOT_OPEN)) {
        text_append(&cause, ". Only the toolkit's headers and files in the kernel's own folder can "
                            "be included");
    } else if (strstr(cause, "undefined") || strstr(cause, "namespace")) {
        const char *lead =
            ". These headers were not found or are for the host, and were left out: ";
        VALUE_EACH(header, host_code->hand_in->emptied) {
            text_append(&cause, "%s%s", lead, strrchr(header->name, '/') + 1);
            lead = ", ";
        }
        VALUE_EACH(name, host_code->missing_headers) {
            text_append(&cause, "%s%s", lead, name->text);
            lead = ", ";
        }
    }
    free(error.text);
    free(error.file);
    return cause;
}
