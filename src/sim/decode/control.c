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

static bool is_in_frame(const SbPtxOperand *operand)
{
    const SbPtxVariable *variable = operand->variable;
    return variable && variable->space == SB_SPACE_PARAM && variable->owner;
}

/* Handwritten PTX may pass a register or a literal, which then gets a slot of its own. */
static SbSlot slot_for(SbDecoder *decoder, const SbPtxOperand *operand)
{
    const SbPtxVariable *variable = operand->variable;
    if (is_in_frame(operand))
        return (SbSlot){decoder->offsets[variable->index], variable->size};
    bool wide = variable ? variable->bits >= 64 : operand->kind != SB_PTX_FLOAT32;
    SbSlot slot = {sb_align_up(decoder->routine->frame_size, sizeof(uint64_t)),
                   wide ? sizeof(uint64_t) : sizeof(uint32_t)};
    decoder->routine->frame_size = slot.offset + slot.size;
    return slot;
}

static void transfer_row(SbDecoder *decoder, SbOpKind kind, SbRow row, SbSlot slot)
{
    SbDraft draft = sb_draft(decoder, kind);
    draft.op.memory =
        (SbMemoryUse){.space = SB_SPACE_LOCAL, .element_size = slot.size, .element_count = 1, .offset = slot.offset};
    if (kind == SB_OP_LOAD)
        sb_draft_destination(decoder, &draft, row);
    sb_draft_source(decoder, &draft, decoder->routine->frame);
    if (kind == SB_OP_STORE)
        sb_draft_source(decoder, &draft, row);
    sb_decoder_emit(decoder, &draft);
}

/* Loads or stores an operand that is not in the frame already. */
static void transfer(SbDecoder *decoder, SbOpKind kind, const SbPtxOperand *operand, SbSlot slot)
{
    if (is_in_frame(operand))
        return;
    SbOperandType type = {.bits = 8 * slot.size};
    transfer_row(decoder, kind,
                 kind == SB_OP_LOAD ? sb_decoder_destination(decoder, operand, type)
                                    : sb_decoder_source(decoder, operand, type),
                 slot);
}

static SbPtxOperand operand_of(const SbPtxVariable *variable)
{
    return (SbPtxOperand){.kind = SB_PTX_VARIABLE, .variable = variable, .component = -1};
}

static SbSlot *declared_slots(SbDecoder *decoder, SbPtxVariable *const *variables, size_t count)
{
    SbSlot *slots = SB_NEW(decoder->image->pool, SbSlot, count);
    for (size_t i = 0; i < count; i++)
        slots[i] = slot_for(decoder, (SbPtxOperand[]){operand_of(variables[i])});
    return slots;
}

SbCallSlots sb_decoder_signature(SbDecoder *decoder)
{
    const SbPtxFunction *function = decoder->function;
    SbSlot *params = declared_slots(decoder, function->params, function->param_count);
    SbSlot *results = declared_slots(decoder, function->results, function->result_count);
    return (SbCallSlots){params, results, function->param_count, function->result_count};
}

void sb_decode_entry(SbDecoder *decoder)
{
    const SbPtxFunction *function = decoder->function;
    decoder->blank = (SbOp){.place = decoder->image->nowhere, .in_toolkit = true};
    for (size_t i = 0; i < function->param_count; i++)
        transfer(decoder, SB_OP_LOAD, (SbPtxOperand[]){operand_of(function->params[i])},
                 decoder->routine->signature.params[i]);
}

void sb_decode_return(SbDecoder *decoder)
{
    const SbPtxFunction *function = decoder->function;
    for (size_t i = 0; i < function->result_count; i++)
        transfer(decoder, SB_OP_STORE, (SbPtxOperand[]){operand_of(function->results[i])},
                 decoder->routine->signature.results[i]);
    SbDraft draft = sb_draft(decoder, function->is_entry ? SB_OP_EXIT : SB_OP_RETURN);
    sb_decoder_emit(decoder, &draft);
}

static void transfer_all(SbDecoder *decoder, SbOpKind kind, const SbPtxOperand *list, const SbSlot *slots)
{
    for (size_t i = 0; i < list->item_count; i++)
        transfer(decoder, kind, &list->items[i], slots[i]);
}

static SbSlot *argument_slots(SbDecoder *decoder, const SbPtxOperand *list)
{
    SbSlot *slots = SB_NEW(decoder->image->pool, SbSlot, list->item_count);
    for (size_t i = 0; i < list->item_count; i++) {
        const SbPtxVariable *variable = list->items[i].variable;
        if (variable)
            decoder->failed |= is_in_frame(&list->items[i]) ? sb_is_kernel_param(variable)
                                                            : variable->vector > 1 || variable->bits > 64;
        slots[i] = slot_for(decoder, &list->items[i]);
    }
    return slots;
}

