#include "program/injected/replay/survey.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "program/injected/program/allocations.h"
#include "program/injected/scratch.h"

enum { VECTOR = 16 };

typedef SB_LIST(SbSpan) Spans;

static void add_spans(Spans *spans, uint64_t start, uint64_t end)
{
    while (start < end) {
        uint64_t size = SB_MIN(end - start, start % VECTOR ? VECTOR - start % VECTOR : SB_CHUNK_SIZE);
        *SB_PUSH(spans) = (SbSpan){.address = start, .size = size};
        start += size;
    }
}

static bool has_pointer_into(const SbArguments *arguments, const SbRange *range)
{
    SB_EACH (pointer, &arguments->pointers)
        if (pointer->address >= range->start && pointer->address < range->end)
            return true;
    return false;
}

static void add_watched(Spans *spans, const SbContext *context, const SbArguments *arguments)
{
    const SbRanges *ranges = sb_allocations();
    SB_EACH (range, ranges)
        if (range->kind != SB_MEMORY_OWN && !range->unreadable && sb_range_is_near(range, context) &&
            !sb_range_is_own(range, context, has_pointer_into(arguments, range)))
            add_spans(spans, range->start, range->end);
    /* Such as what a graph allocated, or a graphics resource. */
    SbRange found = {0};
    SB_EACH (pointer, &arguments->pointers)
        if (!sb_ranges_find(ranges, pointer->address) && !sb_scratch_holds(context, pointer->address) &&
            (pointer->address < found.start || pointer->address >= found.end) &&
            sb_allocations_discover(pointer->address, &found))
            add_spans(spans, found.start, found.end);
}

bool sb_survey_make(SbSurvey *survey, SbContext *context, const SbArguments *arguments)
{
    survey->context = context;
    SbPortions *portions = &survey->portions;
    sb_portions_add_pointed(portions, sb_allocations(), context, arguments);
    size_t pointed_portions = portions->count;
    sb_portions_add_rest(portions, sb_allocations(), context, UINT64_MAX);

    Spans spans = {0};
    survey->first_spans = sb_zeroed(portions->count + 1, sizeof *survey->first_spans);
    for (size_t i = 0; i < portions->count; i++) {
        add_spans(&spans, portions->items[i].start, portions->items[i].end);
        survey->first_spans[i + 1] = spans.count;
    }
    survey->pointed_count = survey->first_spans[pointed_portions];
    survey->own_count = spans.count;
    add_watched(&spans, context, arguments);
    survey->count = spans.count;

    bool fits = sb_pinned_fit(&context->spans, spans.count * sizeof(SbSpan)) &&
                sb_pinned_fit(&context->hashes, spans.count * sizeof(uint64_t));
    if (fits && spans.count > 0)
        memcpy(context->spans.host, spans.items, spans.count * sizeof(SbSpan));
    free(spans.items);
    survey->spans = context->spans.host;
    survey->hashes = context->hashes.host;
    return fits;
}

void sb_survey_clear(SbSurvey *survey)
{
    free(survey->portions.items);
    free(survey->first_spans);
    free(survey->moves.items);
    *survey = (SbSurvey){0};
}

static bool enqueue_hashing(const SbContext *context, CUdeviceptr spans, size_t count, CUdeviceptr hashes)
{
    enum { WARPS = SB_SPAN_THREADS / 32 };
    SbSpanArguments arguments = {.spans = spans, .count = count, .hashes = hashes};
    XXH3_generateSecret_fromSeed(arguments.secret, 0);
    return sb_context_launch(context->hash_spans, context->stream, (count + WARPS - 1) / WARPS, SB_SPAN_THREADS,
                             &arguments);
}

bool sb_survey_hash(SbSurvey *survey, size_t first, size_t end)
{
    const SbContext *context = survey->context;
    return enqueue_hashing(context, context->spans.device + first * sizeof(SbSpan), end - first,
                           context->hashes.device + first * sizeof(uint64_t)) &&
           SB_MUST(cuStreamSynchronize, context->stream);
}

bool sb_survey_move(SbSurvey *survey, const uint64_t **arrived)
{
    SbContext *context = survey->context;
    size_t count = survey->moves.count;
    survey->moves.count = 0;
    if (!sb_pinned_fit(&context->moves, count * sizeof(SbSpan)) ||
        !sb_pinned_fit(&context->arrived, count * sizeof(uint64_t)))
        return false;
    if (arrived)
        *arrived = context->arrived.host;
    if (count == 0)
        return true;
    memcpy(context->moves.host, survey->moves.items, count * sizeof(SbSpan));
    SbSpanArguments arguments = {.spans = context->moves.device, .count = count};
    return sb_context_launch(context->move_spans, context->stream, count, SB_SPAN_THREADS, &arguments) &&
           (!arrived || enqueue_hashing(context, context->moves.device, count, context->arrived.device)) &&
           SB_MUST(cuStreamSynchronize, context->stream);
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
    SbSurvey survey = {0};
    bool seen =
        sb_context_settle(peer, NULL) == SB_SETTLED &&
        (!reachable || (sb_survey_make(&survey, peer, &(SbArguments){0}) && sb_survey_hash(&survey, 0, survey.count)));
    if (seen && reachable)
        digest->low += sb_hashes_combine(survey.hashes, survey.count).low;
    sb_survey_clear(&survey);
    return SB_MUST(cuCtxPopCurrent, &(CUcontext){NULL}) && seen;
}

bool sb_survey_foreign_digest(SbSurvey *survey, SbDigest *digest)
{
    if (!sb_survey_hash(survey, survey->own_count, survey->count))
        return false;
    *digest = sb_hashes_combine(survey->hashes + survey->own_count, survey->count - survey->own_count);
    for (SbContext *peer = sb_contexts; peer; peer = peer->next)
        if (peer != survey->context && !peer->doomed &&
            !add_peer(peer, sb_peers_enabled() || peer->device == survey->context->device, digest))
            return false;
    return true;
}

bool sb_survey_is_zeros(const SbSurvey *survey, size_t span)
{
    static char zeros[SB_CHUNK_SIZE];
    static uint64_t hash;
    if (!hash)
        hash = XXH3_64bits(zeros, sizeof zeros);
    return survey->spans[span].size == SB_CHUNK_SIZE && survey->hashes[span] == hash;
}
