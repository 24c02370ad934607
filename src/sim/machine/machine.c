/* Sets up a run's memory, and each launch's. */
#include <time.h>

#include "model/poison.h"
#include "sim/machine/observer.h"

enum { ALIGNMENT = 64, MAPPED_FROM = 1 << 20, WORKSPACE_SIZE = 8 };

const char sb_time_resource[] = "time";

double sb_clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

SbDim sb_dim_at(SbDim shape, uint64_t index)
{
    return (SbDim){index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y};
}

void sb_machine_exhaust(SbMachine *machine, const char *resource)
{
    if (machine->status != SB_RUNNING)
        return;
    machine->status = SB_EXHAUSTED;
    machine->exhaustion = resource;
}

/* A large buffer or shadow costs nothing until it is touched, so it does not count against the limit. */
void *sb_machine_allocate(SbMachine *machine, SbPool *pool, uint64_t size)
{
    if (pool == machine->launch_pool)
        machine->launch_memory += size;
    else if (size < MAPPED_FROM)
        machine->memory += size;
    uint8_t *memory = sb_pool_own(pool, g_try_malloc0(size + ALIGNMENT), g_free);
    if (!memory || machine->memory + machine->launch_memory > machine->memory_limit)
        sb_machine_exhaust(machine, "memory");
    return memory ? memory + (-(uintptr_t)memory & (ALIGNMENT - 1)) : NULL;
}

bool sb_region_prepare_write(SbMachine *machine, SbRegion *region)
{
    region->was_written = true;
    if (!region->borrowed)
        return true;
    uint8_t *copy = sb_machine_allocate(machine, machine->pool, region->size);
    if (!copy)
        return false;
    region->data = memcpy(copy, region->data, region->size);
    region->borrowed = false;
    return true;
}

static void relocate(const SbImage *image, const SbPtxRelocation *relocation, uint8_t *data)
{
    const SbPtxOperand *target = relocation->target;
    uint64_t address = target->value;
    if (target->function)
        address += sb_window_base(SB_WINDOW_CODE) + target->function->index;
    else if (target->variable)
        address += sb_window_base(image->windows[target->variable->index]);
    address >>= relocation->shift;
    memcpy(data + relocation->offset, &address, relocation->size);
}

static void set_up_variable(SbMachine *machine, const SbPtxVariable *variable, SbRegion *region)
{
    *region = (SbRegion){.name = variable->name, .space = variable->space, .size = variable->size};
    region->data = sb_machine_allocate(machine, machine->pool, variable->size);
    if (!region->data || !variable->initial || variable->initial->len == 0)
        return;
    memcpy(region->data, variable->initial->data, variable->initial->len);
    for (size_t i = 0; i < variable->relocation_count; i++)
        relocate(machine->image, &variable->relocations[i], region->data);
}

static SbRegion *region_of(SbMachine *machine, const SbBuffer *buffer)
{
    for (uint32_t window = SB_WINDOW_VARIABLES; buffer->symbol && window < machine->image->window_count; window++)
        if (!machine->regions[window].buffer && strcmp(machine->regions[window].name, buffer->symbol) == 0)
            return &machine->regions[window];
    SbRegion *region = &machine->regions[machine->region_count++];
    *region = (SbRegion){.space = SB_SPACE_GLOBAL, .size = sb_buffer_size(buffer)};
    region->borrowed = buffer->fill == SB_FILL_DATA && region->size > 0;
    region->data = region->borrowed ? (uint8_t *)g_bytes_get_data(buffer->data, NULL)
                                    : sb_machine_allocate(machine, machine->pool, region->size);
    return region;
}

