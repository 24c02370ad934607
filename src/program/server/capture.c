#include "program/server/capture.h"

#include "program/server/stacks.h"
#include "sim/taint/undefined_state.h"

/* A kernel's first launches may have no work, and so no output. */
enum { MOST_TRIES = 16 };

bool sb_wants_capture(const SbServer *server, const SbProgramVariant *variant)
{
    return server->settings.capture.take && variant->is_chosen && !variant->capture.had_defect;
}

/* Narrower numbers, side by side, can look like an address by chance. */
static bool may_move_address(const SbFootprintPart *part)
{
    return sb_type_moved_by(part->site->op, false) == SB_U64;
}

static bool stores_address(const SbProcess *process, const SbDecodedKernel *kernel, const SbFootprintPart *part,
                           const uint8_t *contents)
{
    for (size_t i = 0; may_move_address(part) && i < part->range_count; i++)
        for (uint64_t at = part->bounds[2 * i]; at + sizeof at <= part->bounds[2 * i + 1]; at += sizeof at) {
            uint64_t word = sb_element_get(SB_U64, contents + at, 0);
            if (sb_region_pointed_to(process, word) || sb_is_callable(kernel, word))
                return true;
        }
    return false;
}

static bool has_contents(const SbCapturedLaunch *captured, const SbRegion *region)
{
    for (size_t i = 0; i < captured->memory_count; i++)
        if (captured->memories[i].address == region->address)
            return captured->memories[i].before;
    return false;
}

static void add_pointer(SbPool *pool, SbCapturedMemory *memory, uint64_t offset)
{
    size_t place = memory->pointer_count;
    while (place > 0 && memory->pointers[place - 1] > offset)
        place--;
    if (place > 0 && memory->pointers[place - 1] == offset)
        return;
    SB_APPEND(pool, memory->pointers, memory->pointer_count);
    memmove(memory->pointers + place + 1, memory->pointers + place,
            (memory->pointer_count - 1 - place) * sizeof offset);
    memory->pointers[place] = offset;
}

/* Notes the addresses that the part loads. Returns why an experiment cannot hold them, or NULL. */
static const char *add_pointers(const SbProcess *process, const SbDecodedKernel *kernel, SbLaunchSnapshot *snapshot,
                                const SbFootprintPart *part, SbCapturedMemory *memory)
{
    const uint8_t *contents = g_bytes_get_data(memory->before, NULL);
    for (size_t i = 0; may_move_address(part) && i < part->range_count; i++)
        for (uint64_t at = part->bounds[2 * i]; at + sizeof at <= part->bounds[2 * i + 1]; at += sizeof at) {
            uint64_t word = sb_element_get(SB_U64, contents + at, 0);
            const SbRegion *target = sb_region_pointed_to(process, word);
            if (sb_is_callable(kernel, word))
                return "it reads the address of a function from device memory";
            if (target && !has_contents(&snapshot->captured, target))
                return "the pointers that it reads lead to more than 1 GiB, or to more than 2,000 allocations";
            if (target)
                add_pointer(snapshot->pool, memory, at);
            if (memory->pointer_count > SB_MOST_CAPTURED_POINTERS)
                return "it reads more than 2,000 pointers from one allocation";
        }
    return NULL;
}

static bool is_passed(const SbCapturedLaunch *captured, uint64_t map_address)
{
    const uint8_t *params = g_bytes_get_data(captured->launch->params, NULL);
    for (const SbCapturedMap *map = captured->maps; map < captured->maps + captured->map_count; map++)
        if (map->is_stored && sb_element_get(SB_U64, params + map->param_offset, 0) == map_address)
            return true;
    return false;
}

static bool reads_other_map(const SbCapturedLaunch *captured, const SbFootprintPart *part, const uint8_t *contents)
{
    for (size_t i = 0; part->site->op->kind == SB_OP_BULK_COPY && i < part->range_count; i++)
        for (uint64_t at = part->bounds[2 * i]; at + SB_TENSOR_MAP_SIZE <= part->bounds[2 * i + 1];
             at += SB_TENSOR_MAP_SIZE)
            if (!sb_tensor_map_decode(contents + at, &(SbTensorMap){0}, &(uint64_t){0}) &&
                !is_passed(captured, part->address + at))
                return true;
    return false;
}

static bool leaves_undefined(const SbProcess *process, const SbFootprintPart *part)
{
    SbRegion *region = sb_memory_region_at(&process->device->memory, part->address);
    const SbUndefinedShadow *shadow = sb_undefined_shadow(process->undefined.state, region, false);
    for (const uint64_t *range = part->bounds; range < part->bounds + 2 * part->range_count; range += 2)
        if (sb_any_undefined(shadow, range[0], range[1] - range[0]))
            return true;
    return false;
}

