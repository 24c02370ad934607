/* Instructions at which threads meet. */
#include "sim/decode/decoder.h"
#include "sim/isa/redux.h"

/* The mask is the last operand. Lanes may meet at different instructions, so each puts its value in one agreed row. */
static void draft_collective(SbDecoder *decoder, SbDraft *draft, size_t value, SbOperandType type)
{
    SbRow exchange = decoder->decoded->exchange;
    sb_decoder_virtual(decoder, exchange)->wide = type.bits == 64;
    sb_decoder_move(decoder, exchange, sb_decoder_source(decoder, sb_decoder_operand(decoder, value), type));
    sb_draft_operand(decoder, draft, decoder->instruction->operand_count - 1, SB_WORD);
    sb_draft_source(decoder, draft, exchange);
    sb_decoder_virtual(decoder, exchange)->wide = true;
    /* The forms without .sync do not exist from sm_70 on. */
    decoder->failed |= !sb_decoder_has(decoder, "sync");
}

bool sb_decoder_in_group_barrier(const SbDecoder *decoder)
{
    for (const SbPtxOrigin *origin = decoder->instruction->origin; origin; origin = origin->inlined_at) {
        const SbPtxFile *file = sb_ptx_file(decoder->image->module, origin);
        if (file && file->in_toolkit && g_str_has_suffix(file->path, "cooperative_groups/details/sync.h"))
            return true;
    }
    return false;
}

static void decode_block_barrier(SbDecoder *decoder)
{
    static const char *const names[] = {"and", "or", "popc", "sync", "arrive"};
    SbDraft draft = sb_draft(decoder, SB_OP_BARRIER);
    draft.op.mode = sb_decoder_choice(decoder, names, G_N_ELEMENTS(names));
    bool reduces = draft.op.mode < SB_BARRIER_SYNC;
    size_t operands = decoder->instruction->operand_count;
    bool counted = operands > (reduces ? 3 : 1);
    if (reduces)
        sb_draft_destination(decoder, &draft, sb_decoder_destination(decoder, sb_decoder_operand(decoder, 0), SB_WORD));
    sb_draft_operand(decoder, &draft, reduces, SB_WORD);
    if (counted)
        sb_draft_operand(decoder, &draft, reduces + 1, SB_WORD);
    else
        sb_draft_source(decoder, &draft, SB_ZERO_ROW);
    if (reduces)
        sb_draft_operand(decoder, &draft, operands - 1, SB_PREDICATE);

    /* Threads may meet at different `barrier.sync`s of their own making, but not at a thread_block's sync(). */
    const SbPtxOperand *barrier = sb_decoder_operand(decoder, reduces);
    draft.op.must_agree = !counted && barrier->kind == SB_PTX_INTEGER && barrier->value == 0 &&
                          (sb_decoder_has(decoder, "bar") || sb_decoder_has(decoder, "aligned") || draft.op.is_library);
    sb_decoder_emit(decoder, &draft);
}

void sb_decoder_converge(SbDecoder *decoder, bool orders_lanes)
{
    SbDraft draft = sb_draft(decoder, SB_OP_SYNC_WARP);
    draft.op.is_aligned = true;
    draft.op.orders_lanes = orders_lanes;
    sb_draft_source(decoder, &draft, sb_decoder_constant(decoder, SB_ALL_LANES, false));
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_barrier(SbDecoder *decoder)
{
    if (sb_decoder_has(decoder, "cluster")) {
        sb_decode_cluster_barrier(decoder);
    } else if (sb_decoder_has(decoder, "warp")) {
        SbDraft draft = sb_draft(decoder, SB_OP_SYNC_WARP);
        draft.op.orders_lanes = true;
        sb_draft_operand(decoder, &draft, 0, SB_WORD);
        sb_decoder_emit(decoder, &draft);
    } else {
        decode_block_barrier(decoder);
    }
}

void sb_decode_shuffle(SbDecoder *decoder)
{
    static const char *const names[] = {"up", "down", "bfly", "idx"};
    SbDraft draft = sb_draft(decoder, SB_OP_SHUFFLE);
    draft.op.orders_lanes = sb_decoder_in_group_barrier(decoder);
    draft.op.mode = sb_decoder_choice(decoder, names, G_N_ELEMENTS(names));
    sb_draft_result_pair(decoder, &draft, SB_WORD);
    draft_collective(decoder, &draft, 1, SB_WORD);
    sb_draft_operand(decoder, &draft, 2, SB_WORD);
    sb_draft_operand(decoder, &draft, 3, SB_WORD);
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_vote(SbDecoder *decoder)
{
    static const char *const names[] = {"all", "any", "uni", "ballot"};
    SbDraft draft = sb_draft(decoder, SB_OP_VOTE);
    sb_draft_result_pair(decoder, &draft, SB_WORD);
    if (sb_decoder_has(decoder, "activemask")) {
        draft.op.kind = SB_OP_ACTIVE_MASK;
    } else if (sb_decoder_has(decoder, "elect")) {
        draft.op.kind = SB_OP_ELECT;
        draft_collective(decoder, &draft, 1, SB_WORD);
    } else {
        draft.op.mode = sb_decoder_choice(decoder, names, G_N_ELEMENTS(names));
        draft_collective(decoder, &draft, 1, SB_PREDICATE);
    }
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_match(SbDecoder *decoder)
{
    static const char *const names[] = {"all", "any"};
    SbDraft draft = sb_draft(decoder, SB_OP_MATCH);
    draft.op.mode = sb_decoder_choice(decoder, names, G_N_ELEMENTS(names));
    sb_draft_result_pair(decoder, &draft, SB_WORD);
    draft_collective(decoder, &draft, 1, sb_decoder_type(decoder));
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_redux(SbDecoder *decoder)
{
    SbDraft draft = sb_draft(decoder, SB_OP_REDUX);
    SbAtomicOp *atomic = SB_NEW(decoder->image->pool, SbAtomicOp, 1);
    decoder->failed |= !sb_redux_decode(decoder->instruction->mnemonic, atomic);
    draft.op.atomic = atomic;
    sb_draft_result_pair(decoder, &draft, SB_WORD);
    draft_collective(decoder, &draft, 1, sb_decoder_type(decoder));
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_grid_dependency(SbDecoder *decoder)
{
    static const char *const names[] = {"launch_dependents", "wait"};
    sb_decoder_emit_plain(decoder, SB_OP_GRID_TRIGGER + sb_decoder_choice(decoder, names, G_N_ELEMENTS(names)), 0, 0);
}
