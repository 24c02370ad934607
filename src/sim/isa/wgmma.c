#include "sim/isa/wgmma.h"

#include <stdlib.h>

#include "sim/isa/mnemonic.h"
#include "sim/isa/tile_product.h"

enum { ROWS = SB_TILE_LINES, MOST_COLUMNS = 256 };

/* What a row of A stores, in every form. A sparse one stands for twice as much. */
enum { ROW_BITS = 256, ROW_SIZE = ROW_BITS / 8 };

/* The patterns leave out the shape, which follows from the types. */
#define WGMMA "wgmma mma_async [sp] sync aligned "

static const char *const patterns[] = {
    WGMMA "f16|f32 f16 f16",
    WGMMA "f32 bf16 bf16",
    WGMMA "f32 tf32 tf32",
    WGMMA "f16|f32 e4m3|e5m2 e4m3|e5m2",
    WGMMA "[satfinite] s32 s8|u8 s8|u8",
    "wgmma mma_async sync aligned s32 b1 b1 and popc",
};

static unsigned element_bits(const SbWgmmaOp *op)
{
    return op->a->bits == 19 ? 32 : op->a->bits; /* tf32 */
}

/* All that does not depend on n. */
static SbWgmmaOp read_types(const SbMnemonic *mnemonic)
{
    SbModifiers modifiers = sb_mnemonic_modifiers(mnemonic);
    SbWgmmaOp op = {.d = modifiers.types[0], .a = modifiers.types[1], .b = modifiers.types[2]};
    op.sparse = sb_mnemonic_has(mnemonic, "sp");
    op.saturates = sb_mnemonic_has(mnemonic, "satfinite");
    op.k = (ROW_BITS << op.sparse) / element_bits(&op);
    op.selector_count = op.sparse && op.a->bits > 8 ? 2 : 1;
    op.has_scales = sb_scalar_is_float(op.a);
    op.has_transposes = op.a->bits == 16;
    return op;
}

/* PTX ISA, "Matrix Shape". The syntax of dense 8-bit integers ends at 224, but the hardware goes on to 256. */
static unsigned next_n(const SbWgmmaOp *op, unsigned n)
{
    return n + (n < 32 || sb_scalar_is_float(op->a) ? 8 : 16);
}

static bool take_shape(SbMnemonic *mnemonic, SbWord *shape)
{
    for (size_t i = 0; i < mnemonic->count; i++) {
        if (g_str_has_prefix(mnemonic->words[i].text, "m64n")) {
            *shape = mnemonic->words[i];
            mnemonic->count--;
            memmove(&mnemonic->words[i], &mnemonic->words[i + 1], (mnemonic->count - i) * sizeof *shape);
            return true;
        }
    }
    return false;
}

static bool read_shape(const SbWord *shape, SbWgmmaOp *op)
{
    unsigned long written = strtoul(shape->text + strlen("m64n"), NULL, 10);
    op->n = 8;
    while (op->n < MIN(written, MOST_COLUMNS))
        op->n = next_n(op, op->n);
    op->accumulator_count = op->n * ROWS / SB_WARP_SIZE * op->d->bits / 32;
    op->b_chunk_count = op->n * (ROW_SIZE << op->sparse) / SB_MATRIX_CHUNK_SIZE;
    char expected[32];
    g_snprintf(expected, sizeof expected, "m64n%uk%u", op->n, op->k);
    return sb_word_is(shape, expected);
}

bool sb_wgmma_decode(const char *mnemonic, SbWgmmaOp *op)
{
    SbMnemonic parsed;
    SbWord shape;
    if (!sb_mnemonic_parse(mnemonic, "", &parsed) || !take_shape(&parsed, &shape))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (sb_mnemonic_matches(&parsed, patterns[i])) {
            *op = read_types(&parsed);
            return read_shape(&shape, op);
        }
    }
    return false;
}

void sb_wgmma_list(GPtrArray *mnemonics)
{
    g_autoptr(GPtrArray) shapeless = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        sb_pattern_expand(patterns[i], shapeless);
    for (unsigned i = 0; i < shapeless->len; i++) {
        const char *text = shapeless->pdata[i], *rest = strstr(text, "aligned") + strlen("aligned");
        SbMnemonic parsed;
        sb_mnemonic_parse(text, "", &parsed);
        SbWgmmaOp op = read_types(&parsed);
        for (unsigned n = 8; n <= MOST_COLUMNS; n = next_n(&op, n))
            g_ptr_array_add(mnemonics, g_strdup_printf("%.*s.m64n%uk%u%s", (int)(rest - text), text, n, op.k, rest));
    }
}

