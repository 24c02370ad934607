#include "sim/taint/undefined_spans.h"

#include "sim/taint/undefined_report.h"

/* Who reads. */
typedef struct {
    SbUndefined *checker;
    SbWarp *warp;
    const SbOp *op;
    unsigned lane;
} Reader;

/* The origin of the first undefined bit in the spans; 0 if they have none. */
static SbTaintOrigin origin_in(Reader reader, const SbSpan *spans, size_t count)
{
    for (const SbSpan *span = spans; span < spans + count; span++) {
        const SbUndefinedShadow *shadow = sb_undefined_shadow(reader.checker, span->region, false);
        /* The usual size gets code of its own. */
        if (span->size == SB_MATRIX_CHUNK_SIZE ? sb_any_undefined(shadow, span->offset, SB_MATRIX_CHUNK_SIZE)
                                               : sb_any_undefined(shadow, span->offset, span->size))
            return sb_stored_origin(reader.checker, reader.warp, reader.lane, reader.op, span->region, span->offset);
    }
    return 0;
}

/* The same for the operation's sources from `first` on. */
static SbTaintOrigin origin_in_sources(Reader reader, unsigned first, SbLanes lanes)
{
    const SbUndefinedRows *rows = sb_rows_in_use(reader.checker, reader.warp);
    for (unsigned i = first; rows && i < reader.op->source_count; i++)
        if (rows->taints[sb_op_source(reader.op, i)].lanes & lanes)
            return rows->taints[sb_op_source(reader.op, i)].origin;
    return 0;
}

static void define(SbUndefined *checker, SbSpan span)
{
    SbUndefinedShadow *shadow = sb_undefined_shadow(checker, span.region, false);
    if (shadow)
        memset(shadow->marks + span.offset, shadow->base, span.size);
}

static void read_masks(SbUndefined *checker, SbSpan span, uint8_t *masks)
{
    const SbUndefinedShadow *shadow = sb_undefined_shadow(checker, span.region, false);
    for (uint32_t i = 0; i < span.size; i++)
        masks[i] = shadow ? shadow->marks[span.offset + i] ^ shadow->base : 0;
}

/* With `masks` NULL, all the bits become undefined. */
static void write_masks(SbUndefined *checker, SbSpan span, const uint8_t *masks, SbTaintOrigin origin)
{
    SbUndefinedShadow *shadow = sb_undefined_shadow(checker, span.region, true);
    if (!shadow)
        return;
    for (uint32_t i = 0; i < span.size; i++)
        shadow->marks[span.offset + i] = (masks ? masks[i] : UINT8_MAX) ^ shadow->base;
    sb_set_origin(checker, span.region, span.offset, span.size, origin);
    sb_note_escape(checker, span.region, origin);
}

static void follow_texture(Reader reader, const SbSpanAccess *access)
{
    const SbOp *op = access->op;
    SbLanes own = sb_lane_bit(access->lane);
    if (access->kind == SB_ACCESS_READ) {
        SbTaintOrigin origin = origin_in(reader, access->spans, access->count);
        SbUndefinedRows *rows = origin ? sb_undefined_rows(reader.checker, access->warp) : NULL;
        for (unsigned i = 0; rows && i < op->destination_count; i++)
            sb_bits_taint(rows, op->rows[i], sb_op_is_wide(op, i), own, origin);
        return;
    }
    SbTaintOrigin origin = origin_in_sources(reader, 1 + op->texture->coordinate_count, own);
    if (!origin && access->kind == SB_ACCESS_UPDATE)
        origin = origin_in(reader, access->spans, 1);
    if (origin)
        write_masks(reader.checker, access->spans[0], NULL, origin);
    else
        define(reader.checker, access->spans[0]);
}

void sb_undefined_on_spans(void *state, const SbSpanAccess *access)
{
    Reader reader = {state, access->warp, access->op, access->lane};
    if (access->op->kind == SB_OP_TEXTURE)
        return follow_texture(reader, access);
    SbTaintOrigin origin = access->proxy == SB_PROXY_TENSOR_MAP ? origin_in(reader, access->spans, access->count) : 0;
    if (origin)
        sb_report_undefined_use(state, origin, access->warp, access->lane, access->op, "a tensor map");
}

void sb_undefined_on_transfer(void *state, const SbTransfer *transfer)
{
    Reader reader = {state, transfer->warp, transfer->op, transfer->lane};
    const SbAtomicOp *reduction = transfer->reduction;
    const SbUndefinedShadow *source = transfer->from ? sb_undefined_shadow(state, transfer->from, false) : NULL;
    SbSpan whole = {transfer->to, transfer->to_offset, transfer->size};
    if (!sb_any_undefined(source, transfer->from_offset, transfer->size) &&
        !(reduction && sb_any_undefined(sb_undefined_shadow(state, whole.region, false), whole.offset, whole.size)))
        return define(state, whole);
    uint32_t step = reduction ? reduction->size : SB_ORIGIN_WORD;
    for (uint32_t done = 0, size; done < whole.size; done += size) {
        size = MIN(whole.size - done, step - (whole.offset + done) % step);
        SbSpan both[] = {{transfer->from, transfer->from_offset + done, size},
                         {whole.region, whole.offset + done, size}};
        SbTaintOrigin origin = origin_in(reader, both, reduction ? 2 : 1);
        uint8_t masks[sizeof(uint64_t)];
        read_masks(state, both[0], masks);
        if (origin)
            write_masks(state, both[1], reduction ? NULL : masks, origin);
        else
            define(state, both[1]);
    }
}

static void flow_through_product(SbUndefined *checker, const SbProduct *product, SbTaintOrigin origin)
{
    const SbOp *op = product->op;
    SbUndefinedRows *rows = sb_undefined_rows(checker, product->warp);
    if (!rows)
        return;
    g_autofree uint8_t *gathered = g_malloc(product->chunk_count * SB_MATRIX_CHUNK_SIZE);
    for (size_t i = 0; i < product->chunk_count; i++)
        read_masks(checker, product->chunks[i], gathered + i * SB_MATRIX_CHUNK_SIZE);
    const SbRegion *first = product->tensor_memories[0];
    g_autofree uint8_t *memories = first ? g_malloc0(2 * first->size) : NULL;
    uint8_t *cells[] = {memories, first ? memories + first->size : NULL};
    for (const SbSpan *span = product->cells_read; first && span < product->cells_read + product->read_count; span++)
        read_masks(checker, *span, cells[span->region != first] + span->offset);
    product->flow(product, gathered, rows->bits, cells);
    for (unsigned i = 0; i < op->destination_count; i++)
        sb_bits_changed(rows, op->rows[i], false, SB_ALL_LANES, origin);
    for (const SbSpan *span = product->cells_written; first && span < product->cells_written + product->write_count;
         span++)
        write_masks(checker, *span, cells[span->region != first] + span->offset, origin);
}

void sb_undefined_on_product(void *state, const SbProduct *product)
{
    Reader reader = {state, product->warp, product->op, product->lane};
    SbTaintOrigin origin = origin_in(reader, product->chunks, product->chunk_count);
    origin = origin ? origin : origin_in(reader, product->cells_read, product->read_count);
    origin = origin || product->op->kind != SB_OP_WGMMA ? origin
                                                        : origin_in_sources(reader, SB_WGMMA_METADATA, SB_ALL_LANES);
    if (origin)
        return flow_through_product(state, product, origin);
    for (size_t i = 0; i < product->write_count; i++)
        define(state, product->cells_written[i]);
}
