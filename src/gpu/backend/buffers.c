#include "gpu/backend/buffers.h"

#include <inttypes.h>

enum { SLOTS_SIZE = 256 << 20, LARGEST_STASHED = 16 << 20, LARGEST_ALWAYS_RESTORED = 2 << 20 };

typedef struct {
    SbAddress address;
    uint32_t region;
    SbHasher hasher;   /* of an output */
    SbDigest pristine; /* of an input that is taken to be read-only */
} Placed;

/* What goes into a buffer on top of its initial contents. */
typedef struct {
    SbAddress home, source;
    size_t size;
} Overlay;

struct SbBuffers {
    SbGpu *gpu;
    const SbCell *cell;
    CUmodule module;
    uint32_t slots;
    bool bare;
    Placed *placed;
    GArray *regions, *allocations, *overlays;
    uint64_t longest_region;
    SbResetArguments reset;
    SbAddress device_poisons;
    SbPattern *poisons; /* pinned: [slot][buffer] */
    uint32_t *alarm;    /* pinned */
};

static bool allocate(SbBuffers *buffers, uint64_t size, SbAddress *address, GError **error)
{
    *address = 0;
    bool allocated = sb_gpu_memory.allocate(buffers->gpu, size, address, error);
    g_array_append_val(buffers->allocations, *address);
    return allocated;
}

static SbResetRegion *region_of(const SbBuffers *buffers, uint32_t buffer)
{
    return &g_array_index(buffers->regions, SbResetRegion, buffers->placed[buffer].region);
}

static bool start_restoring(SbBuffers *buffers, uint32_t index, GError **error)
{
    const SbBuffer *buffer = &buffers->cell->buffers[index];
    SbResetRegion *region = region_of(buffers, index);
    region->reset_size = sb_buffer_size(buffer);
    buffers->longest_region = MAX(buffers->longest_region, region->reset_size);
    return buffer->fill != SB_FILL_DATA ||
           (allocate(buffers, region->reset_size, &region->source, error) &&
            sb_gpu_memory.upload(buffers->gpu, region->source, g_bytes_get_data(buffer->data, NULL), region->reset_size,
                                 error));
}

static bool is_presumed_read_only(const SbBuffer *buffer)
{
    return buffer->fill == SB_FILL_DATA && !buffer->output_count && !buffer->symbol && !buffer->pointer_count &&
           sb_buffer_size(buffer) > LARGEST_ALWAYS_RESTORED;
}

static bool find_room(SbBuffers *buffers, uint32_t index, GError **error)
{
    const SbBuffer *buffer = &buffers->cell->buffers[index];
    SbAddress *address = &buffers->placed[index].address;
    if (buffer->symbol) {
        CUdeviceptr variable = 0;
        bool found = SB_GPU(buffers->gpu, error, cuModuleGetGlobal, &variable, NULL, buffers->module, buffer->symbol);
        *address = variable;
        return found;
    }
    /* A tool that watches knows where an allocation ends, and which of its bytes nothing has written. */
    if (buffers->bare) {
        bool reserved = sb_gpu_reserve(buffers->gpu, MAX(sb_buffer_size(buffer), 1), address, error);
        g_array_append_val(buffers->allocations, *address);
        return reserved;
    }
    if (!allocate(buffers, sb_buffer_size(buffer) + 2 * SB_GUARD_SIZE, address, error))
        return false;
    *address += SB_GUARD_SIZE;
    SbResetRegion guards[] = {
        {.address = *address - SB_GUARD_SIZE, .poison_of = (int32_t)index, .guard = 1},
        {.address = *address + sb_buffer_size(buffer), .poison_of = (int32_t)index, .guard = 2},
    };
    g_array_append_vals(buffers->regions, guards, G_N_ELEMENTS(guards));
    return true;
}

static bool watch_output(SbBuffers *buffers, uint32_t index, GError **error)
{
    const SbBuffer *buffer = &buffers->cell->buffers[index];
    SbResetRegion *region = region_of(buffers, index);
    uint64_t size = sb_output_size(buffer);
    /* A module variable, or a part from an offset on, need not be aligned for the kernels that hash and compare. */
    if (buffers->slots > 1 || buffer->symbol || buffer->output_offset) {
        region->stash_size = buffer->output_offset ? 0 : size;
        region->stash_stride = (size + 255) / 256 * 256;
        if (!allocate(buffers, buffers->slots * region->stash_stride, &region->stash, error))
            return false;
    }
    return sb_hasher_init(&buffers->placed[index].hasher, buffers->gpu, sb_buffers_output(buffers, 0, index),
                          region->stash_stride, size, buffers->slots, error);
}

