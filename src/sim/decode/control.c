/* Branches and calls. A branch's target is an instruction's index until its function has been decoded. */
#include "sim/decode/decoder.h"

static uint32_t label_of(SbDecoder *decoder, const SbPtxOperand *operand)
{
    decoder->failed |= operand->kind != SB_PTX_LABEL;
    return operand->index;
}

void sb_decode_branch(SbDecoder *decoder)
{
    SbDraft draft = sb_draft(decoder, SB_OP_BRANCH);
    if (sb_decoder_has(decoder, "brx")) {
        const SbPtxOperand *labels = sb_decoder_operand(decoder, 1);
        uint32_t *table = SB_NEW(decoder->image->pool, uint32_t, labels->item_count);
        for (size_t i = 0; i < labels->item_count; i++)
            table[i] = label_of(decoder, &labels->items[i]);
        draft.op.kind = SB_OP_BRANCH_TABLE;
        draft.op.table = table;
        draft.op.target = labels->item_count;
        sb_draft_operand(decoder, &draft, 0, SB_WORD);
    } else {
        draft.op.target = label_of(decoder, sb_decoder_operand(decoder, 0));
    }
    sb_decoder_emit(decoder, &draft);
}

SbSlot *sb_decoder_slots(SbDecoder *decoder, SbPtxVariable *const *variables, size_t count)
{
    SbSlot *slots = SB_NEW(decoder->image->pool, SbSlot, count);
    for (size_t i = 0; i < count; i++)
        slots[i] = (SbSlot){decoder->offsets[variables[i]->index], variables[i]->size};
    return slots;
}

/* Arguments in registers, which only handwritten PTX has, are not supported. */
static void list_arguments(SbDecoder *decoder, const SbPtxOperand *list, SbSlot **slots, size_t *count)
{
    g_autofree SbPtxVariable **variables = g_new(SbPtxVariable *, list->item_count);
    for (size_t i = 0; i < list->item_count; i++) {
        variables[i] = (SbPtxVariable *)list->items[i].variable;
        if (!variables[i] || variables[i]->space != SB_SPACE_PARAM || !variables[i]->owner ||
            sb_is_kernel_param(variables[i])) {
            decoder->failed = true;
            return;
        }
    }
    *count = list->item_count;
    *slots = sb_decoder_slots(decoder, variables, *count);
}

/* The functions that the driver provides. */
static SbOpKind builtin_kind(SbDecoder *decoder, const char *name, const SbSignature *call)
{
    if (strcmp(name, "vprintf") == 0 && call->param_count == 2)
        return SB_OP_PRINTF;
    if (strcmp(name, "__assertfail") == 0 && call->param_count == 5)
        return SB_OP_ASSERT;
    decoder->blank.unsupported = sb_pool_printf(decoder->image->pool, "a call of %s", name);
    decoder->failed = true;
    return SB_OP_UNSUPPORTED;
}

/* call (results)?, function, (arguments)?, prototype? */
void sb_decode_call(SbDecoder *decoder)
{
    SbSignature *call = SB_NEW(decoder->image->pool, SbSignature, 1);
    size_t at = 0;
    if (sb_decoder_operand(decoder, at)->kind == SB_PTX_LIST)
        list_arguments(decoder, sb_decoder_operand(decoder, at++), &call->results, &call->result_count);
    const SbPtxFunction *callee = sb_decoder_operand(decoder, at)->function;
    const SbPtxOperand *next =
        at + 1 < decoder->instruction->operand_count ? sb_decoder_operand(decoder, at + 1) : NULL;
    if (next && next->kind == SB_PTX_LIST && !next->name)
        list_arguments(decoder, next, &call->params, &call->param_count);
    SbDraft draft =
        sb_draft(decoder, callee && !callee->has_body ? builtin_kind(decoder, callee->name, call) : SB_OP_CALL);
    draft.op.call = call;
    sb_draft_operand(decoder, &draft, at, SB_DOUBLE_WORD);
    sb_draft_source(decoder, &draft, decoder->routine->frame);
    sb_decoder_emit(decoder, &draft);
}

/* What alloca takes is given back when the function returns, so the stack pointer need not be saved or restored. */
void sb_decode_stack(SbDecoder *decoder)
{
    if (sb_decoder_has(decoder, "stackrestore"))
        return;
    SbDraft draft = sb_draft(decoder, SB_OP_ALLOCA);
    sb_draft_destination(decoder, &draft,
                         sb_decoder_destination(decoder, sb_decoder_operand(decoder, 0), SB_DOUBLE_WORD));
    if (sb_decoder_has(decoder, "alloca"))
        sb_draft_operand(decoder, &draft, 1, SB_WORD);
    else
        sb_draft_source(decoder, &draft, SB_ZERO_ROW);
    sb_decoder_emit(decoder, &draft);
}
