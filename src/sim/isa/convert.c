/* cvt. `type` is the destination's, and `second_type` the source's. */
#include <math.h>

#include "sim/isa/rule.h"

SB_UNARY(narrow_from_narrow, uint32_t, uint32_t, extend32(type, extend32(second_type, a)));
SB_UNARY(narrow_from_wide, uint32_t, uint64_t, extend32(type, (uint32_t)a));
SB_UNARY(wide_from_narrow, uint64_t, uint32_t, extend64(second_type, a));
SB_UNARY(wide_from_wide, uint64_t, uint64_t, a);

static uint64_t saturate_integer(const SbScalar *to, const SbScalar *from, uint64_t value)
{
    if (from->is_signed && (int64_t)value < 0)
        return (uint64_t)MAX((int64_t)value, (int64_t)-to->sign);
    return MIN(value, to->mask - to->sign);
}

SB_BY_LANE(saturated)
{
    return saturate_integer(modifiers->types[0], modifiers->types[1], lane->a);
}

SB_BY_LANE(pack)
{
    const SbScalar *to = modifiers->types[0], *from = modifiers->types[1];
    uint64_t high = saturate_integer(to, from, lane->a) & to->mask,
             low = saturate_integer(to, from, lane->b) & to->mask;
    return (lane->c << to->bits | high) << to->bits | low;
}

SB_INLINE uint32_t truncate_to_s32(uint32_t bits)
{
    uint32_t fits = (bits & ~SB_F32_SIGN) < f32_bits(0x1p31F);
    uint32_t outside = pick32(f32_is_nan(bits), 0, INT32_MAX + (bits >> 31));
    return pick32(fits, (uint32_t)(int32_t)as_f32(pick32(fits, bits, 0)), outside);
}

SB_INLINE uint32_t f32_modified(const SbModifiers *modifiers, uint32_t bits)
{
    return f32_saturate(has(modifiers, SB_SAT), f32_flush(has(modifiers, SB_FTZ), f32_result(as_f32(bits))));
}

/* To an integer: the nearest one, or its neighbour if that lies in the wrong direction. */
SB_INLINE uint32_t f32_rounded(const SbModifiers *modifiers, uint32_t bits)
{
    float size = fabsf(as_f32(f32_flush(has(modifiers, SB_FTZ), bits))), nearest = rintf(size);
    uint32_t rounding = modifiers->rounding, away = rounding == pick32(bits >> 31, SB_DOWNWARD, SB_UPWARD);
    uint32_t toward_zero = (rounding != SB_NEAREST_EVEN) & ~away;
    int32_t step = (int32_t)(away & (nearest < size)) - (int32_t)(toward_zero & (nearest > size));
    return f32_bits(nearest + (float)step) | (bits & SB_F32_SIGN);
}

SB_UNARY(f32_from_small, uint32_t, uint32_t, f32_bits((float)(int32_t)extend32(second_type, a)));
SB_UNARY(f32_from_u32, uint32_t, uint32_t, f32_bits((float)a));
SB_UNARY(f64_from_s32, uint64_t, int32_t, f64_bits(a));
SB_UNARY(s32_from_f32, uint32_t, uint32_t, truncate_to_s32(a));
SB_UNARY(s32_from_rounded_f32, uint32_t, uint32_t, truncate_to_s32(f32_rounded(modifiers, a)));
SB_UNARY(f32_from_f32, uint32_t, uint32_t, f32_modified(modifiers, a));
SB_UNARY(f32_integral, uint32_t, uint32_t, f32_modified(modifiers, f32_rounded(modifiers, a)));
SB_UNARY(f32_from_f16, uint32_t, uint32_t, f32_result(f16_widen(a)));
SB_UNARY(f32_from_bf16, uint32_t, uint32_t, a << 16);
SB_UNARY(f64_from_f32, uint64_t, uint32_t, f64_bits(as_f32(a)));
SB_UNARY(f64_from_modified_f32, uint64_t, uint32_t, f64_bits(as_f32(f32_modified(modifiers, a))));
SB_UNARY(f32_from_f64, uint32_t, uint64_t, f32_bits((float)as_f64(a)));
SB_UNARY(f16_from_f32, uint32_t, uint32_t, f16_narrow(as_f32(a)));
SB_UNARY(bf16_from_f32, uint32_t, uint32_t, bf16_narrow(as_f32(a)));
SB_BINARY(f16x2_from_f32, uint32_t, uint32_t, uint32_t, pair(f16_narrow(as_f32(b)), f16_narrow(as_f32(a))));
SB_BINARY(bf16x2_from_f32, uint32_t, uint32_t, uint32_t, pair(bf16_narrow(as_f32(b)), bf16_narrow(as_f32(a))));