static bool place(SbBuffers *buffers, uint32_t index, GError **error)
{
    const SbBuffer *buffer = &buffers->cell->buffers[index];
    Placed *placed = &buffers->placed[index];
    if (!find_room(buffers, index, error))
        return false;
    placed->region = buffers->regions->len;
    SbResetRegion region = {.address = placed->address,
                            .constant = sb_pattern_constant(buffer->type, buffer->constant),
                            .poison_of = buffer->fill == SB_FILL_POISON ? (int32_t)index : -1};
    g_array_append_val(buffers->regions, region);

    uint64_t size = sb_buffer_size(buffer);
    if (buffers->bare && buffer->fill == SB_FILL_POISON)
        return true;
    if (is_presumed_read_only(buffer))
        return sb_gpu_memory.upload(buffers->gpu, placed->address, g_bytes_get_data(buffer->data, NULL), size, error) &&
               sb_gpu_digest(buffers->gpu, placed->address, size, &placed->pristine, error);
    return start_restoring(buffers, index, error) && (!buffer->output_count || watch_output(buffers, index, error));
}

/* Keeps the variable's initial value, or that of the part that no buffer covers. */
static bool keep_variable(SbBuffers *buffers, const SbVariable *variable, GError **error)
{
    uint64_t covered = 0;
    for (size_t i = 0; i < buffers->cell->buffer_count; i++)
        if (g_strcmp0(buffers->cell->buffers[i].symbol, variable->symbol) == 0)
            covered = sb_buffer_size(&buffers->cell->buffers[i]);
    CUdeviceptr address;
    size_t size;
    CUresult result =
        SB_CALL(&buffers->gpu->driver, cuModuleGetGlobal, &address, &size, buffers->module, variable->symbol);
    /* The driver drops variables that no kernel uses. */
    if (result == CUDA_ERROR_NOT_FOUND || (result == CUDA_SUCCESS && covered >= size))
        return true;
    if (!sb_driver_check(&buffers->gpu->driver, result, "cuModuleGetGlobal", error))
        return false;
    SbResetRegion region = {.address = address + covered, .reset_size = size - covered, .poison_of = -1};
    if (!allocate(buffers, region.reset_size, &region.source, error))
        return false;
    g_array_append_val(buffers->regions, region);
    buffers->longest_region = MAX(buffers->longest_region, region.reset_size);
    return sb_gpu_memory.copy(buffers->gpu, region.source, region.address, region.reset_size, error);
}

/* One copy restores them all, so it takes in the contents between them. */
static bool overlay_pointers(SbBuffers *buffers, uint32_t index, GError **error)
{
    const SbBuffer *buffer = &buffers->cell->buffers[index];
    const SbHeldPointer *first = buffer->pointers, *end = first + buffer->pointer_count;
    size_t size = end[-1].offset + sizeof(SbAddress) - first->offset;
    g_autofree uint8_t *bytes = g_try_malloc(size);
    if (!bytes)
        return sb_fail(error, buffer->at, "the host has too little memory for the pointers of %s", buffer->name);
    if (buffer->fill == SB_FILL_DATA)
        memcpy(bytes, (const uint8_t *)g_bytes_get_data(buffer->data, NULL) + first->offset, size);
    else
        sb_pattern_fill(sb_pattern_constant(buffer->type, buffer->constant), bytes, size);
    for (const SbHeldPointer *held = first; held < end; held++)
        sb_element_set(SB_U64, bytes + (held->offset - first->offset), 0,
                       buffers->placed[held->target].address + held->target_offset);
    return sb_buffers_overlay(buffers, (SbPointer){.buffer = index, .byte_offset = (int64_t)first->offset}, bytes, size,
                              error);
}

static bool upload_regions(SbBuffers *buffers, GError **error)
{
    return sb_gpu_memory.upload(buffers->gpu, buffers->reset.regions, buffers->regions->data,
                                buffers->regions->len * sizeof(SbResetRegion), error);
}

static bool make_tables(SbBuffers *buffers, GError **error)
{
    size_t poisons_size = buffers->slots * buffers->cell->buffer_count * sizeof(SbPattern);
    buffers->poisons = sb_gpu_pinned(buffers->gpu, poisons_size, error);
    buffers->alarm = buffers->poisons ? sb_gpu_pinned(buffers->gpu, sizeof *buffers->alarm, error) : NULL;
    buffers->reset.alarm = (uintptr_t)buffers->alarm;
    return buffers->alarm && allocate(buffers, poisons_size, &buffers->device_poisons, error) &&
           allocate(buffers, buffers->regions->len * sizeof(uint32_t), &buffers->reset.damage, error) &&
           allocate(buffers, buffers->regions->len * sizeof(SbResetRegion), &buffers->reset.regions, error) &&
           upload_regions(buffers, error);
}

