/* Instructions about the blocks of a cluster. */
#include "sim/decode/decoder.h"

enum { RANK_BITS = 0xff };

void sb_decode_cluster_barrier(SbDecoder *decoder)
{
    static const char *const names[] = {"arrive", "wait"};
    SbDraft draft = sb_draft(decoder, SB_OP_CLUSTER_ARRIVE + sb_decoder_choice(decoder, names, G_N_ELEMENTS(names)));
    draft.op.memory = (SbMemoryUse){.scope = SB_SCOPE_CLUSTER, .releases = !sb_decoder_has(decoder, "relaxed")};
    sb_decoder_emit(decoder, &draft);
}

/* The window of shared memory starts above the rank's bits, so a generic address has them in the same place. */
void sb_decode_rank(SbDecoder *decoder)
{
    SbOperandType type = sb_decoder_type(decoder);
    const SbPtxOperand *result = sb_decoder_operand(decoder, 0), *address = sb_decoder_operand(decoder, 1);
    SbRow shift = sb_decoder_constant(decoder, SB_RANK_SHIFT, false);
    if (sb_decoder_has(decoder, "getctarank"))
        return sb_decoder_compute(decoder, "shr.u32", 2, sb_decoder_destination(decoder, result, SB_WORD),
                                  sb_decoder_source(decoder, address, SB_WORD), shift);
    bool wide = type.bits == 64;
    SbRow within =
        sb_decoder_computed(decoder, wide ? "and.b64" : "and.b32", 2, wide, sb_decoder_source(decoder, address, type),
                            sb_decoder_constant(decoder, ~((uint64_t)RANK_BITS << SB_RANK_SHIFT), wide));
    SbRow rank = sb_decoder_computed(decoder, wide ? "shl.b64" : "shl.b32", 2, wide,
                                     sb_decoder_source(decoder, sb_decoder_operand(decoder, 2), type), shift);
    sb_decoder_compute(decoder, wide ? "or.b64" : "or.b32", 2, sb_decoder_destination(decoder, result, type), within,
                       rank);
}

static void decode_cancel(SbDecoder *decoder)
{
    SbDraft draft = sb_draft(decoder, SB_OP_CLUSTER_CANCEL);
    draft.op.mode = sb_decoder_has(decoder, "multicast");
    draft.op.memory.space = sb_ptx_space(decoder->instruction);
    for (size_t i = 0; i < 2; i++)
        sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, i, draft.op.memory.space));
    sb_decoder_emit(decoder, &draft);
}

/* A response is four words: x, y, z, and whether a cluster was cancelled. */
static SbRow response_word(SbDecoder *decoder, unsigned word)
{
    SbPtxOperand halves[SB_MOST_OPERANDS];
    if (sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 1), halves, 0) != 2) {
        decoder->failed = true;
        return SB_ZERO_ROW;
    }
    SbRow shifted =
        sb_decoder_computed(decoder, "shr.u64", 2, true, sb_decoder_source(decoder, &halves[word / 2], SB_DOUBLE_WORD),
                            sb_decoder_constant(decoder, word % 2 * 32, false));
    return sb_decoder_computed(decoder, "cvt.u32.u64", 1, false, shifted, 0);
}

void sb_decode_launch_control(SbDecoder *decoder)
{
    static const char *const words[] = {"get_first_ctaid::x", "get_first_ctaid::y", "get_first_ctaid::z", "is_canceled",
                                        "v4"};
    if (sb_decoder_has(decoder, "try_cancel"))
        return decode_cancel(decoder);
    unsigned choice = sb_decoder_choice(decoder, words, G_N_ELEMENTS(words)), first = choice % 4;
    SbPtxOperand results[SB_MOST_OPERANDS];
    size_t count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 0), results, 0);
    for (size_t i = 0; i < MIN(count, 4 - first); i++)
        sb_decoder_move(decoder, sb_decoder_destination(decoder, &results[i], SB_WORD),
                        response_word(decoder, first + i));
}
