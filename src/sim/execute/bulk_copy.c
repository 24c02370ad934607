#include "sim/execute/bulk_copy.h"

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/load_store.h"
#include "sim/execute/mbarrier.h"
#include "sim/execute/tensor_map.h"

enum { CHUNK = 16, FILL_UNIT = 8 };

/* One lane's copy to one block, or to global memory. */
typedef struct {
    SbSpanAccess read, write;
    GArray *from, *to; /* of SbSpan, in pairs; a source with no region is out of its tensor's bounds */
    bool has_map;
    SbTensorMap map;
    SbAtomicOp reduction;
    uint32_t transaction_bytes;
} Copy;

static bool fail(const Copy *copy, const char *message)
{
    sb_fault_undefined(copy->read.warp, copy->read.lane, copy->read.op, message);
    return false;
}

static uint64_t operand(const Copy *copy, unsigned source)
{
    return sb_lane_source(copy->read.warp, copy->read.op, source, copy->read.lane);
}

/* `source_size` is 0 for bytes that are filled in. */
static bool add_piece(Copy *copy, uint64_t to, uint32_t size, uint64_t from, uint32_t source_size, uint32_t alignment)
{
    const SbOp *op = copy->read.op;
    SbSpan source = {0}, target;
    if (!sb_span_at(&copy->write, op->bulk->to, op->memory.shared_variable, to, size, alignment, &target) ||
        (source_size > 0 && !sb_span_at(&copy->read, op->bulk->from, 0, from, source_size, alignment, &source)))
        return false;
    g_array_append_val(copy->to, target);
    g_array_append_val(copy->from, source);
    return true;
}

static bool plan_linear(Copy *copy, uint64_t to, uint64_t from)
{
    const SbBulkCopy *form = copy->read.op->bulk;
    uint32_t size = copy->transaction_bytes = operand(copy, SB_BULK_SIZE), mask = operand(copy, SB_BULK_MASK);
    copy->reduction = form->reduction;
    if (size % CHUNK != 0)
        return fail(copy, sb_pool_printf(copy->read.warp->device->state.pool,
                                         "a bulk copy's size is %u bytes, which is not a multiple of 16", size));
    if (size == 0 || !add_piece(copy, to, size, from, size, CHUNK))
        return size == 0;
    if (!form->masks_bytes)
        return true;
    g_array_set_size(copy->to, 0);
    g_array_set_size(copy->from, 0);
    for (uint32_t byte = 0; byte < size; byte++)
        if (mask >> byte % CHUNK & 1 && !add_piece(copy, to + byte, 1, from + byte, 1, 1))
            return false;
    return true;
}

static bool plan_tensor(Copy *copy, uint64_t to, uint64_t from)
{
    const SbOp *op = copy->read.op;
    const SbBulkCopy *form = op->bulk;
    bool is_load = form->to == SB_SPACE_SHARED;
    uint64_t base;
    if (!sb_tensor_map_read(copy->read, is_load ? from : to, &copy->map, &base))
        return false;
    copy->has_map = true;
    if (form->reduces && !sb_tensor_reduction_decode(op->instruction->mnemonic, copy->map.type, &copy->reduction))
        return fail(copy, "the reduction does not exist for the type of its tensor map");
    int32_t coordinates[SB_MOST_TENSOR_COORDINATES];
    uint32_t offsets[SB_MOST_TENSOR_OFFSETS];
    for (unsigned i = 0; i < form->mode.coordinate_count; i++)
        coordinates[i] = (int32_t)operand(copy, SB_BULK_SIZE + i);
    for (unsigned i = 0; i < form->mode.offset_count; i++)
        offsets[i] = (uint16_t)operand(copy, SB_BULK_SIZE + form->mode.coordinate_count + i);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(SbTensorRun));
    const char *problem = sb_tensor_copy_plan(&copy->map, form->mode, is_load, coordinates, offsets,
                                              is_load ? to : from, runs, &copy->transaction_bytes);
    if (problem)
        return fail(copy, problem);
    for (size_t i = 0; i < runs->len; i++) {
        const SbTensorRun *run = &g_array_index(runs, SbTensorRun, i);
        uint32_t source_size = run->in_bounds ? sb_tensor_source_size(&copy->map, is_load, run->size) : 0;
        if (!add_piece(copy, is_load ? run->shared : base + run->global, run->size,
                       is_load ? base + run->global : run->shared, source_size, 1))
            return false;
    }
    return true;
}

