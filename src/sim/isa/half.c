/* f16 and bf16 arithmetic, alone or in pairs. It is done in single precision, which has enough spare bits that
 * rounding a sum or a product twice gives what rounding it once would. */
#include <math.h>

#include "sim/isa/rule.h"

SB_INLINE uint32_t is_bf16(const SbScalar *type)
{
    return type->exponent_bits == 8;
}

SB_INLINE float operand(const SbModifiers *modifiers, const SbScalar *type, uint32_t bits)
{
    float f16 = f16_widen(f16_flush(has(modifiers, SB_FTZ), bits));
    return as_f32(pick32(is_bf16(type), f32_bits(bf16_widen(bits)), f32_bits(f16)));
}

SB_INLINE uint32_t finish(const SbModifiers *modifiers, const SbScalar *type, float value)
{
    uint32_t bits = f32_saturate(has(modifiers, SB_SAT), f32_result(value));
    /* .ftz flushes whatever would stay below 2^-14 if rounded to a normal number's 11 bits. */
    uint32_t flushed = has(modifiers, SB_FTZ) & (fabsf(value) < 0x1.ffep-15F);
    bits = pick32(flushed, bits & SB_F32_SIGN, bits);
    value = as_f32(pick32(has(modifiers, SB_RELU) & bits >> 31, 0, bits));
    return pick32(is_bf16(type), bf16_narrow(value), f16_narrow(value));
}

/* A fused result has no such margin, so it is rounded to odd first: the last bit then tells that more bits follow. */
SB_INLINE float fused_to_odd(float a, float b, float c)
{
    double product = (double)a * b, sum = product + c;
    double part = sum - product, lost = (product - (sum - part)) + (c - part); /* Knuth's TwoSum */
    float nearest = (float)sum;
    double rest = (sum - nearest) + lost;
    uint32_t bits = f32_bits(nearest);
    uint32_t above = rest > 0, below = rest < 0, too_large = pick32(bits >> 31, above, below);
    return as_f32((bits - too_large) | above | below);
}

/* Defines the loops `name` and `name_x2` from `expression`, which sees the sources as floats x, y and z. */
#define HALF_FUNCTION(name, expression)                                                                           \
    SB_INLINE uint32_t name##_element(const SbModifiers *modifiers, const SbScalar *type, uint32_t a, uint32_t b, \
                                      uint32_t c)                                                                 \
    {                                                                                                             \
        G_GNUC_UNUSED float x = operand(modifiers, type, a), y = operand(modifiers, type, b),                     \
                            z = operand(modifiers, type, c);                                                      \
        return finish(modifiers, type, expression);                                                               \
    }

#define ELEMENT(name, shift, a, b, c) name##_element(modifiers, type, (a) >> (shift), (b) >> (shift), (c) >> (shift))
#define BOTH(name, a, b, c) pair(ELEMENT(name, 0, a, b, c), ELEMENT(name, 16, a, b, c))

#define HALF_UNARY(name, expression)                                 \
    HALF_FUNCTION(name, expression)                                  \
    SB_UNARY(name, uint32_t, uint32_t, ELEMENT(name, 0, a, 0U, 0U)); \
    SB_UNARY(name##_x2, uint32_t, uint32_t, BOTH(name, a, 0U, 0U))

#define HALF_BINARY(name, expression)                                          \
    HALF_FUNCTION(name, expression)                                            \
    SB_BINARY(name, uint32_t, uint32_t, uint32_t, ELEMENT(name, 0, a, b, 0U)); \
    SB_BINARY(name##_x2, uint32_t, uint32_t, uint32_t, BOTH(name, a, b, 0U))

HALF_UNARY(negate, -x);
HALF_UNARY(absolute, fabsf(x));
HALF_BINARY(add, x + y);
HALF_BINARY(sub, x - y);
HALF_BINARY(mul, (x * y));
HALF_BINARY(min_max, as_f32(f32_extreme(modifiers, f32_bits(x), f32_bits(y))));
HALF_FUNCTION(fused, fused_to_odd(x, y, z))
SB_TERNARY(fused, uint32_t, uint32_t, uint32_t, uint32_t, ELEMENT(fused, 0, a, b, c));
SB_TERNARY(fused_x2, uint32_t, uint32_t, uint32_t, uint32_t, BOTH(fused, a, b, c));

/* A rule for the type that ends `pattern`, and one for pairs of it. */
#define ALONE_OR_PAIRED(pattern, operands, name)   \
    {pattern, operands, .loop = &(name)},          \
    {                                              \
        pattern "x2", operands, .loop = &name##_x2 \
    }

const SbRule sb_half_rules[] = {
    ALONE_OR_PAIRED("add [rn] [ftz] [sat] f16", "T = T T", add),
    ALONE_OR_PAIRED("add [rn] bf16", "T = T T", add),
    ALONE_OR_PAIRED("sub [rn] [ftz] [sat] f16", "T = T T", sub),
    ALONE_OR_PAIRED("sub [rn] bf16", "T = T T", sub),
    ALONE_OR_PAIRED("mul [rn] [ftz] [sat] f16", "T = T T", mul),
    ALONE_OR_PAIRED("mul [rn] bf16", "T = T T", mul),
    ALONE_OR_PAIRED("fma rn [ftz] [sat|relu] f16", "T = T T T", fused),
    ALONE_OR_PAIRED("fma rn [relu] bf16", "T = T T T", fused),
    ALONE_OR_PAIRED("neg [ftz] f16", "T = T", negate),
    ALONE_OR_PAIRED("neg bf16", "T = T", negate),
    ALONE_OR_PAIRED("abs [ftz] f16", "T = T", absolute),
    ALONE_OR_PAIRED("abs bf16", "T = T", absolute),
    ALONE_OR_PAIRED("min|max [ftz] [NaN] f16", "T = T T", min_max),
    ALONE_OR_PAIRED("min|max [NaN] bf16", "T = T T", min_max),
    ALONE_OR_PAIRED("min|max [ftz] [NaN] xorsign abs f16", "T = T T", min_max),
    ALONE_OR_PAIRED("min|max [NaN] xorsign abs bf16", "T = T T", min_max),
    {0},
};
