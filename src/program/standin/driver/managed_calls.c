/* Hints about managed memory. They move nothing, since the host and all devices may access it at any time. */
#include "program/standin/driver/capture.h"

static CUresult find_advice(CUdeviceptr address, size_t size, SbCuAdvice **advice)
{
    SbCuAllocation *allocation = sb_cu_allocation_at(address);
    REQUIRE(size && allocation && allocation->kind == SB_MEMORY_MANAGED && sb_cu_is_allocated(address, size));
    *advice = &allocation->advice;
    return CUDA_SUCCESS;
}

static CUresult check_location(CUmemLocation location)
{
    REQUIRE(location.type != CU_MEM_LOCATION_TYPE_INVALID);
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? sb_cu_check_device(location.id) : CUDA_SUCCESS;
}

static CUmemLocation location_of(CUdevice device)
{
    enum { HOST = 2 }; /* CU_MEM_LOCATION_TYPE_HOST, since CUDA 12.2 */
    return device == CU_DEVICE_CPU ? (CUmemLocation){(CUmemLocationType)HOST, 0}
                                   : (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device};
}

static CUdevice device_of(CUmemLocation location)
{
    return !location.type                                 ? CU_DEVICE_INVALID
           : location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id
                                                          : CU_DEVICE_CPU;
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise hint, CUmemLocation location)
{
    ENTER_CONTEXT(context);
    SbCuAdvice *advice;
    TRY(find_advice(address, size, &advice));
    switch (hint) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY:
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY:
        advice->read_mostly = hint == CU_MEM_ADVISE_SET_READ_MOSTLY;
        return CUDA_SUCCESS;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION:
        TRY(check_location(location));
        advice->preferred = location;
        return CUDA_SUCCESS;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION:
        advice->preferred = (CUmemLocation){0};
        return CUDA_SUCCESS;
    case CU_MEM_ADVISE_SET_ACCESSED_BY:
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY: {
        TRY(check_location(location));
        uint64_t bit = UINT64_C(1) << (device_of(location) - CU_DEVICE_CPU);
        advice->accessed_by =
            hint == CU_MEM_ADVISE_SET_ACCESSED_BY ? advice->accessed_by | bit : advice->accessed_by & ~bit;
        return CUDA_SUCCESS;
    }
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise hint, CUdevice device)
{
    return cuMemAdvise_v2(address, size, hint, location_of(device));
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                               CUstream handle)
{
    ENTER_STREAM(stream, handle);
    SbCuAdvice *advice;
    REQUIRE(flags == 0);
    TRY(find_advice(address, size, &advice));
    TRY(check_location(location));
    advice->prefetched = location;
    return CUDA_SUCCESS;
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device, CUstream stream)
{
    return cuMemPrefetchAsync_v2(address, size, location_of(device), 0, stream);
}

#if CUDA_VERSION >= 13000
CUresult cuMemPrefetchBatchAsync(CUdeviceptr *addresses, size_t *sizes, size_t count, CUmemLocation *locations,
                                 size_t *starts, size_t location_count, unsigned long long flags, CUstream stream)
{
    REQUIRE(addresses && sizes && count && locations && starts && location_count && starts[0] == 0 && flags == 0);
    for (size_t i = 0, at = 0; i < count; i++) {
        at += at + 1 < location_count && starts[at + 1] == i;
        TRY(cuMemPrefetchAsync_v2(addresses[i], sizes[i], locations[at], 0, stream));
    }
    return CUDA_SUCCESS;
}
#endif

CUresult cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t size, unsigned flags)
{
    ENTER_STREAM(stream, handle);
    const SbCuAllocation *allocation = sb_cu_allocation_at(address);
    REQUIRE(allocation && allocation->kind == SB_MEMORY_MANAGED && (!size || size == allocation->size));
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
            (flags == CU_MEM_ATTACH_SINGLE && stream->role != SB_STREAM_ROLE_LEGACY));
    return sb_cu_capture_forbid(stream);
}

CUresult cuMemRangeGetAttribute(void *data, size_t room, CUmem_range_attribute attribute, CUdeviceptr address,
                                size_t size)
{
    ENTER();
    SbCuAdvice *advice;
    TRY(find_advice(address, size, &advice));
    REQUIRE(data && room && room % sizeof(int) == 0);
    int *values = data;
    if (attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
        uint64_t left = advice->accessed_by;
        for (size_t i = 0; i < room / sizeof(int); i++, left &= left - 1)
            values[i] = left ? __builtin_ctzll(left) + CU_DEVICE_CPU : CU_DEVICE_INVALID;
        return CUDA_SUCCESS;
    }
    const int answers[] = {
        [CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY] = advice->read_mostly,
        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION] = device_of(advice->preferred),
        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION] = device_of(advice->prefetched),
#if CUDA_VERSION >= 12020
        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE] = advice->preferred.type,
        [CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID] = advice->preferred.id,
        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE] = advice->prefetched.type,
        [CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID] = advice->prefetched.id,
#endif
    };
    REQUIRE(room == sizeof(int) && attribute > 0 && attribute < COUNT_OF(answers));
    *values = answers[attribute];
    return CUDA_SUCCESS;
}

CUresult cuMemRangeGetAttributes(void **data, size_t *rooms, CUmem_range_attribute *attributes, size_t count,
                                 CUdeviceptr address, size_t size)
{
    REQUIRE(data && rooms && attributes && count);
    for (size_t i = 0; i < count; i++)
        TRY(cuMemRangeGetAttribute(data[i], rooms[i], attributes[i], address, size));
    return CUDA_SUCCESS;
}
