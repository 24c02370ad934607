/* Copies. Where a function here takes a pointer to a stream, NULL asks for the synchronous form. */
#include <string.h>

#include "../arrays.h"
#include "../context.h"
#include "../copy_params.h"

static int copy(SbCopyParams params, const cudaStream_t *stream)
{
    const CUDA_MEMCPY3D *box = &params.box;
    if (params.status || !box->WidthInBytes || !box->Height || !box->Depth)
        return params.status;
    return stream ? cuMemcpy3DAsync(box, *stream) : cuMemcpy3D(box);
}

/* This and copy_2d use the driver's calls for their shape, since the tracer logs those and not the copies of boxes. */
static int copy_1d(SbCopyEnd to, SbCopyEnd from, size_t size, enum cudaMemcpyKind kind, const cudaStream_t *stream)
{
    SbCopyParams params = sb_runtime_copy_1d(to, from, size, kind);
    if (params.status || !size || to.array || from.array)
        return copy(params, stream);
    CUdeviceptr target = params.box.dstDevice + params.box.dstXInBytes;
    CUdeviceptr source = params.box.srcDevice + params.box.srcXInBytes;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return stream ? cuMemcpyHtoDAsync(target, (void *)source, size, *stream)
                      : cuMemcpyHtoD(target, (void *)source, size);
    case cudaMemcpyDeviceToHost:
        return stream ? cuMemcpyDtoHAsync((void *)target, source, size, *stream)
                      : cuMemcpyDtoH((void *)target, source, size);
    case cudaMemcpyDeviceToDevice:
        return stream ? cuMemcpyDtoDAsync(target, source, size, *stream) : cuMemcpyDtoD(target, source, size);
    case cudaMemcpyDefault:
        return stream ? cuMemcpyAsync(target, source, size, *stream) : cuMemcpy(target, source, size);
    default:
        return copy(params, stream);
    }
}

#define SAME_END(end, box)                                                                                  \
    .end##XInBytes = (box).end##XInBytes, .end##Y = (box).end##Y, .end##MemoryType = (box).end##MemoryType, \
    .end##Host = (box).end##Host, .end##Device = (box).end##Device, .end##Array = (box).end##Array,         \
    .end##Pitch = (box).end##Pitch

static int copy_2d(SbCopyEnd to, SbCopyEnd from, size_t width, size_t height, enum cudaMemcpyKind kind,
                   const cudaStream_t *stream)
{
    SbCopyParams params = sb_runtime_copy_2d(to, from, width, height, kind);
    if (params.status || !width || !height)
        return params.status;
    CUDA_MEMCPY2D plane = {SAME_END(src, params.box), SAME_END(dst, params.box), .WidthInBytes = width,
                           .Height = height};
    return stream ? cuMemcpy2DAsync(&plane, *stream) : cuMemcpy2DUnaligned(&plane);
}

static int copy_3d_peer(const struct cudaMemcpy3DPeerParms *peer, const cudaStream_t *stream)
{
    if (!peer)
        return cudaErrorInvalidValue;
    SbCopyParams params = sb_runtime_copy_3d(&(struct cudaMemcpy3DParms){peer->srcArray, peer->srcPos, peer->srcPtr,
                                                                         peer->dstArray, peer->dstPos, peer->dstPtr,
                                                                         peer->extent, cudaMemcpyDeviceToDevice});
    SB_RETURN_IF_FAILED(params.status);
    /* The two structs differ only in that this one has contexts in the other's reserved fields. */
    CUDA_MEMCPY3D_PEER box;
    _Static_assert(sizeof box == sizeof params.box, "one layout");
    memcpy(&box, &params.box, sizeof box);
    SB_RETURN_IF_FAILED(sb_runtime_primary_context(peer->dstDevice, &box.dstContext));
    SB_RETURN_IF_FAILED(sb_runtime_primary_context(peer->srcDevice, &box.srcContext));
    return stream ? cuMemcpy3DPeerAsync(&box, *stream) : cuMemcpy3DPeer(&box);
}

/* `row` is SIZE_MAX for linear memory. */
static int get_row_size(const SbCopyEnd *end, size_t *row)
{
    size_t element;
    *row = SIZE_MAX;
    SB_RETURN_IF_FAILED(end->array ? sb_runtime_array_sizes((CUarray)end->array, &element, row) : cudaSuccess);
    return end->x < *row ? cudaSuccess : cudaErrorInvalidValue;
}

