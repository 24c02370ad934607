#include "program/standin/driver/array.h"

#include <stdio.h>

#include "program/standin/driver/device.h"

const SbCuKind sb_cu_array_kind = {sizeof(SbCuArray), CUDA_ERROR_INVALID_HANDLE, NULL};

CUresult sb_cu_texel_format(CUarray_format format, unsigned channels, SbTexture *layout, uint32_t *texel_size)
{
    static const struct {
        CUarray_format first, last;
        SbType type;
        uint32_t size;
    } formats[] = {
        {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT8, SB_U8, 1},
        {CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT16, SB_U16, 2},
        {CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_UNSIGNED_INT32, SB_U32, 4},
        {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT8, SB_I8, 1},
        {CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16, SB_I16, 2},
        {CU_AD_FORMAT_SIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32, SB_I32, 4},
        {CU_AD_FORMAT_HALF, CU_AD_FORMAT_HALF, SB_F16, 2},
        {CU_AD_FORMAT_FLOAT, CU_AD_FORMAT_FLOAT, SB_F32, 4},
        {CU_AD_FORMAT_UNORM_INT8X1, CU_AD_FORMAT_UNORM_INT8X4, SB_U8, 1},
        {CU_AD_FORMAT_UNORM_INT16X1, CU_AD_FORMAT_UNORM_INT16X4, SB_U16, 2},
        {CU_AD_FORMAT_SNORM_INT8X1, CU_AD_FORMAT_SNORM_INT8X4, SB_I8, 1},
        {CU_AD_FORMAT_SNORM_INT16X1, CU_AD_FORMAT_SNORM_INT16X4, SB_I16, 2},
    };
    REQUIRE(format);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (format >= formats[i].first && format <= formats[i].last) {
            REQUIRE(channels == 1 || channels == 2 || channels == 4);
            layout->type = formats[i].type;
            layout->channels = channels;
            layout->normalized_values = formats[i].first != formats[i].last;
            *texel_size = formats[i].size * channels;
            return CUDA_SUCCESS;
        }
    char what[64];
    snprintf(what, sizeof what, "CUarray_format %#x", format);
    return sb_standin_unsupported(what);
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *width, CUarray_format format, unsigned channels, CUdevice device)
{
    int most;
    REQUIRE(width);
    TRY(cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, device));
    TRY(sb_cu_texel_format(format, channels, &(SbTexture){0}, &(uint32_t){0}));
    *width = most;
    return CUDA_SUCCESS;
}

static CUresult lay_out(const CUDA_ARRAY3D_DESCRIPTOR *array, SbTexture *layout)
{
    bool layered = array->Flags & CUDA_ARRAY3D_LAYERED;
    size_t widest = sb_cu_device_attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH);
    REQUIRE(array->Width && array->Width <= widest && array->Height <= widest / 2 && array->Depth <= widest / 4);
    if (array->Flags & CUDA_ARRAY3D_CUBEMAP) {
        REQUIRE(array->Width == array->Height && array->Depth && (layered ? array->Depth % 6 == 0 : array->Depth == 6));
        layout->geometry = layered ? SB_TEXTURE_CUBE_LAYERED : SB_TEXTURE_CUBE;
    } else if (layered) {
        REQUIRE(array->Depth);
        layout->geometry = array->Height ? SB_TEXTURE_2D_LAYERED : SB_TEXTURE_1D_LAYERED;
    } else {
        REQUIRE(array->Height || !array->Depth);
        layout->geometry = array->Depth ? SB_TEXTURE_3D : array->Height ? SB_TEXTURE_2D : SB_TEXTURE_1D;
    }
    layout->width = array->Width;
    layout->height = array->Height ? array->Height : 1;
    layout->depth = array->Depth ? array->Depth : 1;
    return CUDA_SUCCESS;
}

CUresult cuArray3DCreate_v2(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    ENTER_CONTEXT(context);
    REQUIRE(handle && descriptor);
    SUPPORT_ONLY(!(descriptor->Flags & CUDA_ARRAY3D_SPARSE), "cuArray3DCreate with CUDA_ARRAY3D_SPARSE");
    SUPPORT_ONLY(!(descriptor->Flags & CUDA_ARRAY3D_DEFERRED_MAPPING),
                 "cuArray3DCreate with CUDA_ARRAY3D_DEFERRED_MAPPING");
    SbTexture layout = {0};
    uint32_t texel_size = 0;
    TRY(sb_cu_texel_format(descriptor->Format, descriptor->NumChannels, &layout, &texel_size));
    TRY(lay_out(descriptor, &layout));
    layout.pitch = (uint64_t)layout.width * texel_size;
    SbCuAllocation *memory;
    TRY(sb_cu_allocate(context, SB_MEMORY_ARRAY, layout.pitch * layout.height * layout.depth, &memory));
    SbCuArray *array = sb_cu_new(&sb_cu_array_kind, context);
    *array = (SbCuArray){array->object, *descriptor, layout, texel_size, memory->address};
    *handle = array->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuArrayCreate_v2(CUarray *handle, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    REQUIRE(flat);
    return cuArray3DCreate_v2(
        handle, &(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, 0, flat->Format, flat->NumChannels, 0});
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *descriptor, CUarray handle)
{
    ENTER();
    FIND(SbCuArray, array, sb_cu_array_kind, handle);
    REQUIRE(descriptor);
    *descriptor = array->descriptor;
    return CUDA_SUCCESS;
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR *flat, CUarray handle)
{
    CUDA_ARRAY3D_DESCRIPTOR whole;
    TRY(cuArray3DGetDescriptor_v2(&whole, handle));
    REQUIRE(flat && !whole.Depth);
    *flat = (CUDA_ARRAY_DESCRIPTOR){whole.Width, whole.Height, whole.Format, whole.NumChannels};
    return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray handle)
{
    ENTER();
    FIND(SbCuArray, array, sb_cu_array_kind, handle);
    TRY(sb_cu_wait(SB_WAIT_DEVICE, array->object.context->device, false));
    REQUIRE_ELSE(sb_cu_find(&sb_cu_array_kind, handle), CUDA_ERROR_INVALID_HANDLE);
    sb_cu_destroy(sb_cu_allocation_at(array->address));
    sb_cu_destroy(array);
    return CUDA_SUCCESS;
}

/* A mipmapped array of one level has that level's handle. */
CUresult cuMipmappedArrayCreate(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels)
{
    SUPPORT_ONLY(levels <= 1, "cuMipmappedArrayCreate with more than one level");
    return cuArray3DCreate_v2((CUarray *)handle, descriptor);
}

CUresult cuMipmappedArrayGetLevel(CUarray *level_handle, CUmipmappedArray handle, unsigned level)
{
    ENTER();
    FIND(SbCuArray, array, sb_cu_array_kind, handle);
    REQUIRE(level_handle && level == 0);
    *level_handle = array->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray handle)
{
    return cuArrayDestroy((CUarray)handle);
}
