#include "sim/execute/warpgroup.h"

#include "sim/device/describe.h"
#include "sim/execute/gather.h"
#include "sim/execute/lanes.h"

enum { MOST_CHUNKS = SB_WGMMA_A_CHUNKS + SB_WGMMA_MOST_B_CHUNKS };
/* For each lane of a multiprocessor, over all its warps. */
enum { REGISTERS_PER_LANE = 2048, FEWEST_REGISTERS = 24 };

static void report_partial_warpgroup(const SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    sb_report_misuse(
        warp, sb_first_lane(lanes), op,
        (SbFinding){.cause = SB_CAUSE_BARRIER_DIVERGENCE,
                    .message = "a wgmma is executed by only some of the four warps of a warpgroup",
                    .why = "the result is undefined unless all 128 threads execute it",
                    .repair = "make the block a multiple of 128 threads, and branch by threadIdx.x / 128"});
}

static SbChannel channel_of(const SbWarp *warp, uint32_t pending)
{
    return (SbChannel){SB_CHANNEL_WGMMA, warp->index / SB_WARPGROUP_SIZE, warp->counters.wgmma_groups + 1 - pending};
}

static uint64_t descriptor_of(const SbWarp *warp, const SbOp *op, unsigned source, unsigned lane)
{
    return sb_lane_source(warp, op, source, lane) | sb_lane_source(warp, op, source + 1, lane) << 32;
}

/* Points into a register file, or into its masks of undefined bits. */
typedef struct {
    const void *a[SB_WGMMA_A_REGISTERS];
    void *accumulators[SB_WGMMA_MOST_ACCUMULATORS];
    SbWgmmaFactors factors;
} Operands;

static void point_at(Operands *operands, const SbOp *op, const uint8_t *gathered, uint8_t *rows)
{
    bool in_registers = op->wgmma->a_in_registers;
    for (unsigned i = 0; in_registers && i < SB_WGMMA_A_REGISTERS; i++)
        operands->a[i] = sb_row(rows, sb_op_source(op, SB_WGMMA_REGISTERS + i));
    for (unsigned i = 0; i < op->destination_count; i++)
        operands->accumulators[i] = sb_row(rows, op->rows[i]);
    operands->factors = (SbWgmmaFactors){in_registers ? operands->a : NULL, gathered,
                                         gathered + (in_registers ? 0 : SB_WGMMA_A_CHUNKS * SB_MATRIX_CHUNK_SIZE),
                                         sb_row(rows, sb_op_source(op, SB_WGMMA_METADATA))};
}

static void flow(const SbProduct *product, const uint8_t *gathered, uint8_t *rows, G_GNUC_UNUSED uint8_t *const *cells)
{
    const SbOp *op = product->op;
    Operands masks;
    point_at(&masks, op, gathered, rows);
    sb_wgmma_flow(&op->wgmma->form, product->operands, &masks.factors,
                  sb_row(product->warp->rows, sb_op_source(op, SB_WGMMA_METADATA)), masks.accumulators);
}

/* Returns NULL, or what is wrong with the operands. */
static const char *list_chunks(const SbWarp *warp, const SbOp *op, SbLanes lanes, uint32_t *addresses, size_t *count)
{
    const SbWgmma *wgmma = op->wgmma;
    unsigned first = sb_first_lane(lanes);
    for (unsigned source = 0; source <= SB_WGMMA_SCALE_D; source++)
        SB_EACH_LANE (lane, lanes)
            if (sb_lane_source(warp, op, source, lane) != sb_lane_source(warp, op, source, first))
                return "the threads of a warp give different descriptors, or a different scale-d, to one wgmma";
    size_t a_count = wgmma->a_in_registers ? 0 : SB_WGMMA_A_CHUNKS;
    const char *problem =
        a_count ? sb_wgmma_a_chunks(&wgmma->form, descriptor_of(warp, op, SB_WGMMA_A, first),
                                    wgmma->options.transpose_a, warp->index % SB_WARPGROUP_SIZE, addresses)
                : NULL;
    if (!problem && wgmma->form.sparse)
        problem = sb_wgmma_check_metadata(&wgmma->form, wgmma->options.selector,
                                          sb_row(warp->rows, sb_op_source(op, SB_WGMMA_METADATA)));
    *count = a_count + wgmma->form.b_chunk_count;
    return problem ? problem
                   : sb_wgmma_b_chunks(&wgmma->form, descriptor_of(warp, op, SB_WGMMA_B, first),
                                       wgmma->options.transpose_b, addresses + a_count);
}

