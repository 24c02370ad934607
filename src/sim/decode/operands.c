/* Turns PTX operands into rows, and drafts into operations. */
#include <inttypes.h>

#include "base/types.h"
#include "sim/decode/decoder.h"
#include "sim/decode/special.h"

bool sb_decoder_has(const SbDecoder *decoder, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = decoder->instruction->mnemonic; at; at = strchr(at, '.')) {
        at += *at == '.';
        if (strncmp(at, word, length) == 0 && strchr(".:", at[length]))
            return true;
    }
    return false;
}

uint8_t sb_decoder_choice(SbDecoder *decoder, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sb_decoder_has(decoder, words[i]))
            return i;
    decoder->failed = true;
    return 0;
}

SbOperandType sb_decoder_type(SbDecoder *decoder)
{
    static const struct {
        const char *name;
        SbOperandType type;
    } types[] = {
        {"pred", {1, false, false}}, {"b8", {8, false, false}},     {"u8", {8, false, false}},
        {"s8", {8, false, true}},    {"b16", {16, false, false}},   {"u16", {16, false, false}},
        {"s16", {16, false, true}},  {"f16", {16, false, false}},   {"bf16", {16, false, false}},
        {"b32", {32, false, false}}, {"u32", {32, false, false}},   {"s32", {32, false, true}},
        {"f32", {32, true, false}},  {"f16x2", {32, false, false}}, {"bf16x2", {32, false, false}},
        {"b64", {64, false, false}}, {"u64", {64, false, false}},   {"s64", {64, false, true}},
        {"f64", {64, true, false}},  {"b128", {64, false, false}}, /* as two halves */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (sb_decoder_has(decoder, types[i].name))
            return types[i].type;
    decoder->failed = true;
    return SB_WORD;
}

const SbPtxOperand *sb_decoder_operand(SbDecoder *decoder, size_t index)
{
    static const SbPtxOperand zero = {.kind = SB_PTX_INTEGER};
    if (index < decoder->instruction->operand_count)
        return &decoder->instruction->operands[index];
    decoder->failed = true;
    return &zero;
}

static bool is_register(const SbPtxOperand *operand)
{
    return operand->variable && operand->variable->space == SB_SPACE_REGISTER;
}

size_t sb_decoder_flatten(SbDecoder *decoder, const SbPtxOperand *operand, SbPtxOperand *list, size_t count)
{
    if (operand->kind == SB_PTX_VECTOR || operand->kind == SB_PTX_PAIR) {
        for (size_t i = 0; i < operand->item_count; i++)
            count = sb_decoder_flatten(decoder, &operand->items[i], list, count);
        return count;
    }
    int parts = 1;
    if (is_register(operand) && operand->component < 0)
        parts = operand->variable->bits == 128 ? 2 : (int)operand->variable->vector;
    if (count + parts > SB_MOST_OPERANDS) {
        decoder->failed = true;
        return count;
    }
    for (int i = 0; i < parts; i++) {
        list[count] = *operand;
        list[count++].component = parts > 1 ? i : operand->component;
    }
    return count;
}

SbRow sb_decoder_temporary(SbDecoder *decoder, bool wide)
{
    SbVirtual virtual = {.wide = wide};
    g_array_append_val(decoder->virtuals, virtual);
    return decoder->virtuals->len - 1;
}

/* Takes `key`. A preset is listed when the row is first asked for. */
static SbRow known_row(SbDecoder *decoder, char *key, bool wide, const SbPreset *preset)
{
    SbRow row = GPOINTER_TO_UINT(g_hash_table_lookup(decoder->known, key));
    if (row) {
        g_free(key);
        return row;
    }
    row = sb_decoder_temporary(decoder, wide);
    g_hash_table_insert(decoder->known, key, GUINT_TO_POINTER(row));
    if (preset) {
        SbDecodedKernel *decoded = decoder->decoded;
        *SB_APPEND(decoder->image->pool, decoded->presets, decoded->preset_count) =
            (SbPreset){row, wide, preset->special, preset->variable, preset->value};
    }
    return row;
}

SbRow sb_decoder_constant(SbDecoder *decoder, uint64_t value, bool wide)
{
    SbPreset preset = {.special = -1, .value = wide ? value : (uint32_t)value};
    return known_row(decoder, g_strdup_printf("=%" PRIx64 " %d", preset.value, wide), wide, &preset);
}

SbRow sb_decoder_local_window(SbDecoder *decoder)
{
    SbPreset preset = {.special = SB_SREG_LOCAL_OWNER, .value = sb_window_base(SB_WINDOW_LOCAL)};
    return known_row(decoder, g_strdup("local window"), true, &preset);
}

SbRow sb_decoder_shared_base(SbDecoder *decoder, uint64_t offset, bool wide)
{
    SbPreset preset = {.special = SB_SREG_SHARED_BASE, .value = wide ? offset : (uint32_t)offset};
    return known_row(decoder, g_strdup_printf("shared %" PRIx64 " %d", preset.value, wide), wide, &preset);
}

static SbRow register_row(SbDecoder *decoder, const SbPtxOperand *operand)
{
    char *key = g_strdup_printf("%u %u %d", operand->variable->index, operand->index, operand->component);
    return known_row(decoder, key, operand->variable->bits >= 64, NULL);
}

static SbRow special_row(SbDecoder *decoder, const char *name, bool wide)
{
    if (g_str_has_prefix(name, "%clock") || g_str_has_prefix(name, "%globaltimer")) {
        decoder->decoded->reads_clock = true;
        SbDraft draft = sb_draft(decoder, SB_OP_CLOCK);
        draft.op.mode = g_str_has_suffix(name, "_hi") ? 32 : 0;
        sb_draft_destination(decoder, &draft, sb_decoder_temporary(decoder, wide));
        sb_decoder_emit(decoder, &draft);
        return draft.rows[0];
    }
    decoder->decoded->syncs_grid |= strcmp(name, "%envreg1") == 0;
    SbPreset preset = {.special = sb_special_find(name)};
    if (preset.special < 0)
        decoder->failed = true;
    return known_row(decoder, g_strdup_printf("%s %d", name, wide), wide, &preset);
}

SbRow sb_decoder_special(SbDecoder *decoder, const char *name)
{
    return special_row(decoder, name, false);
}

bool sb_is_kernel_param(const SbPtxVariable *variable)
{
    const SbPtxFunction *owner = variable->owner;
    return owner && owner->is_entry && owner->param_count > 0 &&
           variable->index <= owner->params[owner->param_count - 1]->index;
}

static SbRow module_address(SbDecoder *decoder, const SbPtxVariable *variable, uint64_t offset, bool wide)
{
    SbPreset preset = {.special = -1, .variable = variable, .value = offset};
    return known_row(decoder, g_strdup_printf("&%u %" PRIx64 " %d", variable->index, offset, wide), wide, &preset);
}

static uint64_t shared_offset(const SbDecoder *decoder, const SbPtxVariable *variable)
{
    return decoder->decoded->shared[sb_shared_index(decoder, variable)].offset;
}

/* A variable's address in its own space is the row plus `offset`. */
static SbRow variable_base(SbDecoder *decoder, const SbPtxVariable *variable, SbSpace *space, uint64_t *offset)
{
    *space = variable->space;
    if (variable->space == SB_SPACE_SHARED) {
        *offset += shared_offset(decoder, variable);
        return sb_decoder_shared_base(decoder, 0, false);
    }
    if (sb_is_module_variable(variable))
        return module_address(decoder, variable, 0, true);
    if (variable->owner && (variable->space == SB_SPACE_LOCAL || variable->space == SB_SPACE_PARAM)) {
        *offset += decoder->offsets[variable->index];
        if (sb_is_kernel_param(variable))
            return SB_ZERO_ROW;
        *space = SB_SPACE_LOCAL;
        return decoder->routine->frame;
    }
    decoder->failed = true;
    return SB_ZERO_ROW;
}

static uint64_t literal_bits(const SbPtxOperand *literal, SbOperandType type)
{
    SbType own = literal->kind == SB_PTX_FLOAT32 ? SB_F32 : SB_F64, wanted = type.bits == 64 ? SB_F64 : SB_F32;
    if (type.bits == 1)
        return literal->value != 0;
    if (literal->kind == SB_PTX_INTEGER)
        return type.is_float ? sb_float_bits(wanted, (double)(int64_t)literal->value) : literal->value;
    return own == wanted ? literal->value : sb_float_bits(wanted, sb_element_value(own, literal->value));
}

SbRow sb_decoder_computed(SbDecoder *decoder, const char *mnemonic, size_t sources, bool wide, SbRow a, SbRow b)
{
    SbRow result = sb_decoder_temporary(decoder, wide);
    /* Unguarded, so that the allocator sees that the temporary starts here. */
    SbRow guard = decoder->blank.guard;
    decoder->blank.guard = SB_ZERO_ROW;
    sb_decoder_compute(decoder, mnemonic, sources, result, a, b);
    decoder->blank.guard = guard;
    return result;
}

static SbRow with_width(SbDecoder *decoder, SbRow row, bool wide)
{
    if (sb_decoder_virtual(decoder, row)->wide == wide)
        return row;
    return sb_decoder_computed(decoder, wide ? "cvt.u64.u32" : "cvt.u32.u64", 1, wide, row, 0);
}

static SbRow plus(SbDecoder *decoder, SbRow row, uint64_t offset, bool wide)
{
    if (row == SB_ZERO_ROW)
        return sb_decoder_constant(decoder, offset, wide);
    row = with_width(decoder, row, wide);
    if (offset == 0)
        return row;
    return sb_decoder_computed(decoder, wide ? "add.u64" : "add.u32", 2, wide, row,
                               sb_decoder_constant(decoder, offset, wide));
}

SbRow sb_decoder_source(SbDecoder *decoder, const SbPtxOperand *operand, SbOperandType type)
{
    bool wide = type.bits == 64;
    uint64_t offset = operand->value;
    SbSpace space;
    SbRow row = SB_ZERO_ROW;
    if (operand->variable && sb_is_module_variable(operand->variable) && !operand->negated)
        return module_address(decoder, operand->variable, offset, wide);
    if (operand->variable && operand->variable->space == SB_SPACE_SHARED && !operand->negated)
        return sb_decoder_shared_base(decoder, offset + shared_offset(decoder, operand->variable), wide);
    if (operand->kind >= SB_PTX_INTEGER && operand->kind <= SB_PTX_FLOAT64)
        offset = literal_bits(operand, type);
    else if (is_register(operand))
        row = register_row(decoder, operand);
    else if (operand->variable)
        row = variable_base(decoder, operand->variable, &space, &offset);
    else if (operand->function)
        offset += sb_window_base(SB_WINDOW_CODE) + operand->function->index;
    else if (operand->kind == SB_PTX_UNDECLARED)
        row = special_row(decoder, operand->name, wide);
    else
        decoder->failed = true;
    row = plus(decoder, row, offset, wide);
    decoder->failed |= operand->negated && type.bits != 1;
    return operand->negated ? sb_decoder_computed(decoder, "not.pred", 1, false, row, 0) : row;
}

SbRow sb_decoder_destination(SbDecoder *decoder, const SbPtxOperand *operand, SbOperandType type)
{
    bool wide = type.bits == 64;
    if (!operand || !is_register(operand)) {
        decoder->failed |= operand && g_strcmp0(operand->name, "_") != 0;
        return sb_decoder_temporary(decoder, wide);
    }
    SbRow row = register_row(decoder, operand);
    if (sb_decoder_virtual(decoder, row)->wide == wide)
        return row;
    /* A load or a conversion may write to a register that is wider than its type. */
    SbRow narrow = sb_decoder_temporary(decoder, wide);
    decoder->failed |= wide;
    GArray *ops = decoder->ops;
    decoder->ops = decoder->epilogue;
    sb_decoder_compute(decoder, type.is_signed ? "cvt.s64.s32" : "cvt.u64.u32", 1, row, narrow, 0);
    decoder->ops = ops;
    return narrow;
}

SbRow sb_decoder_address(SbDecoder *decoder, const SbPtxOperand *operand, SbSpace *space, uint64_t *offset)
{
    if (operand->kind != SB_PTX_ADDRESS || operand->item_count != 1) {
        decoder->failed = true;
        return SB_ZERO_ROW;
    }
    const SbPtxOperand *base = operand->items;
    *offset = base->value;
    if (is_register(base)) {
        /* Through a register, a function reaches its parameters in its frame, or its kernel's by their window. */
        if (*space == SB_SPACE_PARAM && !decoder->function->is_entry && !sb_decoder_has(decoder, "param::entry"))
            *space = SB_SPACE_LOCAL;
        return register_row(decoder, base);
    }
    if (base->variable)
        return variable_base(decoder, base->variable, space, offset);
    decoder->failed |= base->kind != SB_PTX_INTEGER;
    return SB_ZERO_ROW;
}

SbRow sb_decoder_pointer(SbDecoder *decoder, size_t index, SbSpace space)
{
    const SbPtxOperand *operand = sb_decoder_operand(decoder, index);
    if (operand->kind != SB_PTX_ADDRESS || operand->item_count == 0) {
        decoder->failed = true;
        return SB_ZERO_ROW;
    }
    bool on_chip = space == SB_SPACE_SHARED || space == SB_SPACE_TENSOR;
    SbRow row = sb_decoder_source(decoder, operand->items, on_chip ? SB_WORD : SB_DOUBLE_WORD);
    SbSpace own = operand->items->variable ? operand->items->variable->space : SB_SPACE_REGISTER;
    if (space != SB_SPACE_GENERIC || (own != SB_SPACE_SHARED && own != SB_SPACE_PARAM))
        return row;
    return plus(decoder, row, sb_window_base(own == SB_SPACE_SHARED ? SB_WINDOW_SHARED : SB_WINDOW_PARAM), true);
}

SbDraft sb_draft(const SbDecoder *decoder, SbOpKind kind)
{
    SbDraft draft = {.op = decoder->blank};
    draft.op.kind = kind;
    return draft;
}

static bool add_row(SbDecoder *decoder, SbDraft *draft, SbRow row)
{
    unsigned index = draft->op.destination_count + draft->op.source_count;
    /* Zeros read the same at either width. */
    bool wide = sb_decoder_virtual(decoder, row)->wide && (row != SB_ZERO_ROW || index < SB_MOST_WIDE_OPERANDS);
    if (index >= (wide ? SB_MOST_WIDE_OPERANDS : SB_MOST_OPERANDS) ||
        MAX(draft->op.destination_count, draft->op.source_count) == UINT8_MAX) {
        decoder->failed = true;
        return false;
    }
    draft->rows[index] = row;
    draft->op.wide |= wide ? UINT64_C(1) << index : 0;
    return true;
}

void sb_draft_destination(SbDecoder *decoder, SbDraft *draft, SbRow row)
{
    draft->op.destination_count += add_row(decoder, draft, row);
}

void sb_draft_source(SbDecoder *decoder, SbDraft *draft, SbRow row)
{
    draft->op.source_count += add_row(decoder, draft, row);
}

void sb_draft_operand(SbDecoder *decoder, SbDraft *draft, size_t index, SbOperandType type)
{
    sb_draft_source(decoder, draft, sb_decoder_source(decoder, sb_decoder_operand(decoder, index), type));
}

void sb_draft_sources(SbDecoder *decoder, SbDraft *draft, const SbPtxOperand *operand, size_t count, SbOperandType type)
{
    SbPtxOperand scalars[SB_MOST_OPERANDS];
    size_t given = sb_decoder_flatten(decoder, operand, scalars, 0);
    decoder->failed |= given < count;
    for (size_t i = 0; i < MIN(count, given); i++)
        sb_draft_source(decoder, draft, sb_decoder_source(decoder, &scalars[i], type));
}

void sb_draft_destinations(SbDecoder *decoder, SbDraft *draft, const SbPtxOperand *operand, size_t count,
                           SbOperandType type)
{
    SbPtxOperand scalars[SB_MOST_OPERANDS];
    size_t given = sb_decoder_flatten(decoder, operand, scalars, 0);
    decoder->failed |= given < count;
    for (size_t i = 0; i < MIN(count, given); i++)
        sb_draft_destination(decoder, draft, sb_decoder_destination(decoder, &scalars[i], type));
}

void sb_draft_result_pair(SbDecoder *decoder, SbDraft *draft, SbOperandType type)
{
    SbPtxOperand results[SB_MOST_OPERANDS];
    size_t count = sb_decoder_flatten(decoder, sb_decoder_operand(decoder, 0), results, 0);
    sb_draft_destination(decoder, draft, sb_decoder_destination(decoder, count > 0 ? &results[0] : NULL, type));
    sb_draft_destination(decoder, draft, sb_decoder_destination(decoder, count > 1 ? &results[1] : NULL, SB_PREDICATE));
}

void sb_decoder_emit(SbDecoder *decoder, const SbDraft *draft)
{
    SbOp op = draft->op;
    size_t count = op.destination_count + op.source_count;
    op.rows = memcpy(SB_NEW(decoder->image->pool, SbRow, count), draft->rows, count * sizeof(SbRow));
    g_array_append_val(decoder->ops, op);
}

void sb_decoder_emit_plain(SbDecoder *decoder, SbOpKind kind, uint8_t mode, uint32_t target)
{
    SbDraft draft = sb_draft(decoder, kind);
    draft.op.mode = mode;
    draft.op.target = target;
    sb_decoder_emit(decoder, &draft);
}

void sb_decoder_compute(SbDecoder *decoder, const char *mnemonic, size_t sources, SbRow result, SbRow a, SbRow b)
{
    SbForm *form = SB_NEW(decoder->image->pool, SbForm, 1);
    decoder->failed |= !sb_form_decode(mnemonic, sources, form);
    SbDraft draft = sb_draft(decoder, SB_OP_COMPUTE);
    draft.op.form = form;
    sb_draft_destination(decoder, &draft, result);
    sb_draft_source(decoder, &draft, a);
    if (sources > 1)
        sb_draft_source(decoder, &draft, b);
    sb_decoder_emit(decoder, &draft);
}
