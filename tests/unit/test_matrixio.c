// The readers, case by case: what each form of a file gives, and what each fault is called.
#include "unit.h"

#include "text_file.h"

#include <math.h>
#include <string.h>

#define COORDINATE "%%MatrixMarket matrix coordinate real general\n"
#define ARRAY "%%MatrixMarket matrix array real general\n"
#define SQUARE "1.5 -2\n3 4000\n"

static const double A[] = {1.5, -2, 3, 4000};
static const double B[] = {0.25, 6};

static bool read_text(const char *matrix, const char *rhs, struct linear_system *system,
                      struct error *error) {
    return system_from_bytes(matrix, strlen(matrix), rhs, rhs ? strlen(rhs) : 0, LABELS_AUTO,
                             system, error);
}

static struct linear_system accepted(const char *matrix, const char *rhs) {
    struct linear_system system;
    struct error error = {0};
    if (!read_text(matrix, rhs, &system, &error)) {
        fail_msg("%s\n%s\n%s", error.message, matrix, rhs ? rhs : "");
    }
    assert_int_equal(error.kind, ERROR_NONE);
    return system;
}

static void expect_values(const char *text, const double *actual, const double *expected,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!actual || actual[i] != expected[i]) {
            fail_msg("value %zu is not %g in\n%s", i, expected[i], text);
        }
    }
}

static void expect_clean_system(const char *matrix, const char *rhs, enum rhs_origin origin) {
    static const double row_sums[] = {-0.5, 4003};
    struct linear_system system = accepted(matrix, rhs);
    assert_int_equal(system.n, 2);
    expect_values(matrix, system.a, A, 4);
    expect_values(rhs ? rhs : matrix, system.b, origin == RHS_ROW_SUMS ? row_sums : B, 2);
    assert_int_equal(system.rhs_origin, origin);
    assert_null(system.solution);
    system_free(&system);
}

static void expect_refusal(const char *matrix, const char *rhs, const char *cause) {
    struct linear_system system;
    struct error error = {0};
    if (read_text(matrix, rhs, &system, &error) || !strstr(error.message, cause)) {
        fail_msg("expected \"%s\", got \"%s\" for\n%s\n%s", cause, error.message, matrix,
                 rhs ? rhs : "");
    }
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_null(system.a);
}

static void files_that_hold_b(void **state) {
    static const char *const forms[] = {
        "2\n\n1.5 -2\n3 4000\n\n0.25 6\n",
        "2\r1.5\t-2\t\r3\t4000\t\r0.25\t6",
        "\uFEFF2\r\n1.5 -2\r\n3 4000\r\n0.25\r\n6\r\n",
        "2\n1.5 -2 3 4000 0.25 6\n",
        "2\n1.5\n-2\n3\n4000\n0.25 6\n",
        "2\n1.5 -2 3 4000\n0.25 6\n",
        "2.000e+00\n1.5 -2\n3 4000\n0.25 6\n",
        "System 1 of 2\n2,\n1.5,-2\n3,4000\n,\n0.25,6\n",
        "2;\n1,5;-2\n3;4000\n0,25;\n6;\n",
        "2\n1,5 -2\n3 4000\n0,25\n6\n",
        "2 # n\n1.5 -2\n% A ends\n3 4000 # row 2\n// b\n0.25 6\n",
        "1.5 -2 0.25\n3 4000 6\n",
        "2\n1.5 -2 0.25\n3 4000 6\n",
        "x1,x2,b\n1.5,-2,0.25\n3,4000,6\n",
        "Test 1\n1.5 -2 0.25\n3 4000 6\n",
        "2024-05-01\n1.5 -2 0.25\n3 4000 6\n",
        "Example 2: 2 equations\n1.5,-2,0.25\n3,4000,6\n",
        "\"1.5\",\" -2 \",\"0.25\",\"\"\n\"3\",\"4000\",\"6\",\"\"\n\"\",\"\"\n",
        "\"1,5\",-2,\"0,25\"\n3,4000,6\n",
        "sep=;\n1,5;-2;0,25\n3;4000;6\n",
        "1,5\t-2\t0,25\n3\t4000\t6\n",
        "1.5,\t-2,\t0.25\n3 , 4000 , 6\n",
        ",,,,\n,1.5,-2,0.25,\n,3,4000,6,\n",
        "x,b (kN),y\nm,kN,m\n1.5,0.25,-2\n3,6,4000\n",
        "x,y,b\n1.5,-2,0.25\n,,\n3,4000,6\n",
        "A title,,\n,,\n1.5,-2,0.25\n3,4000,6\n",
        "#####\n## A\n1.5 -2 0.25 ## first\n#### ####\n3 4000 6\n",
        "A = np.array(\n  [[1.5, -2], [np.int64(3), 4000]], dtype=float)\nb = tensor([.25, 6])\n",
        ">> A\nA =\n1.5 -2\n3 4000\n>> b = [.25; 6]\nb =\n0.25\n6\n",
        "1.5 -2 0.25;\n3 4000 6;\n",
        "+15E-1 \u22122. .25\n0.3d1 4.0D+03 006\n",
        "1.5\u00A0-2\u00A00.25\n3\u00A04000\u00A06\n",
        "```csv\n1.5,-2,0.25\n3,4000,6\n```\n",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        expect_clean_system(forms[i], NULL, RHS_IN_MATRIX_FILE);
    }
}

