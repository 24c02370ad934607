#include "base/types.h"

#include <assert.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "elements are laid out as on the GPU");

bool sb_type_parse(const char *name, SbType *type)
{
    for (*type = 0; *type < SB_TYPE_COUNT; ++*type)
        if (g_ascii_strcasecmp(name, sb_type_info(*type)->name) == 0)
            return true;
    return false;
}

uint64_t sb_element_get(SbType type, const void *array, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * sb_type_info(type)->size, sb_type_info(type)->size);
    return bits;
}

void sb_element_set(SbType type, void *array, size_t index, uint64_t bits)
{
    memcpy((char *)array + index * sb_type_info(type)->size, &bits, sb_type_info(type)->size);
}

static int64_t sign_extend(SbType type, uint64_t bits)
{
    unsigned spare = 64 - 8 * sb_type_info(type)->size;
    return (int64_t)(bits << spare) >> spare;
}

/* The bits of a narrow float that are not its sign. */
static int magnitude_mask(SbType type)
{
    return (1 << (8 * sb_type_info(type)->size - 1)) - 1;
}

static double narrow_value(SbType type, uint64_t bits)
{
    int fraction_bits = (int)sb_type_info(type)->fraction_bits, mask = magnitude_mask(type);
    int top = mask >> fraction_bits, exponent = ((int)bits & mask) >> fraction_bits;
    int one = 1 << fraction_bits, fraction = (int)bits & (one - 1);
    double magnitude = ldexp(exponent ? one + fraction : fraction, MAX(exponent, 1) - top / 2 - fraction_bits);
    if (exponent == top && (type != SB_E4M3 || fraction == one - 1))
        magnitude = fraction ? NAN : INFINITY;
    return bits & (mask + 1) ? -magnitude : magnitude;
}

/* Rounds once, straight from the double: going through a float would round twice. */
static uint64_t narrow_bits(SbType type, double value)
{
    int fraction_bits = (int)sb_type_info(type)->fraction_bits, mask = magnitude_mask(type);
    if (isnan(value))
        return mask;
    int top = mask >> fraction_bits, bias = top / 2;
    uint64_t sign = signbit(value) ? mask + 1 : 0, overflow = type == SB_E4M3 ? mask - 1 : top << fraction_bits;
    if (isinf(value))
        return sign | overflow;
    int exponent = value == 0 ? 1 - bias : MAX(ilogb(value), 1 - bias);
    uint64_t significand = (uint64_t)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
    uint64_t bits = ((uint64_t)(exponent + bias - 1) << fraction_bits) + significand;
    return sign | MIN(bits, overflow);
}

typedef union {
    uint64_t bits;
    float f32;
    double f64;
} Scalar;

double sb_element_value(SbType type, uint64_t bits)
{
    if (type == SB_F32)
        return (Scalar){.bits = bits}.f32;
    if (type == SB_F64)
        return (Scalar){.bits = bits}.f64;
    if (sb_type_is_float(type))
        return narrow_value(type, bits);
    return sb_type_info(type)->is_signed ? (double)sign_extend(type, bits) : (double)bits;
}

uint64_t sb_float_bits(SbType type, double value)
{
    if (type == SB_F32)
        return (uint32_t)(Scalar){.f32 = (float)value}.bits;
    if (type == SB_F64)
        return (Scalar){.f64 = value}.bits;
    return narrow_bits(type, value);
}

char *sb_element_text(SbType type, uint64_t bits)
{
    if (sb_type_is_float(type)) {
        int digits = (int)ceil(1 + (sb_type_info(type)->fraction_bits + 1) * log10(2));
        return g_strdup_printf("%.*g", digits, sb_element_value(type, bits));
    }
    if (sb_type_info(type)->is_signed)
        return g_strdup_printf("%" PRId64, sign_extend(type, bits));
    return g_strdup_printf("%" PRIu64, bits);
}
