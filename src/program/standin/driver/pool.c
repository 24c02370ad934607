#include "program/standin/driver/pool.h"

#include "program/standin/driver/capture.h"

typedef struct {
    SbCuObject object;
    CUmemPoolProps properties;
    int reuses[CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES + 1];
    uint64_t release_threshold;
    uint64_t peers; /* a bit for each other device that has access */
    SbCuUsage usage;
    bool is_destroyed; /* but kept for allocations that outlive it */
} Pool;

typedef struct {
    Pool *default_pool, *current;
    SbCuUsage graph_usage;
} DevicePools;

static const SbCuKind pool_kind = {sizeof(Pool), CUDA_ERROR_INVALID_VALUE, NULL};

#define FIND_POOL(handle)                \
    FIND(Pool, pool, pool_kind, handle); \
    REQUIRE(!pool->is_destroyed)

static Pool *new_pool(const CUmemPoolProps *properties)
{
    Pool *pool = sb_cu_new(&pool_kind, NULL);
    pool->properties = *properties;
    for (size_t i = 0; i < COUNT_OF(pool->reuses); i++)
        pool->reuses[i] = true;
    return pool;
}

static DevicePools *pools_of(CUdevice device)
{
    static DevicePools *all;
    if (!all)
        all = sb_cu_alloc(sb_standin_facts()->device_count * sizeof *all);
    DevicePools *pools = &all[device];
    if (!pools->default_pool)
        pools->default_pool = pools->current = new_pool(&(CUmemPoolProps){
            .allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}});
    return pools;
}

#define ENTER_DEVICE(device)         \
    ENTER();                         \
    TRY(sb_cu_check_device(device)); \
    DevicePools *pools = pools_of(device)

static CUresult check_location(const CUmemLocation *location, CUmemAllocationType type)
{
    REQUIRE(location && location->type && type);
    SUPPORT_ONLY(location->type == CU_MEM_LOCATION_TYPE_DEVICE && type == CU_MEM_ALLOCATION_TYPE_PINNED,
                 "a pool of host or managed memory");
    return sb_cu_check_device(location->id);
}

CUresult cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties)
{
    ENTER();
    REQUIRE(handle && properties);
    TRY(check_location(&properties->location, properties->allocType));
    *handle = new_pool(properties)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool handle)
{
    ENTER();
    FIND_POOL(handle);
    DevicePools *pools = pools_of(pool->properties.location.id);
    REQUIRE(pool != pools->default_pool);
    if (pool == pools->current)
        pools->current = pools->default_pool;
    pool->is_destroyed = true;
    if (!pool->usage.current)
        sb_cu_destroy(pool);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice device)
{
    ENTER_DEVICE(device);
    REQUIRE(handle);
    *handle = pools->default_pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *handle, CUdevice device)
{
    ENTER_DEVICE(device);
    REQUIRE(handle);
    *handle = pools->current->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle)
{
    ENTER_DEVICE(device);
    FIND_POOL(handle);
    REQUIRE(pool->properties.location.id == device);
    pools->current = pool;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
CUresult cuMemGetDefaultMemPool(CUmemoryPool *handle, CUmemLocation *location, CUmemAllocationType type)
{
    ENTER();
    TRY(check_location(location, type));
    return cuDeviceGetDefaultMemPool(handle, location->id);
}

CUresult cuMemGetMemPool(CUmemoryPool *handle, CUmemLocation *location, CUmemAllocationType type)
{
    ENTER();
    TRY(check_location(location, type));
    return cuDeviceGetMemPool(handle, location->id);
}

CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool handle)
{
    ENTER();
    TRY(check_location(location, type));
    return cuDeviceSetMemPool(location->id, handle);
}
#endif

/* A pool reserves no more than it uses, so there is nothing to trim. */
CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t kept)
{
    (void)kept;
    ENTER();
    FIND_POOL(handle);
    return CUDA_SUCCESS;
}

static CUresult reset_high(SbCuUsage *usage, const void *value)
{
    REQUIRE(*(const uint64_t *)value == 0);
    usage->high = usage->current;
    return CUDA_SUCCESS;
}

