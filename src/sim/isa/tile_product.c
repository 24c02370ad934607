#include "sim/isa/tile_product.h"

#include <glib.h>
#include <math.h>

#include "sim/isa/hot.h"

enum { LINES = SB_TILE_LINES };

/* A zero takes no part in the alignment. An infinity or a NaN stands out even when multiplied by a zero. */
enum { ZERO_EXPONENT = -1000, SPECIAL_EXPONENT = 4000 };

/* If the largest exponent is no further from 0, floats hold exactly every product that counts, and the result. */
enum { MODERATE_EXPONENT = 100 };

/* So many aligned products fit an int32_t. */
enum { TERMS_PER_SUM = 16 };

SB_INLINE uint32_t load(const uint8_t *bytes, size_t index, size_t size)
{
    uint16_t half;
    uint32_t word;
    if (size == 1)
        return bytes[index];
    if (size == 2) {
        memcpy(&half, bytes + 2 * index, sizeof half);
        return half;
    }
    memcpy(&word, bytes + 4 * index, sizeof word);
    return word;
}

SB_INLINE void unpack(SbTile *restrict tile, const SbMatrixSlice *slice, const uint8_t *restrict bytes, unsigned first,
                      size_t size)
{
    size_t depth = tile->depth, lines = MIN(slice->lines - first, LINES);
    size_t line_step = slice->mn_major ? 1 : depth, k_step = slice->mn_major ? slice->lines : 1;
    if (lines < LINES)
        memset(tile->bits, 0, depth * sizeof *tile->bits);
    for (size_t line = 0; line < lines; line++)
        for (size_t k = 0; k < depth; k += 8)
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++)
                tile->bits[k + i][line] = load(bytes, (first + line) * line_step + (k + i) * k_step, size);
}

void sb_tile_unpack(SbTile *tile, const SbMatrixSlice *slice, const uint8_t *bytes, unsigned first)
{
    tile->depth = slice->element_bits == 1 ? slice->depth / 32 : slice->depth;
    g_assert(tile->depth <= SB_TILE_MOST_DEPTH && tile->depth % 8 == 0);
    if (slice->element_bits == 8)
        unpack(tile, slice, bytes, first, 1);
    else if (slice->element_bits == 16)
        unpack(tile, slice, bytes, first, 2);
    else
        unpack(tile, slice, bytes, first, 4);
}

SB_INLINE float power_of_two(int32_t exponent)
{
    return as_f32((uint32_t)(exponent + 127) << 23);
}

/* A subnormal has the exponent of the smallest normal number: the hardware does not normalise it. */
SB_INLINE void decode_floats(const SbScalar *type, bool negate, size_t count, const uint32_t *restrict bits,
                             float *restrict values, int16_t *restrict exponents)
{
    unsigned padding = type->bits == 19 ? 13 : 0, fraction_bits = type->fraction_bits; /* tf32 is truncated */
    unsigned sign_shift = 32 - type->bits;
    uint32_t magnitudes = (uint32_t)type->sign - 1, flip = negate ? SB_F32_SIGN : 0;
    int32_t largest = (int32_t)sb_scalar_largest(type), infinity = type->lacks_infinity ? -1 : largest + 1;
    int32_t bias = (1 << (type->exponent_bits - 1)) - 1;
    float last_place = power_of_two(-(int32_t)fraction_bits);
    for (size_t i = 0; i < count; i++) {
        uint32_t element = bits[i] >> padding;
        int32_t magnitude = (int32_t)(element & magnitudes), field = MAX(magnitude >> fraction_bits, 1);
        int32_t significand = magnitude - ((field - 1) << fraction_bits), exponent = field - bias;
        uint32_t finite = f32_bits((float)significand * last_place * power_of_two(exponent));
        uint32_t special = pick32(magnitude == infinity, SB_F32_INFINITY, SB_F32_NAN);
        values[i] =
            as_f32(pick32(magnitude > largest, special, finite) | ((element << sign_shift ^ flip) & SB_F32_SIGN));
        exponents[i] =
            (int16_t)pick32(magnitude > largest, SPECIAL_EXPONENT, pick32(!magnitude, ZERO_EXPONENT, exponent));
    }
}