static void reduce(const SbAtomicOp *reduction, uint8_t *bytes, const uint8_t *old, uint32_t size)
{
    for (uint32_t at = 0; at < size; at += reduction->size) {
        uint64_t a = 0, b = 0;
        memcpy(&a, old + at, reduction->size);
        memcpy(&b, bytes + at, reduction->size);
        uint64_t result = reduction->apply(a, b, 0);
        memcpy(bytes + at, &result, reduction->size);
    }
}

/* Appends what the piece's target is to hold. */
static void stage(const Copy *copy, SbSpan from, SbSpan to, GByteArray *staged)
{
    const SbBulkCopy *form = copy->read.op->bulk;
    size_t start = staged->len;
    g_byte_array_set_size(staged, start + MAX(from.size, to.size));
    uint8_t *bytes = staged->data + start;
    if (!from.region)
        sb_tensor_fill(&copy->map, bytes, to.size);
    else
        memcpy(bytes, sb_span_data(from), from.size);
    if (from.region && copy->has_map)
        sb_tensor_convert(&copy->map, form->to == SB_SPACE_SHARED, bytes, to.size);
    if (form->reduces)
        reduce(&copy->reduction, bytes, sb_span_data(to), to.size);
    g_byte_array_set_size(staged, start + to.size);
}

static void move(Copy *copy)
{
    SbWarp *warp = copy->read.warp;
    const SbOp *op = copy->read.op;
    const SbSpan *from = copy->read.spans = (const SbSpan *)(void *)copy->from->data;
    const SbSpan *to = copy->write.spans = (const SbSpan *)(void *)copy->to->data;
    size_t count = copy->read.count = copy->write.count = copy->to->len;
    g_autoptr(GByteArray) staged = g_byte_array_new();
    copy->write.keeps_values = true;
    for (size_t i = 0; i < count; i++) {
        stage(copy, from[i], to[i], staged);
        copy->write.keeps_values =
            copy->write.keeps_values &&
            memcmp(sb_span_data(to[i]), staged->data + staged->len - to[i].size, to[i].size) == 0;
    }
    SB_NOTIFY(warp->device, on_spans, &copy->read);
    SB_NOTIFY(warp->device, on_spans, &copy->write);
    for (size_t i = 0, at = 0; i < count; at += to[i++].size) {
        SbTransfer transfer = {warp,
                               op,
                               copy->read.lane,
                               to[i].region,
                               from[i].region,
                               to[i].offset,
                               from[i].offset,
                               to[i].size,
                               op->bulk->reduces ? &copy->reduction : NULL};
        memcpy(sb_span_data(to[i]), staged->data + at, to[i].size);
        SB_NOTIFY(warp->device, on_transfer, &transfer);
    }
    warp->device->watching &= copy->write.keeps_values;
    warp->device->progressed = true;
}

static SbProxy async_proxy(SbSpace space)
{
    return space == SB_SPACE_SHARED ? SB_PROXY_ASYNC_SHARED : SB_PROXY_ASYNC_GLOBAL;
}

static SbChannel group_channel(const SbWarp *warp, unsigned lane, SbChannelKind kind, uint32_t pending)
{
    return (SbChannel){kind, sb_thread_of(warp, lane), warp->counters.bulk_groups[lane] + 1 - pending};
}

/* `mbarrier` is NULL for a copy that completes in a bulk group. */
static void copy_to(SbWarp *warp, const SbOp *op, unsigned lane, uint64_t to, const SbSpan *mbarrier)
{
    const SbBulkCopy *form = op->bulk;
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(SbSpan));
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(SbSpan));
    Copy copy = {
        .read = {warp, op, lane, SB_ACCESS_READ, async_proxy(form->from),
                 .channel =
                     mbarrier ? sb_mbarrier_channel(*mbarrier) : group_channel(warp, lane, SB_CHANNEL_BULK_READS, 0)},
        .write = {warp, op, lane, form->reduces ? SB_ACCESS_UPDATE : SB_ACCESS_ASYNC, async_proxy(form->to),
                  .channel =
                      mbarrier ? sb_mbarrier_channel(*mbarrier) : group_channel(warp, lane, SB_CHANNEL_BULK_WRITES, 0)},
        .from = sources,
        .to = targets,
    };
    uint64_t from = operand(&copy, SB_BULK_SOURCE);
    if (form->from == SB_SPACE_SHARED)
        from = sb_address_in_rank(from, warp->block->rank);
    if (!(form->is_tensor ? plan_tensor : plan_linear)(&copy, to, from))
        return;
    move(&copy);
    if (mbarrier)
        sb_mbarrier_signal(warp, op, lane, *mbarrier, copy.write.channel, SB_MBARRIER_COMPLETE, copy.transaction_bytes);
}

