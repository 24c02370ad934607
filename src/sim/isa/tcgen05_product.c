/* The product of a tcgen05.mma, 16 lanes of tensor memory at a time. Such a strip holds 16 rows of D, or a group of
 * their columns. Whatever else it needs from tensor memory lies in its own warp's lanes.
 *
 * The manual leaves the order and rounding open. We add as Hopper does for f16, whatever the type. With scale factors,
 * each run of k that shares them is added first, and the scaled sums are added in double precision. */
#include <glib.h>
#include <math.h>

#include "sim/isa/tcgen05_parts.h"
#include "sim/isa/tile_product.h"

enum { LINES = SB_TILE_LINES, MOST_SCALES = 4, FRACTION_BITS = 25 };

/* The values that four bits of sparsity metadata may have, as sets (PTX ISA, "Sparse Matrices"). */
enum {
    TF32_INDICES = 1 << 0x4 | 1 << 0xe,
    INDICES = TF32_INDICES | 1 << 0x6 | 1 << 0x8 | 1 << 0x9 | 1 << 0xc | 1 << 0xd
};

/* The part of A in a strip, for one run of k. */
typedef struct {
    SbTile a;
    SbTileProduct product;
} Step;

typedef struct {
    const SbTcgen05Plan *plan;
    const SbTcgen05Data *data; /* values, or masks */
    bool flows;
    unsigned step_count;
    unsigned block, lane;
    unsigned first_row, first_n; /* of the block's rows of A, and of all of B's columns */
    uint32_t enabled;            /* a bit for each lane that is written */
    Step steps[MOST_SCALES];
} Strip;

static uint32_t *cell_at(const Strip *strip, size_t column, size_t lane)
{
    return &strip->data->cells[strip->block][column * SB_TMEM_LANES + lane];
}

/* PTX ISA, "Packing formats of elements in Tensor and Shared memory". */
static void unpack_narrow(SbTile *tile, const SbTcgen05Factor *factor, const uint8_t *bytes, unsigned first,
                          unsigned first_k)
{
    const SbMatrixSlice *slice = &factor->slice;
    unsigned chunk_shift = slice->element_bits == 4 ? 5 : 4; /* a chunk has 32 elements, or 16 and padding */
    memset(tile->bits, 0, tile->depth * sizeof *tile->bits);
    for (unsigned line = first; line < MIN(first + LINES, slice->lines); line++) {
        for (unsigned k = first_k; k < first_k + tile->depth; k++) {
            size_t index = slice->mn_major ? k * slice->lines + line : line * slice->depth + k;
            tile->bits[k - first_k][line - first] =
                sb_tcgen05_packed_element(&bytes[(index >> chunk_shift) * SB_MATRIX_CHUNK_SIZE], factor->type->bits,
                                          index & ((1U << chunk_shift) - 1));
        }
    }
}

/* Only 4-bit elements come in more than one step. */
static void unpack_shared(const Strip *strip, const SbTcgen05Factor *factor, const uint8_t *bytes, unsigned first,
                          unsigned step, SbTile *tile)
{
    tile->depth = factor->slice.depth / strip->step_count;
    if (factor->type->bits < 8)
        unpack_narrow(tile, factor, bytes, first, step * tile->depth);
    else
        sb_tile_unpack(tile, &factor->slice, bytes, first);
}

static void unpack_tmem_a(const Strip *strip, unsigned step, SbTile *tile)
{
    const SbTcgen05Factor *a = &strip->plan->product.a;
    unsigned bits = a->slice.element_bits, column = sb_tmem_place(strip->plan->operands.a).column;
    unsigned shift = bits == 8 ? sb_tcgen05_container_shift(a->type->bits) : 0;
    uint32_t mask = bits == 32 ? UINT32_MAX : (uint32_t)a->type->mask;
    tile->depth = a->slice.depth / strip->step_count;
    for (unsigned k = 0; k < tile->depth; k++) {
        unsigned position = (step * tile->depth + k) * bits;
        const uint32_t *cells = cell_at(strip, column + position / 32, strip->lane);
        for (unsigned line = 0; line < LINES; line++)
            tile->bits[k][line] = cells[line] >> (position % 32 + shift) & mask;
    }
}

/* Four bits for each group of a row's elements. With wide elements, rows r and r + 8 share two lanes, and each has
 * half of both cells. */
static uint64_t row_metadata(const Strip *strip, const SbTcgen05Data *data, unsigned line)
{
    const SbTcgen05Product *product = &strip->plan->product;
    const uint32_t *cells = &data->cells[strip->block][product->metadata_column * SB_TMEM_LANES + strip->lane];
    if (product->a.slice.element_bits <= 8)
        return cells[line] | (uint64_t)cells[SB_TMEM_LANES + line] << 32;
    return pair(cells[line % 8] >> line / 8 * 16, cells[line % 8 + 8] >> line / 8 * 16);
}