static void add_part(const SbProcess *process, const SbDecodedKernel *kernel, SbLaunchSnapshot *snapshot,
                     const SbFootprintPart *part, SbCapturedMemory *memory)
{
    SbCapturedLaunch *captured = &snapshot->captured;
    bool writes = part->site->kind != SB_ACCESS_READ;
    const uint8_t *before = memory->before ? g_bytes_get_data(memory->before, NULL) : NULL;
    if (before && part->site->kind != SB_ACCESS_WRITE && !memory->was_initial && !captured->obstacle)
        captured->obstacle = reads_other_map(captured, part, before)
                                 ? "it reads a tensor map that no argument points to"
                                 : add_pointers(process, kernel, snapshot, part, memory);
    if (writes && stores_address(process, kernel, part, memory->after))
        captured->unsettled = "it stores addresses";
    if (!writes)
        return;
    if (leaves_undefined(process, part))
        captured->unsettled = "they hold values that nothing had set";
    memory->written_start = memory->written_end ? MIN(memory->written_start, part->bounds[0]) : part->bounds[0];
    memory->written_end = MAX(memory->written_end, part->bounds[2 * part->range_count - 1]);
}

static bool leaves_gaps(const SbGridFootprint *footprint, const SbCapturedMemory *memory)
{
    uint64_t size = memory->written_end - memory->written_start;
    g_autofree uint8_t *is_written = g_try_malloc0(size);
    for (size_t i = 0; is_written && i < sb_footprint_count(footprint); i++) {
        const SbFootprintPart *part = sb_footprint_part(footprint, i);
        if (part->address != memory->address || part->site->kind == SB_ACCESS_READ)
            continue;
        for (const uint64_t *range = part->bounds; range < part->bounds + 2 * part->range_count; range += 2)
            memset(is_written + (range[0] - memory->written_start), true, range[1] - range[0]);
    }
    return size > 0 && (!is_written || memchr(is_written, false, size));
}

static void add_footprint(const SbProcess *process, const SbDecodedKernel *kernel, SbLaunchSnapshot *snapshot,
                          const SbGridFootprint *footprint)
{
    SbCapturedLaunch *captured = &snapshot->captured;
    bool adds_floats = sb_kernel_adds_floats(kernel);
    for (size_t i = 0; i < sb_footprint_count(footprint); i++) {
        const SbFootprintPart *part = sb_footprint_part(footprint, i);
        const SbRegion *region = sb_memory_region_at(&process->device->memory, part->address);
        /* That was the grid's own, and has gone with it. */
        if (!region)
            continue;
        SbCapturedMemory *memory = sb_snapshot_memory(snapshot, region);
        SbType type = sb_type_moved_by(part->site->op, adds_floats);
        memory->type = sb_type_is_float(memory->type) ? memory->type : type;
        memory->is_touched = true;
        memory->after = region->data;
        add_part(process, kernel, snapshot, part, memory);
        if (snapshot->was_suspended && part->site->op->memory.idioms.waits &&
            process->device->state.status == SB_RUNNING)
            captured->obstacle = "it waits for the host or for another operation";
    }
    for (size_t i = 0; i < captured->memory_count; i++)
        captured->memories[i].has_gaps = leaves_gaps(footprint, &captured->memories[i]);
}

static bool has_defect(SbLaunchCauses causes)
{
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        if (causes.has[cause] && sb_cause_kind(cause) <= SB_KIND_DEFECT)
            return true;
    return false;
}

void sb_capture_launch(SbProcess *process, const SbOperation *operation, SbLaunchSnapshot *snapshot,
                       const SbGridFootprint *footprint, SbLaunchCauses causes)
{
    SbProgramVariant *variant = operation->variant;
    const SbDecodedKernel *kernel = operation->kernel->decoded;
    SbCapturedLaunch *captured = &snapshot->captured;
    variant->capture.had_defect = captured->has_defect = has_defect(causes);
    if (!captured->has_defect && (variant->capture.is_taken || variant->capture.tries++ >= MOST_TRIES))
        return;
    const SbHostStack *stack = sb_host_stack(process, operation->request.stack);
    captured->callers = stack->callers;
    captured->caller_count = stack->caller_count;
    captured->reads_undefined = causes.has[SB_CAUSE_UNINITIALIZED_READ];
    if (!footprint || (process->device->state.status != SB_RUNNING && !captured->has_defect))
        captured->obstacle = "it did not finish";
    if (!captured->obstacle)
        add_footprint(process, kernel, snapshot, footprint);
    if (kernel->reads_clock)
        captured->unsettled = "it reads a clock; a buffer of times varies, and should be no output";
    if (sb_findings_have_cause(&variant->result.findings, SB_CAUSE_ATOMIC_ORDER))
        captured->unsettled = "they depend on the order of its atomics";
    SbCaptureSink sink = process->server->settings.capture;
    variant->capture.is_taken |= sink.take(sink.context, captured);
}
