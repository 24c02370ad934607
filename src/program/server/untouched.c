#include "program/server/untouched.h"

#include <sys/mman.h>
#include <unistd.h>

#include "sim/taint/undefined_host.h"

/* Each look costs time in proportion to the size, so an allocation that is never used in full is given up on. */
enum { MOST_LOOKS = 256 };

/* The caller frees it. The low bit of each byte says whether that page has been touched. NULL if that is not known. */
static uint8_t *touched_pages(const SbAllocation *allocation, size_t count)
{
    g_autofree uint8_t *pages = g_malloc(count);
    return mincore(allocation->mapping, allocation->mapping_size, pages) == 0 ? g_steal_pointer(&pages) : NULL;
}

/* Returns whether all of it is defined. */
static gboolean refresh(void *key, G_GNUC_UNUSED void *value, void *data)
{
    SbAllocation *allocation = key;
    const SbProcess *process = data;
    SbRegion *region = allocation->region;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), count = (region->size + page - 1) / page, touched = 0;
    g_autofree uint8_t *pages = allocation->looks++ < MOST_LOOKS ? touched_pages(allocation, count) : NULL;
    for (uint64_t i = 0; i < count; i++)
        touched += !pages || pages[i] & 1;
    for (uint64_t first = 0, end; touched > allocation->touched_pages && first < count; first = end + 1) {
        for (end = first; end < count && (!pages || pages[end] & 1);)
            end++;
        if (end > first)
            sb_undefined_define(process->undefined, region, first * page, MIN(end * page, region->size) - first * page);
    }
    allocation->touched_pages = touched;
    return touched == count;
}

void sb_untouched_add(SbProcess *process, SbAllocation *allocation)
{
    allocation->region->starts_undefined = true;
    g_hash_table_add(process->untouched, allocation);
}

void sb_untouched_refresh(SbProcess *process)
{
    g_hash_table_foreach_remove(process->untouched, refresh, process);
}