static double round_to_integer(double value, SbRounding rounding)
{
    switch (rounding) {
    case SB_TOWARD_ZERO:
        return trunc(value);
    case SB_DOWNWARD:
        return floor(value);
    case SB_UPWARD:
        return ceil(value);
    default:
        return rint(value);
    }
}

/* .ftz concerns only single precision, and the hardware ignores it on the way to f16. */
static uint64_t flush_source(const SbModifiers *modifiers, uint64_t bits)
{
    bool applies = modifiers->types[1]->bits == 32 && modifiers->types[0]->exponent_bits != 5;
    return applies && has(modifiers, SB_FTZ) ? f32_flush(1, f32_result(as_f32((uint32_t)bits))) : bits;
}

/* Doubling shows a result that would become normal only by being rounded as a subnormal. */
static bool flushes_result(const SbModifiers *modifiers, double value)
{
    const SbScalar *to = modifiers->types[0];
    return has(modifiers, SB_FTZ) && to->bits == 32 &&
           sb_scalar_encode(to, 2 * value, modifiers->rounding) % to->sign < f32_bits(0x1p-125F);
}

static double float_source(const SbModifiers *modifiers, uint64_t bits)
{
    const SbScalar *from = modifiers->types[1];
    double value = sb_scalar_decode(from, flush_source(modifiers, bits));
    return has(modifiers, SB_INTEGRAL) ? round_to_integer(value, modifiers->rounding) : value;
}

