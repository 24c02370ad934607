#include "sim/device/module.h"

static void relocate(const SbModule *module, const SbPtxRelocation *relocation, uint8_t *data)
{
    const SbPtxOperand *target = relocation->target;
    uint64_t address = target->value;
    if (target->function)
        address += sb_window_base(SB_WINDOW_CODE) + target->function->index;
    else if (target->variable && module->variables[target->variable->index])
        address += module->variables[target->variable->index]->address;
    address >>= relocation->shift;
    memcpy(data + relocation->offset, &address, relocation->size);
}

static void initialise(const SbModule *module, const SbPtxVariable *variable)
{
    const SbRegion *region = module->variables[variable->index];
    if (!region || !region->data || !variable->initial || variable->initial->len == 0)
        return;
    memcpy(region->data, variable->initial->data, variable->initial->len);
    for (size_t i = 0; i < variable->relocation_count; i++)
        relocate(module, &variable->relocations[i], region->data);
}

SbModule *sb_module_load(SbGlobalMemory *memory, const SbImage *image)
{
    const SbPtxModule *ptx = image->module;
    SbModule *module = SB_NEW(memory->state->pool, SbModule, 1);
    *module = (SbModule){image, SB_NEW(memory->state->pool, SbRegion *, ptx->variable_count)};
    for (size_t i = 0; i < ptx->variable_count; i++) {
        const SbPtxVariable *variable = ptx->variables[i];
        if (sb_is_module_variable(variable))
            module->variables[i] = sb_memory_allocate(memory, variable->name, variable->space, variable->size, NULL);
    }
    for (size_t i = 0; i < ptx->variable_count; i++)
        initialise(module, ptx->variables[i]);
    return module;
}
