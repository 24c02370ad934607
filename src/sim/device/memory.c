#include "sim/device/memory.h"

#include "sim/decode/kernel.h"

#define FIRST_ADDRESS ((uint64_t)SB_WINDOW_GLOBAL << SB_WINDOW_BITS)
/* Below a host's own heap and mappings, so that its pointers can be told from the device's. */
#define END_ADDRESS (UINT64_C(5) << 44)
/* What a 32-bit index of 16-byte elements can reach. */
#define FARTHEST_STRAY (UINT64_C(1) << 36)

enum { ALIGNMENT = 4096, FREED_REMEMBERED = 1024, DEFAULT_HEAP = 8 << 20 };

typedef struct {
    uint64_t address, size;
    char name[];
} Freed;

const char sb_read_only_assumption[] = "the assumption that an input is only read";

void sb_memory_init(SbGlobalMemory *memory, SbRunState *state)
{
    *memory = (SbGlobalMemory){state, g_ptr_array_new(), .next_address = FIRST_ADDRESS, .heap_size = DEFAULT_HEAP};
}

static void free_region(SbRegion *region)
{
    g_free(region->original);
    sb_arena_free(region->arena);
}

void sb_memory_clear(SbGlobalMemory *memory)
{
    for (size_t i = 0; i < memory->regions->len; i++)
        free_region(memory->regions->pdata[i]);
    g_ptr_array_unref(memory->regions);
    g_queue_clear_full(&memory->freed, g_free);
}

static SbRegion *region_at(const SbGlobalMemory *memory, size_t index)
{
    return index < memory->regions->len ? memory->regions->pdata[index] : NULL;
}

/* How many regions start at or below the address. */
static size_t count_up_to(const SbGlobalMemory *memory, uint64_t address)
{
    size_t low = 0, high = memory->regions->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (((const SbRegion *)memory->regions->pdata[middle])->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first place from `start` on with `gap` free bytes on both sides; 0 if there is none. */
static uint64_t first_fit(const SbGlobalMemory *memory, uint64_t start, uint64_t size, uint64_t gap)
{
    for (size_t next = count_up_to(memory, start);; next++) {
        const SbRegion *before = region_at(memory, next - 1), *after = region_at(memory, next);
        uint64_t address = sb_align_up(MAX(start, before ? before->address + before->size : 0) + gap, ALIGNMENT);
        uint64_t end = after ? MIN(after->address, END_ADDRESS) : END_ADDRESS;
        if (size < END_ADDRESS && address + size + gap <= end)
            return address;
        if (!after)
            return 0;
    }
}

/* The gaps shrink harmonically: 128 GiB before the first allocation, 2 GiB before the thousandth, and 2 MiB before the
 * millionth. A billion of them take half of the addresses. */
static uint64_t choose_address(SbGlobalMemory *memory, uint64_t size)
{
    uint64_t gap = MAX((UINT64_C(1) << 41) / (16 + memory->allocations), ALIGNMENT);
    memory->allocations++;
    uint64_t address = first_fit(memory, memory->next_address, size, gap);
    address = address ? address : first_fit(memory, FIRST_ADDRESS, size, ALIGNMENT);
    memory->next_address = address ? address + size : memory->next_address;
    return address;
}

SbRegion *sb_memory_place(SbGlobalMemory *memory, const char *name, SbSpace space, uint64_t address, uint64_t size,
                          void *data, bool is_borrowed)
{
    SbArena *arena = sb_arena_new(memory->state, true);
    SbRegion *region = SB_NEW(arena->pool, SbRegion, 1);
    *region = (SbRegion){sb_pool_strdup(arena->pool, name), space, address, size, data, arena, .borrowed = is_borrowed};
    g_ptr_array_insert(memory->regions, (int)count_up_to(memory, address), region);
    return region;
}

SbRegion *sb_memory_allocate(SbGlobalMemory *memory, const char *name, SbSpace space, uint64_t size,
                             const void *borrowed)
{
    uint64_t address = choose_address(memory, size);
    SbRegion *region =
        sb_memory_place(memory, name, space, address, address ? size : 0, address ? (void *)borrowed : NULL, borrowed);
    if (!address)
        sb_state_exhaust(memory->state, "memory");
    else if (!borrowed)
        region->data = sb_arena_allocate(region->arena, size);
    return region;
}

void sb_memory_free(SbGlobalMemory *memory, SbRegion *region)
{
    size_t index = count_up_to(memory, region->address) - 1;
    /* Only those that found no room share an address. */
    while (region_at(memory, index) != region)
        index--;
    g_ptr_array_remove_index(memory->regions, index);
    memset(memory->recent, 0, sizeof memory->recent);
    memory->heap_used -= region->heap_share;

    size_t name_size = strlen(region->name) + 1;
    Freed *freed = g_malloc(sizeof *freed + name_size);
    *freed = (Freed){region->address, region->size};
    memcpy(freed->name, region->name, name_size);
    g_queue_push_head(&memory->freed, freed);
    if (memory->freed.length > FREED_REMEMBERED)
        g_free(g_queue_pop_tail(&memory->freed));
    free_region(region);
}

SbRegion *sb_memory_find(const SbGlobalMemory *memory, uint64_t address)
{
    size_t next = count_up_to(memory, address);
    SbRegion *before = region_at(memory, next - 1);
    if (before && address - before->address < before->size)
        return before;
    SbRegion *after = region_at(memory, next);
    uint64_t beyond = before ? address - before->address - before->size : UINT64_MAX,
             short_by = after ? after->address - address : UINT64_MAX;
    return MIN(beyond, short_by) > FARTHEST_STRAY ? NULL : beyond <= short_by ? before : after;
}

SbRegion *sb_memory_region_at(const SbGlobalMemory *memory, uint64_t address)
{
    SbRegion *region = region_at(memory, count_up_to(memory, address) - 1);
    return region && region->address == address ? region : NULL;
}

const char *sb_memory_freed_at(const SbGlobalMemory *memory, uint64_t address)
{
    for (const GList *link = memory->freed.head; link; link = link->next) {
        const Freed *freed = link->data;
        if (address - freed->address < freed->size)
            return freed->name;
    }
    return NULL;
}

bool sb_region_prepare_write(SbRegion *region)
{
    if (region->assumed_read_only) {
        sb_state_exhaust(region->arena->state, sb_read_only_assumption);
        return false;
    }
    region->was_written = true;
    if (region->size <= region->arena->state->policy->most_kept && !region->original &&
        region->space == SB_SPACE_GLOBAL)
        region->original = g_memdup2(region->data, region->size);
    if (!region->borrowed)
        return true;
    uint8_t *copy = sb_arena_allocate(region->arena, region->size);
    if (!copy)
        return false;
    region->data = memcpy(copy, region->data, region->size);
    region->borrowed = false;
    return true;
}