static void files_without_b(void **state) {
    static const char *const forms[] = {
        SQUARE,
        "a,b\n1.5,-2\n3,4000\n",
        "Matrix 2\n" SQUARE,
        "2 *\nA =\n0.75 -1\n1.5 2000\n",
        ",0,1\n0,1.5,-2\n1,3,4000\n",
        "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",3,4000\n",
        "\tx\ty\n0\t1.5\t-2\n1\t3\t4000\n",
        "id,x,y\n1,1.5,-2\n2,3,4000\n",
        "  [,1]\n[1,] 1.5\n[2,] 3.0\n  [,2]\n[1,] -2\n[2,] 4000\n",
        "# name: A\n# type: int32 matrix\n# ndims: 2\n 2 2\n1.5\n3\n-2\n4000\n",
        ARRAY "2 2\n1.5\n3\n-2\n4000\n",
        ARRAY "2 2\n1,5\n3\n-2\n4000\n",
        COORDINATE "2 2 4\n2 2 4000\n1 2 -2\n2 1 3\n1 1 1.5\n",
        COORDINATE "2 2 5\n1 1 1\n1 2 -2\n2 1 3\n2 2 4000\n1 1 0,5\n",
        "A title\n\n%MATRIXMARKET Matrix Coordinate Double General,,\n% note\n\n2,2,4\n"
        "1,1,1.5\n1,2,-2\n% more\n2,1,3\n2.0,2.0,4e3",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        expect_clean_system(forms[i], NULL, RHS_ROW_SUMS);
    }
}

