#include "sim/taint/undefined_state.h"

SbUndefinedShadow *sb_undefined_new_shadow(SbUndefined *checker, SbRegion *region)
{
    bool starts_undefined = region->starts_undefined && !checker->follows_races;
    uint8_t *marks = sb_arena_allocate(region->arena, region->size);
    SbUndefinedShadow *shadow = marks ? SB_NEW(region->arena->pool, SbUndefinedShadow, 1) : NULL;
    if (shadow)
        *shadow = (SbUndefinedShadow){.marks = marks, .base = starts_undefined ? UINT8_MAX : 0};
    return region->shadows[checker->slot] = shadow;
}

void sb_set_origin(SbUndefined *checker, SbRegion *region, uint64_t offset, uint64_t size, SbTaintOrigin origin)
{
    SbUndefinedShadow *shadow = region->shadows[checker->slot];
    if (!shadow->origins)
        shadow->origins = sb_arena_allocate(region->arena, sb_origins_size(region));
    for (uint64_t word = offset / SB_ORIGIN_WORD; shadow->origins && word * SB_ORIGIN_WORD < offset + size; word++)
        shadow->origins[word] = origin;
}

SbUndefinedRows *sb_undefined_rows(SbUndefined *checker, SbWarp *warp)
{
    SbUndefinedRows *rows = warp->shadows[checker->slot];
    if (!rows) {
        rows = SB_NEW(warp->grid->arena->pool, SbUndefinedRows, 1);
        rows->taints = SB_NEW(warp->grid->arena->pool, SbTaint, warp->grid->decoded->row_count);
        rows->bits = sb_arena_allocate(warp->grid->arena, (uint64_t)warp->grid->decoded->row_count * SB_ROW_SIZE);
        if (!rows->bits)
            return NULL;
    }
    rows->in_use = true;
    warp->traced |= 1 << checker->slot;
    return warp->shadows[checker->slot] = rows;
}

SbTaintOrigin sb_new_origin(SbUndefined *checker, SbUndefinedSource source, const SbWarp *warp, unsigned lane,
                            const SbOp *op, const SbRegion *region, uint64_t offset)
{
    const SbSimDevice *device = checker->device;
    /* A place is larger than there are sources, so each pair has an address of its own. */
    void *place = source == SB_FROM_RACE ? (char *)op : (char *)sb_place_of(warp, lane, op) + source;
    SbTaintOrigin origin = GPOINTER_TO_UINT(g_hash_table_lookup(checker->origins, place));
    if (origin)
        return origin;
    SbFirstRead read = {.site = sb_site_of(warp, lane, op, source == SB_FROM_ABSENT_LANE ? "shuffle" : "read"),
                        .source = source,
                        .kernel = warp->grid->decoded,
                        .op = op,
                        .element = "a variable"};
    if (region) {
        read.subject = sb_region_name(device, region);
        read.element =
            region->space == SB_SPACE_LOCAL ? "a local variable" : sb_element_name(device, region, (int64_t)offset);
    }
    g_array_append_val(checker->reads, read);
    g_hash_table_insert(checker->origins, place, GUINT_TO_POINTER(checker->reads->len - 1));
    return checker->reads->len - 1;
}

SbTaintOrigin sb_stored_origin(SbUndefined *checker, const SbWarp *warp, unsigned lane, const SbOp *op,
                               const SbRegion *region, uint64_t offset)
{
    g_assert(region);
    const SbUndefinedShadow *shadow = region->shadows[checker->slot];
    while (shadow->marks[offset] == shadow->base)
        offset++;
    if (shadow->origins && shadow->origins[offset / SB_ORIGIN_WORD])
        return shadow->origins[offset / SB_ORIGIN_WORD];
    return shadow->unknown ? SB_ORIGIN_UNKNOWN : sb_new_origin(checker, SB_FROM_MEMORY, warp, lane, op, region, offset);
}
