/* Device, pinned and managed allocations, and what a program can ask about a pointer. */
#include "program/standin/driver/capture.h"
#include "program/standin/driver/device.h"
#include "program/standin/process/host_memory.h"

static CUresult allocate(SbMemoryKind kind, size_t size, unsigned host_flags, CUdeviceptr *address)
{
    ENTER_CONTEXT(context);
    REQUIRE(address && size);
    TRY(sb_cu_capture_forbid_unsafe());
    SbCuAllocation *allocation;
    TRY(sb_cu_allocate(context, kind, size, &allocation));
    allocation->host_flags = host_flags;
    *address = allocation->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    return allocate(SB_MEMORY_DEVICE, size, 0, address);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height, unsigned element_size)
{
    REQUIRE(pitch && (element_size == 4 || element_size == 8 || element_size == 16));
    size_t padded = sb_round_up(width, SB_CU_TEXTURE_ALIGNMENT), size;
    REQUIRE_ELSE(padded >= width && !__builtin_mul_overflow(padded, height, &size), CUDA_ERROR_OUT_OF_MEMORY);
    *pitch = padded;
    return allocate(SB_MEMORY_DEVICE, size, 0, address);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate(SB_MEMORY_MANAGED, size, 0, address);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    ENTER_CONTEXT(context);
    REQUIRE(pointer &&
            !(flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED)));
    CUdeviceptr address = 0;
    if (size)
        TRY(allocate(SB_MEMORY_PINNED, size, flags | CU_MEMHOSTALLOC_DEVICEMAP, &address));
    *pointer = (void *)address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **pointer, size_t size)
{
    return cuMemHostAlloc(pointer, size, 0);
}

CUresult cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags)
{
    ENTER_CONTEXT(context);
    SUPPORT_ONLY(!(flags & CU_MEMHOSTREGISTER_IOMEMORY), "cuMemHostRegister with CU_MEMHOSTREGISTER_IOMEMORY");
    SUPPORT_ONLY(!(flags & CU_MEMHOSTREGISTER_READ_ONLY), "cuMemHostRegister with CU_MEMHOSTREGISTER_READ_ONLY");
    REQUIRE(pointer && size && !(flags & ~(CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP)));
    const SbCuAllocation *other = sb_cu_allocation_in((uintptr_t)pointer, size);
    REQUIRE_ELSE(!other, other->is_registered ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED : CUDA_ERROR_INVALID_VALUE);
    TRY(sb_cu_capture_forbid_unsafe());
    TRY(sb_host_memory_register(pointer, size));
    SbCuAllocation *allocation = sb_cu_allocation_add(context, SB_MEMORY_PINNED, (uintptr_t)pointer, size);
    allocation->is_registered = true;
    allocation->host_flags = flags | CU_MEMHOSTALLOC_DEVICEMAP;
    return CUDA_SUCCESS;
}

static SbCuAllocation *starting_at(uint64_t address)
{
    SbCuAllocation *allocation = sb_cu_allocation_at(address);
    return allocation && allocation->address == address && allocation->is_live && !allocation->is_variable ? allocation
                                                                                                           : NULL;
}

