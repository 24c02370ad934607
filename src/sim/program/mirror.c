#include "sim/program/mirror.h"

static SbRegion *twin_of(const SbSimDevice *copy, const SbRegion *region)
{
    return region ? sb_memory_region_at(&copy->memory, region->address) : NULL;
}

SbRegion **sb_mirror_load(SbSimDevice *copy, const SbMirror *mirror, const SbCell *cell, SbModule **module)
{
    SbPool *pool = copy->state.pool;
    const SbGlobalMemory *memory = &mirror->device->memory;
    for (size_t i = 0; i < memory->regions->len; i++) {
        const SbRegion *region = memory->regions->pdata[i];
        sb_memory_place(&copy->memory, region->name, region->space, region->address, region->size,
                        region->original ? region->original : region->data, true);
    }
    copy->memory.next_address = memory->next_address;
    copy->memory.allocations = memory->allocations;
    g_array_append_vals(copy->textures, mirror->device->textures->data, mirror->device->textures->len);

    size_t variable_count = mirror->module->image->module->variable_count;
    *module = SB_NEW(pool, SbModule, 1);
    **module = (SbModule){mirror->module->image, SB_NEW(pool, SbRegion *, variable_count)};
    for (size_t i = 0; i < variable_count; i++)
        (*module)->variables[i] = twin_of(copy, mirror->module->variables[i]);

    SbRegion **buffers = SB_NEW(pool, SbRegion *, cell->buffer_count);
    for (size_t i = 0; i < cell->buffer_count; i++) {
        buffers[i] = twin_of(copy, mirror->buffers[i]);
        buffers[i]->buffer = &cell->buffers[i];
    }
    return buffers;
}
