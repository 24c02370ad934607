#include "sim/buffers.h"

#include "model/poison.h"

static SbRegion *region_for(SbGlobalMemory *memory, const SbModule *module, const SbBuffer *buffer)
{
    for (size_t i = 0; buffer->symbol && i < module->image->module->variable_count; i++) {
        SbRegion *variable = module->variables[i];
        if (variable && !variable->buffer && strcmp(variable->name, buffer->symbol) == 0)
            return variable;
    }
    uint64_t size = sb_buffer_size(buffer);
    const void *input = buffer->fill == SB_FILL_DATA && size > 0 ? g_bytes_get_data(buffer->data, NULL) : NULL;
    return sb_memory_allocate(memory, buffer->name, SB_SPACE_GLOBAL, size, input);
}

static void fill(SbRegion *region, uint32_t index, const uint64_t *poisons)
{
    const SbBuffer *buffer = region->buffer;
    uint64_t size = sb_buffer_size(buffer);
    region->starts_undefined = buffer->fill == SB_FILL_POISON && size == region->size;
    if (!region->data || region->borrowed || size == 0)
        return;
    if (buffer->fill == SB_FILL_DATA)
        memcpy(region->data, g_bytes_get_data(buffer->data, NULL), size);
    else if (buffer->fill == SB_FILL_CONSTANT && (buffer->constant || buffer->symbol))
        sb_pattern_fill(sb_pattern_constant(buffer->type, buffer->constant), region->data, size);
    else if (buffer->fill == SB_FILL_POISON && poisons)
        sb_pattern_fill(sb_pattern_poison(buffer->type, index, poisons[index]), region->data, size);
}

SbRegion **sb_load_buffers(SbGlobalMemory *memory, const SbModule *module, const SbCell *cell, const uint64_t *poisons)
{
    SbRegion **regions = SB_NEW(memory->state->pool, SbRegion *, cell->buffer_count);
    for (uint32_t i = 0; i < cell->buffer_count; i++) {
        regions[i] = region_for(memory, module, &cell->buffers[i]);
        regions[i]->buffer = &cell->buffers[i];
        fill(regions[i], i, poisons);
    }
    return regions;
}
