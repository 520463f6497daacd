// Recognises a c that is the right answer to another question.
#include "core/allocate.h"
#include "labs/diagnosis.h"

enum { ELEMENTS_TRIED = 4096 };

// A sum over i from `first` to `end` of left[row][i] * right[i][column].
struct product {
    const float *left, *right;
    bool left_transposed, right_transposed;
    uint64_t first, end;
};

static double product_element(struct problem problem, const struct product *product,
                              uint64_t index) {
    const uint64_t row = index / problem.columns;
    const uint64_t column = index % problem.columns;
    double sum = 0;
    for (uint64_t i = product->first; i < product->end; i++) {
        const uint64_t left =
            product->left_transposed ? i * problem.rows + row : row * problem.depth + i;
        const uint64_t right =
            product->right_transposed ? column * problem.depth + i : i * problem.columns + column;
        sum += (double)product->left[left] * product->right[right];
    }
    return sum;
}

// Odd, so that it does not keep to a few columns.
static uint64_t stride_of(const struct snapshot *snapshot) {
    return snapshot->c_count / ELEMENTS_TRIED | 1;
}

static bool holds_product(const struct snapshot *snapshot, uint64_t first_wrong,
                          struct product product) {
    if (!element_is_near(snapshot, first_wrong,
                         product_element(snapshot->problem, &product, first_wrong))) {
        return false;
    }
    for (uint64_t i = 0; i < snapshot->c_count; i += stride_of(snapshot)) {
        if (!element_is_near(snapshot, i, product_element(snapshot->problem, &product, i))) {
            return false;
        }
    }
    return true;
}

static char *recognise_product(const struct snapshot *snapshot, uint64_t first_wrong) {
    const float *a = snapshot->a;
    const float *b = snapshot->b;
    const uint64_t k = snapshot->problem.depth;
    const bool square = snapshot->problem.rows == k && snapshot->problem.columns == k;
    const struct {
        struct product product;
        const char *text;
    } known[] = {
        {{a, b, false, true, 0, k},
         "c is a times the transpose of b. Row i, column j of b is b[i * n + j]"},
        {{a, b, true, false, 0, k},
         "c is the transpose of a times b. Row i, column j of a is a[i * k + j]"},
        {{b, a, false, false, 0, square ? k : 0}, "c is b times a, and should be a times b"},
        {{a, b, false, false, k - 1, k},
         "each element holds only the last of its k products. Does the loop have = for +=?"},
        {{a, b, false, false, 1, k}, "each sum lacks its first term. Does the loop start at 0?"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].product.first < known[i].product.end &&
            holds_product(snapshot, first_wrong, known[i].product)) {
            return must_copy_text(known[i].text);
        }
    }
    for (uint64_t end = 1; end < k; end++) {
        if (holds_product(snapshot, first_wrong, (struct product){a, b, .end = end})) {
            return must_format("each sum stops after %u of its %u terms. Does the loop run to k, "
                               "with any last, partial tile?",
                               (unsigned)end, (unsigned)k);
        }
    }
    return NULL;
}

static bool holds_combination(const struct snapshot *snapshot, float of_a, float of_b) {
    for (uint64_t i = 0; i < snapshot->c_count; i++) {
        if (!element_is_near(snapshot, i, of_a * snapshot->a[i] + of_b * snapshot->b[i])) {
            return false;
        }
    }
    return true;
}

static char *recognise_elementwise(const struct snapshot *snapshot) {
    static const struct {
        float of_a, of_b;
        const char *text;
    } known[] = {{1, 1, "a + b"}, {1, -1, "a - b"}, {-1, 1, "b - a"}, {1, 0, "a"}, {0, 1, "b"}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (holds_combination(snapshot, known[i].of_a, known[i].of_b)) {
            return must_format("c is %s, and should be %s", known[i].text,
                               snapshot->operation == OPERATION_ADD ? "a + b" : "a - b");
        }
    }
    return NULL;
}

static bool holds_transpose(const struct snapshot *snapshot) {
    const uint64_t side = snapshot->problem.rows;
    if (side != snapshot->problem.columns) {
        return false;
    }
    for (uint64_t i = 0; i < snapshot->c_count; i++) {
        if (!element_is_near(snapshot, i, snapshot->expected[i % side * side + i / side])) {
            return false;
        }
    }
    return true;
}

char *recognise_mix_up(const struct snapshot *snapshot, uint64_t first_wrong) {
    if (holds_transpose(snapshot)) {
        return must_copy_text("c is the transpose of the answer, so row and column are swapped in "
                              "an index. An element is at row * width + column");
    }
    return snapshot->operation == OPERATION_MULTIPLY ? recognise_product(snapshot, first_wrong)
                                                     : recognise_elementwise(snapshot);
}
