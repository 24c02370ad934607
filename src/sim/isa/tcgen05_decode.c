/* The mnemonics of the tensor core's operations. */
#include "sim/isa/mnemonic.h"
#include "sim/isa/tcgen05_parts.h"

#define NARROW_FLOATS "e4m3", "e5m2", NULL, "e2m3", "e3m2", "e2m1"

/* PTX ISA, "Instruction descriptor". A block-scaled kind has no code for its accumulators. */
static const SbTcgen05Kind kinds[] = {
    {"kind::f16", {"f16", "bf16"}, {"f16", "f32"}, .element_bits = 16, .may_scale_d = true},
    {"kind::tf32", {[2] = "tf32"}, {[1] = "f32"}, .element_bits = 32, .may_scale_d = true},
    {"kind::f8f6f4", {NARROW_FLOATS}, {"f16", "f32"}, .element_bits = 8},
    {"kind::i8", {"u8", "s8"}, {[2] = "s32"}, .element_bits = 8},
    {"kind::mxf8f6f4", {NARROW_FLOATS}, {"f32"}, .element_bits = 8, .scale_count = 1},
    {"kind::mxf4", {[1] = "e2m1"}, {"f32"}, .element_bits = 4, .scale_count = 2},
    {"kind::mxf4nvf4", {[1] = "e2m1"}, {"f32"}, .element_bits = 4, .scale_count = 2},
};

#define GROUP " cta_group::1|cta_group::2 "
#define UNSCALED "kind::f16|kind::tf32|kind::f8f6f4|kind::i8"

/* A collector only permits the reuse of a matrix, which must stay in memory all the same. So it changes nothing. */
#define USES(buffer)                                                                                           \
    "collector::" buffer "::fill|collector::" buffer "::use|collector::" buffer "::lastuse|collector::" buffer \
    "::discard"
#define MMA "tcgen05 mma [sp]" GROUP "[" USES("a") "] "

/* .ashift is left out: the manual does not say whether the product sees A before or after the shift. */
static const char *const mma_patterns[] = {
    MMA UNSCALED,
    MMA "kind::mxf8f6f4 block_scale [scale_vec::1X|block32]",
    MMA "kind::mxf4 block_scale [scale_vec::2X|block32]",
    MMA "kind::mxf4nvf4 block_scale scale_vec::2X|scale_vec::4X|block16|block32",
    "tcgen05 mma ws [sp] cta_group::1 " UNSCALED " [" USES("b0") "|" USES("b1") "|" USES("b2") "|" USES("b3") "]",
};

#define COPY "tcgen05 cp" GROUP "[b8x16] [b6x16_p32|b4x16_p64] "

/* .4x256b is left out: the manual does not say which lanes it writes. */
static const SbTcgen05CopyShape copy_shapes[] = {
    {COPY "128x256b", 128, 8, {0, 32, 64, 96}},
    {COPY "128x128b", 128, 4, {0, 32, 64, 96}},
    {COPY "64x128b warpx2::02_13", 64, 4, {0, 32, 0, 32}},
    {COPY "64x128b warpx2::01_23", 64, 4, {0, 0, 32, 32}},
    {COPY "32x128b warpx4", 32, 4, {0, 0, 0, 0}},
};

