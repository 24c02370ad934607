#include "sim/race/rules.h"

/* PTX ISA, "Morally strong operations": both are strong, at scopes that include the other thread. */
static bool morally_strong(const SbRaceCheck *check, SbStamp earlier, const SbMemoryUse *first,
                           const SbMemoryUse *second)
{
    return first->strength != SB_PLAIN && second->strength != SB_PLAIN &&
           (MIN(first->scope, second->scope) == SB_SCOPE_DEVICE ||
            MIN(first->scope, second->scope) >= sb_common_scope(check, earlier));
}

/* PTX ISA, "Observation Order": a strong write happens before whatever follows a strong read of it. If several threads
 * have read it, this one's read may have been forgotten. */
static bool was_observed(const SbRaceCheck *check, SbStamp write)
{
    SbStamp *const *reads = check->page->stamps + SB_FLAG_READS;
    if (!reads[0] || reads[0][check->cell].epoch < check->query.floor)
        return false;
    if (reads[1] && reads[1][check->cell].epoch >= check->query.floor)
        return true;
    SbStamp read = reads[0][check->cell];
    return sb_is_ordered(check, read) && morally_strong(check, write, &sb_stamp_site(check->races, write)->op->memory,
                                                        &sb_stamp_site(check->races, read)->op->memory);
}

/* Memory has not changed yet, so an earlier lane of this very store is compared by its register. */
static bool stores_same_value(const SbRaceCheck *check, SbStamp earlier)
{
    const SbAccess *access = check->access;
    if (!access->values)
        return access->keeps_values;
    unsigned lane = check->lane, other = earlier.thread % SB_WARP_SIZE, size = 1u << check->page->shift;
    uint64_t within = (check->cell << check->page->shift) % access->size;
    const uint8_t *old = access->region->data + access->offsets[lane];
    if (earlier.site == check->stamp.site && sb_in_same_warp(check, earlier) && other < lane &&
        access->lanes >> other & 1 && access->offsets[other] == access->offsets[lane])
        old = access->values + other * access->size;
    return memcmp(old + within, access->values + lane * access->size + within, size) == 0;
}

/* Whether `read` uses as a flag what `write` sets. */
static bool is_flag(const SbAccessSite *read, const SbAccessSite *write)
{
    const SbMemoryUse *use = &read->op->memory;
    return use->idioms.waits || (use->idioms.acquires_if_set && write->fenced);
}

/* PTX ISA, "volatile Operation": it is a relaxed one. Volatile writes are held to more than that, since they are how
 * code that relies on lockstep passes data. */
static bool is_volatile_read_of_atomic(const SbAccessSite *read, const SbAccessSite *write)
{
    return read->kind == SB_ACCESS_READ && write->op->memory.strength == SB_ATOMIC;
}

static bool is_first_guess(const SbAccessSite *read, const SbAccessSite *write)
{
    return read->op->memory.idioms.seeds_swap && write->op->memory.strength == SB_ATOMIC;
}

/* PTX ISA, "Memory Consistency Model for 5th generation of TensorCore operations". Tensor memory has no cache, so it is
 * enough that the first is over. A tensor core takes a thread's operations in order. The manual promises that only for
 * some pairs, but attention kernels count on it for all. */
static bool is_ordered_in_tensor_memory(const SbRaceCheck *check, SbStamp earlier)
{
    const SbHbWarp *warp = check->query.warp;
    bool are_pipelined = sb_stamp_site(check->races, earlier)->channel == SB_CHANNEL_TENSOR_CORE &&
                         check->access->channel.kind == SB_CHANNEL_TENSOR_CORE;
    return sb_hb_is_over(warp, check->lane, earlier) ||
           (are_pipelined && (sb_in_same_channel(check, earlier) ||
                              sb_hb_key_covers(warp, check->lane, SB_FENCED, SB_KEY_ISSUED, earlier)));
}

/* The kinds of order that hold for only some accesses, and that the relation therefore leaves to its caller. */
static bool is_ordered_by_kind(const SbRaceCheck *check, SbStamp earlier)
{
    const SbAccessSite *first = sb_stamp_site(check->races, earlier);
    if (check->access->region->space == SB_SPACE_TENSOR)
        return is_ordered_in_tensor_memory(check, earlier);
    if (first->op->kind == SB_OP_MBARRIER && first->op->mode == SB_MBARRIER_INIT &&
        sb_hb_key_covers(check->query.warp, check->lane, SB_KNOWN + 1, SB_KEY_MBARRIER_INITS + earlier.thread, earlier))
        return true;
    bool may_be_stale = earlier.agent == SB_AGENT_THREAD && sb_site_writes(first) &&
                        (check->access->kind == SB_ACCESS_READ || check->access->kind == SB_ACCESS_UPDATE);
    return !may_be_stale && sb_is_finished(check, earlier);
}

/* PTX ISA, "Conflict and Data-races": a conflict is a race unless it is ordered or morally strong. */
SbConflict sb_classify_conflict(const SbRaceCheck *check, SbStamp earlier, SbHistory history)
{
    const SbAccessSite *first = sb_stamp_site(check->races, earlier);
    SbAccessSite now = *sb_stamp_site(check->races, check->stamp);
    const SbMemoryUse *first_use = &first->op->memory, *use = &now.op->memory;
    bool strong = morally_strong(check, earlier, first_use, use);
    if (strong && first_use->strength == SB_ATOMIC && use->strength == SB_ATOMIC)
        return SB_CONFLICT_FINE;
    if (is_ordered_by_kind(check, earlier))
        return SB_CONFLICT_FINE;
    if (history < SB_READS && first_use->strength != SB_PLAIN && was_observed(check, earlier))
        return SB_CONFLICT_FINE;
    if (history == SB_DISPLACED && sb_missing_acquire(check, earlier) < SB_SCOPE_COUNT)
        return SB_CONFLICT_FINE;
    /* A matrix instruction is the whole warp's: which lane moves which element is not the kernel's concern. */
    if (first->op->kind == SB_OP_MATRIX && sb_in_same_warp(check, earlier) &&
        (first->kind == SB_ACCESS_READ || now.op->kind == SB_OP_MATRIX))
        return SB_CONFLICT_FINE;
    now.fenced = now.fenced || sb_hb_has_fenced(check->query.warp, check->lane);
    if (strong && (is_flag(first, &now) || is_flag(&now, first)))
        return SB_CONFLICT_POLLED_FLAG;
    if (is_first_guess(first, &now) || is_first_guess(&now, first))
        return SB_CONFLICT_FIRST_GUESS;
    if (now.kind == SB_ACCESS_READ && use->strength != SB_PLAIN && sb_missing_acquire(check, earlier) < SB_SCOPE_COUNT)
        return SB_CONFLICT_UNFENCED_VOLATILE;
    if (strong && (is_volatile_read_of_atomic(first, &now) || is_volatile_read_of_atomic(&now, first)))
        return SB_CONFLICT_FINE;
    if (now.kind == first->kind && (now.kind == SB_ACCESS_WRITE || now.kind == SB_ACCESS_ASYNC) &&
        history == SB_LAST_WRITE && stores_same_value(check, earlier))
        return SB_CONFLICT_SAME_VALUE;
    return SB_CONFLICT_RACE;
}