static void set_up_buffer(SbMachine *machine, uint32_t index, const uint64_t *poison)
{
    const SbBuffer *buffer = &machine->cell->buffers[index];
    SbRegion *region = machine->buffers[index] = region_of(machine, buffer);
    uint64_t size = sb_buffer_size(buffer);
    region->name = buffer->name;
    region->buffer = buffer;
    region->starts_undefined = buffer->fill == SB_FILL_POISON && size == region->size;
    if (!region->data || region->borrowed || size == 0)
        return;
    if (buffer->fill == SB_FILL_DATA)
        memcpy(region->data, g_bytes_get_data(buffer->data, NULL), size);
    else if (buffer->fill == SB_FILL_CONSTANT && (buffer->constant || buffer->symbol))
        sb_pattern_fill(sb_pattern_constant(buffer->type, buffer->constant), region->data, size);
    else if (buffer->fill == SB_FILL_POISON && poison)
        sb_pattern_fill(sb_pattern_poison(buffer->type, index, *poison), region->data, size);
}

SbMachine *sb_machine_new(const SbImage *image, const SbCell *cell, uint64_t seed, uint64_t run,
                          const uint64_t *poisons)
{
    /* As a float: NaN, hugely negative, hugely positive, zero, ordinary. */
    static const uint8_t garbage[] = {0xff, 0xfe, 0x7e, 0x00, 0x3f};
    SbPool *pool = sb_pool_new();
    SbMachine *machine = SB_NEW(pool, SbMachine, 1);
    *machine = (SbMachine){
        .pool = pool,
        .image = image,
        .cell = cell,
        .regions = SB_NEW(pool, SbRegion, image->window_count + cell->buffer_count),
        .region_count = image->window_count,
        .buffers = SB_NEW(pool, SbRegion *, cell->buffer_count),
        .random = sb_mix(sb_mix(seed + 1) + run),
        .garbage = garbage[run % G_N_ELEMENTS(garbage)],
        .step_limit = UINT64_MAX,
        .memory_limit = UINT64_MAX,
        .printed = g_string_new(NULL),
    };
    for (size_t i = 0; i < image->module->variable_count; i++)
        if (image->windows[i])
            set_up_variable(machine, image->module->variables[i], &machine->regions[image->windows[i]]);
    for (uint32_t i = 0; i < cell->buffer_count; i++)
        set_up_buffer(machine, i, poisons ? &poisons[i] : NULL);
    return machine;
}

void sb_machine_free(SbMachine *machine)
{
    g_string_free(machine->printed, true);
    sb_pool_free(machine->pool);
}

static void set_up_parameters(SbMachine *machine, const SbLaunch *launch)
{
    size_t size = launch->params ? g_bytes_get_size(launch->params) : 0;
    uint8_t *data = SB_NEW(machine->launch_pool, uint8_t, size);
    if (size > 0)
        memcpy(data, g_bytes_get_data(launch->params, NULL), size);
    for (const SbPointer *pointer = launch->pointers; pointer < launch->pointers + launch->pointer_count; pointer++) {
        uint64_t address = sb_window_base(machine->buffers[pointer->buffer] - machine->regions) + pointer->byte_offset;
        memcpy(data + pointer->param_offset, &address, sizeof address);
    }
    machine->regions[SB_WINDOW_PARAM] =
        (SbRegion){.name = "the kernel's parameters", .space = SB_SPACE_PARAM, .data = data, .size = size};
}

void sb_machine_launch(SbMachine *machine, const SbLaunch *launch, const SbProgram *program)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    machine->launch_pool = pool;
    machine->launch = launch;
    machine->program = program;
    machine->blocks_started = machine->blocks_finished = machine->launch_memory = 0;
    set_up_parameters(machine, launch);
    SbRegion *workspace = &machine->regions[SB_WINDOW_GRID];
    workspace->name = "the grid's barrier";
    workspace->space = SB_SPACE_GLOBAL;
    workspace->size = WORKSPACE_SIZE;
    workspace->data = SB_NEW(pool, uint8_t, WORKSPACE_SIZE);
    for (uint32_t i = 0; i < machine->region_count; i++)
        machine->regions[i].was_read = machine->regions[i].was_written = false;
    SB_NOTIFY(machine, on_launch);
    sb_schedule_launch(machine);
    machine->launch_pool = NULL;
}
