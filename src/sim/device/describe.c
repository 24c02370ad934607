#include "sim/device/describe.h"

#include <inttypes.h>

/* From libiberty, which conda-forge ships without its demangle.h. */
char *cplus_demangle_v3(const char *mangled, int options);

const SbPlace *sb_place_of(const SbWarp *warp, unsigned lane, const SbOp *op)
{
    const GArray *frames = warp->frames[lane];
    for (size_t depth = frames ? frames->len : 0; op->in_toolkit && depth-- > 0;)
        op = &warp->grid->decoded->ops[g_array_index(frames, SbCallFrame, depth).call];
    return op->place;
}

const char *sb_thread_text(const SbGrid *grid, SbDim block, uint32_t thread)
{
    SbDim id = sb_dim_at(grid->launch->block, thread);
    return sb_pool_printf(grid->device->state.pool, "thread (%u,%u,%u) of block (%u,%u,%u)", id.x, id.y, id.z, block.x,
                          block.y, block.z);
}

/* A variable in a function is mangled with the function's whole signature, which its site tells better. */
const char *sb_region_name(const SbSimDevice *device, const SbRegion *region)
{
    const char *name =
        region->buffer ? NULL : sb_pool_own(device->state.pool, cplus_demangle_v3(region->name, 0), free);
    if (!name)
        return region->buffer ? region->buffer->name : sb_pool_strdup(device->state.pool, region->name);
    const char *last = g_strrstr(name, "::");
    return last ? last + 2 : name;
}

const char *sb_element_name(const SbSimDevice *device, const SbRegion *region, int64_t offset)
{
    const char *name = sb_region_name(device, region);
    if (!region->buffer)
        return sb_pool_printf(device->state.pool, "byte %" PRId64 " of %s", offset, name);
    int64_t size = sb_type_info(region->buffer->type)->size;
    return sb_pool_printf(device->state.pool, "%s[%" PRId64 "]", name, (offset - (offset & (size - 1))) / size);
}

SbSite sb_site_at(const SbPlace *place, const char *role)
{
    return (SbSite){.file = place->at.file, .line = place->at.line, .role = role};
}

SbSite sb_site_of(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action)
{
    const char *thread = sb_thread_text(warp->grid, warp->block->id, sb_thread_of(warp, lane));
    return sb_site_at(sb_place_of(warp, lane, op),
                      sb_pool_printf(warp->device->state.pool, "%s by %s", action, thread));
}

void sb_fault_at(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action, SbFinding finding)
{
    SbSite site = sb_site_of(warp, lane, op, action);
    finding.sites = &site;
    finding.site_count = 1;
    sb_state_fault(&warp->device->state, &finding);
}
