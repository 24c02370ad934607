#include "texture/probe.h"

#include <math.h>

#include "sim/isa/catalog.h"

GPtrArray *forms_all(void)
{
    GPtrArray *forms = g_ptr_array_new_with_free_func(g_free);
    sb_texture_list(forms);
    for (unsigned i = 0, count = forms->len; i < count; i++) {
        SbTextureOp op;
        g_assert_true(sb_texture_decode(forms->pdata[i], &op));
        if (op.offset_count)
            g_ptr_array_add(forms, g_strconcat(forms->pdata[i], "+offsets", NULL));
    }
    return forms;
}

static int32_t between(GRand *random, int64_t first, int64_t last)
{
    g_assert(first <= last);
    return (int32_t)(first + g_rand_int(random) % (last - first + 1));
}

static bool one_in(GRand *random, int count)
{
    return between(random, 1, count) == 1;
}

#define PICK(random, array) (array)[between(random, 0, G_N_ELEMENTS(array) - 1)]

/* A number of either sign, below 2^exponent and within `spread` binades of it. */
static float draw_number(GRand *random, int exponent, int spread)
{
    float fraction = (float)between(random, -0xffffff, 0xffffff) * 0x1p-24F;
    return ldexpf(fraction, exponent - between(random, 0, spread));
}

static float draw_extreme(GRand *random)
{
    static const float extremes[] = {0,     1e-40F,   1e-30F,  1e-7F, 1,        300.3F,
                                     65504, 65536.3F, 0x1p31F, 1e30F, INFINITY, NAN};
    float extreme = PICK(random, extremes);
    return one_in(random, 2) ? extreme : -extreme;
}

static SbTextureGeometry draw_geometry(GRand *random, const SbTextureOp *op)
{
    if (op->kind == SB_TEXTURE_QUERY)
        return between(random, op->on_surface ? SB_TEXTURE_1D : SB_TEXTURE_LINEAR, SB_TEXTURE_CUBE_LAYERED);
    if (op->on_surface && op->geometry == SB_TEXTURE_2D_LAYERED) /* a cube's faces are its surface's layers */
        return between(random, SB_TEXTURE_2D_LAYERED, SB_TEXTURE_CUBE_LAYERED);
    /* Some of these do not fit the instruction. */
    if (!op->on_surface && op->geometry <= SB_TEXTURE_1D && !op->float_coordinates)
        return one_in(random, 4) ? SB_TEXTURE_1D : SB_TEXTURE_LINEAR;
    return op->geometry;
}

static SbType draw_type(GRand *random, const SbTextureOp *op)
{
    static const SbType integers[] = {SB_U8, SB_U16, SB_U32, SB_I8, SB_I16, SB_I32};
    static const SbType floats[] = {SB_F32, SB_F32, SB_F16, SB_F16, SB_U8, SB_U16, SB_I8, SB_I16};
    if (op->kind == SB_TEXTURE_REDUCE)
        return one_in(random, 2) ? SB_U32 : SB_I32;
    if (op->on_surface)
        return one_in(random, 2) ? PICK(random, integers) : PICK(random, floats);
    return sb_scalar_is_float(op->type) ? PICK(random, floats)
                                        : integers[3 * op->type->is_signed + between(random, 0, 2)];
}

static void draw_sampler(GRand *random, const SbTextureOp *op, SbTexture *texture)
{
    bool reads_floats = sb_scalar_is_float(op->type);
    texture->normalized_values = reads_floats && !sb_scalar_is_float(sb_texture_channel(texture));
    if (texture->geometry == SB_TEXTURE_LINEAR)
        return;
    texture->interpolates = reads_floats && one_in(random, 2);
    texture->normalized_coordinates = one_in(random, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(texture->edges); i++)
        texture->edges[i] = between(random, 0, SB_EDGE_COUNT - 1);
    bool has_border = one_in(random, 2);
    for (size_t i = 0; has_border && i < G_N_ELEMENTS(texture->border); i++)
        texture->border[i] = draw_number(random, 2, 3);
}

static SbTexture draw_texture(GRand *random, const SbTextureOp *op)
{
    SbTexture texture = {.is_surface = op->on_surface};
    texture.geometry = draw_geometry(random, op);
    texture.type = draw_type(random, op);
    texture.channels = 1 << between(random, 0, 2);
    const SbGeometryInfo *info = &sb_geometries[texture.geometry];
    texture.width = between(random, 1, info->axes == 1 && !op->on_surface ? 100 : 7);
    /* A surface's row holds at least one access. */
    if (op->on_surface && texture.width * sb_texel_size(&texture) < op->value_count * op->value_bits / 8U)
        texture.width += op->value_count * op->value_bits / 8;
    texture.height = info->is_cube ? texture.width : info->axes > 1 ? (uint32_t)between(random, 1, 5) : 1;
    texture.depth =
        (info->is_cube ? SB_CUBE_FACES : 1) * (info->is_layered || info->axes > 2 ? between(random, 1, 3) : 1);
    texture.pitch = (uint64_t)texture.width * sb_texel_size(&texture);
    if (!op->on_surface)
        draw_sampler(random, op, &texture);
    return texture;
}

