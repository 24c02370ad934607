/* Bulk copies, and the instructions that change tensor maps. */
#include "sim/decode/decoder.h"

static bool is_in_memcpy_async(const SbDecoder *decoder)
{
    for (const SbPtxOrigin *origin = decoder->instruction->origin; origin; origin = origin->inlined_at) {
        const SbPtxFile *file = sb_ptx_file(decoder->image->module, origin);
        if (file && file->in_toolkit && strstr(file->path, "memcpy_async"))
            return true;
    }
    return false;
}

/* The mnemonic names the destination's state space, and then the source's. */
static SbBulkCopy *describe_copy(SbDecoder *decoder)
{
    const char *mnemonic = decoder->instruction->mnemonic;
    const char *global = strstr(mnemonic, ".global"), *shared = strstr(mnemonic, ".shared");
    SbBulkCopy *copy = SB_NEW(decoder->image->pool, SbBulkCopy, 1);
    *copy = (SbBulkCopy){
        .to = global && global < shared ? SB_SPACE_GLOBAL : SB_SPACE_SHARED,
        .from = global && global > shared ? SB_SPACE_GLOBAL : SB_SPACE_SHARED,
        .is_tensor = sb_decoder_has(decoder, "tensor"),
        .reduces = sb_decoder_has(decoder, "reduce"),
        .multicasts = sb_decoder_has(decoder, "multicast"),
        .masks_bytes = sb_decoder_has(decoder, "cp_mask"),
        .reaches_cluster = sb_decoder_has(decoder, "shared::cluster"),
        .signals_pair = sb_decoder_has(decoder, "cta_group::2"),
    };
    decoder->failed |= !shared || (copy->is_tensor && (!global || !sb_tensor_mode_decode(mnemonic, &copy->mode))) ||
                       (copy->reduces && !copy->is_tensor && !sb_bulk_reduction_decode(mnemonic, &copy->reduction));
    return copy;
}

/* The operands are [destination], [source], size, [mbarrier], {offsets}, ranks, cache policy and byte mask, of which
 * each form has some. A tensor's coordinates stand within the brackets of its map. */
static void decode_copy(SbDecoder *decoder)
{
    const SbBulkCopy *copy = describe_copy(decoder);
    if (decoder->failed)
        return;
    SbDraft draft = sb_draft(decoder, SB_OP_BULK_COPY);
    draft.op.bulk = copy;
    draft.op.in_memcpy_async = is_in_memcpy_async(decoder);
    draft.op.memory = (SbMemoryUse){copy->to, copy->reduces ? SB_ATOMIC : SB_PLAIN, .scope = SB_SCOPE_DEVICE};
    bool signals = copy->to == SB_SPACE_SHARED;
    size_t mbarrier = copy->is_tensor ? 2 : 3, offsets = mbarrier + signals;
    size_t mask = copy->multicasts ? offsets + (copy->mode.offset_count > 0) : decoder->instruction->operand_count - 1;
    sb_draft_source(decoder, &draft,
                    sb_decoder_pointer(decoder, 0, copy->is_tensor && !signals ? SB_SPACE_GENERIC : copy->to));
    sb_draft_source(decoder, &draft,
                    sb_decoder_pointer(decoder, 1, copy->is_tensor && signals ? SB_SPACE_GENERIC : copy->from));
    sb_draft_source(decoder, &draft, signals ? sb_decoder_pointer(decoder, mbarrier, SB_SPACE_SHARED) : SB_ZERO_ROW);
    if (copy->multicasts || copy->masks_bytes)
        sb_draft_operand(decoder, &draft, mask, SB_WORD);
    else
        sb_draft_source(decoder, &draft, SB_ZERO_ROW);
    const SbPtxOperand *map = sb_decoder_operand(decoder, signals);
    if (!copy->is_tensor)
        sb_draft_operand(decoder, &draft, 2, SB_WORD);
    else if (map->item_count == 2)
        sb_draft_sources(decoder, &draft, &map->items[1], copy->mode.coordinate_count, SB_WORD);
    else
        decoder->failed = true;
    if (copy->mode.offset_count > 0)
        sb_draft_sources(decoder, &draft, sb_decoder_operand(decoder, offsets), copy->mode.offset_count, SB_WORD);
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_bulk_copy(SbDecoder *decoder)
{
    if (sb_decoder_has(decoder, "commit_group"))
        sb_decoder_emit_plain(decoder, SB_OP_BULK_COMMIT, 0, 0);
    else if (sb_decoder_has(decoder, "wait_group"))
        sb_decoder_emit_plain(decoder, SB_OP_BULK_WAIT, sb_decoder_has(decoder, "read"),
                              sb_decoder_operand(decoder, 0)->value);
    else if (!sb_decoder_has(decoder, "prefetch"))
        decode_copy(decoder);
}

static SbDraft draft_at_pointer(SbDecoder *decoder, SbOpKind kind)
{
    SbDraft draft = sb_draft(decoder, kind);
    draft.op.memory.space = sb_ptx_space(decoder->instruction);
    sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, 0, draft.op.memory.space));
    return draft;
}

