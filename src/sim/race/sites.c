#include "sim/race/sites.h"

#include "sim/device/describe.h"

static guint hash_site(const void *key)
{
    const SbAccessSite *site = key;
    return (guint)sb_mix(GPOINTER_TO_SIZE(site->op) * 31 + GPOINTER_TO_SIZE(site->call) + site->kind);
}

static gboolean same_site(const void *left, const void *right)
{
    const SbAccessSite *a = left, *b = right;
    return a->op == b->op && a->call == b->call && a->kind == b->kind && a->size == b->size && a->proxy == b->proxy;
}

GHashTable *sb_site_table_new(void)
{
    return g_hash_table_new_full(hash_site, same_site, g_free, NULL);
}

uint32_t sb_site_look_up(SbRaces *races, const SbAccess *access, SbAccessKind kind, uint32_t *usual)
{
    const SbWarp *warp = access->warp;
    GHashTable *numbers = ((const SbGridRaces *)warp->grid->shadows[races->slot])->site_numbers;
    unsigned lane = sb_first_lane(access->lanes);
    SbAccessSite site = {warp->grid,
                         access->op,
                         .call = sb_calling_place(warp, lane),
                         .kind = kind,
                         .size = access->size,
                         .proxy = access->proxy,
                         .channel = access->channel.kind};
    *usual = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &site));
    if (*usual)
        return *usual;
    if (races->sites->len == 1 << SB_SITE_BITS) {
        sb_state_exhaust(&races->device->state, "numbers for memory instructions");
        return 1;
    }
    site.place = sb_place_of(warp, lane, access->op);
    *usual = races->sites->len;
    g_array_append_val(races->sites, site);
    g_hash_table_insert(numbers, g_memdup2(&site, sizeof site), GUINT_TO_POINTER(*usual));
    return *usual;
}
