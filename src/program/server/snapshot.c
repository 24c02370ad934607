#include "program/server/snapshot.h"

#include "sim/taint/undefined_state.h"

/* A defect may show in any launch, so each is copied until one has. The second limit ends that for a long program. */
#define LARGEST_SNAPSHOT (UINT64_C(1) << 30)
#define ALL_SNAPSHOTS_OF_KERNEL (UINT64_C(4) << 30)

SbRegion *sb_region_pointed_to(const SbProcess *process, uint64_t address)
{
    /* Few numbers pass for an address of a process, so this spares most of them the search. */
    enum { ADDRESS_BITS = 57 };
    SbRegion *region =
        address == 0 || address >> ADDRESS_BITS ? NULL : sb_memory_find(&process->device->memory, address);
    return region && region->data && address - region->address <= region->size ? region : NULL;
}

bool sb_is_callable(const SbDecodedKernel *kernel, uint64_t word)
{
    if (word >> SB_WINDOW_BITS != SB_WINDOW_CODE)
        return false;
    for (const SbOp *op = kernel->ops; op < kernel->ops + kernel->op_count; op++)
        if (op->kind == SB_OP_CALL && !sb_op_callee(op))
            return true;
    return false;
}

static bool has_op(const SbDecodedKernel *kernel, SbOpKind kind)
{
    for (const SbOp *op = kernel->ops; op < kernel->ops + kernel->op_count; op++)
        if (op->kind == kind)
            return true;
    return false;
}

void sb_snapshot_note_module(const SbProcess *process, SbProgramModule *module)
{
    if (!process->server->settings.capture.take || !module->loaded)
        return;
    size_t count = module->image->module->variable_count;
    module->initial_digests = SB_NEW(module->pool, SbDigest, count);
    for (size_t i = 0; i < count; i++) {
        const SbRegion *variable = module->loaded->variables[i];
        if (variable && variable->data)
            module->initial_digests[i] = sb_digest(variable->data, variable->size);
    }
}

SbCapturedMemory *sb_snapshot_memory(SbLaunchSnapshot *snapshot, const SbRegion *region)
{
    SbCapturedLaunch *captured = &snapshot->captured;
    for (size_t i = 0; i < captured->memory_count; i++)
        if (captured->memories[i].address == region->address)
            return &captured->memories[i];
    SbCapturedMemory *memory = SB_APPEND(snapshot->pool, captured->memories, captured->memory_count);
    *memory = (SbCapturedMemory){region->address, region->size, .type = SB_U8};
    return memory;
}

static bool add_address(const SbProcess *process, SbLaunchSnapshot *snapshot, uint64_t address)
{
    const SbRegion *region = sb_region_pointed_to(process, address);
    return region && sb_snapshot_memory(snapshot, region);
}

static void add_map(const SbProcess *process, SbLaunchSnapshot *snapshot, const uint8_t *bytes, SbCapturedMap map)
{
    if (!sb_tensor_map_decode(bytes, &map.map, &map.address) && add_address(process, snapshot, map.address))
        *SB_APPEND(snapshot->pool, snapshot->captured.maps, snapshot->captured.map_count) = map;
}

static void add_maps(const SbProcess *process, SbLaunchSnapshot *snapshot, const uint8_t *params, size_t size)
{
    for (uint32_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = sb_element_get(SB_U64, params + at, 0);
        const SbRegion *home = sb_region_pointed_to(process, word);
        if (at % SB_TENSOR_MAP_ALIGNMENT == 0 && at + SB_TENSOR_MAP_SIZE <= size)
            add_map(process, snapshot, params + at, (SbCapturedMap){.param_offset = at});
        if (home && word % SB_TENSOR_MAP_ALIGNMENT == 0 && word + SB_TENSOR_MAP_SIZE <= home->address + home->size)
            add_map(process, snapshot, home->data + (word - home->address), (SbCapturedMap){at, .is_stored = true});
    }
}

static void add_texture(const SbProcess *process, SbLaunchSnapshot *snapshot, uint64_t handle)
{
    const GArray *textures = process->device->textures;
    const SbBoundTexture *bound =
        handle - 1 < textures->len ? &g_array_index(textures, SbBoundTexture, handle - 1) : NULL;
    if (bound && add_address(process, snapshot, bound->address))
        *SB_APPEND(snapshot->pool, snapshot->captured.textures, snapshot->captured.texture_count) =
            (SbCapturedTexture){handle, bound->texture, bound->address};
}

static void add_parameters(const SbProcess *process, SbLaunchSnapshot *snapshot, const SbDecodedKernel *kernel)
{
    size_t size;
    const uint8_t *params = g_bytes_get_data(snapshot->captured.launch->params, &size);
    bool uses_textures = has_op(kernel, SB_OP_TEXTURE);
    for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
        uint64_t word = sb_element_get(SB_U64, params, i);
        add_address(process, snapshot, word);
        if (uses_textures)
            add_texture(process, snapshot, word);
        if (sb_is_callable(kernel, word))
            snapshot->captured.obstacle = "it is passed the address of a function";
    }
    if (has_op(kernel, SB_OP_BULK_COPY))
        add_maps(process, snapshot, params, size);
}

