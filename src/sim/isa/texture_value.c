/* Converts and filters texels. The manuals leave the filter's arithmetic open, so it is as measured on sm_90. */
#include <glib.h>
#include <math.h>

#include "sim/isa/texture_image.h"

enum { WEIGHT_BITS = 8, GUARD_BITS = 4, SLICE_GUARD_BITS = 15 };

static uint32_t largest_integer(const SbScalar *type)
{
    return (uint32_t)(type->mask - type->sign);
}

static bool is_normalized(const SbTexture *texture, const SbScalar *type)
{
    return texture->normalized_values && !sb_scalar_is_float(type) && type->bits < 32;
}

/* Rounds towards zero, and keeps the top of a NaN's payload. */
static uint32_t truncate_to_f16(uint32_t bits)
{
    if (f32_is_nan(bits))
        return (bits >> 16 & 0x8000) | 0x7c00 | MAX(bits >> 13 & 0x3ff, 1);
    return (uint32_t)sb_scalar_encode(sb_scalar_named("f16"), as_f32(bits), SB_TOWARD_ZERO);
}

/* The border is held in the channels' own type. */
static uint32_t border_bits(const SbTexture *texture, const SbScalar *type, unsigned channel)
{
    float border = texture->border[channel];
    if (is_normalized(texture, type)) {
        double clamped = isnan(border) ? 0 : CLAMP(border, type->is_signed ? -1 : 0, 1);
        double scale = 1 << (type->bits - type->is_signed + GUARD_BITS);
        return (uint32_t)(int32_t)round(trunc(clamped * scale) / scale * largest_integer(type));
    }
    return sb_scalar_is_float(type) && type->bits == 16 ? truncate_to_f16(f32_bits(border)) : f32_bits(border);
}

/* A channel's bits as a register gets them. */
static uint32_t widen(const SbTexture *texture, const SbScalar *type, uint32_t bits)
{
    if (is_normalized(texture, type))
        return f32_bits(MAX((float)(int32_t)extend32(type, bits) / (float)largest_integer(type), -1));
    if (sb_scalar_is_float(type))
        return type->bits == 16 ? f32_bits(f16_widen(bits)) : bits;
    return extend32(type, bits);
}

