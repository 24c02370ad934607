#include "program/injected/replay/memory_map.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "program/injected/program/allocations.h"
#include "program/injected/scratch.h"

enum { VECTOR = 16 };

typedef SB_LIST(SbDeviceSpan) Spans;

/* These lists are long in a large program, so they keep their memory from one map to the next. */
static Spans listed, moves;

static void add_spans(Spans *spans, uint64_t start, uint64_t end, uint64_t longest)
{
    while (start < end) {
        uint64_t size = SB_MIN(end - start, start % VECTOR ? VECTOR - start % VECTOR : longest);
        *SB_PUSH(spans) = (SbDeviceSpan){.address = start, .size = size};
        start += size;
    }
}

static bool has_pointer_into(const SbTracedArguments *arguments, const SbRange *range)
{
    SB_EACH (pointer, &arguments->pointers)
        if (pointer->address >= range->start && pointer->address < range->end)
            return true;
    return false;
}

static void add_watched(Spans *spans, const SbContext *context, const SbTracedArguments *arguments)
{
    const SbRanges *ranges = sb_allocations();
    SB_EACH (range, ranges)
        if (range->kind != SB_RANGE_OWN && !range->unreadable && sb_range_is_near(range, context) &&
            !sb_range_is_own(range, context, has_pointer_into(arguments, range)))
            add_spans(spans, range->start, range->end, SB_CHUNK_SIZE);
    /* Such as what a graph allocated, or a graphics resource. */
    SbRange found = {0};
    SB_EACH (pointer, &arguments->pointers)
        if (!sb_ranges_find(ranges, pointer->address) && !sb_scratch_holds(context, pointer->address) &&
            (pointer->address < found.start || pointer->address >= found.end) &&
            sb_allocations_discover(pointer->address, &found))
            add_spans(spans, found.start, found.end, SB_CHUNK_SIZE);
}

static bool cut_into_spans(SbMemoryMap *map)
{
    SbContext *context = map->context;
    listed.count = 0;
    for (size_t i = 0; i < map->segments.count; i++) {
        add_spans(&listed, map->segments.items[i].start, map->segments.items[i].end,
                  map->is_coarse && i >= map->pointed_segments ? SB_WIDE_SPAN_SIZE : SB_CHUNK_SIZE);
        map->first_spans[i + 1] = listed.count;
    }
    map->pointed_count = map->first_spans[map->pointed_segments];
    map->own_count = listed.count;
    add_watched(&listed, context, map->arguments);
    map->count = listed.count;

    bool fits = sb_pinned_fit(&context->spans, listed.count * sizeof(SbDeviceSpan)) &&
                sb_pinned_fit(&context->hashes, listed.count * sizeof(uint64_t));
    if (fits && listed.count > 0)
        memcpy(context->spans.host, listed.items, listed.count * sizeof(SbDeviceSpan));
    if (!fits)
        map->pointed_count = map->own_count = map->count = 0;
    map->spans = context->spans.host;
    map->hashes = context->hashes.host;
    return fits;
}

bool sb_memory_map_make(SbMemoryMap *map, SbContext *context, const SbTracedArguments *arguments)
{
    map->context = context;
    map->arguments = arguments;
    sb_segments_add_pointed(&map->segments, sb_allocations(), context, arguments);
    map->pointed_segments = map->segments.count;
    sb_segments_add_rest(&map->segments, sb_allocations(), context, UINT64_MAX);
    map->first_spans = sb_zeroed(map->segments.count + 1, sizeof *map->first_spans);
    return cut_into_spans(map);
}

bool sb_memory_map_refine(SbMemoryMap *map)
{
    map->is_coarse = false;
    return cut_into_spans(map);
}

void sb_memory_map_clear(SbMemoryMap *map)
{
    free(map->segments.items);
    free(map->first_spans);
    *map = (SbMemoryMap){0};
}

static bool enqueue_hashing(const SbContext *context, CUdeviceptr spans, size_t count, CUdeviceptr hashes)
{
    enum { WARPS = SB_SPAN_THREADS / 32 };
    SbSpanArguments arguments = {.spans = spans, .count = count, .hashes = hashes};
    XXH3_generateSecret_fromSeed(arguments.secret, 0);
    return sb_context_launch(context->hash_spans, context->stream, (count + WARPS - 1) / WARPS, SB_SPAN_THREADS,
                             &arguments);
}

