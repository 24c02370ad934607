/* Instructions that touch memory. */
#include "sim/decode/decoder.h"

static bool reaches_cluster(const SbDecoder *decoder)
{
    return sb_ptx_space(decoder->instruction) == SB_SPACE_GENERIC || sb_decoder_has(decoder, "shared::cluster");
}

static SbMemoryUse memory_use(const SbDecoder *decoder)
{
    bool both = sb_decoder_has(decoder, "acq_rel");
    SbMemoryUse use = {
        .space = sb_ptx_space(decoder->instruction),
        .strength = sb_ptx_strength(decoder->instruction),
        .scope = sb_decoder_has(decoder, "cta")       ? SB_SCOPE_BLOCK
                 : sb_decoder_has(decoder, "cluster") ? SB_SCOPE_CLUSTER
                                                      : SB_SCOPE_DEVICE,
        .acquires = both || sb_decoder_has(decoder, "acquire"),
        .releases = both || sb_decoder_has(decoder, "release"),
        .reaches_cluster = reaches_cluster(decoder),
        .is_async = sb_decoder_has(decoder, "async"),
        .element_count = 1,
    };
    return use;
}

/* Lists the scalars of the operand that is loaded or stored. */
static SbOperandType shape_access(SbDecoder *decoder, SbMemoryUse *use, size_t operand, SbPtxOperand *values)
{
    SbOperandType type = sb_decoder_type(decoder);
    size_t count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, operand), values, 0);
    size_t size = count * type.bits / 8;
    decoder->failed |= size == 0 || size > SB_WIDEST_ACCESS || (size & (size - 1)) || type.bits == 1;
    decoder->failed |= use->is_async && decoder->instruction->operand_count != 3;
    use->element_size = type.bits / 8;
    use->element_count = count;
    use->is_signed = type.is_signed;
    return type;
}

static SbRow draft_address(SbDecoder *decoder, SbDraft *draft, size_t operand)
{
    SbMemoryUse *use = &draft->op.memory;
    SbRow base = sb_decoder_address(decoder, sb_decoder_operand(decoder, operand), &use->space, &use->offset);
    const SbPtxOperand *address = sb_decoder_operand(decoder, operand);
    use->in_frame = address->item_count > 0 && g_strcmp0(address->items->name, "%SP") == 0;
    sb_draft_source(decoder, draft, base);
    return base;
}

void sb_decode_load(SbDecoder *decoder)
{
    SbDraft draft = sb_draft(decoder, SB_OP_LOAD);
    SbMemoryUse *use = &draft.op.memory;
    SbPtxOperand values[SB_MOST_OPERANDS];
    *use = memory_use(decoder);
    SbOperandType type = shape_access(decoder, use, 0, values);
    for (size_t i = 0; i < use->element_count; i++)
        sb_draft_destination(decoder, &draft, sb_decoder_destination(decoder, &values[i], type));
    if (draft_address(decoder, &draft, 1) == SB_ZERO_ROW && use->space == SB_SPACE_PARAM && use->element_count == 1 &&
        use->element_size >= 4)
        draft.op.kind = SB_OP_PARAMETER;
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_store(SbDecoder *decoder)
{
    if (sb_decoder_has(decoder, "bulk"))
        return sb_decode_bulk_fill(decoder);
    SbDraft draft = sb_draft(decoder, SB_OP_STORE);
    SbPtxOperand values[SB_MOST_OPERANDS];
    draft.op.memory = memory_use(decoder);
    SbOperandType type = shape_access(decoder, &draft.op.memory, 1, values);
    draft_address(decoder, &draft, 0);
    for (size_t i = 0; i < draft.op.memory.element_count; i++)
        sb_draft_source(decoder, &draft, sb_decoder_source(decoder, &values[i], type));
    if (draft.op.memory.is_async)
        sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, 2, draft.op.memory.space));
    sb_decoder_emit(decoder, &draft);
}

static const SbAtomicOp *atomic_arithmetic(SbDecoder *decoder, const char *mnemonic)
{
    SbAtomicOp *atomic = SB_NEW(decoder->image->pool, SbAtomicOp, 2);
    decoder->failed |= !sb_atomic_decode(mnemonic, false, &atomic[0]) || !sb_atomic_decode(mnemonic, true, &atomic[1]);
    return atomic;
}

