// Formats that have no reader here: each is refused by name, with a command that converts it.
#include "matrixio/formats.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

// Prints every array of numbers in the dict `d` under its name, so that b is kept.
#define PRINTING(imports, statements)                                                              \
    "python3 -c 'import sys, numpy as np" imports "; f = sys.argv[1]; " statements "; "            \
    "d = {k: np.array(v.toarray() if hasattr(v, \"nnz\") else v) for k, v in d.items()}; "         \
    "[np.savetxt(sys.stdout, v, header=k + \" =\", comments=\"\") for k, v in d.items() "          \
    "if v.ndim and v.size and v.dtype.kind in \"biufc\"]'"
#define FROM_MATLAB                                                                                \
    PRINTING(", scipy.io",                                                                         \
             "d = scipy.io.loadmat(f, simplify_cells=True); d = d.get(\"Problem\", d)")
#define FROM_HDF5(transposed)                                                                      \
    PRINTING(", h5py", "d = {k: v[()]" transposed                                                  \
                       " for k, v in h5py.File(f).items() if hasattr(v, \"shape\")}")
#define FROM_SPARSE PRINTING(", scipy.sparse", "d = {\"A\": scipy.sparse.load_npz(f)}")
#define FROM_SPREADSHEET                                                                           \
    "python3 -c 'import sys, pandas; [print(k + \" =\" if k.isidentifier() else \"\", "            \
    "v.to_csv(header=False, index=False), sep=\"\\n\") for k, v in pandas.read_excel("             \
    "sys.argv[1], None, header=None, dtype=object, na_filter=False).items() if v.size]'"
// SciPy's reader takes only unsymmetric files without b.
#define FROM_HARWELL_BOEING                                                                        \
    "python3 -c 'import re, sys, numpy as np; L = "                                                \
    "open(sys.argv[1]).read().upper().split(\"\\n\"); "                                            \
    "c = [*map(int, L[1].split()), 0]; t = L[2][1]; W = re.findall(r\"I(\\d+)\", L[3]); "          \
    "L = L[4+(c[4]>0):]; k = c[1]+c[2]; p, i = ([int(x)-1 for l in B for x in "                    \
    "re.findall(\".{1,%s}\" % w, l.rstrip())] for B, w in zip((L[:c[1]], L[c[1]:k]), W)); "        \
    "v = np.array([m+\"E\"+(e.strip() or \"0\") for m, e in re.findall("                           \
    "r\"(-?\\d*\\.\\d*)(?:[DE]([-+ ]\\d\\d\\d?(?!\\.)))?\", \" \".join(L[k:]))], float); "         \
    "n, z = len(p)-1, len(i); A = np.zeros((n, n)); j = np.repeat(range(n), np.diff(p)); "         \
    "A[j, i] = v[:z]*((t==\"S\")-(t==\"Z\")); A[i, j] = v[:z]; "                                   \
    "np.savetxt(sys.stdout, np.c_[A, v[z:z+n]] if c[4] else A)'"

static const struct foreign_format {
    const char *magic;
    const char *contains; // NULL, or what the head must hold as well
    const char *name;
    const char *command; // NULL for an archive
} FORMATS[] = {
    {"MATLAB 5.0", NULL, "a MATLAB .mat file", FROM_MATLAB},
    {"MATLAB 7.3", NULL, "a MATLAB 7.3 .mat file", FROM_HDF5(".T")},
    {"\x89HDF", NULL, "an HDF5 file", FROM_HDF5("")},
    {"PK\x03\x04", "indices.npy", "a sparse .npz file", FROM_SPARSE},
    {"PK\x03\x04", "format.npy", "a sparse .npz file", FROM_SPARSE},
    {"PK\x03\x04", ".npy", "a NumPy .npz archive", PRINTING("", "d = np.load(f)")},
    {"PK\x03\x04", "opendocument", "an .ods spreadsheet", FROM_SPREADSHEET},
    {"PK\x03\x04", ".xml", "an Excel .xlsx workbook", FROM_SPREADSHEET},
    {"PK\x03\x04", "_rels/", "an Excel .xlsx workbook", FROM_SPREADSHEET},
    {"PK\x03\x04", NULL, "a zip archive", NULL},
    {"\xD0\xCF\x11\xE0", NULL, "an Excel .xls workbook", FROM_SPREADSHEET},
    {"BZh", "1AY&SY", "compressed with bzip2", "bzip2 -dc"},
    {"\xFD\x37zXZ", NULL, "compressed with xz", "xz -dc"},
    {"\x28\xB5\x2F\xFD", NULL, "compressed with zstd", "zstd -dc"},
    {"\x1F\x8B", NULL, "compressed with gzip twice", NULL},
};

// The shell's -C and mkdir both refuse to replace what is there.
static bool refuse_format(const struct byte_source *source, const char *name, const char *command,
                          const char *output) {
    char path[sizeof source->error->message / 2] = "";
    for (const char *c = source->name; *c && strlen(path) + 8 < sizeof path; c++) {
        snprintf(path + strlen(path), 8,
                 *c == '\''            ? "%c\\''"
                 : *c == '-' && !*path ? "./%c"
                                       : "%c",
                 *c);
    }
    const size_t needed =
        strlen(source->name) + strlen(path) + (command ? strlen(command) : 0) + 100;
    if (source->bytes == UINT64_MAX || needed > sizeof source->error->message) {
        return REFUSE(source,
                      "this is %s, which gpubench does not read; give it as a plain "
                      "file with a short name, to get a command that converts it",
                      name);
    }
    return command ? REFUSE(source, "this is %s; convert it with: (set -C; %s '%s' > %s.txt)", name,
                            command, path, output)
                   : REFUSE(source,
                            "this is %s; convert it with: mkdir %s && python3 -m "
                            "zipfile -e '%s' %s",
                            name, output, path, output);
}

// A title, a line of counts, and then the matrix's type, such as RUA, with its size.
static bool is_harwell_boeing(const char *head, const char *type) {
    char text[128];
    regex_t pattern;
    snprintf(text, sizeof text, "^[^\n]*\n( +[0-9]+){4,5}[ \r]*\n%s( +[0-9]+){3}", type);
    if (regcomp(&pattern, text, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) {
        return false;
    }
    bool matches = regexec(&pattern, head, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

bool refuse_foreign_format(const struct byte_source *source, const char *output) {
    for (const struct foreign_format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS);
         format++) {
        if (source_has_magic(source, 0, format->magic) &&
            (!format->contains ||
             memmem(source->head, source->head_size, format->contains, strlen(format->contains)))) {
            return refuse_format(source, format->name, format->command, output);
        }
    }
    if (has_ending(source->name, ".mat") && strlen(source->head) < source->head_size) {
        return refuse_format(source, FORMATS->name, FORMATS->command,
                             output); // version 4 has no magic
    }
    if (!is_harwell_boeing(source->head, "[RCPIQ][SUHZR][AE]")) {
        return true;
    }
    return is_harwell_boeing(source->head, "R[SUZ]A")
               ? refuse_format(source, "Harwell-Boeing", FROM_HARWELL_BOEING, output)
               : REFUSE(source, "this Harwell-Boeing file holds no real, square, assembled "
                                "matrix; the collections have each file as .mtx too");
}