static void add_variables(SbLaunchSnapshot *snapshot, const SbProgramKernel *kernel)
{
    const SbProgramModule *own = kernel->module;
    const SbPtxModule *module = own->image->module;
    g_auto(SbPtxReach) reach = sb_ptx_reach(module, sb_ptx_kernel(module, kernel->format->entry));
    for (size_t i = 0; i < module->variable_count; i++) {
        const SbRegion *variable = own->loaded->variables[i];
        if (!variable || !variable->data || !reach.variables[i])
            continue;
        SbCapturedMemory *memory = sb_snapshot_memory(snapshot, variable);
        memory->symbol = module->variables[i]->name;
        memory->was_initial = sb_digest_equal(sb_digest(variable->data, variable->size), own->initial_digests[i]);
    }
}

static void note_undefined(const SbProcess *process, SbRegion *region, SbCapturedMemory *memory)
{
    const SbUndefinedShadow *shadow = sb_undefined_shadow(process->undefined.state, region, false);
    uint64_t undefined = 0;
    for (uint64_t i = 0; shadow && i < region->size; i++)
        undefined += shadow->marks[i] != shadow->base;
    memory->was_undefined = undefined == region->size;
    memory->was_partly_undefined = undefined > 0 && !memory->was_undefined;
}

/* Lists what the listed memory may point to. Numbers can look like addresses, so this never adds more than a snapshot
 * can take. Returns the size of all. */
static uint64_t follow_pointers(const SbProcess *process, SbLaunchSnapshot *snapshot)
{
    SbCapturedLaunch *captured = &snapshot->captured;
    uint64_t size = 0;
    for (size_t i = 0; i < captured->memory_count; i++)
        size += captured->memories[i].size;
    for (size_t i = 0; i < captured->memory_count && size <= LARGEST_SNAPSHOT; i++) {
        const SbRegion *holder = sb_memory_region_at(&process->device->memory, captured->memories[i].address);
        for (uint64_t at = 0; at < holder->size / sizeof at && captured->memory_count < SB_MOST_CAPTURED_POINTERS;
             at++) {
            uint64_t word;
            memcpy(&word, holder->data + at * sizeof word, sizeof word);
            const SbRegion *target = sb_region_pointed_to(process, word);
            size_t count = captured->memory_count;
            if (target && size + target->size <= LARGEST_SNAPSHOT)
                sb_snapshot_memory(snapshot, target);
            size += captured->memory_count > count ? target->size : 0;
        }
    }
    return size;
}

/* Returns why it cannot be done, or NULL. */
static const char *copy_contents(const SbProcess *process, SbLaunchSnapshot *snapshot, SbProgramVariant *variant)
{
    SbCapturedLaunch *captured = &snapshot->captured;
    uint64_t size = follow_pointers(process, snapshot);
    if (size > LARGEST_SNAPSHOT)
        return "its arguments point to more than 1 GiB";
    if (variant->capture.copied > ALL_SNAPSHOTS_OF_KERNEL)
        return "the inputs of its earlier launches had taken 4 GiB, after which no more are kept";
    variant->capture.copied += size;
    for (SbCapturedMemory *memory = captured->memories; memory < captured->memories + captured->memory_count;
         memory++) {
        SbRegion *region = sb_memory_region_at(&process->device->memory, memory->address);
        void *copy = g_try_malloc(region->size + 1);
        if (!copy)
            return "the host has too little memory for a copy of its inputs";
        memory->before =
            sb_pool_own_bytes(snapshot->pool, g_bytes_new_take(memcpy(copy, region->data, region->size), region->size));
        note_undefined(process, region, memory);
    }
    return NULL;
}

SbLaunchSnapshot *sb_snapshot_new(SbProcess *process, const SbOperation *operation, const SbLaunch *launch)
{
    SbPool *pool = sb_pool_new();
    SbLaunchSnapshot *snapshot = SB_NEW(pool, SbLaunchSnapshot, 1);
    SbProgramVariant *variant = operation->variant;
    *snapshot = (SbLaunchSnapshot){pool, .captured = {variant->result.name, variant->result.kernel.launches - 1,
                                                      .is_in_region = variant->marking == SB_MARKED_INSIDE,
                                                      .code = operation->kernel->module->code, .launch = launch}};
    add_parameters(process, snapshot, operation->kernel->decoded);
    add_variables(snapshot, operation->kernel);
    if (!snapshot->captured.obstacle)
        snapshot->captured.obstacle = copy_contents(process, snapshot, variant);
    return snapshot;
}

void sb_snapshot_free(SbLaunchSnapshot *snapshot)
{
    sb_pool_free(snapshot->pool);
}
