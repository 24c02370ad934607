#include "sim/race/advice.h"

const char sb_syncwarp_repair[] =
    "put __syncwarp() between the two (__syncthreads() if other warps take part), or use an atomic";

static const SbAdvice fixed_advice[] = {
    [SB_CONFLICT_NO_PROXY_FENCE] = {"bulk copies and tensor cores use the async proxy, which no barrier or ordinary "
                                    "fence orders after a thread's access",
                                    "put fence.proxy.async (cuda::ptx::fence_proxy_async) after the first access, "
                                    "before the barrier that leads to the second"},
    [SB_CONFLICT_NO_MAP_FENCE] = {"a copy reads its map through the tensormap proxy, whose cache may keep the old one",
                                  "put fence.proxy.tensormap::generic.release after the write, and .acquire on this "
                                  "map's address before the copy, in the block that copies"},
    [SB_CONFLICT_STALE_TEXTURE] = {"the texture cache is not coherent with writes by the same launch",
                                   "read it in a later launch, or through a pointer"},
    [SB_CONFLICT_NO_TCGEN05_FENCE] = {"a barrier orders the two, but the manual also asks for a fence that keeps the "
                                      "second from being moved before it",
                                      "put tcgen05.fence::after_thread_sync after the wait"},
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

static const SbAdvice channel_advice[] = {
    [SB_CHANNEL_MBARRIER] =
        {"the copy goes on until its barrier's phase completes, and this thread has not waited for that",
         "wait on the copy's barrier first"},
    [SB_CHANNEL_BULK_READS] = {"a bulk copy reads its source until the thread that issued it has waited for its group",
                               "in that thread, cp.async.bulk.commit_group and cp.async.bulk.wait_group.read; then a "
                               "barrier, if other threads use the memory"},
    [SB_CHANNEL_BULK_WRITES] = {"a bulk copy writes until the thread that issued it has waited for its group, and a "
                                "wait with .read does not cover that",
                                "in that thread, cp.async.bulk.commit_group and cp.async.bulk.wait_group; then a "
                                "barrier or a release, if other threads use the memory"},
    [SB_CHANNEL_WGMMA] = {"a wgmma reads its operands until its group has been waited for",
                          "wgmma.commit_group and wgmma.wait_group before the memory is released, and wait for that "
                          "release before filling it again"},
    [SB_CHANNEL_TENSOR_CORE] =
        {"a tcgen05 operation goes on until an mbarrier that a later tcgen05.commit names has completed",
         "commit it to an mbarrier, and wait on that first"},
    [SB_CHANNEL_TENSOR_LOADS] = {"a tcgen05.ld reads until tcgen05.wait::ld",
                                 "put tcgen05.wait::ld after it, and then a barrier if other warps use the memory"},
    [SB_CHANNEL_TENSOR_STORES] = {"a tcgen05.st writes until tcgen05.wait::st",
                                  "put tcgen05.wait::st after it, and then a barrier if other warps use the memory"},
};

SbAdvice sb_channel_advice(SbChannelKind channel)
{
    return channel_advice[channel];
}

/* NULL unless the stamp is that of an asynchronous access that has not been waited for. */
static const SbAdvice *advise_on_earlier_async(const SbRaceCheck *check, SbStamp earlier)
{
    static const SbAdvice unawaited = {
        "the copy goes on until its thread has waited for it, and that thread has not",
        "wait for the copy's group (__pipeline_wait_prior, cp.async.wait_group), then __syncthreads()"};
    if (earlier.agent == SB_AGENT_CHANNEL)
        return &channel_advice[sb_stamp_site(check->races, earlier)->channel];
    if (earlier.agent == SB_AGENT_THREAD || sb_common_scope(check, earlier) != SB_SCOPE_BLOCK)
        return NULL;
    const SbHbCopies *copies = &check->query.block->warps[earlier.thread / SB_WARP_SIZE].copies;
    unsigned lane = earlier.thread % SB_WARP_SIZE;
    return earlier.epoch < copies->complete[SB_TO_THREAD][lane] ? NULL
           : earlier.epoch < copies->signalled[lane]            ? &channel_advice[SB_CHANNEL_MBARRIER]
                                                                : &unawaited;
}

static SbAdvice advise_across_grids(const SbGrid *first, const SbGrid *second)
{
    if (first->prerequisite || second->prerequisite)
        return (SbAdvice){
            "a programmatic dependent launch follows the launch before it only from each thread's own wait on",
            "call cudaGridDependencySynchronize() (griddepcontrol.wait) before the access in the later launch"};
    return (SbAdvice){"the threads are in different grids, and neither launch is ordered after the other",
                      "launch both in one stream, or make the second wait for an event after the first"};
}

static SbAdvice advise_within_cluster(const SbRaceCheck *check, SbStamp earlier)
{
    const SbOp *first = sb_stamp_site(check->races, earlier)->op, *second = check->access->op;
    if ((first->kind == SB_OP_MBARRIER && first->mode == SB_MBARRIER_INIT) ||
        (second->kind == SB_OP_MBARRIER && second->mode == SB_MBARRIER_INIT))
        return (SbAdvice){
            "another block uses the mbarrier, and nothing orders that after its initialisation",
            "put cluster.sync() after the initialisation, or fence.mbarrier_init and a relaxed barrier of the cluster"};
    if (sb_is_finished(check, earlier))
        return (SbAdvice){"an arrival at another block's mbarrier releases only at block scope by default, so the "
                          "write may not be visible there",
                          "arrive with .release.cluster, and wait with .acquire.cluster"};
    if (sb_hb_is_over(check->query.warp, check->lane, earlier))
        return (SbAdvice){"the barrier between the two is relaxed, and orders no memory",
                          "arrive with .release and wait with .acquire, as cluster.sync() does"};
    return (SbAdvice){"the threads are in different blocks of a cluster, which __syncthreads() does not order",
                      "put cluster.sync() between the two, or hand the memory over on an mbarrier"};
}

#define TEXT(check, ...) sb_pool_printf((check)->races->device->state.pool, __VA_ARGS__)

/* Whether any thread of the block has that part of its view cover the stamp. */
static bool known_in_block(const SbHbBlock *block, unsigned part, SbStamp stamp)
{
    for (const SbHbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        SB_EACH_LANE (lane, warp->has_view)
            if (sb_hb_view_covers(warp, lane, part, stamp))
                return true;
    return false;
}

/* Whether a release by some other thread of the stamp's block has reached this one. */
static bool knows_of_neighbour(const SbRaceCheck *check, SbStamp stamp)
{
    SbStamp other = {.epoch = stamp.epoch};
    for (unsigned thread = 0; stamp.agent == SB_AGENT_THREAD && thread < SB_MOST_THREADS; thread++) {
        other.thread = thread;
        if (sb_hb_view_covers(check->query.warp, check->lane, SB_KNOWN, other) ||
            sb_missing_acquire(check, other) < SB_SCOPE_COUNT)
            return true;
    }
    return false;
}

/* Whether the access would be ordered if another lane of its warp had made it. */
static bool knows_of_other_lane(const SbRaceCheck *check, SbStamp stamp)
{
    SbStamp other = stamp;
    for (unsigned lane = 0; stamp.agent == SB_AGENT_THREAD && lane < SB_WARP_SIZE; lane++) {
        other.thread = stamp.thread - stamp.thread % SB_WARP_SIZE + lane;
        if (other.thread != stamp.thread &&
            (sb_hb_view_covers(check->query.warp, check->lane, SB_KNOWN, other) || sb_is_finished(check, other)))
            return true;
    }
    return false;
}

/* Where the kernel waits for a flag in global memory, if it also has a fence or an acquire; else NULL. */
static const SbPlace *fenced_wait(const SbDecodedKernel *decoded)
{
    const SbPlace *wait = NULL;
    bool acquires = false;
    for (const SbOp *op = decoded->ops; op < decoded->ops + decoded->op_count; op++) {
        wait = !wait && op->memory.idioms.waits && op->memory.space != SB_SPACE_SHARED ? op->place : wait;
        acquires |= op->memory.acquires && op->memory.scope == SB_SCOPE_DEVICE;
    }
    return acquires ? wait : NULL;
}

/* The fences are there, but the flag is set or read by one thread on behalf of its block. `why` is NULL if not so. */
static SbAdvice advise_on_barrier(const SbRaceCheck *check, SbStamp earlier)
{
    const SbBlockRaces *block = sb_block_races(check);
    if (block->last_flag && known_in_block(check->query.block, SB_KNOWN, earlier))
        return (SbAdvice){TEXT(check,
                               "another thread of this block acquired the access through the flag at line %d, but no "
                               "barrier passes that on to this thread",
                               block->last_flag->at.line),
                          "put __syncthreads() after the flag is read"};
    if (block->last_flag && knows_of_neighbour(check, earlier))
        return (SbAdvice){TEXT(check,
                               "another thread of the first block set the flag that line %d reads, without waiting for "
                               "the first access",
                               block->last_flag->at.line),
                          "put __syncthreads() between the first access and the fence that precedes the flag"};
    if (block->last_release && block->releaser != check->stamp.thread && check->access->kind != SB_ACCESS_READ)
        return (SbAdvice){
            TEXT(check,
                 "another thread of this block has set the flag at line %d already, without waiting for this access",
                 block->last_release->at.line),
            "put __syncthreads() between the second access and the fence that precedes the flag"};
    return (SbAdvice){0};
}

static SbAdvice advise_across_blocks(const SbRaceCheck *check, SbStamp earlier)
{
    const SbAccessSite *first = sb_stamp_site(check->races, earlier),
                       *second = sb_stamp_site(check->races, check->stamp);
    const SbPlace *flag = sb_block_races(check)->last_flag, *block_fence = sb_grid_races(check)->block_fence;
    bool one_is_atomic = first->op->memory.strength == SB_ATOMIC || second->op->memory.strength == SB_ATOMIC;
    bool involves_flag = one_is_atomic && (flag == first->place || flag == second->place);
    SbAdvice barrier = involves_flag ? (SbAdvice){0} : advise_on_barrier(check, earlier);
    if (barrier.why)
        return barrier;
    if (flag && block_fence)
        return (SbAdvice){
            TEXT(check, "the threads are in different blocks, and the fence at line %d reaches only its own block",
                 block_fence->at.line),
            "use __threadfence(), not __threadfence_block(), before the flag is set and after it is read"};
    const SbPlace *wait = fenced_wait(second->grid->decoded);
    bool follows_flag = flag && sb_is_ordered(check, sb_block_races(check)->flag_read);
    if (wait && !one_is_atomic && (first->kind == SB_ACCESS_READ || (second->kind == SB_ACCESS_READ && !follows_flag)))
        return (SbAdvice){
            TEXT(check, "the threads are in different blocks, and the read does not wait for the flag at line %d",
                 wait->at.line),
            "if one thread waits for its block, put __syncthreads() after the wait"};
    if (flag && !involves_flag)
        return (SbAdvice){
            TEXT(check,
                 "the threads are in different blocks, and the flag or lock at line %d does not order them: the first "
                 "access is not followed by a release at device scope",
                 flag->at.line),
            "the first thread needs __threadfence() between its access and setting the flag (and a __syncthreads() if "
            "another thread sets it); the second needs __threadfence() after reading the flag"};
    if (one_is_atomic)
        return (SbAdvice){"only one of the two is atomic, and the threads are in different blocks, which "
                          "__syncthreads() does not order",
                          "make both atomic, or move the plain access to a launch of its own"};
    return (SbAdvice){
        "the threads are in different blocks, which run in any order, and which __syncthreads() does not order",
        "give each element to one thread, use an atomic, or split the work into two launches"};
}

static bool uses_library_scratch(const SbOp *op)
{
    return op->in_collective_library && op->memory.strength != SB_ATOMIC;
}

static SbAdvice advise_within_block(const SbRaceCheck *check, SbStamp earlier)
{
    const SbOp *first = sb_stamp_site(check->races, earlier)->op;
    bool on_chip = check->access->region->block;
    if (on_chip && (uses_library_scratch(first) || uses_library_scratch(check->access->op)))
        return (SbAdvice){
            "the race is in a library's scratch memory, such as CUB's TempStorage, which one call still uses when it "
            "is used again",
            "put __syncthreads() between the call and the next use of its storage, or give each use its own"};
    if (earlier.site == check->stamp.site && !on_chip)
        return (SbAdvice){"two threads reach the same element with one instruction, and either may come last",
                          "give each element to one thread, or use an atomic"};
    if (sb_in_same_warp(check, earlier))
        return (SbAdvice){
            "lanes of a warp are separate threads, and neither lockstep, volatile, shuffles nor votes order their "
            "accesses",
            sb_syncwarp_repair};
    return (SbAdvice){"the threads are in different warps of one block, and no barrier lies between the accesses",
                      "put __syncthreads() between the two, or use an atomic"};
}

SbAdvice sb_advise(const SbRaceCheck *check, SbStamp earlier, SbConflict conflict)
{
    static const char unacquired[] = "the first thread released its access with a fence and a flag, and the second saw "
                                     "the flag, but never acquired it";
    if (conflict != SB_CONFLICT_RACE)
        return fixed_advice[conflict];
    const SbGrid *grid = sb_stamp_site(check->races, earlier)->grid;
    if (grid != check->access->warp->grid)
        return advise_across_grids(grid, check->access->warp->grid);
    SbMemoryScope scope = sb_common_scope(check, earlier);
    /* A wait for its own copy would not help a block that is meant to have none of another's. */
    const SbAdvice *on_async =
        scope < SB_SCOPE_DEVICE || sb_block_races(check)->last_flag ? advise_on_earlier_async(check, earlier) : NULL;
    if (on_async)
        return *on_async;
    if (sb_stamp_site(check->races, earlier)->op->memory.strength == SB_ATOMIC &&
        check->access->op->memory.strength == SB_ATOMIC)
        return (SbAdvice){"an atomic at block scope is not atomic for a thread of another block",
                          "widen the scope to the device: atomicAdd, not atomicAdd_block"};
    if (check->access->region->block && !sb_in_same_warp(check, earlier) &&
        !sb_hb_is_over(check->query.warp, check->lane, earlier) && knows_of_other_lane(check, earlier))
        return (SbAdvice){
            "another lane of the first thread's warp signals that it is done, without waiting for that thread",
            "put __syncwarp() between the first access and the arrival, or let every thread arrive"};
    if (scope == SB_SCOPE_CLUSTER && (check->access->region->block || !sb_block_races(check)->last_flag))
        return advise_within_cluster(check, earlier);
    SbMemoryScope acquire = sb_missing_acquire(check, earlier);
    if (acquire < SB_SCOPE_COUNT)
        return (SbAdvice){unacquired, TEXT(check, "add %s after the flag is read, or read it with memory_order_acquire",
                                           acquire == SB_SCOPE_BLOCK ? "__threadfence_block()" : "__threadfence()")};
    return scope == SB_SCOPE_BLOCK ? advise_within_block(check, earlier) : advise_across_blocks(check, earlier);
}