/* Appends the two halves of a 128-bit operand. */
static void draft_halves(SbDecoder *decoder, SbDraft *draft, size_t operand, SbOperandType type)
{
    SbPtxOperand halves[SB_MOST_OPERANDS];
    size_t count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, operand), halves, 0);
    decoder->failed |= count != 2;
    for (size_t i = 0; count == 2 && i < count; i++)
        if (operand == 0)
            sb_draft_destination(decoder, draft, sb_decoder_destination(decoder, &halves[i], type));
        else
            sb_draft_source(decoder, draft, sb_decoder_source(decoder, &halves[i], type));
}

/* atom.exch.b128 and atom.cas.b128 are one access with two elements. */
static void emit_wide_atomic(SbDecoder *decoder, SbMemoryUse use, const SbAtomicOp *atomic, SbOperandType type)
{
    decoder->failed |= use.is_reduction || use.is_async || !(use.is_swap || sb_decoder_has(decoder, "exch"));
    SbDraft draft = sb_draft(decoder, SB_OP_ATOMIC);
    draft.op.memory = use;
    draft.op.atomic = atomic;
    draft_halves(decoder, &draft, 0, type);
    draft_address(decoder, &draft, 1);
    draft_halves(decoder, &draft, 2, type);
    if (use.is_swap)
        draft_halves(decoder, &draft, 3, type);
    sb_decoder_emit(decoder, &draft);
}

/* A vector's elements are separate atomics. */
void sb_decode_atomic(SbDecoder *decoder)
{
    SbMemoryUse use = memory_use(decoder);
    use.is_reduction = sb_decoder_has(decoder, "red");
    use.sets_bits = sb_decoder_has(decoder, "exch") || sb_decoder_has(decoder, "and") || sb_decoder_has(decoder, "or");
    use.is_swap = sb_decoder_has(decoder, "cas");
    size_t address = use.is_reduction ? 0 : 1;
    SbPtxOperand values[SB_MOST_OPERANDS], results[SB_MOST_OPERANDS];
    SbOperandType type = shape_access(decoder, &use, address + 1, values);
    size_t count = use.element_count;
    size_t result_count =
        use.is_reduction ? 0 : sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 0), results, 0);
    g_autoptr(GString) mnemonic = g_string_new(decoder->instruction->mnemonic);
    g_string_replace(mnemonic, ".async", "", 1);
    g_string_replace(mnemonic, ".mbarrier::complete_tx::bytes", "", 1);
    g_string_replace(mnemonic, ".b128", ".b64", 1);
    const SbAtomicOp *atomic = atomic_arithmetic(decoder, mnemonic->str);
    if (sb_decoder_has(decoder, "b128"))
        return emit_wide_atomic(decoder, use, atomic, type);
    use.element_count = 1;
    for (size_t i = 0; i < count; i++) {
        SbDraft draft = sb_draft(decoder, SB_OP_ATOMIC);
        draft.op.memory = use;
        draft.op.atomic = atomic;
        sb_draft_destination(decoder, &draft,
                             sb_decoder_destination(decoder, i < result_count ? &results[i] : NULL, type));
        draft_address(decoder, &draft, address);
        draft.op.memory.offset += i * use.element_size;
        sb_draft_source(decoder, &draft, sb_decoder_source(decoder, &values[i], type));
        if (use.is_swap)
            sb_draft_operand(decoder, &draft, address + 2, type);
        if (use.is_async)
            sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, 2, use.space));
        sb_decoder_emit(decoder, &draft);
    }
}

