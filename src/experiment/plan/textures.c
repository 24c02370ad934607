/* A texture or surface argument, held to the rules of cuTexObjectCreate and cuArray3DCreate. */
#include <inttypes.h>

#include "experiment/plan/scope.h"

enum { CUBE_FACES = 6, MOST_LAYERS = 2048, LINEAR_ALIGNMENT = 512 };

/* CUDA Programming Guide, "Technical Specifications per Compute Capability". */
static const struct {
    const char *name;
    uint32_t most[2][3]; /* texels along each axis, of a texture and of a surface */
} geometries[SB_TEXTURE_GEOMETRY_COUNT] = {
    [SB_TEXTURE_LINEAR] = {"linear", {{1 << 28}}},
    [SB_TEXTURE_1D] = {"1D", {{131072}, {32768}}},
    [SB_TEXTURE_2D] = {"2D", {{131072, 65536}, {131072, 65536}}},
    [SB_TEXTURE_3D] = {"3D", {{16384, 16384, 16384}, {16384, 16384, 16384}}},
    [SB_TEXTURE_1D_LAYERED] = {"layered 1D", {{32768}, {32768}}},
    [SB_TEXTURE_2D_LAYERED] = {"layered 2D", {{32768, 32768}, {32768, 32768}}},
    [SB_TEXTURE_CUBE] = {"cube", {{32768, 32768}, {32768, 32768}}},
    [SB_TEXTURE_CUBE_LAYERED] = {"layered cube", {{32768, 32768}, {32768, 32768}}},
};

static const char *noun(const SbTexture *texture)
{
    return texture->is_surface ? "surface" : "texture";
}

static bool plan_geometry(SbCellScope *scope, const SbTextureSpec *spec, SbLocation at, SbTexture *texture)
{
    size_t axes = spec->shape.count;
    if (spec->cube && axes != 2)
        return sb_fail(scope->error, at, "the shape of a cube is that of one face, [w, w]");
    if (spec->layers && axes == 3)
        return sb_fail(scope->error, at, "a 3D %s cannot have layers", noun(texture));
    if (spec->cube)
        texture->geometry = spec->layers ? SB_TEXTURE_CUBE_LAYERED : SB_TEXTURE_CUBE;
    else if (spec->layers)
        texture->geometry = axes == 1 ? SB_TEXTURE_1D_LAYERED : SB_TEXTURE_2D_LAYERED;
    else
        texture->geometry = SB_TEXTURE_LINEAR + axes;
    return true;
}

static bool plan_format(SbCellScope *scope, const SbTextureSpec *spec, const SbBuffer *buffer, SbLocation at,
                        SbTexture *texture)
{
    uint64_t channels = 1;
    if (!sb_scope_count(scope, spec->channels, "channels", 1, 4, &channels))
        return false;
    if (channels == 3)
        return sb_fail(scope->error, spec->channels->at, "a texel has 1, 2 or 4 channels, not 3");
    texture->channels = channels;
    texture->type = buffer->type;
    const SbTypeInfo *type = sb_type_info(buffer->type);
    bool is_float = sb_type_is_float(buffer->type);
    if (is_float ? buffer->type != SB_F16 && buffer->type != SB_F32 : type->size > 4)
        return sb_fail(scope->error, at, "%s holds %s, but a %s holds f16, f32 or integers of up to 32 bits",
                       buffer->name, type->name, noun(texture));
    if (spec->normalized_values && (is_float || type->size > 2))
        return sb_fail(scope->error, at, "read: normalized takes integers of 8 or 16 bits, but %s holds %s",
                       buffer->name, type->name);
    return !spec->interpolates || is_float || spec->normalized_values ||
           sb_fail(scope->error, at, "filter: linear takes floats, or integers with read: normalized, but %s holds %s",
                   buffer->name, type->name);
}

