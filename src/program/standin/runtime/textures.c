/* Texture and surface objects. Only the fields that CUDA 12 has are touched: 13 adds reserved space to the structs. */
#include <stddef.h>
#include <string.h>

#include "arrays.h"

/* Up to here, both APIs lay out a view alike. */
enum { VIEW_SIZE = offsetof(CUDA_RESOURCE_VIEW_DESC, reserved) };

static int resource_to_driver(const struct cudaResourceDesc *in, CUDA_RESOURCE_DESC *out)
{
    if (!in)
        return cudaErrorInvalidValue;
    memset(out, 0, sizeof *out);
    out->resType = (CUresourcetype)in->resType;
    switch (in->resType) {
    case cudaResourceTypeArray:
        out->res.array.hArray = (CUarray)in->res.array.array;
        return cudaSuccess;
    case cudaResourceTypeMipmappedArray:
        out->res.mipmap.hMipmappedArray = (CUmipmappedArray)in->res.mipmap.mipmap;
        return cudaSuccess;
    case cudaResourceTypeLinear:
        out->res.linear.devPtr = (CUdeviceptr)in->res.linear.devPtr;
        out->res.linear.sizeInBytes = in->res.linear.sizeInBytes;
        return sb_runtime_format(&in->res.linear.desc, &out->res.linear.format, &out->res.linear.numChannels);
    case cudaResourceTypePitch2D:
        out->res.pitch2D.devPtr = (CUdeviceptr)in->res.pitch2D.devPtr;
        out->res.pitch2D.width = in->res.pitch2D.width;
        out->res.pitch2D.height = in->res.pitch2D.height;
        out->res.pitch2D.pitchInBytes = in->res.pitch2D.pitchInBytes;
        return sb_runtime_format(&in->res.pitch2D.desc, &out->res.pitch2D.format, &out->res.pitch2D.numChannels);
    }
    return cudaErrorInvalidValue;
}

static int get_resource(CUresult (*get)(CUDA_RESOURCE_DESC *, unsigned long long), unsigned long long object,
                        struct cudaResourceDesc *out)
{
    CUDA_RESOURCE_DESC in;
    if (!out)
        return cudaErrorInvalidValue;
    SB_RETURN_IF_FAILED(get(&in, object));
    out->resType = (enum cudaResourceType)in.resType;
    switch (in.resType) {
    case CU_RESOURCE_TYPE_ARRAY:
        out->res.array.array = (cudaArray_t)in.res.array.hArray;
        break;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        out->res.mipmap.mipmap = (cudaMipmappedArray_t)in.res.mipmap.hMipmappedArray;
        break;
    case CU_RESOURCE_TYPE_LINEAR:
        out->res.linear.devPtr = (void *)in.res.linear.devPtr;
        out->res.linear.desc = sb_runtime_channels(in.res.linear.format, in.res.linear.numChannels);
        out->res.linear.sizeInBytes = in.res.linear.sizeInBytes;
        break;
    case CU_RESOURCE_TYPE_PITCH2D:
        out->res.pitch2D.devPtr = (void *)in.res.pitch2D.devPtr;
        out->res.pitch2D.desc = sb_runtime_channels(in.res.pitch2D.format, in.res.pitch2D.numChannels);
        out->res.pitch2D.width = in.res.pitch2D.width;
        out->res.pitch2D.height = in.res.pitch2D.height;
        out->res.pitch2D.pitchInBytes = in.res.pitch2D.pitchInBytes;
        break;
    }
    return cudaSuccess;
}

static int get_channels(const struct cudaResourceDesc *resource, struct cudaChannelFormatDesc *channels)
{
    if (resource->resType == cudaResourceTypeLinear || resource->resType == cudaResourceTypePitch2D) {
        *channels =
            resource->resType == cudaResourceTypeLinear ? resource->res.linear.desc : resource->res.pitch2D.desc;
        return cudaSuccess;
    }
    cudaArray_t array = resource->res.array.array;
    if (resource->resType == cudaResourceTypeMipmappedArray)
        SB_RETURN_IF_FAILED(cudaGetMipmappedArrayLevel(&array, resource->res.mipmap.mipmap, 0));
    return cudaGetChannelDesc(channels, array);
}

/* Only floats can be interpolated, and only integers of 8 or 16 bits can be read as floats. */
static int check_read_mode(const struct cudaResourceDesc *resource, const struct cudaTextureDesc *sampling)
{
    struct cudaChannelFormatDesc channels;
    SB_RETURN_IF_FAILED(get_channels(resource, &channels));
    if (channels.f != cudaChannelFormatKindSigned && channels.f != cudaChannelFormatKindUnsigned)
        return cudaSuccess;
    if (sampling->readMode == cudaReadModeNormalizedFloat)
        return channels.x > 16 ? cudaErrorInvalidNormSetting : cudaSuccess;
    bool interpolates = sampling->filterMode == cudaFilterModeLinear && resource->resType != cudaResourceTypeLinear;
    return interpolates ? cudaErrorInvalidFilterSetting : cudaSuccess;
}