static bool are_double_words(const SbSlot *slots, size_t count, size_t wanted)
{
    for (size_t i = 0; i < count; i++)
        if (slots[i].size != sizeof(uint64_t))
            return false;
    return count == wanted;
}

static const struct {
    const char *name;
    SbOpKind kind;
    size_t param_count, result_count;
} heap_functions[] = {
    {"malloc", SB_OP_MALLOC, 1, 1},
    {"__cuda_syscall_aligned_malloc", SB_OP_MALLOC, 2, 1},
    {"free", SB_OP_FREE, 1, 0},
};

/* The functions that the driver provides. */
static SbOpKind builtin_kind(SbDecoder *decoder, const char *name, const SbCallSlots *call)
{
    if (strcmp(name, "vprintf") == 0 && call->param_count == 2)
        return SB_OP_PRINTF;
    if (strcmp(name, "__assertfail") == 0 && call->param_count == 5)
        return SB_OP_ASSERT;
    for (size_t i = 0; i < G_N_ELEMENTS(heap_functions); i++)
        if (strcmp(name, heap_functions[i].name) == 0 &&
            are_double_words(call->params, call->param_count, heap_functions[i].param_count) &&
            are_double_words(call->results, call->result_count, heap_functions[i].result_count))
            return heap_functions[i].kind;
    decoder->blank.unsupported =
        sb_pool_printf(decoder->image->pool, "a call of %s", sb_bare_name(decoder->image->pool, name));
    decoder->failed = true;
    return SB_OP_UNSUPPORTED;
}

/* The arguments and the result pass through rows, where the checkers follow them as they do an instruction's. */
static void emit_heap_call(SbDecoder *decoder, SbOpKind kind, const SbCallSlots *call)
{
    decoder->decoded->uses_heap = true;
    SbRow result = kind == SB_OP_MALLOC ? sb_decoder_temporary(decoder, true) : SB_ZERO_ROW;
    SbDraft draft = sb_draft(decoder, kind);
    if (result)
        sb_draft_destination(decoder, &draft, result);
    for (size_t i = 0; i < call->param_count; i++) {
        SbRow argument = sb_decoder_temporary(decoder, true);
        transfer_row(decoder, SB_OP_LOAD, argument, call->params[i]);
        sb_draft_source(decoder, &draft, argument);
    }
    sb_decoder_emit(decoder, &draft);
    if (result)
        transfer_row(decoder, SB_OP_STORE, result, call->results[0]);
}

static void emit_call(SbDecoder *decoder, SbOpKind kind, const SbCallSlots *call, size_t callee_operand)
{
    SbDraft draft = sb_draft(decoder, kind);
    draft.op.call = call;
    draft.op.orders_lanes = sb_decoder_in_group_barrier(decoder);
    sb_draft_operand(decoder, &draft, callee_operand, SB_DOUBLE_WORD);
    sb_draft_source(decoder, &draft, decoder->routine->frame);
    sb_decoder_emit(decoder, &draft);
}

/* call (results)?, function, (arguments)?, prototype? */
void sb_decode_call(SbDecoder *decoder)
{
    const SbPtxOperand none = {.kind = SB_PTX_LIST};
    size_t at = sb_decoder_operand(decoder, 0)->kind == SB_PTX_LIST;
    const SbPtxOperand *results = at ? sb_decoder_operand(decoder, 0) : &none, *arguments = &none;
    const SbPtxFunction *callee = sb_decoder_operand(decoder, at)->function;
    if (at + 1 < decoder->instruction->operand_count && sb_decoder_operand(decoder, at + 1)->kind == SB_PTX_LIST &&
        !sb_decoder_operand(decoder, at + 1)->name)
        arguments = sb_decoder_operand(decoder, at + 1);
    SbCallSlots *call = SB_NEW(decoder->image->pool, SbCallSlots, 1);
    *call = (SbCallSlots){.param_count = arguments->item_count, .result_count = results->item_count};
    call->params = argument_slots(decoder, arguments);
    call->results = argument_slots(decoder, results);

    transfer_all(decoder, SB_OP_STORE, arguments, call->params);
    SbOpKind kind = callee && !callee->has_body ? builtin_kind(decoder, callee->name, call) : SB_OP_CALL;
    if (kind == SB_OP_MALLOC || kind == SB_OP_FREE)
        emit_heap_call(decoder, kind, call);
    else
        emit_call(decoder, kind, call, at);
    transfer_all(decoder, SB_OP_LOAD, results, call->results);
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