static SbMatrixSlice slice_a(const SbWgmmaOp *op, bool transposed, unsigned warp)
{
    return (SbMatrixSlice){warp * ROWS, ROWS, op->k >> op->sparse, element_bits(op), transposed};
}

static SbMatrixSlice slice_b(const SbWgmmaOp *op, bool transposed)
{
    return (SbMatrixSlice){0, op->n, op->k, element_bits(op), transposed};
}

/* PTX ISA, "Matrix Descriptor Format". The hardware ignores the other bits, and a base offset without a swizzle. */
static const char *list_chunks(uint64_t descriptor, SbMatrixSlice slice, uint32_t *addresses)
{
    static const uint8_t swizzles[] = {0, 128, 64, 32};
    SbSharedMatrix matrix = {
        .start = (descriptor & 0x3fff) << 4,
        .leading_offset = (descriptor >> 16 & 0x3fff) << 4,
        .stride_offset = (descriptor >> 32 & 0x3fff) << 4,
        .base_offset = descriptor >> 49 & 7,
        .swizzle = swizzles[descriptor >> 62],
    };
    size_t count = sb_shared_matrix_chunks(&matrix, &slice, addresses);
    /* Addresses grow along both dimensions, but for the swizzle. */
    if (addresses[count - 1] > 0x3ffff)
        return "the matrix descriptor reaches beyond 256 KiB; its offsets cannot be negative";
    return NULL;
}

const char *sb_wgmma_a_chunks(const SbWgmmaOp *op, uint64_t descriptor, bool transposed, unsigned warp,
                              uint32_t *addresses)
{
    return list_chunks(descriptor, slice_a(op, transposed, warp), addresses);
}

const char *sb_wgmma_b_chunks(const SbWgmmaOp *op, uint64_t descriptor, bool transposed, uint32_t *addresses)
{
    return list_chunks(descriptor, slice_b(op, transposed), addresses);
}

/* A row's metadata: four bits for each group of its elements (PTX ISA, "Matrix fragments for warpgroup-level
 * multiply-accumulate operation with sparse matrix A"). */
static uint64_t row_metadata(const SbWgmmaOp *op, unsigned selector, const uint32_t *metadata, unsigned row)
{
    const uint32_t *quad = &metadata[(size_t)row % 8 * 4];
    unsigned lower = row / 8;
    if (op->a->bits == 8)
        return quad[lower] | (uint64_t)quad[2 + lower] << 32;
    const uint32_t *selected = &quad[(size_t)selector % 2 * 2];
    return pair(selected[0] >> 16 * lower, selected[1] >> 16 * lower);
}

/* PTX ISA, "Sparse matrix storage". */
const char *sb_wgmma_check_metadata(const SbWgmmaOp *op, unsigned selector, const uint32_t *metadata)
{
    for (unsigned row = 0; row < ROWS; row++) {
        uint64_t groups = row_metadata(op, selector, metadata, row);
        for (unsigned i = 0; i < (op->a->bits == 8 ? 16 : 8); i++, groups >>= 4) {
            unsigned group = groups & 0xf;
            if (element_bits(op) == 32 && group != 0x4 && group != 0xe)
                return "the sparsity metadata of a tf32 matrix has an index other than 0b0100 and 0b1110";
            if (group >> 2 == (group & 3))
                return "the sparsity metadata gives two elements the same place";
        }
    }
    return NULL;
}

static void describe_product(const SbWgmmaOp *op, unsigned selector, const uint32_t *metadata, SbTileProduct *product)
{
    product->type = op->d;
    /* The manual promises single precision, but with fp8 factors the hardware keeps far less. */
    product->fraction_bits = op->a->bits == 8 ? 13 : 25;
    product->saturates = op->saturates;
    product->sparse = op->sparse;
    for (unsigned row = 0; op->sparse && row < ROWS; row++) {
        uint64_t groups = row_metadata(op, selector, metadata, row);
        for (unsigned i = 0; i < op->k / 2U; i++)
            product->places[row][i] =
                element_bits(op) == 32 ? 2 * i + (groups >> (4 * i + 1) & 1) : i / 2 * 4 + (groups >> 2 * i & 3);
    }
}

