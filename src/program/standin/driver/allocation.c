#include "program/standin/driver/allocation.h"

#include "program/standin/process/host_memory.h"

enum { FREED_KEPT = 4096 };

static SbCuVector allocations; /* in the order of their addresses */

static size_t first_ending_after(uint64_t address)
{
    size_t low = 0, high = allocations.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const SbCuAllocation *allocation = allocations.items[middle];
        if (allocation->address + allocation->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_host_memory(SbMemoryKind kind)
{
    return kind == SB_MEMORY_PINNED || kind == SB_MEMORY_MANAGED;
}

static void set_live(SbCuAllocation *allocation, bool is_live)
{
    SbCuUsage *usage = allocation->usage;
    if (usage && is_live != allocation->is_live) {
        usage->current += is_live ? allocation->size : -allocation->size;
        if (usage->current > usage->high)
            usage->high = usage->current;
    }
    allocation->is_live = is_live;
}

static CUresult ask_free(SbCuAllocation *allocation, SbCuPlace place)
{
    SbDeviceRequest request = sb_cu_request(SB_ASK_FREE, 0, place);
    request.memory = (SbMemoryRequest){.address = allocation->address, .keeps_address = allocation->is_graphs};
    set_live(allocation, false);
    return sb_cu_ask(request);
}

static void clear_allocation(void *object)
{
    SbCuAllocation *allocation = object;
    sb_cu_vector_remove_at(&allocations, first_ending_after(allocation->address));
    if (is_host_memory(allocation->kind))
        sb_host_memory_release((void *)allocation->address);
    else if (allocation->is_live && !allocation->is_variable)
        ask_free(allocation, (SbCuPlace){.stack = sb_standin_stack()});
}

static const SbCuKind allocation_kind = {sizeof(SbCuAllocation), CUDA_ERROR_INVALID_VALUE, clear_allocation};

SbCuAllocation *sb_cu_allocation_in(uint64_t address, uint64_t size)
{
    size_t index = first_ending_after(address);
    SbCuAllocation *next = index < allocations.count ? allocations.items[index] : NULL;
    return next && (next->address <= address || next->address - address < size) ? next : NULL;
}

SbCuAllocation *sb_cu_allocation_add(SbCuContext *context, SbMemoryKind kind, uint64_t address, uint64_t size)
{
    /* The device may hand out the address of freed memory again. */
    for (SbCuAllocation *old; (old = sb_cu_allocation_in(address, size));) {
        set_live(old, false);
        sb_cu_destroy(old);
    }
    SbCuAllocation *allocation = sb_cu_new(&allocation_kind, context);
    allocation->address = address;
    allocation->size = size;
    allocation->kind = kind;
    allocation->device = context ? context->device : 0;
    allocation->is_live = kind != SB_MEMORY_POOL;
    sb_cu_vector_insert(&allocations, first_ending_after(address), allocation);
    return allocation;
}

CUresult sb_cu_allocate(SbCuContext *context, SbMemoryKind kind, uint64_t size, SbCuAllocation **allocation)
{
    uint64_t address;
    if (is_host_memory(kind)) {
        void *pointer;
        TRY(sb_host_memory_allocate(kind, size, &pointer));
        address = (uintptr_t)pointer;
    } else {
        REQUIRE_ELSE(size <= sb_standin_facts()->memory, CUDA_ERROR_OUT_OF_MEMORY);
        SbExchange exchange = {
            .request = {.ask = SB_ASK_ALLOCATE, .stack = sb_standin_stack(), .memory = {.size = size, .kind = kind}}};
        TRY(sb_standin_ask(&exchange));
        address = exchange.reply.value;
    }
    *allocation = sb_cu_allocation_add(context, kind, address, size);
    return CUDA_SUCCESS;
}

bool sb_cu_is_allocated(uint64_t address, uint64_t size)
{
    for (const SbCuAllocation *part; (part = sb_cu_allocation_at(address));) {
        uint64_t room = part->address + part->size - address;
        bool is_mapping = part->kind == SB_MEMORY_MAPPED;
        if (is_mapping && !part->is_live)
            return false;
        if (size <= room || !is_mapping)
            return size <= room;
        address += room;
        size -= room;
    }
    return false;
}

uint64_t sb_cu_bytes_in_use(CUdevice device)
{
    uint64_t total = 0;
    SB_CU_EACH (SbCuAllocation, allocation, allocations)
        if (allocation->device == device && allocation->is_live && !is_host_memory(allocation->kind))
            total += allocation->size;
    return total;
}

CUresult sb_cu_acquire(uint64_t address, SbCuPlace place)
{
    SbCuAllocation *allocation = sb_cu_allocation_at(address);
    REQUIRE(allocation && !allocation->is_live);
    SbDeviceRequest request = sb_cu_request(SB_ASK_ACQUIRE, 0, place);
    request.memory = (SbMemoryRequest){.address = address, .size = allocation->size, .kind = SB_MEMORY_POOL};
    set_live(allocation, true);
    return sb_cu_ask(request);
}

/* The latest allocations to be freed stay known, so that a copy from one reaches the device and is reported. */
static void keep_for_a_while(const SbCuAllocation *allocation)
{
    static void *handles[FREED_KEPT];
    static size_t count;
    void **slot = &handles[count++ % FREED_KEPT];
    SbCuAllocation *oldest = sb_cu_find(&allocation_kind, *slot);
    *slot = allocation->object.handle;
    if (oldest)
        sb_cu_destroy(oldest);
}

CUresult sb_cu_release(uint64_t address, SbCuPlace place)
{
    SbCuAllocation *allocation = sb_cu_allocation_at(address);
    REQUIRE(allocation && allocation->address == address && allocation->is_live && !allocation->is_variable);
    REQUIRE(allocation->kind == SB_MEMORY_POOL || allocation->kind == SB_MEMORY_DEVICE);
    CUresult status = ask_free(allocation, place);
    if (!allocation->is_graphs)
        keep_for_a_while(allocation);
    return status;
}
