/* Instructions that the four warps of a warpgroup execute together. */
#include "sim/decode/decoder.h"

static void draft_descriptor(SbDecoder *decoder, SbDraft *draft, const SbPtxOperand *operand)
{
    SbRow whole = operand ? sb_decoder_source(decoder, operand, SB_DOUBLE_WORD) : SB_ZERO_ROW;
    SbRow high = sb_decoder_computed(decoder, "shr.u64", 2, true, whole, sb_decoder_constant(decoder, 32, false));
    sb_draft_source(decoder, draft, sb_decoder_computed(decoder, "cvt.u32.u64", 1, false, whole, 0));
    sb_draft_source(decoder, draft, sb_decoder_computed(decoder, "cvt.u32.u64", 1, false, high, 0));
}

static int32_t immediate(SbDecoder *decoder, size_t index)
{
    const SbPtxOperand *operand = sb_decoder_operand(decoder, index);
    decoder->failed |= operand->kind != SB_PTX_INTEGER;
    return (int32_t)operand->value;
}

/* `next` is the operand after scale-d. */
static void read_options(SbDecoder *decoder, SbWgmma *wgmma, size_t next)
{
    SbWgmmaOptions *options = &wgmma->options;
    if (wgmma->form.sparse)
        options->selector = immediate(decoder, next - 2);
    if (wgmma->form.has_scales) {
        options->negate_a = immediate(decoder, next++) < 0;
        options->negate_b = immediate(decoder, next++) < 0;
    }
    if (wgmma->form.has_transposes && !wgmma->a_in_registers)
        options->transpose_a = immediate(decoder, next++);
    if (wgmma->form.has_transposes)
        options->transpose_b = immediate(decoder, next++);
    decoder->failed |= next != decoder->instruction->operand_count ||
                       (wgmma->form.sparse && options->selector >= wgmma->form.selector_count);
}

/* See isa/wgmma.h for the operands. */
static void decode_product(SbDecoder *decoder)
{
    SbWgmma *wgmma = SB_NEW(decoder->image->pool, SbWgmma, 1);
    if (!sb_wgmma_decode(decoder->instruction->mnemonic, &wgmma->form)) {
        decoder->failed = true;
        return;
    }
    const SbPtxOperand *accumulators = sb_decoder_operand(decoder, 0), *a = sb_decoder_operand(decoder, 1);
    size_t scale_d = wgmma->form.sparse ? 5 : 3;
    wgmma->a_in_registers = a->kind == SB_PTX_VECTOR;
    read_options(decoder, wgmma, scale_d + 1);

    SbDraft draft = sb_draft(decoder, SB_OP_WGMMA);
    draft.op.wgmma = wgmma;
    sb_draft_destinations(decoder, &draft, accumulators, wgmma->form.accumulator_count, SB_WORD);
    draft_descriptor(decoder, &draft, wgmma->a_in_registers ? NULL : a);
    draft_descriptor(decoder, &draft, sb_decoder_operand(decoder, 2));
    sb_draft_operand(decoder, &draft, scale_d, SB_PREDICATE);
    sb_draft_source(decoder, &draft,
                    wgmma->form.sparse ? sb_decoder_source(decoder, sb_decoder_operand(decoder, 3), SB_WORD)
                                       : SB_ZERO_ROW);
    if (wgmma->a_in_registers)
        sb_draft_sources(decoder, &draft, a, SB_WGMMA_A_REGISTERS, SB_WORD);
    sb_draft_sources(decoder, &draft, accumulators, wgmma->form.accumulator_count, SB_WORD);
    /* It owns them for longer than it seems to, so they share their rows with no others. */
    for (unsigned i = SB_WGMMA_REGISTERS; i < draft.op.source_count; i++)
        sb_decoder_virtual(decoder, draft.rows[draft.op.destination_count + i])->lasts = true;
    sb_decoder_converge(decoder, false);
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_wgmma(SbDecoder *decoder)
{
    static const char *const names[] = {"mma_async", "fence", "commit_group", "wait_group"};
    SbOpKind kind = SB_OP_WGMMA + sb_decoder_choice(decoder, names, G_N_ELEMENTS(names));
    decoder->decoded->uses_wgmma = true;
    if (kind == SB_OP_WGMMA)
        return decode_product(decoder);
    sb_decoder_converge(decoder, false);
    sb_decoder_emit_plain(decoder, kind, 0, kind == SB_OP_WGMMA_WAIT ? immediate(decoder, 0) : 0);
}

void sb_decode_register_count(SbDecoder *decoder)
{
    static const char *const names[] = {"dec", "inc"};
    bool increases = sb_decoder_choice(decoder, names, G_N_ELEMENTS(names));
    uint32_t count = immediate(decoder, 0), *fewest = &decoder->decoded->fewest_registers;
    if (!increases && (!*fewest || count < *fewest))
        *fewest = count;
    sb_decoder_converge(decoder, false);
    sb_decoder_emit_plain(decoder, SB_OP_SET_REGISTERS, increases, count);
}
