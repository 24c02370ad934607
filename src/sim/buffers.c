#include "sim/buffers.h"

#include "model/poison.h"

enum { LARGE_BUFFER = 1 << 18 };

bool sb_is_likely_input(const SbBuffer *buffer)
{
    return buffer->fill != SB_FILL_POISON && buffer->output_count == 0 && sb_buffer_size(buffer) >= LARGE_BUFFER;
}

const void **sb_shared_contents(SbPool *pool, const SbCell *cell)
{
    const void **contents = SB_NEW(pool, const void *, cell->buffer_count);
    for (size_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        uint64_t size = sb_buffer_size(buffer);
        /* Zeros cost nothing until they are written. */
        bool is_worth_filling = buffer->fill == SB_FILL_CONSTANT && buffer->constant && sb_is_likely_input(buffer);
        void *filled = is_worth_filling ? sb_pool_own(pool, g_try_malloc(size), g_free) : NULL;
        if (filled)
            sb_pattern_fill(sb_pattern_constant(buffer->type, buffer->constant), filled, size);
        contents[i] = buffer->fill == SB_FILL_DATA && size > 0 ? g_bytes_get_data(buffer->data, NULL) : filled;
    }
    return contents;
}

static SbRegion *region_for(SbGlobalMemory *memory, const SbModule *module, const SbBuffer *buffer,
                            const void *contents)
{
    for (size_t i = 0; buffer->symbol && i < module->image->module->variable_count; i++) {
        SbRegion *variable = module->variables[i];
        if (variable && !variable->buffer && strcmp(variable->name, buffer->symbol) == 0)
            return variable;
    }
    return sb_memory_allocate(memory, buffer->name, SB_SPACE_GLOBAL, sb_buffer_size(buffer), contents);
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

SbRegion **sb_load_buffers(SbGlobalMemory *memory, const SbModule *module, const SbCell *cell,
                           const void *const *contents, const uint64_t *poisons)
{
    SbRegion **regions = SB_NEW(memory->state->pool, SbRegion *, cell->buffer_count);
    for (uint32_t i = 0; i < cell->buffer_count; i++) {
        regions[i] = region_for(memory, module, &cell->buffers[i], contents[i]);
        regions[i]->buffer = &cell->buffers[i];
        fill(regions[i], i, poisons);
    }
    return regions;
}
