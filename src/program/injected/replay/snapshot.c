#include "program/injected/replay/snapshot.h"

#include <stdlib.h>

#include "program/injected/replay/mirror.h"
#include "program/injected/scratch.h"

bool sb_keep_span(SbMemoryMap *map, size_t span, SbKeptSpan *kept)
{
    *kept = (SbKeptSpan){span, map->hashes[span], 0};
    if (sb_memory_map_is_zeros(map, span))
        return true;
    SbDeviceSpan place = map->spans[span];
    kept->copy = sb_scratch_take(map->context, place.size);
    if (kept->copy)
        sb_memory_map_queue_move((SbDeviceSpan){kept->copy, place.address, place.size});
    return kept->copy;
}

SbRunsOutcome sb_finish_keeping(SbMemoryMap *map, bool had_room)
{
    if (!had_room)
        sb_memory_map_cancel_moves();
    return !had_room ? SB_RUNS_NO_ROOM : sb_memory_map_move(map, NULL) ? SB_RUNS_DONE : SB_RUNS_FAILED;
}

/* Of a segment's spans, the end of those that are kept, if each pointer gets `depth`. Variables are small. */
static size_t end_of_kept(const SbMemoryMap *map, size_t segment, size_t depth)
{
    size_t first = map->first_spans[segment], count = map->first_spans[segment + 1] - first;
    bool wanted = depth == SIZE_MAX || first < map->pointed_count || map->segments.items[segment].variable;
    return first + (wanted ? SB_MIN(count, depth) : 0);
}

static uint64_t snapshot_size(const SbMemoryMap *map, size_t depth)
{
    uint64_t size = 0;
    for (size_t segment = 0; segment < map->segments.count; segment++)
        for (size_t i = map->first_spans[segment], end = end_of_kept(map, segment, depth); i < end; i++)
            size += sb_memory_map_is_zeros(map, i) ? 0 : map->spans[i].size;
    return size;
}

/* It leaves as much room again for the runs' results. 0 if nothing fits. */
static size_t choose_depth(const SbMemoryMap *map)
{
    uint64_t room = sb_scratch_room(map->context) / 2;
    if (snapshot_size(map, SIZE_MAX) <= room)
        return SIZE_MAX;
    size_t depth = map->pointed_count;
    while (depth > 0 && snapshot_size(map, depth) > room)
        depth /= 2;
    return depth;
}

/* It may be that none of what the mirror has is of use. False if not all of the memory can be kept. */
static bool make_room_for_mirror(const SbMemoryMap *map)
{
    uint64_t size = snapshot_size(map, SIZE_MAX), room = sb_scratch_room(map->context) / 2;
    if (sb_mirror_size(map->context) + size > room)
        sb_mirror_drop(map->context);
    return size <= room;
}

static SbRunsOutcome snapshot_coarsely(SbRuns *runs)
{
    SbMemoryMap *map = &runs->map;
    runs->before = sb_zeroed(map->own_count, sizeof *runs->before);
    bool room = sb_mirror_renew(map, runs->before);
    for (size_t i = 0; i < map->pointed_count && room; i++)
        room = sb_keep_span(map, i, &runs->before[i]);
    SbRunsOutcome outcome = sb_finish_keeping(map, room);
    if (outcome != SB_RUNS_DONE)
        sb_mirror_drop(map->context);
    return outcome;
}

SbRunsOutcome sb_runs_snapshot(SbRuns *runs)
{
    SbMemoryMap *map = &runs->map;
    /* First, since it waits for other contexts, which may be copying into this one. */
    if (!sb_memory_map_foreign_digest(map, &runs->foreign))
        return SB_RUNS_FOREIGN;
    if (!sb_memory_map_hash(map, 0, map->own_count))
        return SB_RUNS_FAILED;
    if (map->is_coarse && make_room_for_mirror(map))
        return snapshot_coarsely(runs);
    sb_mirror_drop(map->context);
    if (map->is_coarse && !(sb_memory_map_refine(map) && sb_memory_map_hash(map, 0, map->own_count)))
        return SB_RUNS_FAILED;
    size_t depth = choose_depth(map);
    bool room = depth > 0;
    runs->partial = depth != SIZE_MAX;
    sb_scratch_reset(map->context);
    runs->before = sb_zeroed(map->own_count, sizeof *runs->before);
    for (size_t segment = 0; segment < map->segments.count && room; segment++) {
        size_t end = end_of_kept(map, segment, depth);
        for (size_t i = map->first_spans[segment]; i < map->first_spans[segment + 1] && room; i++)
            if (i < end || sb_memory_map_is_zeros(map, i))
                room = sb_keep_span(map, i, &runs->before[i]);
            else
                runs->before[i] = (SbKeptSpan){i, map->hashes[i], SB_NOT_KEPT};
    }
    return sb_finish_keeping(map, room);
}

/* No run has changed a wide span before, so their copies hold what `before` and `after` both need. */
bool sb_snapshot_refine(SbRuns *runs)
{
    SbMemoryMap *map = &runs->map;
    size_t pointed = map->pointed_count, wide = pointed;
    SbKeptSpan *coarse = runs->before;
    SbDeviceSpan *wide_spans = sb_duplicate(map->spans, map->own_count * sizeof *wide_spans);
    bool is_refined = sb_memory_map_refine(map);
    size_t count = is_refined ? map->own_count : pointed;
    runs->before = memcpy(sb_zeroed(count + 1, sizeof *coarse), coarse, pointed * sizeof *coarse);
    for (size_t i = pointed; i < count; i++) {
        wide += map->spans[i].address >= wide_spans[wide].address + wide_spans[wide].size;
        CUdeviceptr copy =
            coarse[wide].copy ? coarse[wide].copy + (map->spans[i].address - wide_spans[wide].address) : 0;
        runs->before[i] = (SbKeptSpan){i, sb_hash_of_zeros(), copy};
        if (copy)
            sb_memory_map_queue_move((SbDeviceSpan){.address = copy, .size = map->spans[i].size});
    }
    free(coarse);
    free(wide_spans);
    const uint64_t *hashes;
    if (!is_refined || !sb_memory_map_hash_queued(map, &hashes))
        return false;
    for (size_t i = pointed; i < count; i++)
        if (runs->before[i].copy)
            runs->before[i].hash = *hashes++;
    if (runs->after) {
        runs->after = sb_or_abort(realloc(runs->after, (count + 1) * sizeof *coarse));
        memcpy(runs->after + pointed, runs->before + pointed, (count - pointed) * sizeof *coarse);
    }
    return sb_memory_map_hash(map, 0, count);
}

SbAside sb_snapshot_set_aside(SbRuns *runs)
{
    SbAside aside = {runs->map.context, runs->map.own_count};
    sb_memory_map_clear(&runs->map);
    sb_scratch_keep(aside.context, true);
    return aside;
}

bool sb_snapshot_take_back(SbRuns *runs, SbAside aside, const SbTracedArguments *arguments, bool has_failed)
{
    sb_scratch_reset(aside.context);
    sb_scratch_keep(aside.context, false);
    if (!has_failed && sb_memory_map_make(&runs->map, aside.context, arguments) &&
        runs->map.own_count == aside.span_count)
        return true;
    sb_log_problem("a node of a graph failed when it ran by itself, so the program's results cannot be trusted");
    return false;
}