static bool is_meaningful(uint64_t metadata, unsigned element_bits)
{
    unsigned allowed = element_bits == 32 ? TF32_INDICES : INDICES;
    for (unsigned group = 0; group < (element_bits > 8 ? 8 : 16); group++)
        if (!(allowed >> (metadata >> 4 * group & 0xf) & 1))
            return false;
    return true;
}

/* The k of B that element `i` of a sparse row multiplies. */
static unsigned sparse_place(uint64_t metadata, unsigned element_bits, unsigned i)
{
    if (element_bits == 32)
        return 2 * i + (metadata >> (4 * i + 1) & 1);
    if (element_bits == 4)
        return i / 4 * 8 + (metadata >> i / 2 * 2 & 3) * 2 + i % 2;
    return i / 2 * 4 + (metadata >> 2 * i & 3);
}

/* False if the metadata of an enabled row has no meaning. */
static bool place_sparse_a(Strip *strip, const SbTcgen05Data *values)
{
    const SbMatrixSlice *slice = &strip->plan->product.a.slice;
    unsigned depth = slice->depth / strip->step_count;
    bool meaningful = true;
    for (unsigned line = 0; line < LINES; line++) {
        uint64_t metadata = row_metadata(strip, values, line);
        meaningful &= !(strip->enabled >> line & 1) || is_meaningful(metadata, slice->element_bits);
        for (unsigned i = 0; i < slice->depth; i++)
            strip->steps[i / depth].product.places[line][i % depth] =
                sparse_place(metadata, slice->element_bits, i) % (2 * depth);
        if (strip->flows)
            strip->steps[0].a.bits[0][line] |= row_metadata(strip, strip->data, line) != 0;
    }
    return meaningful;
}

static void load_a(Strip *strip)
{
    const SbTcgen05Product *product = &strip->plan->product;
    const SbMatrixSlice *b = &product->b.slice;
    size_t b_size = (size_t)b->lines * b->depth * b->element_bits / 8; /* A's chunks follow B's */
    for (unsigned step = 0; step < strip->step_count; step++) {
        SbTile *tile = &strip->steps[step].a;
        if (strip->plan->operands.a_in_tmem)
            unpack_tmem_a(strip, step, tile);
        else
            unpack_shared(strip, &product->a, strip->data->bytes[strip->block] + b_size, strip->first_row, step, tile);
        if (!strip->flows)
            sb_tile_decode(tile, product->a.type, product->a.negated != product->b.negated);
    }
}

/* Up to 16 of the strip's columns, for all of which one block holds B. */
typedef struct {
    unsigned first, count;
} Columns;

static void multiply_step(const Strip *strip, Columns columns, unsigned step, SbTileSums sums)
{
    const SbTcgen05Factor *factor = &strip->plan->product.b;
    unsigned n = strip->first_n + columns.first;
    SbTile b;
    unpack_shared(strip, factor, strip->data->bytes[n / factor->slice.lines], n % factor->slice.lines, step, &b);
    if (strip->flows) {
        sb_tile_flow(&strip->steps[step].product, &strip->steps[step].a, &b, sums);
        return;
    }
    sb_tile_decode(&b, factor->type, false);
    sb_tile_multiply(&strip->steps[step].product, &strip->steps[step].a, &b, sums);
}

/* PTX ISA, "Scale Factor A ID" and "Scale Factor B ID". A mask with a bit set becomes a NaN. */
static double scale_factor(const Strip *strip, uint32_t address, unsigned line, unsigned byte)
{
    const SbScalar *type = strip->plan->product.scale;
    unsigned lane = strip->lane - strip->lane % SB_TMEM_WARP_LANES + line % SB_TMEM_WARP_LANES;
    uint8_t bits = *cell_at(strip, sb_tmem_place(address).column + line / SB_TMEM_WARP_LANES, lane) >> 8 * byte;
    if (strip->flows)
        return bits ? NAN : 1;
    return sb_scalar_decode(type, bits);
}

/* Cut toward zero, like the unscaled sums. */
static uint32_t narrow_sum(double sum)
{
    float nearest = (float)sum;
    return f32_result(nearest) - (fabs(nearest) > fabs(sum) && fabs(sum) < 0x1p128);
}

