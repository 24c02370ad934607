#include "sim/race/report.h"

#include "sim/device/describe.h"

typedef struct {
    const char *why, *repair;
} Advice;

static const Advice fixed_advice[] = {
    [SB_CONFLICT_NO_PROXY_FENCE] =
        {"a bulk copy uses the async proxy, which no barrier or ordinary fence orders after a thread's write",
         "put fence.proxy.async (cuda::ptx::fence_proxy_async) after the write, before the barrier that leads to the "
         "copy"},
    [SB_CONFLICT_SAME_VALUE] = {"they store the same value, so their order does not matter", NULL},
    [SB_CONFLICT_POLLED_FLAG] =
        {"this is a volatile flag that a thread polls; with fences on both sides it synchronises",
         "cuda::atomic_ref, with release and acquire, says the same within the rules"},
    [SB_CONFLICT_UNFENCED_VOLATILE] =
        {"the writer fenced before it set a flag, and the reader saw that flag but has no "
         "fence of its own; because the read bypasses the cache, it works in practice",
         "add __threadfence() after the flag is read"},
    [SB_CONFLICT_FIRST_GUESS] = {"the read only gives a compare-and-swap loop its first guess",
                                 "a relaxed atomic load says the same within the rules"},
};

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

static Advice advise_across_blocks(const SbRaceCheck *check, const SbAccessSite *first)
{
    const SbAccessSite *second = sb_stamp_site(check->races, check->stamp);
    bool one_is_atomic = first->op->memory.strength == SB_ATOMIC || second->op->memory.strength == SB_ATOMIC;
    const SbWarp *warp = check->access->warp;
    const SbPlace *flag = ((const SbBlockRaces *)warp->block->shadows[check->races->slot])->last_flag;
    const SbPlace *block_fence = ((const SbGridRaces *)warp->grid->shadows[check->races->slot])->block_fence;
    bool one_is_the_flag = flag == first->place || flag == second->place;
    const SbSimDevice *device = check->races->device;
    if (first->grid != second->grid)
        return (Advice){"the threads are in different grids, and neither launch is ordered after the other",
                        "launch both in one stream, or make the second wait for an event after the first"};
    if (flag && block_fence)
        return (Advice){
            sb_pool_printf(device->state.pool,
                           "the threads are in different blocks, and the fence at line %d reaches only its own block",
                           block_fence->at.line),
            "use __threadfence(), not __threadfence_block(), before the flag is set and after it is read"};
    if (flag && !(one_is_atomic && one_is_the_flag))
        return (Advice){
            sb_pool_printf(device->state.pool,
                           "the threads are in different blocks, and the flag or lock at line %d does not "
                           "order them: the first access is not followed by a release at device scope",
                           flag->at.line),
            "the first thread needs __threadfence() between its access and setting the flag (and a "
            "__syncthreads() if another thread sets it); the second needs __threadfence() after reading the flag"};
    if (one_is_atomic)
        return (Advice){"only one of the two is atomic, and the threads are in different blocks, which __syncthreads() "
                        "does not order",
                        "make both atomic, or move the plain access to a launch of its own"};
    return (Advice){
        "the threads are in different blocks, which run in any order, and which __syncthreads() does not order",
        "give each element to one thread, use an atomic, or split the work into two launches"};
}

/* NULL unless the stamp is that of a copy which nobody in the block has waited for. */
static const Advice *advise_on_copy(const SbRaceCheck *check, SbStamp earlier)
{
    static const Advice unawaited = {
        "the copy goes on until its thread has waited for it, and that thread has not",
        "wait for the copy's group (__pipeline_wait_prior, cp.async.wait_group), then __syncthreads()"};
    static const Advice on_barrier = {
        "the copy goes on until its barrier's phase completes, and this thread has not waited for that",
        "wait on the copy's barrier first"};
    if (earlier.agent == SB_AGENT_THREAD || sb_common_scope(check, earlier) != SB_SCOPE_BLOCK)
        return NULL;
    const SbHbCopies *copies = &check->query.block->warps[earlier.thread / SB_WARP_SIZE].copies;
    unsigned lane = earlier.thread % SB_WARP_SIZE;
    if (earlier.agent == SB_AGENT_BULK_COPY)
        return &on_barrier;
    return earlier.epoch < copies->complete[SB_TO_THREAD][lane] ? NULL
           : earlier.epoch < copies->signalled[lane]            ? &on_barrier
                                                                : &unawaited;
}

