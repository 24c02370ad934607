/* The arithmetic of matrix instructions. PTX leaves a product's order and rounding open: here the terms are added in
 * double precision, in order of k, and rounded once. */
#include <glib.h>
#include <math.h>

#include "sim/isa/hot.h"
#include "sim/isa/matrix.h"

enum { MOST_LINES = 32, MOST_PLACES = 128, TILE = 8 };

/* The padding keeps a column out of a single cache set. */
typedef double Matrix[MOST_LINES][MOST_PLACES + TILE];

/* One element of every lane. For masks of undefined bits, NaN stands for undefined, and spreads as it should. */
typedef void Reader(const SbScalar *type, const void *row, unsigned shift, double *values);
typedef uint64_t Writer(const SbMatrixOp *op, double value);

SB_HOT static void read_values(const SbScalar *type, const void *row, unsigned shift, double *restrict values)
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
    /* PTX ISA, "mma": a padded e2m1 lies in the middle of its byte. */
    unsigned padding = fragment->padded && fragment->type->bits == 4 ? 2 : 0;
    for (unsigned index = 0; index < fragment->elements; index++) {
        double values[SB_WARP_SIZE];
        read(fragment->type, rows[index / per_register], index % per_register * bits + padding, values);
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
SB_HOT static void add_columns(const SbMatrixOp *op, Matrix left, Matrix right, unsigned first, Matrix sums)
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

/* One-bit products, whose elements here are 32 bits each. */
static void add_bit_counts(const SbMatrixOp *op, Matrix a, Matrix b, Matrix sums)
{
    for (unsigned i = 0; i < op->d.lines; i++) {
        for (unsigned j = 0; j < op->d.places; j++) {
            for (unsigned k = 0; k < op->a.places; k++) {
                // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): no fragment is empty
                uint32_t left = (uint32_t)a[i][k], right = (uint32_t)b[j][k];
                sums[i][j] += __builtin_popcount(op->term == SB_TERM_XOR ? left ^ right : left & right);
            }
        }
    }
}

/* Where along k the stored element `place` of a row of a sparse A belongs (PTX ISA, "Sparse matrix storage").
 * Each index of two bits places one element, a pair of 4-bit ones, or half of a tf32, among four. */
static unsigned sparse_place(const SbMatrixOp *op, const uint32_t *metadata, unsigned selector, unsigned row,
                             unsigned place)
{
    unsigned bits = fragment_element_bits(&op->a), unit = CLAMP(bits, 8, 16), index = place * bits / unit;
    unsigned lanes = op->a.places * bits / unit / 8, first = row % 8 * 4 + selector * lanes % 4;
    /* A register holds 8 indices of each of the quad's two rows, or for narrow elements 16 of one row. */
    uint32_t word = unit == 16 ? metadata[first + index / 8] >> (row / 8 * 16 + index % 8 * 2)
                               : metadata[first + index / 16 * 2 + row / 8] >> (index % 16 * 2);
    return ((index / 2 * 4 + (word & 3)) * unit + place * bits % unit) / bits;
}

static void add_sparse(const SbMatrixOp *op, Matrix a, Matrix b, const void *const *operands, Matrix sums)
{
    for (unsigned i = 0; i < op->d.lines; i++) {
        for (unsigned place = 0; place < op->a.places; place++) {
            unsigned k = sparse_place(op, operands[0], *(const uint32_t *)operands[1], i, place);
            for (unsigned j = 0; j < op->d.places; j++)
                // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no fragment is empty
                sums[i][j] += a[i][place] * b[j][k];
        }
    }
}

/* `operands` are the scales and their selectors of a byte and of a thread (PTX ISA, "Block Scaling for mma.sync").
 * A quad's lanes give the scales of its one line of B, or in pairs those of its two lines of A. */
static void scale(const SbMatrixOp *op, const SbFragment *fragment, const void *const *operands, Matrix matrix)
{
    const uint32_t *scales = operands[0];
    unsigned byte = *(const uint32_t *)operands[1], thread = *(const uint32_t *)operands[2];
    unsigned block = fragment->places / op->scale_count;
    for (unsigned line = 0; line < fragment->lines; line++) {
        uint32_t word = scales[line % 8 * 4 + (thread * (fragment->lines / 8) + line / 8) % 4];
        for (unsigned i = 0; i < op->scale_count; i++) {
            double factor = sb_scalar_decode(op->scale_type, word >> (byte + i) % 4 * 8);
            for (unsigned place = i * block; place < (i + 1) * block; place++)
                // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): no fragment is empty
                matrix[line][place] *= factor;
        }
    }
}

/* Makes a line undefined if any lane of its quad holds an undefined bit of `operand`. */
static void spoil_lines(const SbFragment *fragment, const uint32_t *operand, Matrix matrix)
{
    for (unsigned line = 0; line < fragment->lines; line++)
        for (unsigned lane = line % 8 * 4; lane < line % 8 * 4 + 4; lane++)
            if (operand[lane])
                matrix[line][0] = NAN;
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

typedef struct {
    Matrix a, b, sums;
} Product;

/* Returns the operands that follow C. */
static const void *const *gather_all(const SbMatrixOp *op, const void *const *sources, Reader *read, Product *product)
{
    gather(&op->a, sources, read, product->a);
    gather(&op->b, sources + op->a.registers, read, product->b);
    gather(&op->c, sources + op->a.registers + op->b.registers, read, product->sums);
    return sources + op->a.registers + op->b.registers + op->c.registers;
}

static void add_dense(const SbMatrixOp *op, Product *product)
{
    for (unsigned first = 0; first < op->d.places; first += TILE)
        add_columns(op, op->transposes ? product->b : product->a, op->transposes ? product->a : product->b, first,
                    product->sums);
}

void sb_matrix_compute(const SbMatrixOp *op, void *const *destinations, const void *const *sources)
{
    if (op->source_count == 1)
        return transpose(destinations[0], sources[0]);
    Product product;
    const void *const *rest = gather_all(op, sources, read_values, &product);
    if (op->scale_type) {
        const void *const *scales = rest + (op->is_sparse ? SB_SPARSITY_OPERANDS : 0);
        scale(op, &op->a, scales, product.a);
        scale(op, &op->b, scales + SB_SCALE_OPERANDS, product.b);
    }
    if (op->is_sparse)
        add_sparse(op, product.a, product.b, rest, product.sums);
    else if (op->term != SB_TERM_PRODUCT)
        add_bit_counts(op, product.a, product.b, product.sums);
    else
        add_dense(op, &product);
    scatter(op, product.sums, write_value, destinations);
}

void sb_matrix_flow(const SbMatrixOp *op, void *const *destinations, const void *const *sources)
{
    if (op->source_count == 1)
        return transpose(destinations[0], sources[0]);
    Product product;
    const void *const *rest = gather_all(op, sources, read_masks, &product);
    if (op->is_sparse) {
        spoil_lines(&op->a, rest[0], product.a);
        rest += SB_SPARSITY_OPERANDS;
        /* The metadata may pick any of a column of B, which is twice as long as a row of A. */
        for (unsigned line = 0; line < op->b.lines; line++)
            for (unsigned place = 0; place < op->a.places; place++)
                // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): no fragment is empty
                product.b[line][place] += product.b[line][op->a.places + place];
    }
    for (unsigned i = 0; op->scale_type && i < SB_SCALE_OPERANDS; i++) {
        spoil_lines(&op->a, rest[i], product.a);
        spoil_lines(&op->b, rest[SB_SCALE_OPERANDS + i], product.b);
    }
    add_dense(op, &product);
    scatter(op, product.sums, write_mask, destinations);
}
