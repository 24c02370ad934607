#include "sim/race/report.h"

#include "sim/device/describe.h"
#include "sim/race/advice.h"
#include "sim/race/racing_reads.h"

static const char *action_of(const SbAccessSite *site)
{
    static const char *const actions[][3] = {
        [SB_ACCESS_READ] = {"read", "volatile read", "atomic read"},
        [SB_ACCESS_WRITE] = {"write", "volatile write", "atomic write"},
        [SB_ACCESS_UPDATE] = {"atomic update", "atomic update", "atomic update"},
        [SB_ACCESS_ASYNC] = {"asynchronous copy", "asynchronous copy", "asynchronous copy"},
    };
    static const char *const asynchronous[] = {[SB_ACCESS_READ] = "asynchronous read",
                                               [SB_ACCESS_WRITE] = "asynchronous write",
                                               [SB_ACCESS_UPDATE] = "asynchronous reduction",
                                               [SB_ACCESS_ASYNC] = "asynchronous write"};
    if (site->proxy == SB_PROXY_TENSOR_MAP)
        return "read as a tensor map";
    if (site->op->kind == SB_OP_FREE)
        return "free";
    if (site->op->kind == SB_OP_TEXTURE)
        return sb_site_writes(site)            ? "surface write"
               : site->op->texture->on_surface ? "surface read"
                                               : "texture fetch";
    bool copies = site->op->kind == SB_OP_COPY || site->op->kind == SB_OP_BULK_COPY;
    if ((site->channel || copies) && !(copies && site->kind == SB_ACCESS_ASYNC))
        return asynchronous[site->kind];
    return actions[site->kind][site->op->memory.strength];
}

SbSite sb_site_of_stamp(const SbRaces *races, SbStamp stamp, const char *action)
{
    const SbAccessSite *site = sb_stamp_site(races, stamp);
    const char *thread = sb_thread_text(site->grid, sb_hb_actor(races->relation, stamp)->block_id, stamp.thread);
    return sb_site_in(site->grid, site->place,
                      sb_pool_printf(races->device->state.pool, "%s by %s", action ? action : action_of(site), thread));
}

static bool reads(const SbAccessSite *site)
{
    return site->kind == SB_ACCESS_READ || site->kind == SB_ACCESS_UPDATE;
}

static const char *headline(SbConflict conflict)
{
    return conflict == SB_CONFLICT_NO_PROXY_FENCE || conflict == SB_CONFLICT_NO_MAP_FENCE ? "no proxy fence between"
           : conflict == SB_CONFLICT_NO_TCGEN05_FENCE                                     ? "no tcgen05.fence between"
                                                                                          : "unordered";
}

static SbFinding describe(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict, SbAdvice advice)
{
    SbSimDevice *device = check->races->device;
    SbPool *pool = device->state.pool;
    const SbAccess *access = check->access;
    const SbAccessSite *first = sb_stamp_site(check->races, earlier),
                       *second = sb_stamp_site(check->races, check->stamp);
    SbSite *sites = SB_NEW(pool, SbSite, 2);
    sites[0] = sb_site_of_stamp(check->races, earlier, NULL);
    sites[1] = sb_site_of(access->warp, check->lane, access->op, action_of(second));
    return (SbFinding){
        .cause = first->grid == second->grid ? SB_CAUSE_DATA_RACE : SB_CAUSE_STREAM_RACE,
        .note = sb_conflict_is_note(conflict),
        .sites = sites,
        .site_count = 2,
        .subject = sb_region_name(device, access->region),
        .message = sb_pool_printf(pool, "%s %s and %s of %s, in %s memory", headline(conflict), action_of(first),
                                  action_of(second),
                                  sb_element_name(device, access->region, (int64_t)sb_checked_offset(check)),
                                  access->region->space == SB_SPACE_SHARED ? "shared"
                                  : access->region->block                  ? "tensor"
                                                                           : "global"),
        .why = advice.why,
        .repair = advice.repair,
    };
}

/* A __syncwarp() would repair only part of a race that also spans warps, so the wider case takes the finding over. */
static void widen(SbFinding *listed, SbFinding wider)
{
    listed->why = wider.why;
    listed->repair = wider.repair;
    listed->message = wider.message;
    listed->sites = wider.sites;
}

void sb_report_conflict(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict)
{
    SbRaces *races = check->races;
    SbRunState *state = &races->device->state;
    void *key = GSIZE_TO_POINTER(((size_t)conflict << SB_SITE_BITS | earlier.site) << SB_SITE_BITS | check->stamp.site);
    void *listed;
    if (g_hash_table_lookup_extended(races->reported, key, NULL, &listed)) {
        state->findings.items[GPOINTER_TO_SIZE(listed)].count++;
    } else {
        /* A program may make the same finding in each of a million launches, so its texts do not stay. */
        SbPool *lasting = state->pool;
        g_autoptr(SbPool) scratch = sb_pool_new();
        state->pool = scratch;
        SbAdvice advice = sb_advise(check, earlier, conflict);
        SbFinding finding = describe(check, earlier, conflict, advice);
        state->pool = lasting;
        size_t known = state->findings.count;
        g_hash_table_insert(races->reported, key, listed = GSIZE_TO_POINTER(sb_state_report(state, &finding)));
        if (advice.repair == sb_syncwarp_repair && state->findings.count > known)
            g_hash_table_add(races->within_warp, listed);
        state->has_raced |= !state->policy->has_waivers && conflict == SB_CONFLICT_RACE &&
                            (reads(sb_stamp_site(races, earlier)) || reads(sb_stamp_site(races, check->stamp)));
    }
    size_t index = GPOINTER_TO_SIZE(listed);
    if (conflict == SB_CONFLICT_RACE && !sb_in_same_warp(check, earlier) &&
        g_hash_table_remove(races->within_warp, listed))
        widen(&state->findings.items[index], describe(check, earlier, conflict, sb_advise(check, earlier, conflict)));
    if (races->racing_reads && !sb_conflict_is_note(conflict))
        sb_note_racing_read(races->racing_reads, check, earlier, index);
}
