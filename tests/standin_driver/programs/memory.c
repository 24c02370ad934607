/* Every kind of allocation. */
#include "common.h"

static void plain(void)
{
    CUdeviceptr data = new_zeros(), base;
    size_t size;
    unsigned type;
    show("no bytes", cuMemAlloc(&base, 0));
    show("too many bytes", cuMemAlloc(&base, (size_t)1 << 50));
    MUST(cuMemGetAddressRange(&base, &size, data + 8));
    show_number("range", base == data && size == BYTES);
    MUST(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data));
    show_number("on the device", type == CU_MEMORYTYPE_DEVICE);
    show("asking about pageable memory",
         cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)&size));
    show("freeing the middle", cuMemFree(data + 8));
    MUST(cuMemFree(data));
    show("freeing twice", cuMemFree(data));
}

static void shared_with_the_host(void)
{
    int *pinned, *registered = aligned_alloc(4096, 4096);
    CUdeviceptr data;
    MUST(cuMemHostAlloc((void **)&pinned, BYTES, CU_MEMHOSTALLOC_DEVICEMAP));
    memset(pinned, 0, BYTES);
    MUST(cuMemHostGetDevicePointer(&data, pinned, 0));
    MUST(launch(add, data, 2, NULL));
    MUST(cuCtxSynchronize());
    show_number("pinned", pinned[N - 1]);
    MUST(cuMemFreeHost(pinned));

    memset(registered, 0, 4096);
    MUST(cuMemHostRegister(registered, 4096, CU_MEMHOSTREGISTER_DEVICEMAP));
    show("registering twice", cuMemHostRegister(registered, 4096, 0));
    MUST(cuMemHostGetDevicePointer(&data, registered, 0));
    MUST(launch(add, data, 3, NULL));
    MUST(cuCtxSynchronize());
    MUST(cuMemHostUnregister(registered));
    show_number("registered", registered[N - 1]);
    show("unregistering twice", cuMemHostUnregister(registered));
    free(registered);

    MUST(cuMemAllocManaged(&data, BYTES, CU_MEM_ATTACH_GLOBAL));
    memset((void *)data, 0, BYTES);
    MUST(launch(add, data, 4, NULL));
    MUST(cuCtxSynchronize());
    show_number("managed", ((int *)data)[N - 1]);
    MUST(cuMemFree(data));
}

static void pooled(void)
{
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUdeviceptr data;
    CUmemoryPool pool;
    cuuint64_t used;
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    MUST(cuMemAllocAsync(&data, BYTES, stream));
    MUST(cuMemsetD32Async(data, 5, N, stream));
    show_number("pooled", last_of(data));
    MUST(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    show_number("the pool counts it", used >= BYTES);
    MUST(cuMemFreeAsync(data, stream));
    MUST(cuStreamSynchronize(stream));
    MUST(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    show_number("in use after the free", used);
    show("destroying the default pool", cuMemPoolDestroy(pool));
}

static void mapped(void)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    size_t unit;
    CUdeviceptr range;
    MUST(cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    MUST(cuMemAddressReserve(&range, 2 * unit, 0, 0, 0));
    for (size_t at = 0; at < 2 * unit; at += unit) {
        CUmemGenericAllocationHandle physical;
        MUST(cuMemCreate(&physical, unit, &properties, 0));
        MUST(cuMemMap(range + at, unit, 0, physical, 0));
        MUST(cuMemRelease(physical));
    }
    MUST(cuMemSetAccess(range, 2 * unit, &(CUmemAccessDesc){properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                        1));
    CUdeviceptr across = range + unit - BYTES / 2;
    MUST(cuMemsetD32(across, 5, N));
    MUST(launch(add, across, 1, NULL));
    show_number("across two mappings", last_of(across));
    MUST(cuMemUnmap(range, 2 * unit));
    show("freeing the range", cuMemAddressFree(range, 2 * unit));
}

int main(void)
{
    start();
    plain();
    shared_with_the_host();
    pooled();
    mapped();
    return 0;
}
