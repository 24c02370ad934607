#include "sim/isa/tile_product.h"

#include <glib.h>
#include <math.h>

#include "sim/isa/hot.h"

enum { LINES = SB_TILE_LINES };

/* A zero takes no part in the alignment. An infinity or a NaN stands out even when multiplied by a zero. */
enum { ZERO_EXPONENT = -1000, SPECIAL_EXPONENT = 4000 };

/* If the largest exponent is no further from 0, floats hold exactly every product that counts, and the result. */
enum { MODERATE_EXPONENT = 100 };

/* Every depth is a multiple of this, and so many aligned products fit an int32_t. */
enum { TERMS_PER_STEP = 8 };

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
        for (size_t k = 0; k < depth; k += TERMS_PER_STEP)
#pragma GCC unroll 8
            for (size_t i = 0; i < TERMS_PER_STEP; i++)
                tile->bits[k + i][line] = load(bytes, (first + line) * line_step + (k + i) * k_step, size);
}

void sb_tile_unpack(SbTile *tile, const SbMatrixSlice *slice, const uint8_t *bytes, unsigned first)
{
    tile->depth = slice->element_bits == 1 ? slice->depth / 32 : slice->depth;
    g_assert(tile->depth <= SB_TILE_MOST_DEPTH && tile->depth % TERMS_PER_STEP == 0);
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

SB_INLINE int16_t term_exponent(uint32_t is_zero, uint32_t is_special, int32_t exponent)
{
    return (int16_t)(is_special ? SPECIAL_EXPONENT : is_zero ? ZERO_EXPONENT : exponent);
}

/* A subnormal has the exponent of the smallest normal number: the hardware does not normalise it. */
SB_INLINE void decode_floats(const SbScalar *type, bool negate, size_t count, const uint32_t *restrict bits,
                             float *restrict values, int16_t *restrict exponents)
{
    int32_t fraction_bits = type->fraction_bits, bias = (1 << (type->exponent_bits - 1)) - 1;
    uint32_t magnitudes = (uint32_t)type->sign - 1, sign_shift = 32 - type->bits, flip = negate ? SB_F32_SIGN : 0;
    int32_t largest = (int32_t)sb_scalar_largest(type), infinity = type->lacks_infinity ? -1 : largest + 1;
    for (size_t i = 0; i < count; i++) {
        int32_t magnitude = (int32_t)(bits[i] & magnitudes), field = MAX(magnitude >> fraction_bits, 1);
        int32_t significand = magnitude - ((field - 1) << fraction_bits), exponent = field - bias;
        uint32_t finite = f32_bits((float)significand * power_of_two(exponent - fraction_bits));
        uint32_t special = magnitude == infinity ? SB_F32_INFINITY : SB_F32_NAN;
        uint32_t sign = (bits[i] << sign_shift ^ flip) & SB_F32_SIGN;
        values[i] = as_f32(pick32(magnitude > largest, special, finite) | sign);
        exponents[i] = term_exponent(magnitude == 0, magnitude > largest, exponent);
    }
}

/* The same for f32, and for tf32 and bf16, which are its upper bits. */
SB_INLINE void decode_upper_bits(const SbScalar *type, bool negate, size_t count, const uint32_t *restrict bits,
                                 float *restrict values, int16_t *restrict exponents)
{
    unsigned shift = type->bits == 16 ? 16 : 0;
    uint32_t kept = UINT32_MAX << (32 - type->bits), flip = negate ? SB_F32_SIGN : 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t element = bits[i] << shift & kept;
        int32_t field = (int32_t)(element >> 23 & 0xff);
        values[i] = as_f32(element ^ flip);
        exponents[i] = term_exponent(element << 1 == 0, field == 0xff, MAX(field, 1) - 127);
    }
}

SB_HOT static void decode(const SbScalar *type, bool negate, size_t count, const void *restrict bits,
                          void *restrict values, void *restrict exponents)
{
    if (type->exponent_bits == 8)
        decode_upper_bits(type, negate, count, bits, values, exponents);
    else if (sb_scalar_is_float(type))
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
    int16_t *exponents; /* the largest among each sum's terms */
} Row;

/* Which k of B a line's element meets. With no `places`, A is dense. */
SB_INLINE size_t place(const uint8_t *places, size_t k)
{
    return places ? places[k] : k;
}