static void b_from_its_own_file(void **state) {
    static const char *const forms[] = {
        "0.25\n6\n",
        "0.25,6",
        "b\r\n0.25\r\n6\r\n",
        "0,25;6\n",
        ARRAY "2 1\n0.25\n6\n",
        "2\n0.25\n6\n",
        "%%MatrixMarket vector coordinate real general\n2 2\n2 6\n1 0.25\n",
        ARRAY "1 2\n0.25\n6\n",
        COORDINATE "2 1 2\n2 1 6\n1 1 0.25\n",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        expect_clean_system(SQUARE, forms[i], RHS_IN_OWN_FILE);
    }
    expect_clean_system("2\n" SQUARE, forms[0], RHS_IN_OWN_FILE);
    expect_clean_system("2\n" SQUARE "7 8\n9 10\n", forms[0], RHS_IN_OWN_FILE);
    expect_clean_system("1,5;-2\n3;4000\n", "0,25\n6\n", RHS_IN_OWN_FILE);

    expect_refusal(SQUARE, "1\n2\n3\n", ":3: b must be one column or one row of n = 2");
    expect_refusal(SQUARE, "1,5\n2,5\n", "decimal commas");
    expect_refusal(SQUARE, "nan\n2\n", ":1: 'nan'");
    expect_refusal(SQUARE, ARRAY "3 1\n1\n2\n3\n", ":2: b must be one column");
    expect_refusal(SQUARE, "%%MatrixMarket matrix array real symmetric\n2 1\n1\n2\n", "not square");
    expect_refusal(SQUARE, "0,0.25\n1,6.0\n", "--labels rows");
    expect_refusal(",x,y\n1,4,1\n0,1,5\n", ",b\n0,11\n1,6\n", "row 1 is '0' here, but '1'");
    expect_refusal("0,1,2\n4,1,6\n1,5,11\n", "0\n6\n11\n", "--labels columns");
    expect_refusal(SQUARE, "", "empty");

    expect_clean_system(",x,y\np,1.5,-2\nq,3,4000\n", "p,q\n0.25,6\n", RHS_IN_OWN_FILE);
    expect_refusal(",x,y\np,4,1\nq,1,5\n", "q,p\n11,6\n", "the matrix's in another order");
    expect_refusal(",x,y\np,4,1\nq,1,5\n", ",q,p\n0,11,6\n", "the matrix's in another order");
    expect_clean_system("1,5;-2\n3;4000\n", "0.25\n6\n", RHS_IN_OWN_FILE);
    expect_refusal("1,5;-2\n3;4000\n", "6\n1.250\n", ":2: the matrix has decimal commas");
}

