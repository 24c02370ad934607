#include "program/monitor/checks/handover.h"

#include <stdlib.h>

#include "cubin/cubin.h"
#include "program/injected/program/allocations.h"
#include "program/injected/replay/outputs.h"
#include "program/monitor/calls/memory.h"
#include "program/monitor/checks/run.h"
#include "program/monitor/code/descriptors.h"

enum { LARGEST_SIMULATED = 64 << 20, LARGEST_CAPTURED = 1 << 30, MOST_MEMORIES = 2000 };

typedef struct {
    SbHandedMemory described;
    const char *symbol;
    size_t contents; /* where they go in the payload */
} Memory;

typedef SB_LIST(Memory) Memories;

static void add_memory(const SbCheckedLaunch *checked, Memories *memories, SbInterval bytes, const char *symbol)
{
    SB_EACH (memory, memories)
        if (bytes.start - memory->described.address < memory->described.size)
            return;
    if (bytes.start == bytes.end || memories->count > MOST_MEMORIES)
        return;
    SbIntervals written = sb_intervals_common(&checked->footprint.written, SB_ONLY(bytes.start, .end = bytes.end));
    SbHandedMemory described = {bytes.start, bytes.end - bytes.start, .symbol_size = symbol ? strlen(symbol) + 1 : 0,
                                .is_touched = written.count ||
                                              sb_intervals_find(&checked->footprint.read, bytes.start, bytes.end),
                                .has_gaps = written.count > 1};
    if (written.count > 0) {
        described.written_start = written.items[0].start - bytes.start;
        described.written_end = written.items[written.count - 1].end - bytes.start;
    }
    *SB_PUSH(memories) = (Memory){described, .symbol = symbol};
    sb_intervals_clear(&written);
}

static void add_variables(const SbCheckedLaunch *checked, Memories *memories)
{
    const SbLoadedModule *module = checked->kernel->module;
    SbCubin cubin;
    if (!sb_cubin_open(&cubin, module->cubin.bytes, module->cubin.size))
        return;
    for (size_t i = 0; i < cubin.symbol_count; i++) {
        SbCubinSymbol symbol = sb_cubin_symbol(&cubin, i);
        CUdeviceptr address;
        size_t size;
        /* A header's empty objects take a byte each, and there may be thousands. */
        if (sb_cubin_variable_kind(&cubin, symbol) != SB_NO_VARIABLE && symbol.size > 1 &&
            SB_TRY(cuModuleGetGlobal, &address, &size, module->handle, symbol.name))
            add_memory(checked, memories, (SbInterval){address, .end = address + size}, symbol.name);
    }
    sb_cubin_close(&cubin);
}

static void add_touched(const SbCheckedLaunch *checked, Memories *memories, const SbIntervals *touched)
{
    SbInterval block = {0};
    SB_EACH (bytes, touched)
        for (uint64_t at = SB_MAX(bytes->start, block.end); at < bytes->end; at = block.end) {
            block = sb_block_around(at);
            if (block.start == block.end)
                break;
            add_memory(checked, memories, block, NULL);
        }
}

static Memories list_memories(const SbCheckedLaunch *checked)
{
    Memories memories = {0};
    add_variables(checked, &memories);
    add_touched(checked, &memories, &checked->footprint.written);
    add_touched(checked, &memories, &checked->footprint.read);
    /* The rest of a struct may be stale padding, unless it is a tensor map. */
    bool has_maps = checked->kernel->instructions.traits & (SB_IS_TENSOR_READ | SB_IS_TENSOR_WRITE);
    SB_EACH (pointer, &checked->arguments->pointers)
        if (pointer->alone || has_maps)
            add_memory(checked, &memories, sb_block_around(pointer->address), NULL);
    return memories;
}

