#include "gpu/backend/textures.h"

typedef struct {
    const SbTextureArgument *argument; /* the first that uses it */
    bool has_surface;
    CUarray array;
} Image;

typedef struct {
    uint64_t handle;
    bool is_surface;
} Object;

struct SbTextures {
    SbGpu *gpu;
    const SbBuffers *buffers;
    GArray *images, *objects;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbTextures, sb_textures_free)

static const CUarray_format formats[SB_TYPE_COUNT] = {
    [SB_F16] = CU_AD_FORMAT_HALF,         [SB_F32] = CU_AD_FORMAT_FLOAT,
    [SB_I8] = CU_AD_FORMAT_SIGNED_INT8,   [SB_U8] = CU_AD_FORMAT_UNSIGNED_INT8,
    [SB_I16] = CU_AD_FORMAT_SIGNED_INT16, [SB_U16] = CU_AD_FORMAT_UNSIGNED_INT16,
    [SB_I32] = CU_AD_FORMAT_SIGNED_INT32, [SB_U32] = CU_AD_FORMAT_UNSIGNED_INT32,
};

/* An array is told 0 for an extent that it lacks. */
static const struct {
    bool has_height, has_depth;
    unsigned flags;
} geometries[SB_TEXTURE_GEOMETRY_COUNT] = {
    [SB_TEXTURE_2D] = {true, false, 0},
    [SB_TEXTURE_3D] = {true, true, 0},
    [SB_TEXTURE_1D_LAYERED] = {false, true, CUDA_ARRAY3D_LAYERED},
    [SB_TEXTURE_2D_LAYERED] = {true, true, CUDA_ARRAY3D_LAYERED},
    [SB_TEXTURE_CUBE] = {true, true, CUDA_ARRAY3D_CUBEMAP},
    [SB_TEXTURE_CUBE_LAYERED] = {true, true, CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED},
};

static size_t row_size(const SbTexture *texture)
{
    return (size_t)texture->width * texture->channels * sb_type_info(texture->type)->size;
}

static bool same_image(const SbTextureArgument *left, const SbTextureArgument *right)
{
    const SbTexture *a = &left->texture, *b = &right->texture;
    return left->base.buffer == right->base.buffer && left->base.byte_offset == right->base.byte_offset &&
           a->geometry == b->geometry && a->channels == b->channels && a->width == b->width && a->height == b->height &&
           a->depth == b->depth && a->pitch == b->pitch;
}

static Image *find_image(const SbTextures *textures, const SbTextureArgument *argument)
{
    for (size_t i = 0; i < textures->images->len; i++)
        if (same_image(g_array_index(textures->images, Image, i).argument, argument))
            return &g_array_index(textures->images, Image, i);
    return NULL;
}

/* Whether `other` can change the buffer behind `argument` unseen, or miss a change that a surface makes. */
static bool goes_out_of_step(const SbCell *cell, const SbLaunch *launch, const SbTextureArgument *argument,
                             const SbLaunch *other)
{
    uint32_t buffer = argument->base.buffer;
    for (const SbTextureArgument *view = other->textures; view < other->textures + other->texture_count; view++)
        if (argument->texture.is_surface && view->base.buffer == buffer && !same_image(argument, view))
            return true;
    SbLaunch without_textures = *other;
    without_textures.texture_count = 0;
    /* A texture need not show what its own launch writes. */
    bool is_same_grid = other == launch && !(launch->dependent && launch->repeat > 1);
    return (argument->texture.is_surface || !is_same_grid) && sb_launch_is_given(cell, &without_textures, buffer);
}

static bool add_image(SbTextures *textures, const SbCell *cell, const SbLaunch *chain, size_t count,
                      const SbLaunch *launch, const SbTextureArgument *argument, GError **error)
{
    for (const SbLaunch *other = chain; other < chain + count; other++)
        if (goes_out_of_step(cell, launch, argument, other))
            return sb_fail(error, launch->at,
                           "on a GPU the %s of %s is a copy in a CUDA array, so %s cannot be given that buffer in "
                           "another way%s; use two buffers",
                           argument->texture.is_surface ? "surface" : "texture",
                           cell->buffers[argument->base.buffer].name, other->name,
                           other == launch ? " too" : " while the two launches overlap");
    if (!find_image(textures, argument))
        g_array_append_val(textures->images, ((Image){.argument = argument}));
    find_image(textures, argument)->has_surface |= argument->texture.is_surface;
    return true;
}

SbTextures *sb_textures_new(SbGpu *gpu, const SbBuffers *buffers, const SbCell *cell, const SbLaunch *chain,
                            size_t count, GError **error)
{
    g_autoptr(SbTextures) textures = g_new(SbTextures, 1);
    *textures =
        (SbTextures){gpu, buffers, g_array_new(false, false, sizeof(Image)), g_array_new(false, false, sizeof(Object))};
    for (const SbLaunch *launch = chain; launch < chain + count; launch++)
        for (size_t i = 0; i < launch->texture_count; i++)
            if (launch->textures[i].texture.geometry != SB_TEXTURE_LINEAR &&
                !add_image(textures, cell, chain, count, launch, &launch->textures[i], error))
                return NULL;
    return g_steal_pointer(&textures);
}

