/* How findings name threads, places and data. */
#include <inttypes.h>

#include "sim/machine/machine.h"

/* From libiberty, which conda-forge ships without its demangle.h. */
char *cplus_demangle_v3(const char *mangled, int options);

uint32_t sb_place_of(const SbWarp *warp, unsigned lane, const SbOp *op)
{
    const GArray *frames = warp->frames[lane];
    for (size_t depth = frames ? frames->len : 0; op->in_toolkit && depth-- > 0;)
        op = &warp->machine->program->ops[g_array_index(frames, SbFrame, depth).call];
    return op->place;
}

const char *sb_thread_text(const SbMachine *machine, SbDim block, uint32_t thread)
{
    SbDim id = sb_dim_at(machine->launch->block, thread);
    return sb_pool_printf(machine->pool, "thread (%u,%u,%u) of block (%u,%u,%u)", id.x, id.y, id.z, block.x, block.y,
                          block.z);
}

/* A variable in a function is mangled with the function's whole signature, which its site tells better. */
const char *sb_region_name(const SbMachine *machine, const SbRegion *region)
{
    const char *name = region->buffer ? NULL : sb_pool_own(machine->pool, cplus_demangle_v3(region->name, 0), free);
    if (!name)
        return region->name;
    const char *last = g_strrstr(name, "::");
    return last ? last + 2 : name;
}

const char *sb_element_name(const SbMachine *machine, const SbRegion *region, int64_t offset)
{
    const char *name = sb_region_name(machine, region);
    if (!region->buffer)
        return sb_pool_printf(machine->pool, "byte %" PRId64 " of %s", offset, name);
    int64_t size = sb_type_info(region->buffer->type)->size;
    return sb_pool_printf(machine->pool, "%s[%" PRId64 "]", name, (offset - (offset & (size - 1))) / size);
}

SbSite sb_site_at(const SbMachine *machine, uint32_t place, const char *role)
{
    SbLocation at = machine->image->places[place];
    return (SbSite){.file = at.file, .line = at.line, .role = role};
}

SbSite sb_site_of(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action)
{
    const SbMachine *machine = warp->machine;
    const char *thread = sb_thread_text(machine, warp->block->id, sb_thread_of(warp, lane));
    return sb_site_at(machine, sb_place_of(warp, lane, op), sb_pool_printf(machine->pool, "%s by %s", action, thread));
}

size_t sb_machine_report(SbMachine *machine, const SbFinding *finding)
{
    const SbFinding *listed = sb_findings_add(machine->pool, &machine->findings, finding);
    return listed - machine->findings.items;
}

void sb_machine_fault(SbMachine *machine, const SbFinding *finding)
{
    if (machine->status != SB_RUNNING)
        return;
    machine->status = machine->distrusted ? SB_ABANDONED : SB_FAULTED;
    if (machine->distrusted || machine->fault)
        return;
    machine->fault = sb_machine_report(machine, finding) + 1;
    machine->fault_is_certain = finding->cause == SB_CAUSE_UNSUPPORTED;
}
