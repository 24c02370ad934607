#include "sim/race/shadow.h"

enum { COARSEST_SHIFT = 4 };

static size_t cell_count(const SbRegion *region, unsigned shift)
{
    return sb_align_up(MIN(region->size, SB_PAGE_SIZE), 1 << COARSEST_SHIFT) >> shift;
}

SbStamp *sb_shadow_add_history(const SbRegion *region, SbShadowPage *page, SbHistory history)
{
    return page->stamps[history] = sb_arena_allocate(region->arena, cell_count(region, page->shift) * sizeof(SbStamp));
}

static bool refine(const SbRegion *region, SbShadowPage *page, unsigned shift)
{
    SbShadowPage fine = {.shift = shift, .used = true};
    for (SbHistory history = 0; history < SB_HISTORY; history++) {
        if (!page->stamps[history])
            continue;
        if (!sb_shadow_add_history(region, &fine, history))
            return false;
        for (size_t cell = 0; cell < cell_count(region, shift); cell++)
            fine.stamps[history][cell] = page->stamps[history][cell >> (page->shift - shift)];
    }
    *page = fine;
    return true;
}

SbShadowPage *sb_shadow_make_page(SbRegion *region, size_t slot, uint64_t offset, uint32_t size)
{
    uint64_t pages = region->size / SB_PAGE_SIZE + 1;
    if (!region->shadows[slot])
        region->shadows[slot] = sb_arena_allocate(region->arena, (pages / SB_PAGES_PER_TABLE + 1) * sizeof(void *));
    if (!region->shadows[slot])
        return NULL;
    SbShadowPage **table = (SbShadowPage **)region->shadows[slot] + offset / SB_PAGE_SIZE / SB_PAGES_PER_TABLE;
    if (!*table)
        *table = sb_arena_allocate(region->arena, MIN(pages, SB_PAGES_PER_TABLE) * sizeof(SbShadowPage));
    if (!*table)
        return NULL;
    SbShadowPage *page = *table + offset / SB_PAGE_SIZE % SB_PAGES_PER_TABLE;
    unsigned shift = MIN(__builtin_ctz(size), COARSEST_SHIFT);
    if (!page->used)
        *page = (SbShadowPage){.shift = shift, .used = true};
    return shift >= page->shift || refine(region, page, shift) ? page : NULL;
}
