#include "sim/device/describe.h"

#include <inttypes.h>

#include "sim/isa/tensor_memory.h"

const SbPlace *sb_place_of(const SbWarp *warp, unsigned lane, const SbOp *op)
{
    const SbPlace *call = sb_calling_place(warp, lane);
    return op->in_toolkit && call ? call : sb_place_under(warp->device->places, op->place, call);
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
    if (region->buffer)
        return region->buffer->name;
    const char *name = sb_bare_name(device->state.pool, region->name);
    const char *last = g_strrstr(name, "::");
    return last ? last + 2 : name;
}

const char *sb_element_name(const SbSimDevice *device, const SbRegion *region, int64_t offset)
{
    const char *name = sb_region_name(device, region);
    if (region->space == SB_SPACE_TENSOR)
        return sb_pool_printf(device->state.pool, "lane %d of column %d",
                              (int)(offset / (int)sizeof(uint32_t) % SB_TMEM_LANES),
                              (int)(offset / (int)sizeof(uint32_t) / SB_TMEM_LANES));
    if (!region->buffer)
        return sb_pool_printf(device->state.pool, "byte %" PRId64 " of %s", offset, name);
    int64_t size = sb_type_info(region->buffer->type)->size;
    return sb_pool_printf(device->state.pool, "%s[%" PRId64 "]", name, (offset - (offset & (size - 1))) / size);
}

SbSite sb_site_at(const SbSimDevice *device, const SbPlace *place, const char *role)
{
    SbPool *pool = device->state.pool;
    SbSite site = {place->at.file, place->at.line, role, .function = sb_bare_name(pool, place->symbol)};
    for (const SbPlace *caller = place->caller; caller; caller = caller->caller)
        *SB_APPEND(pool, site.stack, site.stack_count) =
            (SbCaller){caller->at.file, caller->at.line, .function = sb_bare_name(pool, caller->symbol)};
    return site;
}

SbSite sb_site_in(const SbGrid *grid, const SbPlace *place, const char *role)
{
    SbSite site = sb_site_at(grid->device, place, role);
    for (size_t i = 0; i < grid->caller_count; i++)
        *SB_APPEND(grid->device->state.pool, site.stack, site.stack_count) = grid->callers[i];
    return site;
}

SbSite sb_site_of(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action)
{
    const char *thread = sb_thread_text(warp->grid, warp->block->id, sb_thread_of(warp, lane));
    return sb_site_in(warp->grid, sb_place_of(warp, lane, op),
                      sb_pool_printf(warp->device->state.pool, "%s by %s", action, thread));
}

void sb_fault_at(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action, SbFinding finding)
{
    SbSite site = sb_site_of(warp, lane, op, action);
    finding.sites = &site;
    finding.site_count = 1;
    sb_state_fault(&warp->device->state, &finding);
}

void sb_fault_undefined(const SbWarp *warp, unsigned lane, const SbOp *op, const char *message)
{
    sb_fault_at(
        warp, lane, op, "reached",
        (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS, .message = message, .why = "PTX leaves the behaviour undefined"});
}

void sb_fault_unsupported(const SbWarp *warp, unsigned lane, const SbOp *op, const char *subject)
{
    sb_fault_at(warp, lane, op, "reached",
                (SbFinding){.cause = SB_CAUSE_UNSUPPORTED,
                            .subject = subject,
                            .message = sb_pool_printf(warp->device->state.pool, "the simulator lacks %s", subject),
                            .repair = "run this kernel on a GPU, with --backend gpu"});
}

void sb_report_misuse(const SbWarp *warp, unsigned lane, const SbOp *op, SbFinding finding)
{
    bool *reported = &warp->grid->misused[op - warp->grid->decoded->ops];
    if (*reported)
        return;
    *reported = true;
    SbSite site = sb_site_of(warp, lane, op, "reached");
    finding.sites = &site;
    finding.site_count = 1;
    sb_state_report(&warp->device->state, &finding);
}
