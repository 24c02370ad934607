/* Single and double precision. The host's IEEE arithmetic rounds as the GPU's does; only NaNs, .ftz and .sat differ. */
#include <math.h>

#include "sim/isa/rule.h"

SB_INLINE uint32_t finish(const SbModifiers *modifiers, float value)
{
    return f32_saturate(has(modifiers, SB_SAT), f32_flush(has(modifiers, SB_FTZ), f32_result(value)));
}

/* .ftz also flushes a result that became normal only by being rounded as a subnormal. The same operation on doubled
 * sources shows that. */
SB_INLINE uint32_t finish_scaled(const SbModifiers *modifiers, float value, float doubled)
{
    uint32_t flushed = has(modifiers, SB_FTZ) & (fabsf(value) == 0x1p-126F) & (fabsf(doubled) < 0x1p-125F);
    return finish(modifiers, as_f32(pick32(flushed, f32_bits(value) & SB_F32_SIGN, f32_bits(value))));
}

SB_INLINE uint32_t product(const SbModifiers *modifiers, float a, float b)
{
    return finish_scaled(modifiers, a * b, 2 * a * b);
}

SB_INLINE uint32_t quotient(const SbModifiers *modifiers, float a, float b)
{
    return finish_scaled(modifiers, a / b, 2 * a / b);
}

SB_INLINE uint32_t fused(const SbModifiers *modifiers, float a, float b, float c)
{
    return finish_scaled(modifiers, fmaf(a, b, c), fmaf(2 * a, b, 2 * c));
}

SB_BINARY(add_plain, uint32_t, uint32_t, uint32_t, f32_result(as_f32(a) + as_f32(b)));
SB_BINARY(sub_plain, uint32_t, uint32_t, uint32_t, f32_result(as_f32(a) - as_f32(b)));
SB_BINARY(mul_plain, uint32_t, uint32_t, uint32_t, f32_result(as_f32(a) * as_f32(b)));
SB_TERNARY(fma_plain, uint32_t, uint32_t, uint32_t, uint32_t, f32_result(fmaf(as_f32(a), as_f32(b), as_f32(c))));

SB_BINARY(add32, uint32_t, uint32_t, uint32_t,
          finish(modifiers, f32_operand(modifiers, a) + f32_operand(modifiers, b)));
SB_BINARY(sub32, uint32_t, uint32_t, uint32_t,
          finish(modifiers, f32_operand(modifiers, a) - f32_operand(modifiers, b)));
SB_BINARY(mul32, uint32_t, uint32_t, uint32_t,
          product(modifiers, f32_operand(modifiers, a), f32_operand(modifiers, b)));
SB_BINARY(div32, uint32_t, uint32_t, uint32_t,
          quotient(modifiers, f32_operand(modifiers, a), f32_operand(modifiers, b)));
SB_TERNARY(fma32, uint32_t, uint32_t, uint32_t, uint32_t,
           fused(modifiers, f32_operand(modifiers, a), f32_operand(modifiers, b), f32_operand(modifiers, c)));
SB_UNARY(rcp32, uint32_t, uint32_t, quotient(modifiers, 1, f32_operand(modifiers, a)));
SB_UNARY(sqrt32, uint32_t, uint32_t, finish(modifiers, sqrtf(f32_operand(modifiers, a))));
SB_UNARY(neg32, uint32_t, uint32_t, finish(modifiers, as_f32(a ^ SB_F32_SIGN)));
SB_UNARY(abs32, uint32_t, uint32_t, finish(modifiers, as_f32(a & ~SB_F32_SIGN)));
SB_BINARY(copysign32, uint32_t, uint32_t, uint32_t, (a & SB_F32_SIGN) | (b & ~SB_F32_SIGN));
SB_BINARY(min_max32, uint32_t, uint32_t, uint32_t,
          f32_extreme(modifiers, f32_bits(f32_operand(modifiers, a)), f32_bits(f32_operand(modifiers, b))));

SB_TERNARY(min_max_of_three, uint32_t, uint32_t, uint32_t, uint32_t,
           f32_extreme(modifiers,
                       f32_extreme(modifiers, f32_bits(f32_operand(modifiers, a)), f32_bits(f32_operand(modifiers, b))),
                       f32_bits(f32_operand(modifiers, c))));

/* A row of pairs is two rows of numbers, end to end. */
static void on_pairs(const SbForm *form, void *const *destinations, const void *const *sources)
{
    for (size_t first = 0; first < 2 * SB_WARP_SIZE; first += SB_WARP_SIZE) {
        const void *halves[SB_MOST_SOURCES];
        for (unsigned i = 0; i < form->source_count; i++)
            halves[i] = (const uint32_t *)sources[i] + first;
        sb_with_rounding(form, (void *[]){(uint32_t *)destinations[0] + first}, halves);
    }
}

SB_INLINE uint64_t pass_nan(uint64_t source, uint64_t otherwise)
{
    return pick64(f64_is_nan(source), source | SB_F64_QUIET, otherwise);
}

/* Double precision passes on the payload of a source that is a NaN: the first of them, as given here. */
SB_INLINE uint64_t result64(double value, uint64_t first, uint64_t second, uint64_t third)
{
    uint64_t nan = pass_nan(first, pass_nan(second, pass_nan(third, SB_F64_NAN)));
    return pick64(f64_is_nan(f64_bits(value)), nan, f64_bits(value));
}

