/* Decodes texture and surface instructions, and answers their queries. */
#include "sim/isa/catalog.h"
#include "sim/isa/mnemonic.h"
#include "sim/isa/texture_image.h"

#define FLAT "1d|2d|3d|a1d|a2d"
#define BYTES "b8|b16|b32"
#define OUTSIDE " trap|clamp|zero"

static const struct {
    const char *pattern;
    SbTextureKind kind;
} rules[] = {
    {"tex [base|level|grad] " FLAT "|cube|acube v4 u32|s32|f16|f32 f32", SB_TEXTURE_READ},
    {"tex [base|level|grad] " FLAT "|cube|acube v2 f16x2 f32", SB_TEXTURE_READ},
    {"tex [base] " FLAT " v4 u32|s32|f16|f32 s32", SB_TEXTURE_READ},
    {"tex [base] " FLAT " v2 f16x2 s32", SB_TEXTURE_READ},
    {"tld4 r|g|b|a 2d|a2d|cube|acube v4 u32|s32|f32 f32", SB_TEXTURE_READ},
    {"suld b " FLAT " [v2|v4] " BYTES OUTSIDE, SB_TEXTURE_READ},
    {"suld b " FLAT " [v2] b64" OUTSIDE, SB_TEXTURE_READ},
    {"sust b " FLAT " [v2|v4] " BYTES OUTSIDE, SB_TEXTURE_WRITE},
    {"sust b " FLAT " [v2] b64" OUTSIDE, SB_TEXTURE_WRITE},
    {"sust p 1d|2d|3d [v2|v4] b32" OUTSIDE, SB_TEXTURE_WRITE},
    {"sured b add 1d|2d|3d u32|s32|u64" OUTSIDE, SB_TEXTURE_REDUCE},
    {"sured b min|max 1d|2d|3d u32|s32|u64|s64" OUTSIDE, SB_TEXTURE_REDUCE},
    {"sured b and|or 1d|2d|3d b32" OUTSIDE, SB_TEXTURE_REDUCE},
    {"sured p add|min|max|and|or 1d|2d|3d b32" OUTSIDE, SB_TEXTURE_REDUCE},
    {"sured p min|max 1d|2d|3d b64" OUTSIDE, SB_TEXTURE_REDUCE},
    /* The CUDA driver does not load code that asks anything else of an object. */
    {"txq [level] width|height|depth b32", SB_TEXTURE_QUERY},
    {"suq width|height|depth b32", SB_TEXTURE_QUERY},
};

/* SbTextureOp.choice is a place in one of these. */
static const char *const channels[] = {"r", "g", "b", "a", NULL};
static const char *const extents[] = {"width", "height", "depth", NULL};
static const char *const reductions[] = {"add", "min", "max", "and", "or", NULL};

/* The place of the first of `words` that the mnemonic has, or 0. */
static uint8_t find_word(const SbMnemonic *mnemonic, const char *const *words)
{
    for (uint8_t i = 0; words[i]; i++)
        if (sb_mnemonic_has(mnemonic, words[i]))
            return i;
    return 0;
}

static SbTextureOp make_op(const SbMnemonic *mnemonic, SbTextureKind kind)
{
    SbModifiers modifiers = sb_mnemonic_modifiers(mnemonic);
    SbTextureOp op = {
        .kind = kind,
        .on_surface = mnemonic->words[0].text[0] == 's',
        .level_operands = find_word(mnemonic, (const char *[]){"base", "level", "grad", NULL}),
        .value_count = 1 << find_word(mnemonic, (const char *[]){"v1", "v2", "v4", NULL}),
        .value_bits = modifiers.types[0]->bits * modifiers.types[0]->count,
        .type = modifiers.types[0],
        .gathers = sb_mnemonic_has(mnemonic, "tld4"),
        .formatted = sb_mnemonic_has(mnemonic, "p"),
        .choice = find_word(mnemonic, kind == SB_TEXTURE_QUERY    ? extents
                                      : kind == SB_TEXTURE_REDUCE ? reductions
                                                                  : channels),
        .outside = find_word(mnemonic, (const char *[]){"trap", "clamp", "zero", NULL}),
    };
    for (SbTextureGeometry geometry = SB_TEXTURE_1D; geometry < SB_TEXTURE_GEOMETRY_COUNT; geometry++) {
        const SbGeometryInfo *info = &sb_geometries[geometry];
        if (!sb_mnemonic_has(mnemonic, info->word))
            continue;
        op.geometry = geometry;
        op.is_layered = info->is_layered;
        op.coordinate_count = info->is_layered + info->axes + info->is_cube;
        op.float_coordinates = sb_scalar_is_float(modifiers.types[1]);
        op.offset_count = op.on_surface || info->is_cube ? 0 : info->axes;
    }
    if (op.geometry == SB_TEXTURE_1D && !op.on_surface && !op.float_coordinates)
        op.geometry = SB_TEXTURE_LINEAR;
    return op;
}

bool sb_texture_decode(const char *mnemonic, SbTextureOp *op)
{
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "ca|cg|cs|cv|wb|wt", &parsed))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (sb_mnemonic_matches(&parsed, rules[i].pattern)) {
            *op = make_op(&parsed, rules[i].kind);
            return true;
        }
    }
    return false;
}

void sb_texture_list(GPtrArray *mnemonics)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        sb_pattern_expand(rules[i].pattern, mnemonics);
}

SbAtomicOp sb_texture_reduction(const SbTextureOp *op, const SbTexture *texture)
{
    const char *operation = reductions[op->choice];
    bool is_signed = op->formatted ? sb_texture_channel(texture)->is_signed : op->type->is_signed;
    bool is_bitwise = g_str_equal(operation, "and") || g_str_equal(operation, "or");
    char mnemonic[sizeof "atom.add.u32"];
    g_snprintf(mnemonic, sizeof mnemonic, "atom.%s.%c%u", operation,
               is_bitwise  ? 'b'
               : is_signed ? 's'
                           : 'u',
               op->value_bits);
    SbAtomicOp atomic;
    if (!sb_atomic_decode(mnemonic, true, &atomic))
        g_assert_not_reached();
    return atomic;
}

/* As the hardware answers: layers count as the axis after the image's last, and an axis that is missing is mostly 0. */
const char *sb_texture_query(const SbTextureOp *op, const SbTexture *texture, uint32_t level, uint32_t *value)
{
    const char *mismatch = sb_texture_mismatch(op, texture);
    if (mismatch)
        return mismatch;
    const SbGeometryInfo *info = &sb_geometries[texture->geometry];
    uint32_t sizes[] = {texture->width, info->axes > 1 ? texture->height : 0, info->axes > 2 ? texture->depth : 0};
    if (info->is_layered || (info->is_cube && op->on_surface))
        sizes[info->axes] = texture->depth / (info->is_cube && !op->on_surface ? SB_CUBE_FACES : 1);
    else if (texture->geometry == SB_TEXTURE_1D && !op->on_surface)
        sizes[1] = 1;
    *value = level ? 0 : sizes[op->choice];
    return NULL;
}