SB_BY_LANE(integer_from_float)
{
    const SbScalar *to = modifiers->types[0], *from = modifiers->types[1];
    double value = float_source(modifiers, lane->a);
    uint64_t largest = to->mask - to->sign;
    if (isnan(value))
        return to->bits == 64 || from->bits == 64 ? to->mask ^ to->mask >> 1 : 0;
    if (value >= (double)largest)
        return largest;
    if (value <= -(double)to->sign)
        return -to->sign;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

SB_BY_LANE(float_from_integer)
{
    bool negative = modifiers->types[1]->is_signed && (int64_t)lane->a < 0;
    if (has(modifiers, SB_SAT))
        return sb_scalar_encode(modifiers->types[0], lane->a && !negative, SB_NEAREST_EVEN);
    return sb_scalar_encode_integer(modifiers->types[0], negative, negative ? -lane->a : lane->a, modifiers->rounding);
}

/* A NaN keeps its sign and the top of its payload only on its way to or from double precision. */
static uint64_t convert_nan(const SbScalar *to, const SbScalar *from, uint64_t bits)
{
    if (to->bits != 64 && from->bits != 64)
        return sb_scalar_encode(to, NAN, SB_NEAREST_EVEN);
    uint64_t payload = bits << (64 - from->fraction_bits) | UINT64_C(1) << 63;
    return (bits & from->sign ? to->sign : 0) | (sb_scalar_largest(to) + 1) | payload >> (64 - to->fraction_bits);
}

static uint64_t convert_float(const SbModifiers *modifiers, uint64_t bits)
{
    const SbScalar *to = modifiers->types[0];
    double value = float_source(modifiers, bits);
    if (has(modifiers, SB_SAT))
        value = value > 0 ? MIN(value, 1) : 0;
    if (isnan(value))
        return convert_nan(to, modifiers->types[1], flush_source(modifiers, bits));
    if (has(modifiers, SB_RELU) && signbit(value))
        return 0;
    uint64_t result = sb_scalar_encode(to, value, modifiers->rounding);
    if (flushes_result(modifiers, value))
        return result & to->sign;
    if (has(modifiers, SB_SATFINITE) && (result & ~to->sign) > sb_scalar_largest(to))
        return (result & to->sign) | sb_scalar_largest(to);
    return result;
}

SB_BY_LANE(float_from_float)
{
    return convert_float(modifiers, lane->a);
}

SB_BY_LANE(tf32_from_f32)
{
    return convert_float(modifiers, lane->a) << 13;
}

/* Done on the bits, as the hardware does it, which leaves some NaNs looking like other things. */
SB_INLINE uint32_t tf32_away(const SbModifiers *modifiers, uint32_t bits)
{
    uint32_t rounded = (bits + pick32((bits & SB_F32_INFINITY) == SB_F32_INFINITY, 0, 0x1000)) & ~0x1fffU;
    return rounded - pick32(has(modifiers, SB_SATFINITE) & ((rounded & SB_F32_INFINITY) == SB_F32_INFINITY), 0x2000, 0);
}

SB_UNARY(tf32_away_from_f32, uint32_t, uint32_t, tf32_away(modifiers, a));

SB_BY_LANE(pair_from_floats)
{
    return convert_float(modifiers, lane->a) << modifiers->types[0]->bits | convert_float(modifiers, lane->b);
}

SB_BY_LANE(pair_from_pair)
{
    const SbScalar *to = modifiers->types[0], *from = modifiers->types[1];
    return convert_float(modifiers, lane->a >> from->bits) << to->bits | convert_float(modifiers, lane->a & from->mask);
}

/* PTX ISA, "cvt": the result moves away from zero if adding the random bits to the discarded ones carries. The manual
 * does not say how they line up for a subnormal f16, which discards more bits; here they meet the highest. */
static uint64_t round_stochastically(const SbModifiers *modifiers, uint64_t bits, uint64_t random)
{
    const SbScalar *to = modifiers->types[0];
    uint64_t range = UINT64_C(1) << (modifiers->types[1]->fraction_bits - to->fraction_bits);
    SbModifiers directed = *modifiers;
    directed.rounding = SB_TOWARD_ZERO;
    double size = fabs((double)as_f32((uint32_t)bits));
    if (isfinite(size)) {
        uint64_t kept = sb_scalar_encode(to, size, SB_TOWARD_ZERO);
        /* The last bit is worth as much throughout a binade. */
        double unit = sb_scalar_decode(to, kept | 1) - sb_scalar_decode(to, kept & ~UINT64_C(1));
        if (size - sb_scalar_decode(to, kept) >= unit * (double)(range - random % range) / (double)range)
            directed.rounding = bits & SB_F32_SIGN ? SB_DOWNWARD : SB_UPWARD;
    }
    return convert_float(&directed, bits);
}

SB_BY_LANE(stochastic_pair)
{
    return round_stochastically(modifiers, lane->a, lane->c >> 16) << 16 |
           round_stochastically(modifiers, lane->b, lane->c);
}

#define NARROW "s8|u8|s16|u16|s32|u32"
#define INTEGERS NARROW "|s64|u64"
#define TO_INTEGER "rni|rzi|rmi|rpi"

const SbRule sb_convert_rules[] = {
    {"cvt " NARROW " " NARROW, "T = U", &narrow_from_narrow, .flow = SB_FLOW_MOVES_BITS},
    {"cvt " NARROW " s64|u64", "T = U", &narrow_from_wide, .flow = SB_FLOW_MOVES_BITS},
    {"cvt s64|u64 " NARROW, "T = U", &wide_from_narrow, .flow = SB_FLOW_MOVES_BITS},
    {"cvt s64|u64 s64|u64", "T = U", &wide_from_wide, .flow = SB_FLOW_MOVES_BITS},

    {"cvt f32 f32", "T = U", &narrow_from_narrow, .flow = SB_FLOW_MOVES_BITS},
    {"cvt f64 f64", "T = U", &wide_from_wide, .flow = SB_FLOW_MOVES_BITS},
    {"cvt rn f32 s8|u8|s16|u16|s32", "T = U", .loop = &f32_from_small},
    {"cvt rn f32 u32", "T = U", .loop = &f32_from_u32},
    {"cvt rn f64 s32", "T = U", .loop = &f64_from_s32},
    {"cvt rzi [ftz] s32 f32", "T = U", .loop = &s32_from_f32},
    {"cvt " TO_INTEGER " [ftz] s32 f32", "T = U", .loop = &s32_from_rounded_f32},
    {"cvt [ftz] [sat] f32 f32", "T = U", .loop = &f32_from_f32},
    {"cvt " TO_INTEGER " [ftz] [sat] f32 f32", "T = U", .loop = &f32_integral},
    {"cvt f32 f16", "T = U", .loop = &f32_from_f16},
    {"cvt f32 bf16", "T = U", .loop = &f32_from_bf16},
    {"cvt f64 f32", "T = U", .loop = &f64_from_f32},
    {"cvt [ftz] [sat] f64 f32", "T = U", .loop = &f64_from_modified_f32},
    {"cvt rn f32 f64", "T = U", .loop = &f32_from_f64},
    {"cvt rn f16 f32", "T = U", .loop = &f16_from_f32},
    {"cvt rn bf16 f32", "T = U", .loop = &bf16_from_f32},
    {"cvt rn f16x2 f32", "T = U U", .loop = &f16x2_from_f32},
    {"cvt rn bf16x2 f32", "T = U U", .loop = &bf16x2_from_f32},

    /* .sat is legal only where the source can overflow the destination. */
    {"cvt sat s8 u8|s16|u16|s32|u32|s64|u64", "T = U", .loop = &saturated},
    {"cvt sat u8 s8|s16|u16|s32|u32|s64|u64", "T = U", .loop = &saturated},
    {"cvt sat s16 u16|s32|u32|s64|u64", "T = U", .loop = &saturated},
    {"cvt sat u16 s8|s16|s32|u32|s64|u64", "T = U", .loop = &saturated},
    {"cvt sat s32 u32|s64|u64", "T = U", .loop = &saturated},
    {"cvt sat u32 s8|s16|s32|s64|u64", "T = U", .loop = &saturated},
    {"cvt sat s64 u64", "T = U", .loop = &saturated},
    {"cvt sat u64 s8|s16|s32|s64", "T = U", .loop = &saturated},
    {"cvt pack sat s16|u16 s32", "u32 = U U", .loop = &pack},
    {"cvt pack sat s8|u8|s4|u4|s2|u2 s32 b32", "u32 = U U V", .loop = &pack},

    {"cvt " TO_INTEGER " [ftz] [sat] " INTEGERS " f32", "T = U", .loop = &integer_from_float},
    {"cvt " TO_INTEGER " [sat] " INTEGERS " f16|f64", "T = U", .loop = &integer_from_float},
    {"cvt " TO_INTEGER " " INTEGERS " bf16", "T = U", .loop = &integer_from_float},
    {"cvt " SB_ROUNDINGS " [ftz] [sat] f32 " INTEGERS, "T = U", .loop = &float_from_integer},
    {"cvt " SB_ROUNDINGS " [sat] f16|f64 " INTEGERS, "T = U", .loop = &float_from_integer},
    {"cvt " SB_ROUNDINGS " bf16 " INTEGERS, "T = U", .loop = &float_from_integer},

    {"cvt [" TO_INTEGER "] [sat] f16 f16", "T = U", .loop = &float_from_float},
    {"cvt [" TO_INTEGER "] bf16 bf16", "T = U", .loop = &float_from_float},

    {"cvt [" TO_INTEGER "] [sat] f64 f64", "T = U", .loop = &float_from_float},
    {"cvt [ftz] [sat] f32 f16", "T = U", .loop = &float_from_float},
    {"cvt [ftz] f32 bf16", "T = U", .loop = &float_from_float},

    {"cvt [sat] f64 f16", "T = U", .loop = &float_from_float},
    {"cvt f64 bf16", "T = U", .loop = &float_from_float},
    {"cvt " SB_ROUNDINGS " [ftz] [sat] f32 f64", "T = U", .loop = &float_from_float},
    {"cvt " SB_ROUNDINGS " [ftz] [sat] f16 f32", "T = U", .loop = &float_from_float},
    {"cvt " SB_ROUNDINGS " [sat] f16 f64", "T = U", .loop = &float_from_float},
    {"cvt " SB_ROUNDINGS " [ftz] bf16 f32", "T = U", .loop = &float_from_float},
    {"cvt " SB_ROUNDINGS " bf16 f64", "T = U", .loop = &float_from_float},
    {"cvt [" SB_ROUNDINGS "] bf16 f16", "T = U", .loop = &float_from_float},
    {"cvt [" SB_ROUNDINGS "] f16 bf16", "T = U", .loop = &float_from_float},
    {"cvt rn|rz [relu] [satfinite] f16|bf16 f32", "T = U", .loop = &float_from_float},
    {"cvt rn|rz [relu] [satfinite] f16x2|bf16x2 f32", "T = U U", .loop = &pair_from_floats},
    {"cvt rna [satfinite] tf32 f32", "b32 = U", .loop = &tf32_away_from_f32},
    {"cvt rn|rz [relu] tf32 f32", "b32 = U", .loop = &tf32_from_f32},
    {"cvt rn satfinite [relu] e4m3x2|e5m2x2 f32", "T = U U", .loop = &pair_from_floats},
    {"cvt rn satfinite [relu] e4m3x2|e5m2x2 f16x2|bf16x2", "T = U", .loop = &pair_from_pair},
    {"cvt rn [relu] f16x2 e4m3x2|e5m2x2", "T = U", .loop = &pair_from_pair},
    {0},
};

#define FP4_OR_FP6 "e2m1x2|e2m3x2|e3m2x2"

const SbRule sb_blackwell_rules[] = {
    {"cvt rn satfinite [relu] " FP4_OR_FP6 " f32", "T = U U", .loop = &pair_from_floats},
    {"cvt rn satfinite [relu] " FP4_OR_FP6 " f16x2|bf16x2", "T = U", .loop = &pair_from_pair},
    {"cvt rn [relu] f16x2 " FP4_OR_FP6, "T = U", .loop = &pair_from_pair},
    {"cvt rz|rp [satfinite] ue8m0x2 f32", "T = U U", .loop = &pair_from_floats},
    {"cvt rz|rp [satfinite] ue8m0x2 bf16x2", "T = U", .loop = &pair_from_pair},
    {"cvt rn bf16x2 ue8m0x2", "T = U", .loop = &pair_from_pair},
    {"cvt rn|rz satfinite [relu] tf32 f32", "b32 = U", .loop = &tf32_from_f32},
    {"cvt rs [relu] [satfinite] f16x2|bf16x2 f32", "T = U U b32", .loop = &stochastic_pair},
    {0},
};
