// The special functions, held to the greatest error that the PTX manual gives for each.
#include "workloads/coretest/reference/models.h"

#include <math.h>

// Healthy cards go a little past the manual's figures. Over all inputs on Hopper, the worst is a
// cosine, by 3.5%.
static const double MARGIN = 1.25;

struct approximation {
    double exact;
    double absolute_error, relative_error;
};

static struct approximation circular(double exact, double angle) {
    if (fabs(angle) <= 2 * M_PI) {
        return (struct approximation){exact, exp2(-20.5), 0};
    }
    return (struct approximation){exact, fabs(angle) <= 100 * M_PI ? exp2(-14.7) : INFINITY, 0};
}

static double by_format(struct number_type type, double fp32, double fp16, double bf16) {
    return type.bits > 16 ? fp32 : type.exponent_bits == 5 ? fp16 : bf16;
}

static struct approximation approximate(const struct instruction *instruction, double x, double y) {
    const struct number_type type = instruction->source;
    // The fp64 forms read and write only 20 bits of mantissa, and no error is given for them.
    const double root_error = type.bits == 64 ? 0x1p-18 : exp2(-22.9);
    switch (instruction->operation) {
    case OP_ex2:
        return (struct approximation){exp2(x), 0, by_format(type, 0x1p-22, exp2(-9.9), 0x1p-7)};
    case OP_lg2:
        return (struct approximation){log2(x), 0x1p-22, 0x1p-22};
    case OP_sin:
        return circular(sin(x), x);
    case OP_cos:
        return circular(cos(x), x);
    case OP_tanh:
        return (struct approximation){tanh(x), by_format(type, 0, exp2(-10.987), 0x1p-8),
                                      by_format(type, 0x1p-11, 0, 0)};
    case OP_div:
        return (struct approximation){x / y, 0, 0x1p-22};
    case OP_rcp:
        return (struct approximation){1 / x, 0, root_error};
    case OP_rsqrt:
        return (struct approximation){1 / sqrt(x), 0, root_error};
    default:
        return (struct approximation){sqrt(x), 0, root_error};
    }
}

struct expectation model_approximation(const struct instruction *instruction,
                                       struct lane_operands in) {
    const struct number_type type = instruction->source;
    const struct real operand = read_operand(instruction, in.a);
    const struct approximation f = approximate(instruction, real_to_double(operand),
                                               real_to_double(read_operand(instruction, in.b)));
    const double size = fabs(f.exact);
    // The manual counts some errors from the rounded result, so one last place is added.
    const double last_place = ldexp(size, -type.mantissa_bits);
    const double least_normal = ldexp(1, 1 - type_bias(type));
    const double underflow =
        size < 2 * least_normal ? least_normal : 0; // such a result may be flushed
    const double tolerance =
        MARGIN * (f.absolute_error + f.relative_error * size + last_place) + underflow;
    const struct expectation near = expect_near(type, f.exact, tolerance);
    const double greatest = ldexp(2 - ldexp(1, -type.mantissa_bits), type_bias(type));
    if (!isfinite(f.exact) || size - tolerance > greatest) {
        // An fp64 NaN whose payload is all in its low word is read as infinity.
        return open_if(type.bits == 64 && operand.kind == REAL_NAN, expect_bits(near.bits));
    }
    return open_if(size + tolerance > greatest, near);
}