static uint32_t count_slots(const SbCell *cell, uint64_t most_runs)
{
    uint64_t size = 1;
    for (size_t i = 0; i < cell->buffer_count; i++)
        size += sb_output_size(&cell->buffers[i]);
    return size > LARGEST_STASHED ? 1 : (uint32_t)MIN(MIN(SLOTS_SIZE / size, most_runs), SB_MOST_COMPARED);
}

SbBuffers *sb_buffers_new(SbGpu *gpu, const SbCell *cell, CUmodule module, uint64_t most_runs, bool bare,
                          GError **error)
{
    g_autoptr(SbBuffers) buffers = g_new(SbBuffers, 1);
    *buffers = (SbBuffers){
        .gpu = gpu,
        .cell = cell,
        .module = module,
        .slots = count_slots(cell, most_runs),
        .bare = bare,
        .placed = g_new0(Placed, cell->buffer_count),
        .regions = g_array_new(false, false, sizeof(SbResetRegion)),
        .allocations = g_array_new(false, false, sizeof(SbAddress)),
        .overlays = g_array_new(false, false, sizeof(Overlay)),
        .longest_region = 16 * SB_GUARD_SIZE,
    };
    for (uint32_t i = 0; i < cell->buffer_count; i++)
        if (!place(buffers, i, error)) {
            const SbBuffer *buffer = &cell->buffers[i];
            g_prefix_error(error, "%s:%d: buffer %s: ", buffer->at.file, buffer->at.line, buffer->name);
            return NULL;
        }
    for (uint32_t i = 0; i < cell->buffer_count; i++)
        if (cell->buffers[i].pointer_count > 0 && !overlay_pointers(buffers, i, error))
            return NULL;
    for (size_t i = 0; i < cell->code->variable_count; i++)
        if (!cell->code->variables[i].constant && !keep_variable(buffers, &cell->code->variables[i], error))
            return NULL;
    return make_tables(buffers, error) ? g_steal_pointer(&buffers) : NULL;
}

void sb_buffers_free(SbBuffers *buffers)
{
    for (size_t i = 0; i < buffers->allocations->len; i++)
        sb_gpu_memory.release(buffers->gpu, g_array_index(buffers->allocations, SbAddress, i));
    for (size_t i = 0; i < buffers->cell->buffer_count; i++)
        sb_hasher_clear(&buffers->placed[i].hasher);
    SB_GPU_RELEASE(buffers->gpu, cuMemFreeHost, buffers->poisons);
    SB_GPU_RELEASE(buffers->gpu, cuMemFreeHost, buffers->alarm);
    g_array_unref(buffers->allocations);
    g_array_unref(buffers->overlays);
    g_array_unref(buffers->regions);
    g_free(buffers->placed);
    g_free(buffers);
}

uint32_t sb_buffers_slots(const SbBuffers *buffers)
{
    return buffers->slots;
}

SbAddress sb_buffers_resolve(const SbBuffers *buffers, SbPointer pointer)
{
    return buffers->placed[pointer.buffer].address + pointer.byte_offset;
}

bool sb_buffers_overlay(SbBuffers *buffers, SbPointer home, const void *data, size_t size, GError **error)
{
    Overlay overlay = {.home = sb_buffers_resolve(buffers, home), .size = size};
    if (!allocate(buffers, size, &overlay.source, error))
        return false;
    g_array_append_val(buffers->overlays, overlay);
    return sb_gpu_memory.upload(buffers->gpu, overlay.source, data, size, error);
}

SbAddress sb_buffers_output(const SbBuffers *buffers, uint32_t slot, uint32_t buffer)
{
    const SbResetRegion *region = region_of(buffers, buffer);
    return region->stash ? region->stash + slot * region->stash_stride : region->address;
}

void sb_buffers_choose_poisons(SbBuffers *buffers, const SbBatch *batch)
{
    SbPattern *pattern = buffers->poisons;
    for (uint32_t slot = 0; slot < batch->count; slot++)
        for (uint32_t i = 0; i < buffers->cell->buffer_count; i++)
            *pattern++ = sb_pattern_poison(buffers->cell->buffers[i].type, i,
                                           batch->poisons ? batch->poisons[i] : batch->first + slot);
}

bool sb_buffers_begin(SbBuffers *buffers, uint32_t count, GError **error)
{
    return SB_GPU(buffers->gpu, error, cuMemcpyHtoDAsync, buffers->device_poisons, buffers->poisons,
                  count * buffers->cell->buffer_count * sizeof(SbPattern), buffers->gpu->stream);
}

