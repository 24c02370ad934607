/* PTX's scalar types, and conversions between their bits and the host's numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/element.h"

typedef struct SbScalar {
    const char *name;
    uint8_t bits;  /* of one element; in a pair, fp6 is padded to 8 */
    uint8_t count; /* elements packed in an operand */
    bool is_signed;
    uint8_t exponent_bits, fraction_bits; /* 0 for an integer */
    bool lacks_infinity;                  /* e4m3 spends that exponent on numbers */
    bool lacks_nan;                       /* fp4 and fp6 have nothing but numbers */
    uint64_t mask;                        /* an element's bits */
    uint64_t sign;                        /* its sign bit; 0 for an unsigned type */
} SbScalar;

typedef enum { SB_NEAREST_EVEN, SB_TOWARD_ZERO, SB_DOWNWARD, SB_UPWARD, SB_NEAREST_AWAY } SbRounding;

/* NULL if the first `length` characters name no type. */
const SbScalar *sb_scalar_find(const char *name, size_t length);
const SbScalar *sb_scalar_named(const char *name);

static inline bool sb_scalar_is_float(const SbScalar *type)
{
    return type->exponent_bits != 0;
}

/* Exact, for one element of a float type. Ignores the bits above it. */
double sb_scalar_decode(const SbScalar *type, uint64_t bits);
/* A NaN gets every bit but the sign set: the canonical NaN, or the largest value of a type that has none. Overflow
 * gives whatever follows the largest value, if anything does. An unsigned type drops the sign. */
uint64_t sb_scalar_encode(const SbScalar *type, double value, SbRounding rounding);
uint64_t sb_scalar_encode_integer(const SbScalar *type, bool negative, uint64_t magnitude, SbRounding rounding);
/* The bits of the largest finite value. */
uint64_t sb_scalar_largest(const SbScalar *type);

/* The rest is free of branches, so that loops over lanes become vector code. */

#define SB_F32_SIGN 0x80000000U
#define SB_F32_INFINITY 0x7f800000U
#define SB_F32_NAN 0x7fffffffU
#define SB_F32_ONE 0x3f800000U
#define SB_F64_SIGN 0x8000000000000000U
#define SB_F64_INFINITY 0x7ff0000000000000U
#define SB_F64_QUIET 0x0008000000000000U
#define SB_F64_NAN 0xfff8000000000000U
#define SB_HALF_NAN 0x7fffU

SB_INLINE float as_f32(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SB_INLINE double as_f64(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SB_INLINE uint32_t f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SB_INLINE uint64_t f64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Compilers turn `?:` around floating-point work into a branch, lest it raise an exception. */
SB_INLINE uint32_t pick32(uint32_t condition, uint32_t yes, uint32_t no)
{
    return (yes & -condition) | (no & (condition - 1));
}

SB_INLINE uint64_t pick64(uint64_t condition, uint64_t yes, uint64_t no)
{
    return (yes & -condition) | (no & (condition - 1));
}

/* An integer element's bits, extended by its type's sign. */
SB_INLINE uint32_t extend32(const SbScalar *type, uint32_t bits)
{
    return ((bits & (uint32_t)type->mask) ^ (uint32_t)type->sign) - (uint32_t)type->sign;
}

SB_INLINE uint64_t extend64(const SbScalar *type, uint64_t bits)
{
    return ((bits & type->mask) ^ type->sign) - type->sign;
}

SB_INLINE uint32_t f32_is_nan(uint32_t bits)
{
    return (int32_t)(bits & ~SB_F32_SIGN) > (int32_t)SB_F32_INFINITY;
}

SB_INLINE uint64_t f64_is_nan(uint64_t bits)
{
    return (int64_t)(bits & ~SB_F64_SIGN) > (int64_t)SB_F64_INFINITY;
}

/* Single-precision arithmetic never passes a NaN's payload on. */
SB_INLINE uint32_t f32_result(float value)
{
    return pick32(f32_is_nan(f32_bits(value)), SB_F32_NAN, f32_bits(value));
}

/* If `flush` is 1, a subnormal becomes a zero of its sign. */
SB_INLINE uint32_t f32_flush(uint32_t flush, uint32_t bits)
{
    return pick32(flush & ((bits & SB_F32_INFINITY) == 0), bits & SB_F32_SIGN, bits);
}

/* If `saturate` is 1, clamps to [+0, 1]; a NaN becomes 0. */
SB_INLINE uint32_t f32_saturate(uint32_t saturate, uint32_t bits)
{
    uint32_t clamped = pick32(bits > SB_F32_INFINITY, 0, pick32(bits > SB_F32_ONE, SB_F32_ONE, bits));
    return pick32(saturate, clamped, bits);
}

/* These four read or return the low 16 bits, and round to nearest. */
SB_INLINE float f16_widen(uint32_t bits)
{
    uint32_t magnitude = bits & 0x7fff;
    uint32_t normal = (magnitude << 13) + pick32(magnitude >= 0x7c00, 224U << 23, 112U << 23);
    uint32_t subnormal = f32_bits((float)(int32_t)magnitude * 0x1p-24F);
    return as_f32(pick32(magnitude < 0x400, subnormal, normal) | (bits & 0x8000) << 16);
}

SB_INLINE float bf16_widen(uint32_t bits)
{
    return as_f32(bits << 16);
}

SB_INLINE uint32_t f16_narrow(float value)
{
    uint32_t bits = f32_bits(value), magnitude = bits & ~SB_F32_SIGN;
    /* The last place of 0.5 is that of a subnormal half, so the addition does the rounding. */
    uint32_t subnormal = f32_bits(as_f32(magnitude) + 0.5F) - f32_bits(0.5F);
    uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    uint32_t finite = pick32(magnitude < f32_bits(0x1p-14F), subnormal, normal);
    uint32_t number = pick32(magnitude >= f32_bits(0x1p16F), 0x7c00, finite) | (bits >> 16 & 0x8000);
    return pick32(f32_is_nan(bits), SB_HALF_NAN, number);
}

SB_INLINE uint32_t bf16_narrow(float value)
{
    uint32_t bits = f32_bits(value);
    return pick32(f32_is_nan(bits), SB_HALF_NAN, (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

SB_INLINE uint32_t f16_flush(uint32_t flush, uint32_t bits)
{
    return pick32(flush & ((bits & 0x7c00) == 0), bits & 0x8000, bits);
}

/* Two 16-bit elements in one register. */
SB_INLINE uint32_t pair(uint32_t low, uint32_t high)
{
    return (low & 0xffff) | high << 16;
}
