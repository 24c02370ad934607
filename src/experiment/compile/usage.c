/* Follows a parameter through the registers, without regard to the order of the instructions. */
#include "experiment/compile/usage.h"

typedef struct {
    const SbPtxVariable *param; /* NULL for a field */
    GHashTable *derived;        /* registers that hold it, or an address computed from it */
    void *loaded;               /* the one that it is loaded into, unless that is set elsewhere too */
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
    return (trail->param && operand->variable == trail->param) ||
           g_hash_table_contains(trail->derived, register_key(operand));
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

static SbParamUsage follow(Trail *trail, const SbPtxFunction *kernel)
{
    while (spread(trail, kernel))
        continue;
    for (size_t at = 0; at < kernel->instruction_count; at++)
        /* One load may take a field that is used together with one that is not. */
        for (size_t i = SB_PTX_IS(&kernel->instructions[at], "ld.param"); i < kernel->instructions[at].operand_count;
             i++)
            if (carries(trail, &kernel->instructions[at].operands[i]))
                note_use(trail, &kernel->instructions[at], i);
    return trail->usage;
}

SbParamUsage sb_param_usage(const SbPtxFunction *kernel, size_t param)
{
    g_autoptr(GHashTable) derived = g_hash_table_new(NULL, NULL);
    return follow(&(Trail){kernel->params[param], derived, find_loaded(kernel, kernel->params[param]), {0}}, kernel);
}

static bool add_load(SbPool *pool, const SbPtxInstruction *load, SbParamLoads *loads)
{
    g_autofree char *name = g_strdelimit(g_strdup(strrchr(load->mnemonic, '.') + 1), "bs", 'u');
    const SbPtxOperand *target = load->operands, *source = &load->operands[1];
    SbType type;
    if (!sb_type_parse(name, &type))
        return false;
    bool is_vector = target->kind == SB_PTX_VECTOR;
    for (size_t lane = 0; lane < (is_vector ? target->item_count : 1); lane++)
        *SB_APPEND(pool, loads->items, loads->count) = (SbParamLoad){
            source->items->value + lane * sb_type_info(type)->size, type, is_vector ? &target->items[lane] : target};
    return true;
}

/* A large struct is read through a register that holds its address. */
SbParamLoads sb_param_loads(SbPool *pool, const SbPtxFunction *kernel, size_t param)
{
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    Trail trail = {.param = kernel->params[param], .derived = aliases};
    SbParamLoads loads = {0};
    for (const SbPtxInstruction *at = kernel->instructions; at < kernel->instructions + kernel->instruction_count; at++)
        for (size_t i = 0; i < at->operand_count; i++) {
            const SbPtxOperand *operand = &at->operands[i];
            if (!carries(&trail, operand))
                continue;
            if (i == 1 && SB_PTX_IS(at, "mov.") && operand->value == 0 && register_key(at->operands))
                g_hash_table_add(aliases, register_key(at->operands));
            else if (i != 1 || !SB_PTX_IS(at, "ld.param") || operand->item_count != 1 || !add_load(pool, at, &loads))
                loads.has_others = true;
        }
    return loads;
}

bool sb_field_usage(const SbPtxFunction *kernel, size_t param, uint32_t offset, uint32_t size, SbParamUsage *usage)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GHashTable) derived = g_hash_table_new(NULL, NULL);
    SbParamLoads loads = sb_param_loads(pool, kernel, param);
    for (size_t i = 0; i < loads.count; i++) {
        const SbParamLoad *load = &loads.items[i];
        if (load->offset < offset + size && offset < load->offset + sb_type_info(load->type)->size &&
            register_key(load->target))
            g_hash_table_add(derived, register_key(load->target));
    }
    if (!loads.has_others)
        *usage = follow(&(Trail){.derived = derived}, kernel);
    return !loads.has_others;
}
