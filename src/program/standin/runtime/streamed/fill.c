/* Fills. Where a function here takes a pointer to a stream, NULL asks for the synchronous form. */
#include "../entry.h"

static int fill(void *start, int value, size_t size, const cudaStream_t *stream)
{
    if (size == 0)
        return cudaSuccess;
    return stream ? cuMemsetD8Async((CUdeviceptr)start, value, size, *stream)
                  : cuMemsetD8((CUdeviceptr)start, value, size);
}

static int fill_2d(void *start, size_t pitch, int value, size_t width, size_t height, const cudaStream_t *stream)
{
    if (width == 0 || height <= 1)
        return fill(start, value, width * height, stream);
    return stream ? cuMemsetD2D8Async((CUdeviceptr)start, pitch, value, width, height, *stream)
                  : cuMemsetD2D8((CUdeviceptr)start, pitch, value, width, height);
}

static int fill_3d(struct cudaPitchedPtr box, int value, struct cudaExtent extent, const cudaStream_t *stream)
{
    if (extent.depth <= 1 || extent.height == box.ysize)
        return fill_2d(box.ptr, box.pitch, value, extent.width, extent.height * extent.depth, stream);
    if (extent.height > box.ysize)
        return cudaErrorInvalidValue;
    for (size_t z = 0; z < extent.depth; z++)
        SB_RETURN_IF_FAILED(fill_2d((char *)box.ptr + z * box.pitch * box.ysize, box.pitch, value, extent.width,
                                    extent.height, stream));
    return cudaSuccess;
}

SB_RUNTIME(cudaMemset(void *start, int value, size_t size), fill(start, value, size, NULL))
SB_RUNTIME(cudaMemsetAsync(void *start, int value, size_t size, cudaStream_t stream), fill(start, value, size, &stream))
SB_RUNTIME(cudaMemset2D(void *start, size_t pitch, int value, size_t width, size_t height),
           fill_2d(start, pitch, value, width, height, NULL))
SB_RUNTIME(cudaMemset2DAsync(void *start, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream),
           fill_2d(start, pitch, value, width, height, &stream))
SB_RUNTIME(cudaMemset3D(struct cudaPitchedPtr box, int value, struct cudaExtent extent),
           fill_3d(box, value, extent, NULL))
SB_RUNTIME(cudaMemset3DAsync(struct cudaPitchedPtr box, int value, struct cudaExtent extent, cudaStream_t stream),
           fill_3d(box, value, extent, &stream))