static void decode_proxy_fence(SbDecoder *decoder)
{
    static const char *const names[] = {"async", "tensormap", "alias"};
    enum { ASYNC, TENSOR_MAP, ALIAS };
    SbDraft draft = sb_draft(decoder, SB_OP_SPECIAL_FENCE);
    switch (sb_decoder_choice(decoder, names, G_N_ELEMENTS(names))) {
    case ASYNC:
        draft.op.mode = SB_FENCE_ASYNC_PROXY;
        draft.op.memory.space =
            sb_decoder_has(decoder, "sync_restrict") ? SB_SPACE_SHARED : sb_ptx_space(decoder->instruction);
        break;
    case TENSOR_MAP:
        draft.op.mode = sb_decoder_has(decoder, "acquire") ? SB_FENCE_MAP_ACQUIRE : SB_FENCE_MAP_RELEASE;
        if (draft.op.mode == SB_FENCE_MAP_ACQUIRE)
            sb_draft_source(decoder, &draft, sb_decoder_pointer(decoder, 0, SB_SPACE_GENERIC));
        break;
    default:
        /* No two simulated addresses are aliases, so there is nothing to order. */
        return;
    }
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_fence(SbDecoder *decoder)
{
    if (sb_decoder_has(decoder, "proxy"))
        return decode_proxy_fence(decoder);
    if (sb_decoder_has(decoder, "mbarrier_init"))
        return sb_decoder_emit_plain(decoder, SB_OP_SPECIAL_FENCE, SB_FENCE_MBARRIER_INIT, 0);
    SbDraft draft = sb_draft(decoder, SB_OP_FENCE);
    SbMemoryUse *use = &draft.op.memory;
    *use = memory_use(decoder);
    if (!use->acquires && !use->releases)
        use->acquires = use->releases = true;
    sb_decoder_emit(decoder, &draft);
}

static void emit_mbarrier(SbDecoder *decoder, SbMbarrierMode mode, SbRow result, size_t address, SbRow operand)
{
    SbDraft draft = sb_draft(decoder, SB_OP_MBARRIER);
    bool tests = mode == SB_MBARRIER_TEST || mode == SB_MBARRIER_TEST_PARITY;
    bool orders = !sb_decoder_has(decoder, "relaxed");
    draft.op.mode = mode;
    draft.op.memory = (SbMemoryUse){.space = sb_ptx_space(decoder->instruction),
                                    .strength = mode <= SB_MBARRIER_INVALIDATE ? SB_PLAIN : SB_ATOMIC,
                                    .scope = sb_decoder_has(decoder, "cluster") ? SB_SCOPE_CLUSTER : SB_SCOPE_BLOCK,
                                    .reaches_cluster = reaches_cluster(decoder),
                                    .acquires = tests && orders,
                                    .releases = (mode == SB_MBARRIER_ARRIVE || mode == SB_MBARRIER_DROP) && orders,
                                    .element_size = 8,
                                    .element_count = 1};
    sb_draft_destination(decoder, &draft, result);
    draft_address(decoder, &draft, address);
    sb_draft_source(decoder, &draft, operand);
    sb_decoder_emit(decoder, &draft);
}

static SbRow word_or(SbDecoder *decoder, size_t index, uint32_t otherwise)
{
    if (index >= decoder->instruction->operand_count)
        return sb_decoder_constant(decoder, otherwise, false);
    return sb_decoder_source(decoder, sb_decoder_operand(decoder, index), SB_WORD);
}

void sb_decode_mbarrier(SbDecoder *decoder)
{
    static const char *const names[] = {"init",      "inval",       "arrive",    "arrive_drop",
                                        "expect_tx", "complete_tx", "test_wait", "try_wait"};
    const SbPtxOperand *first = sb_decoder_operand(decoder, 0);
    /* An arrival's state is its phase, and above that the arrivals that were pending. */
    if (sb_decoder_has(decoder, "pending_count"))
        return sb_decoder_compute(decoder, "shr.u32", 2, sb_decoder_destination(decoder, first, SB_WORD),
                                  word_or(decoder, 1, 0), sb_decoder_constant(decoder, 1, false));
    SbMbarrierMode mode = sb_decoder_choice(decoder, names, G_N_ELEMENTS(names));
    if (mode >= SB_MBARRIER_TEST) {
        bool parity = sb_decoder_has(decoder, "parity");
        SbRow phase = sb_decoder_source(decoder, sb_decoder_operand(decoder, 2), parity ? SB_WORD : SB_DOUBLE_WORD);
        emit_mbarrier(decoder, parity ? SB_MBARRIER_TEST_PARITY : SB_MBARRIER_TEST,
                      sb_decoder_destination(decoder, first, SB_PREDICATE), 1, phase);
    } else if (mode == SB_MBARRIER_ARRIVE || mode == SB_MBARRIER_DROP) {
        bool expects = sb_decoder_has(decoder, "expect_tx");
        if (expects)
            emit_mbarrier(decoder, SB_MBARRIER_EXPECT, sb_decoder_temporary(decoder, false), 1, word_or(decoder, 2, 0));
        emit_mbarrier(decoder, mode, sb_decoder_destination(decoder, first, SB_DOUBLE_WORD), 1,
                      word_or(decoder, expects ? SIZE_MAX : 2, 1));
    } else {
        emit_mbarrier(decoder, mode, sb_decoder_temporary(decoder, false), 0, word_or(decoder, 1, 0));
    }
}

static void decode_thread_copy(SbDecoder *decoder)
{
    SbDraft draft = sb_draft(decoder, SB_OP_COPY);
    SbSpace space = SB_SPACE_GLOBAL;
    draft.op.memory = (SbMemoryUse){.space = SB_SPACE_SHARED, .element_count = 1};
    draft_address(decoder, &draft, 0);
    sb_draft_source(
        decoder, &draft,
        sb_decoder_address(decoder, sb_decoder_operand(decoder, 1), &space, &draft.op.memory.source_offset));
    uint64_t size = sb_decoder_operand(decoder, 2)->value;
    decoder->failed |= size != 4 && size != 8 && size != 16;
    draft.op.memory.element_size = size;
    /* The fourth operand is the bytes to read, a predicate that says to read none, or a 64-bit cache policy. */
    const SbPtxOperand *fourth = decoder->instruction->operand_count > 3 ? sb_decoder_operand(decoder, 3) : NULL;
    bool is_policy = decoder->instruction->operand_count == 4 && sb_decoder_has(decoder, "L2::cache_hint");
    draft.op.mode = fourth && fourth->variable && fourth->variable->bits == 1;
    if (draft.op.mode)
        sb_draft_operand(decoder, &draft, 3, SB_PREDICATE);
    else
        sb_draft_source(decoder, &draft, word_or(decoder, is_policy ? SIZE_MAX : 3, size));
    sb_decoder_emit(decoder, &draft);
}

void sb_decode_copy(SbDecoder *decoder)
{
    if (sb_decoder_has(decoder, "bulk")) {
        sb_decode_bulk_copy(decoder);
    } else if (sb_decoder_has(decoder, "mbarrier")) {
        emit_mbarrier(decoder, SB_MBARRIER_TRACK_COPIES, sb_decoder_temporary(decoder, false), 0,
                      sb_decoder_constant(decoder, sb_decoder_has(decoder, "noinc"), false));
    } else if (sb_decoder_has(decoder, "commit_group")) {
        sb_decoder_emit_plain(decoder, SB_OP_COPY_COMMIT, 0, 0);
    } else if (sb_decoder_has(decoder, "wait_group")) {
        sb_decoder_emit_plain(decoder, SB_OP_COPY_WAIT, 0, sb_decoder_operand(decoder, 0)->value);
    } else if (sb_decoder_has(decoder, "wait_all")) {
        sb_decoder_emit_plain(decoder, SB_OP_COPY_COMMIT, 0, 0);
        sb_decoder_emit_plain(decoder, SB_OP_COPY_WAIT, 0, 0);
    } else {
        decode_thread_copy(decoder);
    }
}

void sb_decode_matrix(SbDecoder *decoder)
{
    SbMatrixOp *matrix = SB_NEW(decoder->image->pool, SbMatrixOp, 1);
    if (!sb_matrix_decode(decoder->instruction->mnemonic, matrix)) {
        decoder->failed = true;
        return;
    }
    SbDraft draft = sb_draft(decoder, SB_OP_MATRIX);
    SbOperandType type = {.bits = matrix->register_bits};
    SbPtxOperand results[SB_MOST_OPERANDS], sources[SB_MOST_OPERANDS];
    size_t result_count = 0, source_count = 0;
    if (matrix->kind == SB_MATRIX_STORE)
        source_count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 1), sources, 0);
    else
        result_count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 0), results, 0);
    for (size_t i = 1; matrix->kind == SB_MATRIX_COMPUTE && i < decoder->instruction->operand_count; i++)
        source_count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, i), sources, source_count);
    decoder->failed |= result_count != matrix->destination_count || source_count != matrix->source_count;

    draft.op.matrix = matrix;
    draft.op.is_aligned = true;
    for (size_t i = 0; i < result_count; i++)
        sb_draft_destination(decoder, &draft, sb_decoder_destination(decoder, &results[i], type));
    sb_draft_source(decoder, &draft, sb_decoder_constant(decoder, SB_ALL_LANES, false));
    if (matrix->kind != SB_MATRIX_COMPUTE) {
        draft.op.memory.space = sb_ptx_space(decoder->instruction);
        draft_address(decoder, &draft, matrix->kind == SB_MATRIX_LOAD);
        sb_draft_source(decoder, &draft, word_or(decoder, 2, matrix->default_stride));
    }
    for (size_t i = 0; i < source_count; i++)
        sb_draft_source(decoder, &draft, sb_decoder_source(decoder, &sources[i], type));
    sb_decoder_emit(decoder, &draft);
}
