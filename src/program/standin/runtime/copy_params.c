#include "copy_params.h"

#include "arrays.h"
#include "registry.h"

/* Whether each kind of copy reads, and writes, the host's memory or the device's. */
static const struct {
    CUmemorytype from, to;
} directions[] = {
    [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};
enum { DIRECTION_COUNT = sizeof directions / sizeof *directions };

/* Turns a symbol into a pointer, settles the type of memory, and fills in a pitch or a height that does not matter. */
static int resolve(SbCopyEnd *end, CUmemorytype *type, struct cudaExtent extent)
{
    if ((end->array || end->is_symbol) && *type == CU_MEMORYTYPE_HOST)
        return cudaErrorInvalidMemcpyDirection;
    if (end->array) {
        *type = CU_MEMORYTYPE_ARRAY;
        return cudaSuccess;
    }
    if (end->is_symbol) {
        CUdeviceptr address;
        size_t size;
        SB_RETURN_IF_FAILED(sb_runtime_find_variable(end->pointer, &address, &size));
        if (end->x > size || extent.width > size - end->x)
            return cudaErrorInvalidValue;
        *end = SB_AT_POINTER((void *)(address + end->x));
    }
    if (end->pitch < end->x + extent.width) {
        if (extent.height > 1 || extent.depth > 1 || end->y || end->z)
            return cudaErrorInvalidPitchValue;
        end->pitch = end->x + extent.width;
    }
    if (extent.depth == 1 && end->z == 0 && end->rows < end->y + extent.height)
        end->rows = end->y + extent.height;
    return cudaSuccess;
}

static SbCopyParams convert(SbCopyEnd to, SbCopyEnd from, struct cudaExtent extent, enum cudaMemcpyKind kind)
{
    if ((unsigned)kind >= DIRECTION_COUNT)
        return (SbCopyParams){.status = cudaErrorInvalidMemcpyDirection};
    CUmemorytype to_type = directions[kind].to, from_type = directions[kind].from;
    int status = resolve(&to, &to_type, extent);
    if (status == cudaSuccess)
        status = resolve(&from, &from_type, extent);
    CUDA_MEMCPY3D box = {
        .srcMemoryType = from_type,
        .srcHost = from.pointer,
        .srcDevice = (CUdeviceptr)from.pointer,
        .srcArray = (CUarray)from.array,
        .srcXInBytes = from.x,
        .srcY = from.y,
        .srcZ = from.z,
        .srcPitch = from.pitch,
        .srcHeight = from.rows,
        .dstMemoryType = to_type,
        .dstHost = (void *)to.pointer,
        .dstDevice = (CUdeviceptr)to.pointer,
        .dstArray = (CUarray)to.array,
        .dstXInBytes = to.x,
        .dstY = to.y,
        .dstZ = to.z,
        .dstPitch = to.pitch,
        .dstHeight = to.rows,
        .WidthInBytes = extent.width,
        .Height = extent.height,
        .Depth = extent.depth,
    };
    return (SbCopyParams){status, box};
}

SbCopyParams sb_runtime_copy_1d(SbCopyEnd to, SbCopyEnd from, size_t width, enum cudaMemcpyKind kind)
{
    return convert(to, from, (struct cudaExtent){width, 1, 1}, kind);
}

SbCopyParams sb_runtime_copy_2d(SbCopyEnd to, SbCopyEnd from, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return convert(to, from, (struct cudaExtent){width, height, 1}, kind);
}

/* With an array at either end, the width and the array's x count its elements. With none, `size` is 1. */
static int get_element_size(CUarray to, CUarray from, size_t *size)
{
    size_t to_size = 1, from_size = 1, row;
    if (to)
        SB_RETURN_IF_FAILED(sb_runtime_array_sizes(to, &to_size, &row));
    if (from)
        SB_RETURN_IF_FAILED(sb_runtime_array_sizes(from, &from_size, &row));
    *size = to ? to_size : from_size;
    return to && from && to_size != from_size ? cudaErrorInvalidValue : cudaSuccess;
}

static SbCopyEnd end_of_box(cudaArray_t array, struct cudaPitchedPtr box, struct cudaPos at, size_t element)
{
    return (SbCopyEnd){.array = array,
                       .pointer = box.ptr,
                       .x = array ? at.x * element : at.x,
                       .y = at.y,
                       .z = at.z,
                       .pitch = box.pitch,
                       .rows = box.ysize};
}

SbCopyParams sb_runtime_copy_3d(const struct cudaMemcpy3DParms *params)
{
    if (!params || !params->srcArray == !params->srcPtr.ptr || !params->dstArray == !params->dstPtr.ptr)
        return (SbCopyParams){.status = cudaErrorInvalidValue};
    size_t element = 1;
    int status = get_element_size((CUarray)params->dstArray, (CUarray)params->srcArray, &element);
    if (status)
        return (SbCopyParams){.status = status};
    struct cudaExtent extent = params->extent;
    extent.width *= element;
    return convert(end_of_box(params->dstArray, params->dstPtr, params->dstPos, element),
                   end_of_box(params->srcArray, params->srcPtr, params->srcPos, element), extent, params->kind);
}

int sb_runtime_describe_copy(const CUDA_MEMCPY3D *box, struct cudaMemcpy3DParms *params)
{
    CUarray to_array = box->dstMemoryType == CU_MEMORYTYPE_ARRAY ? box->dstArray : NULL;
    CUarray from_array = box->srcMemoryType == CU_MEMORYTYPE_ARRAY ? box->srcArray : NULL;
    size_t element = 1;
    SB_RETURN_IF_FAILED(get_element_size(to_array, from_array, &element));
    *params = (struct cudaMemcpy3DParms){
        .srcArray = (cudaArray_t)from_array,
        .srcPos = {box->srcXInBytes / (from_array ? element : 1), box->srcY, box->srcZ},
        .dstArray = (cudaArray_t)to_array,
        .dstPos = {box->dstXInBytes / (to_array ? element : 1), box->dstY, box->dstZ},
        .extent = {box->WidthInBytes / element, box->Height, box->Depth},
        .kind = cudaMemcpyDefault,
    };
    void *from = box->srcMemoryType == CU_MEMORYTYPE_HOST ? (void *)box->srcHost : (void *)box->srcDevice;
    void *to = box->dstMemoryType == CU_MEMORYTYPE_HOST ? box->dstHost : (void *)box->dstDevice;
    if (!from_array)
        params->srcPtr = (struct cudaPitchedPtr){from, box->srcPitch, box->WidthInBytes, box->srcHeight};
    if (!to_array)
        params->dstPtr = (struct cudaPitchedPtr){to, box->dstPitch, box->WidthInBytes, box->dstHeight};
    for (int kind = 0; kind < DIRECTION_COUNT; kind++)
        if (directions[kind].from == (from_array ? CU_MEMORYTYPE_DEVICE : box->srcMemoryType) &&
            directions[kind].to == (to_array ? CU_MEMORYTYPE_DEVICE : box->dstMemoryType))
            params->kind = kind;
    return cudaSuccess;
}
