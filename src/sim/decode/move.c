/* Instructions that go from registers to registers. */
#include "sim/decode/decoder.h"

void sb_decode_compute(SbDecoder *decoder)
{
    SbPtxOperand results[SB_MOST_OPERANDS], sources[SB_MOST_OPERANDS];
    size_t result_count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 0), results, 0), source_count = 0;
    for (size_t i = 1; i < decoder->instruction->operand_count; i++)
        source_count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, i), sources, source_count);
    SbForm *form = SB_NEW(decoder->image->pool, SbForm, 1);
    if (!sb_form_decode(decoder->instruction->mnemonic, source_count, form) || form->source_count != source_count ||
        result_count > form->destination_count || result_count == 0) {
        decoder->failed = true;
        return;
    }
    SbDraft draft = sb_draft(decoder, SB_OP_COMPUTE);
    draft.op.form = form;
    for (size_t i = 0; i < (form->writes_carry ? form->destination_count : result_count); i++)
        sb_draft_destination(
            decoder, &draft,
            sb_decoder_destination(decoder, i < result_count ? &results[i] : NULL, form->destinations[i]));
    if (form->writes_carry)
        sb_draft_destination(decoder, &draft, decoder->decoded->carry);
    for (size_t i = 0; i < source_count; i++)
        sb_draft_source(decoder, &draft, sb_decoder_source(decoder, &sources[i], form->sources[i]));
    if (form->reads_carry)
        sb_draft_source(decoder, &draft, decoder->decoded->carry);
    sb_decoder_emit(decoder, &draft);
}

static uint64_t lane_value(const void *row, SbOperandType type, unsigned lane)
{
    return type.bits == 64 ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane];
}

static void set_row(void *row, SbOperandType type, const uint64_t *values)
{
    if (type.bits == 64)
        memcpy(row, values, 2 * SB_ROW_SIZE);
    else
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            ((uint32_t *)row)[lane] = values[lane];
}

static void copy_row(const SbForm *form, void *const *destinations, const void *const *sources)
{
    memmove(destinations[0], sources[0], form->sources[0].bits == 64 ? 2 * SB_ROW_SIZE : SB_ROW_SIZE);
}

static void pack(const SbForm *form, void *const *destinations, const void *const *sources)
{
    uint64_t whole[SB_WARP_SIZE] = {0};
    unsigned bits = form->sources[0].bits;
    for (unsigned part = 0; part < form->source_count; part++)
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            whole[lane] |= (((const uint32_t *)sources[part])[lane] & ((UINT64_C(1) << bits) - 1)) << part * bits;
    set_row(destinations[0], form->destinations[0], whole);
}

/* The second source is the part's first bit. */
static void extract(const SbForm *form, void *const *destinations, const void *const *sources)
{
    uint64_t parts[SB_WARP_SIZE], mask = (UINT64_C(1) << form->destinations[0].bits) - 1;
    uint32_t shift = *(const uint32_t *)sources[1];
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        parts[lane] = lane_value(sources[0], form->sources[0], lane) >> shift & mask;
    set_row(destinations[0], form->destinations[0], parts);
}

static SbDraft draft_move(SbDecoder *decoder, SbExecute *execute, SbOperandType to, SbOperandType from, uint8_t count)
{
    SbForm *form = SB_NEW(decoder->image->pool, SbForm, 1);
    *form = (SbForm){.execute = execute,
                     .destination_count = 1,
                     .source_count = count,
                     .destinations = {to},
                     .sources = {from, execute == extract ? SB_WORD : from, from, from},
                     .flow = SB_FLOW_MOVES_BITS,
                     .control_sources = execute == extract ? 2 : 0};
    SbDraft draft = sb_draft(decoder, SB_OP_COMPUTE);
    draft.op.form = form;
    draft.op.is_move = true;
    return draft;
}

void sb_decoder_move(SbDecoder *decoder, SbRow to, SbRow from)
{
    SbOperandType type = sb_decoder_virtual(decoder, from)->wide ? SB_DOUBLE_WORD : SB_WORD;
    SbDraft draft = draft_move(decoder, copy_row, type, type, 1);
    sb_draft_destination(decoder, &draft, to);
    sb_draft_source(decoder, &draft, from);
    sb_decoder_emit(decoder, &draft);
}

static void decode_pack(SbDecoder *decoder, SbOperandType type, const SbPtxOperand *whole, const SbPtxOperand *parts,
                        size_t count)
{
    SbOperandType part = {.bits = type.bits / count};
    SbDraft draft = draft_move(decoder, pack, type, part, count);
    sb_draft_destination(decoder, &draft, sb_decoder_destination(decoder, whole, type));
    for (size_t i = 0; i < count; i++)
        sb_draft_source(decoder, &draft, sb_decoder_source(decoder, &parts[i], part));
    sb_decoder_emit(decoder, &draft);
}

