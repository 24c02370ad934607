#include "sim/execute/barrier.h"

#include "sim/device/checker.h"
#include "sim/device/describe.h"
#include "sim/execute/lanes.h"

static void report_divergence(SbBlock *block, const SbBarrier *barrier)
{
    SbSite sites[2];
    for (size_t i = 0; i < 2; i++)
        sites[i] = sb_site_of(&block->warps[barrier->threads_at[i] / SB_WARP_SIZE],
                              barrier->threads_at[i] % SB_WARP_SIZE, barrier->ops[i], "wait");
    sb_state_report(&block->warps->device->state,
                    &(SbFinding){
                        .cause = SB_CAUSE_BARRIER_DIVERGENCE,
                        .sites = sites,
                        .site_count = 2,
                        .message = "threads of one block wait at different barriers",
                        .why =
                            "every live thread of a block must reach the same __syncthreads(); hardware may hang, or "
                            "take one barrier for the other",
                        .repair = "move the barrier out of the branch or loop that only some threads take",
                    });
}

static void give_results(SbWarp *warp, SbLanes lanes, const SbBarrier *barrier)
{
    SB_EACH_LANE (lane, lanes) {
        const SbOp *op = &warp->grid->decoded->ops[warp->pcs[lane]];
        uint32_t result = op->mode == SB_BARRIER_COUNT ? barrier->votes
                          : op->mode == SB_BARRIER_ANY ? barrier->votes > 0
                                                       : barrier->votes == barrier->threads;
        if (op->destination_count > 0)
            sb_lane_set(warp->rows, op, 0, lane, result);
    }
}

G_GNUC_NO_INLINE static void complete(SbBlock *block, uint32_t id)
{
    SbBarrier *barrier = &block->barriers[id];
    bool counted = barrier->expected > 0;
    if (barrier->ops[1])
        report_divergence(block, barrier);
    sb_notify_sync(counted ? SB_SYNC_COMPLETE : SB_SYNC_BLOCK, block->warps, NULL, 0, SB_KEY_NAMED_BARRIERS + id);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (!(warp->counted >> id & 1))
            continue;
        SbLanes lanes = warp->arrived[id] & warp->at_barrier;
        warp->arrived[id] = 0;
        warp->counted &= ~(1u << id);
        if (counted)
            sb_notify_sync(SB_SYNC_WAIT, warp, NULL, lanes, SB_KEY_NAMED_BARRIERS + id);
        if (barrier->threads > 0)
            give_results(warp, lanes, barrier);
        sb_warp_release(warp, lanes);
    }
    if (counted)
        sb_notify_sync(SB_SYNC_RESET, block->warps, NULL, 0, SB_KEY_NAMED_BARRIERS + id);
    *barrier = (SbBarrier){0};
    block->busy_barriers &= ~(1u << id);
}

SB_INLINE void complete_if_full(SbBlock *block, uint32_t id)
{
    const SbBarrier *barrier = &block->barriers[id];
    bool whole_block = barrier->expected == 0 || barrier->expected == block->warp_count;
    if (barrier->warps > 0 &&
        barrier->warps >= (whole_block ? block->live_warps + barrier->departed : barrier->expected))
        complete(block, id);
}

SB_INLINE void count_if_whole(SbWarp *warp, uint32_t id)
{
    SbBarrier *barrier = &warp->block->barriers[id];
    SbLanes lanes = warp->arrived[id];
    if (!lanes || warp->live & ~lanes || warp->counted >> id & 1)
        return;
    barrier->warps++;
    warp->block->busy_barriers |= 1u << id;
    if (barrier->expected > 0)
        sb_notify_sync(SB_SYNC_ARRIVE, warp, NULL, lanes, SB_KEY_NAMED_BARRIERS + id);
    if (lanes & warp->at_barrier) {
        warp->counted |= 1u << id;
    } else {
        warp->arrived[id] = 0;
        barrier->not_waiting |= 1u << warp->index;
        warp->device->watching = false;
    }
}

static void note_site(SbBarrier *barrier, const SbOp *op, uint32_t thread)
{
    size_t which = barrier->ops[0] != NULL;
    if (barrier->ops[1] || (which && barrier->ops[0]->target == op->target))
        return;
    barrier->ops[which] = op;
    barrier->threads_at[which] = thread;
}

void sb_barrier_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    unsigned first = sb_first_lane(lanes);
    uint32_t id = sb_lane_source(warp, op, 0, first), threads = sb_lane_source(warp, op, 1, first);
    /* PTX ISA, "bar, barrier". */
    if (id >= SB_BARRIER_IDS || threads % SB_WARP_SIZE != 0) {
        const char *problem = id >= SB_BARRIER_IDS ? "a block has only the barriers 0 to 15"
                                                   : "a barrier's thread count has to be a multiple of 32";
        sb_fault_at(warp, first, op, "wait", (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS, .message = problem});
        return;
    }
    SbBarrier *barrier = &warp->block->barriers[id];
    barrier->expected = threads / SB_WARP_SIZE;
    if (op->must_agree)
        note_site(barrier, op, sb_thread_of(warp, first));
    if (op->mode < SB_BARRIER_SYNC) {
        barrier->threads += __builtin_popcount(lanes);
        barrier->votes += __builtin_popcount(lanes & sb_row_lanes(sb_row(warp->rows, sb_op_source(op, 2))));
    }
    if (op->mode != SB_BARRIER_ARRIVE) {
        sb_warp_set_aside(warp, lanes, warp->pc - 1);
        warp->at_barrier |= lanes;
        warp->waits_as_one = lanes == warp->live;
    }
    warp->arrived[id] |= lanes;
    warp->block->busy_barriers |= 1u << id;
    count_if_whole(warp, id);
    complete_if_full(warp->block, id);
}

void sb_barrier_after_exit(SbWarp *warp)
{
    SbBlock *block = warp->block;
    for (uint32_t id = 0; block->busy_barriers >> id; id++) {
        count_if_whole(warp, id);
        block->barriers[id].departed += !warp->live && block->barriers[id].not_waiting >> warp->index & 1;
        complete_if_full(block, id);
    }
}
