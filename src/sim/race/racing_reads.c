#include "sim/race/racing_reads.h"

#include "sim/taint/undefined.h"

enum { MOST_READS = 1 << 18 };

/* In shared memory the epoch tells the block. In global memory all the blocks that read one place go together. */
typedef struct {
    const SbOp *op;
    uint64_t address, epoch;
} Read;

static guint hash_read(const void *key)
{
    const Read *read = key;
    return (guint)sb_mix(GPOINTER_TO_SIZE(read->op) + sb_mix(read->address ^ read->epoch << 32));
}

static gboolean same_read(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Read)) == 0;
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
    reads->ops = sb_pool_own(pool, g_ptr_array_new_with_free_func(free_set), (GDestroyNotify)g_ptr_array_unref);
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
    return (Read){op, region->address + offset, region->space == SB_SPACE_SHARED ? epoch : 0};
}

static void list_read(SbRacingReads *reads, Read read)
{
    reads->overflowed |= g_hash_table_size(reads->reads) == MOST_READS;
    if (!reads->overflowed && !g_hash_table_contains(reads->reads, &read))
        g_hash_table_add(reads->reads, g_memdup2(&read, sizeof read));
}

void sb_note_racing_read(SbRacingReads *reads, const SbRaceCheck *check, SbStamp earlier, size_t finding)
{
    SbStamp stamp = check->access->kind == SB_ACCESS_READ ? check->stamp : earlier;
    const SbAccessSite *site = sb_stamp_site(check->races, stamp);
    bool is_load = is_plain_load(site->op, site->kind);
    if (is_load && (!reads->suspects || g_hash_table_contains(reads->suspects, site->op))) {
        uint64_t offset = sb_checked_offset(check);
        list_read(reads, read_of(site->op, check->access->region, offset - offset % site->size, stamp.epoch));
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

void sb_divert_racing_reads(SbRacingReads *reads, SbAccess *access, uint32_t epoch)
{
    if (!is_plain_load(access->op, access->kind) || !g_hash_table_contains(reads->suspects, access->op))
        return;
    SbLanes listed = 0;
    SB_EACH_LANE (lane, access->lanes) {
        Read read = read_of(access->op, access->region, access->offsets[lane], epoch);
        listed |= g_hash_table_contains(reads->reads, &read) ? sb_lane_bit(lane) : 0;
    }
    if (!listed)
        return;
    sb_undefined_taint_load(reads->taint, access, listed);
    access->lanes &= ~listed;
    access->is_run = false;
}