static void decode_unpack(SbDecoder *decoder, SbOperandType type, const SbPtxOperand *whole, const SbPtxOperand *parts,
                          size_t count)
{
    SbOperandType part = {.bits = type.bits / count};
    for (size_t i = 0; i < count; i++) {
        SbDraft draft = draft_move(decoder, extract, part, type, 2);
        sb_draft_destination(decoder, &draft, sb_decoder_destination(decoder, &parts[i], part));
        sb_draft_source(decoder, &draft, sb_decoder_source(decoder, whole, type));
        sb_draft_source(decoder, &draft, sb_decoder_constant(decoder, i * part.bits, false));
        sb_decoder_emit(decoder, &draft);
    }
}

void sb_decode_move(SbDecoder *decoder)
{
    SbOperandType type = sb_decoder_type(decoder);
    SbPtxOperand to[SB_MOST_OPERANDS], from[SB_MOST_OPERANDS];
    size_t to_count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 0), to, 0);
    size_t from_count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 1), from, 0);
    size_t wholes = MIN(to_count, from_count), parts = wholes ? MAX(to_count, from_count) / wholes : 0;
    if ((parts != 1 && parts != 2 && parts != 4) || wholes * parts != MAX(to_count, from_count) ||
        (parts > 1 && type.bits < 8 * parts)) {
        decoder->failed = true;
        return;
    }
    for (size_t i = 0; i < wholes; i++) {
        if (from_count > to_count)
            decode_pack(decoder, type, &to[i], &from[i * parts], parts);
        else if (to_count > from_count)
            decode_unpack(decoder, type, &from[i], &to[i * parts], parts);
        else
            sb_decoder_move(decoder, sb_decoder_destination(decoder, &to[i], type),
                            sb_decoder_source(decoder, &from[i], type));
    }
}

/* 0 for the spaces whose addresses are generic as they stand. */
static uint64_t window_of(SbSpace space)
{
    return space == SB_SPACE_SHARED  ? SB_WINDOW_SHARED
           : space == SB_SPACE_LOCAL ? SB_WINDOW_LOCAL
           : space == SB_SPACE_PARAM ? SB_WINDOW_PARAM
                                     : 0;
}

/* Constant memory has no window of its own, so it counts as global. */
static void decode_space_test(SbDecoder *decoder, SbSpace space, SbRow address)
{
    if (space == SB_SPACE_SHARED && !sb_decoder_has(decoder, "shared::cluster")) {
        SbRow own = sb_decoder_shared_base(decoder, sb_window_base(SB_WINDOW_SHARED), true);
        sb_decoder_compute(decoder, "setp.lt.u64", 2,
                           sb_decoder_destination(decoder, sb_decoder_operand(decoder, 0), SB_PREDICATE),
                           sb_decoder_computed(decoder, "sub.u64", 2, true, address, own),
                           sb_decoder_constant(decoder, 1 << SB_RANK_SHIFT, true));
        return;
    }
    SbRow window = sb_decoder_temporary(decoder, true);
    sb_decoder_compute(decoder, "shr.u64", 2, window, address, sb_decoder_constant(decoder, SB_WINDOW_BITS, false));
    sb_decoder_compute(
        decoder, space == SB_SPACE_GLOBAL ? "setp.ge.u64" : "setp.eq.u64", 2,
        sb_decoder_destination(decoder, sb_decoder_operand(decoder, 0), SB_PREDICATE), window,
        sb_decoder_constant(decoder, space == SB_SPACE_GLOBAL ? SB_WINDOW_GLOBAL : window_of(space), true));
}

void sb_decode_address(SbDecoder *decoder)
{
    SbSpace space = sb_ptx_space(decoder->instruction);
    SbRow address = sb_decoder_source(decoder, sb_decoder_operand(decoder, 1), SB_DOUBLE_WORD);
    if (sb_decoder_has(decoder, "isspacep")) {
        decode_space_test(decoder, space, address);
        return;
    }
    SbRow result = sb_decoder_destination(decoder, sb_decoder_operand(decoder, 0), SB_DOUBLE_WORD);
    if (window_of(space))
        sb_decoder_compute(decoder, sb_decoder_has(decoder, "to") ? "sub.u64" : "add.u64", 2, result, address,
                           space == SB_SPACE_LOCAL
                               ? sb_decoder_local_window(decoder)
                               : sb_decoder_constant(decoder, sb_window_base(window_of(space)), true));
    else
        sb_decoder_move(decoder, result, address);
}
