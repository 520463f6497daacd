// Formats that have no reader here: each is refused by name, with a command that converts it.
#include "matrixio/formats.h"

#include <regex.h>
#include <string.h>

#define PIPED_IN " | gpubench gaussian -f -"
#define TO_NPY(imports, matrix)                                                                    \
    "python3 -c 'import sys, numpy" imports "; numpy.save(\"A.npy\", " matrix ")' "
#define FROM_SPREADSHEET                                                                           \
    TO_NPY(", pandas", "pandas.read_excel(sys.argv[1], header=None).to_numpy(float)")
#define FROM_MATLAB                                                                                \
    TO_NPY(", scipy.io, scipy.sparse",                                                             \
           "scipy.sparse.coo_matrix(scipy.io.loadmat(sys.argv[1])[\"A\"]).toarray()")

struct foreign_format {
    const char *magic;
    const char *contains; // NULL, or what the head must hold as well
    const char *name;
    const char *before, *after; // the command, around the file's name
};

static const struct foreign_format FORMATS[] = {
    {"MATLAB 7.3", NULL, "a MATLAB 7.3 .mat file",
     TO_NPY(", h5py", "h5py.File(sys.argv[1])[\"A\"][()].T"), ""},
    {"MATLAB 5.0", NULL, "a MATLAB .mat file", FROM_MATLAB, ""},
    {"\x89HDF", NULL, "an HDF5 file", TO_NPY(", h5py", "h5py.File(sys.argv[1])[\"A\"][()]"), ""},
    {"PK\x03\x04", "indices.npy", "a sparse .npz file from SciPy",
     TO_NPY(", scipy.sparse", "scipy.sparse.load_npz(sys.argv[1]).toarray()"), ""},
    {"PK\x03\x04", "format.npy", "a sparse .npz file from SciPy",
     TO_NPY(", scipy.sparse", "scipy.sparse.load_npz(sys.argv[1]).toarray()"), ""},
    {"PK\x03\x04", ".npy", "a NumPy .npz archive of .npy files", "python3 -m zipfile -e ", " ."},
    {"PK\x03\x04", "opendocument", "an .ods spreadsheet", FROM_SPREADSHEET, ""},
    {"PK\x03\x04", ".xml", "an Excel .xlsx workbook", FROM_SPREADSHEET, ""},
    {"PK\x03\x04", "_rels/", "an Excel .xlsx workbook", FROM_SPREADSHEET, ""},
    {"PK\x03\x04", NULL, "a zip archive", "python3 -m zipfile -e ", " ."},
    {"\xD0\xCF\x11\xE0", NULL, "an Excel .xls workbook", FROM_SPREADSHEET, ""},
    {"BZh", "1AY&SY", "compressed with bzip2", "bzip2 -dc ", PIPED_IN},
    {"\xFD\x37zXZ", NULL, "compressed with xz", "xz -dc ", PIPED_IN},
    {"\x28\xB5\x2F\xFD", NULL, "compressed with zstd", "zstd -dc ", PIPED_IN},
    {"\x1F\x8B", NULL, "compressed with gzip twice", "gzip -dc ", PIPED_IN},
};

// Version 4 has no magic number.
static const struct foreign_format OLD_MATLAB = {
    .name = "a MATLAB .mat file", .before = FROM_MATLAB, .after = ""};

static const struct foreign_format HARWELL_BOEING = {
    .name = "a Harwell-Boeing or Rutherford-Boeing file (the collections have each as .mtx too)",
    .before = TO_NPY(", scipy.io", "scipy.io.hb_read(sys.argv[1]).toarray()"),
    .after = "",
};

void append_command(const struct byte_source *source, const char *before, const char *after) {
    error_append(source->error, "%s'%s", before, *source->name == '-' ? "./" : "");
    for (const char *c = source->name; *c; c++) {
        error_append(source->error, *c == '\'' ? "%c\\''" : "%c", *c);
    }
    error_append(source->error, "'%s", after);
}

// A title, a line of counts, and then the matrix's type, such as RUA, with its size.
static bool is_harwell_boeing(const char *head) {
    regex_t pattern;
    if (regcomp(&pattern, "^[^\n]*\n( +[0-9]+){4,5}[ \r]*\n[RCPIQ][SUHZR][AE]( +[0-9]+){3}",
                REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) {
        return false;
    }
    bool matches = regexec(&pattern, head, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

static const struct foreign_format *identify(const struct byte_source *source) {
    for (const struct foreign_format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS);
         format++) {
        if (source_has_magic(source, 0, format->magic) &&
            (!format->contains ||
             memmem(source->head, source->head_size, format->contains, strlen(format->contains)))) {
            return format;
        }
    }
    if (has_ending(source->name, ".mat") && strlen(source->head) < source->head_size) {
        return &OLD_MATLAB;
    }
    return is_harwell_boeing(source->head) ? &HARWELL_BOEING : NULL;
}

bool refuse_foreign_format(const struct byte_source *source) {
    const struct foreign_format *format = identify(source);
    if (!format) {
        return true;
    }
    error_record(source->error, ERROR_INPUT,
                 "%s: this is %s, which gpubench does not read; convert it with: ", source->name,
                 format->name);
    append_command(source, format->before, format->after);
    return false;
}