SB_BINARY(add64, uint64_t, uint64_t, uint64_t, result64(as_f64(a) + as_f64(b), b, a, 0));
SB_BINARY(sub64, uint64_t, uint64_t, uint64_t, result64(as_f64(a) - as_f64(b), b, a, 0));
SB_BINARY(mul64, uint64_t, uint64_t, uint64_t, result64(as_f64(a) * as_f64(b), b, a, 0));
SB_BINARY(div64, uint64_t, uint64_t, uint64_t, result64(as_f64(a) / as_f64(b), a, b, 0));
SB_TERNARY(fma64, uint64_t, uint64_t, uint64_t, uint64_t, result64(fma(as_f64(a), as_f64(b), as_f64(c)), b, c, a));
SB_UNARY(rcp64, uint64_t, uint64_t, result64(1 / as_f64(a), a, 0, 0));
SB_UNARY(sqrt64, uint64_t, uint64_t, result64(sqrt(as_f64(a)), a, 0, 0));
SB_UNARY(neg64, uint64_t, uint64_t, pass_nan(a, a ^ SB_F64_SIGN));
SB_UNARY(abs64, uint64_t, uint64_t, pass_nan(a, a & ~SB_F64_SIGN));
SB_BINARY(copysign64, uint64_t, uint64_t, uint64_t, (a & SB_F64_SIGN) | (b & ~SB_F64_SIGN));

/* Orders numbers as signed integers, with -0 below +0. */
SB_INLINE int64_t rank64(uint64_t bits)
{
    return (int64_t)(bits ^ -(bits >> 63) >> 1);
}

SB_INLINE uint64_t extreme64(const SbModifiers *modifiers, uint64_t a, uint64_t b)
{
    uint64_t number = pick64((rank64(a) < rank64(b)) ^ has(modifiers, SB_MAXIMUM), a, b);
    return pick64(f64_is_nan(a), pass_nan(b, b), pick64(f64_is_nan(b), a, number));
}

SB_BINARY(min_max64, uint64_t, uint64_t, uint64_t, extreme64(modifiers, a, b));

SB_BY_LANE(testp)
{
    const SbScalar *type = modifiers->types[0];
    uint64_t magnitude = lane->a & ~type->sign, infinity = sb_scalar_largest(type) + 1;
    unsigned class = magnitude > infinity               ? SB_CLASS_NAN
                     : magnitude == infinity            ? SB_CLASS_INFINITE
                     : magnitude >> type->fraction_bits ? SB_CLASS_NORMAL
                     : magnitude                        ? SB_CLASS_SUBNORMAL
                                                        : SB_CLASS_ZERO;
    return (modifiers->choice & class) != 0;
}

#define ROUNDED .wrapper = sb_with_rounding

const SbRule sb_float_rules[] = {
    {"add [rn] f32", "T = T T", .loop = &add_plain},
    {"sub [rn] f32", "T = T T", .loop = &sub_plain},
    {"mul [rn] f32", "T = T T", .loop = &mul_plain},
    {"fma|mad rn f32", "T = T T T", .loop = &fma_plain},
    {"add [" SB_ROUNDINGS "] [ftz] [sat] f32", "T = T T", &add32, ROUNDED},
    {"sub [" SB_ROUNDINGS "] [ftz] [sat] f32", "T = T T", &sub32, ROUNDED},
    {"mul [" SB_ROUNDINGS "] [ftz] [sat] f32", "T = T T", &mul32, ROUNDED},
    {"fma|mad " SB_ROUNDINGS " [ftz] [sat] f32", "T = T T T", &fma32, ROUNDED},
    {"div full|" SB_ROUNDINGS " [ftz] f32", "T = T T", &div32, ROUNDED},
    {"rcp approx|" SB_ROUNDINGS " [ftz] f32", "T = T", &rcp32, ROUNDED},
    {"sqrt approx|" SB_ROUNDINGS " [ftz] f32", "T = T", &sqrt32, ROUNDED},
    {"neg [ftz] f32", "T = T", .loop = &neg32},
    {"abs [ftz] f32", "T = T", .loop = &abs32},
    {"min|max [ftz] [NaN] f32", "T = T T", .loop = &min_max32},
    {"min|max [ftz] [NaN] xorsign abs f32", "T = T T", .loop = &min_max32},
    {"min|max [ftz] [NaN] f32", "T = T T T", .loop = &min_max_of_three},
    {"copysign f32", "T = T T", &copysign32, .flow = SB_FLOW_MOVES_BITS},

    {"add [" SB_ROUNDINGS "] [ftz] f32x2", "T = T T", &add32, .wrapper = on_pairs},
    {"sub [" SB_ROUNDINGS "] [ftz] f32x2", "T = T T", &sub32, .wrapper = on_pairs},
    {"mul [" SB_ROUNDINGS "] [ftz] f32x2", "T = T T", &mul32, .wrapper = on_pairs},
    {"fma " SB_ROUNDINGS " [ftz] f32x2", "T = T T T", &fma32, .wrapper = on_pairs},

    {"add [" SB_ROUNDINGS "] f64", "T = T T", &add64, ROUNDED},
    {"sub [" SB_ROUNDINGS "] f64", "T = T T", &sub64, ROUNDED},
    {"mul [" SB_ROUNDINGS "] f64", "T = T T", &mul64, ROUNDED},
    {"fma|mad " SB_ROUNDINGS " f64", "T = T T T", &fma64, ROUNDED},
    {"div " SB_ROUNDINGS " f64", "T = T T", &div64, ROUNDED},
    {"rcp " SB_ROUNDINGS " f64", "T = T", &rcp64, ROUNDED},
    {"sqrt " SB_ROUNDINGS " f64", "T = T", &sqrt64, ROUNDED},
    {"neg f64", "T = T", .loop = &neg64},
    {"abs f64", "T = T", .loop = &abs64},
    {"min|max f64", "T = T T", .loop = &min_max64},
    {"copysign f64", "T = T T", &copysign64, .flow = SB_FLOW_MOVES_BITS},

    {"testp finite|infinite|number|notanumber|normal|subnormal f32|f64", "pred = T", .loop = &testp},
    {0},
};
