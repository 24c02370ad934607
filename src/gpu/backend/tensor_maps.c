#include "gpu/backend/tensor_maps.h"

CUresult sb_gpu_encode_map(const SbDriver *driver, const SbTensorMap *map, SbAddress address, void *encoded)
{
    CUtensorMap aligned = {0};
    CUtensorMapDataType type = (CUtensorMapDataType)map->type;
    CUtensorMapInterleave interleave = (CUtensorMapInterleave)map->interleave;
    CUtensorMapSwizzle swizzle = (CUtensorMapSwizzle)map->swizzle;
    CUtensorMapFloatOOBfill fill =
        map->fills_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
    void *base = (void *)(uintptr_t)address;
    CUresult result =
        map->is_im2col
            ? SB_CALL(driver, cuTensorMapEncodeIm2col, &aligned, type, map->rank, base, map->shape, map->strides,
                      map->lower_corner, map->upper_corner, map->channels, map->pixels, map->element_strides,
                      interleave, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, fill)
            : SB_CALL(driver, cuTensorMapEncodeTiled, &aligned, type, map->rank, base, map->shape, map->strides,
                      map->box, map->element_strides, interleave, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
    memcpy(encoded, &aligned, SB_TENSOR_MAP_SIZE);
    return result;
}

bool sb_gpu_bind_map(SbGpu *gpu, const SbBuffers *buffers, const SbMapArgument *argument, void *encoded, GError **error)
{
    const SbDriver *driver = &gpu->driver;
    const SbTensorMap *map = &argument->map;
    if (!SB_DRIVER_HAS(driver, cuTensorMapEncodeTiled, "a tensor map", error) ||
        !SB_DRIVER_HAS(driver, cuTensorMapEncodeIm2col, "a tensor map", error))
        return false;
    CUresult result = sb_gpu_encode_map(driver, map, sb_buffers_resolve(buffers, argument->base), encoded);
    return sb_driver_check(driver, result, map->is_im2col ? "cuTensorMapEncodeIm2col" : "cuTensorMapEncodeTiled",
                           error);
}
