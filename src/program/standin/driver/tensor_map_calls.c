/* Tensor maps. The device checks and encodes them. */
#include "program/standin/driver/device.h"

static CUresult ask_for_map(CUtensorMap *result, SbDeviceAsk ask, void *address, const void *payload, size_t size)
{
    ENTER();
    REQUIRE(result && (uintptr_t)result % SB_TENSOR_MAP_ALIGNMENT == 0);
    REQUIRE_ELSE(sb_cu_device_attribute(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED), CUDA_ERROR_NOT_SUPPORTED);
    char bytes[SB_TENSOR_MAP_SIZE];
    TRY(sb_standin_ask(
        &(SbExchange){.request = {.ask = ask, .payload_size = size, .memory.address = (uintptr_t)address},
                      .payload = payload,
                      .answer = bytes,
                      .answer_size = sizeof bytes}));
    memcpy(result, bytes, sizeof bytes);
    return CUDA_SUCCESS;
}

static CUresult describe(SbTensorMap *map, const cuuint64_t *shape, const cuuint64_t *strides,
                         const cuuint32_t *element_strides, CUtensorMapL2promotion promotion,
                         CUtensorMapFloatOOBfill fill)
{
    REQUIRE(map->rank >= 1 && map->rank <= SB_MOST_TENSOR_RANK && shape && element_strides &&
            (strides || map->rank == 1));
    REQUIRE(promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B &&
            fill <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
    map->fills_nan = fill;
    for (uint32_t i = 0; i < map->rank; i++) {
        map->shape[i] = shape[i];
        map->element_strides[i] = element_strides[i];
        if (i)
            map->strides[i - 1] = strides[i - 1];
    }
    return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *result, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                const cuuint64_t *shape, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill)
{
    SbTensorMap map = {.type = (SbTensorType)type,
                       .rank = rank,
                       .interleave = (SbInterleave)interleave,
                       .swizzle = (SbSwizzle)swizzle};
    TRY(describe(&map, shape, strides, element_strides, promotion, fill));
    REQUIRE(box);
    memcpy(map.box, box, rank * sizeof *box);
    return ask_for_map(result, SB_ASK_ENCODE_MAP, address, &map, sizeof map);
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap *result, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                 const cuuint64_t *shape, const cuuint64_t *strides, const int *lower, const int *upper,
                                 cuuint32_t channels, cuuint32_t pixels, const cuuint32_t *element_strides,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    SbTensorMap map = {.type = (SbTensorType)type,
                       .rank = rank,
                       .interleave = (SbInterleave)interleave,
                       .swizzle = (SbSwizzle)swizzle,
                       .is_im2col = true,
                       .channels = channels,
                       .pixels = pixels};
    TRY(describe(&map, shape, strides, element_strides, promotion, fill));
    REQUIRE(rank >= 3 && lower && upper);
    memcpy(map.lower_corner, lower, (rank - 2) * sizeof *lower);
    memcpy(map.upper_corner, upper, (rank - 2) * sizeof *upper);
    return ask_for_map(result, SB_ASK_ENCODE_MAP, address, &map, sizeof map);
}

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address)
{
    REQUIRE(map);
    char bytes[SB_TENSOR_MAP_SIZE];
    memcpy(bytes, map, sizeof bytes);
    return ask_for_map(map, SB_ASK_MOVE_MAP, address, bytes, sizeof bytes);
}