void sb_decode_bulk_fill(SbDecoder *decoder)
{
    SbDraft draft = draft_at_pointer(decoder, SB_OP_BULK_FILL);
    sb_draft_operand(decoder, &draft, 1, SB_WORD);
    sb_decoder_emit(decoder, &draft);
}

/* Each lane moves one word of the map. */
static void emit_word_access(SbDecoder *decoder, SbOpKind kind, SbSpace space, SbRow word)
{
    bool wide = space == SB_SPACE_GLOBAL;
    SbRow within = sb_decoder_computed(decoder, wide ? "mul.wide.u32" : "mul.lo.u32", 2, wide,
                                       sb_decoder_special(decoder, "%laneid"), sb_decoder_constant(decoder, 4, false));
    SbRow address = sb_decoder_computed(decoder, wide ? "add.u64" : "add.u32", 2, wide,
                                        sb_decoder_pointer(decoder, kind == SB_OP_LOAD, space), within);
    SbDraft draft = sb_draft(decoder, kind);
    draft.op.memory = (SbMemoryUse){space, .element_size = 4, .element_count = 1};
    if (kind == SB_OP_LOAD)
        sb_draft_destination(decoder, &draft, word);
    sb_draft_source(decoder, &draft, address);
    if (kind == SB_OP_STORE)
        sb_draft_source(decoder, &draft, word);
    sb_decoder_emit(decoder, &draft);
}

/* The copy is the whole warp's, so which lane moves which word is not the kernel's concern. */
static void decode_map_copy(SbDecoder *decoder)
{
    SbRow word = sb_decoder_temporary(decoder, false);
    sb_decoder_converge(decoder, true);
    emit_word_access(decoder, SB_OP_LOAD, SB_SPACE_SHARED, word);
    emit_word_access(decoder, SB_OP_STORE, SB_SPACE_GLOBAL, word);
    sb_decoder_converge(decoder, true);
    sb_decoder_emit_plain(decoder, SB_OP_SPECIAL_FENCE, SB_FENCE_MAP_RELEASE, 0);
}

void sb_decode_tensor_map(SbDecoder *decoder)
{
    if (sb_decoder_has(decoder, "cp_fenceproxy"))
        return decode_map_copy(decoder);
    SbTensorField field;
    if (!sb_tensor_field_decode(decoder->instruction->mnemonic, &field)) {
        decoder->failed = true;
        return;
    }
    SbDraft draft = draft_at_pointer(decoder, SB_OP_MAP_UPDATE);
    bool has_ordinal = sb_tensor_field_has_ordinal(field);
    draft.op.mode = field;
    draft.op.target = has_ordinal ? sb_decoder_operand(decoder, 1)->value : 0;
    sb_draft_operand(decoder, &draft, 1 + has_ordinal, sb_tensor_field_is_wide(field) ? SB_DOUBLE_WORD : SB_WORD);
    sb_decoder_emit(decoder, &draft);
}