bool sb_memory_map_hash(SbMemoryMap *map, size_t first, size_t end)
{
    const SbContext *context = map->context;
    return enqueue_hashing(context, context->spans.device + first * sizeof(SbDeviceSpan), end - first,
                           context->hashes.device + first * sizeof(uint64_t)) &&
           SB_MUST(cuStreamSynchronize, context->stream);
}

void sb_memory_map_queue_move(SbDeviceSpan move)
{
    *SB_PUSH(&moves) = move;
}

void sb_memory_map_cancel_moves(void)
{
    moves.count = 0;
}

static bool take_queue(SbContext *context, bool is_moved, const uint64_t **arrived)
{
    size_t count = moves.count;
    moves.count = 0;
    if (!sb_pinned_fit(&context->moves, count * sizeof(SbDeviceSpan)) ||
        !sb_pinned_fit(&context->arrived, count * sizeof(uint64_t)))
        return false;
    if (arrived)
        *arrived = context->arrived.host;
    if (count == 0)
        return true;
    memcpy(context->moves.host, moves.items, count * sizeof(SbDeviceSpan));
    SbSpanArguments arguments = {.spans = context->moves.device, .count = count};
    return (!is_moved || sb_context_launch(context->move_spans, context->stream, count, SB_SPAN_THREADS, &arguments)) &&
           (!arrived || enqueue_hashing(context, context->moves.device, count, context->arrived.device)) &&
           SB_MUST(cuStreamSynchronize, context->stream);
}

bool sb_memory_map_move(SbMemoryMap *map, const uint64_t **arrived)
{
    return take_queue(map->context, true, arrived);
}

bool sb_memory_map_hash_queued(SbMemoryMap *map, const uint64_t **hashes)
{
    return take_queue(map->context, false, hashes);
}

SbDigest sb_hashes_combine(const uint64_t *hashes, size_t count)
{
    XXH128_hash_t hash = XXH3_128bits(hashes, count * sizeof *hashes);
    return (SbDigest){hash.high64, hash.low64};
}

/* On its own device, where it can surely be read. */
static bool add_peer(SbContext *peer, bool reachable, SbDigest *digest)
{
    if (!SB_TRY(cuCtxPushCurrent, peer->handle))
        return false;
    SbMemoryMap map = {0};
    bool seen = sb_context_wait_idle(peer, NULL) == SB_IDLE &&
                (!reachable ||
                 (sb_memory_map_make(&map, peer, &(SbTracedArguments){0}) && sb_memory_map_hash(&map, 0, map.count)));
    if (seen && reachable)
        digest->low += sb_hashes_combine(map.hashes, map.count).low;
    sb_memory_map_clear(&map);
    return SB_MUST(cuCtxPopCurrent, &(CUcontext){NULL}) && seen;
}

bool sb_memory_map_foreign_digest(SbMemoryMap *map, SbDigest *digest)
{
    if (!sb_memory_map_hash(map, map->own_count, map->count))
        return false;
    *digest = sb_hashes_combine(map->hashes + map->own_count, map->count - map->own_count);
    for (SbContext *peer = sb_contexts; peer; peer = peer->next)
        if (peer != map->context && !peer->destroyed &&
            !add_peer(peer, sb_peers_enabled() || peer->device == map->context->device, digest))
            return false;
    return true;
}

static uint64_t hash_of_zeros(bool is_wide)
{
    static char zeros[SB_WIDE_SPAN_SIZE];
    static uint64_t hashes[2];
    if (!hashes[is_wide])
        hashes[is_wide] = XXH3_64bits(zeros, is_wide ? SB_WIDE_SPAN_SIZE : SB_CHUNK_SIZE);
    return hashes[is_wide];
}

uint64_t sb_hash_of_zeros(void)
{
    return hash_of_zeros(false);
}

bool sb_memory_map_is_zeros(const SbMemoryMap *map, size_t span)
{
    uint64_t size = map->spans[span].size;
    return (size == SB_CHUNK_SIZE || size == SB_WIDE_SPAN_SIZE) &&
           map->hashes[span] == hash_of_zeros(size == SB_WIDE_SPAN_SIZE);
}
