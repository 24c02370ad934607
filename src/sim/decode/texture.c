/* Texture and surface instructions. See isa/texture.h for their operands. */
#include "sim/decode/decoder.h"

static void draft_coordinates(SbDecoder *decoder, SbDraft *draft, const SbPtxOperand *address)
{
    const SbTextureOp *texture = draft->op.texture;
    SbPtxOperand scalars[SB_MOST_OPERANDS];
    /* A third item would be a sampler of its own. */
    if (address->item_count != 2 ||
        sb_decoder_flatten(decoder, &address->items[1], scalars, 0) < texture->coordinate_count) {
        decoder->failed = true;
        return;
    }
    for (size_t i = 0; i < texture->coordinate_count; i++) {
        SbOperandType type = {32, .is_float = texture->float_coordinates && !(texture->is_layered && i == 0)};
        sb_draft_source(decoder, draft, sb_decoder_source(decoder, &scalars[i], type));
    }
}

void sb_decode_texture(SbDecoder *decoder)
{
    const SbPtxInstruction *instruction = decoder->instruction;
    SbTextureOp *texture = SB_NEW(decoder->image->pool, SbTextureOp, 1);
    /* A predicate beside the result is for sparse textures. */
    if (!sb_texture_decode(instruction->mnemonic, texture) || sb_decoder_operand(decoder, 0)->kind == SB_PTX_PAIR) {
        decoder->failed = true;
        return;
    }
    bool has_results = texture->kind == SB_TEXTURE_READ || texture->kind == SB_TEXTURE_QUERY;
    SbOperandType type = {.bits = texture->value_bits};
    SbDraft draft = sb_draft(decoder, SB_OP_TEXTURE);
    draft.op.texture = texture;
    draft.op.memory = (SbMemoryUse){SB_SPACE_GLOBAL, texture->kind == SB_TEXTURE_REDUCE ? SB_ATOMIC : SB_PLAIN,
                                    .scope = SB_SCOPE_DEVICE};
    if (has_results)
        sb_draft_destinations(decoder, &draft, sb_decoder_operand(decoder, 0), texture->value_count, type);
    sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, has_results, SB_SPACE_GLOBAL));
    size_t next = 2 + texture->level_operands;
    if (texture->kind != SB_TEXTURE_QUERY)
        draft_coordinates(decoder, &draft, sb_decoder_operand(decoder, has_results));
    else if (texture->level_operands > 0)
        sb_draft_operand(decoder, &draft, 2, SB_WORD);
    if (!has_results)
        sb_draft_sources(decoder, &draft, sb_decoder_operand(decoder, 1), texture->value_count, type);
    else if (texture->offset_count > 0 && next < instruction->operand_count &&
             instruction->operands[next].kind == SB_PTX_VECTOR)
        sb_draft_sources(decoder, &draft, &instruction->operands[next++], texture->offset_count, SB_WORD);
    decoder->failed |= next != instruction->operand_count;
    sb_decoder_emit(decoder, &draft);
}