static void draw_image(GRand *random, Probe *probe, bool extreme)
{
    const SbScalar *channel = sb_texture_channel(&probe->texture);
    probe->image_size = probe->texture.pitch * probe->texture.height * probe->texture.depth;
    probe->image = g_malloc(probe->image_size);
    for (size_t at = 0; at < probe->image_size; at += channel->bits / 8) {
        uint64_t bits = g_rand_int(random);
        if (sb_scalar_is_float(channel) && !(extreme && one_in(random, 2)))
            bits = sb_scalar_encode(channel,
                                    extreme && one_in(random, 4) ? draw_extreme(random) : draw_number(random, 4, 8),
                                    SB_NEAREST_EVEN);
        memcpy(probe->image + at, &bits, channel->bits / 8);
    }
}

/* Many lie within two ulps of where a texel or a weight changes. */
static uint32_t draw_position(GRand *random, int64_t size, bool normalized)
{
    bool outside = one_in(random, 3);
    double position = between(random, outside ? -2 * size : 0, outside ? 3 * size : size - 1);
    position += one_in(random, 3)   ? 0
                : one_in(random, 2) ? between(random, 0, 511) / 512.0
                                    : between(random, 0, 0xffffff) * 0x1p-24;
    uint32_t bits = f32_bits((float)(normalized ? position / (double)size : position));
    return bits ? bits + between(random, -2, 2) : 0;
}

static uint32_t draw_index(GRand *random, int64_t size, bool inside)
{
    return inside || !one_in(random, 4) ? between(random, 0, size - 1) : between(random, -2, size + 2);
}

static void draw_coordinates(GRand *random, const Probe *probe, bool extreme, uint32_t *coordinates)
{
    const SbTextureOp *op = &probe->op;
    const SbTexture *texture = &probe->texture;
    bool is_cube = sb_geometries[op->geometry].is_cube, inside = op->on_surface && op->outside == SB_OUTSIDE_TRAP;
    uint32_t sizes[] = {texture->width, texture->height, texture->depth}, unit = op->value_count * op->value_bits / 8;
    if (op->on_surface && !(op->formatted && op->kind == SB_TEXTURE_WRITE))
        sizes[0] = texture->pitch / unit;
    if (op->is_layered)
        *coordinates++ = draw_index(random, texture->depth / (is_cube ? SB_CUBE_FACES : 1), inside);
    for (unsigned axis = 0; axis + op->is_layered < op->coordinate_count && axis < G_N_ELEMENTS(sizes); axis++) {
        if (!op->float_coordinates)
            coordinates[axis] =
                draw_index(random, sizes[axis], inside) * (op->on_surface && !op->formatted && !axis ? unit : 1);
        else if (extreme && one_in(random, 8))
            coordinates[axis] = f32_bits(draw_extreme(random));
        else if (is_cube)
            coordinates[axis] = f32_bits(one_in(random, 4) ? (float)between(random, -2, 2) : draw_number(random, 2, 1));
        else
            coordinates[axis] = draw_position(random, sizes[axis], texture->normalized_coordinates);
    }
}

static void draw_case(GRand *random, const Probe *probe, bool extreme, Case *drawn)
{
    draw_coordinates(random, probe, extreme, drawn->coordinates);
    if (probe->op.kind == SB_TEXTURE_QUERY && probe->op.level_operands)
        drawn->coordinates[0] = between(random, 0, 2);
    for (size_t i = 0; probe->has_offsets && i < probe->op.offset_count; i++)
        drawn->offsets[i] = one_in(random, 2) ? between(random, -1, 1) : between(random, -8, 7);
    for (size_t i = 0; i < G_N_ELEMENTS(drawn->values); i++) {
        if (!probe->op.on_surface) {
            drawn->values[i] = probe->op.float_coordinates ? f32_bits(draw_number(random, 2, 4)) : 0;
            continue;
        }
        drawn->values[i] = (uint64_t)g_rand_int(random) << 32;
        drawn->values[i] |= one_in(random, 3)   ? g_rand_int(random)
                            : one_in(random, 2) ? (uint32_t)between(random, -300, 300)
                                                : f32_bits(draw_number(random, 17, 40));
    }
}

Probe *probe_new(const char *form, unsigned index)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(form) * PROBES_PER_FORM + index);
    g_autofree char *mnemonic = g_strndup(form, strcspn(form, "+"));
    bool extreme = index == PROBES_PER_FORM - 1;
    Probe *probe = g_new0(Probe, 1);
    g_assert_true(sb_texture_decode(mnemonic, &probe->op));
    probe->has_offsets = strchr(form, '+');
    probe->texture = draw_texture(random, &probe->op);
    draw_image(random, probe, extreme);
    for (size_t i = 0; i < CASES; i++)
        draw_case(random, probe, extreme, &probe->cases[i]);
    return probe;
}

void probe_free(Probe *probe)
{
    g_free(probe->image);
    g_free(probe);
}

void probe_append_results(const Probe *probe, GByteArray *results)
{
    if (probe->op.kind == SB_TEXTURE_WRITE || probe->op.kind == SB_TEXTURE_REDUCE) {
        g_byte_array_append(results, probe->image, probe->image_size);
        return;
    }
    for (size_t i = 0; i < CASES; i++)
        for (size_t value = 0; value < probe->op.value_count; value++)
            g_byte_array_append(results, (const uint8_t *)&probe->cases[i].values[value], probe->op.value_bits / 8);
}
