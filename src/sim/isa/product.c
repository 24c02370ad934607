/* The arithmetic of matrix instructions. PTX leaves a product's order and rounding open: here the terms are added in
 * double precision, in order of k, and rounded once. */
#include <glib.h>
#include <math.h>

#include "sim/isa/matrix.h"

enum { MOST_LINES = 32, MOST_PLACES = 64, TILE = 8 };

typedef double Matrix[MOST_LINES][MOST_PLACES];

/* One element of every lane. For masks of undefined bits, NaN stands for undefined, and spreads as it should. */
typedef void Reader(const SbScalar *type, const void *row, unsigned shift, double *values);
typedef uint64_t Writer(const SbMatrixOp *op, double value);

static void read_values(const SbScalar *type, const void *row, unsigned shift, double *restrict values)
{
    const uint32_t *words = row;
    if (type->bits == 64)
        memcpy(values, row, SB_WARP_SIZE * sizeof *values);
    else if (!sb_scalar_is_float(type))
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            values[lane] = (double)(int64_t)extend64(type, words[lane] >> shift);
    else if (type->exponent_bits == 8) /* f32, and tf32 and bf16, which are its upper bits */
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            values[lane] = as_f32(words[lane] << (type->bits == 16 ? 16 - shift : 0) & UINT32_MAX << (32 - type->bits));
    else if (type->bits == 16)
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            values[lane] = f16_widen(words[lane] >> shift);
    else
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            values[lane] = sb_scalar_decode(type, words[lane] >> shift);
}

static void read_masks(const SbScalar *type, const void *row, unsigned shift, double *values)
{
    uint64_t mask = type->bits > 16 ? UINT64_MAX : type->mask << shift;
    for (int lane = 0; lane < SB_WARP_SIZE; lane++)
        values[lane] =
            (type->bits == 64 ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane]) & mask ? NAN : 0;
}

static uint64_t write_value(const SbMatrixOp *op, double value)
{
    const SbScalar *type = op->d.type;
    if (!sb_scalar_is_float(type))
        return (uint32_t)(int64_t)(op->saturates ? CLAMP(value, INT32_MIN, INT32_MAX) : value);
    return type->bits == 32 ? f32_result((float)value) : sb_scalar_encode(type, value, SB_NEAREST_EVEN);
}

static uint64_t write_mask(const SbMatrixOp *op, double value)
{
    return isnan(value) ? op->d.type->mask : 0;
}

static void gather(const SbFragment *fragment, const void *const *rows, Reader *read, Matrix matrix)
{
    unsigned bits = fragment_element_bits(fragment), per_register = MAX(32 / bits, 1);
    for (unsigned index = 0; index < fragment->elements; index++) {
        double values[SB_WARP_SIZE];
        read(fragment->type, rows[index / per_register], index % per_register * bits, values);
        SbPosition origin = fragment_origin(fragment, index);
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
            SbPosition at = fragment_position(fragment, origin, lane);
            matrix[at.line][at.place] = values[lane];
        }
    }
}

static void scatter(const SbMatrixOp *op, Matrix matrix, Writer *write, void *const *rows)
{
    unsigned bits = op->d.type->bits, per_register = MAX(32 / bits, 1);
    for (unsigned index = 0; index < op->d.registers * per_register; index++) {
        SbPosition origin = fragment_origin(&op->d, index);
        void *row = rows[index / per_register];
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
            SbPosition at = fragment_position(&op->d, origin, lane);
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): no fragment is empty
            uint64_t element = write(op, matrix[at.line][at.place]);
            if (bits == 64)
                ((uint64_t *)row)[lane] = element;
            else if (index % per_register == 0)
                ((uint32_t *)row)[lane] = (uint32_t)element;
            else
                ((uint32_t *)row)[lane] |= (uint32_t)element << 16;
        }
    }
}

/* Adds left * transpose(right) to eight columns of `sums`. Only a product of two f64 can be inexact. */
static void add_columns(const SbMatrixOp *op, Matrix left, Matrix right, unsigned first, Matrix sums)
{
    double columns[MOST_PLACES][TILE];
    for (unsigned k = 0; k < op->a.places; k++)
        for (unsigned j = 0; j < TILE; j++)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): no fragment is empty
            columns[k][j] = right[first + j][k];
    for (unsigned i = 0; i < op->d.lines; i++) {
        double sum[TILE];
        memcpy(sum, &sums[i][first], sizeof sum);
        if (op->register_bits == 64)
            for (unsigned k = 0; k < op->a.places; k++)
                for (unsigned j = 0; j < TILE; j++)
                    sum[j] = fma(left[i][k], columns[k][j], sum[j]);
        else
            for (unsigned k = 0; k < op->a.places; k++)
#pragma GCC unroll 8
                for (unsigned j = 0; j < TILE; j++)
                    sum[j] += left[i][k] * columns[k][j];
        memcpy(&sums[i][first], sum, sizeof sum);
    }
}

static void transpose(uint32_t *destination, const uint32_t *source)
{
    uint32_t results[SB_WARP_SIZE];
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        unsigned holder = lane % 4 * 8 + lane / 8, shift = lane / 4 % 2 * 16;
        results[lane] = pair(source[holder] >> shift, source[holder + 4] >> shift);
    }
    memcpy(destination, results, sizeof results);
}

static void run(const SbMatrixOp *op, void *const *destinations, const void *const *sources, Reader *read,
                Writer *write)
{
    if (op->source_count == 1) {
        transpose(destinations[0], sources[0]);
        return;
    }
    Matrix a, b, sums;
    gather(&op->a, sources, read, a);
    gather(&op->b, sources + op->a.registers, read, b);
    gather(&op->c, sources + op->a.registers + op->b.registers, read, sums);
    for (unsigned first = 0; first < op->d.places; first += TILE)
        add_columns(op, op->transposes ? b : a, op->transposes ? a : b, first, sums);
    scatter(op, sums, write, destinations);
}

void sb_matrix_compute(const SbMatrixOp *op, void *const *destinations, const void *const *sources)
{
    run(op, destinations, sources, read_values, write_value);
}

void sb_matrix_flow(const SbMatrixOp *op, void *const *destinations, const void *const *sources)
{
    run(op, destinations, sources, read_masks, write_mask);
}
