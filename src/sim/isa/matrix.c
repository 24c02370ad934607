/* Decodes matrix instructions, and says where their fragments lie in memory. */
#include <stdlib.h>

#include "sim/isa/catalog.h"
#include "sim/isa/matrix.h"
#include "sim/isa/mnemonic.h"

typedef struct {
    unsigned m, n, k;
    bool packs_fp4;
} Shape;

typedef enum { ROLE_A, ROLE_B, ROLE_ACCUMULATOR } Role;

enum { TILE_ROW_SIZE = 16 }; /* bytes at each address of an ldmatrix or stmatrix */

static Shape read_shape(const SbMnemonic *mnemonic)
{
    for (const SbWord *word = mnemonic->words; word < mnemonic->words + mnemonic->count; word++) {
        if (word->text[0] != 'm' || !g_ascii_isdigit(word->text[1]))
            continue;
        char *end;
        Shape shape = {.m = strtoul(word->text + 1, &end, 10)};
        shape.n = strtoul(end + 1, &end, 10);
        shape.k = *end == 'k' ? strtoul(end + 1, &end, 10) : 0;
        shape.packs_fp4 = sb_mnemonic_has(mnemonic, "kind::mxf4") || sb_mnemonic_has(mnemonic, "kind::mxf4nvf4");
        return shape;
    }
    g_assert_not_reached();
}

/* The hardware has no 8 by 32 product, and computes its transpose instead. */
static bool is_transposed(Shape shape)
{
    return shape.n > shape.m;
}

static SbFragment make_fragment(Shape shape, Role role, const SbScalar *type, bool is_wmma)
{
    SbFragment fragment = {.type = type, .padded = type->lacks_nan && !shape.packs_fp4};
    unsigned bits = fragment_element_bits(&fragment), register_bits = MAX(bits, 32);
    if (role == ROLE_ACCUMULATOR) {
        fragment.lines = MAX(shape.m, shape.n);
        fragment.places = MIN(shape.m, shape.n);
        fragment.run = 2;
    } else {
        fragment.lines = role == ROLE_A ? shape.m : shape.n;
        fragment.places = shape.k;
        fragment.run = register_bits / bits;
    }
    fragment.stacked = fragment.lines >= 16 && role != (is_transposed(shape) ? ROLE_A : ROLE_B);
    bool repeats = is_wmma && role != ROLE_ACCUMULATOR && type == sb_scalar_named("f16");
    fragment.elements = fragment.lines * fragment.places / SB_WARP_SIZE;
    fragment.registers = repeats ? 8 : fragment.elements * bits / register_bits;
    return fragment;
}

static void finish_transfer(SbMatrixOp *op, bool loads)
{
    unsigned bits = fragment_element_bits(&op->d);
    op->kind = loads ? SB_MATRIX_LOAD : SB_MATRIX_STORE;
    op->register_bits = MAX(bits, 32);
    *(loads ? &op->destination_count : &op->source_count) = op->d.registers;
    op->piece_size = (op->transposes ? bits : op->register_bits) / 8;
    op->piece_count = op->d.registers * op->register_bits / 8 / op->piece_size;
    op->alignment = op->lane_addresses ? TILE_ROW_SIZE : op->piece_size;
}

static void decode_wmma_transfer(const SbMnemonic *mnemonic, SbMatrixOp *op)
{
    Shape shape = read_shape(mnemonic);
    Role role = sb_mnemonic_has(mnemonic, "a") ? ROLE_A : sb_mnemonic_has(mnemonic, "b") ? ROLE_B : ROLE_ACCUMULATOR;
    bool lines_are_columns = role == ROLE_B || (role == ROLE_ACCUMULATOR && is_transposed(shape));
    op->d = make_fragment(shape, role, sb_mnemonic_modifiers(mnemonic).types[0], true);
    op->transposes = lines_are_columns != sb_mnemonic_has(mnemonic, "col");
    op->default_stride = op->transposes ? op->d.lines : op->d.places;
    finish_transfer(op, sb_mnemonic_has(mnemonic, "load"));
}

