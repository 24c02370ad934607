#include "sim/isa/scalar.h"

#include <glib.h>
#include <math.h>

#define WIDTH(width, packed) .bits = (width), .count = (packed), .mask = UINT64_MAX >> (64 - (width))
#define SIGNED(width, packed) WIDTH(width, packed), .is_signed = true, .sign = UINT64_C(1) << ((width)-1)
#define FLOAT(exponent, fraction, packed)                                                                 \
    WIDTH(1 + (exponent) + (fraction), packed), .exponent_bits = (exponent), .fraction_bits = (fraction), \
                                                .sign = UINT64_C(1) << ((exponent) + (fraction))
#define FINITE(exponent, fraction, width, packed)                                   \
    WIDTH(width, packed), .exponent_bits = (exponent), .fraction_bits = (fraction), \
                          .sign = UINT64_C(1) << ((exponent) + (fraction)), .lacks_infinity = true, .lacks_nan = true
#define SCALE(exponent, fraction, packed) \
    WIDTH(8, packed), .exponent_bits = (exponent), .fraction_bits = (fraction), .lacks_infinity = true

static const SbScalar scalars[] = {
    {"pred", WIDTH(1, 1)},
    {"b1", WIDTH(1, 1)},
    {"b8", WIDTH(8, 1)},
    {"b16", WIDTH(16, 1)},
    {"b32", WIDTH(32, 1)},
    {"b64", WIDTH(64, 1)},
    {"u2", WIDTH(2, 1)},
    {"u4", WIDTH(4, 1)},
    {"u8", WIDTH(8, 1)},
    {"u16", WIDTH(16, 1)},
    {"u32", WIDTH(32, 1)},
    {"u64", WIDTH(64, 1)},
    {"u16x2", WIDTH(16, 2)},
    {"s2", SIGNED(2, 1)},
    {"s4", SIGNED(4, 1)},
    {"s8", SIGNED(8, 1)},
    {"s16", SIGNED(16, 1)},
    {"s32", SIGNED(32, 1)},
    {"s64", SIGNED(64, 1)},
    {"s16x2", SIGNED(16, 2)},
    {"e2m1", FINITE(2, 1, 4, 1)},
    {"e2m1x2", FINITE(2, 1, 4, 2)},
    {"e2m3", FINITE(2, 3, 6, 1)},
    {"e2m3x2", FINITE(2, 3, 8, 2)},
    {"e3m2", FINITE(3, 2, 6, 1)},
    {"e3m2x2", FINITE(3, 2, 8, 2)},
    {"ue8m0", SCALE(8, 0, 1)},
    {"ue8m0x2", SCALE(8, 0, 2)},
    {"ue4m3", SCALE(4, 3, 1)},
    {"e4m3", FLOAT(4, 3, 1), .lacks_infinity = true},
    {"e4m3x2", FLOAT(4, 3, 2), .lacks_infinity = true},
    {"e5m2", FLOAT(5, 2, 1)},
    {"e5m2x2", FLOAT(5, 2, 2)},
    {"f16", FLOAT(5, 10, 1)},
    {"f16x2", FLOAT(5, 10, 2)},
    {"bf16", FLOAT(8, 7, 1)},
    {"bf16x2", FLOAT(8, 7, 2)},
    {"tf32", FLOAT(8, 10, 1)}, /* a register holds these 19 bits at its top */
    {"f32", FLOAT(8, 23, 1)},
    {"f32x2", FLOAT(8, 23, 2)},
    {"f64", FLOAT(11, 52, 1)},
};

const SbScalar *sb_scalar_find(const char *name, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++)
        if (scalars[i].name[0] == name[0] && strncmp(scalars[i].name, name, length) == 0 && !scalars[i].name[length])
            return &scalars[i];
    return NULL;
}

const SbScalar *sb_scalar_named(const char *name)
{
    return sb_scalar_find(name, strlen(name));
}

static int bias(const SbScalar *type)
{
    return (1 << (type->exponent_bits - 1)) - 1;
}