static void symmetries_and_small_sizes(void **state) {
    static const struct {
        const char *text;
        uint64_t n;
        double a[9];
    } cases[] = {
        {"%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n",
         3,
         {1, 2, 3, 2, 4, 5, 3, 5, 6}},
        {"%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
         3,
         {0, -1, -2, 1, 0, -3, 2, 3, 0}},
        {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", 2, {1, 1, 1, 0}},
        {"%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 2 5\n", 2, {0, 5, -5, 0}},
        {"3\n1 2 3 4 5\n6 7 8 9 1\n2 3\n", 3, {1, 2, 3, 4, 5, 6, 7, 8, 9}},
        {"3\n1 2\n3\n4 5\n6\n7 8\n9\n1 2\n3\n", 3, {1, 2, 3, 4, 5, 6, 7, 8, 9}},
        {"1,2,3\n4,5,6\n7,8,10\n", 3, {1, 2, 3, 4, 5, 6, 7, 8, 10}},
        // Typed systems whose first row or column happens to count.
        {"1 2 3 4\n2 1 0 3\n3 1 1 5\n", 3, {1, 2, 3, 2, 1, 0, 3, 1, 1}},
        {"1,.5,1.5,2.5\n2,1.5,.5,3.5\n3,2.5,2.5,1.5\n", 3, {1, .5, 1.5, 2, 1.5, .5, 3, 2.5, 2.5}},
        {"x,y,z,b\n0,2,3,4\n1,1,0,3\n2,1,1,5\n", 3, {0, 2, 3, 1, 1, 0, 2, 1, 1}},
        {"A and b\n4 2 3 4\n2 1 0 3\n3 1 1 5\n", 3, {4, 2, 3, 2, 1, 0, 3, 1, 1}},
        {"0 1 2\n1 0 3\n4 -3 8\n\n1 2 3\n", 3, {0, 1, 2, 1, 0, 3, 4, -3, 8}},
        {"0 1 2\n1 0 3\n", 2, {0, 1, 1, 0}},
        {"5.000e+00\n\n", 1, {5}},
        {"# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n3\n4\n", 2, {3, 0, 0, 4}},
        {"A =\n  0 1 2\n  1 0 3\n  4 -3 8\n", 3, {0, 1, 2, 1, 0, 3, 4, -3, 8}},
        {"Matrix without b\n4 1 2\n1 0 3\n4 -3 8\n", 3, {4, 1, 2, 1, 0, 3, 4, -3, 8}},
        {"5 10\n", 1, {5}},
        {"1\n5 10\n", 1, {5}},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct linear_system system = accepted(cases[i].text, NULL);
        assert_int_equal(system.n, cases[i].n);
        expect_values(cases[i].text, system.a, cases[i].a, system.n * system.n);
        system_free(&system);
    }
}

static void faults_are_named_with_their_line(void **state) {
    static const char *const cases[][2] = {
        {"", ":1: the file is empty"},
        {"only words\n", ":1: the file holds no numbers"},
        {"\xFF\xFE"
         "2",
         ":1: the file is in UTF-16"},
        {"1 2\r\n\r\n3 4x\r\n", ":3: '4x' (cell 2) is not a number"},
        {"1 2\r3 1e\r", ":2: '1e'"},
        {"1 2\n3 0x10\n", ":2: '0x10'"},
        {"1 2\n3 4-5\n", ":2: '4-5'"},
        {"1 2\n3 4 %\n", ":2: '%'"},
        {"1 2\n3 \x1B[0m\n", ":2: '\\x1B[0m'"},
        {"1 2\n3 \"4\n", ":2: '4' (cell 2) has no closing quote"},
        {"1 2\n3 -INF\n", ":2: '-INF' (cell 2) is not finite"},
        {"1 2\n3 1e999\n", ":2: '1e999' (cell 2) is beyond the range of fp64"},
        {"1 2\n3 1e99999999999999999999\n", "beyond the range"},
        {"1e308 1e308\n3 4\n", "A times ones is beyond the range"},
        {"(1+2j) (3+0j)\n(1+2j) (4+0j)\n", ":1: '(1+2j)' (cell 1) is complex"},
        {"1,2,3\n4,,6\n", ":2: cell 2 is empty"},
        {",1,2\n3,4,\n", ":1: cell 1 is empty"},
        {"1,2\n3 4,5,6\n", ":2: '3 4'"},
        {"1 2\n3\n", ":2: too few numbers"},
        {"1 2\n3 4 5\n", ":2: too many numbers"},
        {"1 2\n3 4\n5 6\n", ":3: the table is not square: it is 3 by 2"},
        {"1 2 3 4 5 6\n", "not square: it is 1 by 6"},
        // A faulty first row must not pass for a title.
        {"nan nan nan\n4 5 6\n7 8 10\n", ":1: 'nan'"},
        {"one 2 3\n4 5 6\n7 8 10\n", ":1: 'one'"},
        {"one,two,3\n4,5,6\n7,8,10\n", ":1: 'one'"},
        {"#N/A,2,3\n4,5,6\n7,8,10\n", ":1: '#N/A'"},
        {"1 2-3\n4 5 6\n7 8 10\n", ":1: '2-3'"},
        {"1,,3\n4,5,6\n7,8,10\n", ":1: cell 2 is empty"},
        {"2x\n1 2\n3 4\n5 6\n", ":1: '2x'"},
        {"sqrt(4) sqrt(1) sqrt(2)\n4 5 6\n7 8 10\n", ":1: 'sqrt(4)'"},
        {"\u20AC1 \u20AC2 \u20AC3\n4 5 6\n7 8 10\n", ":1: '\\xE2"},
        {"x,y,b\n1,2x,3\n4,5,6\n7,8,10\n", ":2: '2x'"},
        {"p,4,1,2\nq,1,5,1\nr,2,1,6\n", "pass --labels rows"},
        // Nor a row or column be lost as empty, or as a comment.
        {",,\n4,5,6\n7,8,10\n", ":1: this row is empty"},
        {"4\t5\t6\n7\t8\t10\n\t\t\n", ":3: this row is empty"},
        {"####,####,####\n4,5,6\n7,8,10\n", ":1: '####'"},
        {"4;5;6\n#NV;2;3\n7;8;10\n", ":2: '#NV'"},
        {"4\t1\t###\n1\t5\t###\n", ":1: '###'"},
        {"\t1\t2\t5\n3\t\t4\t6\n5\t6\t\t7\n", ":2: other cells are empty"},
        // Nor code be skipped.
        {"A = np.transpose(np.array([[1, 2], [3, 4]]))\n", ":1: 'np.transpose'"},
        {"A = sqrt(\n[1 2; 3 4])\n", ":1: 'sqrt'"},
        {"A = 2 *\n[1 2; 3 4]\n", ":2: a factor"},
        {"np.array([[1, 2], [3, 4]], dtype=float).T\n", ":1: '.T' follows"},
        {"np.array([[1.5, 2], [3, 4]], dtype=int)\n", ":1: 'dtype=int)' follows"},
        {"[[1, 2], [3, np.int64(4.5)]]\n", ":1: 'np.int64(4.5)'"},
        {"A = [1 2; 3 4]\nx = [1; 2]\n", "name them A and b"},
        {"A = [1 2; 3 4]\nA = [1 2; 3 5]\n", "name them A and b"},
        {">> A\nA =\n4 1\n1 5\n>> b = [6; 11];\n", ":5: b is given only at a prompt"},
        {">>> b = np.array([6, 11])\n>>> A\n[[4, 1], [1, 5]]\n", ":1: b is given only at a prompt"},
        {"b(1) = 6\nb(2) = 11\nA = [4 1; 2 5]\n", ":1: this line seems to give b"},
        {"b = np.ones(n)\nA = [[4, 1], [2, 5]]\n", ":1: this line seems to give b"},
        {"b = [pi; e]\nA = [4 1; 2 5]\n", ":1: this line seems to give b"},
        // Nor names be ignored.
        {"# x1,b,x2\n4,6,1\n1,11,5\n", "a column b that is not the last"},
        {"x,y,b\n4,6,1\n1,11,5\n3,2,2\n", "a column is named b"},
        {"x y b\n4 6 1\n1 11 5\n3 2 2\n", "a column is named b"},
        {"time,p,q,r\n10,4,1,2\n20,1,5,1\n30,2,1,6\n", "the first column could hold labels"},
        {"x\ty\tb\n4\t1\t\n1\t5\t\n", "the column named for b has none"},
        {"x,y,b\n,1,6\n,5,11\n", "the column named first has none"},
        {",p,q,r\n0,,1,2\n1,,5,1\n", "the column named first has none"},
        {"y,x1,x2\n6,4,1\n11,1,5\n", "the first column could hold labels"},
        {"b,x,y,\n6,4,1,1\n11,1,5,2\n", "not square"},
        {",x,y,b\n0,4,1,\n1,1,5,\n", ":2: too few numbers: the column named for b"},
        {",,1,2\n0,4,1,6\n1,1,5,11\n", "--labels both"},
        // Nor labels for values.
        {"0 11 12 13\n1 4 1 2\n2 1 5 1\n3 2 1 6\n", "--labels both"},
        {"0,1,2\n1.5,2,3\n4,5,6\n", ":1: the first row could hold labels or values"},
        {"x,0,1\n4,5,6\n7,8,10\n", ":2: the first line seems to name the columns"},
        {"x,y,b\n1.5,2,\n3,4,\n", "the column named for b has none"},
        // Commas and spaces within numbers.
        {"1,5,2,5\n3,5,4,5\n", "decimal commas"},
        {"1 2\n1,234 5\n", ":2: every comma within a number has three digits"},
        {"1.5;2\n3,5;4\n", ":2: cell 1 has a decimal comma, but line 1 has a decimal point"},
        {"2\n1,5\n2,5 3\n4 5\n", ":3: some commas separate numbers and others are decimal"},
        {"0,25\n148 1\n", ":2: this line's separators differ from those of line 1; commas"},
        {"5,-53\n-81,7 7\n", ":2: some commas separate"},
        {"1;2\n1.234,5;4\n", "thousands separators"},
        {"1\t2\n1 234\t4\n", ":2: the space in '1 234'"},
        // Rodinia's format.
        {"0\n", ":1: the size must be a whole number"},
        {"2.5\n1 2\n", ":1: the size must be a whole number"},
        {"131073\n1 2\n", ":1: n = 131073 is too large: the limit is 131072"},
        {"131072\n1 2\n", ":1: too few numbers: this line promises 17179869184"},
        {"2\n1 2\n3 4\n", ":3: too few numbers"},
        {"2\n1 2\n3 4\n5\n", ":4: too few numbers"},
        {"2\n1 2\n3 4\n5 6\n7\n", ":5: too many numbers for A and b"},
        {"2\n1 2\n3 4\n5 6\n7 8\n9\n", ":6: too many numbers"},
        {"2\n1 2 5\n", ":2: too few rows: 1, with n = 2"},
        {"3\n1 2 3\n4 5\n6 7 8 9\n1 2 3\n", ":3: too few numbers"},
        {"3\n1 2\n3 4 5\n6 7 8 9\n1 2 3\n", ":2: too few numbers"},
        {"3\n1 2 3\n4 5 6\n7 8 9\n1 2\n3 4 5 6\n", ":6: too many numbers"},
        // Matrix Market.
        {"%%MatrixMarket matrix array complex general\n1 1\n1 2\n", ":1: the matrix is complex"},
        {"%%MatrixMarket matrix array pattern general\n1 1\n", ":1: a pattern needs"},
        {"%%MatrixMarket matrix array real\n1 1\n1\n", ":1: the Matrix Market banner ends"},
        {"%%MatrixMarket matrix dense real general\n", "has 'dense' where it needs coordinate"},
        {"%%MatrixMarket matrix array integer general\n1 1\n1.5\n", ":3: 1.5 is not whole"},
        {COORDINATE, "expected the size line"},
        {COORDINATE "2 3 1\n1 1 1\n", ":2: the matrix is not square: it is 2 by 3"},
        {COORDINATE "2 2 -1\n", ":2: -1 cannot be the count of entries"},
        {COORDINATE "2 2 99999999999\n1 1 1\n", ":2: too few numbers"},
        {COORDINATE "4294967298 4294967298 1\n1 1 1\n", ":2: n = 4294967298 is too large"},
        {COORDINATE "2 2 2\n1 1 1\n0 2 1\n", ":4: row index 0 is out of range"},
        {COORDINATE "2 2 2\n1 1 1\n2 3 1\n", ":4: column index 3 is out of range"},
        {COORDINATE "2 2 2\n1 1 1\n1.5 2 1\n", ":4: row index 1.5"},
        {COORDINATE "2 2 2\n1 1 1\n2 2\n", ":4: too few numbers"},
        {COORDINATE "2 2 2\n1 1 1\n", ":3: too few entries: line 2 promises 2"},
        {COORDINATE "1 1 1\n1 1 1\n1 1 1\n", ":4: too many entries"},
        {COORDINATE "1 1 2\n1 1 1e308\n1 1 1e308\n", ":4: repeated entries add up beyond"},
        {COORDINATE "3 3 2\n1 1 1\n3 3 1\n", "singular: it has fewer entries than columns"},
        {"%%MatrixMarket matrix array real symmetric\n3 3\n4\n1\n2\n1\n5\n1\n2\n1\n6\n",
         "both triangles"},
        {ARRAY "2 2\n1 2\n3 4\n", ":3: too many numbers"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_refusal(cases[i][0], NULL, cases[i][1]);
    }
}

static void expect_uncertainty(struct written_precision precision, double value, double expected) {
    assert_true(fabs(written_uncertainty(precision, value) / expected - 1) < 1e-12);
}

static void precision_is_kept_for_each_group(void **state) {
    (void)state;
    const char *text = "2\n1 20\n3 4\n120.50 0.01\n1.2345e-7 -2e3\n";
    struct linear_system system = accepted(text, NULL);
    expect_values(text, system.solution, (const double[]){1.2345e-7, -2e3}, 2);
    expect_uncertainty(system.solution_written, 1.2345e-7, 0.5e-11);
    expect_uncertainty(system.solution_written, -2e3, 0.05);
    system_free(&system);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_that_hold_b),
        cmocka_unit_test(files_without_b),
        cmocka_unit_test(b_from_its_own_file),
        cmocka_unit_test(symmetries_and_small_sizes),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(precision_is_kept_for_each_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