static void decode_tile_transfer(const SbMnemonic *mnemonic, SbMatrixOp *op)
{
    unsigned tiles = sb_mnemonic_has(mnemonic, "x4") ? 4 : sb_mnemonic_has(mnemonic, "x2") ? 2 : 1;
    const SbScalar *type = sb_mnemonic_modifiers(mnemonic).types[0];
    Shape shape = read_shape(mnemonic);
    unsigned elements = tiles * shape.m * shape.n / SB_WARP_SIZE;
    op->d = (SbFragment){type,
                         .lines = shape.m * tiles,
                         .places = shape.n,
                         .run = shape.n / 4,
                         .registers = elements * type->bits / 32,
                         .elements = elements,
                         .stacked = shape.m > 8};
    op->lane_addresses = true;
    op->transposes = sb_mnemonic_has(mnemonic, "trans");
    finish_transfer(op, sb_mnemonic_has(mnemonic, "ldmatrix"));
}

static void decode_movmatrix(G_GNUC_UNUSED const SbMnemonic *mnemonic, SbMatrixOp *op)
{
    *op = (SbMatrixOp){SB_MATRIX_COMPUTE, .register_bits = 32, .destination_count = 1, .source_count = 1};
}

static void decode_product(const SbMnemonic *mnemonic, SbMatrixOp *op)
{
    const SbScalar *types[5] = {0};
    size_t count = 0;
    for (size_t i = 0; i < mnemonic->count; i++)
        if (mnemonic->words[i].type)
            types[count++] = mnemonic->words[i].type;
    if (count == 2) { /* wmma leaves f16 factors unsaid */
        types[3] = types[1];
        types[1] = types[2] = sb_scalar_named("f16");
    }
    g_assert(types[0] && types[1] && types[2] && types[3]);
    Shape shape = read_shape(mnemonic);
    bool is_wmma = sb_mnemonic_has(mnemonic, "wmma");
    if (sb_mnemonic_has(mnemonic, "popc")) {
        op->term = sb_mnemonic_has(mnemonic, "xor") ? SB_TERM_XOR : SB_TERM_AND;
        types[1] = types[2] = sb_scalar_named("b32");
        shape.k /= 32;
    }
    op->is_sparse = sb_mnemonic_has(mnemonic, "sp") || sb_mnemonic_has(mnemonic, "sp::ordered_metadata");
    Shape stored = shape;
    stored.k /= op->is_sparse ? 2 : 1;
    op->scale_type = types[4];
    op->scale_count = sb_mnemonic_has(mnemonic, "scale_vec::4X") ? 4 : shape.packs_fp4 ? 2 : 1;
    op->kind = SB_MATRIX_COMPUTE;
    op->d = make_fragment(shape, ROLE_ACCUMULATOR, types[0], is_wmma);
    op->a = make_fragment(stored, ROLE_A, types[1], is_wmma);
    op->b = make_fragment(shape, ROLE_B, types[2], is_wmma);
    op->c = make_fragment(shape, ROLE_ACCUMULATOR, types[3], is_wmma);
    op->transposes = is_transposed(shape);
    op->saturates = sb_mnemonic_has(mnemonic, "satfinite");
    op->register_bits = MAX(types[0]->bits, 32);
    op->destination_count = op->d.registers;
    op->source_count = op->a.registers + op->b.registers + op->c.registers +
                       (op->is_sparse ? SB_SPARSITY_OPERANDS : 0) + (op->scale_type ? 2 * SB_SCALE_OPERANDS : 0);
}

