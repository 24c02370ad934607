/* Blackwell's tensor core and its tensor memory. */
#include "sim/decode/decoder.h"

static void decode_allocation(SbDecoder *decoder, bool allocates)
{
    SbDraft draft = sb_draft(decoder, allocates ? SB_OP_TENSOR_ALLOCATE : SB_OP_TENSOR_FREE);
    draft.op.memory = (SbMemoryUse){sb_ptx_space(decoder->instruction), .element_size = 4, .element_count = 1};
    if (allocates)
        sb_draft_destination(decoder, &draft, sb_decoder_temporary(decoder, false));
    sb_draft_source(decoder, &draft,
                    allocates ? sb_decoder_pointer(decoder, 0, draft.op.memory.space)
                              : sb_decoder_source(decoder, sb_decoder_operand(decoder, 0), SB_WORD));
    sb_draft_operand(decoder, &draft, 1, SB_WORD);
    sb_decoder_emit(decoder, &draft);
}

/* See isa/tensor_memory.h for the operands. */
static void decode_move(SbDecoder *decoder)
{
    SbTmemOp *move = SB_NEW(decoder->image->pool, SbTmemOp, 1);
    if (!sb_tmem_decode(decoder->instruction->mnemonic, move)) {
        decoder->failed = true;
        return;
    }
    SbDraft draft = sb_draft(decoder, SB_OP_TENSOR_MOVE);
    size_t address = !move->stores;
    draft.op.tensor_move = move;
    draft.op.memory.space = SB_SPACE_TENSOR;
    draft.op.target = move->has_split ? sb_decoder_operand(decoder, address + 1)->value : 0;
    if (!move->stores)
        sb_draft_destinations(decoder, &draft, sb_decoder_operand(decoder, 0), move->register_count, SB_WORD);
    sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, address, SB_SPACE_TENSOR));
    if (move->stores)
        sb_draft_sources(decoder, &draft, sb_decoder_operand(decoder, 1 + move->has_split), move->register_count,
                         SB_WORD);
    sb_decoder_emit(decoder, &draft);
}

/* The instruction's operands, taken in order. */
typedef struct {
    SbDecoder *decoder;
    size_t next;
} Operands;

static bool comes_next(const Operands *operands, SbPtxOperandKind kind)
{
    const SbPtxInstruction *instruction = operands->decoder->instruction;
    return operands->next < instruction->operand_count && instruction->operands[operands->next].kind == kind;
}

static SbRow take_value(Operands *operands, SbOperandType type)
{
    return sb_decoder_source(operands->decoder, sb_decoder_operand(operands->decoder, operands->next++), type);
}

static SbRow take_address(Operands *operands)
{
    return sb_decoder_pointer(operands->decoder, operands->next++, SB_SPACE_TENSOR);
}

/* See isa/tcgen05.h. Returns disable-output-lane, or NULL. */
static const SbPtxOperand *take_product_operands(Operands *operands, const SbTcgen05Op *core, SbRow *rows)
{
    const SbPtxInstruction *instruction = operands->decoder->instruction;
    rows[SB_CORE_B] = take_value(operands, SB_DOUBLE_WORD);
    if (core->sparse)
        rows[SB_CORE_METADATA] = take_address(operands);
    rows[SB_CORE_INSTRUCTION] = take_value(operands, SB_WORD);
    if (core->scale_count > 0) {
        rows[SB_CORE_SCALE_A] = take_address(operands);
        rows[SB_CORE_SCALE_B] = take_address(operands);
    }
    const SbPtxOperand *disabled =
        comes_next(operands, SB_PTX_VECTOR) ? &instruction->operands[operands->next++] : NULL;
    rows[SB_CORE_ENABLE_D] = take_value(operands, SB_PREDICATE);
    if (operands->next < instruction->operand_count && core->weight_stationary)
        rows[SB_CORE_ZERO_COLUMNS] = take_value(operands, SB_DOUBLE_WORD);
    else if (operands->next < instruction->operand_count && core->may_scale_d)
        rows[SB_CORE_SCALE_D] = take_value(operands, SB_WORD);
    return disabled;
}

static void decode_core(SbDecoder *decoder)
{
    SbTcgen05Op *core = SB_NEW(decoder->image->pool, SbTcgen05Op, 1);
    if (!sb_tcgen05_decode(decoder->instruction->mnemonic, core)) {
        decoder->failed = true;
        return;
    }
    SbDraft draft = sb_draft(decoder, SB_OP_TENSOR_CORE);
    Operands operands = {decoder, 0};
    SbRow rows[SB_CORE_DISABLED_LANES] = {[SB_CORE_D] = take_address(&operands)};
    draft.op.tensor_core = core;
    draft.op.memory.space = SB_SPACE_TENSOR;
    draft.op.mode = comes_next(&operands, SB_PTX_ADDRESS);
    if (core->action != SB_TCGEN05_SHIFT)
        rows[SB_CORE_A] = draft.op.mode ? take_address(&operands) : take_value(&operands, SB_DOUBLE_WORD);
    const SbPtxOperand *disabled = core->action == SB_TCGEN05_MMA ? take_product_operands(&operands, core, rows) : NULL;
    decoder->failed |= operands.next != decoder->instruction->operand_count ||
                       (disabled && disabled->item_count != core->lane_mask_words);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        sb_draft_source(decoder, &draft, rows[i]);
    if (disabled)
        sb_draft_sources(decoder, &draft, disabled, core->lane_mask_words, SB_WORD);
    sb_decoder_emit(decoder, &draft);
}

static void decode_commit(SbDecoder *decoder)
{
    SbDraft draft = sb_draft(decoder, SB_OP_TENSOR_COMMIT);
    draft.op.memory = (SbMemoryUse){SB_SPACE_SHARED, .scope = SB_SCOPE_CLUSTER, .releases = true};
    sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, 0, sb_ptx_space(decoder->instruction)));
    if (sb_decoder_has(decoder, "multicast"))
        sb_draft_operand(decoder, &draft, 1, SB_WORD);
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_tcgen05(SbDecoder *decoder)
{
    decoder->decoded->uses_tensor_memory = true;
    if (sb_decoder_has(decoder, "aligned"))
        sb_decoder_converge(decoder, false);
    if (sb_decoder_has(decoder, "alloc") || sb_decoder_has(decoder, "dealloc"))
        decode_allocation(decoder, sb_decoder_has(decoder, "alloc"));
    else if (sb_decoder_has(decoder, "relinquish_alloc_permit"))
        sb_decoder_emit_plain(decoder, SB_OP_TENSOR_RELINQUISH, 0, 0);
    else if (sb_decoder_has(decoder, "ld") || sb_decoder_has(decoder, "st"))
        decode_move(decoder);
    else if (sb_decoder_has(decoder, "wait"))
        sb_decoder_emit_plain(decoder, SB_OP_TENSOR_WAIT, sb_decoder_has(decoder, "wait::st"), 0);
    else if (sb_decoder_has(decoder, "fence"))
        sb_decoder_emit_plain(decoder, SB_OP_SPECIAL_FENCE,
                              sb_decoder_has(decoder, "fence::after_thread_sync") ? SB_FENCE_AFTER_THREAD_SYNC
                                                                                  : SB_FENCE_BEFORE_THREAD_SYNC,
                              0);
    else if (sb_decoder_has(decoder, "commit"))
        decode_commit(decoder);
    else
        decode_core(decoder);
}
