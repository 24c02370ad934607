/* Shadow memory, made page by page as it is touched. */
#include "sim/race/detector.h"

enum { COARSEST_SHIFT = 4 };

static void *allocate(SbRaces *races, const SbRegion *region, uint64_t size)
{
    SbMachine *machine = races->order.machine;
    return sb_machine_allocate(machine, region->space == SB_SPACE_SHARED ? machine->launch_pool : machine->pool, size);
}

static size_t cell_count(const SbRegion *region, unsigned shift)
{
    return sb_align_up(MIN(region->size, SB_PAGE_SIZE), 1 << COARSEST_SHIFT) >> shift;
}

SbStamp *sb_shadow_add_history(SbRaces *races, const SbRegion *region, SbShadowPage *page, SbHistory history)
{
    return page->stamps[history] = allocate(races, region, cell_count(region, page->shift) * sizeof(SbStamp));
}

static bool refine(SbRaces *races, const SbRegion *region, SbShadowPage *page, unsigned shift)
{
    SbShadowPage fine = {.shift = shift, .used = true};
    for (SbHistory history = 0; history < SB_HISTORY; history++) {
        if (!page->stamps[history])
            continue;
        if (!sb_shadow_add_history(races, region, &fine, history))
            return false;
        for (size_t cell = 0; cell < cell_count(region, shift); cell++)
            fine.stamps[history][cell] = page->stamps[history][cell >> (page->shift - shift)];
    }
    *page = fine;
    return true;
}

SbShadowPage *sb_shadow_page(SbRaces *races, SbRegion *region, uint64_t offset, uint32_t size)
{
    void **pages = &region->shadows[races->order.slot];
    if (!*pages)
        *pages = allocate(races, region, (region->size / SB_PAGE_SIZE + 1) * sizeof(SbShadowPage));
    if (!*pages)
        return NULL;
    SbShadowPage *page = (SbShadowPage *)*pages + offset / SB_PAGE_SIZE;
    unsigned shift = MIN(__builtin_ctz(size), COARSEST_SHIFT);
    if (!page->used)
        *page = (SbShadowPage){.shift = shift, .used = true};
    return shift >= page->shift || refine(races, region, page, shift) ? page : NULL;
}
