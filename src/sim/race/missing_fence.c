#include "sim/race/missing_fence.h"

#include "sim/device/describe.h"
#include "sim/race/report.h"

static bool fetches(const SbOp *op)
{
    return op->memory.idioms.fetches && !op->memory.idioms.seeds_swap;
}

bool sb_may_lack_fences(const SbDecodedKernel *decoded)
{
    bool has_flag = false, has_fetch = false;
    for (const SbOp *op = decoded->ops; op < decoded->ops + decoded->op_count; op++) {
        has_flag |= op->memory.idioms.learns_of_others;
        has_fetch |= fetches(op);
    }
    return has_flag && has_fetch;
}

/* The stamp in that part of the cell's history; its epoch is 0 if there is none that is unordered. */
static SbStamp unordered_stamp(const SbRaceCheck *check, SbHistory history)
{
    const SbStamp *stamps = check->page->stamps[history];
    return stamps && !sb_is_ordered(check, stamps[check->cell]) ? stamps[check->cell] : (SbStamp){0};
}

static bool is_signalled(const SbRaceCheck *check, SbStamp stamp)
{
    return sb_hb_view_covers(check->query.warp, check->lane, SB_SIGNALLED, stamp);
}

static const char *repair_for(const SbRaceCheck *check, SbStamp write)
{
    const char *fence = sb_common_scope(check, write) == SB_SCOPE_BLOCK ? "__threadfence_block()" : "__threadfence()";
    SbPool *pool = check->races->device->state.pool;
    if (sb_missing_acquire(check, write) < SB_SCOPE_COUNT)
        return sb_pool_printf(pool, "add %s after the flag is read, or read it with memory_order_acquire", fence);
    return sb_pool_printf(pool, "put %s between the write and the flag, and another after the flag is read", fence);
}

static SbFinding *describe(const SbRaceCheck *check, SbStamp write)
{
    SbSimDevice *device = check->races->device;
    SbPool *pool = device->state.pool;
    const SbAccess *access = check->access;
    bool is_volatile = access->op->memory.strength == SB_VOLATILE;
    SbSite *sites = SB_NEW(pool, SbSite, 3);
    sites[0] = sb_site_of_stamp(check->races, write, "atomic write");
    sites[1] = sb_site_of(access->warp, check->lane, access->op, is_volatile ? "volatile read" : "atomic read");
    sites[2] = sb_site_in(check->access->warp->grid, sb_block_races(check)->last_signal, "the flag");
    SbFinding *finding = SB_NEW(pool, SbFinding, 1);
    *finding = (SbFinding){
        .cause = SB_CAUSE_MISSING_FENCE,
        .note = is_volatile,
        .sites = sites,
        .site_count = 3,
        .subject = sb_region_name(device, access->region),
        .message = sb_pool_printf(pool, "%s is read after a flag has said that its writers are done, but may be stale",
                                  sb_element_name(device, access->region, (int64_t)sb_checked_offset(check))),
        .why =
            "atomics on different locations may take effect in any order, unless a release and an acquire order them",
        .repair = repair_for(check, write),
    };
    return finding;
}

void sb_check_fetch(const SbRaceCheck *check)
{
    const SbAccess *access = check->access;
    SbAccessSite *site = sb_stamp_site(check->races, check->stamp);
    const SbBlockRaces *block = sb_block_races(check);
    /* Reads of one location keep their order, so the flag itself cannot be stale. */
    if (!fetches(access->op) ||
        (block->last_signal && block->last_flag_address == sb_flag_at(check, check->lane, 0).address))
        return;
    for (SbHistory history = SB_LAST_WRITE; history <= SB_UNSEEN_UPDATE; history++) {
        SbStamp write = unordered_stamp(check, history);
        const SbOp *writer = write.epoch ? sb_stamp_site(check->races, write)->op : NULL;
        if (!writer || writer->memory.strength != SB_ATOMIC || (fetches(writer) && !writer->memory.idioms.replaces))
            continue;
        if (!is_signalled(check, write))
            site->is_unsynchronised = true;
        else if (!site->stale_read && block->last_signal)
            site->stale_read = describe(check, write);
    }
}

void sb_check_overtaken_fetches(const SbRaceCheck *check)
{
    if (fetches(check->access->op) && !check->access->op->memory.idioms.replaces)
        return;
    for (SbHistory history = SB_LAST_WRITE; history < SB_DISPLACED; history++) {
        SbStamp read = unordered_stamp(check, history);
        if (read.epoch && fetches(sb_stamp_site(check->races, read)->op) && !is_signalled(check, read))
            sb_stamp_site(check->races, read)->is_unsynchronised = true;
    }
}

/* One instruction has a site for each kind of access that it makes, as a compare-and-swap that fails or succeeds. */
void sb_report_missing_fences(SbRaces *races, const SbGrid *grid, uint32_t first_site)
{
    const SbAccessSite *sites = (const SbAccessSite *)(void *)races->sites->data, *end = sites + races->sites->len;
    g_autoptr(GHashTable) unsynchronised = g_hash_table_new(NULL, NULL);
    for (const SbAccessSite *site = sites + first_site; site < end; site++)
        if (site->grid == grid && site->is_unsynchronised)
            g_hash_table_add(unsynchronised, (void *)site->op);
    for (const SbAccessSite *site = sites + first_site; site < end; site++)
        if (site->grid == grid && site->stale_read && !g_hash_table_contains(unsynchronised, site->op))
            sb_state_report(&races->device->state, site->stale_read);
}
