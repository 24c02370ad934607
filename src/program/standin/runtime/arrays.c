#include "arrays.h"

#include "../process/connection.h"

static const struct {
    enum cudaChannelFormatKind kind;
    int bits;
    CUarray_format format;
} formats[] = {
    {cudaChannelFormatKindUnsigned, 8, CU_AD_FORMAT_UNSIGNED_INT8},
    {cudaChannelFormatKindUnsigned, 16, CU_AD_FORMAT_UNSIGNED_INT16},
    {cudaChannelFormatKindUnsigned, 32, CU_AD_FORMAT_UNSIGNED_INT32},
    {cudaChannelFormatKindSigned, 8, CU_AD_FORMAT_SIGNED_INT8},
    {cudaChannelFormatKindSigned, 16, CU_AD_FORMAT_SIGNED_INT16},
    {cudaChannelFormatKindSigned, 32, CU_AD_FORMAT_SIGNED_INT32},
    {cudaChannelFormatKindFloat, 16, CU_AD_FORMAT_HALF},
    {cudaChannelFormatKindFloat, 32, CU_AD_FORMAT_FLOAT},
};
enum { FORMAT_COUNT = sizeof formats / sizeof *formats };

struct cudaChannelFormatDesc sb_runtime_channels(CUarray_format format, unsigned count)
{
    for (int i = 0; i < FORMAT_COUNT; i++) {
        int bits = formats[i].bits;
        if (formats[i].format == format)
            return (struct cudaChannelFormatDesc){bits, count > 1 ? bits : 0, count > 2 ? bits : 0,
                                                  count > 3 ? bits : 0, formats[i].kind};
    }
    return (struct cudaChannelFormatDesc){.f = cudaChannelFormatKindNone};
}

int sb_runtime_format(const struct cudaChannelFormatDesc *channels, CUarray_format *format, unsigned *count)
{
    if (!channels)
        return cudaErrorInvalidValue;
    if (channels->f > cudaChannelFormatKindNone)
        return sb_standin_unsupported("a normalized, planar or block-compressed cudaChannelFormatKind");
    /* There are 1, 2 or 4 channels, all of one size. */
    *count = channels->z ? 4 : channels->y ? 2 : 1;
    for (int i = 0; i < FORMAT_COUNT; i++) {
        *format = formats[i].format;
        struct cudaChannelFormatDesc known = sb_runtime_channels(*format, *count);
        if (known.f == channels->f && known.x == channels->x && known.y == channels->y && known.z == channels->z &&
            known.w == channels->w)
            return cudaSuccess;
    }
    return cudaErrorInvalidChannelDescriptor;
}

int sb_runtime_array_sizes(CUarray array, size_t *element, size_t *row)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    SB_RETURN_IF_FAILED(cuArray3DGetDescriptor(&shape, array));
    *element = sb_runtime_channels(shape.Format, 1).x / 8 * shape.NumChannels;
    *row = *element * shape.Width;
    return *element ? cudaSuccess : sb_standin_unsupported("a copy of a normalized, planar or block-compressed array");
}

/* Both APIs give the flags the same values. */
static int describe(const struct cudaChannelFormatDesc *channels, struct cudaExtent extent, unsigned flags,
                    CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    *shape = (CUDA_ARRAY3D_DESCRIPTOR){
        .Width = extent.width, .Height = extent.height, .Depth = extent.depth, .Flags = flags};
    return sb_runtime_format(channels, &shape->Format, &shape->NumChannels);
}

static int create_array(cudaArray_t *array, const struct cudaChannelFormatDesc *channels, struct cudaExtent extent,
                        unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    SB_RETURN_IF_FAILED(describe(channels, extent, flags, &shape));
    return cuArray3DCreate((CUarray *)array, &shape);
}

static int create_mipmap(cudaMipmappedArray_t *mipmap, const struct cudaChannelFormatDesc *channels,
                         struct cudaExtent extent, unsigned levels, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    SB_RETURN_IF_FAILED(describe(channels, extent, flags, &shape));
    return cuMipmappedArrayCreate((CUmipmappedArray *)mipmap, &shape, levels);
}

static int get_info(struct cudaChannelFormatDesc *channels, struct cudaExtent *extent, unsigned *flags,
                    cudaArray_const_t array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    SB_RETURN_IF_FAILED(cuArray3DGetDescriptor(&shape, (CUarray)array));
    if (channels)
        *channels = sb_runtime_channels(shape.Format, shape.NumChannels);
    if (extent)
        *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    if (flags)
        *flags = shape.Flags;
    return cudaSuccess;
}

SB_RUNTIME_EXPORT struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                                     enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

SB_RUNTIME(cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels, size_t width,
                           size_t height, unsigned flags),
           create_array(array, channels, (struct cudaExtent){width, height, 0}, flags))
SB_RUNTIME(cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels, struct cudaExtent extent,
                             unsigned flags),
           create_array(array, channels, extent, flags))
SB_RUNTIME(cudaMallocMipmappedArray(cudaMipmappedArray_t *mipmap, const struct cudaChannelFormatDesc *channels,
                                    struct cudaExtent extent, unsigned levels, unsigned flags),
           create_mipmap(mipmap, channels, extent, levels, flags))
SB_RUNTIME(cudaGetMipmappedArrayLevel(cudaArray_t *array, cudaMipmappedArray_const_t mipmap, unsigned level),
           cuMipmappedArrayGetLevel((CUarray *)array, (CUmipmappedArray)mipmap, level))
SB_RUNTIME(cudaFreeArray(cudaArray_t array), array ? cuArrayDestroy((CUarray)array) : CUDA_SUCCESS)
SB_RUNTIME(cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap),
           mipmap ? cuMipmappedArrayDestroy((CUmipmappedArray)mipmap) : CUDA_SUCCESS)
SB_RUNTIME(cudaArrayGetInfo(struct cudaChannelFormatDesc *channels, struct cudaExtent *extent, unsigned *flags,
                            cudaArray_t array),
           get_info(channels, extent, flags, array))
SB_RUNTIME(cudaGetChannelDesc(struct cudaChannelFormatDesc *channels, cudaArray_const_t array),
           channels ? get_info(channels, NULL, NULL, array) : cudaErrorInvalidValue)