/* An undefined sum is all ones, which is a NaN too: so masks take the same path as values. */
static void multiply_scaled(const Strip *strip, Columns columns, SbTileSums sums)
{
    const SbTcgen05Plan *plan = strip->plan;
    double totals[LINES][LINES];
    for (unsigned line = 0; line < LINES; line++)
        for (unsigned j = 0; j < LINES; j++)
            totals[line][j] = strip->flows && sums[line][j] ? NAN : as_f32(sums[line][j]);
    for (unsigned step = 0; step < strip->step_count; step++) {
        SbTileSums parts = {0};
        double b_scales[LINES] = {0};
        multiply_step(strip, columns, step, parts);
        for (unsigned j = 0; j < columns.count; j++)
            b_scales[j] =
                scale_factor(strip, plan->operands.scale_b, columns.first + j, plan->product.b.first_scale + step);
        for (unsigned line = 0; line < LINES; line++) {
            double a_scale = scale_factor(strip, plan->operands.scale_a, strip->first_row + line,
                                          plan->product.a.first_scale + step);
            for (unsigned j = 0; j < LINES; j++)
                totals[line][j] += as_f32(parts[line][j]) * a_scale * b_scales[j];
        }
    }
    for (unsigned line = 0; line < LINES; line++)
        for (unsigned j = 0; j < LINES; j++)
            sums[line][j] = strip->flows ? -(uint32_t)(isnan(totals[line][j]) != 0) : narrow_sum(totals[line][j]);
}

static void scale_input(const SbTcgen05Plan *plan, SbTileSums sums)
{
    float scale = 1.0F / (float)(1U << plan->operands.scale_d);
    for (unsigned line = 0; line < LINES; line++)
        for (uint32_t *sum = sums[line]; sum < sums[line] + LINES; sum++)
            *sum = plan->product.d->bits == 16 ? f16_narrow(f16_widen(*sum) * scale) : f32_result(as_f32(*sum) * scale);
}

/* An f16 element of D is the low half of its cell (PTX ISA, "Packing format for matrix D in Tensor Memory"). */
static void update_columns(const Strip *strip, Columns columns)
{
    const SbTcgen05Plan *plan = strip->plan;
    uint32_t *d = cell_at(strip, sb_tmem_place(plan->operands.d).column + columns.first, strip->lane);
    uint32_t mask = (uint32_t)plan->product.d->mask;
    SbTileSums sums = {0};
    for (size_t line = 0; plan->operands.enable_d && line < LINES; line++)
        for (size_t j = 0; strip->enabled >> line & 1 && j < columns.count; j++)
            sums[line][j] = d[j * SB_TMEM_LANES + line] & mask;
    if (plan->operands.scale_d && !strip->flows)
        scale_input(plan, sums);
    if (plan->op.scale_count)
        multiply_scaled(strip, columns, sums);
    else
        multiply_step(strip, columns, 0, sums);
    for (size_t line = 0; line < LINES; line++)
        for (size_t j = 0; strip->enabled >> line & 1 && j < columns.count; j++)
            d[j * SB_TMEM_LANES + line] = sums[line][j];
}

static void update_strip(const Strip *strip)
{
    const SbTcgen05Product *product = &strip->plan->product;
    for (Columns columns = {0}; columns.first < product->columns; columns.first += columns.count) {
        unsigned left_in_block = product->b.slice.lines - (strip->first_n + columns.first) % product->b.slice.lines;
        columns.count = MIN(LINES, left_in_block);
        update_columns(strip, columns);
    }
}

/* PTX ISA, "Data Path Layout Organization". */
static void locate_strip(Strip *strip)
{
    const SbTcgen05Product *product = &strip->plan->product;
    const SbTmemRegion *d = &strip->plan->writes[strip->block].regions[0];
    unsigned rows = product->a.slice.lines;
    strip->enabled = d->lanes[strip->lane / 32] >> strip->lane % 32 & 0xffff;
    strip->first_row = product->half_lanes ? strip->lane / SB_TMEM_WARP_LANES * LINES : strip->lane % rows;
    strip->first_n = product->half_lanes ? 0 : strip->lane / rows * product->columns;
}

const char *sb_tcgen05_multiply(const SbTcgen05Plan *plan, const SbTcgen05Data *values, const SbTcgen05Data *masks)
{
    Strip strip = {plan, masks ? masks : values, masks != NULL, .step_count = MAX(plan->op.scale_count, 1)};
    bool meaningful = true;
    for (unsigned step = 0; step < strip.step_count; step++)
        strip.steps[step].product = (SbTileProduct){plan->product.d, FRACTION_BITS,
                                                    .saturates = plan->product.saturates, .sparse = plan->op.sparse};
    for (strip.block = 0; strip.block < plan->op.blocks; strip.block++) {
        for (strip.lane = 0; strip.lane < SB_TMEM_LANES; strip.lane += LINES) {
            locate_strip(&strip);
            if (!strip.enabled)
                continue;
            load_a(&strip);
            if (plan->op.sparse)
                meaningful &= place_sparse_a(&strip, values);
            update_strip(&strip);
        }
    }
    return meaningful ? NULL : "the sparsity metadata has an index to which the manual gives no meaning";
}