static CUresult wait_and_free(SbCuAllocation *allocation)
{
    const SbCuKind *kind = allocation->object.kind;
    const void *handle = allocation->object.handle;
    TRY(sb_cu_capture_forbid_unsafe());
    TRY(sb_cu_wait(SB_WAIT_DEVICE, allocation->device, false));
    REQUIRE(sb_cu_find(kind, handle));
    sb_cu_destroy(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER_CONTEXT(context);
    if (!address)
        return CUDA_SUCCESS;
    SbCuAllocation *allocation = starting_at(address);
    REQUIRE(allocation);
    if (allocation->kind == SB_MEMORY_POOL)
        return sb_cu_release(address, (SbCuPlace){.stack = sb_standin_stack()});
    REQUIRE(allocation->kind == SB_MEMORY_DEVICE || allocation->kind == SB_MEMORY_MANAGED);
    return wait_and_free(allocation);
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER_CONTEXT(context);
    if (!pointer)
        return CUDA_SUCCESS;
    SbCuAllocation *allocation = starting_at((uintptr_t)pointer);
    REQUIRE(allocation && allocation->kind == SB_MEMORY_PINNED && !allocation->is_registered);
    return wait_and_free(allocation);
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER_CONTEXT(context);
    REQUIRE(pointer);
    SbCuAllocation *allocation = starting_at((uintptr_t)pointer);
    REQUIRE_ELSE(allocation && allocation->is_registered, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    return wait_and_free(allocation);
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    ENTER_CONTEXT(context);
    const SbCuAllocation *allocation = sb_cu_allocation_at((uintptr_t)pointer);
    REQUIRE(flags && allocation && allocation->kind == SB_MEMORY_PINNED);
    *flags = allocation->host_flags;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    REQUIRE(address && flags == 0);
    TRY(cuMemHostGetFlags(&flags, pointer));
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    ENTER_CONTEXT(context);
    uint64_t memory = sb_standin_facts()->memory, used = sb_cu_bytes_in_use(context->device);
    if (available)
        *available = used < memory ? memory - used : 0;
    if (total)
        *total = memory;
    return CUDA_SUCCESS;
}

static SbCuAllocation *visible_at(uint64_t address)
{
    SbCuAllocation *allocation = sb_cu_allocation_at(address);
    return allocation && (allocation->is_live || allocation->is_graphs || allocation->kind == SB_MEMORY_MAPPED)
               ? allocation
               : NULL;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    ENTER_CONTEXT(context);
    const SbCuAllocation *allocation = visible_at(address);
    REQUIRE_ELSE(allocation, CUDA_ERROR_NOT_FOUND);
    if (base)
        *base = allocation->address;
    if (size)
        *size = allocation->size;
    return CUDA_SUCCESS;
}

/* Pageable memory has no allocation, and gets the values that stand for none. */
static CUresult describe(void *data, CUpointer_attribute attribute, CUdeviceptr address, const SbCuAllocation *found)
{
    static const SbCuAllocation none = {.device = CU_DEVICE_INVALID};
    const SbCuAllocation *memory = found ? found : &none;
    const SbCuContext *context = memory->object.context;
    bool pinned = memory->kind == SB_MEMORY_PINNED, managed = memory->kind == SB_MEMORY_MANAGED;
#define WORD(name, value) [CU_POINTER_ATTRIBUTE_##name] = { 4, (uint64_t)(value) }
#define WIDE(name, value) [CU_POINTER_ATTRIBUTE_##name] = {8, (uint64_t)(value)}
    const struct {
        size_t size;
        uint64_t value;
    } answers[] = {
        WIDE(CONTEXT, context ? context->object.handle : NULL),
        WORD(MEMORY_TYPE, !found   ? 0
                          : pinned ? CU_MEMORYTYPE_HOST
                                   : CU_MEMORYTYPE_DEVICE),
        WIDE(DEVICE_POINTER, found ? address : 0),
        WIDE(HOST_POINTER, pinned || managed ? address : 0),
        WORD(SYNC_MEMOPS, memory->always_waits),
        WIDE(BUFFER_ID, memory->object.handle),
        WORD(IS_MANAGED, managed),
        WORD(DEVICE_ORDINAL, memory->device),
        WORD(IS_LEGACY_CUDA_IPC_CAPABLE, false),
        WIDE(RANGE_START_ADDR, memory->address),
        WIDE(RANGE_SIZE, memory->size),
        WORD(MAPPED, found != NULL),
        WIDE(ALLOWED_HANDLE_TYPES, 0),
        WORD(IS_GPU_DIRECT_RDMA_CAPABLE, false),
        WORD(ACCESS_FLAGS, memory->is_live ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0),
        WIDE(MEMPOOL_HANDLE, memory->kind == SB_MEMORY_POOL ? memory->source : NULL),
        WIDE(MAPPING_SIZE, memory->size),
        WIDE(MAPPING_BASE_ADDR, memory->address),
        WIDE(MEMORY_BLOCK_ID, memory->object.handle),
#if CUDA_VERSION >= 12080
        WORD(IS_HW_DECOMPRESS_CAPABLE, false),
#endif
    };
    SUPPORT_ONLY(attribute != CU_POINTER_ATTRIBUTE_P2P_TOKENS,
                 "cuPointerGetAttribute with CU_POINTER_ATTRIBUTE_P2P_TOKENS");
    REQUIRE(data && attribute < COUNT_OF(answers) && answers[attribute].size);
    memcpy(data, &answers[attribute].value, answers[attribute].size);
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER();
    const SbCuAllocation *allocation = visible_at(address);
    REQUIRE(allocation);
    REQUIRE(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->kind == SB_MEMORY_PINNED ||
            allocation->kind == SB_MEMORY_MANAGED);
    return describe(data, attribute, address, allocation);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data, CUdeviceptr address)
{
    ENTER();
    REQUIRE(count && attributes && data);
    for (unsigned i = 0; i < count; i++)
        TRY(describe(data[i], attributes[i], address, visible_at(address)));
    return CUDA_SUCCESS;
}

CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER();
    SbCuAllocation *allocation = visible_at(address);
    REQUIRE(value && allocation && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
    allocation->always_waits = *(const unsigned *)value;
    return CUDA_SUCCESS;
}