/* `available` is the bytes of the buffer from the texture's start. */
static bool plan_size(SbCellScope *scope, const SbTextureSpec *spec, uint64_t available, SbLocation at,
                      SbTexture *texture)
{
    const uint32_t *most = geometries[texture->geometry].most[texture->is_surface];
    uint64_t texel = (uint64_t)texture->channels * sb_type_info(texture->type)->size;
    uint64_t sizes[3] = {MAX(available / texel, 1), 1, 1}, layers = 1, faces = spec->cube ? CUBE_FACES : 1;
    for (size_t axis = 0; axis < MAX(spec->shape.count, 1); axis++) {
        const char *what =
            sb_pool_printf(scope->pool, "the %s of a %s %s", (const char *[]){"width", "height", "depth"}[axis],
                           geometries[texture->geometry].name, noun(texture));
        if (!sb_scope_count(scope, spec->count ? spec->count : spec->shape.items[axis], what, 1, most[axis],
                            &sizes[axis]))
            return false;
    }
    if (sizes[0] > most[0])
        return sb_fail(scope->error, at, "a linear texture has at most %u texels; give it a count", most[0]);
    if (spec->cube && sizes[0] != sizes[1])
        return sb_fail(scope->error, at, "a cube's faces are square, not %" PRIu64 "x%" PRIu64, sizes[0], sizes[1]);
    texture->pitch = sizes[0] * texel;
    if (!sb_scope_count(scope, spec->layers, "layers", 1, MOST_LAYERS / faces, &layers) ||
        !sb_scope_count(scope, spec->pitch, "pitch, in bytes,", texture->pitch, INT32_MAX, &texture->pitch))
        return false;
    texture->width = sizes[0];
    texture->height = sizes[1];
    texture->depth = sizes[2] * layers * faces;
    return texture->pitch % texel == 0 ||
           sb_fail(scope->error, at, "pitch is %" PRIu64 "; it must be a multiple of the texel's %" PRIu64 " bytes",
                   texture->pitch, texel);
}

static bool plan_edges(SbCellScope *scope, const SbTextureSpec *spec, SbLocation at, SbTexture *texture)
{
    for (size_t axis = 0; axis < G_N_ELEMENTS(texture->edges); axis++) {
        SbTextureEdge edge = texture->edges[axis] = spec->edges[axis];
        if ((edge == SB_EDGE_WRAP || edge == SB_EDGE_MIRROR) && !spec->normalized_coordinates)
            return sb_fail(scope->error, at, "address: %s needs normalized: true; without it the driver clamps",
                           edge == SB_EDGE_WRAP ? "wrap" : "mirror");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texture->border); i++) {
        const SbExpr *expr = spec->border.items[spec->border.count == 1 ? 0 : i];
        SbValue value = sb_value_integer(0);
        if (expr && !sb_scope_eval(scope, expr, &value))
            return false;
        texture->border[i] = (float)sb_value_double(value);
    }
    return true;
}

bool sb_plan_texture(SbCellScope *scope, const SbTextureSpec *spec, const SbCell *cell, SbArgument *argument)
{
    SbTexture *texture = SB_NEW(scope->pool, SbTexture, 1);
    *texture = (SbTexture){
        .is_surface = spec->is_surface,
        .interpolates = spec->interpolates,
        .normalized_coordinates = spec->normalized_coordinates,
        .normalized_values = spec->normalized_values,
    };
    argument->texture = texture;
    if (!sb_plan_pointer(scope, spec->buffer, cell, argument))
        return false;
    const SbBuffer *buffer = &cell->buffers[argument->buffer];
    SbLocation at = argument->at;
    if (!plan_geometry(scope, spec, at, texture) || !plan_format(scope, spec, buffer, at, texture) ||
        !plan_size(scope, spec, sb_buffer_size(buffer) - (uint64_t)argument->byte_offset, at, texture) ||
        !plan_edges(scope, spec, at, texture))
        return false;
    if (texture->geometry == SB_TEXTURE_LINEAR && argument->byte_offset % LINEAR_ALIGNMENT)
        return sb_fail(scope->error, at,
                       "cuTexObjectCreate requires linear memory to be aligned to %d bytes, but %s is at byte %" PRId64,
                       LINEAR_ALIGNMENT, spec->buffer->text, argument->byte_offset);
    uint64_t row = (uint64_t)texture->width * texture->channels * sb_type_info(texture->type)->size;
    uint64_t extent = ((uint64_t)texture->depth * texture->height - 1) * texture->pitch + row;
    return sb_plan_extent(scope, argument, texture->is_surface ? "the surface" : "the texture", extent, cell);
}
