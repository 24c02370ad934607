/* Follows a parameter through the registers, without regard to the order of the instructions. */
#include "experiment/compile/usage.h"

typedef struct {
    const SbPtxVariable *param;
    GHashTable *derived; /* registers that hold it, or an address computed from it */
    void *loaded;        /* the one that it is loaded into, unless that is set elsewhere too */
    SbParamUsage usage;
} Trail;

/* The variable in the operand, or in its brackets. */
static const SbPtxOperand *unwrap(const SbPtxOperand *operand)
{
    return operand->kind == SB_PTX_ADDRESS && operand->item_count > 0 ? operand->items : operand;
}

/* NULL if it is no register. */
static void *register_key(const SbPtxOperand *operand)
{
    bool is_register = operand->variable && operand->variable->space == SB_SPACE_REGISTER;
    return is_register ? GSIZE_TO_POINTER((size_t)(operand->variable->index + 1) << 32 | operand->index) : NULL;
}

static bool carries(const Trail *trail, const SbPtxOperand *operand)
{
    for (size_t i = 0; i < operand->item_count; i++)
        if (carries(trail, &operand->items[i]))
            return true;
    return operand->variable == trail->param || g_hash_table_contains(trail->derived, register_key(operand));
}

static bool passes_address_on(const SbPtxInstruction *instruction)
{
    return SB_PTX_IS(instruction, "ld.param", "mov.", "cvta.", "add.", "sub.", "mad.", "selp.", "and.", "or.", "xor.");
}

/* Returns whether it met a new register. */
static bool spread(Trail *trail, const SbPtxFunction *kernel)
{
    bool grew = false;
    for (size_t at = 0; at < kernel->instruction_count; at++) {
        const SbPtxInstruction *instruction = &kernel->instructions[at];
        for (size_t i = 1; i < instruction->operand_count; i++)
            if (register_key(instruction->operands) && carries(trail, &instruction->operands[i]) &&
                passes_address_on(instruction))
                grew |= g_hash_table_add(trail->derived, register_key(instruction->operands));
    }
    return grew;
}

static void *find_loaded(const SbPtxFunction *kernel, const SbPtxVariable *param)
{
    void *loaded = NULL;
    for (size_t at = 0; at < kernel->instruction_count; at++) {
        const SbPtxInstruction *instruction = &kernel->instructions[at];
        if (instruction->operand_count < 2)
            continue;
        if (loaded && register_key(instruction->operands) == loaded)
            return NULL;
        if (!loaded && SB_PTX_IS(instruction, "ld.param") && unwrap(&instruction->operands[1])->variable == param)
            loaded = register_key(instruction->operands);
    }
    return loaded;
}

static bool is_float_arithmetic(const SbPtxInstruction *instruction)
{
    return SB_PTX_IS(instruction, "add.", "sub.", "mul.", "fma.", "div.", "min.", "max.", "setp.", "cvt.") &&
           (g_str_has_suffix(instruction->mnemonic, ".f32") || g_str_has_suffix(instruction->mnemonic, ".f64"));
}

static void note_access(SbParamUsage *usage, const SbPtxInstruction *instruction, size_t operand)
{
    if (SB_PTX_IS(instruction, "atom.", "red.", "sured.", "cp.reduce.") &&
        (operand == 0 || SB_PTX_IS(instruction, "atom."))) {
        usage->is_updated = true;
        usage->holds_integers |= !SB_PTX_IS(instruction, ".f", ".bf");
    } else if (operand == 0 && !SB_PTX_IS(instruction, "prefetch", ".prefetch", "fence.")) {
        usage->is_written = true;
    } else {
        usage->is_read = true;
    }
}

static void note_use(Trail *trail, const SbPtxInstruction *instruction, size_t index)
{
    SbParamUsage *usage = &trail->usage;
    const SbPtxOperand *operand = &instruction->operands[index];
    bool is_access = operand->kind == SB_PTX_ADDRESS && !SB_PTX_IS(instruction, "ld.param");
    usage->is_used = true;
    /* In `[descriptor, {x, y}]` neither is an address. */
    if (is_access && (operand->item_count > 1 || SB_PTX_IS(instruction, "txq.", "suq."))) {
        if (operand->item_count == 0 || !carries(trail, operand->items))
            return;
        if (operand->item_count > 1)
            usage->descriptor_use = instruction->mnemonic;
    } else if (trail->loaded && register_key(unwrap(operand)) == trail->loaded) {
        usage->is_address |= is_access || SB_PTX_IS(instruction, "cvta.to.global");
        usage->is_float |= is_float_arithmetic(instruction);
    }
    if (is_access)
        note_access(usage, instruction, index);
    else if (index > 0 && !SB_PTX_IS(instruction, "setp.", "cvt.") &&
             !(passes_address_on(instruction) && register_key(instruction->operands)))
        usage->is_read = usage->is_written = true;
}

SbParamUsage sb_param_usage(const SbPtxFunction *kernel, size_t param)
{
    g_autoptr(GHashTable) derived = g_hash_table_new(NULL, NULL);
    Trail trail = {kernel->params[param], derived, find_loaded(kernel, kernel->params[param]), {0}};
    while (spread(&trail, kernel))
        continue;
    for (size_t at = 0; at < kernel->instruction_count; at++)
        for (size_t i = 0; i < kernel->instructions[at].operand_count; i++)
            if (carries(&trail, &kernel->instructions[at].operands[i]))
                note_use(&trail, &kernel->instructions[at], i);
    return trail.usage;
}