/* PTX ISA, "cp.async.bulk.tensor": the mbarrier is in the destination's block, or with .cta_group::2 in either of its
 * pair. A multicast keeps the offsets, and which of the pair it is. */
void sb_bulk_copy(SbWarp *warp, const SbOp *op, unsigned lane)
{
    const SbBulkCopy *form = op->bulk;
    uint64_t to = sb_lane_source(warp, op, SB_BULK_DESTINATION, lane),
             signal = sb_lane_source(warp, op, SB_BULK_MBARRIER, lane);
    if (form->to == SB_SPACE_GLOBAL)
        return copy_to(warp, op, lane, to, NULL);
    uint32_t own = warp->block->rank, in_pair = form->signals_pair;
    uint32_t to_rank = form->reaches_cluster ? to >> SB_RANK_SHIFT : own;
    uint32_t signal_rank = form->reaches_cluster || in_pair ? signal >> SB_RANK_SHIFT : own;
    uint32_t ranks = form->multicasts ? (uint16_t)sb_lane_source(warp, op, SB_BULK_MASK, lane)
                                      : 1u << MIN(to_rank, SB_LARGEST_CLUSTER);
    if (ranks >> warp->block->cluster->size)
        return sb_fault_undefined(warp, lane, op, "a bulk copy goes to a rank that its cluster does not have");
    if (!form->multicasts && (to_rank | in_pair) != (signal_rank | in_pair))
        return sb_fault_undefined(warp, lane, op, "a bulk copy's mbarrier is not in the block that it writes to");
    SB_EACH_LANE (rank, ranks) {
        SbSpan mbarrier;
        if (sb_mbarrier_at(warp, op, lane, SB_SPACE_SHARED,
                           sb_address_in_rank(signal, (rank & ~in_pair) | (signal_rank & in_pair)), &mbarrier))
            copy_to(warp, op, lane, sb_address_in_rank(to, rank), &mbarrier);
    }
}

void sb_bulk_commit(SbWarp *warp, G_GNUC_UNUSED const SbOp *op, unsigned lane)
{
    warp->counters.bulk_groups[lane]++;
}

void sb_bulk_wait(SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbChannelKind last = op->mode ? SB_CHANNEL_BULK_READS : SB_CHANNEL_BULK_WRITES;
    for (SbChannelKind kind = SB_CHANNEL_BULK_READS; kind <= last && warp->counters.bulk_groups[lane] > op->target;
         kind++)
        sb_notify_await(warp, op, sb_lane_bit(lane), group_channel(warp, lane, kind, op->target));
}

void sb_bulk_fill(SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbSpan span;
    SbSpanAccess write = {warp, op, lane, SB_ACCESS_WRITE, .keeps_values = true, .spans = &span, .count = 1};
    uint32_t size = sb_lane_source(warp, op, 1, lane);
    if (!sb_span_at(&write, op->memory.space, op->memory.shared_variable, sb_own_address(warp, op, 0, lane), size,
                    FILL_UNIT, &span))
        return;
    if (size % FILL_UNIT != 0 || span.region->block != warp->block)
        return sb_fault_undefined(warp, lane, op,
                                  "st.bulk fills a multiple of 8 bytes of its own block's shared memory");
    for (uint32_t i = 0; i < size; i++)
        write.keeps_values &= sb_span_data(span)[i] == 0;
    SB_NOTIFY(warp->device, on_spans, &write);
    sb_transfer(&(SbTransfer){warp, op, lane, span.region, .to_offset = span.offset, .size = size});
}