static CUDA_TEXTURE_DESC sampling_to_driver(const struct cudaTextureDesc *in)
{
    CUDA_TEXTURE_DESC out = {
        .filterMode = (CUfilter_mode)in->filterMode,
        .flags = (in->readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (in->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) | (in->sRGB ? CU_TRSF_SRGB : 0) |
                 (in->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (in->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = in->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)in->mipmapFilterMode,
        .mipmapLevelBias = in->mipmapLevelBias,
        .minMipmapLevelClamp = in->minMipmapLevelClamp,
        .maxMipmapLevelClamp = in->maxMipmapLevelClamp,
    };
    memcpy(out.addressMode, in->addressMode, sizeof out.addressMode);
    memcpy(out.borderColor, in->borderColor, sizeof out.borderColor);
    return out;
}

static int get_sampling(struct cudaTextureDesc *out, cudaTextureObject_t texture)
{
    CUDA_TEXTURE_DESC in;
    if (!out)
        return cudaErrorInvalidValue;
    SB_RETURN_IF_FAILED(cuTexObjectGetTextureDesc(&in, texture));
    *out = (struct cudaTextureDesc){
        .filterMode = (enum cudaTextureFilterMode)in.filterMode,
        .readMode = in.flags & CU_TRSF_READ_AS_INTEGER ? cudaReadModeElementType : cudaReadModeNormalizedFloat,
        .normalizedCoords = !!(in.flags & CU_TRSF_NORMALIZED_COORDINATES),
        .sRGB = !!(in.flags & CU_TRSF_SRGB),
        .disableTrilinearOptimization = !!(in.flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
        .seamlessCubemap = !!(in.flags & CU_TRSF_SEAMLESS_CUBEMAP),
        .maxAnisotropy = in.maxAnisotropy,
        .mipmapFilterMode = (enum cudaTextureFilterMode)in.mipmapFilterMode,
        .mipmapLevelBias = in.mipmapLevelBias,
        .minMipmapLevelClamp = in.minMipmapLevelClamp,
        .maxMipmapLevelClamp = in.maxMipmapLevelClamp,
    };
    memcpy(out->addressMode, in.addressMode, sizeof in.addressMode);
    memcpy(out->borderColor, in.borderColor, sizeof in.borderColor);
    return cudaSuccess;
}

static int create_texture(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                          const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view)
{
    if (!resource || !sampling)
        return cudaErrorInvalidValue;
    CUDA_RESOURCE_DESC driver_resource;
    CUDA_RESOURCE_VIEW_DESC driver_view = {0};
    SB_RETURN_IF_FAILED(resource_to_driver(resource, &driver_resource));
    if (view)
        memcpy(&driver_view, view, VIEW_SIZE);
    else
        SB_RETURN_IF_FAILED(check_read_mode(resource, sampling));
    CUDA_TEXTURE_DESC driver_sampling = sampling_to_driver(sampling);
    return cuTexObjectCreate(texture, &driver_resource, &driver_sampling, view ? &driver_view : NULL);
}

static int get_view(struct cudaResourceViewDesc *out, cudaTextureObject_t texture)
{
    CUDA_RESOURCE_VIEW_DESC in;
    if (!out)
        return cudaErrorInvalidValue;
    SB_RETURN_IF_FAILED(cuTexObjectGetResourceViewDesc(&in, texture));
    memcpy(out, &in, VIEW_SIZE);
    return cudaSuccess;
}

static int create_surface(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *resource)
{
    CUDA_RESOURCE_DESC converted;
    SB_RETURN_IF_FAILED(resource_to_driver(resource, &converted));
    return cuSurfObjectCreate(surface, &converted);
}

SB_RUNTIME(cudaCreateTextureObject(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                                   const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view),
           create_texture(texture, resource, sampling, view))
SB_RUNTIME(cudaDestroyTextureObject(cudaTextureObject_t texture), texture ? cuTexObjectDestroy(texture) : CUDA_SUCCESS)
SB_RUNTIME(cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource, cudaTextureObject_t texture),
           get_resource(cuTexObjectGetResourceDesc, texture, resource))
SB_RUNTIME(cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *sampling, cudaTextureObject_t texture),
           get_sampling(sampling, texture))
SB_RUNTIME(cudaGetTextureObjectResourceViewDesc(struct cudaResourceViewDesc *view, cudaTextureObject_t texture),
           get_view(view, texture))
SB_RUNTIME(cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *resource),
           create_surface(surface, resource))
SB_RUNTIME(cudaDestroySurfaceObject(cudaSurfaceObject_t surface), surface ? cuSurfObjectDestroy(surface) : CUDA_SUCCESS)
SB_RUNTIME(cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource, cudaSurfaceObject_t surface),
           get_resource(cuSurfObjectGetResourceDesc, surface, resource))
