/* A parsed module's kernels, and what they reach. */
#include "ptx/ptx.h"

const SbPtxFunction *sb_ptx_kernel(const SbPtxModule *module, const char *entry)
{
    for (size_t i = 0; i < module->function_count; i++) {
        const SbPtxFunction *function = module->functions[i];
        if (function->is_entry && function->has_body && strcmp(function->name, entry) == 0)
            return function;
    }
    return NULL;
}

typedef struct {
    SbPtxReach reach;
    GPtrArray *pending; /* functions whose bodies are still to be read */
} Search;

static void reach_function(Search *search, const SbPtxFunction *function)
{
    if (!search->reach.functions[function->index])
        g_ptr_array_add(search->pending, (void *)function);
    search->reach.functions[function->index] = true;
}

static void reach_operands(Search *search, const SbPtxOperand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (operands[i].variable)
            search->reach.variables[operands[i].variable->index] = true;
        else if (operands[i].function && !operands[i].function->is_entry)
            reach_function(search, operands[i].function);
        else if (!operands[i].name)
            reach_operands(search, operands[i].items, operands[i].item_count);
    }
}

static bool calls_through_register(const SbPtxInstruction *instruction)
{
    if (!g_str_has_prefix(instruction->mnemonic, "call"))
        return false;
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == SB_PTX_VARIABLE)
            return true;
    return false;
}

SbPtxReach sb_ptx_reach(const SbPtxModule *module, const SbPtxFunction *kernel)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    Search search = {{g_new0(bool, module->function_count + 1), g_new0(bool, module->variable_count + 1)}, pending};
    bool indirect = false;
    reach_function(&search, kernel);
    while (pending->len > 0) {
        const SbPtxFunction *function = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        for (size_t i = 0; i < function->instruction_count; i++) {
            const SbPtxInstruction *instruction = &function->instructions[i];
            reach_operands(&search, instruction->operands, instruction->operand_count);
            if (indirect || !calls_through_register(instruction))
                continue;
            indirect = true;
            for (size_t j = 0; j < module->function_count; j++)
                if (module->functions[j]->address_taken && !module->functions[j]->is_entry)
                    reach_function(&search, module->functions[j]);
        }
    }
    return search.reach;
}

void sb_ptx_reach_clear(SbPtxReach *reach)
{
    g_clear_pointer(&reach->functions, g_free);
    g_clear_pointer(&reach->variables, g_free);
}

bool sb_ptx_is_any(const SbPtxInstruction *instruction, const char *const *words)
{
    for (; *words; words++)
        if (**words == '.' ? strstr(instruction->mnemonic, *words) != NULL
                           : g_str_has_prefix(instruction->mnemonic, *words))
            return true;
    return false;
}

int sb_ptx_by_position(const void *left, const void *right)
{
    const SbPtxFunction *a = *(SbPtxFunction *const *)left, *b = *(SbPtxFunction *const *)right;
    return (a->body_begin > b->body_begin) - (a->body_begin < b->body_begin);
}

SbSpace sb_ptx_space(const SbPtxInstruction *instruction)
{
    static const char *const names[] = {[SB_SPACE_GLOBAL] = ".global",
                                        [SB_SPACE_SHARED] = ".shared",
                                        [SB_SPACE_LOCAL] = ".local",
                                        [SB_SPACE_CONST] = ".const",
                                        [SB_SPACE_PARAM] = ".param"};
    for (SbSpace space = SB_SPACE_GLOBAL; space <= SB_SPACE_PARAM; space++)
        /* tensormap.replace has fields such as .global_address. */
        for (const char *at = instruction->mnemonic; (at = strstr(at, names[space])); at++)
            if (strchr(".:", at[strlen(names[space])]))
                return space;
    return SB_SPACE_GENERIC;
}

SbStrength sb_ptx_strength(const SbPtxInstruction *instruction)
{
    if (SB_PTX_IS(instruction, "atom.", "red.", ".relaxed", ".acquire", ".release", ".acq_rel"))
        return SB_ATOMIC;
    return SB_PTX_IS(instruction, ".volatile") ? SB_VOLATILE : SB_PLAIN;
}