#define LAYOUT " sync aligned row|col "
#define SHAPES "m16n16k16|m32n8k16|m8n32k16"
#define WMMA "wmma mma sync aligned row|col row|col "
#define MMA(shapes) "mma sync aligned " shapes " row col "
#define SPARSE(shapes) "mma sp|sp::ordered_metadata sync aligned " shapes " row col "
#define ORDERED(shapes) "mma sp::ordered_metadata sync aligned " shapes " row col "
#define NARROW_FACTORS " e4m3|e5m2|e3m2|e2m3|e2m1 e4m3|e5m2|e3m2|e2m3|e2m1 "
/* The forms with a .kind, for products whose k is `bytes` if elements are padded to bytes, and else `nibbles`. */
#define KINDS(PREFIX, bytes, nibbles)                                                                               \
    {PREFIX(bytes) "kind::f8f6f4 f32" NARROW_FACTORS "f32", decode_product, .needs_blackwell = true},               \
        {PREFIX(bytes) "kind::f8f6f4 f16" NARROW_FACTORS "f16", decode_product, .needs_blackwell = true},           \
        {PREFIX(bytes) "kind::mxf8f6f4 block_scale [scale_vec::1X] f32" NARROW_FACTORS "f32 ue8m0", decode_product, \
         .needs_blackwell = true},                                                                                  \
        {PREFIX(nibbles) "kind::mxf4 block_scale [scale_vec::2X] f32 e2m1 e2m1 f32 ue8m0", decode_product,          \
         .needs_blackwell = true},                                                                                  \
        {PREFIX(nibbles) "kind::mxf4nvf4 block_scale scale_vec::2X|scale_vec::4X f32 e2m1 e2m1 f32 ue8m0",          \
         decode_product, .needs_blackwell = true},                                                                  \
    {                                                                                                               \
        PREFIX(nibbles)                                                                                             \
        "kind::mxf4nvf4 block_scale scale_vec::4X f32 e2m1 e2m1 f32 ue4m3", decode_product, .needs_blackwell = true \
    }

static const struct {
    const char *pattern;
    void (*decode)(const SbMnemonic *mnemonic, SbMatrixOp *op);
    bool needs_blackwell;
} rules[] = {
    {"wmma load a|b" LAYOUT SHAPES " f16|bf16|s8|u8", .decode = decode_wmma_transfer},
    {"wmma load a|b" LAYOUT "m16n16k8 tf32", .decode = decode_wmma_transfer},
    {"wmma load a|b|c" LAYOUT "m8n8k4 f64", .decode = decode_wmma_transfer},
    {"wmma load c" LAYOUT SHAPES " f16|f32|s32", .decode = decode_wmma_transfer},
    {"wmma load c" LAYOUT "m16n16k8 f32", .decode = decode_wmma_transfer},
    {"wmma store d" LAYOUT SHAPES " f16|f32|s32", .decode = decode_wmma_transfer},
    {"wmma store d" LAYOUT "m16n16k8 f32", .decode = decode_wmma_transfer},
    {"wmma store d" LAYOUT "m8n8k4 f64", .decode = decode_wmma_transfer},
    {WMMA SHAPES " f16|f32 f16|f32", .decode = decode_product},
    {WMMA SHAPES " f32 bf16 bf16 f32", .decode = decode_product},
    {WMMA SHAPES " s32 s8 s8 s32 [satfinite]", .decode = decode_product},
    {WMMA SHAPES " s32 u8 u8 s32 [satfinite]", .decode = decode_product},
    {WMMA "m16n16k8 f32 tf32 tf32 f32", .decode = decode_product},
    {WMMA "m8n8k4 [rn] f64 f64 f64 f64", .decode = decode_product},
    {MMA("m16n8k8|m16n8k16") "f16 f16 f16 f16", .decode = decode_product},
    {MMA("m16n8k8|m16n8k16") "f32 f16 f16 f32", .decode = decode_product},
    {MMA("m16n8k8|m16n8k16") "f32 bf16 bf16 f32", .decode = decode_product},
    {MMA("m16n8k4|m16n8k8") "f32 tf32 tf32 f32", .decode = decode_product},
    {MMA("m16n8k16|m16n8k32") "f32 e4m3|e5m2 e4m3|e5m2 f32", .decode = decode_product},
    {MMA("m16n8k16|m16n8k32") "f16 e4m3|e5m2 e4m3|e5m2 f16", .decode = decode_product},
    {MMA("m8n8k16|m16n8k16|m16n8k32") "[satfinite] s32 s8|u8 s8|u8 s32", .decode = decode_product},
    {MMA("m8n8k32|m16n8k32|m16n8k64") "[satfinite] s32 s4|u4 s4|u4 s32", .decode = decode_product},
    {MMA("m8n8k4|m16n8k4|m16n8k8|m16n8k16") "[rn] f64 f64 f64 f64", .decode = decode_product},
    {MMA("m8n8k128|m16n8k128|m16n8k256") "s32 b1 b1 s32 and|xor popc", .decode = decode_product},
    {SPARSE("m16n8k16|m16n8k32") "f16 f16 f16 f16", .decode = decode_product},
    {SPARSE("m16n8k16|m16n8k32") "f32 f16 f16 f32", .decode = decode_product},
    {SPARSE("m16n8k16|m16n8k32") "f32 bf16 bf16 f32", .decode = decode_product},
    {SPARSE("m16n8k8|m16n8k16") "f32 tf32 tf32 f32", .decode = decode_product},
    {SPARSE("m16n8k64") "f32 e4m3|e5m2 e4m3|e5m2 f32", .decode = decode_product},
    {SPARSE("m16n8k32|m16n8k64") "[satfinite] s32 s8|u8 s8|u8 s32", .decode = decode_product},
    {SPARSE("m16n8k64|m16n8k128") "[satfinite] s32 s4|u4 s4|u4 s32", .decode = decode_product},
    KINDS(MMA, "m16n8k32", "m16n8k64"),
    KINDS(ORDERED, "m16n8k64", "m16n8k128"),
    {"ldmatrix|stmatrix sync aligned m8n8 x1|x2|x4 [trans] b16", .decode = decode_tile_transfer},
    {"ldmatrix sync aligned m16n16 x1|x2 trans b8", decode_tile_transfer, .needs_blackwell = true},
    {"stmatrix sync aligned m16n8 x1|x2|x4 trans b8", decode_tile_transfer, .needs_blackwell = true},
    {"movmatrix sync aligned m8n8 trans b16", .decode = decode_movmatrix},
};

