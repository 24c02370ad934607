#include "sim/race/racing_reads.h"

#include "sim/taint/undefined.h"

enum { MOST_READS = 1 << 18 };

/* In shared memory the epoch tells the block. In global memory all the blocks that read one place go together. */
typedef struct {
    const SbOp *op;
    uint64_t address, epoch;
    uint64_t
        writer; /* no part of the key: the one thread whose writes it races with, plus one; 0 if there are several */
} Read;

static guint hash_read(const void *key)
{
    const Read *read = key;
    return (guint)sb_mix(GPOINTER_TO_SIZE(read->op) + sb_mix(read->address ^ read->epoch << 32));
}

static gboolean same_read(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(Read, writer)) == 0;
}

static void free_set(void *set)
{
    if (set)
        g_hash_table_unref(set);
}

SbRacingReads *sb_racing_reads_new(SbPool *pool)
{
    SbRacingReads *reads = SB_NEW(pool, SbRacingReads, 1);
    reads->reads = sb_pool_own(pool, g_hash_table_new_full(hash_read, same_read, g_free, NULL), free_set);
    reads->ops = sb_pool_new_list(pool, free_set);
    reads->firm = sb_pool_own(pool, g_hash_table_new(NULL, NULL), free_set);
    return reads;
}

/* Others take part in synchronisation, or fill memory and not registers. */
static bool is_plain_load(const SbOp *op, SbAccessKind kind)
{
    return kind == SB_ACCESS_READ && op->memory.strength == SB_PLAIN &&
           (op->kind == SB_OP_LOAD || op->kind == SB_OP_MATRIX);
}

static Read read_of(const SbOp *op, const SbRegion *region, uint64_t offset, uint32_t epoch)
{
    return (Read){op, region->address + offset, region->space == SB_SPACE_SHARED ? epoch : 0, 0};
}

static void list_read(SbRacingReads *reads, Read read)
{
    reads->overflowed |= g_hash_table_size(reads->reads) == MOST_READS;
    Read *listed = g_hash_table_lookup(reads->reads, &read);
    if (listed && listed->writer != read.writer)
        listed->writer = 0;
    if (!listed && !reads->overflowed)
        g_hash_table_add(reads->reads, g_memdup2(&read, sizeof read));
}

void sb_note_racing_read(SbRacingReads *reads, const SbRaceCheck *check, SbStamp earlier, size_t finding)
{
    SbStamp stamp = check->access->kind == SB_ACCESS_READ ? check->stamp : earlier;
    const SbAccessSite *site = sb_stamp_site(check->races, stamp);
    bool is_load = is_plain_load(site->op, site->kind);
    if (is_load && (!reads->suspects || g_hash_table_contains(reads->suspects, site->op))) {
        uint64_t offset = sb_checked_offset(check);
        SbStamp write = check->access->kind == SB_ACCESS_READ ? earlier : check->stamp;
        Read read = read_of(site->op, check->access->region, offset - offset % site->size, stamp.epoch);
        read.writer =
            write.agent == SB_AGENT_THREAD ? sb_hb_key(sb_hb_owner(check->query.relation, write), write.thread) + 1 : 0;
        list_read(reads, read);
        reads->missed_some = true;
    }
    if (reads->suspects)
        return;
    if (!is_load) {
        g_hash_table_add(reads->firm, GSIZE_TO_POINTER(finding));
        return;
    }
    g_ptr_array_set_size(reads->ops, (int)MAX(reads->ops->len, finding + 1));
    if (!reads->ops->pdata[finding])
        reads->ops->pdata[finding] = g_hash_table_new(NULL, NULL);
    g_hash_table_add(reads->ops->pdata[finding], (void *)site->op);
}

void sb_divert_racing_reads(SbRacingReads *reads, SbAccess *access, SbTimeline block)
{
    if (!is_plain_load(access->op, access->kind) || !g_hash_table_contains(reads->suspects, access->op))
        return;
    SbLanes listed = 0;
    SB_EACH_LANE (lane, access->lanes) {
        Read read = read_of(access->op, access->region, access->offsets[lane], block.now);
        const Read *racing = g_hash_table_lookup(reads->reads, &read);
        /* The writer's own read is in its program order. */
        listed |= racing && racing->writer != sb_hb_key(block.actor, sb_thread_of(access->warp, lane)) + 1
                      ? sb_lane_bit(lane)
                      : 0;
    }
    if (!listed)
        return;
    sb_undefined_taint_load(reads->taint, access, listed);
    access->lanes &= ~listed;
    access->is_run = false;
}
