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
    if (site->kind == SB_ACCESS_READ && sb_agent_of(site->op) != SB_AGENT_THREAD)
        return "asynchronous read";
    return actions[site->kind][site->op->memory.strength];
}

static bool reads(const SbAccessSite *site)
{
    return site->kind == SB_ACCESS_READ || site->kind == SB_ACCESS_UPDATE;
}

static SbFinding describe(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict)
{
    SbSimDevice *device = check->races->device;
    SbPool *pool = device->state.pool;
    const SbAccess *access = check->access;
    const SbAccessSite *first = sb_stamp_site(check->races, earlier),
                       *second = sb_stamp_site(check->races, check->stamp);
    const char *thread =
        sb_thread_text(first->grid, sb_hb_actor(check->races->relation, earlier)->block_id, earlier.thread);
    SbSite *sites = SB_NEW(pool, SbSite, 2);
    sites[0] = sb_site_at(device, first->place, sb_pool_printf(pool, "%s by %s", action_of(first), thread));
    sites[1] = sb_site_of(access->warp, check->lane, access->op, action_of(second));
    SbAdvice advice = sb_advise(check, earlier, conflict);
    return (SbFinding){
        .cause = SB_CAUSE_DATA_RACE,
        .note = sb_conflict_is_note(conflict),
        .sites = sites,
        .site_count = 2,
        .subject = sb_region_name(device, access->region),
        .message = sb_pool_printf(pool, "unordered %s and %s of %s, in %s memory", action_of(first), action_of(second),
                                  sb_element_name(device, access->region, (int64_t)sb_checked_offset(check)),
                                  access->region->space == SB_SPACE_SHARED ? "shared" : "global"),
        .why = advice.why,
        .repair = advice.repair,
    };
}

typedef struct {
    size_t finding;
    bool within_warp; /* the only threads seen so far */
} Reported;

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
    bool within_warp = earlier.thread / SB_WARP_SIZE == check->access->warp->index &&
                       sb_common_scope(check, earlier) == SB_SCOPE_BLOCK;
    Reported *reported = g_hash_table_lookup(races->reported, key);
    if (reported) {
        state->findings.items[reported->finding].count++;
    } else {
        SbFinding finding = describe(check, earlier, conflict);
        size_t known = state->findings.count;
        g_hash_table_insert(races->reported, key, reported = g_new(Reported, 1));
        *reported = (Reported){sb_state_report(state, &finding), within_warp};
        reported->within_warp |= reported->finding < known;
        state->has_raced |= !state->policy->has_waivers && conflict == SB_CONFLICT_RACE &&
                            (reads(sb_stamp_site(races, earlier)) || reads(sb_stamp_site(races, check->stamp)));
    }
    if (reported->within_warp && !within_warp && conflict == SB_CONFLICT_RACE) {
        reported->within_warp = false;
        SbFinding *listed = &state->findings.items[reported->finding];
        if (strstr(listed->repair, "__syncwarp"))
            widen(listed, describe(check, earlier, conflict));
    }
    if (races->racing_reads && !sb_conflict_is_note(conflict))
        sb_note_racing_read(races->racing_reads, check, earlier, reported->finding);
}