static Advice advise(const SbRaceCheck *check, SbStamp earlier)
{
    const SbWarp *warp = check->access->warp;
    const SbMemoryUse *first = &sb_stamp_site(check->races, earlier)->op->memory, *second = &check->access->op->memory;
    const Advice *on_copy = advise_on_copy(check, earlier);
    if (on_copy)
        return *on_copy;
    if (first->strength == SB_ATOMIC && second->strength == SB_ATOMIC)
        return (Advice){"an atomic at block scope is not atomic for a thread of another block",
                        "widen the scope to the device: atomicAdd, not atomicAdd_block"};
    static const char unacquired[] =
        "the first thread released its access with a fence and a flag, and the second saw the "
        "flag, but never acquired it";
    if (sb_hb_view_covers(check->query.warp, check->lane, SB_ACQUIRABLE + SB_SCOPE_DEVICE, earlier))
        return (Advice){unacquired, "add __threadfence() after the flag is read, or read it with memory_order_acquire"};
    if (sb_missing_acquire(check, earlier) == SB_SCOPE_BLOCK)
        return (Advice){unacquired,
                        "add __threadfence_block() after the flag is read, or read it with memory_order_acquire"};
    if (sb_common_scope(check, earlier) != SB_SCOPE_BLOCK)
        return advise_across_blocks(check, sb_stamp_site(check->races, earlier));
    if (earlier.site == check->stamp.site && !check->query.is_private)
        return (Advice){"two threads reach the same element with one instruction, and either may come last",
                        "give each element to one thread, or use an atomic"};
    if (earlier.thread / SB_WARP_SIZE == warp->index)
        return (Advice){
            "lanes of a warp are separate threads, and neither lockstep, volatile, shuffles nor votes order their "
            "accesses",
            "put __syncwarp() between the two (__syncthreads() if other warps take part), or use an atomic"};
    return (Advice){"the threads are in different warps of one block, and no barrier lies between the accesses",
                    "put __syncthreads() between the two, or use an atomic"};
}

static size_t add_finding(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict)
{
    SbSimDevice *device = check->races->device;
    const SbAccess *access = check->access;
    const SbAccessSite *first = sb_stamp_site(check->races, earlier),
                       *second = sb_stamp_site(check->races, check->stamp);
    const char *thread =
        sb_thread_text(first->grid, sb_hb_actor(check->races->relation, earlier)->block_id, earlier.thread);
    SbSite sites[] = {
        sb_site_at(device, first->place, sb_pool_printf(device->state.pool, "%s by %s", action_of(first), thread)),
        sb_site_of(access->warp, check->lane, access->op, action_of(second)),
    };
    uint64_t offset = access->offsets[check->lane];
    offset += (check->cell << check->page->shift) - offset % SB_PAGE_SIZE;
    device->state.has_raced |=
        !device->policy.has_waivers && conflict == SB_CONFLICT_RACE && (reads(first) || reads(second));
    Advice advice = conflict == SB_CONFLICT_RACE ? advise(check, earlier) : fixed_advice[conflict];
    return sb_state_report(
        &device->state,
        &(SbFinding){
            .cause = SB_CAUSE_DATA_RACE,
            .note = sb_conflict_is_note(conflict),
            .sites = sites,
            .site_count = 2,
            .subject = sb_region_name(device, access->region),
            .message = sb_pool_printf(device->state.pool, "unordered %s and %s of %s, in %s memory", action_of(first),
                                      action_of(second), sb_element_name(device, access->region, (int64_t)offset),
                                      access->region->space == SB_SPACE_SHARED ? "shared" : "global"),
            .why = advice.why,
            .repair = advice.repair,
        });
}

void sb_report_conflict(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict)
{
    SbRaces *races = check->races;
    void *key = GSIZE_TO_POINTER(((size_t)conflict << SB_SITE_BITS | earlier.site) << SB_SITE_BITS | check->stamp.site);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(races->reported, key));
    if (number)
        races->device->state.findings.items[number - 1].count++;
    else
        g_hash_table_insert(races->reported, key, GSIZE_TO_POINTER(add_finding(check, earlier, conflict) + 1));
}
