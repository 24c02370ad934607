/* The .approx instructions, whose bits PTX leaves open. These are nearly correctly rounded, and use only IEEE's basic
 * operations, because libm's last bits differ between hosts. */
#include <math.h>

#include "sim/isa/rule.h"

/* The nearest integer, for magnitudes below 2^51. */
SB_INLINE double nearest_integer(double x)
{
    return (x + 0x1.8p52) - 0x1.8p52;
}

/* e^x - 1 by its series, to 10^-11 where |x| < 0.35. */
SB_INLINE double small_expm1(double x)
{
    double tail = 1. / 120 + x * (1. / 720 + x * (1. / 5040 + x * (1. / 40320 + x * (1. / 362880))));
    return x * (1 + x * (1. / 2 + x * (1. / 6 + x * (1. / 24 + x * tail))));
}

SB_INLINE double power_of_two(float x)
{
    uint32_t bits = f32_bits(x), limit = f32_bits(200);
    uint32_t is_huge = ((bits & ~SB_F32_SIGN) > limit) & ~f32_is_nan(bits);
    double bounded = as_f32(pick32(is_huge, (bits & SB_F32_SIGN) | limit, bits));
    double whole = nearest_integer(bounded);
    double scale = as_f64(f64_bits(whole + (0x1p52 + 1023)) << 52);
    return (1 + small_expm1((bounded - whole) * G_LN2)) * scale;
}

SB_INLINE double logarithm(double x)
{
    if (x == 0)
        return -INFINITY;
    if (!(x > 0) || x == INFINITY)
        return x < 0 ? NAN : x;
    /* x = m * 2^exponent with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)). */
    int64_t exponent = (int64_t)(f64_bits(x) - f64_bits(G_SQRT2 / 2)) >> 52;
    double m = as_f64(f64_bits(x) - ((uint64_t)exponent << 52));
    double t = (m - 1) / (m + 1), u = t * t;
    double series = 1 + u * (1. / 3 + u * (1. / 5 + u * (1. / 7 + u * (1. / 9 + u * (1. / 11)))));
    return (double)exponent + t * series * (2 / G_LN2);
}

/* sin(x + 2 pi * phase) */
SB_INLINE double sine(double x, double phase)
{
    if (x == 0 && phase == 0)
        return x;
    double turns = x * (0.5 / G_PI);
    turns = (turns - rint(turns)) + phase;
    if (fabs(turns) > 0.25)
        turns = copysign(0.5, turns) - turns;
    double t = turns * (2 * G_PI), u = t * t;
    double tail = 1. / 362880 - u * (1. / 39916800 - u * (1. / 6227020800));
    return t * (1 - u * (1. / 6 - u * (1. / 120 - u * (1. / 5040 - u * tail))));
}

SB_INLINE double hyperbolic_tangent(float x)
{
    float size = fabsf(x);
    double grown = size < 0.17F ? small_expm1(2.0 * size) : power_of_two(size * (float)(2 / G_LN2)) - 1;
    return copysign(grown / (grown + 2), x);
}

SB_INLINE uint32_t finish(const SbModifiers *modifiers, double value)
{
    return f32_flush(has(modifiers, SB_FTZ), f32_result((float)value));
}

/* div.approx multiplies by a reciprocal, which vanishes for a divisor above 2^126. */
SB_INLINE float quotient(float a, float b)
{
    uint32_t vanishes = fabsf(b) > 0x1p126F;
    return as_f32(pick32(vanishes, f32_bits(a * copysignf(0, b)), f32_bits(a / b)));
}

SB_UNARY(ex2, uint32_t, uint32_t, finish(modifiers, power_of_two(as_f32(a))));
SB_UNARY(lg2, uint32_t, uint32_t, finish(modifiers, logarithm(f32_operand(modifiers, a))));
SB_UNARY(sin32, uint32_t, uint32_t, finish(modifiers, sine(as_f32(f32_flush(1, a)), 0)));
SB_UNARY(cos32, uint32_t, uint32_t, finish(modifiers, sine(as_f32(a), 0.25)));
SB_UNARY(tanh32, uint32_t, uint32_t, finish(modifiers, hyperbolic_tangent(as_f32(a))));
SB_UNARY(rsqrt32, uint32_t, uint32_t, finish(modifiers, 1 / sqrt((double)f32_operand(modifiers, a))));
SB_BINARY(div32, uint32_t, uint32_t, uint32_t,
          finish(modifiers, quotient(f32_operand(modifiers, a), f32_operand(modifiers, b))));

static uint64_t on_halves(const SbModifiers *modifiers, uint64_t bits, double (*function)(float))
{
    const SbScalar *type = modifiers->types[0];
    uint64_t results = 0;
    for (unsigned shift = 0; shift < 16U * type->count; shift += 16) {
        uint64_t result =
            sb_scalar_encode(type, function((float)sb_scalar_decode(type, bits >> shift)), SB_NEAREST_EVEN);
        bool flushed = has(modifiers, SB_FTZ) && result >> type->fraction_bits == 0;
        results |= (flushed ? 0 : result) << shift;
    }
    return results;
}

static double half_power_of_two(float x)
{
    return power_of_two(x);
}

static double half_hyperbolic_tangent(float x)
{
    return hyperbolic_tangent(x);
}

SB_BY_LANE(ex2_half)
{
    return on_halves(modifiers, lane->a, half_power_of_two);
}

SB_BY_LANE(tanh_half)
{
    return on_halves(modifiers, lane->a, half_hyperbolic_tangent);
}

/* The .ftz.f64 forms read and write only the upper word, as a seed for Newton's method. */
static double upper_word(uint64_t bits)
{
    return as_f64(bits & (bits & SB_F64_INFINITY ? 0xffffffff00000000 : SB_F64_SIGN));
}

static uint64_t seed(double value)
{
    return isnan(value) ? 0x7fffffff00000000 : f64_bits(upper_word(f64_bits(value)));
}

SB_BY_LANE(rcp_seed)
{
    return seed(1 / upper_word(lane->a));
}

SB_BY_LANE(rsqrt_seed)
{
    return seed(1 / sqrt(upper_word(lane->a)));
}

SB_BY_LANE(rsqrt64)
{
    double value = 1 / sqrt(as_f64(lane->a));
    return f64_is_nan(lane->a) ? lane->a | SB_F64_QUIET : isnan(value) ? SB_F64_NAN : f64_bits(value);
}

const SbRule sb_approximate_rules[] = {
    {"ex2 approx [ftz] f32", "T = T", .loop = &ex2},
    {"ex2 approx f16|f16x2", "T = T", .loop = &ex2_half},
    {"ex2 approx ftz bf16|bf16x2", "T = T", .loop = &ex2_half},
    {"lg2 approx [ftz] f32", "T = T", .loop = &lg2},
    {"sin approx [ftz] f32", "T = T", .loop = &sin32},
    {"cos approx [ftz] f32", "T = T", .loop = &cos32},
    {"tanh approx f32", "T = T", .loop = &tanh32},
    {"tanh approx f16|f16x2|bf16|bf16x2", "T = T", .loop = &tanh_half},
    {"div approx [ftz] f32", "T = T T", .loop = &div32},
    {"rsqrt approx [ftz] f32", "T = T", .loop = &rsqrt32},
    {"rsqrt approx f64", "T = T", .loop = &rsqrt64},
    {"rsqrt approx ftz f64", "T = T", .loop = &rsqrt_seed},
    {"rcp approx ftz f64", "T = T", .loop = &rcp_seed},
    {0},
};