SB_HOT static void decode(const SbScalar *type, bool negate, size_t count, const void *restrict bits,
                          void *restrict values, void *restrict exponents)
{
    if (sb_scalar_is_float(type))
        decode_floats(type, negate, count, bits, values, exponents);
    else
        for (size_t i = 0; i < count; i++)
            ((float *)values)[i] = (float)(int32_t)extend32(type, ((const uint32_t *)bits)[i]);
}

void sb_tile_decode(SbTile *tile, const SbScalar *type, bool negate)
{
    tile->type = type;
    if (type->bits > 1)
        decode(type, negate, (size_t)tile->depth * LINES, tile->bits, tile->values, tile->exponents);
}

/* One line of A, times all of B. */
typedef struct {
    const SbTileProduct *product;
    const SbTile *a, *b;
    unsigned line;
    const float *addends;
    int16_t exponents[LINES]; /* the largest among each sum's terms */
} Row;

SB_INLINE void find_exponents(Row *row, const int16_t *addend_exponents)
{
    const uint8_t *places = row->product->places[row->line];
    int16_t largest[LINES];
    memcpy(largest, addend_exponents, sizeof largest);
    for (unsigned k = 0; k < row->a->depth; k++) {
        int16_t left = row->a->exponents[k][row->line];
        const int16_t *right = row->b->exponents[places[k]];
        for (int j = 0; j < LINES; j++) {
            int16_t exponent = (int16_t)(left + right[j]);
            largest[j] = MAX(largest[j], exponent);
        }
    }
    memcpy(row->exponents, largest, sizeof largest);
}

SB_INLINE uint32_t has_only_zeros(int32_t exponent)
{
    return exponent < ZERO_EXPONENT / 2;
}

SB_INLINE bool is_moderate(const Row *row)
{
    uint32_t extreme = 0;
    for (int j = 0; j < LINES; j++)
        extreme |= (ABS(row->exponents[j]) > MODERATE_EXPONENT) & !has_only_zeros(row->exponents[j]);
    return !extreme;
}

/* The bits of a double that an f32 result keeps: it is cut toward zero, and is no wider than the terms were. */
SB_INLINE uint64_t kept_bits(const SbTileProduct *product)
{
    return UINT64_MAX << (52 - MIN(product->fraction_bits, 23));
}

/* An f16 result is rounded to nearest. A sticky last bit keeps the step through f32 from rounding twice. */
SB_INLINE uint32_t round_to_f16(double sum)
{
    uint64_t lost = (UINT64_C(1) << 29) - 1, bits = f64_bits(sum);
    return f16_narrow((float)as_f64((bits | ((bits & lost) + lost)) & ~lost));
}

/* The definition, for any operands. */
static uint32_t add_any(const Row *row, unsigned j)
{
    const SbTileProduct *product = row->product;
    int exponent = row->exponents[j];
    bool plain = exponent > SPECIAL_EXPONENT / 2 || has_only_zeros(exponent);
    double scale = plain ? 1 : ldexp(1, product->fraction_bits - exponent);
    double sum = 0.0 + trunc(row->addends[j] * scale);
    for (unsigned k = 0; k < row->a->depth; k++)
        sum += trunc(scale * row->a->values[k][row->line] * row->b->values[product->places[row->line][k]][j]);
    sum /= scale;
    if (product->type->bits == 16)
        return round_to_f16(sum);
    if (fabs(sum) >= 0x1p128)
        return sum < 0 ? SB_F32_SIGN | SB_F32_INFINITY : SB_F32_INFINITY;
    return (uint32_t)sb_scalar_encode(product->type, as_f64(f64_bits(sum) & kept_bits(product)), SB_TOWARD_ZERO);
}