static uint64_t magnitude_mask(const SbScalar *type)
{
    return (UINT64_C(1) << (type->exponent_bits + type->fraction_bits)) - 1;
}

/* ue8m0 has no zero: its lowest exponent is a power of two like the others. */
static bool has_subnormals(const SbScalar *type)
{
    return type->fraction_bits != 0;
}

uint64_t sb_scalar_largest(const SbScalar *type)
{
    return magnitude_mask(type) - (type->lacks_infinity ? !type->lacks_nan : UINT64_C(1) << type->fraction_bits);
}

double sb_scalar_decode(const SbScalar *type, uint64_t bits)
{
    if (type->bits == 64)
        return as_f64(bits);
    uint64_t magnitude = bits & magnitude_mask(type), largest = sb_scalar_largest(type);
    double value;
    if (magnitude > largest)
        value = magnitude == largest + 1 && !type->lacks_infinity ? INFINITY : NAN;
    else if (magnitude >> type->fraction_bits || !has_subnormals(type))
        value = as_f64((magnitude << (52 - type->fraction_bits)) + ((uint64_t)(1023 - bias(type)) << 52));
    else
        value = (double)magnitude * as_f64((uint64_t)(1024 - bias(type) - type->fraction_bits) << 52);
    return bits & type->sign ? -value : value;
}

/* `rest` is what was cut off, as a fraction of 2^64. */
static bool rounds_away(SbRounding rounding, bool negative, uint64_t kept, uint64_t rest)
{
    const uint64_t half = UINT64_C(1) << 63;
    switch (rounding) {
    case SB_NEAREST_EVEN:
        return rest > half || (rest == half && (kept & 1));
    case SB_NEAREST_AWAY:
        return rest >= half;
    case SB_DOWNWARD:
        return rest && negative;
    case SB_UPWARD:
        return rest && !negative;
    default:
        return false;
    }
}

/* Rounds significand * 2^scale. */
static uint64_t encode(const SbScalar *type, bool negative, uint64_t significand, int scale, SbRounding rounding)
{
    uint64_t sign = negative ? type->sign : 0;
    if (!significand)
        return sign;
    int zeros = __builtin_clzll(significand);
    significand <<= zeros;
    int exponent = scale + 63 - zeros + bias(type);
    if (exponent < 0 && !has_subnormals(type))
        return 0;
    int cut = 63 - type->fraction_bits + (exponent < 1 && has_subnormals(type) ? 1 - exponent : 0);
    uint64_t kept = cut < 64 ? significand >> cut : 0;
    uint64_t rest = cut <= 64 ? significand << (64 - cut) : 1;
    /* The leading bit, and a carry out of it, add to the exponent. */
    uint64_t magnitude =
        has_subnormals(type) ? ((uint64_t)MAX(exponent - 1, 0) << type->fraction_bits) + kept : (uint64_t)exponent;
    magnitude += rounds_away(rounding, negative, kept, rest);
    if (magnitude > sb_scalar_largest(type))
        magnitude = sb_scalar_largest(type) + (!type->lacks_nan && rounds_away(rounding, negative, 0, UINT64_MAX));
    return sign | magnitude;
}

uint64_t sb_scalar_encode(const SbScalar *type, double value, SbRounding rounding)
{
    if (isnan(value))
        return magnitude_mask(type);
    uint64_t bits = f64_bits(value), fraction = bits & ((UINT64_C(1) << 52) - 1);
    bool negative = bits >> 63 && type->sign;
    if (isinf(value))
        return (negative ? type->sign : 0) | (sb_scalar_largest(type) + !type->lacks_nan);
    int exponent = (int)(bits >> 52 & 0x7ff);
    if (exponent == 0)
        return encode(type, negative, fraction, -1074, rounding);
    return encode(type, negative, fraction | UINT64_C(1) << 52, exponent - 1075, rounding);
}

uint64_t sb_scalar_encode_integer(const SbScalar *type, bool negative, uint64_t magnitude, SbRounding rounding)
{
    return encode(type, negative, magnitude, 0, rounding);
}