static void advance(SbCopyEnd *end, size_t row, size_t bytes)
{
    if (end->array) {
        end->y += (end->x + bytes) / row;
        end->x = (end->x + bytes) % row;
    } else {
        end->pointer = (const char *)end->pointer + bytes;
    }
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Copies `size` bytes as if an array's rows followed each other: whole rows at once, and parts of rows singly. */
static int copy_across_rows(SbCopyEnd to, SbCopyEnd from, size_t size, enum cudaMemcpyKind kind,
                            const cudaStream_t *stream)
{
    size_t to_row, from_row;
    SB_RETURN_IF_FAILED(get_row_size(&to, &to_row));
    SB_RETURN_IF_FAILED(get_row_size(&from, &from_row));
    while (size) {
        size_t width = smaller(size, smaller(to_row - to.x, from_row - from.x));
        bool has_whole_rows = (!to.array || width == to_row) && (!from.array || width == from_row);
        size_t height = has_whole_rows ? size / width : 1;
        to.pitch = from.pitch = width;
        SB_RETURN_IF_FAILED(copy_2d(to, from, width, height, kind, stream));
        advance(&to, to_row, width * height);
        advance(&from, from_row, width * height);
        size -= width * height;
    }
    return cudaSuccess;
}

/* Defines a copy and its asynchronous form, whose last parameter is a stream. */
#define UNPACK(...) __VA_ARGS__
#define BOTH_FORMS(name, parameters, function, arguments)                 \
    SB_RUNTIME(name(UNPACK parameters), function(UNPACK arguments, NULL)) \
    SB_RUNTIME(name##Async(UNPACK parameters, cudaStream_t stream), function(UNPACK arguments, &stream))

BOTH_FORMS(cudaMemcpy, (void *to, const void *from, size_t size, enum cudaMemcpyKind kind), copy_1d,
           (SB_AT_POINTER(to), SB_AT_POINTER(from), size, kind))
BOTH_FORMS(cudaMemcpyToSymbol,
           (const void *symbol, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind), copy_1d,
           (SB_AT_SYMBOL(symbol, offset), SB_AT_POINTER(from), size, kind))
BOTH_FORMS(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind),
           copy_1d, (SB_AT_POINTER(to), SB_AT_SYMBOL(symbol, offset), size, kind))
BOTH_FORMS(cudaMemcpy2D,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
            enum cudaMemcpyKind kind),
           copy_2d, (SB_AT_ROWS(to, to_pitch), SB_AT_ROWS(from, from_pitch), width, height, kind))
BOTH_FORMS(cudaMemcpy2DToArray,
           (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
            enum cudaMemcpyKind kind),
           copy_2d, (SB_AT_ARRAY(to, x, y), SB_AT_ROWS(from, pitch), width, height, kind))
BOTH_FORMS(cudaMemcpy2DFromArray,
           (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
            enum cudaMemcpyKind kind),
           copy_2d, (SB_AT_ROWS(to, pitch), SB_AT_ARRAY(from, x, y), width, height, kind))
BOTH_FORMS(cudaMemcpyToArray,
           (cudaArray_t to, size_t x, size_t y, const void *from, size_t size, enum cudaMemcpyKind kind),
           copy_across_rows, (SB_AT_ARRAY(to, x, y), SB_AT_POINTER(from), size, kind))
BOTH_FORMS(cudaMemcpyFromArray,
           (void *to, cudaArray_const_t from, size_t x, size_t y, size_t size, enum cudaMemcpyKind kind),
           copy_across_rows, (SB_AT_POINTER(to), SB_AT_ARRAY(from, x, y), size, kind))
BOTH_FORMS(cudaMemcpy3D, (const struct cudaMemcpy3DParms *params), copy, (sb_runtime_copy_3d(params)))
BOTH_FORMS(cudaMemcpy3DPeer, (const struct cudaMemcpy3DPeerParms *params), copy_3d_peer, (params))

SB_RUNTIME(cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                    size_t from_y, size_t width, size_t height, enum cudaMemcpyKind kind),
           copy_2d(SB_AT_ARRAY(to, to_x, to_y), SB_AT_ARRAY(from, from_x, from_y), width, height, kind, NULL))
SB_RUNTIME(cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                  size_t from_y, size_t size, enum cudaMemcpyKind kind),
           copy_across_rows(SB_AT_ARRAY(to, to_x, to_y), SB_AT_ARRAY(from, from_x, from_y), size, kind, NULL))

/* These two have no per-thread twins. */
#ifndef CUDA_API_PER_THREAD_DEFAULT_STREAM
static int copy_peer(void *to, int to_device, const void *from, int from_device, size_t size,
                     const cudaStream_t *stream)
{
    CUcontext to_context, from_context;
    SB_RETURN_IF_FAILED(sb_runtime_primary_context(to_device, &to_context));
    SB_RETURN_IF_FAILED(sb_runtime_primary_context(from_device, &from_context));
    if (size == 0)
        return cudaSuccess;
    return stream ? cuMemcpyPeerAsync((CUdeviceptr)to, to_context, (CUdeviceptr)from, from_context, size, *stream)
                  : cuMemcpyPeer((CUdeviceptr)to, to_context, (CUdeviceptr)from, from_context, size);
}

BOTH_FORMS(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size), copy_peer,
           (to, to_device, from, from_device, size))
#endif
