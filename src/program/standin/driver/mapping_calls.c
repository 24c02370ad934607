/* Virtual memory management. Physical memory is a file, and a reserved range is one that the host keeps unused. The
 * device learns of a mapping when access to it is first granted, so that an earlier access faults. */
#include <sys/mman.h>
#include <unistd.h>

#include "program/standin/driver/allocation.h"

enum { GRANULARITY = 2 << 20 };

typedef struct {
    SbCuObject object;
    CUmemAllocationProp properties;
    size_t size;
    int file;
    unsigned references, mappings;
} Physical;

static void clear_physical(void *physical)
{
    close(((Physical *)physical)->file);
}

static const SbCuKind physical_kind = {sizeof(Physical), CUDA_ERROR_INVALID_VALUE, clear_physical};
static SbCuVector reservations; /* SbByteRange */

static CUresult check_location(const CUmemLocation *location)
{
    REQUIRE(location && location->type);
    SUPPORT_ONLY(location->type == CU_MEM_LOCATION_TYPE_DEVICE, "virtual memory management on the host");
    return sb_cu_check_device(location->id);
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    ENTER();
    REQUIRE(granularity && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    *granularity = GRANULARITY;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr wanted,
                             unsigned long long flags)
{
    ENTER();
    REQUIRE(address && size && size % GRANULARITY == 0 && !(alignment & (alignment - 1)) && flags == 0);
    alignment = alignment > GRANULARITY ? alignment : GRANULARITY;
    REQUIRE_ELSE(size + alignment > size, CUDA_ERROR_OUT_OF_MEMORY);
    char *room = mmap((void *)wanted, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE_ELSE(room != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    *address = sb_round_up((uintptr_t)room, alignment);
    size_t before = *address - (uintptr_t)room;
    if (before)
        munmap(room, before);
    munmap(room + before + size, alignment - before);
    sb_cu_vector_add(&reservations, sb_cu_duplicate(&(SbByteRange){*address, *address + size}, sizeof(SbByteRange)));
    return CUDA_SUCCESS;
}

static SbByteRange *reservation_at(uint64_t address)
{
    SB_CU_EACH (SbByteRange, range, reservations)
        if (address >= range->start && address < range->end)
            return range;
    return NULL;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    ENTER();
    SbByteRange *range = reservation_at(address);
    REQUIRE(range && range->start == address && range->end == address + size && !sb_cu_allocation_in(address, size));
    munmap((void *)address, size);
    sb_cu_vector_remove(&reservations, range);
    free(range);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long flags)
{
    ENTER();
    REQUIRE(handle && size && size % GRANULARITY == 0 && properties &&
            properties->type == CU_MEM_ALLOCATION_TYPE_PINNED && flags == 0);
    TRY(check_location(&properties->location));
    int file = size <= sb_standin_facts()->memory ? memfd_create("samebits", MFD_CLOEXEC) : -1;
    REQUIRE_ELSE(file >= 0, CUDA_ERROR_OUT_OF_MEMORY);
    Physical *physical = sb_cu_new(&physical_kind, NULL);
    *physical = (Physical){physical->object, *properties, size, file, .references = 1};
    if (ftruncate(file, size) != 0) {
        sb_cu_destroy(physical);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *handle = (uintptr_t)physical->object.handle;
    return CUDA_SUCCESS;
}

#define ENTER_PHYSICAL(handle)                                 \
    ENTER();                                                   \
    FIND(Physical, physical, physical_kind, (void *)(handle)); \
    REQUIRE(physical->references)

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER_PHYSICAL(handle);
    if (--physical->references == 0 && !physical->mappings)
        sb_cu_destroy(physical);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties, CUmemGenericAllocationHandle handle)
{
    ENTER_PHYSICAL(handle);
    REQUIRE(properties);
    *properties = physical->properties;
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    ENTER_PHYSICAL(handle);
    REQUIRE(size && size <= physical->size && (address | size) % GRANULARITY == 0 && offset == 0 && flags == 0);
    REQUIRE(reservation_at(address) && reservation_at(address + size - 1) && !sb_cu_allocation_in(address, size));
    /* The checks go by address, and would miss a race between two names of one byte. */
    if (physical->mappings++)
        sb_standin_unsupported("cuMemMap of memory that is mapped elsewhere too");
    SbCuAllocation *mapping = sb_cu_allocation_add(NULL, SB_MEMORY_MAPPED, address, size);
    mapping->device = physical->properties.location.id;
    mapping->source = physical->object.handle;
    mapping->is_live = false;
    return CUDA_SUCCESS;
}

static SbCuAllocation *mapping_at(uint64_t address)
{
    SbCuAllocation *allocation = sb_cu_allocation_at(address);
    return allocation && allocation->kind == SB_MEMORY_MAPPED ? allocation : NULL;
}

static bool is_whole_mappings(uint64_t address, uint64_t size)
{
    uint64_t at = address;
    for (const SbCuAllocation *mapping; at - address < size && (mapping = mapping_at(at)) && mapping->address == at;)
        at += mapping->size;
    return size && at - address == size;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    ENTER();
    REQUIRE(is_whole_mappings(address, size));
    for (SbCuAllocation *mapping; (mapping = sb_cu_allocation_in(address, size));) {
        Physical *physical = sb_cu_find(&physical_kind, mapping->source);
        sb_cu_destroy(mapping);
        if (--physical->mappings == 0 && !physical->references)
            sb_cu_destroy(physical);
    }
    return CUDA_SUCCESS;
}

static CUresult grant(SbCuAllocation *mapping, const CUmemAccessDesc *access)
{
    TRY(check_location(&access->location));
    SUPPORT_ONLY(access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                 "cuMemSetAccess with less than CU_MEM_ACCESS_FLAGS_PROT_READWRITE");
    if (!mapping->is_live) {
        const Physical *physical = sb_cu_find(&physical_kind, mapping->source);
        SbExchange exchange = {.request = {.ask = SB_ASK_ALLOCATE, .stack = sb_standin_stack()},
                               .file = physical->file};
        exchange.request.memory =
            (SbMemoryRequest){.address = mapping->address, .size = mapping->size, .kind = SB_MEMORY_MAPPED};
        TRY(sb_standin_ask(&exchange));
        mapping->is_live = true;
    }
    mapping->access |= UINT64_C(1) << access->location.id;
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *accesses, size_t count)
{
    ENTER();
    REQUIRE(accesses && count && is_whole_mappings(address, size));
    for (uint64_t at = address; at < address + size; at += mapping_at(at)->size)
        for (size_t i = 0; i < count; i++)
            TRY(grant(mapping_at(at), &accesses[i]));
    return CUDA_SUCCESS;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address)
{
    ENTER();
    const SbCuAllocation *mapping = mapping_at(address);
    REQUIRE(flags && mapping);
    TRY(check_location(location));
    *flags = mapping->access >> location->id & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    ENTER();
    const SbCuAllocation *mapping = mapping_at((uintptr_t)address);
    REQUIRE(handle && mapping);
    ((Physical *)sb_cu_find(&physical_kind, mapping->source))->references++;
    *handle = (uintptr_t)mapping->source;
    return CUDA_SUCCESS;
}
