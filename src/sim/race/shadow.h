/* Shadow memory, made page by page as it is touched.
 *
 * Each cell remembers its last write, and a few other accesses. Of its unordered reads it keeps the two that lie
 * farthest apart (in different blocks, else warps, else lanes), so that no writer is ordered after both by a barrier
 * that leaves out the rest. Every stamp is a real access, so forgetting can hide a race but never invent one. */
#pragma once

#include "sim/device/memory.h"
#include "sim/race/happens_before.h"

typedef enum {
    SB_LAST_WRITE,
    SB_UNSEEN_UPDATE, /* an atomic before the last write, which that one did not look at; the farthest from it */
    SB_READS,         /* two */
    SB_FLAG_READS = SB_READS + 2,     /* two atomic or polling reads, since the last write */
    SB_DISPLACED = SB_FLAG_READS + 2, /* the plain or block-scoped write that atomics have overwritten */
    SB_HISTORY,
} SbHistory;

/* A region's slot has a directory of tables of pages, so that a small part of a large one costs little. */
enum { SB_PAGE_SIZE = 2048, SB_PAGES_PER_TABLE = 64 };

/* A page's cells are as large as the narrowest access to it, so they are exact to the byte. */
typedef struct {
    bool used;
    unsigned shift;
    SbStamp *stamps[SB_HISTORY]; /* NULL until needed */
} SbShadowPage;

SbShadowPage *sb_shadow_make_page(SbRegion *region, size_t slot, uint64_t offset, uint32_t size);

/* The page that holds the offset, with cells of at most `size` bytes. `slot` is the checker's. NULL if there is no
 * room. */
SB_INLINE SbShadowPage *sb_shadow_page(SbRegion *region, size_t slot, uint64_t offset, uint32_t size)
{
    SbShadowPage **tables = region->shadows[slot];
    SbShadowPage *table = tables ? tables[offset / SB_PAGE_SIZE / SB_PAGES_PER_TABLE] : NULL;
    SbShadowPage *page = table ? table + offset / SB_PAGE_SIZE % SB_PAGES_PER_TABLE : NULL;
    return page && page->used && size >> page->shift ? page : sb_shadow_make_page(region, slot, offset, size);
}

/* NULL if there is no room. */
SbStamp *sb_shadow_add_history(const SbRegion *region, SbShadowPage *page, SbHistory history);