/* The reset kernel saves only outputs that start where their buffer does. */
static bool stash_inner_parts(SbBuffers *buffers, uint32_t slot, GError **error)
{
    for (uint32_t i = 0; i < buffers->cell->buffer_count; i++) {
        const SbBuffer *buffer = &buffers->cell->buffers[i];
        if (buffer->output_count && buffer->output_offset &&
            !sb_gpu_memory.copy(buffers->gpu, sb_buffers_output(buffers, slot, i),
                                buffers->placed[i].address + sb_output_start(buffer), sb_output_size(buffer), error))
            return false;
    }
    return true;
}

bool sb_buffers_reset(SbBuffers *buffers, uint32_t slot, uint32_t count, GError **error)
{
    enum { BLOCK_BYTES = 16 * SB_RESET_THREADS, BLOCKS_PER_SM = 6 };
    SbGpu *gpu = buffers->gpu;
    size_t row = buffers->cell->buffer_count * sizeof(SbPattern);
    SbResetArguments arguments = buffers->reset;
    if (slot > 0) {
        if (!stash_inner_parts(buffers, slot - 1, error))
            return false;
        arguments.finished_slot = slot - 1;
        arguments.finished_poisons = buffers->device_poisons + (slot - 1) * row;
    }
    if (slot < count)
        arguments.coming_poisons = buffers->device_poisons + slot * row;
    bool guards_only = slot == count && buffers->slots == 1;
    uint64_t blocks = guards_only
                          ? SB_GUARD_SIZE / SB_RESET_THREADS
                          : MIN(buffers->longest_region / BLOCK_BYTES, (uint64_t)BLOCKS_PER_SM * gpu->device.sm_count);
    if (!sb_gpu_launch(gpu, gpu->reset, blocks, buffers->regions->len, SB_RESET_THREADS, &arguments, error))
        return false;
    for (size_t i = 0; slot < count && i < buffers->overlays->len; i++) {
        const Overlay *overlay = &g_array_index(buffers->overlays, Overlay, i);
        if (!sb_gpu_memory.copy(gpu, overlay->home, overlay->source, overlay->size, error))
            return false;
    }
    return true;
}

bool sb_buffers_hash(SbBuffers *buffers, uint32_t count, GError **error)
{
    for (size_t i = 0; i < buffers->cell->buffer_count; i++)
        if (buffers->cell->buffers[i].output_count && !sb_hasher_enqueue(&buffers->placed[i].hasher, count, error))
            return false;
    return true;
}

static bool report_overruns(SbBuffers *buffers, SbOutcome *outcome, GError **error)
{
    size_t count = buffers->regions->len;
    g_autofree uint32_t *damage = g_new(uint32_t, count);
    if (!sb_gpu_memory.download(buffers->gpu, damage, buffers->reset.damage, count * sizeof *damage, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const SbResetRegion *guard = &g_array_index(buffers->regions, SbResetRegion, i);
        if (!damage[i])
            continue;
        const SbBuffer *buffer = &buffers->cell->buffers[guard->poison_of];
        int64_t distance = (SB_GUARD_SIZE - damage[i]) / sb_type_info(buffer->type)->size;
        g_autofree char *message = g_strdup_printf(
            "a kernel wrote %s[%" PRId64 "], but %s has %" PRIu64 " elements", buffer->name,
            guard->guard == 1 ? -1 - distance : (int64_t)buffer->count + distance, buffer->name, buffer->count);
        sb_findings_add(outcome->pool, &outcome->findings,
                        &(SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS,
                                     .subject = buffer->name,
                                     .message = message,
                                     .repair = "Check the bounds of the writes, and the buffer's `count`."});
    }
    return true;
}

bool sb_buffers_collect(SbBuffers *buffers, uint32_t count, SbOutcome *outcome, GError **error)
{
    size_t width = buffers->cell->buffer_count;
    for (size_t i = 0; i < width; i++)
        for (uint32_t slot = 0; buffers->cell->buffers[i].output_count && slot < count; slot++)
            outcome->digests[slot * width + i] = sb_hasher_take(&buffers->placed[i].hasher, slot);
    return !*buffers->alarm || report_overruns(buffers, outcome, error);
}

bool sb_buffers_check_inputs(SbBuffers *buffers, bool *intact, GError **error)
{
    *intact = true;
    for (uint32_t i = 0; i < buffers->cell->buffer_count; i++) {
        const SbBuffer *buffer = &buffers->cell->buffers[i];
        if (!is_presumed_read_only(buffer) || region_of(buffers, i)->reset_size)
            continue;
        SbDigest digest;
        if (!sb_gpu_digest(buffers->gpu, buffers->placed[i].address, sb_buffer_size(buffer), &digest, error))
            return false;
        if (sb_digest_equal(digest, buffers->placed[i].pristine))
            continue;
        *intact = false;
        if (!start_restoring(buffers, i, error))
            return false;
    }
    return *intact || upload_regions(buffers, error);
}