bool sb_matrix_decode(const char *mnemonic, SbMatrixOp *op)
{
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "global|shared", &parsed))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (sb_mnemonic_matches(&parsed, rules[i].pattern)) {
            *op = (SbMatrixOp){0};
            rules[i].decode(&parsed, op);
            return true;
        }
    }
    return false;
}

static void list(bool blackwell, GPtrArray *mnemonics)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].needs_blackwell == blackwell)
            sb_pattern_expand(rules[i].pattern, mnemonics);
}

void sb_matrix_list(GPtrArray *mnemonics)
{
    list(false, mnemonics);
}

void sb_matrix_list_blackwell(GPtrArray *mnemonics)
{
    list(true, mnemonics);
}

SB_INLINE SbMatrixPiece piece_at(const SbMatrixOp *op, unsigned lane, SbPosition at, unsigned size)
{
    if (op->lane_addresses && op->transposes)
        return (SbMatrixPiece){.address_lane = at.line * size / TILE_ROW_SIZE * op->d.places + at.place,
                               .offset = at.line * size % TILE_ROW_SIZE};
    if (op->lane_addresses)
        return (SbMatrixPiece){.address_lane = at.line, .offset = at.place * size};
    if (op->transposes)
        return (SbMatrixPiece){lane, .offset = at.line * size, .stride_factor = at.place * size};
    return (SbMatrixPiece){lane, .offset = at.place * size, .stride_factor = at.line * size};
}

void sb_matrix_pieces(const SbMatrixOp *op, unsigned piece, SbMatrixPiece *pieces)
{
    unsigned size = fragment_element_bits(&op->d) / 8;
    SbPosition origin = fragment_origin(&op->d, piece * op->piece_size / size);
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        pieces[lane] = piece_at(op, lane, fragment_position(&op->d, origin, lane), size);
}
