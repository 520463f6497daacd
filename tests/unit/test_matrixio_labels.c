// Systems with every mix of index, header and b that pandas, R and NumPy write. Each is read
// rightly or refused, unless its bytes are also an ordinary file of another system.
#include "unit.h"

#include "text_file.h"

#include "core/random.h"

#include <string.h>

enum { LARGEST_N = 8, TEXT_CAPACITY = 4096 };

enum row_index { NO_INDEX, FROM_0, FROM_1, YEARS, SHUFFLED, ROW_NAMES, INDEX_KINDS };
enum column_header { NO_HEADER, NUMBERS, V_NAMES, X_NAMES, HEADER_KINDS };
enum place_of_b { NO_B, LAST, NAMED_LAST, NAMED_FIRST, NAMED_SECOND, JOINED, OWN_FILE, B_KINDS };
enum number_kind { WHOLE, WHOLE_FLOATS, FRACTIONS, NUMBER_KINDS };

static const struct table_writer {
    const char *name, *separator;
    const char *corner; // NULL where the header has no cell above the index
    const char *quote;  // around names
    char style;         // printf's e or g, or 0 for pandas' own, which keeps 4.0
} WRITERS[] = {
    {"to_csv", ",", "", "", 0},
    {"to_csv(sep='\\t')", "\t", "", "", 0},
    {"to_csv(sep=';')", ";", "", "", 0},
    {"to_csv(index_label=False)", ",", NULL, "", 0},
    {"to_csv(index_label='equation')", ",", "equation", "", 0},
    {"read_csv, then to_csv", ",", "Unnamed: 0", "", 0},
    {"write.csv", ",", "\"\"", "\"", 'g'},
    {"write.csv(quote=FALSE)", ",", "", "", 'g'},
    {"write.table", " ", NULL, "\"", 'g'},
    {"write.table(quote=FALSE)", " ", NULL, "", 'g'},
    {"savetxt", " ", "#", "", 'e'},
    {"savetxt(fmt='%g', delimiter=',')", ",", "#", "", 'g'},
};

struct written_system {
    const struct table_writer *writer;
    enum row_index index;
    enum column_header header;
    enum place_of_b b;
    enum number_kind numbers;
    uint64_t n, seed;
};

// Column n is b. The diagonal is large, as it is in a system that can be solved.
static double value_at(const struct written_system *system, uint64_t row, uint64_t column) {
    const uint64_t bits = random_bits(system->seed, row * (LARGEST_N + 1) + column);
    return (double)(bits % 19) - 9 + (row == column ? 40 : 0) +
           (system->numbers == FRACTIONS ? (double)(1 + (bits >> 8) % 7) / 8 : 0);
}

static void write_label(FILE *file, const struct written_system *system, uint64_t row) {
    static const int SHUFFLE[LARGEST_N] = {7, 3, 9, 1, 12, 0, 5, 4};
    const int numbers[INDEX_KINDS] = {[FROM_0] = (int)row,
                                      [FROM_1] = (int)row + 1,
                                      [YEARS] = 2001 + (int)row,
                                      [SHUFFLED] = SHUFFLE[row]};
    const char *quote = system->writer->quote;
    fprintf(file, system->index == ROW_NAMES ? "%srow_%d%s%s" : "%s%d%s%s", quote,
            system->index == ROW_NAMES ? (int)row : numbers[system->index], quote,
            system->writer->separator);
}

static void write_header(FILE *file, const struct written_system *system, const uint64_t *columns,
                         uint64_t count) {
    static const char *const STEMS[] = {[NUMBERS] = "", [V_NAMES] = "V", [X_NAMES] = "x"};
    const struct table_writer *writer = system->writer;
    if (writer->corner && *writer->corner == '#') {
        fputs("# ", file);
    } else if (system->index != NO_INDEX && writer->corner) {
        fprintf(file, "%s%s", writer->corner, writer->separator);
    }
    for (uint64_t j = 0; j < count; j++) {
        const bool is_b = columns[j] == system->n && system->b != LAST;
        const bool numbered_b = system->header == NUMBERS && system->b >= JOINED;
        fputs(writer->quote, file);
        if (is_b) {
            fputs(numbered_b ? "0" : "b", file);
        } else {
            fprintf(file, "%s%d", STEMS[system->header],
                    (int)columns[j] + (system->header != NUMBERS));
        }
        fprintf(file, "%s%s", writer->quote, j + 1 < count ? writer->separator : "\n");
    }
}

static size_t write_table(char *text, const struct written_system *system, const uint64_t *columns,
                          uint64_t count) {

    FILE *file = fmemopen(text, TEXT_CAPACITY, "w");
    if (system->header != NO_HEADER) {
        write_header(file, system, columns, count);
    }
    for (uint64_t i = 0; i < system->n; i++) {
        if (system->index != NO_INDEX) {
            write_label(file, system, i);
        }
        for (uint64_t j = 0; j < count; j++) {
            const char style = system->writer->style;
            fprintf(file,
                    style == 'e'                                ? "%.18e"
                    : !style && system->numbers == WHOLE_FLOATS ? "%.1f"
                                                                : "%.15g",
                    value_at(system, i, columns[j]));
            fputs(j + 1 < count ? system->writer->separator : "\n", file);
        }
    }
    fclose(file);
    return strlen(text);
}

