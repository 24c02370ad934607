/* Each register of each lane, and each byte of memory, holds a node of the graph. A value is used if it ends in the
 * compared part of an output, or goes where it is not followed: into a condition, an address, a texture or an
 * asynchronous tensor core. That errs towards too many used elements. */
#include "sim/taint/dataflow.h"

#include "sim/device/checker.h"
#include "sim/taint/dataflow_graph.h"

typedef struct {
    size_t slot;
    SbRunState *state;
    SbDataflowGraph *graph;
} Dataflow;

static SbFlowNode *row_nodes(const Dataflow *flow, const SbWarp *warp, SbRow row)
{
    return (SbFlowNode *)warp->shadows[flow->slot] + (size_t)row * SB_WARP_SIZE;
}

static SbFlowNode join_bytes(const Dataflow *flow, const SbRegion *region, uint64_t offset, uint64_t size)
{
    const SbFlowNode *bytes = region ? region->shadows[flow->slot] : NULL;
    SbFlowNode node = 0;
    for (uint64_t i = offset; bytes && i < offset + size; i++)
        if (i == offset || bytes[i] != bytes[i - 1])
            node = sb_dataflow_join(flow->graph, node, bytes[i]);
    return node;
}

static void set_bytes(const Dataflow *flow, SbRegion *region, uint64_t offset, uint64_t size, SbFlowNode node)
{
    if (node && !region->shadows[flow->slot])
        region->shadows[flow->slot] = sb_arena_allocate(region->arena, region->size * sizeof(SbFlowNode));
    SbFlowNode *bytes = region->shadows[flow->slot];
    for (uint64_t i = offset; bytes && i < offset + size; i++)
        bytes[i] = node;
}

static void use_bytes(const Dataflow *flow, SbSpan span)
{
    const SbFlowNode *bytes = span.size ? span.region->shadows[flow->slot] : NULL;
    for (uint64_t i = span.offset; bytes && i < span.offset + span.size; i++)
        sb_dataflow_use(flow->graph, bytes[i]);
}

static void use_row(const Dataflow *flow, const SbWarp *warp, SbRow row, SbLanes lanes)
{
    const SbFlowNode *nodes = row_nodes(flow, warp, row);
    SB_EACH_LANE (lane, lanes)
        if (nodes[lane])
            sb_dataflow_use(flow->graph, nodes[lane]);
}

static SbFlowNode join_sources(const Dataflow *flow, const SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbFlowNode node = 0;
    for (unsigned i = 0; i < op->source_count; i++) {
        SbFlowNode source = row_nodes(flow, warp, sb_op_source(op, i))[lane];
        node = source ? sb_dataflow_join(flow->graph, node, source) : node;
    }
    return node;
}

static void set_results(const Dataflow *flow, const SbWarp *warp, const SbOp *op, unsigned lane, SbFlowNode node)
{
    for (unsigned i = 0; i < op->destination_count; i++)
        row_nodes(flow, warp, op->rows[i])[lane] = node;
}

/* The results of these are set when their access or their exchange is told. */
static bool is_followed_later(const SbOp *op)
{
    return op->kind == SB_OP_STORE || op->kind == SB_OP_ATOMIC || op->kind == SB_OP_SHUFFLE ||
           op->kind == SB_OP_REDUX || (op->kind == SB_OP_MATRIX && op->matrix->kind == SB_MATRIX_COMPUTE);
}

static void on_operation(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const Dataflow *flow = state;
    if (op->guard)
        use_row(flow, warp, op->guard, warp->active);
    if (op->kind == SB_OP_COMPUTE) {
        SB_EACH_LANE (lane, lanes)
            set_results(flow, warp, op, lane, join_sources(flow, warp, op, lane));
        return;
    }
    /* The first source of those that are followed is an address or a mask. */
    unsigned not_followed = is_followed_later(op) ? 1 : op->source_count;
    for (unsigned i = 0; i < not_followed; i++)
        use_row(flow, warp, sb_op_source(op, i), lanes);
    SB_EACH_LANE (lane, is_followed_later(op) ? 0 : lanes)
        set_results(flow, warp, op, lane, 0);
}

static void on_exchange(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes, const SbLanes *source_lanes)
{
    const Dataflow *flow = state;
    SbFlowNode results[SB_WARP_SIZE], product = 0;
    SB_EACH_LANE (lane, source_lanes ? 0 : SB_ALL_LANES)
        product = sb_dataflow_join(flow->graph, product, join_sources(flow, warp, op, lane));
    SB_EACH_LANE (lane, lanes) {
        results[lane] = product;
        SB_EACH_LANE (source, source_lanes ? source_lanes[lane] : 0)
            results[lane] =
                sb_dataflow_join(flow->graph, results[lane], row_nodes(flow, warp, sb_op_source(op, 1))[source]);
    }
    SB_EACH_LANE (lane, lanes)
        set_results(flow, warp, op, lane, results[lane]);
}

static void move_payload(const Dataflow *flow, const SbAccess *access, unsigned lane)
{
    SbPayload payload = access->payload;
    for (unsigned i = 0; i < payload.count; i++) {
        SbFlowNode *held = &row_nodes(flow, access->warp, payload.rows[i])[lane];
        uint64_t offset = access->offsets[lane] + (uint64_t)i * payload.size;
        if (access->kind == SB_ACCESS_WRITE)
            set_bytes(flow, access->region, offset, payload.size, *held);
        else
            *held = sb_dataflow_join(flow->graph, payload.is_part ? *held : 0,
                                     join_bytes(flow, access->region, offset, payload.size));
    }
}