/* Whatever the type, a register holds 4 bytes of a row (PTX ISA, "Register Fragments"). */
static void unpack_a(const SbWgmmaOp *op, const SbWgmmaOptions *options, const SbWgmmaFactors *factors, SbTile *tile)
{
    SbMatrixSlice slice = slice_a(op, !factors->a_registers && options->transpose_a, 0);
    uint8_t bytes[ROWS * ROW_SIZE];
    for (size_t i = 0; factors->a_registers && i < SB_WGMMA_A_REGISTERS; i++)
        for (size_t quad = 0; quad < 8; quad++)
            memcpy(&bytes[(i % 2 * 8 + quad) * ROW_SIZE + i / 2 * 16],
                   (const uint32_t *)factors->a_registers[i] + 4 * quad, 16);
    sb_tile_unpack(tile, &slice, factors->a_registers ? bytes : factors->a_bytes, 0);
}

/* Of every 8 columns, lane l holds two neighbours in row l / 4, then the two that lie 8 rows below. */
SB_INLINE void move_sums(const SbWgmmaOp *op, void *const *accumulators, unsigned first, SbTileSums sums, bool stores)
{
    for (size_t block = 0; block < MIN(op->n - first, SB_TILE_LINES) / 4; block++) {
        size_t index = first / 4 + block;
        bool packed = op->d->bits == 16;
        uint32_t *even = accumulators[packed ? index : 2 * index], *odd = accumulators[packed ? index : 2 * index + 1];
        for (size_t quad = 0; quad < 8; quad++, even += 4, odd += 4) {
            uint32_t *line = &sums[block % 2 * 8 + quad][block / 2 * 8];
            uint32_t left[4], right[4];
            if (stores) {
                for (size_t i = 0; i < 4; i++) {
                    left[i] = line[2 * i];
                    right[i] = line[2 * i + 1];
                }
                for (size_t i = 0; packed && i < 4; i++)
                    left[i] = right[i] = pair(left[i], right[i]);
                memcpy(even, left, sizeof left);
                memcpy(odd, right, sizeof right);
            } else {
                memcpy(left, even, sizeof left);
                memcpy(right, odd, sizeof right);
                for (size_t i = 0; packed && i < 4; i++) {
                    left[i] &= 0xffff;
                    right[i] >>= 16;
                }
                for (size_t i = 0; i < 4; i++) {
                    line[2 * i] = left[i];
                    line[2 * i + 1] = right[i];
                }
            }
        }
    }
}

void sb_wgmma_compute(const SbWgmmaOp *op, const SbWgmmaOptions *options, const SbWgmmaFactors *factors,
                      void *const *accumulators)
{
    SbTileProduct product;
    SbTile a, b;
    SbMatrixSlice slice = slice_b(op, options->transpose_b);
    describe_product(op, options->selector, factors->metadata, &product);
    unpack_a(op, options, factors, &a);
    sb_tile_decode(&a, op->a, options->negate_a != options->negate_b);
    for (unsigned first = 0; first < op->n; first += SB_TILE_LINES) {
        SbTileSums sums = {0};
        sb_tile_unpack(&b, &slice, factors->b_bytes, first);
        sb_tile_decode(&b, op->b, false);
        if (options->scale_d)
            move_sums(op, accumulators, first, sums, false);
        sb_tile_multiply(&product, &a, &b, sums);
        move_sums(op, accumulators, first, sums, true);
    }
}

void sb_wgmma_flow(const SbWgmmaOp *op, const SbWgmmaOptions *options, const SbWgmmaFactors *masks,
                   const uint32_t *metadata, void *const *accumulator_masks)
{
    SbTileProduct product;
    SbTile a, b;
    SbMatrixSlice slice = slice_b(op, options->transpose_b);
    describe_product(op, options->selector, metadata, &product);
    unpack_a(op, options, masks, &a);
    for (unsigned row = 0; op->sparse && row < ROWS; row++)
        a.bits[0][row] |= row_metadata(op, options->selector, masks->metadata, row) != 0;
    for (unsigned first = 0; first < op->n; first += SB_TILE_LINES) {
        SbTileSums sums = {0};
        sb_tile_unpack(&b, &slice, masks->b_bytes, first);
        if (options->scale_d)
            move_sums(op, accumulator_masks, first, sums, false);
        sb_tile_flow(&product, &a, &b, sums);
        move_sums(op, accumulator_masks, first, sums, true);
    }
}
