#include "sim/execute/tensor_core.h"

#include "sim/device/describe.h"
#include "sim/execute/address.h"
#include "sim/execute/gather.h"
#include "sim/execute/mbarrier.h"
#include "sim/execute/tensor_memory.h"

typedef struct {
    SbTcgen05Plan plan;
    SbTcgen05Data values;
    SbSpan chunks[SB_TCGEN05_MOST_BLOCKS * SB_TCGEN05_MOST_CHUNKS];
    uint8_t gathered[SB_TCGEN05_MOST_BLOCKS * SB_TCGEN05_MOST_CHUNKS * SB_MATRIX_CHUNK_SIZE];
} Work;

static SbChannel channel_of(const SbWarp *warp, unsigned lane)
{
    return (SbChannel){SB_CHANNEL_TENSOR_CORE, .index = sb_thread_of(warp, lane)};
}

static SbTcgen05Operands operands_of(const SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbTcgen05Operands operands = {
        .d = sb_lane_source(warp, op, SB_CORE_D, lane),
        .a_in_tmem = op->mode,
        .a = sb_lane_source(warp, op, SB_CORE_A, lane),
        .b = sb_lane_source(warp, op, SB_CORE_B, lane),
        .metadata = sb_lane_source(warp, op, SB_CORE_METADATA, lane),
        .instruction = sb_lane_source(warp, op, SB_CORE_INSTRUCTION, lane),
        .scale_a = sb_lane_source(warp, op, SB_CORE_SCALE_A, lane),
        .scale_b = sb_lane_source(warp, op, SB_CORE_SCALE_B, lane),
        .enable_d = sb_lane_source(warp, op, SB_CORE_ENABLE_D, lane),
        .scale_d = sb_lane_source(warp, op, SB_CORE_SCALE_D, lane),
        .zero_columns = sb_lane_source(warp, op, SB_CORE_ZERO_COLUMNS, lane),
    };
    for (unsigned i = SB_CORE_DISABLED_LANES; i < op->source_count; i++)
        operands.disabled_lanes[i - SB_CORE_DISABLED_LANES] = sb_lane_source(warp, op, i, lane);
    return operands;
}

static void flow(const SbProduct *product, const uint8_t *gathered, G_GNUC_UNUSED uint8_t *rows, uint8_t *const *cells)
{
    const Work *work = product->operands;
    SbTcgen05Data masks = {{gathered, gathered + work->plan.chunk_count * SB_MATRIX_CHUNK_SIZE},
                           {(uint32_t *)(void *)cells[0], (uint32_t *)(void *)cells[1]}};
    sb_tcgen05_flow(&work->plan, &work->values, &masks);
}

static bool list_cells(const SbSpanAccess *access, SbBlock *block, const SbTmemSet *set, GArray *spans)
{
    for (SbTmemRun run = {0}; sb_tmem_next_run(set, &run);) {
        SbSpan span;
        if (!sb_tensor_cells(access, block, run.first, run.count, &span))
            return false;
        g_array_append_val(spans, span);
    }
    return true;
}

static void notify_cells(SbSpanAccess access, SbAccessKind kind, const SbSpan *cells, size_t count)
{
    access.kind = kind;
    access.proxy = SB_PROXY_TENSOR_MEMORY;
    access.spans = cells;
    access.count = count;
    SB_NOTIFY(access.warp->device, on_spans, &access);
}

static void run_plan(SbWarp *warp, const SbOp *op, unsigned lane, Work *work)
{
    const SbTcgen05Plan *plan = &work->plan;
    unsigned blocks = op->tensor_core->blocks;
    SbSpanAccess read = {warp,
                         op,
                         lane,
                         SB_ACCESS_READ,
                         SB_PROXY_ASYNC_SHARED,
                         channel_of(warp, lane),
                         .spans = work->chunks,
                         .count = blocks * plan->chunk_count};
    SbProduct product = {warp, op, lane, read.spans, read.count, .flow = flow, .operands = work};
    g_autoptr(GArray) reads = g_array_new(false, false, sizeof(SbSpan));
    g_autoptr(GArray) writes = g_array_new(false, false, sizeof(SbSpan));
    for (unsigned i = 0; i < blocks; i++) {
        SbBlock *block = warp->block->cluster->blocks[warp->block->rank / blocks * blocks + i];
        uint8_t *gathered = work->gathered + i * plan->chunk_count * SB_MATRIX_CHUNK_SIZE;
        if (!sb_gather_chunks(&read, block->rank, plan->chunks, plan->chunk_count, work->chunks + i * plan->chunk_count,
                              gathered) ||
            !list_cells(&read, block, &plan->reads[i], reads) || !list_cells(&read, block, &plan->writes[i], writes))
            return;
        product.tensor_memories[i] = &block->tensor_memory->region;
        work->values.bytes[i] = gathered;
        work->values.cells[i] = (uint32_t *)(void *)block->tensor_memory->region.data;
    }
    product.cells_read = (const SbSpan *)(void *)reads->data;
    product.read_count = reads->len;
    product.cells_written = (const SbSpan *)(void *)writes->data;
    product.write_count = writes->len;
    SB_NOTIFY(warp->device, on_spans, &read);
    notify_cells(read, SB_ACCESS_READ, product.cells_read, product.read_count);
    notify_cells(read, SB_ACCESS_ASYNC, product.cells_written, product.write_count);
    SB_NOTIFY(warp->device, on_product, &product);
    const char *problem = sb_tcgen05_compute(plan, &work->values);
    if (problem)
        sb_fault_undefined(warp, lane, op, problem);
}

void sb_tensor_core(SbWarp *warp, const SbOp *op, unsigned lane)
{
    if (warp->block->cluster->size % op->tensor_core->blocks != 0)
        return sb_fault_undefined(warp, lane, op, ".cta_group::2 needs a cluster with an even number of blocks");
    g_autofree Work *work = g_new(Work, 1);
    work->values = (SbTcgen05Data){0};
    SbTcgen05Operands operands = operands_of(warp, op, lane);
    const char *problem = sb_tcgen05_plan(op->tensor_core, &operands, &work->plan);
    if (problem && work->plan.unsupported)
        return sb_fault_unsupported(
            warp, lane, op,
            sb_pool_printf(warp->device->state.pool, "this form of %s: %s", op->instruction->mnemonic, problem));
    if (problem)
        return sb_fault_undefined(warp, lane, op, problem);
    warp->counters.used_tensor_core |= sb_lane_bit(lane);
    warp->device->watching = false;
    run_plan(warp, op, lane, work);
}

/* PTX ISA, "tcgen05.commit". Only the low half of a generic address counts, and Triton gives no more. */
void sb_tensor_commit(SbWarp *warp, const SbOp *op, unsigned lane)
{
    uint32_t address = sb_lane_source(warp, op, 0, lane);
    bool multicasts = op->source_count > 1;
    uint32_t ranks = multicasts ? (uint16_t)sb_lane_source(warp, op, 1, lane) : 1;
    SB_EACH_LANE (rank, ranks) {
        SbSpan mbarrier;
        if (sb_mbarrier_at(warp, op, lane, op->memory.space, multicasts ? sb_address_in_rank(address, rank) : address,
                           &mbarrier))
            sb_mbarrier_signal(warp, op, lane, mbarrier, channel_of(warp, lane), SB_MBARRIER_ARRIVE, 1);
    }
}
