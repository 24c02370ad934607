#include "program/injected/replay/mirror.h"

#include <stdlib.h>

#include "program/injected/scratch.h"

/* Its hash says whether it is still of use, so nothing needs to be done when memory is freed. */
typedef struct {
    uint64_t address, size, hash;
    CUdeviceptr copy;
} Reflection;

typedef SB_LIST(Reflection) Reflections;

typedef struct {
    Reflections reflections; /* by address */
    uint64_t size, keep_count;
} Mirror;

static Mirror *mirror_of(const SbContext *context)
{
    static SbMap mirrors;
    Mirror *mirror = sb_map_get(&mirrors, &context, sizeof context, sizeof *mirror);
    if (mirror->keep_count != context->scratch.keep_count)
        mirror->size = mirror->reflections.count = 0;
    mirror->keep_count = context->scratch.keep_count;
    return mirror;
}

static Reflection reflect(SbContext *context, Mirror *mirror, Reflection old, SbDeviceSpan span, uint64_t hash)
{
    if (old.size == span.size && old.hash == hash)
        return old;
    Reflection renewed = {span.address, span.size, hash, old.copy};
    if (old.size < span.size) {
        renewed.copy = sb_scratch_take(context, span.size);
        mirror->size += span.size;
    }
    sb_memory_map_queue_move((SbDeviceSpan){renewed.copy, span.address, span.size});
    return renewed;
}

bool sb_mirror_renew(SbMemoryMap *map, SbKeptSpan *kept)
{
    Mirror *mirror = mirror_of(map->context);
    Reflections old = mirror->reflections, renewed = {0};
    size_t next = 0;
    bool has_room = true;
    sb_scratch_reset(map->context);
    for (size_t i = map->pointed_count; i < map->own_count && has_room; i++) {
        SbDeviceSpan span = map->spans[i];
        kept[i] = (SbKeptSpan){i, map->hashes[i], 0};
        if (sb_memory_map_is_zeros(map, i))
            continue;
        while (next < old.count && old.items[next].address < span.address)
            *SB_PUSH(&renewed) = old.items[next++];
        bool is_known = next < old.count && old.items[next].address == span.address;
        Reflection own =
            reflect(map->context, mirror, is_known ? old.items[next++] : (Reflection){0}, span, kept[i].hash);
        *SB_PUSH(&renewed) = own;
        kept[i].copy = own.copy;
        has_room = own.copy;
    }
    while (next < old.count)
        *SB_PUSH(&renewed) = old.items[next++];
    free(old.items);
    sb_scratch_keep(map->context, true);
    mirror->reflections = renewed;
    mirror->keep_count = map->context->scratch.keep_count;
    return has_room;
}

uint64_t sb_mirror_size(const SbContext *context)
{
    return mirror_of(context)->size;
}

void sb_mirror_drop(SbContext *context)
{
    if (mirror_of(context)->size > 0)
        sb_scratch_keep(context, false);
}
