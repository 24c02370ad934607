#include "sim/taint/undefined_host.h"

enum { BLOCK = 4096 };

void sb_undefined_define(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size)
{
    /* The usual first write to an allocation then costs no shadow. */
    if (size == region->size && !region->shadows[((SbUndefined *)undefined.state)->slot])
        region->starts_undefined = false;
    SbUndefinedShadow *shadow = sb_undefined_shadow(undefined.state, region, false);
    if (shadow)
        memset(shadow->marks + offset, shadow->base, size);
}

void sb_undefined_reset(SbChecker undefined, SbRegion *region)
{
    SbUndefinedShadow *shadow = region->shadows[((SbUndefined *)undefined.state)->slot];
    region->starts_undefined = true;
    if (shadow)
        memset(shadow->marks, shadow->base ^ UINT8_MAX, region->size);
    if (shadow && shadow->origins)
        memset(shadow->origins, 0, sb_origins_size(region));
}

SB_HOT static bool has_undefined(const SbUndefinedShadow *shadow, uint64_t offset, uint64_t size)
{
    return sb_any_undefined(shadow, offset, size);
}

bool sb_undefined_any(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size)
{
    return has_undefined(sb_undefined_shadow(undefined.state, region, false), offset, size);
}

static SbTaintOrigin origin_at(const SbUndefinedShadow *shadow, uint64_t offset)
{
    return shadow->origins ? shadow->origins[offset / SB_ORIGIN_WORD] : 0;
}

void sb_undefined_copy(SbChecker undefined, SbRegion *to, uint64_t to_offset, SbRegion *from, uint64_t from_offset,
                       uint64_t size)
{
    const SbUndefinedShadow *source = sb_undefined_shadow(undefined.state, from, false);
    if (!has_undefined(source, from_offset, size))
        return sb_undefined_define(undefined, to, to_offset, size);
    SbUndefinedShadow *target = sb_undefined_shadow(undefined.state, to, true);
    for (uint64_t i = 0; target && i < size; i++)
        target->marks[to_offset + i] = source->marks[from_offset + i] ^ source->base ^ target->base;
    for (uint64_t i = 0; target && (source->origins || target->origins) && i < size; i++)
        if (target->marks[to_offset + i] != target->base)
            sb_set_origin(undefined.state, to, to_offset + i, 1, origin_at(source, from_offset + i));
}

static SbTaintOrigin add_copy_origin(SbUndefined *checker, const SbRegion *from, uint64_t offset, SbLocation at)
{
    SbFirstRead read = {.site = {at.file, at.line, .role = "copy"},
                        .subject = sb_region_name(checker->device, from),
                        .element = sb_element_name(checker->device, from, (int64_t)offset),
                        .source = SB_FROM_MEMORY};
    g_array_append_val(checker->reads, read);
    return checker->reads->len - 1;
}

void sb_undefined_copy_at(SbChecker undefined, SbRegion *to, uint64_t to_offset, SbRegion *from, uint64_t from_offset,
                          uint64_t size, SbLocation at)
{
    SbUndefined *checker = undefined.state;
    sb_undefined_copy(undefined, to, to_offset, from, from_offset, size);
    const SbUndefinedShadow *source = sb_undefined_shadow(checker, from, false), *target = to->shadows[checker->slot];
    if (!target || !has_undefined(source, from_offset, size))
        return;
    SbTaintOrigin origin = source->unknown ? SB_ORIGIN_UNKNOWN : 0;
    for (uint64_t i = 0; i < size; i++)
        if (target->marks[to_offset + i] != target->base && !origin_at(target, to_offset + i)) {
            origin = origin ? origin : add_copy_origin(checker, from, from_offset + i, at);
            sb_set_origin(checker, to, to_offset + i, 1, origin);
        }
}

void sb_undefined_each(SbChecker undefined, SbRegion *region, uint64_t offset, uint64_t size,
                       void (*visit)(const SbFirstRead *read, const SbRegion *region, uint64_t offset, void *context),
                       void *context)
{
    SbUndefined *checker = undefined.state;
    const SbUndefinedShadow *shadow = sb_undefined_shadow(checker, region, false);
    int64_t last = -1;
    for (uint64_t start = offset, end; shadow && start < offset + size; start = end) {
        end = MIN(start + BLOCK, offset + size);
        if ((last == 0 && !shadow->origins) || !has_undefined(shadow, start, end - start))
            continue;
        for (uint64_t at = start; at < end; at++)
            if (shadow->marks[at] != shadow->base && origin_at(shadow, at) != last) {
                last = origin_at(shadow, at);
                visit(last ? &g_array_index(checker->reads, SbFirstRead, last) : NULL, region, at, context);
            }
    }
}