static void add_parameters(const SbTracedLaunch *launch, SbOutgoing *payload, SbHandedLaunch *head)
{
    SB_LIST(SbHandedMap) maps = {0};
    for (size_t i = 0; i < launch->function->params.count; i++) {
        size_t size = launch->function->params.items[i].size;
        const char *value = sb_argument_value(launch->function, i, launch->values, launch->extra, &(size_t){0});
        SbHandedMap map;
        for (size_t at = 0; value && at + SB_TENSOR_MAP_SIZE <= size; at += sizeof(uint64_t))
            if (sb_tensor_map_find(value + at, &map)) {
                map.param_offset = head->params_size + at;
                *SB_PUSH(&maps) = map;
            }
        sb_outgoing_add(payload, value, size);
        head->params_size += size;
    }
    head->map_count = maps.count;
    sb_outgoing_add(payload, maps.items, maps.count * sizeof *maps.items);
    free(maps.items);
}

static bool download_all(const SbContext *context, const Memories *memories, SbOutgoing *payload, bool is_after)
{
    bool is_read = true;
    SB_EACH (memory, memories) {
        uint64_t size = memory->described.size;
        is_read = is_read && sb_download(context, payload->items + memory->contents + (is_after ? size : 0),
                                         memory->described.address, size);
    }
    return is_read;
}

static bool send(SbCheckedLaunch *checked, SbHandedLaunch head, Memories *memories)
{
    SbRuns *runs = &checked->runs;
    SbOutgoing payload = {0};
    sb_outgoing_add(&payload, NULL, sizeof head);
    add_parameters(checked->launch, &payload, &head);
    head.memory_count = memories->count;
    SB_EACH (memory, memories) {
        sb_outgoing_add(&payload, &memory->described, sizeof memory->described);
        memory->contents = payload.count;
        sb_outgoing_add(&payload, NULL, memory->described.size * (1 + head.captures));
        sb_outgoing_add(&payload, memory->symbol, memory->described.symbol_size);
    }
    memcpy(payload.items, &head, sizeof head);
    bool is_read = sb_runs_restore(runs, runs->before) && download_all(runs->map.context, memories, &payload, false);
    is_read &= sb_runs_restore(runs, runs->after);
    is_read = is_read && (!head.captures || download_all(runs->map.context, memories, &payload, true));
    SbDeviceRequest request = checked->request;
    request.ask = SB_ASK_HAND_OVER;
    request.stack = sb_request_stack(&checked->request);
    uint64_t done = is_read ? sb_tell(request, payload.items, payload.count) : 0;
    checked->kernel->spent.is_captured |= done & SB_HANDED_IS_CAPTURED;
    free(payload.items);
    return done & SB_HANDED_IS_SIMULATED;
}

bool sb_hand_over(SbCheckedLaunch *checked)
{
    SbMonitoredKernel *kernel = checked->kernel;
    bool uses_textures = kernel->instructions.traits & SB_IS_TEXTURE_READ;
    bool wants_capture = sb_settings.captures && (!kernel->spent.is_captured || checked->has_defect);
    if (!kernel->module->ptx && !wants_capture)
        return false;
    Memories memories = list_memories(checked);
    uint64_t size = memories.count > MOST_MEMORIES ? UINT64_MAX / 2 : 0;
    SB_EACH (memory, &memories)
        size += memory->described.size;
    SbHandedLaunch head = {.simulates = kernel->module->ptx && size <= LARGEST_SIMULATED && !uses_textures,
                           .captures = wants_capture && size <= LARGEST_CAPTURED && !uses_textures,
                           .varies = sb_runs_varied(&checked->runs),
                           .has_defect = checked->has_defect,
                           .uses_maps = kernel->instructions.traits & (SB_IS_TENSOR_READ | SB_IS_TENSOR_WRITE)};
    if (wants_capture && !head.captures)
        sb_tell_seen(kernel->id, 0, (SbObservation){.kind = SB_SEEN_UNCAPTURED},
                     uses_textures ? "on a GPU, its textures cannot be read back"
                                   : "its arguments point to more than 1 GiB, or to more than 2,000 allocations");
    head.ptx = (head.simulates || head.captures) && kernel->module->ptx ? sb_image_id(kernel->module->ptx) : 0;
    head.cubin = head.captures ? sb_image_id(&kernel->module->cubin) : 0;
    bool is_simulated = (head.simulates || head.captures) && send(checked, head, &memories);
    free(memories.items);
    return is_simulated;
}
