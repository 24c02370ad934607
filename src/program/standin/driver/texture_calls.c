/* Texture and surface objects. The program holds the device's handles for them, since it passes those to kernels. */
#include "program/standin/driver/array.h"
#include "program/standin/driver/device.h"

typedef struct {
    SbCuObject object;
    SbHandle id;
    bool is_surface;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampler;
} Texture;

static SbCuVector textures;

static void clear_texture(void *object)
{
    Texture *texture = object;
    sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_TEXTURE, .id = texture->id});
    sb_cu_vector_remove(&textures, texture);
}

static const SbCuKind texture_kind = {sizeof(Texture), CUDA_ERROR_INVALID_VALUE, clear_texture};

static CUresult lay_out(const CUDA_RESOURCE_DESC *resource, SbTexture *layout, uint64_t *address)
{
    REQUIRE(resource->flags == 0 && resource->resType <= CU_RESOURCE_TYPE_PITCH2D);
    if (resource->resType <= CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        FIND(SbCuArray, array, sb_cu_array_kind, resource->res.array.hArray);
        REQUIRE(!layout->is_surface || array->descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST);
        bool is_surface = layout->is_surface;
        *layout = array->layout;
        layout->is_surface = is_surface;
        *address = array->address;
        return CUDA_SUCCESS;
    }
    /* Both kinds of plain memory start with the same members. */
    uint32_t texel_size = 1;
    *address = resource->res.linear.devPtr;
    REQUIRE(!layout->is_surface && *address % SB_CU_TEXTURE_ALIGNMENT == 0 && sb_cu_allocation_at(*address));
    TRY(sb_cu_texel_format(resource->res.linear.format, resource->res.linear.numChannels, layout, &texel_size));
    bool is_linear = resource->resType == CU_RESOURCE_TYPE_LINEAR;
    size_t width = is_linear ? resource->res.linear.sizeInBytes / texel_size : resource->res.pitch2D.width;
    size_t height = is_linear ? 1 : resource->res.pitch2D.height;
    size_t widest = sb_cu_device_attribute(is_linear ? CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH
                                                     : CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH);
    REQUIRE(width && width <= widest && height &&
            height <= (size_t)sb_cu_device_attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT));
    layout->geometry = is_linear ? SB_TEXTURE_LINEAR : SB_TEXTURE_2D;
    layout->width = width;
    layout->height = height;
    layout->depth = 1;
    layout->pitch = is_linear ? width * texel_size : resource->res.pitch2D.pitchInBytes;
    REQUIRE(is_linear || (layout->pitch >= width * texel_size && layout->pitch % SB_CU_PITCH_ALIGNMENT == 0));
    return CUDA_SUCCESS;
}

/* As cuTexObjectCreate describes CUDA_TEXTURE_DESC. */
static CUresult set_sampler(const CUDA_TEXTURE_DESC *sampler, SbTexture *layout)
{
    SUPPORT_ONLY(!(sampler->flags & CU_TRSF_SRGB) || layout->type != SB_U8, "cuTexObjectCreate with CU_TRSF_SRGB");
    SUPPORT_ONLY(!(sampler->flags & CU_TRSF_SEAMLESS_CUBEMAP), "cuTexObjectCreate with CU_TRSF_SEAMLESS_CUBEMAP");
    REQUIRE(sampler->filterMode <= CU_TR_FILTER_MODE_LINEAR);
    bool is_float = layout->type == SB_F16 || layout->type == SB_F32,
         is_wide = layout->type == SB_I32 || layout->type == SB_U32;
    layout->normalized_values |= !is_float && !is_wide && !(sampler->flags & CU_TRSF_READ_AS_INTEGER);
    if (layout->geometry == SB_TEXTURE_LINEAR)
        return CUDA_SUCCESS;
    layout->normalized_coordinates = sampler->flags & CU_TRSF_NORMALIZED_COORDINATES;
    layout->interpolates = sampler->filterMode == CU_TR_FILTER_MODE_LINEAR && (is_float || layout->normalized_values);
    for (int axis = 0; axis < 3; axis++) {
        CUaddress_mode mode = sampler->addressMode[axis];
        REQUIRE(mode <= CU_TR_ADDRESS_MODE_BORDER);
        layout->edges[axis] =
            layout->normalized_coordinates || mode == CU_TR_ADDRESS_MODE_BORDER ? (SbTextureEdge)mode : SB_EDGE_CLAMP;
    }
    memcpy(layout->border, sampler->borderColor, sizeof layout->border);
    return CUDA_SUCCESS;
}

/* A surface has no sampler. */
static CUresult create(unsigned long long *id, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampler)
{
    ENTER_CONTEXT(context);
    REQUIRE(id && resource);
    SbTexture layout = {.is_surface = !sampler};
    SbExchange exchange = {.request = {.ask = SB_ASK_CREATE_TEXTURE, .payload_size = sizeof layout},
                           .payload = &layout};
    TRY(lay_out(resource, &layout, &exchange.request.memory.address));
    if (sampler)
        TRY(set_sampler(sampler, &layout));
    TRY(sb_standin_ask(&exchange));
    Texture *texture = sb_cu_new(&texture_kind, context);
    *texture = (Texture){texture->object, exchange.reply.value, !sampler, *resource,
                         sampler ? *sampler : (CUDA_TEXTURE_DESC){.flags = 0}};
    sb_cu_vector_add(&textures, texture);
    *id = texture->id;
    return CUDA_SUCCESS;
}

static Texture *find_texture(SbHandle id, bool is_surface)
{
    SB_CU_EACH (Texture, texture, textures)
        if (texture->id == id && texture->is_surface == is_surface)
            return texture;
    return NULL;
}

static CUresult destroy(SbHandle id, bool is_surface)
{
    ENTER();
    Texture *texture = find_texture(id, is_surface);
    REQUIRE(texture || !id);
    if (texture)
        sb_cu_destroy(texture);
    return CUDA_SUCCESS;
}

static CUresult describe(SbHandle id, bool is_surface, CUDA_RESOURCE_DESC *resource, CUDA_TEXTURE_DESC *sampler)
{
    ENTER();
    const Texture *texture = find_texture(id, is_surface);
    REQUIRE(texture && resource && sampler);
    *resource = texture->resource;
    *sampler = texture->sampler;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *id, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampler,
                           const CUDA_RESOURCE_VIEW_DESC *view)
{
    REQUIRE(sampler);
    SUPPORT_ONLY(!view, "cuTexObjectCreate with a resource view");
    return create(id, resource, sampler);
}

CUresult cuSurfObjectCreate(CUsurfObject *id, const CUDA_RESOURCE_DESC *resource)
{
    return create(id, resource, NULL);
}

CUresult cuTexObjectDestroy(CUtexObject id)
{
    return destroy(id, false);
}

CUresult cuSurfObjectDestroy(CUsurfObject id)
{
    return destroy(id, true);
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUtexObject id)
{
    return describe(id, false, resource, &(CUDA_TEXTURE_DESC){0});
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC *sampler, CUtexObject id)
{
    return describe(id, false, &(CUDA_RESOURCE_DESC){0}, sampler);
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUsurfObject id)
{
    return describe(id, true, resource, &(CUDA_TEXTURE_DESC){0});
}
