#include "sim/isa/texture_image.h"

const SbGeometryInfo sb_geometries[SB_TEXTURE_GEOMETRY_COUNT] = {
    [SB_TEXTURE_LINEAR] = {"1d", .axes = 1},
    [SB_TEXTURE_1D] = {"1d", .axes = 1},
    [SB_TEXTURE_2D] = {"2d", .axes = 2},
    [SB_TEXTURE_3D] = {"3d", .axes = 3},
    [SB_TEXTURE_1D_LAYERED] = {"a1d", .axes = 1, .is_layered = true},
    [SB_TEXTURE_2D_LAYERED] = {"a2d", .axes = 2, .is_layered = true},
    [SB_TEXTURE_CUBE] = {"cube", .axes = 2, .is_cube = true},
    [SB_TEXTURE_CUBE_LAYERED] = {"acube", .axes = 2, .is_layered = true, .is_cube = true},
};

const SbScalar *sb_texture_channel(const SbTexture *texture)
{
    static const char *const names[SB_TYPE_COUNT] = {
        [SB_F16] = "f16", [SB_F32] = "f32", [SB_I8] = "s8",   [SB_U8] = "u8",
        [SB_I16] = "s16", [SB_U16] = "u16", [SB_I32] = "s32", [SB_U32] = "u32",
    };
    /* Each lane's fetch asks several times. */
    static _Thread_local const SbScalar *found[SB_TYPE_COUNT];
    if (!found[texture->type])
        found[texture->type] = sb_scalar_named(names[texture->type]);
    return found[texture->type];
}

unsigned sb_texel_size(const SbTexture *texture)
{
    return texture->channels * sb_texture_channel(texture)->bits / 8;
}

static bool is_1d_or_2d(SbTextureGeometry geometry)
{
    return geometry == SB_TEXTURE_1D || geometry == SB_TEXTURE_2D;
}

static bool geometry_fits(const SbTextureOp *op, SbTextureGeometry geometry)
{
    if (op->on_surface) /* a cube's faces are its layers */
        return op->geometry == (sb_geometries[geometry].is_cube ? SB_TEXTURE_2D_LAYERED : geometry);
    return op->geometry == geometry || (is_1d_or_2d(op->geometry) && is_1d_or_2d(geometry));
}

const char *sb_texture_mismatch(const SbTextureOp *op, const SbTexture *texture)
{
    if (op->on_surface != texture->is_surface)
        return op->on_surface ? "a surface instruction was given a texture object"
                              : "a texture instruction was given a surface object";
    if (op->kind == SB_TEXTURE_QUERY || geometry_fits(op, texture->geometry))
        return NULL;
    if (op->geometry == SB_TEXTURE_LINEAR)
        return "tex1Dfetch needs a texture over linear memory";
    if (texture->geometry == SB_TEXTURE_LINEAR)
        return "a texture over linear memory can only be read with tex1Dfetch";
    return "the instruction's geometry is not that of the texture or surface";
}