static bool can_be_written(const struct written_system *system) {
    const char *corner = system->writer->corner;
    const bool needs_header = system->b > LAST && system->b != OWN_FILE;
    return (system->header != NO_HEADER || !needs_header) &&
           (system->b != JOINED || system->header == NUMBERS) &&
           (!corner || *corner != '#' || system->index == NO_INDEX);
}

// Nothing marks the labels, and they could well have been typed as the values of a system.
static bool is_also_ordinary(const struct written_system *system) {
    const bool whole = system->numbers == WHOLE ||
                       (system->numbers == WHOLE_FLOATS && system->writer->style == 'g');
    const bool unmarked = !*system->writer->quote && system->header == NO_HEADER;
    const bool typed_index = system->index == SHUFFLED ? whole || system->n == 2
                             : system->index == FROM_1
                                 ? system->n <= (whole ? 6 : 3)
                                 : system->index == FROM_0 && whole && system->n == 2;
    // 0,1,0 is also the first row of a permutation.
    return (unmarked && system->b == NO_B && typed_index) ||
           (system->b == JOINED && system->n == 2 && whole && system->index == NO_INDEX &&
            !*system->writer->quote);
}

// The writers' defaults, and whatever has names for all its columns and no index, show what they
// are.
static bool must_be_read(const struct written_system *system) {
    const struct table_writer *writer = system->writer;
    const bool shows_index = *writer->quote || (writer->corner && strchr("U", *writer->corner));
    if (system->index != NO_INDEX) {
        return shows_index && system->header != NO_HEADER &&
               (system->header != NUMBERS || (system->index == FROM_0 && writer->corner));
    }
    return system->header != NUMBERS && system->b <= NAMED_LAST && system->b != LAST;
}

static bool is_right(const struct written_system *written, const struct linear_system *read) {
    const uint64_t n = written->n;
    bool right = read->n == n && read->rhs_count == 1 &&
                 (read->rhs_origin == RHS_ROW_SUMS) == (written->b == NO_B);
    for (uint64_t i = 0; right && i < n * n; i++) {
        right = read->a[i] == value_at(written, i / n, i % n) &&
                (written->b == NO_B || read->b[i / n] == value_at(written, i / n, n));
    }
    return right;
}

static void expect_right_or_refused(const struct written_system *written) {
    const uint64_t n = written->n;
    const uint64_t b_at = written->b == NAMED_FIRST ? 0 : written->b == NAMED_SECOND ? 1 : n;
    uint64_t columns[LARGEST_N + 1];
    for (uint64_t j = 0; j <= n; j++) {
        columns[j] = j == b_at ? n : j - (j > b_at);
    }
    char a[TEXT_CAPACITY];
    char b[TEXT_CAPACITY] = "";
    const bool apart = written->b == OWN_FILE;
    const size_t a_size = write_table(a, written, columns, n + (written->b != NO_B && !apart));
    const size_t b_size = apart ? write_table(b, written, &n, 1) : 0;
    struct linear_system read;
    struct error error = {0};
    const bool was_read =
        system_from_bytes(a, a_size, apart ? b : NULL, b_size, LABELS_AUTO, &read, &error);
    const bool fine = was_read ? is_right(written, &read) || is_also_ordinary(written)
                               : error.kind == ERROR_INPUT && !must_be_read(written);
    system_free(&read);
    if (!fine) {
        fail_msg("%s: %s\n%s%s", written->writer->name, was_read ? "misread" : error.message, a, b);
    }
}

TEST(no_mix_of_labels_is_misread) {
    static const uint64_t SIZES[] = {2, 3, 4, LARGEST_N};
    const uint64_t mixes =
        COUNT_OF(WRITERS) * COUNT_OF(SIZES) * INDEX_KINDS * HEADER_KINDS * B_KINDS * NUMBER_KINDS;
    for (uint64_t mix = 0; mix < mixes; mix++) {
        uint64_t rest = mix;
        int digits[6];
        const uint64_t bases[] = {COUNT_OF(WRITERS), INDEX_KINDS,  HEADER_KINDS,
                                  B_KINDS,           NUMBER_KINDS, COUNT_OF(SIZES)};
        for (size_t i = 0; i < COUNT_OF(digits); rest /= bases[i++]) {
            digits[i] = (int)(rest % bases[i]);
        }
        const struct written_system written = {&WRITERS[digits[0]], digits[1], digits[2],
                                               digits[3],           digits[4], SIZES[digits[5]],
                                               random_mix(mix)};
        if (can_be_written(&written)) {
            expect_right_or_refused(&written);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_mix_of_labels_is_misread)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
