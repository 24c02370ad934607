#include "sim/taint/bits.h"

typedef struct {
    _Alignas(32) uint64_t lanes[SB_WARP_SIZE];
} Row;

static uint64_t lane_of(const void *row, bool wide, unsigned lane)
{
    return wide ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane];
}

void sb_bits_define(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes)
{
    static const Row defined;
    if (!(rows->taints[row].lanes & lanes))
        return;
    sb_row_merge(sb_row(rows->bits, row), &defined, wide, lanes);
    rows->taints[row].lanes &= ~lanes;
}

void sb_bits_changed(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes, SbTaintOrigin origin)
{
    SbTaint *taint = &rows->taints[row];
    const void *bits = sb_row(rows->bits, row);
    taint->lanes = wide ? 0 : sb_row_lanes(bits);
    for (unsigned lane = 0; wide && lane < SB_WARP_SIZE; lane++)
        taint->lanes |= (SbLanes)(((const uint64_t *)bits)[lane] != 0) << lane;
    if (taint->lanes & lanes)
        taint->origin = origin;
}

void sb_bits_taint(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes, SbTaintOrigin origin)
{
    Row undefined;
    memset(&undefined, UINT8_MAX, sizeof undefined);
    sb_row_merge(sb_row(rows->bits, row), &undefined, wide, lanes);
    sb_bits_changed(rows, row, wide, lanes, origin);
}

static uint64_t all_bits(SbOperandType type)
{
    return UINT64_MAX >> (64 - type.bits);
}

/* The carry flag is an operand that the form does not count. */
static SbOperandType source_type(const SbForm *form, unsigned source)
{
    return source < form->source_count ? form->sources[source] : (SbOperandType){.bits = 1};
}

static uint64_t undefined_source(const SbUndefinedRows *rows, const SbOp *op, unsigned source, unsigned lane)
{
    return sb_lane_get(rows->bits, op, op->destination_count + source, lane) & all_bits(source_type(op->form, source));
}

/* selp takes its first source if the predicate holds, and slct if the third is not negative. */
static unsigned selected(const SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbOperandType type = op->form->sources[2];
    uint64_t chooser = sb_lane_source(warp, op, 2, lane);
    if (type.bits == 1)
        return !chooser;
    return type.is_float ? !(sb_element_value(SB_F32, chooser) >= 0) : (int32_t)chooser < 0;
}

/* The result's undefined bits in one lane; `moved` is what the operation made of its sources' masks. */
static uint64_t flow(const SbUndefinedRows *rows, const SbWarp *warp, const SbOp *op, unsigned lane, uint64_t moved,
                     unsigned *tainting)
{
    const SbForm *form = op->form;
    uint64_t any = 0, controls = 0, open = UINT64_MAX;
    for (unsigned i = op->source_count; i-- > 0;) {
        uint64_t undefined = undefined_source(rows, op, i, lane), value = sb_lane_source(warp, op, i, lane);
        any |= undefined;
        controls |= form->control_sources >> i & 1 ? undefined : 0;
        open &= undefined | (form->flow == SB_FLOW_AND ? value : ~value);
        *tainting = undefined ? i : *tainting;
    }
    switch (form->flow) {
    case SB_FLOW_SELECT:
        *tainting = undefined_source(rows, op, 2, lane) ? 2 : selected(warp, op, lane);
        return *tainting == 2 ? UINT64_MAX : undefined_source(rows, op, *tainting, lane);
    case SB_FLOW_AND:
    case SB_FLOW_OR:
        return any & open;
    case SB_FLOW_XOR:
        return any;
    case SB_FLOW_MOVES_BITS:
        return controls ? UINT64_MAX : moved;
    default:
        return form->spread ? moved : any ? UINT64_MAX : 0;
    }
}

static void move_masks(const SbUndefinedRows *rows, const SbWarp *warp, const SbOp *op, Row *moved)
{
    const void *sources[SB_MOST_SOURCES + 1];
    for (unsigned i = 0; i < op->source_count; i++)
        sources[i] = sb_row(op->form->control_sources >> i & 1 ? warp->rows : rows->bits, sb_op_source(op, i));
    SbExecute *move = op->form->spread ? op->form->spread : op->form->execute;
    move(op->form, (void * [SB_MOST_DESTINATIONS + 1]){moved}, sources);
}

void sb_bits_compute(SbUndefinedRows *rows, const SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbLanes tainted = 0;
    for (unsigned i = 0; i < op->source_count; i++)
        tainted |= rows->taints[sb_op_source(op, i)].lanes & lanes;
    Row moved;
    uint64_t results[SB_WARP_SIZE];
    SbTaintOrigin origin = 0;
    bool moves = op->form->flow == SB_FLOW_MOVES_BITS || op->form->spread;
    if (tainted && moves)
        move_masks(rows, warp, op, &moved);
    SB_EACH_LANE (lane, tainted) {
        unsigned tainting = 0;
        results[lane] = flow(rows, warp, op, lane, moves ? lane_of(&moved, sb_op_is_wide(op, 0), lane) : 0, &tainting);
        origin = results[lane] ? rows->taints[sb_op_source(op, tainting)].origin : origin;
    }
    for (unsigned i = 0; i < op->destination_count; i++) {
        sb_bits_define(rows, op->rows[i], sb_op_is_wide(op, i), lanes);
        if (!origin)
            continue;
        SB_EACH_LANE (lane, tainted)
            sb_lane_set(rows->bits, op, i, lane, results[lane]);
        sb_bits_changed(rows, op->rows[i], sb_op_is_wide(op, i), lanes, origin);
    }
}

static void multiply(SbUndefinedRows *rows, const SbOp *op)
{
    void *bits[SB_MOST_OPERANDS];
    SbTaintOrigin origin = 0;
    for (unsigned i = 0; i < op->destination_count + op->source_count; i++) {
        bits[i] = sb_row(rows->bits, op->rows[i]);
        if (i >= op->destination_count && rows->taints[op->rows[i]].lanes)
            origin = rows->taints[op->rows[i]].origin;
    }
    if (origin)
        sb_matrix_flow(op->matrix, bits, (const void *const *)bits + op->destination_count + 1);
    for (unsigned i = 0; i < op->destination_count; i++) {
        if (origin)
            sb_bits_changed(rows, op->rows[i], sb_op_is_wide(op, i), SB_ALL_LANES, origin);
        else
            sb_bits_define(rows, op->rows[i], sb_op_is_wide(op, i), SB_ALL_LANES);
    }
}

void sb_bits_exchange(SbUndefinedRows *rows, const SbOp *op, SbLanes lanes, const SbLanes *source_lanes,
                      SbTaintOrigin absent)
{
    if (!source_lanes) {
        multiply(rows, op);
        return;
    }
    SbTaint given = rows->taints[sb_op_source(op, 1)];
    sb_bits_define(rows, op->rows[1], false, lanes);
    SB_EACH_LANE (lane, lanes) {
        SbLanes tainted = source_lanes[lane] & given.lanes;
        uint32_t undefined = tainted || !source_lanes[lane] ? UINT32_MAX : 0;
        if (tainted && op->kind == SB_OP_SHUFFLE)
            undefined = sb_lane_get(rows->bits, op, op->destination_count + 1, sb_first_lane(tainted));
        else if (op->kind == SB_OP_VOTE && op->mode == SB_VOTE_BALLOT)
            undefined = tainted;
        sb_lane_set(rows->bits, op, 0, lane, undefined);
    }
    sb_bits_changed(rows, op->rows[0], false, lanes, given.lanes ? given.origin : absent);
}