void sb_wgmma(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    unsigned lane = sb_first_lane(lanes);
    if ((warp->index | (SB_WARPGROUP_SIZE - 1)) >= warp->block->warp_count)
        report_partial_warpgroup(warp, op, lanes);
    uint32_t addresses[MOST_CHUNKS];
    size_t count;
    const char *problem = list_chunks(warp, op, lanes, addresses, &count);
    if (problem)
        return sb_fault_undefined(warp, lane, op, problem);
    SbSpan chunks[MOST_CHUNKS];
    _Alignas(32) uint8_t gathered[MOST_CHUNKS * SB_MATRIX_CHUNK_SIZE];
    SbSpanAccess read = {
        warp, op, lane, SB_ACCESS_READ, SB_PROXY_ASYNC_SHARED, channel_of(warp, 0), .spans = chunks, .count = count};
    if (!sb_gather_chunks(&read, warp->block->rank, addresses, count, chunks, gathered))
        return;
    SbWgmmaOptions options = op->wgmma->options;
    options.scale_d = sb_lane_source(warp, op, SB_WGMMA_SCALE_D, lane);
    SbProduct product = {warp, op, lane, chunks, count, .flow = flow, .operands = &options};
    SB_NOTIFY(warp->device, on_spans, &read);
    SB_NOTIFY(warp->device, on_product, &product);
    Operands values;
    point_at(&values, op, gathered, warp->rows);
    sb_wgmma_compute(&op->wgmma->form, &options, &values.factors, values.accumulators);
}

void sb_wgmma_commit(SbWarp *warp)
{
    warp->counters.wgmma_groups++;
    warp->device->watching = false;
    warp->device->progressed = true;
}

/* PTX ISA, "wgmma.commit_group": a group is the whole warpgroup's. So once any thread has waited for it, all four warps
 * have read their operands, and that thread alone may release them. */
void sb_wgmma_wait(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    if (warp->counters.wgmma_groups <= op->target)
        return;
    SbChannel channel = channel_of(warp, op->target);
    const SbBlock *block = warp->block;
    for (uint32_t i = channel.index * SB_WARPGROUP_SIZE;
         i < MIN((channel.index + 1) * SB_WARPGROUP_SIZE, block->warp_count); i++) {
        const SbWarp *other = &block->warps[i];
        if (other->counters.wgmma_groups + 1 >= channel.group)
            continue;
        if (other->live)
            return sb_warp_retry(warp, lanes);
        report_partial_warpgroup(warp, op, lanes);
    }
    sb_notify_await(warp, op, lanes, channel);
}

/* PTX ISA, "setmaxnreg": an increase waits until the block's other warps have given up enough. The count that ptxas
 * starts them with is not known, so this takes the least that it can be, and a multiprocessor for the block. */
void sb_set_register_count(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const SbBlock *block = warp->block;
    uint32_t own = warp->counters.registers, total = op->target;
    if (own && (op->mode ? op->target < own : op->target > own))
        return sb_fault_undefined(warp, sb_first_lane(lanes), op,
                                  "setmaxnreg.inc lowers a warp's registers, or .dec raises them");
    for (const SbWarp *other = block->warps; other < block->warps + block->warp_count; other++)
        if (other != warp && other->live)
            total += other->counters.registers ? other->counters.registers
                                               : MAX(warp->grid->decoded->fewest_registers, FEWEST_REGISTERS);
    if (op->mode && total > REGISTERS_PER_LANE)
        return sb_warp_retry(warp, lanes);
    warp->counters.registers = op->target;
    warp->device->watching = false;
}