void sb_textures_free(SbTextures *textures)
{
    for (size_t i = 0; i < textures->objects->len; i++) {
        Object object = g_array_index(textures->objects, Object, i);
        if (object.is_surface)
            SB_GPU_RELEASE(textures->gpu, cuSurfObjectDestroy, object.handle);
        else
            SB_GPU_RELEASE(textures->gpu, cuTexObjectDestroy, object.handle);
    }
    for (size_t i = 0; i < textures->images->len; i++)
        SB_GPU_RELEASE(textures->gpu, cuArrayDestroy, g_array_index(textures->images, Image, i).array);
    g_array_unref(textures->objects);
    g_array_unref(textures->images);
    g_free(textures);
}

static bool describe_resource(SbTextures *textures, const SbTextureArgument *argument, CUDA_RESOURCE_DESC *resource,
                              GError **error)
{
    const SbTexture *texture = &argument->texture;
    if (texture->geometry == SB_TEXTURE_LINEAR) {
        resource->resType = CU_RESOURCE_TYPE_LINEAR;
        resource->res.linear.devPtr = sb_buffers_resolve(textures->buffers, argument->base);
        resource->res.linear.format = formats[texture->type];
        resource->res.linear.numChannels = texture->channels;
        resource->res.linear.sizeInBytes = row_size(texture);
        return true;
    }
    Image *image = find_image(textures, argument);
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        .Width = texture->width,
        .Height = geometries[texture->geometry].has_height ? texture->height : 0,
        .Depth = geometries[texture->geometry].has_depth ? texture->depth : 0,
        .Format = formats[texture->type],
        .NumChannels = texture->channels,
        .Flags = geometries[texture->geometry].flags | (image->has_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0),
    };
    if (!image->array && !SB_GPU(textures->gpu, error, cuArray3DCreate, &image->array, &shape))
        return false;
    resource->resType = CU_RESOURCE_TYPE_ARRAY;
    resource->res.array.hArray = image->array;
    return true;
}

static CUDA_TEXTURE_DESC describe_sampling(const SbTexture *texture)
{
    bool reads_integers = !sb_type_is_float(texture->type) && !texture->normalized_values;
    CUDA_TEXTURE_DESC sampling = {
        .filterMode = texture->interpolates ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = (reads_integers ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (texture->normalized_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0),
    };
    for (size_t axis = 0; axis < G_N_ELEMENTS(texture->edges); axis++)
        sampling.addressMode[axis] = (CUaddress_mode)texture->edges[axis];
    memcpy(sampling.borderColor, texture->border, sizeof texture->border);
    return sampling;
}

bool sb_textures_bind(SbTextures *textures, const SbTextureArgument *argument, uint64_t *handle, GError **error)
{
    SbGpu *gpu = textures->gpu;
    bool is_surface = argument->texture.is_surface;
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    CUDA_TEXTURE_DESC sampling = describe_sampling(&argument->texture);
    unsigned long long object;
    /* These calls came together, so one stands for all. */
    if (!SB_DRIVER_HAS(&gpu->driver, cuTexObjectCreate, "a texture or a surface", error) ||
        !describe_resource(textures, argument, &resource, error) ||
        !(is_surface ? SB_GPU(gpu, error, cuSurfObjectCreate, &object, &resource)
                     : SB_GPU(gpu, error, cuTexObjectCreate, &object, &resource, &sampling, NULL)))
        return false;
    *handle = object;
    g_array_append_val(textures->objects, ((Object){object, is_surface}));
    return true;
}

static bool copy_image(const SbTextures *textures, const Image *image, bool is_back, GError **error)
{
    const SbTexture *texture = &image->argument->texture;
    CUDA_MEMCPY3D copy = {
        .srcMemoryType = is_back ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE,
        .dstMemoryType = is_back ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY,
        .WidthInBytes = row_size(texture),
        .Height = texture->height,
        .Depth = texture->depth,
    };
    *(is_back ? &copy.srcArray : &copy.dstArray) = image->array;
    *(is_back ? &copy.dstDevice : &copy.srcDevice) = sb_buffers_resolve(textures->buffers, image->argument->base);
    *(is_back ? &copy.dstPitch : &copy.srcPitch) = texture->pitch;
    *(is_back ? &copy.dstHeight : &copy.srcHeight) = texture->height;
    return SB_GPU(textures->gpu, error, cuMemcpy3DAsync, &copy, textures->gpu->stream);
}

bool sb_textures_copy_in(const SbTextures *textures, GError **error)
{
    for (size_t i = 0; i < textures->images->len; i++)
        if (!copy_image(textures, &g_array_index(textures->images, Image, i), false, error))
            return false;
    return true;
}

bool sb_textures_copy_back(const SbTextures *textures, GError **error)
{
    for (size_t i = 0; i < textures->images->len; i++) {
        const Image *image = &g_array_index(textures->images, Image, i);
        if (image->has_surface && !copy_image(textures, image, true, error))
            return false;
    }
    return true;
}