/* Raises the addends' exponents to those of the products. */
SB_INLINE void find_exponents(const uint8_t *places, const SbTile *a, const SbTile *b, unsigned line,
                              int16_t *restrict largest)
{
    for (size_t first = 0; first < a->depth; first += TERMS_PER_STEP) {
        for (int j = 0; j < LINES; j++) {
#pragma GCC unroll 8
            for (size_t i = 0; i < TERMS_PER_STEP; i++) {
                int16_t exponent = (int16_t)(a->exponents[first + i][line] + b->exponents[place(places, first + i)][j]);
                largest[j] = MAX(largest[j], exponent);
            }
        }
    }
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

/* Terms are never aligned to a lower exponent. */
SB_INLINE int lowest_exponent(const SbTileProduct *product)
{
    return product->type->bits == 16 ? -21 : -133;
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
    uint32_t result = f16_narrow((float)as_f64((bits | ((bits & lost) + lost)) & ~lost));
    return pick32(result == 0x8000, 0, result);
}

/* The definition, for any operands. A result of zero is always +0, and one beyond the largest f32 is infinite. */
static uint32_t add_any(const Row *row, const uint8_t *places, unsigned j)
{
    const SbTileProduct *product = row->product;
    int exponent = MAX(row->exponents[j], lowest_exponent(product));
    double scale = exponent > SPECIAL_EXPONENT / 2 ? 1 : ldexp(1, product->fraction_bits - exponent);
    double sum = trunc(row->addends[j] * scale);
    for (unsigned k = 0; k < row->a->depth; k++)
        sum += trunc(scale * row->a->values[k][row->line] * row->b->values[place(places, k)][j]);
    sum /= scale;
    if (product->type->bits == 16)
        return round_to_f16(sum);
    if (fabs(sum) >= 0x1p128)
        return sum < 0 ? SB_F32_SIGN | SB_F32_INFINITY : SB_F32_INFINITY;
    uint32_t result = sb_scalar_encode(product->type, as_f64(f64_bits(sum) & kept_bits(product)), SB_TOWARD_ZERO);
    return result == SB_F32_SIGN ? 0 : result;
}

/* The same for a whole row, as vector code. */
SB_INLINE void add_moderate(const Row *row, const uint8_t *places, uint32_t *restrict results)
{
    int32_t fraction_bits = row->product->fraction_bits,
            lowest = MAX(lowest_exponent(row->product), -MODERATE_EXPONENT);
    float scales[LINES], units[LINES];
    double sums[LINES];
    for (int j = 0; j < LINES; j++) {
        int32_t exponent = MAX(row->exponents[j], lowest);
        scales[j] = power_of_two(fraction_bits - exponent);
        units[j] = power_of_two(exponent - fraction_bits);
        sums[j] = (int32_t)(row->addends[j] * scales[j]);
    }
    for (size_t first = 0; first < row->a->depth; first += TERMS_PER_STEP) {
        for (int j = 0; j < LINES; j++) {
            int32_t partial = 0;
#pragma GCC unroll 8
            for (size_t i = 0; i < TERMS_PER_STEP; i++) {
                float term = row->a->values[first + i][row->line] * row->b->values[place(places, first + i)][j];
                partial += (int32_t)(term * scales[j]);
            }
            sums[j] += partial;
        }
    }
    uint64_t kept = kept_bits(row->product);
    if (row->product->type->bits == 16)
        for (int j = 0; j < LINES; j++)
            results[j] = round_to_f16(sums[j] * units[j]);
    else
        for (int j = 0; j < LINES; j++)
            results[j] = f32_bits((float)as_f64(f64_bits(sums[j]) & kept) * units[j]);
}

SB_INLINE void add_row(const Row *row, const uint8_t *places, uint32_t *results)
{
    find_exponents(places, row->a, row->b, row->line, row->exponents);
    if (is_moderate(row))
        add_moderate(row, places, results);
    else
        for (unsigned j = 0; j < LINES; j++)
            results[j] = add_any(row, places, j);
}

SB_HOT static void multiply_floats(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    float addends[LINES][LINES];
    int16_t exponents[LINES][LINES];
    decode(product->type, false, (size_t)LINES * LINES, sums, addends, exponents);
    for (unsigned line = 0; line < LINES; line++) {
        Row row = {product, a, b, line, addends[line], exponents[line]};
        if (product->sparse) /* each case gets its own code */
            add_row(&row, product->places[line], sums[line]);
        else
            add_row(&row, NULL, sums[line]);
    }
}

/* A float holds the sum of 64 products of bytes exactly. */
SB_HOT static void multiply_integers(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    uint32_t saturates = product->saturates;
    for (unsigned line = 0; line < LINES; line++) {
        float dots[LINES] = {0};
        for (unsigned k = 0; k < a->depth; k++) {
            const float *right = b->values[product->sparse ? product->places[line][k] : k];
#pragma GCC unroll 2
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

/* Which lines have an undefined element, at any k or at the given places. */
SB_INLINE void find_undefined(const SbTile *tile, const uint8_t *places, size_t depth, uint32_t *restrict undefined)
{
    memset(undefined, 0, LINES * sizeof *undefined);
    for (size_t k = 0; k < depth; k++)
        for (int j = 0; j < LINES; j++)
            undefined[j] |= tile->bits[place(places, k)][j];
}

void sb_tile_flow(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums)
{
    uint32_t all = (uint32_t)product->type->mask, rows[LINES], columns[LINES];
    find_undefined(a, NULL, a->depth, rows);
    find_undefined(b, NULL, b->depth, columns);
    for (unsigned line = 0; line < LINES; line++) {
        if (product->sparse)
            find_undefined(b, product->places[line], a->depth, columns);
        for (int j = 0; j < LINES; j++)
            sums[line][j] = sums[line][j] | rows[line] | columns[j] ? all : 0;
    }
}