static void on_access(void *state, const SbAccess *access)
{
    const Dataflow *flow = state;
    SB_EACH_LANE (lane, access->lanes) {
        SbSpan span = {access->region, access->offsets[lane], access->size};
        if (access->kind == SB_ACCESS_UPDATE) {
            SbFlowNode node = sb_dataflow_join(flow->graph, join_bytes(flow, span.region, span.offset, span.size),
                                               join_sources(flow, access->warp, access->op, lane));
            set_bytes(flow, span.region, span.offset, span.size, node);
            set_results(flow, access->warp, access->op, lane, node);
        } else if (access->kind != SB_ACCESS_ASYNC && access->payload.rows) {
            move_payload(flow, access, lane);
        } else if (access->kind == SB_ACCESS_READ && access->op->kind != SB_OP_COPY) {
            use_bytes(flow, span);
        }
    }
}

static void on_transfer(void *state, const SbTransfer *transfer)
{
    const Dataflow *flow = state;
    uint64_t step = transfer->reduction ? transfer->reduction->size : 1;
    for (uint64_t done = 0; done < transfer->size; done += step) {
        uint64_t size = MIN(step, transfer->size - done), to = transfer->to_offset + done;
        SbFlowNode kept = transfer->reduction ? join_bytes(flow, transfer->to, to, size) : 0;
        set_bytes(
            flow, transfer->to, to, size,
            sb_dataflow_join(flow->graph, kept, join_bytes(flow, transfer->from, transfer->from_offset + done, size)));
    }
}

static void use_spans(const Dataflow *flow, const SbSpan *spans, size_t count)
{
    for (size_t i = 0; i < count; i++)
        use_bytes(flow, spans[i]);
}

static void on_spans(void *state, const SbSpanAccess *access)
{
    if (access->op->kind == SB_OP_TEXTURE && access->kind != SB_ACCESS_WRITE)
        use_spans(state, access->spans, access->count);
}

static void on_product(void *state, const SbProduct *product)
{
    use_spans(state, product->chunks, product->chunk_count);
    use_spans(state, product->cells_read, product->read_count);
}

static void on_block_start(void *state, SbBlock *block)
{
    const Dataflow *flow = state;
    const SbDecodedKernel *decoded = block->grid->decoded;
    for (size_t i = 0; i < decoded->shared_count; i++)
        set_bytes(flow, &block->shared[i], 0, block->shared[i].size, 0);
    size_t size = (size_t)decoded->row_count * SB_WARP_SIZE * sizeof(SbFlowNode);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        void **rows = &warp->shadows[flow->slot];
        *rows = *rows ? memset(*rows, 0, size) : sb_pool_alloc(block->grid->arena->pool, 1, size);
        warp->traced |= 1 << flow->slot;
    }
}

/* Its graph of the values is one for the whole run. */
static bool forbids_slices(G_GNUC_UNUSED void *state)
{
    return true;
}

SbChecker sb_dataflow_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {.forbids_slices = forbids_slices,
                                  .on_block_start = on_block_start,
                                  .on_access = on_access,
                                  .on_spans = on_spans,
                                  .on_transfer = on_transfer,
                                  .on_product = on_product,
                                  .on_operation = on_operation,
                                  .on_exchange = on_exchange};
    Dataflow *flow = SB_NEW(device->state.pool, Dataflow, 1);
    *flow = (Dataflow){.slot = slot, .state = &device->state};
    return (SbChecker){&hooks, flow};
}

static uint64_t watched_count(const SbRegion *region)
{
    const SbBuffer *buffer = region->buffer;
    return buffer->fill != SB_FILL_POISON && sb_type_is_float(buffer->type) ? buffer->count : 0;
}

void sb_dataflow_watch(SbChecker dataflow, SbRegion *const *buffers, size_t count)
{
    Dataflow *flow = dataflow.state;
    SbFlowNode node = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned size = sb_type_info(buffers[i]->buffer->type)->size;
        for (uint64_t element = 0; element < watched_count(buffers[i]) && flow->state->status == SB_RUNNING; element++)
            set_bytes(flow, buffers[i], element * size, size, ++node);
    }
    flow->graph = sb_dataflow_graph_new(flow->state, node);
}

const bool **sb_dataflow_inputs_used(SbPool *pool, SbChecker dataflow, SbRegion *const *buffers, size_t count)
{
    const Dataflow *flow = dataflow.state;
    for (size_t i = 0; i < count; i++)
        use_bytes(flow, (SbSpan){buffers[i], sb_output_start(buffers[i]->buffer), sb_output_size(buffers[i]->buffer)});
    const bool *next = sb_dataflow_used(flow->graph) + 1, **by_buffer = SB_NEW(pool, const bool *, count);
    for (size_t i = 0; i < count; next += watched_count(buffers[i++]))
        by_buffer[i] = sb_pool_own(pool, g_memdup2(next, watched_count(buffers[i])), g_free);
    return by_buffer;
}