static bool is_high(CUmemPool_attribute attribute)
{
    return attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    FIND_POOL(handle);
    REQUIRE(value && attribute > 0 && (attribute <= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD || is_high(attribute)));
    if (is_high(attribute))
        return reset_high(&pool->usage, value);
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->release_threshold = *(uint64_t *)value;
    else
        pool->reuses[attribute] = *(int *)value;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    FIND_POOL(handle);
    REQUIRE(value && attribute > 0 && attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH);
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        *(int *)value = pool->reuses[attribute];
    else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        *(uint64_t *)value = pool->release_threshold;
    else
        *(uint64_t *)value = is_high(attribute) ? pool->usage.high : pool->usage.current;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *grants, size_t count)
{
    ENTER();
    FIND_POOL(handle);
    REQUIRE(grants || !count);
    for (const CUmemAccessDesc *grant = grants; grant < grants + count; grant++) {
        TRY(check_location(&grant->location, CU_MEM_ALLOCATION_TYPE_PINNED));
        REQUIRE(grant->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ||
                (!grant->flags && grant->location.id != pool->properties.location.id));
        uint64_t bit = UINT64_C(1) << grant->location.id;
        pool->peers = grant->flags ? pool->peers | bit : pool->peers & ~bit;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool handle, CUmemLocation *location)
{
    ENTER();
    FIND_POOL(handle);
    REQUIRE(flags);
    TRY(check_location(location, CU_MEM_ALLOCATION_TYPE_PINNED));
    bool has_access = location->id == pool->properties.location.id || pool->peers >> location->id & 1;
    *flags = has_access ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

CUresult sb_cu_reserve_for_graph(CUDA_MEM_ALLOC_NODE_PARAMS *node)
{
    REQUIRE(node->bytesize && (node->accessDescs || !node->accessDescCount));
    TRY(check_location(&node->poolProps.location, node->poolProps.allocType));
    SbCuAllocation *allocation;
    TRY(sb_cu_allocate(NULL, SB_MEMORY_POOL, node->bytesize, &allocation));
    allocation->device = node->poolProps.location.id;
    allocation->usage = &pools_of(allocation->device)->graph_usage;
    allocation->is_graphs = true;
    node->dptr = allocation->address;
    return CUDA_SUCCESS;
}

static CUresult reserve(Pool *pool, CUDA_MEM_ALLOC_NODE_PARAMS *memory)
{
#if CUDA_VERSION >= 12020
    size_t most = pool->properties.maxSize;
    REQUIRE_ELSE(!most || memory->bytesize <= most - pool->usage.current, CUDA_ERROR_OUT_OF_MEMORY);
#endif
    SbCuAllocation *allocation;
    TRY(sb_cu_allocate(NULL, SB_MEMORY_POOL, memory->bytesize, &allocation));
    allocation->device = pool->properties.location.id;
    allocation->source = pool->object.handle;
    allocation->usage = &pool->usage;
    memory->dptr = allocation->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool handle, CUstream stream_handle)
{
    ENTER_STREAM(stream, stream_handle);
    FIND_POOL(handle);
    REQUIRE(address);
    SbCuWork work = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .memory = {.poolProps = pool->properties, .bytesize = size}};
    if (size) {
        TRY(sb_cu_is_capturing(stream) ? sb_cu_reserve_for_graph(&work.memory) : reserve(pool, &work.memory));
        TRY(sb_cu_submit(stream, &work));
    }
    *address = work.memory.dptr;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream handle)
{
    ENTER_STREAM(stream, handle);
    return cuMemAllocFromPoolAsync(address, size, pools_of(stream->object.context->device)->current->object.handle,
                                   handle);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    ENTER_STREAM(stream, handle);
    if (!address)
        return CUDA_SUCCESS;
    const SbCuAllocation *allocation = sb_cu_allocation_at(address);
    REQUIRE(allocation && (allocation->is_graphs || !sb_cu_is_capturing(stream)));
    return sb_cu_submit(stream, &(SbCuWork){.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .memory.dptr = address});
}

CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    ENTER();
    return sb_cu_check_device(device);
}

static bool is_graph_high(CUgraphMem_attribute attribute)
{
    return attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    ENTER_DEVICE(device);
    REQUIRE(value && attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    *(uint64_t *)value = is_graph_high(attribute) ? pools->graph_usage.high : pools->graph_usage.current;
    return CUDA_SUCCESS;
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    ENTER_DEVICE(device);
    REQUIRE(value && is_graph_high(attribute));
    return reset_high(&pools->graph_usage, value);
}
