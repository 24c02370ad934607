/* Numbers the places from which memory is accessed, since a stamp has room only for a number. */
#pragma once

#include "sim/race/check.h"

/* For a grid's `site_numbers`. */
GHashTable *sb_site_table_new(void);
uint32_t sb_site_look_up(SbRaces *races, const SbAccess *access, SbAccessKind kind, uint32_t *usual);

static inline uint32_t sb_site_number(SbRaces *races, const SbAccess *access, SbAccessKind kind)
{
    const SbGrid *grid = access->warp->grid;
    uint32_t *usual = &((const SbGridRaces *)grid->shadows[races->slot])->usual_sites[access->op - grid->decoded->ops];
    const SbAccessSite *site = &g_array_index(races->sites, SbAccessSite, *usual);
    bool is_usual =
        site->op == access->op && site->kind == kind && site->size == access->size && site->proxy == access->proxy &&
        site->call == (access->warp->has_called ? sb_calling_place(access->warp, sb_first_lane(access->lanes)) : NULL);
    return is_usual ? *usual : sb_site_look_up(races, access, kind, usual);
}
