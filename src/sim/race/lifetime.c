#include "sim/race/lifetime.h"

#include "sim/device/describe.h"
#include "sim/race/advice.h"
#include "sim/race/report.h"

static int compare_keys(const void *left, const void *right)
{
    return (GPOINTER_TO_SIZE(left) > GPOINTER_TO_SIZE(right)) - (GPOINTER_TO_SIZE(left) < GPOINTER_TO_SIZE(right));
}

GTree *sb_visitors_new(void)
{
    return g_tree_new(compare_keys);
}

static void report_early(const SbAccess *access, unsigned lane)
{
    sb_report_misuse(access->warp, lane, access->op,
                     (SbFinding){.cause = SB_CAUSE_DATA_RACE,
                                 .subject = sb_region_name(access->warp->device, access->region),
                                 .message = "the shared memory of another block is accessed, and that block may not "
                                            "have started",
                                 .why = "the blocks of a cluster need not start together, and their shared memory "
                                        "exists only while they run",
                                 .repair = "put cluster.sync() before the first access to another block"});
}

void sb_note_visit(const SbRaceCheck *check)
{
    const SbAccess *access = check->access;
    bool is_remote = access->region->block != access->warp->block, is_async = check->stamp.agent == SB_AGENT_CHANNEL;
    if (!is_remote && !is_async)
        return;
    const SbBlockRaces *host = access->region->block->shadows[check->races->slot];
    uint64_t actor = sb_hb_owner(check->query.relation, check->stamp);
    SbStamp stamp = check->stamp;
    SB_EACH_LANE (lane, access->lanes) {
        /* An mbarrier's initialisation shows the same, and gives the finding a second line. */
        if (is_remote && access->op->kind != SB_OP_MBARRIER && !sb_hb_has_started(check->query.warp, lane, host->order))
            report_early(access, lane);
        stamp.thread = sb_thread_of(access->warp, lane);
        uint64_t key = (actor * SB_MOST_THREADS + (is_async ? 0 : stamp.thread)) << SB_SITE_BITS | stamp.site;
        /* The warps of a warpgroup need not be at the same group. */
        SbStamp listed = {.bits = GPOINTER_TO_SIZE(g_tree_lookup(host->visitors, GSIZE_TO_POINTER(key)))};
        if (listed.epoch < stamp.epoch)
            g_tree_insert(host->visitors, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(stamp.bits));
    }
}

static bool some_thread_knows_it_is_over(const SbHbBlock *block, SbStamp stamp)
{
    for (const SbHbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        SB_EACH_LANE (lane, warp->has_view | 1)
            if (sb_hb_is_over(warp, lane, stamp))
                return true;
    return false;
}

typedef struct {
    SbRaces *races;
    const SbBlock *block;
    GHashTable *reported; /* sites */
} Exit;

static void report_late(const Exit *exit, SbStamp stamp, bool is_own)
{
    const SbBlock *block = exit->block;
    const SbWarp *last = &block->warps[block->exit_thread / SB_WARP_SIZE];
    SbSite sites[] = {sb_site_of_stamp(exit->races, stamp, NULL),
                      sb_site_of(last, block->exit_thread % SB_WARP_SIZE, block->exit, "exit")};
    SbChannelKind channel = sb_stamp_site(exit->races, stamp)->channel;
    sb_state_report(&exit->races->device->state,
                    &(SbFinding){.cause = SB_CAUSE_DATA_RACE,
                                 .sites = sites,
                                 .site_count = 2,
                                 .subject = "shared memory",
                                 .message = "a block exits while its shared memory may still be in use",
                                 .why = is_own ? "none of its threads has waited for the asynchronous access, and the "
                                                 "next block gets the memory"
                                               : "another block accesses it, and nothing keeps this one alive until "
                                                 "then",
                                 .repair = is_own ? sb_channel_advice(channel).repair
                                                  : "put cluster.sync() before the end of the kernel, or wait for that "
                                                    "access on an mbarrier"});
}

static gboolean check_visitor(G_GNUC_UNUSED void *key, void *value, void *data)
{
    const Exit *exit = data;
    const SbHbBlock *order = ((const SbBlockRaces *)exit->block->shadows[exit->races->slot])->order;
    SbStamp stamp = {.bits = GPOINTER_TO_SIZE(value)};
    if (!some_thread_knows_it_is_over(order, stamp) && g_hash_table_add(exit->reported, GUINT_TO_POINTER(stamp.site)))
        report_late(exit, stamp, sb_hb_common_scope(order, stamp) == SB_SCOPE_BLOCK);
    return false;
}

void sb_check_exit(SbRaces *races, const SbBlock *block)
{
    GTree *visitors = ((const SbBlockRaces *)block->shadows[races->slot])->visitors;
    if (g_tree_nnodes(visitors) == 0)
        return;
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    if (block->live_warps == 0)
        g_tree_foreach(visitors, check_visitor, &(Exit){races, block, reported});
    g_tree_remove_all(visitors);
}
