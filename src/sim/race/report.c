/* Puts a conflict into words: who did what, why nothing orders it, and what would. */
#include "sim/race/detector.h"

typedef struct {
    const char *why, *repair;
} Advice;

static const Advice notes[] = {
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
    bool one_is_the_flag = check->block->flag_place == first->place || check->block->flag_place == second->place;
    const SbOrder *order = &check->races->order;
    const SbMachine *machine = order->machine;
    const SbLocation *places = machine->image->places;
    if (check->block->flag_place && order->block_fence_place)
        return (Advice){
            sb_pool_printf(machine->pool,
                           "the threads are in different blocks, and the fence at line %d reaches only its own block",
                           places[order->block_fence_place].line),
            "use __threadfence(), not __threadfence_block(), before the flag is set and after it is read"};
    if (check->block->flag_place && !(one_is_atomic && one_is_the_flag))
        return (Advice){
            sb_pool_printf(machine->pool,
                           "the threads are in different blocks, and the flag or lock at line %d does not "
                           "order them: the first access is not followed by a release at device scope",
                           places[check->block->flag_place].line),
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

static Advice advise(const SbRaceCheck *check, SbStamp earlier)
{
    const SbOrder *order = &check->races->order;
    const SbWarp *warp = check->access->warp;
    const SbMemoryUse *first = &sb_stamp_site(check->races, earlier)->op->memory, *second = &check->access->op->memory;
    if (earlier.channel == SB_CHANNEL_PENDING)
        return (Advice){"the copy writes until its thread has waited for it, and that thread has not",
                        "wait for the copy's group (__pipeline_wait_prior, cp.async.wait_group), then __syncthreads()"};
    if (earlier.channel)
        return (Advice){"the copy writes until its barrier's phase completes, and this thread has not waited for that",
                        "wait on the copy's barrier first"};
    if (first->strength == SB_ATOMIC && second->strength == SB_ATOMIC)
        return (Advice){"an atomic at block scope is not atomic for a thread of another block",
                        "widen the scope to the device: atomicAdd, not atomicAdd_block"};
    static const char unacquired[] =
        "the first thread released its access with a fence and a flag, and the second saw the "
        "flag, but never acquired it";
    if (sb_order_covers(order, warp, check->lane, SB_SEEN + SB_SCOPE_DEVICE, earlier))
        return (Advice){unacquired, "add __threadfence() after the flag is read, or read it with memory_order_acquire"};
    if (sb_order_covers(order, warp, check->lane, SB_SEEN + SB_SCOPE_BLOCK, earlier))
        return (Advice){unacquired,
                        "add __threadfence_block() after the flag is read, or read it with memory_order_acquire"};
    if (!sb_in_same_block(check, earlier))
        return advise_across_blocks(check, sb_stamp_site(check->races, earlier));
    if (earlier.site == check->stamp.site && !check->is_shared)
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

static size_t add_finding(const SbRaceCheck *check, SbStamp earlier, SbConflict verdict)
{
    const SbOrder *order = &check->races->order;
    SbMachine *machine = order->machine;
    const SbAccess *access = check->access;
    const SbAccessSite *first = sb_stamp_site(check->races, earlier),
                       *second = sb_stamp_site(check->races, check->stamp);
    const char *thread =
        sb_thread_text(machine, g_array_index(order->ids, SbDim, sb_stamp_block(order, earlier)), earlier.thread);
    SbSite sites[] = {
        sb_site_at(machine, first->place, sb_pool_printf(machine->pool, "%s by %s", action_of(first), thread)),
        sb_site_of(access->warp, check->lane, access->op, action_of(second)),
    };
    uint64_t offset = access->offsets[check->lane];
    offset += (check->cell << check->page->shift) - offset % SB_PAGE_SIZE;
    machine->has_raced |= !machine->has_waivers && verdict == SB_CONFLICT_RACE && (reads(first) || reads(second));
    Advice advice = verdict == SB_CONFLICT_RACE ? advise(check, earlier) : notes[verdict];
    return sb_machine_report(
        machine,
        &(SbFinding){
            .cause = SB_CAUSE_DATA_RACE,
            .note = verdict != SB_CONFLICT_RACE,
            .sites = sites,
            .site_count = 2,
            .subject = sb_region_name(machine, access->region),
            .message = sb_pool_printf(machine->pool, "unordered %s and %s of %s, in %s memory", action_of(first),
                                      action_of(second), sb_element_name(machine, access->region, (int64_t)offset),
                                      check->is_shared ? "shared" : "global"),
            .why = advice.why,
            .repair = advice.repair,
        });
}

void sb_report_conflict(const SbRaceCheck *check, SbStamp earlier, SbConflict verdict)
{
    SbRaces *races = check->races;
    void *key = GSIZE_TO_POINTER((size_t)verdict << 32 | (size_t)earlier.site << 16 | check->stamp.site);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(races->reported, key));
    if (number)
        races->order.machine->findings.items[number - 1].count++;
    else
        g_hash_table_insert(races->reported, key, GSIZE_TO_POINTER(add_finding(check, earlier, verdict) + 1));
}