/* The same for a whole row, as vector code. */
SB_INLINE void add_moderate(const Row *row, uint32_t *restrict results)
{
    const uint8_t *places = row->product->places[row->line];
    int32_t fraction_bits = row->product->fraction_bits;
    float scales[LINES], units[LINES];
    double sums[LINES];
    for (int j = 0; j < LINES; j++) {
        int32_t exponent = MAX(row->exponents[j], -MODERATE_EXPONENT);
        scales[j] = power_of_two(fraction_bits - exponent);
        units[j] = power_of_two(exponent - fraction_bits);
        sums[j] = (int32_t)(row->addends[j] * scales[j]);
    }
    for (unsigned first = 0; first < row->a->depth; first += TERMS_PER_SUM) {
        int32_t partial[LINES] = {0};
        for (unsigned k = first; k < MIN(first + TERMS_PER_SUM, row->a->depth); k++) {
            float left = row->a->values[k][row->line];
            const float *right = row->b->values[places[k]];
#pragma GCC unroll 16
            for (int j = 0; j < LINES; j++)
                partial[j] += (int32_t)(left * right[j] * scales[j]);
        }
        for (int j = 0; j < LINES; j++)
            sums[j] += partial[j];
    }
    uint64_t kept = kept_bits(row->product);
    if (row->product->type->bits == 16)
        for (int j = 0; j < LINES; j++)
            results[j] = round_to_f16(sums[j] * units[j]);
    else
        for (int j = 0; j < LINES; j++)
            results[j] = f32_bits((float)as_f64(f64_bits(sums[j]) & kept) * units[j]);
}

SB_HOT static void multiply_floats(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    float addends[LINES][LINES];
    int16_t exponents[LINES][LINES];
    decode(product->type, false, (size_t)LINES * LINES, sums, addends, exponents);
    for (unsigned line = 0; line < LINES; line++) {
        Row row = {product, a, b, line, .addends = addends[line]};
        find_exponents(&row, exponents[line]);
        if (is_moderate(&row))
            add_moderate(&row, sums[line]);
        else
            for (unsigned j = 0; j < LINES; j++)
                sums[line][j] = add_any(&row, j);
    }
}

/* A float holds the sum of 64 products of bytes exactly. */
SB_HOT static void multiply_integers(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    uint32_t saturates = product->saturates;
    for (unsigned line = 0; line < LINES; line++) {
        float dots[LINES] = {0};
        for (unsigned k = 0; k < a->depth; k++) {
            const float *right = b->values[product->places[line][k]];
#pragma GCC unroll 16
            for (int j = 0; j < LINES; j++)
                dots[j] += a->values[k][line] * right[j];
        }
        for (int j = 0; j < LINES; j++) {
            uint32_t old = sums[line][j], dot = (uint32_t)(int32_t)dots[j], sum = old + dot;
            uint32_t overflows = ((old ^ sum) & (dot ^ sum)) >> 31;
            sums[line][j] = pick32(saturates & overflows, INT32_MAX + (old >> 31), sum);
        }
    }
}

SB_HOT static void multiply_bits(const SbTile *a, const SbTile *b, SbTileSums sums)
{
    for (unsigned line = 0; line < LINES; line++)
        for (unsigned k = 0; k < a->depth; k++)
            for (int j = 0; j < LINES; j++)
                sums[line][j] += __builtin_popcount(a->bits[k][line] & b->bits[k][j]);
}

void sb_tile_multiply(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    if (sb_scalar_is_float(product->type))
        multiply_floats(product, a, b, sums);
    else if (a->type->bits == 1)
        multiply_bits(a, b, sums);
    else
        multiply_integers(product, a, b, sums);
}

SB_HOT static void flow(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    uint32_t all = (uint32_t)product->type->mask;
    for (unsigned line = 0; line < LINES; line++) {
        uint32_t undefined[LINES];
        memcpy(undefined, sums[line], sizeof undefined);
        for (unsigned k = 0; k < a->depth; k++) {
            const uint32_t *right = b->bits[product->places[line][k]];
#pragma GCC unroll 16
            for (int j = 0; j < LINES; j++)
                undefined[j] |= a->bits[k][line] | right[j];
        }
        for (int j = 0; j < LINES; j++)
            sums[line][j] = undefined[j] ? all : 0;
    }
}

void sb_tile_flow(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    flow(product, a, b, sums);
}