/* The result is a normalised integer of 16 bits, as a float. */
static uint32_t filter_integers(const SbScalar *type, const SbFootprint *footprint, const uint32_t *channels)
{
    int32_t sum = 0, largest = type->is_signed ? INT16_MAX : UINT16_MAX;
    for (unsigned i = 0; i < footprint->corner_count; i++)
        sum += footprint->corners[i].weight * (int32_t)extend32(type, channels[i]);
    if (type->bits == 8 && type->is_signed)
        sum += ((sum >> 4) + (sum >> 12) + 4) >> 3; /* nearly 32767 / (127 * 256) times */
    else
        sum = (sum * (type->bits == 8 ? 257 : 1) + SB_WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    return f32_bits((float)MAX(sum, -largest) / (float)largest);
}

/* The texels of a slice are aligned to the largest, and lose what falls below the guard bits. Returns their weighted
 * sum, and raises `exponent` to that of the largest. */
static double sum_slice(const SbScalar *type, const SbFootprint *footprint, const double *values, bool slice,
                        int *exponent)
{
    int largest = 2 - (1 << (type->exponent_bits - 1));
    for (unsigned i = 0; i < footprint->corner_count; i++)
        if (footprint->corners[i].slice == slice && footprint->corners[i].weight && values[i] != 0)
            largest = MAX(largest, ilogb(values[i]));
    double unit = ldexp(1, largest - type->fraction_bits - GUARD_BITS), sum = 0;
    for (unsigned i = 0; i < footprint->corner_count; i++)
        if (footprint->corners[i].slice == slice && footprint->corners[i].weight)
            sum += footprint->corners[i].weight * trunc(values[i] / unit);
    *exponent = MAX(*exponent, largest);
    return sum * unit / SB_WHOLE_WEIGHT;
}

/* The result has the channels' own type. An infinity or a NaN counts even if its weight was rounded to zero. */
static uint64_t filter_floats(const SbScalar *type, const SbFootprint *footprint, const uint32_t *channels)
{
    double values[SB_MOST_TEXELS], plain_sum = -0.0;
    bool all_negative = true;
    for (unsigned i = 0; i < footprint->corner_count; i++) {
        values[i] = sb_scalar_decode(type, f32_flush(type->bits == 32, channels[i]));
        plain_sum += values[i];
        all_negative = all_negative && values[i] == 0 && signbit(values[i]);
    }
    if (!isfinite(plain_sum))
        return sb_scalar_encode(type, plain_sum, SB_NEAREST_EVEN);
    int exponent = INT_MIN;
    double near = sum_slice(type, footprint, values, false, &exponent);
    double far = sum_slice(type, footprint, values, true, &exponent);
    /* The two sums are aligned in steps of four binades. */
    double unit = ldexp(1, ((exponent + 3) & ~3) - type->fraction_bits - SLICE_GUARD_BITS);
    double sum = (floor(near / unit) + floor(far / unit)) * unit;
    if (sum == 0)
        return all_negative ? type->sign : 0;
    /* Doubling shows a result that would become normal only by being rounded as a subnormal. */
    if (type->bits == 32 && sb_scalar_encode(type, 2 * fabs(sum), SB_NEAREST_AWAY) < f32_bits(0x1p-125F))
        return sum < 0 ? type->sign : 0;
    return sb_scalar_encode(type, sum, SB_NEAREST_AWAY);
}

/* Integers that are not normalised are not filtered. */
static uint32_t filter(const SbTexture *texture, const SbScalar *type, const SbFootprint *footprint,
                       const uint32_t *channels)
{
    if (is_normalized(texture, type))
        return filter_integers(type, footprint, channels);
    return widen(texture, type,
                 sb_scalar_is_float(type) ? (uint32_t)filter_floats(type, footprint, channels) : channels[0]);
}

/* One channel at every corner. `start` is where it lies in a piece. */
static void read_corners(const SbTexture *texture, const SbScalar *type, const SbFootprint *footprint,
                         const uint8_t *const *texels, unsigned channel, unsigned start, uint32_t *channels)
{
    for (unsigned i = 0; i < footprint->corner_count; i++) {
        if (footprint->corners[i].piece != SB_BORDER_TEXEL)
            memcpy(&channels[i], texels[footprint->corners[i].piece] + start, type->bits / 8);
        else
            channels[i] = border_bits(texture, type, channel);
    }
}

static void gather(const SbTextureOp *op, const SbTexture *texture, const SbFootprint *footprint,
                   const uint8_t *const *texels, uint64_t *values)
{
    /* PTX ISA, "tld4": counter-clockwise, from the lower left. */
    static const uint8_t order[] = {2, 3, 1, 0};
    /* Each passes through the filter, which flushes subnormals and drops a NaN's payload. */
    static const SbFootprint alone = {.corner_count = 1, .corners = {{.weight = SB_WHOLE_WEIGHT}}};
    const SbScalar *type = sb_texture_channel(texture);
    uint32_t channels[SB_MOST_TEXELS] = {0};
    if (op->choice < texture->channels)
        read_corners(texture, type, footprint, texels, op->choice, 0, channels);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        values[i] = filter(texture, type, &alone, &channels[order[i]]);
}

static void fetch(const SbTextureOp *op, const SbTexture *texture, const SbFootprint *footprint,
                  const uint8_t *const *texels, uint64_t *values)
{
    const SbScalar *type = sb_texture_channel(texture);
    uint32_t results[SB_MOST_TEXTURE_VALUES] = {0};
    for (unsigned channel = 0; channel < texture->channels; channel++) {
        uint32_t channels[SB_MOST_TEXELS] = {0};
        if (op->float_coordinates || footprint->count) /* integer coordinates find zeros in place of the border */
            read_corners(texture, type, footprint, texels, channel, channel * type->bits / 8, channels);
        results[channel] = texture->interpolates && op->float_coordinates ? filter(texture, type, footprint, channels)
                                                                          : widen(texture, type, channels[0]);
    }
    for (size_t i = 0; op->type->bits == 16 && i < G_N_ELEMENTS(results); i++)
        results[i] = f16_narrow(as_f32(results[i]));
    for (size_t i = 0; i < op->value_count; i++)
        values[i] = op->type->count == 2 ? pair(results[2 * i], results[2 * i + 1]) : results[i];
}

void sb_texture_read(const SbTextureOp *op, const SbTexture *texture, const SbFootprint *footprint,
                     const uint8_t *const *texels, uint64_t *values)
{
    if (!op->on_surface)
        return (op->gathers ? gather : fetch)(op, texture, footprint, texels, values);
    size_t size = op->value_bits / 8;
    for (size_t i = 0; i < op->value_count; i++) {
        values[i] = 0;
        if (footprint->count)
            memcpy(&values[i], texels[0] + i * size, size);
    }
}

/* sust.p saturates integers. */
static uint32_t narrow(const SbScalar *type, uint32_t bits)
{
    if (type->bits == 32)
        return bits;
    if (sb_scalar_is_float(type))
        return truncate_to_f16(bits);
    int32_t largest = (int32_t)largest_integer(type);
    return type->is_signed ? (uint32_t)CLAMP((int32_t)bits, -largest - 1, largest) : MIN(bits, (uint32_t)largest);
}

void sb_texture_write(const SbTextureOp *op, const SbTexture *texture, const uint64_t *values, uint8_t *bytes)
{
    const SbScalar *type = op->formatted ? sb_texture_channel(texture) : op->type;
    size_t size = type->bits / 8;
    for (size_t i = 0; i < (op->formatted ? texture->channels : op->value_count); i++) {
        uint64_t value = i >= op->value_count ? 0 : op->formatted ? narrow(type, (uint32_t)values[i]) : values[i];
        memcpy(bytes + i * size, &value, size);
    }
}