static bool decode_mma(const SbMnemonic *mnemonic, SbTcgen05Op *op)
{
    bool matches = false;
    for (size_t i = 0; i < G_N_ELEMENTS(mma_patterns); i++)
        matches |= sb_mnemonic_matches(mnemonic, mma_patterns[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (sb_mnemonic_has(mnemonic, kinds[i].name))
            op->kind = &kinds[i];
    if (!matches)
        return false;
    op->action = SB_TCGEN05_MMA;
    op->sparse = sb_mnemonic_has(mnemonic, "sp");
    op->weight_stationary = sb_mnemonic_has(mnemonic, "ws");
    bool four_scales = sb_mnemonic_has(mnemonic, "scale_vec::4X") || sb_mnemonic_has(mnemonic, "block16");
    op->scale_count = four_scales ? 4 : op->kind->scale_count;
    op->lane_mask_words = op->scale_count || op->weight_stationary ? 0 : op->blocks * SB_TMEM_LANES / 32;
    op->may_scale_d = op->kind->may_scale_d && !op->weight_stationary;
    return true;
}

static bool decode_copy(const SbMnemonic *mnemonic, SbTcgen05Op *op)
{
    op->action = SB_TCGEN05_COPY;
    for (size_t i = 0; i < G_N_ELEMENTS(copy_shapes); i++)
        if (sb_mnemonic_matches(mnemonic, copy_shapes[i].pattern))
            op->shape = &copy_shapes[i];
    if (sb_mnemonic_has(mnemonic, "b6x16_p32"))
        op->packed_bits = 6;
    if (sb_mnemonic_has(mnemonic, "b4x16_p64"))
        op->packed_bits = 4;
    return op->shape && sb_mnemonic_has(mnemonic, "b8x16") == (op->packed_bits != 0);
}

bool sb_tcgen05_decode(const char *mnemonic, SbTcgen05Op *op)
{
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "", &parsed))
        return false;
    *op = (SbTcgen05Op){.action = SB_TCGEN05_SHIFT, .blocks = sb_mnemonic_has(&parsed, "cta_group::2") ? 2 : 1};
    return sb_mnemonic_matches(&parsed, "tcgen05 shift" GROUP "down") || decode_mma(&parsed, op) ||
           decode_copy(&parsed, op);
}

/* PTX ISA, "Optional Decompression". */
static void decompress(const uint8_t *chunk, unsigned bits, uint8_t *bytes)
{
    for (unsigned i = 0; i < SB_MATRIX_CHUNK_SIZE; i++)
        bytes[i] = sb_tcgen05_packed_element(chunk, bits, i) << sb_tcgen05_container_shift(bits);
}

static void copy(const SbTcgen05Op *op, const uint8_t *bytes, uint32_t *cells)
{
    for (size_t lane = 0; lane < SB_TMEM_LANES; lane++) {
        size_t row = op->shape->first_rows[lane / SB_TMEM_WARP_LANES] + lane % SB_TMEM_WARP_LANES;
        for (size_t column = 0; column < op->shape->columns; column += 4) {
            const uint8_t *chunk = &bytes[(row * op->shape->columns + column) * sizeof *cells];
            uint32_t words[4];
            if (op->packed_bits)
                decompress(chunk, op->packed_bits, (uint8_t *)words);
            else
                memcpy(words, chunk, sizeof words);
            for (size_t i = 0; i < 4; i++)
                cells[(column + i) * SB_TMEM_LANES + lane] = words[i];
        }
    }
}

/* PTX ISA, "tcgen05.shift": of a warp's lanes, each but the last takes the next one's cells. */
static void shift(uint32_t *cells)
{
    for (size_t column = 0; column < SB_TCGEN05_ROW_COLUMNS; column++, cells += SB_TMEM_LANES)
        memmove(cells, cells + 1, (SB_TMEM_WARP_LANES - 1) * sizeof *cells);
}

/* Bits move unchanged, so masks move as values do. */
static void move(const SbTcgen05Plan *plan, const SbTcgen05Data *data)
{
    SbTmemPlace target = sb_tmem_place(plan->operands.d);
    for (unsigned block = 0; block < plan->op.blocks; block++) {
        uint32_t *cells = &data->cells[block][target.column * SB_TMEM_LANES + target.lane];
        if (plan->op.action == SB_TCGEN05_COPY)
            copy(&plan->op, data->bytes[block], cells);
        else
            shift(cells);
    }
}

const char *sb_tcgen05_compute(const SbTcgen05Plan *plan, const SbTcgen05Data *values)
{
    if (plan->op.action == SB_TCGEN05_MMA)
        return sb_tcgen05_multiply(plan, values, NULL);
    move(plan, values);
    return NULL;
}

void sb_tcgen05_flow(const SbTcgen05Plan *plan, const SbTcgen05Data *values, const SbTcgen05Data *masks)
{
    if (plan->op.action == SB_TCGEN05_MMA)
        sb_tcgen05_multiply(plan, values, masks);
    else
        move(plan, masks);
}
